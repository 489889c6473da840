package openj9

import (
	"slices"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/cframe"
	"github.com/triage/triage/native/internal/platform"
)

// HideAboveFault hides the dump machinery in the stack of the thread that wrote
// d. The faulting address marks where it ends, even if the frames have no names.
// That frame also gets the module and symbol that the crash handler found.
func HideAboveFault(d *native.Dump, frames []native.Frame) {
	pc, _ := platform.ParseHex(d.Attrs["pc"])
	at := slices.IndexFunc(frames, func(f native.Frame) bool { return pc != 0 && f.Address == native.Address(pc) })
	if at < 0 {
		cframe.HideMachinery(frames)
		return
	}
	for i := range at {
		frames[i].Hidden = true
	}
	if frames[at].Module == "" && frames[at].Function == "" {
		frames[at] = FaultFrame(d)
	}
	cframe.HideMachinery(frames[at:])
}

// FaultFrame returns the frame that faulted, as far as the crash handler's facts describe it.
func FaultFrame(d *native.Dump) native.Frame {
	frame := cframe.New(d.Attrs["symbol"], d.Module)
	pc, _ := platform.ParseHex(d.Attrs["pc"])
	frame.Address = native.Address(pc)
	if base, ok := platform.ParseHex(d.Attrs["module_base"]); ok && frame.Function == "" && base > 0 && pc-base < 1<<31 {
		frame.Offset = int(pc - base)
	}
	return frame
}
