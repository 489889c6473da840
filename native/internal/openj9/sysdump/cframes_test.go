package sysdump_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/core/coretest"
	"github.com/triage/triage/native/internal/openj9/sysdump/dumptest"
)

func TestCFrames(t *testing.T) {
	library := &coretest.Library{Path: "/srv/libtill.so", Base: 0x7f00_0000_0000}
	abort, weigh, entry, start := library.Function("abort", 0)+8, library.Function("weigh", 0)+8, library.Function("Java_p_C_serve", 0)+8, library.Outermost("start_thread")+8
	push := func(d *dumptest.Dump, sp uint64) {
		for i, address := range []uint64{weigh, entry, start} {
			d.Put(sp+8*uint64(i), address)
		}
	}
	crash := func(facts string, returnTo uint64) func(*dumptest.Dump, *dumptest.Thread, uint64) {
		return func(d *dumptest.Dump, t *dumptest.Thread, sp uint64) {
			d.Put(sp+8, returnTo)
			t.Crash(fmt.Sprintf("RIP=%016X GS=0000 RSP=%016X\nModule=/srv/libtill.so\n%s", weigh, sp+8, facts))
		}
	}
	for name, c := range map[string]struct {
		cause      func(d *dumptest.Dump, t *dumptest.Thread, sp uint64)
		headerOnly bool
		want       string
	}{
		"crash":           {crash("", entry), false, "weigh Java_p_C_serve start_thread p.C.serve"},
		"named crash":     {crash("Symbol=scale", entry), false, "scale Java_p_C_serve start_thread p.C.serve"},
		"no library":      {crash("Symbol=scale", entry), true, "scale p.C.serve"},
		"damaged C stack": {crash("", 0x4141), false, "weigh p.C.serve the C frame in weigh returns to 0x4141, which is not in any code"},
		"abort": {func(d *dumptest.Dump, t *dumptest.Thread, _ uint64) {
			d.Trigger("ABORT_SIGNAL", t)
			// The agent's record must lie above the stack pointer.
			sp := d.NativeStack().Start + 2048
			push(d, sp)
			d.StopAt(abort, sp)
		}, false, "(abort) weigh Java_p_C_serve start_thread p.C.serve"},
		"debugger": {func(d *dumptest.Dump, t *dumptest.Thread, sp uint64) {
			d.Kill(t.OSID, 19, 0, 0)
			d.StopAt(weigh, sp+8)
		}, false, "weigh Java_p_C_serve start_thread p.C.serve"},
	} {
		d := dumptest.New(dumptest.Options{})
		library.HeaderOnly = c.headerOnly
		d.Libraries = append(d.Libraries, library)
		sp := d.NewSegment(64).Start
		push(d, sp)
		c.cause(d, d.Thread("clerk", stackOf(d, "serve")), sp)
		w := read(t, d.Bytes()).Walks[0]
		var words []string
		for _, f := range w.Frames[:len(w.Frames)-1] {
			if f.Hidden {
				f.Function = "(" + f.Function + ")"
			}
			words = append(words, f.Function)
		}
		equal(t, name, strings.TrimSpace(strings.Join(append(words, w.Reason), " ")), c.want)
		if w.Result != native.ResultNone {
			t.Errorf("%s: %v", name, w.Result)
		}
	}
}
