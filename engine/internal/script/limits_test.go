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

func TestTimeLimit(t *testing.T) {
	r := newRunner()
	r.ctx, r.budget = t.Context(), budget{maxSteps: baseSteps, started: time.Now()}
	if err := r.overrun(r.started.Add(maxTime)); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	wantErrors(t, []error{r.overrun(r.started.Add(maxTime + 1))}, "time limit of 30s")
}

func TestStepLimitGrowsWithTheInput(t *testing.T) {
	r := newRunner()
	r.ctx, r.budget = t.Context(), budget{maxSteps: baseSteps}
	r.items = func() int { return dumpItems(sampleDump()) }
	r.thread.Steps = baseSteps + 4*stepsPerItem - 1
	if err := r.overrun(r.started); err != nil {
		t.Errorf("below the limit: %v", err)
	}
	r.thread.Steps++
	wantErrors(t, []error{r.overrun(r.started)}, "the limit for this input is 20004000")
}

func TestRepeatedOverrunsSkipTheDump(t *testing.T) {
	_, errs := runBody(t, "range(1 << 30)", &native.Dump{Walks: make([]native.Walk, 10)})
	wantErrors(t, errs, "walk 1", "walk 2", "walk 3", "skipped the last 7 walks")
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
		`l.append("x" * 30000000)`, `l.append("x" * 5000)`,
	} {
		_, errs := runBody(t, "s, l, d = 'xx', [1], ['x']\nwhile True: "+growth, oneWalk())
		if len(errs) != 1 || !strings.Contains(errs[0].Error(), "limit of") {
			t.Errorf("%s: got %v", growth, errs)
		}
	}
}
