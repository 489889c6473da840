package coredump

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/core/coretest"
	"github.com/triage/triage/native/internal/dotnet/clr"
	"github.com/triage/triage/native/internal/dotnet/dlltest"
)

// TestRecorded records testdata/Zoo.cs with each SDK in TRIAGE_DOTNET_SDKS, a list of folders
// that hold `dotnet`. TRIAGE_DOTNET_ROUNDS multiplies the samples of a busy process and of damage.
func TestRecorded(t *testing.T) {
	sdks := filepath.SplitList(os.Getenv("TRIAGE_DOTNET_SDKS"))
	if len(sdks) == 0 {
		t.Skip("needs TRIAGE_DOTNET_SDKS")
	}
	rounds, _ := strconv.Atoi(os.Getenv("TRIAGE_DOTNET_ROUNDS"))
	for i, sdk := range sdks {
		z := zoo{sdk: sdk, folder: t.TempDir(), rounds: max(rounds, 1), first: i == 0}
		t.Run(strconv.Itoa(i), func(t *testing.T) {
			t.Log(sdk)
			t.Run("pens", z.testPens)
			t.Run("accidents", z.testAccidents)
			t.Run("race", z.testRace)
			t.Run("damage", z.testDamage)
		})
	}
}

type zoo struct {
	sdk, folder string
	rounds      int
	// first marks the SDK that also gets the slowest kinds of core.
	first bool
}

// record returns the cores' paths.
func (z zoo) record(t *testing.T, mode string, kinds ...string) (cores []string) {
	t.Helper()
	if output, err := exec.Command("testdata/record", z.sdk, z.folder, strings.Join(kinds, ","), mode).CombinedOutput(); err != nil {
		t.Fatalf("recording %s: %v\n%s", mode, err, output)
	}
	for i, kind := range kinds {
		path := filepath.Join(z.folder, fmt.Sprintf("%s-%s-%d", mode, kind, i+1))
		t.Cleanup(func() { os.Remove(path) })
		cores = append(cores, path)
	}
	return cores
}

func (z zoo) read(t *testing.T, path string) *native.Dump {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		t.Fatal(err)
	}
	d, _, err := readFile(t, file, info.Size(), filepath.Join(z.folder, "bin"))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// reportedMethods returns the named managed frames of each thread in a core's crash report.
func reportedMethods(t *testing.T, path string) map[string][]string {
	t.Helper()
	var report struct {
		Payload struct {
			Threads []struct {
				ID     string `json:"native_thread_id"`
				Frames []struct {
					Name string `json:"method_name"`
				} `json:"stack_frames"`
			}
		}
	}
	data, err := os.ReadFile(path + ".crashreport.json")
	if err := cmp.Or(err, json.Unmarshal(data, &report)); err != nil {
		t.Fatal(err)
	}
	methods := map[string][]string{}
	for _, thread := range report.Payload.Threads {
		for _, f := range thread.Frames {
			if f.Name != "" {
				methods[thread.ID] = append(methods[thread.ID], clr.Frame(f.Name).Function)
			}
		}
	}
	return methods
}

// hasInOrder reports whether frames has each of the functions. A crash report leaves some out.
func hasInOrder(frames []native.Frame, functions []string) bool {
	for _, f := range frames {
		if len(functions) > 0 && f.Function == functions[0] {
			functions = functions[1:]
		}
	}
	return len(functions) == 0
}

func (z zoo) testPens(t *testing.T) {
	kinds := []string{"withheap", "normal", "triage", "full"}
	if _, err := exec.LookPath("gcore"); err == nil && z.first {
		kinds = append(kinds, "gcore")
	}
	cores := z.record(t, "pens", kinds...)
	reported := reportedMethods(t, cores[0])
	for i, path := range cores {
		d, compared := z.read(t, path), 0
		for _, w := range d.Walks {
			want := reported[clr.ThreadName(w.OSID)]
			if !slices.Contains(want, "Zoo.Keeper.Nap") {
				continue
			}
			compared++
			// .NET 8 keeps the names of a module made at run time where they are not read, and the smaller dumps lack them.
			if strings.HasPrefix(d.Version, "8.") || kinds[i] == "normal" || kinds[i] == "triage" {
				want = slices.DeleteFunc(slices.Clone(want), func(name string) bool { return name == "Made.Cage.Open" })
			}
			if w.Result != none || !hasInOrder(w.Frames, want) {
				t.Errorf("%s, %s: got %v (%s)\n\t%s\nwant\n\t%s", kinds[i], w.Thread, w.Result, w.Reason, dlltest.Sketch(w.Frames), want)
			}
		}
		if compared != 14 || d.Event != native.EventSnapshot {
			t.Errorf("%s: a %s, with %d threads compared", kinds[i], d.Event, compared)
		}
		if kinds[i] != "normal" && kinds[i] != "triage" {
			checkPens(t, kinds[i], d)
		}
	}
}

func checkPens(t *testing.T, kind string, d *native.Dump) {
	t.Helper()
	for thread, want := range map[string]string{
		"precompiled-finally": "System.Collections.Generic.List..ctor=FINALLY",
		"precompiled-fault":   "System.Collections.Generic.List..ctor=FINALLY",
		"catch-in-finally":    "Zoo.Keeper.Nap:61 Zoo.Pens.CatchInFinally:130=FINALLY",
		"callback":            "IL_STUB_ReversePInvoke=TRANSITION_TO_MANAGED",
		"in-cctor":            "Zoo.Nest..cctor:112=CLASS_INIT",
	} {
		if got := dlltest.Sketch(walkOf(t, d, thread).Frames); !strings.Contains(got, want) {
			t.Errorf("%s, %s: %s lacks %s", kind, thread, got, want)
		}
	}
	in, waiting := walkOf(t, d, "in-cctor"), walkOf(t, d, "for-cctor")
	if !in.Deadlocked || in.BlockedBy != waiting.Thread || !strings.HasPrefix(in.Lock, "Zoo.Gate@") || walkOf(t, d, "pulse").Lock != "" {
		t.Errorf("%s: waits for %q, held by %q; deadlocked: %v", kind, in.Lock, in.BlockedBy, in.Deadlocked)
	}
}

func kernelWritesCores() bool {
	pattern, _ := os.ReadFile("/proc/sys/kernel/core_pattern")
	var limit syscall.Rlimit
	return bytes.HasPrefix(pattern, []byte("core")) && !bytes.Contains(pattern, []byte("/")) &&
		syscall.Getrlimit(syscall.RLIMIT_CORE, &limit) == nil && limit.Max == 1<<64-1
}

func (z zoo) testAccidents(t *testing.T) {
	kinds := []string{"withheap"}
	if kernelWritesCores() {
		kinds = append(kinds, "kernel")
	}
	for _, c := range []struct{ mode, ending, root string }{
		{"async", "exception unhandled", "System.IO.InvalidDataException wet floor Zoo.Chores.Slip"},
		{"aggregate", "exception unhandled", "System.IO.InvalidDataException first Zoo.Chores.Slip"},
		{"null", "exception unhandled", " Zoo.Accidents.Weigh"},
		{"wild", "crash SIGSEGV 0x123456780", " Zoo.Accidents.Weigh"},
		{"strlen", "crash SIGSEGV 0x20 libc.so.6", " Zoo.Accidents.Have"},
		{"abort", "crash SIGABRT", " Zoo.Accidents.Have"},
		{"assert", "assertion", ""},
		{"overflow", "crash stack-overflow", ""},
		{"failfast", "crash fail-fast", " Zoo.Accidents.Have"},
		// What the runtime makes of a return to nowhere differs by release.
		{"smash", "", " Zoo.Accidents.Smash"},
	} {
		for _, kind := range kinds {
			path := z.record(t, c.mode, kind)[0]
			d := z.read(t, path)
			w := d.Walks[d.Focus()]
			cause := w.RootCause()
			root := cause.Type + " " + cause.Message
			if top := topManaged(cause.Frames); top != nil {
				root += " " + top.Function
			}
			if c.ending != "" && ending(d) != c.ending || !strings.HasSuffix(root, c.root) || (w.Result == corrupt) != (c.mode == "smash") ||
				w.Thread != "main" || !hasInOrder(w.Frames, reportedMethods(t, path)[clr.ThreadName(w.OSID)]) {
				t.Errorf("%s, %s: got %q on %s, %v (%s): %.900s", c.mode, kind, ending(d), w.Thread, w.Result, w.Reason, dlltest.SketchWalk(w))
			}
		}
	}
}

func (z zoo) testRace(t *testing.T) {
	walks, whole := 0, 0
	for round := range 2 * z.rounds {
		t.Setenv("DOTNET_TieredCompilation", strconv.Itoa(round%2))
		for _, path := range z.record(t, "race", slices.Repeat([]string{"withheap", "normal", "triage"}, 2)...) {
			for _, w := range z.read(t, path).Walks {
				walks++
				if w.Result == none {
					whole++
				} else if w.Result != notFound {
					t.Errorf("%s, %s: %v (%s): %s", filepath.Base(path), w.Thread, w.Result, w.Reason, dlltest.Sketch(w.Frames))
				}
			}
			os.Remove(path)
		}
	}
	t.Logf("%d of %d walks were whole", whole, walks)
	if whole < walks*8/10 {
		t.Error("that is too few")
	}
}

func (z zoo) testDamage(t *testing.T) {
	sound, err := os.ReadFile(z.record(t, "pens", "withheap")[0])
	if err != nil {
		t.Fatal(err)
	}
	victim := coretest.NewVictim(t, bytes.NewReader(sound), int64(len(sound)), readAnyCore)
	victims, random := []coretest.Victim{victim, victim.Pointers()}, rand.New(rand.NewPCG(15, 2))
	for round := range 40 * z.rounds {
		file, size := victims[round%2].Damaged(uint64(round), 255>>random.IntN(8))
		checkAnyCore(t, file, size)
		d := checkAnyCore(t, bytes.NewReader(sound), random.Int64N(int64(len(sound))))
		if d != nil && slices.ContainsFunc(d.Walks, func(w native.Walk) bool { return w.Result == corrupt }) {
			t.Errorf("a cut core is corrupt: %+v", d.Problems)
		}
	}
}
