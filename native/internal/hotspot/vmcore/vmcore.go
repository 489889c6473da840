// Package vmcore reads ELF cores of HotSpot on x86-64, with no help from a JVM. Its parts, from the bottom up:
//
//   - vmstructs reads the VM's description of its own structures, from which the offsets come.
//   - heap reads Java objects, and code reads methods and the code cache.
//   - stack walks one stack.
//   - vmtest builds small cores for tests.
//
// This package lists the threads (threads.go, virtual.go) with their locks
// (locks.go), and adds what the process was (process.go) and why it was dumped (cause.go, vmerror.go).
package vmcore

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/cframe"
	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/core/unwind"
	"github.com/triage/triage/native/internal/hotspot/vmcore/code"
	"github.com/triage/triage/native/internal/hotspot/vmcore/heap"
	"github.com/triage/triage/native/internal/hotspot/vmcore/stack"
	"github.com/triage/triage/native/internal/hotspot/vmcore/vmstructs"
)

// An Address is a place in the dumped process.
type Address = core.Address

const (
	library = "libjvm.so"
	word    = vmstructs.Word
)

// Reader returns the reader of HotSpot's cores.
func Reader() core.Reader {
	return core.Reader{Owns: func(c *core.Core) bool { return c.HasLibrary(library) && c.Arch == "amd64" }, Read: read}
}

// OtherProcessors refuses the cores of HotSpot that Reader leaves.
func OtherProcessors() core.Reader {
	return core.Reader{
		Owns:    func(c *core.Core) bool { return c.HasLibrary(library) },
		Refusal: errors.New("this is a core of HotSpot on another processor than x86-64; give " + core.GiveForHotSpot),
	}
}

// A reader makes the dump of one VM.
type reader struct {
	threadLayout
	ctx     context.Context
	dump    *native.Dump
	vm      *vmstructs.VM
	heap    *heap.Heap
	methods *code.Methods
	walker  *stack.Walker
	supply  assemble.Supply
	// notes holds the kernel's records of the threads, by stack pointer.
	notes []*core.Thread
	// threads has an entry for each of the dump's walks.
	threads []thread
}

func read(ctx context.Context, c *core.Core) (*native.Dump, error) {
	d := c.NewDump(native.FormatHotSpotCore, native.RuntimeHotSpot)
	r, err := open(ctx, c, d)
	switch {
	case core.IsMissing(err) || errors.Is(err, vmstructs.ErrNoTables):
		readWithoutVM(c, d, err)
		return d, nil
	case err != nil:
		return nil, fmt.Errorf("this core of HotSpot %s cannot be read: %w; give %s", cmp.Or(d.Version, "(of an unknown version)"), err, core.GiveForHotSpot)
	}
	r.readThreads()
	r.readUnmounted()
	assemble.LinkWaits(d.Walks, r.readLocks())
	if len(d.Walks) == 0 {
		d.Walks = []native.Walk{core.LostWalk("the core lists no thread", false)}
	}
	return d, nil
}

func open(ctx context.Context, c *core.Core, d *native.Dump) (*reader, error) {
	jvm := c.Library(library)
	if jvm == nil {
		return nil, vmstructs.ErrNoTables
	}
	vm, err := vmstructs.Open(c, jvm)
	if err != nil {
		return nil, err
	}
	readProcess(vm, d)
	r := &reader{ctx: ctx, dump: d, vm: vm, heap: heap.New(vm)}
	if err := cmp.Or(vm.Lacking(), vm.TakeError()); err != nil {
		vm.Problem("names and locks may be missing: %v", err)
	}
	r.threadLayout, r.methods = newThreadLayout(vm), code.NewMethods(vm)
	r.walker = stack.NewWalker(ctx, vm, r.heap, r.methods)
	return r, cmp.Or(vm.Lacking(), vm.TakeError())
}

// readWithoutVM gives what the notes alone can, so that a crash does not pass for a healthy dump.
func readWithoutVM(c *core.Core, d *native.Dump, cause error) {
	advice := "give " + core.GiveForHotSpot
	if !c.Truncated() {
		advice = "give the JDK that ran with --symbols"
	}
	c.Problem("no Java stack can be read, so %s: %v", advice, cause)
	t, unwinder := c.Signalled(), unwind.New(c, nil)
	f, failed := faultOf(t, unwinder)
	w := core.LostWalk(cause.Error(), failed)
	w.OSID = t.ID
	if failed {
		f.Signal.Apply(d)
		d.Module = unwinder.Frame(&f.Cursor).Module
		w.Frames, _ = unwinder.Walk(nil, &f.Cursor)
		cframe.HideMachinery(w.Frames)
	}
	d.Walks = []native.Walk{w}
}
