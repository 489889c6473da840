// Package sysdump reads OpenJ9 system dumps, which on Linux are ELF cores, with
// no help from a JVM. Its parts, from the bottom up:
//
//   - blob reads the VM's description of its own structures, from which every offset comes.
//   - j9vm finds the VM in the core, and reads fields, strings and collections.
//   - methods, jit and heap read methods, the compiler's metadata and Java objects.
//   - stack walks one stack, and threads lists them all with their states and locks.
//   - dumptest builds small dumps for tests.
//
// This package adds what the process was, why it was dumped, and its C frames.
package sysdump

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/openj9"
	"github.com/triage/triage/native/internal/openj9/sysdump/j9vm"
	"github.com/triage/triage/native/internal/openj9/sysdump/methods"
	"github.com/triage/triage/native/internal/openj9/sysdump/threads"
	"github.com/triage/triage/native/internal/platform"
)

// Reader returns the reader of cores that list OpenJ9's library.
func Reader() core.Reader { return core.Reader{Owns: hasOpenJ9, Read: read} }

// LastResort looks for an OpenJ9 VM in the memory of any core: the list of files may be lost.
func LastResort() core.Reader {
	return core.Reader{Owns: func(*core.Core) bool { return true }, Read: read}
}

func hasOpenJ9(c *core.Core) bool { return c.HasLibrary("libj9vm") }

func read(ctx context.Context, c *core.Core) (*native.Dump, error) {
	d := &native.Dump{Format: native.FormatJ9Core, Runtime: native.RuntimeOpenJ9, Arch: c.Arch, Attrs: map[string]string{}}
	switch err := readVM(ctx, c, d); {
	case core.IsMissing(err) || errors.Is(err, errNoRAS) && mayHaveLostRAS(c):
		c.Problem("no thread can be read, so give the javacore instead: %v", err)
		d.Walks = []native.Walk{core.LostWalk(err.Error(), d.Event == native.EventCrash)}
	case err != nil:
		return nil, fmt.Errorf("%w; give the javacore instead", err)
	}
	return d, nil
}

var errNoRAS = errors.New("the VM's J9RAS structure, through which all else is found, is missing from the dump")

// mayHaveLostRAS reports whether the file lacks its end, or the lowest mapping, where J9RAS usually is.
func mayHaveLostRAS(c *core.Core) bool {
	return c.Truncated() || len(c.Segments) > 0 && c.Segments[0].Stored < c.Segments[0].Size
}

func findRAS(ctx context.Context, c *core.Core) (j9vm.Address, error) {
	ras := j9vm.Probe(ctx, c)
	if ras == 0 && (len(c.Files) == 0 || hasOpenJ9(c)) {
		ras = j9vm.Search(ctx, c)
	}
	switch {
	case ras != 0:
		return ras, nil
	case hasOpenJ9(c):
		return 0, errNoRAS
	}
	return 0, core.ErrForeign
}

func readVM(ctx context.Context, c *core.Core, d *native.Dump) error {
	ras, err := findRAS(ctx, c)
	if err != nil {
		return err
	}
	vm, err := j9vm.Open(core.NewMemory(c), ras)
	if err != nil {
		readRemains(j9vm.ReadRemains(core.NewMemory(c), ras), d)
		return err
	}
	readProcess(vm, d)
	table, err := methods.NewTable(vm)
	if err != nil {
		return err
	}
	cause := readCause(vm, d)
	list, err := threads.Read(ctx, vm, table, cause.dumper)
	if err != nil {
		return err
	}
	d.Walks = list.Walks
	if list.Incomplete > 0 {
		// As the dump's own, it is listed however many other problems there are.
		d.Problems = []string{fmt.Sprintf("%d of the %d walks stopped at memory that is missing from the dump", list.Incomplete, len(d.Walks))}
	}
	cause.blame(d, list, table)
	cause.addCFrames(d)
	return nil
}

// readProcess reads what the process was, in the terms that its javacore uses.
func readProcess(vm *j9vm.VM, d *native.Dump) {
	ras := vm.Blob.Layout().Struct("J9RAS")
	d.PID = int(int32(vm.Get(vm.RAS, ras.Optional("pid"))))
	if name := ras.Optional("osname"); name.Exists() {
		d.OS = platform.OS(vm.Text(vm.RAS + name.Offset))
	}
	setTime(d, int64(vm.Get(vm.RAS, ras.Optional("dumpTimeMillis"))))
	openj9.SetVersion(d, vm.Text(vm.Follow(vm.RAS, ras.Optional("serviceLevel"))))
	vm.Report("the process's description")

	// Only under exclusive access are all threads stopped at a point where their stacks can be walked.
	if state := vm.Blob.Layout().Struct("J9JavaVM").Optional("exclusiveAccessState"); state.Exists() {
		held := vm.Get(vm.JavaVM, state)
		if want := vm.Blob.Optional("J9_XACCESS_EXCLUSIVE"); vm.Report("the state of exclusive access") && want != 0 {
			d.Attrs["exclusive_access"] = strconv.FormatBool(held == want)
		}
	}

	values, err := vm.Properties("java.vm.version", "java.home")
	if err != nil {
		vm.Problem("the VM's version cannot be read: %v", err)
	}
	openj9.SetVersion(d, values[0])
	if values[1] != "" {
		d.Attrs["java_home"] = values[1]
	}
}

// readRemains keeps what joins a dump with no threads to its process's other
// files, and what keeps a crash from passing for a healthy dump.
func readRemains(r j9vm.Remains, d *native.Dump) {
	d.PID, d.OS = r.PID, platform.OS(r.OSName)
	setTime(d, r.DumpTimeMillis)
	openj9.SetVersion(d, r.ServiceLevel)
	if r.Crashed {
		openj9.Event{Name: "gpf"}.Apply(d)
	}
}

func setTime(d *native.Dump, millis int64) {
	// A core that the VM did not ask for has no time. The last year that RFC 3339 can write is 9999.
	if at := time.UnixMilli(millis).UTC(); at.Unix() > 0 && at.Year() <= 9999 {
		d.Time = at.Format("2006-01-02T15:04:05.999Z07:00")
	}
}
