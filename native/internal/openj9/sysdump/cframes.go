package sysdump

import (
	"cmp"
	"slices"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/cframe"
	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/core/unwind"
	"github.com/triage/triage/native/internal/platform"
)

// addCFrames puts C frames on top of each walk whose registers are known, as a
// javacore does. Java frames have a stack of their own, so no result depends on these.
func (c *cause) addCFrames(d *native.Dump) {
	vm := c.vm
	if vm.Arch != "amd64" {
		return
	}
	u := unwind.New(vm.Core, func(at core.Address) bool {
		segment, _ := vm.SegmentAt(at)
		return segment.Executable && vm.FileAt(at) == ""
	})
	for i := range d.Walks {
		w := &d.Walks[i]
		// A carrier follows the virtual thread that has its registers.
		isCarrier := i > 0 && d.Walks[i-1].Virtual && d.Walks[i-1].OSID == w.OSID
		cursor, known := c.cursorOf(u, w)
		if !known || isCarrier {
			continue
		}
		frames, stop := u.Walk(nil, &cursor)
		if w.Failing {
			cframe.HideMachinery(frames)
		}
		if !slices.ContainsFunc(frames, func(f native.Frame) bool { return f.Function != "" && !f.Hidden }) {
			continue
		}
		if w.Failing && stop.Why == unwind.Corrupt {
			w.Reason = cmp.Or(w.Reason, stop.Reason)
		}
		if w.Failing && d.Module != "" {
			// The crash handler's word on the first frame stands, if it found a name.
			if w.Frames[0].Function != "" {
				frames[0] = w.Frames[0]
			}
			w.Frames = w.Frames[1:]
		}
		w.Frames = append(frames, w.Frames...)
		// Fingerprints leave them out, as they depend on the files at hand.
		d.Attrs["c_frames"] = "unwound"
	}
}

// cursorOf returns where a walk's C frames begin.
func (c *cause) cursorOf(u *unwind.Unwinder, w *native.Walk) (unwind.Cursor, bool) {
	thread, known := c.vm.ThreadByID(w.OSID)
	switch {
	case !w.Failing || c.signalled:
	case c.crashed:
		return crashCursor(c.crashText)
	default:
		// A dump agent's core is of a fork of the thread, which has another id.
		cursor := unwind.At(c.vm.Signalled())
		if fault, found := u.Fault(cursor); found {
			cursor = fault.Cursor
		}
		return cursor, len(c.vm.Threads) == 1
	}
	return unwind.At(thread), known && w.OSID != 0
}

// registerNames is in the order of [core.Registers].
var registerNames = strings.Fields("RAX RDX RCX RBX RSI RDI RBP RSP R8 R9 R10 R11 R12 R13 R14 R15 RIP")

// crashCursor reads the registers at the fault from the crash handler's text.
func crashCursor(text string) (unwind.Cursor, bool) {
	cursor := unwind.Cursor{Exact: true}
	for field := range strings.FieldsSeq(text) {
		name, digits, _ := strings.Cut(field, "=")
		if i := slices.Index(registerNames, name); i >= 0 {
			value, _ := platform.ParseHex(digits)
			cursor.Registers[i] = core.Address(value)
		}
	}
	return cursor, cursor.SP() != 0
}
