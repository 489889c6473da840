package signature

import (
	"slices"
	"strconv"

	"github.com/triage/triage/native"
)

// asRecorded returns a walk of an OpenJ9 system dump without what unwinding
// added to it. That depends on the libraries at hand, and a dump must have one
// fingerprint on every machine. Of the C frames, the crash handler's stays.
func asRecorded(d *native.Dump, w *native.Walk) *native.Walk {
	if d.Format != native.FormatJ9Core || d.Attrs["c_frames"] == "" || len(w.Frames) == 0 || w.Frames[0].Kind != native.KindNative {
		return w
	}
	var frames []native.Frame
	if w.Failing && d.Module != "" {
		fault := w.Frames[0]
		if d.Attrs["symbol"] == "" {
			fault = native.Frame{Kind: native.KindNative, Module: d.Module, Address: fault.Address}
			if base, _ := strconv.ParseUint(d.Attrs["module_base"], 0, 64); base > 0 && uint64(fault.Address)-base < 1<<31 {
				fault.Offset = int(uint64(fault.Address) - base)
			}
		}
		frames = append(frames, fault)
	}
	if java := slices.IndexFunc(w.Frames, func(f native.Frame) bool { return f.Kind != native.KindNative }); java >= 0 {
		frames = append(frames, w.Frames[java:]...)
	}
	if slices.Equal(frames, w.Frames) {
		return w
	}
	recorded := *w
	recorded.Frames = frames
	return &recorded
}
