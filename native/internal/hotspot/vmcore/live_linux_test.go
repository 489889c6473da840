package vmcore_test

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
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
)

// A process is a JVM that runs a program of testdata.
type process struct {
	*exec.Cmd
	t      *testing.T
	input  io.Writer
	output *bufio.Reader
}

// tool returns a program of the JDK in TRIAGE_JDK, without which these tests skip.
func tool(t *testing.T, name string) string {
	home := os.Getenv("TRIAGE_JDK")
	if home == "" {
		t.Skip("set TRIAGE_JDK to a JDK's home")
	}
	if pattern, _ := os.ReadFile("/proc/sys/kernel/core_pattern"); !strings.HasPrefix(string(pattern), "core") {
		t.Skip("the kernel does not write cores to the working folder")
	}
	return filepath.Join(home, "bin", name)
}

func build(t *testing.T, command ...string) {
	if out, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

func compile(t *testing.T, program string, flags ...string) (classes string) {
	classes = t.TempDir()
	build(t, slices.Concat([]string{tool(t, "javac"), "-d", classes}, flags, []string{"testdata/" + program + ".java"})...)
	return classes
}

// launch returns when the program is ready. It skips the test if this JDK lacks one of the flags.
func launch(t *testing.T, classes, flags string, program ...string) *process {
	if exec.Command(tool(t, "java"), append(strings.Fields(flags), "-Xmx128m", "-version")...).Run() != nil {
		t.Skip("this JDK refuses the flags")
	}
	p := start(t, classes, flags, program...)
	p.awaitReady()
	return p
}

func start(t *testing.T, classes, flags string, program ...string) *process {
	java := append([]string{tool(t, "java"), "-Xmx128m", "-Xss256k", "-XX:ReservedCodeCacheSize=24m", "-XX:-UsePerfData",
		"-XX:+StartAttachListener", "-Djdk.virtualThreadScheduler.parallelism=4", "-cp", classes}, strings.Fields(flags)...)
	p := &process{t: t, Cmd: exec.Command("sh", slices.Concat([]string{"-c", `ulimit -c unlimited && exec "$@"`, "sh"}, java, program)...)}
	p.Dir, p.Env = t.TempDir(), []string{"MALLOC_ARENA_MAX=1", "LC_ALL=C.UTF-8"}
	p.input, _ = p.StdinPipe()
	output, _ := p.StdoutPipe()
	p.output = bufio.NewReader(output)
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = p.Process.Kill()
		_ = os.Remove(fmt.Sprintf("/tmp/.java_pid%d", p.Process.Pid))
	})
	return p
}

func (p *process) awaitReady() {
	for line, err := "", error(nil); line != "ready\n"; line, err = p.output.ReadString('\n') {
		if err != nil {
			p.t.Fatalf("the program ended early: %v", err)
		}
	}
}

// ask runs a diagnostic command that writes a thread dump, to its output or to the named file.
func (p *process) ask(file string, command ...string) []native.Walk {
	out, err := exec.Command(tool(p.t, "jcmd"), append([]string{"-J-Dfile.encoding=UTF-8", strconv.Itoa(p.Process.Pid)}, command...)...).Output()
	if err != nil {
		p.t.Fatalf("jcmd: %v: %s", err, out)
	}
	path := filepath.Join(p.Dir, file)
	if _, err := os.Stat(path); err != nil {
		_ = os.WriteFile(path, out, 0o600)
	}
	return readFile(p.t, path).Walks
}

func (p *process) abort() *native.Dump {
	_ = p.Process.Signal(syscall.SIGABRT)
	return p.awaitCore()
}

func (p *process) awaitCore() *native.Dump {
	_ = p.Wait()
	cores, _ := filepath.Glob(p.Dir + "/core*")
	if len(cores) != 1 {
		p.t.Fatalf("the cores are %v", cores)
	}
	return readFile(p.t, cores[0])
}

// javaFrames spells a stack so that a thread dump's and a core's are alike.
func javaFrames(w *native.Walk) (frames []string) {
	for _, f := range w.Frames {
		if f.Kind == native.KindManaged && !f.Hidden {
			frames = append(frames, fmt.Sprint(f.Function, ":", f.Line))
		}
	}
	return frames
}

func TestCoresAgreeWithThreadDumps(t *testing.T) {
	classes := compile(t, "Still")
	for _, flags := range []string{
		"-XX:+UseSerialGC -Xint -Xshare:off",
		"-XX:+UseParallelGC -Xbatch -XX:TieredStopAtLevel=1 -XX:-UseCompressedOops -XX:-UseCompressedClassPointers",
		"-XX:+UseG1GC -Xbatch -XX:-TieredCompilation -XX:HeapBaseMinAddress=40g -XX:ObjectAlignmentInBytes=16",
		"-XX:+UseG1GC -XX:+UnlockExperimentalVMOptions -XX:LockingMode=1",
		"-XX:+UseG1GC -XX:+UnlockExperimentalVMOptions -XX:LockingMode=2",
		"-XX:+UseSerialGC -XX:-UseCompressedOops",
		"-XX:+UseG1GC -XX:-UseCompressedOops",
		"-XX:+UseParallelGC",
		"-XX:+UseSerialGC -XX:+UseCompactObjectHeaders",
		"-XX:+UseParallelGC -XX:+UseCompactObjectHeaders",
		"-XX:+UseG1GC -XX:+UseCompactObjectHeaders -XX:-UseCompressedOops",
		"-XX:+UseZGC",
		"-XX:+UseZGC -XX:+ZGenerational -Xbatch",
		"-XX:+UseZGC -XX:+UseCompactObjectHeaders",
		"-XX:+UseShenandoahGC",
	} {
		t.Run(flags, func(t *testing.T) {
			p := launch(t, classes, flags, "Still")
			// Only the dump in JSON names virtual threads, and lists them all.
			printed := slices.DeleteFunc(p.ask("threads.txt", "Thread.print", "-l"), func(w native.Walk) bool { return w.Virtual })
			if slices.ContainsFunc(printed, func(w native.Walk) bool { return w.Thread == "behind virtual 50" }) {
				all := p.ask("threads.json", "Thread.dump_to_file", "-format=json", p.Dir+"/threads.json")
				printed = append(printed, slices.DeleteFunc(all, func(w native.Walk) bool { return !strings.HasPrefix(w.Thread, "virtual ") })...)
			}
			fmt.Fprintln(p.input)
			p.awaitReady()
			d := p.abort()
			if len(d.Problems) > 0 || d.Event != native.EventSnapshot {
				t.Errorf("%s with problems %q", d.Event, d.Problems)
			}
			compared := 0
			for _, want := range printed {
				if strings.Contains(strings.Join(javaFrames(&want), " "), "Still") && want.Thread != "main" {
					compareWalks(t, find(t, d, want.Thread), &want)
					compared++
				}
			}
			if compared < 19 {
				t.Errorf("only %d threads were compared", compared)
			}
		})
	}
}

func compareWalks(t *testing.T, got, want *native.Walk) {
	// A thread dump leaves out a lock's holder if that, or the waiter, is a virtual thread.
	holder := map[string]string{"behind virtual 50": "virtual 50", "behind virtual 51": "virtual 51", "virtual 52": "owner"}[want.Thread]
	gotClass, _, _ := strings.Cut(got.Lock, "@")
	wantClass, _, _ := strings.Cut(want.Lock, "@")
	switch {
	case got.Result != native.ResultNone, !slices.Equal(javaFrames(got), javaFrames(want)):
		t.Errorf("%s: %v %s\n got %v\nwant %v", want.Thread, got.Result, got.Reason, javaFrames(got), javaFrames(want))
	case got.State != cmp.Or(want.State, got.State), gotClass != cmp.Or(wantClass, gotClass), got.BlockedBy != cmp.Or(holder, want.BlockedBy):
		t.Errorf("%s: got %s on %q of %q, want %s on %q of %q", want.Thread, got.State, got.Lock, got.BlockedBy, want.State, want.Lock, cmp.Or(holder, want.BlockedBy))
	case got.Deadlocked != strings.HasPrefix(want.Thread, "cycle"):
		t.Errorf("%s: deadlocked is %v", want.Thread, got.Deadlocked)
	}
}

// TRIAGE_BUSY_CORES is how many cores to record with each collector.
func TestRunningThreadsAreNeverCorrupt(t *testing.T) {
	count, _ := strconv.Atoi(os.Getenv("TRIAGE_BUSY_CORES"))
	if count == 0 {
		t.Skip("set TRIAGE_BUSY_CORES")
	}
	classes, results := compile(t, "Busy"), map[native.StackWalkResult]int{}
	for _, collector := range slices.Repeat([]string{"Serial", "Parallel", "G1", "Z"}, count) {
		t.Run(collector, func(t *testing.T) {
			flags := "-XX:CompileCommand=exclude,Busy::interpreted -XX:CompileCommand=dontinline,Busy::compiled -XX:+Use" + collector + "GC"
			d := launch(t, classes, flags, "Busy", strconv.Itoa(200+rand.N(2000))).abort()
			for _, w := range d.Walks {
				if results[w.Result]++; w.Result == native.ResultStackCorrupt || w.Deadlocked || w.Failing {
					t.Errorf("%s: %v %s", w.Thread, w.Result, w.Reason)
				} else if w.Result != native.ResultNone {
					t.Logf("%s: %v %s", w.Thread, w.Result, w.Reason)
				}
			}
		})
	}
	t.Log(results)
}
