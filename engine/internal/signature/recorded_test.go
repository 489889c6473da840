package signature

import (
	"slices"
	"testing"

	"github.com/triage/triage/native"
)

func TestUnwoundFramesChangeNoFingerprint(t *testing.T) {
	c := func(function, module string, offset int) native.Frame {
		return native.Frame{Kind: native.KindNative, Function: function, Module: module, Address: 0x5040, Offset: offset}
	}
	java := []native.Frame{{Function: "com.acme.Till.ring"}}
	for _, fault := range []native.Frame{c("weigh", "libtill.so", 0), c("", "libtill.so", 0x40), c("", "libj9vm29.so", 0x40)} {
		sign := func(attr string, failing, idle []native.Frame) *native.Dump {
			d := &native.Dump{
				Format: native.FormatJ9Core, Event: native.EventCrash, Signal: "SIGSEGV", Module: fault.Module,
				Attrs: map[string]string{"symbol": fault.Function, "module_base": "0x5000", "c_frames": attr},
				Walks: []native.Walk{{Failing: true, Frames: slices.Concat(failing, java)}, {Frames: idle}},
			}
			new(Signer).Sign(d)
			return d
		}
		want := sign("", []native.Frame{fault}, nil)
		got := sign("unwound", []native.Frame{c("weigh", fault.Module, 0), c("sort", fault.Module, 8)}, []native.Frame{c("idle", "libtill.so", 8)})
		for i, w := range got.Walks {
			if w.Signature != want.Walks[i].Signature {
				t.Errorf("got %q, want %q", w.Signature, want.Walks[i].Signature)
			}
		}
		if !slices.ContainsFunc(new(Signer).Explain(got, &got.Walks[0]), func(c Choice) bool { return c.Kept }) {
			t.Error("the explanation keeps no frame")
		}
	}
}
