package unwind_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/core/unwind"
)

// listFrames prints the real frames of each thread: not those that gdb makes up from debugging symbols.
const listFrames = `
for thread in gdb.selected_inferior().threads():
    thread.switch()
    frame, pcs = gdb.newest_frame(), []
    while frame:
        if frame.type() not in (gdb.INLINE_FRAME, gdb.TAILCALL_FRAME):
            pcs.append(hex(frame.pc()))
        frame = frame.older()
    print("FRAMES", thread.ptid[1], *pcs)
`

// recordCore runs testdata/threads.c until it aborts, and returns its core and gdb's frames by thread.
func recordCore(t *testing.T, flags string) (*core.Core, map[int]string) {
	for _, program := range []string{"cc", "gdb"} {
		if _, err := exec.LookPath(program); err != nil || runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
			t.Skip("needs cc and gdb on Linux x86-64")
		}
	}
	folder := t.TempDir()
	program, script, dump := filepath.Join(folder, "threads"), filepath.Join(folder, "frames.py"), filepath.Join(folder, "core")
	if out, err := exec.Command("cc", append(strings.Fields(flags), "-pthread", "-o", program, "testdata/threads.c")...).CombinedOutput(); err != nil {
		t.Fatalf("cc: %v\n%s", err, out)
	}
	if err := os.WriteFile(script, []byte(listFrames), 0o600); err != nil {
		t.Fatal(err)
	}
	out, _ := exec.Command("gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-ex", "set backtrace past-main", "-ex", "handle SIGSEGV SIGUSR1 nostop pass",
		"-ex", "run", "-ex", "gcore "+dump, "-x", script, program).CombinedOutput()
	want := map[int]string{}
	for _, line := range regexp.MustCompile(`(?m)^FRAMES (\d+) (.*)`).FindAllStringSubmatch(string(out), -1) {
		id, _ := strconv.Atoi(line[1])
		want[id] = line[2]
	}
	file, err := os.ReadFile(dump)
	if err != nil || len(want) == 0 {
		t.Skipf("gdb cannot trace a process here, or has no Python:\n%s", out)
	}
	return open(t, file), want
}

func TestAgreesWithGDB(t *testing.T) {
	for _, flags := range []string{"-O0 -no-pie", "-O2 -fomit-frame-pointer -fexceptions -Wl,--build-id=none"} {
		t.Run(flags, func(t *testing.T) {
			c, want := recordCore(t, flags)
			u := unwind.New(c, nil)
			var stacks []string
			for _, thread := range c.Threads {
				cursor := unwind.At(thread)
				frames, stop := u.Walk(nil, &cursor)
				var addresses []string
				for _, f := range frames {
					addresses = append(addresses, f.Address.String())
				}
				if got := strings.Join(addresses, " "); got != want[thread.ID] || stop.Why != unwind.End {
					t.Errorf("%s: %+v\n got %s\nwant %s", describe(frames), stop, got, want[thread.ID])
				}
				stacks = append(stacks, describe(slices.DeleteFunc(frames, func(f native.Frame) bool { return f.Module != "threads" || f.Function == "_start" })))
			}
			slices.Sort(stacks)
			if got, want := strings.Join(stacks, "\n"), "on_fault on_fault fault main\nrest by_value sorting\nrest on_request signalled\nrest realigned aligning\nwatching"; got != want {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}

			main, _ := c.ThreadByID(c.PID)
			fault, _ := u.Fault(unwind.At(main))
			if got := fmt.Sprint(fault.Signal.Name(), " ", fault.Signal.Address, " ", u.Frame(&fault.Cursor).Function); got != "SIGSEGV 0x18 fault" {
				t.Errorf("the fault is %s", got)
			}
			if vdso := c.Library("linux-vdso.so.1"); vdso != nil && !vdso.IsCode(vdso.Export("__vdso_clock_gettime")) {
				t.Error("the vDSO's exports are not found")
			}
		})
	}
}
