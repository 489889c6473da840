package script

import (
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"go.starlark.net/starlark"

	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/native"
)

func runBody(t *testing.T, body string, d *native.Dump) ([]outcome.Finding, []error) {
	t.Helper()
	return mustLoad(t, "def triage(walk):\n    "+strings.ReplaceAll(body, "\n", "\n    ")).Run(t.Context(), d, nil)
}

func oneWalk() *native.Dump { return &native.Dump{Walks: make([]native.Walk, 1)} }

func TestLimits(t *testing.T) {
	for body, want := range map[string]string{
		"while True: pass":           "too many steps",
		"return triage(walk)":        "nested more than 5000 deep",
		"return max(range(1 << 27))": "a range of 134217728 items is over the limit",
		"return [0] * (1 << 29)":     "a list of 536870912 items is over the limit",
		"return (1 << 29) * 'x'":     "over the memory limit",
		"x = 3\nwhile True: x *= x":  "over the limit of 65536 bits",
	} {
		t.Run(body, func(t *testing.T) {
			_, errs := runBody(t, body, oneWalk())
			wantErrors(t, errs, want)
			if lines := strings.Count(errs[0].Error(), "\n"); lines > 20 {
				t.Errorf("the error has %d lines", lines)
			}
		})
	}
}

func TestTimeIsSharedOutAmongTheCalls(t *testing.T) {
	start := time.Now()
	after := func(passed time.Duration) error {
		r := newRunner()
		r.budget = budget{maxSteps: baseSteps, checked: start}
		return r.checkLastGuards(start.Add(passed))
	}
	if err := after(maxTime); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	if err := after(maxTime + 1); Overruns(err) != MaxOverruns || !strings.Contains(err.Error(), "time limit of 30s") {
		t.Errorf("past the limit: %v", err)
	}
	crowd := int64(4 * runtime.GOMAXPROCS(0))
	longCalls.Add(crowd)
	defer longCalls.Add(-crowd)
	if err := after(3 * maxTime); err != nil {
		t.Errorf("with four calls for each core: %v", err)
	}
}

func TestStepLimitGrowsWithTheInput(t *testing.T) {
	r := newRunner()
	r.budget = budget{maxSteps: baseSteps}
	r.items = func() int { return dumpItems(sampleDump()) }
	r.thread.Steps = baseSteps + 4*stepsPerItem - 1
	if err := r.checkLimits(); err != nil {
		t.Errorf("below the limit: %v", err)
	}
	r.thread.Steps++
	wantErrors(t, []error{r.checkLimits()}, "the limit for this input is 20004000")
}

func TestRepeatedOverrunsEndTheDump(t *testing.T) {
	_, errs := runBody(t, "range(1 << 30)", &native.Dump{Walks: make([]native.Walk, 10)})
	wantErrors(t, errs, "walk 1", "walk 2", "walk 3")
}

func TestACallHoldsOnlyWhatItBuiltAndCanReach(t *testing.T) {
	for body, wantMiB := range map[string]int{
		`kept = "x" * MIB; return held()`:                                   1,
		`kept = ["x" * MIB] * 1000; return held()`:                          1,
		`kept = {i: ("x" * MIB,) for i in range(3)}; return held()`:         3,
		`return [held() if i == 3 else "x" * MIB for i in range(4)][3]`:     3,
		`_ = len(["x" * MIB for i in range(4)]); return held()`:             0,
		`kept = [GLOBAL, walk]; return held()`:                              0,
		`kept = (lambda s: lambda: s)("x" * 2 * MIB); return held()`:        2,
		`kept = "x" * 2 * MIB; _ = (lambda: len(kept))(); return held()`:    2,
		`kept = ["x" * MIB].append; return held()`:                          1,
		`kept = ["x" * MIB]; kept.append(kept); return held()`:              1,
		`kept = replace(walk, frames = [frame("a")] * 6000); return held()`: 1,
	} {
		e := newEnv(standard())
		e.names["held"] = starlark.NewBuiltin("held", func(thread *starlark.Thread, _ *starlark.Builtin, _ starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
			bytes, _ := runnerOf(thread).countHeld(maxHeld)
			return starlark.MakeInt(bytes >> 20), nil
		})
		l := newLoader(t.Context(), e, nil)
		globals := l.loadText(source{}, []byte("MIB = 1 << 20\nGLOBAL = {1: ['x' * 5 * MIB]}\ndef f(walk):\n    "+body))
		wantErrors(t, l.errs)
		r := newRunner()
		r.ctx = t.Context()
		if got, err := r.call(globals["f"], e.wrap(&native.Walk{}, nil)); got != starlark.MakeInt(wantMiB) {
			t.Errorf("%s: got %v MiB, %v", body, got, err)
		}
	}
}

func TestGarbageIsNotHeld(t *testing.T) {
	_, errs := runBody(t, "for i in range(600): s = 'x' * (1 << 20)", oneWalk())
	wantErrors(t, errs)
}

func TestPrintIsBounded(t *testing.T) {
	s := mustLoad(t, "def triage(walk):\n    for i in range(1000): print('x' * 1000)")
	for range 2 {
		var lines []string
		_, errs := s.Run(t.Context(), &native.Dump{Walks: make([]native.Walk, 5)}, func(line string) { lines = append(lines, line) })
		if errs != nil || len(lines) != 1034 || !strings.HasPrefix(lines[1033], "r/a.star:2:32: print has passed its limit") {
			t.Errorf("got %v and %d lines, the last %.80q", errs, len(lines), lines[len(lines)-1])
		}
	}
}

func TestLongStackFitsTheLimits(t *testing.T) {
	d := oneWalk()
	d.Walks[0].Frames = slices.Repeat([]native.Frame{{Function: "a.B.c"}}, 250_000)
	got, errs := runBody(t, `counts = {}
for i in range(len(walk.frames)):
    name = walk.frames[i].function
    counts[name] = counts.get(name, 0) + 1
return finding("n", str(counts))`, d)
	if errs != nil || got[0].Message != `{"a.B.c": 250000}` {
		t.Errorf("got %v, %v", got, errs)
	}
}

// TestMemory runs itself again under a cap on its data, where a guard that came too late is a crash.
func TestMemory(t *testing.T) {
	const marker = "TRIAGE_TEST_CAPPED"
	if os.Getenv(marker) == "" {
		info, _ := debug.ReadBuildInfo()
		if runtime.GOOS != "linux" || testing.Short() || slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
			t.Skip("needs Linux, and no race detector")
		}
		cmd := exec.Command("sh", "-c", `ulimit -d 1400000 && exec "$0" -test.run '^TestMemory$'`, os.Args[0])
		cmd.Env = append(os.Environ(), marker+"=1")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%.3000s", err, out)
		}
		return
	}
	for _, growth := range []string{
		"s = s + s", "s += s", "s *= 2", "d[0] += d[0]", "d[0] *= 1000", `s = "%s%s" % (s, s)`, `s = "{}{}".format(s, s)`,
		"s = s.join([s, s])", `s = s.replace("x", s)`, "s = str([s, s])", "l.extend(l)", "l += l",
		`l.append("x" * 30000000)`, `l.append("x" * 5000)`, `l = [s * 500000 for i in range(10000)]`,
		`l.append(d[0].upper() if len(l) > 1 else d.insert(0, "x" * 30000000))`,
	} {
		_, errs := runBody(t, "s, l, d = 'xx', [1], ['x']\nwhile True: "+growth, oneWalk())
		if len(errs) != 1 || !strings.Contains(errs[0].Error(), "limit of") {
			t.Errorf("%s: got %v", growth, errs)
		}
	}
}
