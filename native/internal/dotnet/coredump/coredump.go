// Package coredump reads the cores of .NET 8 to 10 on Linux x86-64, with no debugger library.
//
//   - coredump.go lists the threads, and ending.go says what happened to the one that failed.
//   - walker.go walks one stack, through managed code, C code and the records that join them.
//   - frames.go makes managed frames, and unwindcodes.go steps out of them.
//   - exceptions.go reads an exception and its causes.
//   - clrvm reads the runtime's structures, and dumptest builds small cores for tests.
//
// The runtime documents those structures in docs/design/datacontracts of dotnet/runtime.
package coredump

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/core/unwind"
	"github.com/triage/triage/native/internal/dotnet/clr"
	"github.com/triage/triage/native/internal/dotnet/coredump/clrvm"
	"github.com/triage/triage/native/internal/dotnet/symbols"
)

// Reader returns the reader of .NET's cores. index may be nil.
func Reader(index *symbols.Index) core.Reader {
	return core.Reader{
		Owns: clrvm.IsIn,
		Read: func(ctx context.Context, c *core.Core) (*native.Dump, error) { return read(ctx, c, index) },
	}
}

// A process is one core while it is being read.
type process struct {
	dump     *native.Dump
	vm       *clrvm.VM
	memory   *core.Memory
	unwinder *unwind.Unwinder
	index    *symbols.Index
	sites    core.Sites[site]
	// frames is the stack that is being walked. It is used again for the next.
	frames []native.Frame
	budget clr.FrameBudget
	supply assemble.Supply
}

func read(ctx context.Context, c *core.Core, index *symbols.Index) (*native.Dump, error) {
	if c.Arch != "amd64" {
		return nil, fmt.Errorf("this is a core of .NET on %s, and triage reads only those of x86-64; give %s", cmp.Or(c.Arch, "an unknown processor"), core.GiveForDotnet)
	}
	vm := clrvm.Find(c)
	if vm.Release != 0 && (vm.Release < clrvm.OldestRelease || vm.Release > clrvm.NewestRelease) {
		return nil, fmt.Errorf("this is a core of .NET %s, and triage reads only those of .NET %d to %d; give %s",
			vm.Version, clrvm.OldestRelease, clrvm.NewestRelease, core.GiveForDotnet)
	}
	d := c.NewDump(native.FormatDotnetCore, native.RuntimeDotnet)
	d.Version = vm.Version
	vm.Open()
	if vm.Described {
		assemble.Attr(d, "layout", "described")
	}
	p := &process{dump: d, vm: vm, memory: core.NewMemory(c), index: index}
	p.unwinder = unwind.New(c, p.isGenerated)
	if err := p.readThreads(ctx); err != nil {
		return nil, err
	}
	assemble.Attr(d, "matched_by_size", strings.Join(vm.MatchedBySize, " "))
	return d, nil
}

func (p *process) readThreads(ctx context.Context) error {
	d, threads := p.dump, p.memory.Threads
	if len(threads) == 0 {
		const reason = "the dump has lost the notes that list its threads"
		// It cannot be told from a crash, and so must not pass for less.
		d.Event = native.EventCrash
		d.Walks = []native.Walk{core.LostWalk(reason, true)}
		p.memory.Problem(reason)
		return nil
	}
	managed := map[int]*clrvm.Thread{}
	for _, t := range p.vm.Threads() {
		managed[t.OSID] = t
	}
	// The failing thread is read first, so that the limit on frames never costs it any.
	var failing *native.Walk
	if t := p.memory.Signalled(); hasFailed(p.memory.Core) {
		failing = new(p.readFailingThread(t, managed[t.ID]))
	}
	byOSID := map[int]int{}
	for _, t := range threads {
		if err := ctx.Err(); err != nil {
			return err
		}
		switch _, repeated := byOSID[t.ID]; {
		case repeated:
			continue
		case failing != nil && t.ID == failing.OSID:
			d.Walks = append(d.Walks, *failing)
		case clr.RoomForThread(d):
			d.Walks = append(d.Walks, p.readThread(t, managed[t.ID], false))
		default:
			continue
		}
		byOSID[t.ID] = len(d.Walks) - 1
	}
	p.readWaits(byOSID)
	return nil
}

// readThread takes the runtime's account of the thread too, which is nil for one that has never run managed code.
func (p *process) readThread(t core.Thread, managed *clrvm.Thread, failing bool) native.Walk {
	w := native.Walk{Thread: clr.ThreadName(t.ID), OSID: t.ID, Failing: failing, ResultSource: native.SourceWalked}
	p.walk(&w, t, managed)
	if managed == nil {
		return w
	}
	w.Thread, w.ID, w.State = cmp.Or(managed.Name(), w.Thread), strconv.Itoa(managed.ID), assemble.StateRunnable
	if managed.Waiting {
		w.State = assemble.StateWaiting
	}
	if thrown := managed.Exception(); thrown != 0 && !failing {
		p.readException(&w, thrown)
	}
	return w
}

func (p *process) readWaits(byOSID map[int]int) {
	holders := map[int]int{}
	for _, t := range p.vm.Threads() {
		waiter, listed := byOSID[t.OSID]
		wait := t.Wait()
		if !listed || wait.Lock == "" {
			continue
		}
		w := &p.dump.Walks[waiter]
		w.Lock, w.State = wait.Lock, assemble.StateBlocked
		if holder, found := byOSID[wait.OwnerOSID]; found {
			holders[waiter] = holder
		}
	}
	assemble.LinkWaits(p.dump.Walks, holders)
}

// keepFrames returns a copy of the frames that have been gathered, and starts afresh.
func (p *process) keepFrames() []native.Frame {
	kept := p.supply.Keep(p.frames)
	p.frames = p.frames[:0]
	return kept
}

// addFrame reports whether the dump still had room.
func (p *process) addFrame(f native.Frame) bool {
	before := len(p.frames)
	p.frames = p.budget.Append(p.dump, p.frames, f)
	return len(p.frames) > before
}
