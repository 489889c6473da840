package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/triage/triage/native"
)

func shown(t *testing.T, d *native.Dump, o Options) string {
	t.Helper()
	var out strings.Builder
	if err := Show(&out, d, o); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func recursive(thread string, depth int) native.Walk {
	cycle := slices.Repeat(java("shop.Tree.left:3", "shop.Tree.right:8"), depth)
	return native.Walk{Thread: thread, State: "RUNNABLE", Frames: slices.Concat(java("shop.Tree.leaf:1"), cycle, java("java.lang.Thread.run:1583"))}
}

func sampleDump() *native.Dump {
	failing := thrownWalk()
	failing.Frames = slices.Concat([]native.Frame{
		{Function: "raise", Module: "libc.so.6", Kind: native.KindNative, Hidden: true},
		{Function: "abort", Module: "libc.so.6", Kind: native.KindNative, Hidden: true},
		{Module: "libshop.so", Offset: 0x1a2, Kind: native.KindNative},
		{Kind: native.KindRuntime, Type: native.FrameTransitionToManaged},
	}, failing.Frames)
	overflow := native.Walk{Thread: "overflow", Virtual: true, Frames: java("shop.Json.value:1", "shop.Json.list:2", "shop.Json.parse:3")}
	overflow.Frames[0].Repeat, overflow.Frames[1].Repeat = 12000, 12000
	return &native.Dump{
		Source: "core.dmp", Format: native.FormatJ9Core, Runtime: native.RuntimeOpenJ9, Version: "0.60.0", OS: "linux", Arch: "amd64", PID: 42,
		Event: native.EventCrash, Signal: "SIGSEGV", SignalCode: "SEGV_MAPERR", FaultAddress: "0x8", Module: "libj9jit29.so", Message: "Unhandled exception",
		VMState: "0x000501ff", VMComponent: "JIT", VMPhase: "inlining", Compiling: "shop.Cart.total",
		Truncated: true, Problems: []string{"the thread list loops", "2 pages are missing"},
		Walks: append(lockedWalks(),
			native.Walk{Thread: "GC 1"}, native.Walk{Thread: "GC 2"}, overflow, recursive("tree-1", 4), recursive("tree-2", 90), corruptWalk(), failing,
			native.Walk{Thread: "backup", State: "RUNNABLE", Reason: "compiled frames were not read", Frames: java("shop.Backup.copy:77")},
			blockedWalk("orphan", "Log", "gone", false)),
	}
}

func TestShow(t *testing.T) {
	golden(t, "show.txt", shown(t, sampleDump(), Options{}))
}

func TestShowPicksThreadsAndHiddenFrames(t *testing.T) {
	out := shown(t, sampleDump(), Options{Hidden: true, Pick: func(w *native.Walk) bool { return w.Failing }})
	if !strings.Contains(out, "abort (libc.so.6)  hidden") || strings.Contains(out, "checkout-1") || strings.Contains(out, "Deadlock") {
		t.Errorf("got\n%s", out)
	}
}

func TestShowNamesEveryThreadWhenVerbose(t *testing.T) {
	d := &native.Dump{}
	for i := range 100 {
		d.Walks = append(d.Walks, recursive(fmt.Sprint("t", i), 5))
	}
	if out := shown(t, d, Options{}); !strings.Contains(out, "and 92 more") {
		t.Errorf("got\n%s", out)
	}
	if out := shown(t, d, Options{Verbose: true}); !strings.Contains(out, `"t99"`) {
		t.Errorf("got\n%s", out)
	}
}

func TestShowMarksTheLastGoodFrameEvenIfFolded(t *testing.T) {
	hidden := java("shop.A.a:1", "shop.B.b:1", "shop.C.c:1")
	hidden[1].Hidden, hidden[2].Hidden = true, true
	for _, frames := range [][]native.Frame{hidden, slices.Repeat(java("shop.C.c:1"), 9)} {
		out := shown(t, &native.Dump{Walks: []native.Walk{{Result: native.ResultStackCorrupt, Frames: frames}}}, Options{})
		if before, _, ok := strings.Cut(out, "<- last good frame"); !ok || !strings.Contains(before[strings.LastIndex(before, "\n"):], "shop.C.c") {
			t.Errorf("got\n%s", out)
		}
	}
}

func TestShowJoinsStacksThatDifferInHiddenFrames(t *testing.T) {
	plain, wrapped := recursive("a", 4), recursive("b", 9)
	wrapped.Frames = slices.Insert(wrapped.Frames, 0, native.Frame{Function: "handler", Hidden: true})
	for _, walks := range [][]native.Walk{{plain, wrapped}, {wrapped, plain}} {
		if out := shown(t, &native.Dump{Walks: walks}, Options{}); !strings.Contains(out, "+ 4 to 9 times:") {
			t.Errorf("got\n%s", out)
		}
	}
}

func chainOf(threads int) *native.Dump {
	d := &native.Dump{}
	for i := range threads {
		d.Walks = append(d.Walks, blockedWalk(fmt.Sprint(i), "Next", fmt.Sprint(i+1), false))
	}
	return d
}

func TestShowOfALongChainGrowsLinearly(t *testing.T) {
	if small, large := len(shown(t, chainOf(200), Options{})), len(shown(t, chainOf(2000), Options{})); large > 11*small {
		t.Errorf("%d bytes for 200 threads, and %d for 2,000", small, large)
	}
}

func BenchmarkShow(b *testing.B) {
	crowd, distinct := &native.Dump{}, native.Walk{}
	for i := range 2000 {
		crowd.Walks = append(crowd.Walks, recursive(fmt.Sprint(i), 20+i%80))
	}
	for i := range 250_000 {
		distinct.Frames = append(distinct.Frames, native.Frame{Function: "shop.Tree.visit", Line: i})
	}
	for name, d := range map[string]*native.Dump{
		"crowd": crowd, "chain": chainOf(2000), "distinct": {Walks: []native.Walk{distinct}}, "recursion": {Walks: []native.Walk{recursive("t", 125_000)}},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := Show(io.Discard, d, Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestShowFollowsHoldersThatHaveNoName(t *testing.T) {
	out := shown(t, &native.Dump{Walks: []native.Walk{
		{Thread: "till", ID: "1", Lock: "A", BlockedByID: "2", Deadlocked: true},
		{ID: "2", Lock: "B", BlockedBy: "till", BlockedByID: "1", Deadlocked: true},
		{Thread: "audit", ID: "3", Lock: "C", BlockedByID: "4"},
		{ID: "4"},
	}}, Options{})
	for _, want := range []string{"3 blocked by another, 1 deadlock", `"till" waits for A, held by thread 2`, "thread 4 is the root blocker"} {
		if !strings.Contains(out, want) {
			t.Errorf("no %q in\n%s", want, out)
		}
	}
}
