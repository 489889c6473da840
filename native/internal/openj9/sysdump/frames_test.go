package sysdump_test

import (
	"fmt"
	"testing"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/openj9/sysdump/dumptest"
)

func compile(d *dumptest.Dump, m *dumptest.Method) *dumptest.Body {
	return d.Compile(dumptest.Body{Calls: []dumptest.Call{{Method: m}}})
}

// soundWalk reads the dump with one more thread, whose walk must reach its end.
func soundWalk(t *testing.T, d *dumptest.Dump, s *dumptest.Stack) *native.Walk {
	t.Helper()
	d.Thread("t", s)
	dump := read(t, d.Bytes())
	w := walkOf(t, dump, "t")
	equal(t, "result", fmt.Sprint(w.Result, " ", w.ResultSource, w.Reason, dump.Problems), "NONE walked[]")
	return w
}

func TestInterpretedFrames(t *testing.T) {
	onEveryPlatform(t, func(t *testing.T, o dumptest.Options) {
		d := dumptest.New(o)
		define := func(name string, m dumptest.Method) *dumptest.Method {
			m.Name = name
			return d.Define(m)
		}
		falling := [][2]int{{0, 40000}, {5, 6}}
		closing := guarded(d, "a/B.close()V", 10)
		w := soundWalk(t, d, d.NewStack().CallIn().
			Interpret(define("a/B.locked()V", dumptest.Method{Modifiers: []string{"J9AccSynchronized"}, Lines: falling}), 4).
			Interpret(define("java/lang/Object.<init>()V", dumptest.Method{Modifiers: []string{"J9AccMethodObjectConstructor"}}), 0).
			Interpret(define("a/B.annotated()V", dumptest.Method{Annotated: true, Finally: true, Lines: falling}), dumptest.InFinallyOnThrow).
			Interpret(define("a/B.shared()V", dumptest.Method{SharedLines: true, Lines: falling}), 5).
			Special("J9SFSpecialFrame", "GENERIC_SPECIAL").CallIn().Interpret(plain(d, "a/B.<clinit>()V", 3), 0).
			Special("J9SFMethodTypeFrame", "METHODTYPE").Special("J9SFMethodFrame", "METHOD").CallIn().
			Interpret(closing, dumptest.InTry).Interpret(closing, dumptest.InFinallyOnReturn).
			Interpret(define("a/B.größe()V", dumptest.Method{Modifiers: []string{"J9AccMethodFrameIteratorSkip"}}), 0))
		equal(t, "frames", sketch(w), "größe, close:12 FINALLY, close:10, [JNI call-in frame], [MethodType frame], <clinit>:3 CLASS_INIT, "+
			"[JNI call-in frame], shared:6, annotated:6 FINALLY, <init>, locked:40000, [JNI call-in frame]")
		equal(t, "top", w.Top().Function, "a.B.close")
		equal(t, "type of a call-in", w.Frames[3].Type, native.FrameTransitionToManaged)
	})
}

func TestCompiledFrames(t *testing.T) {
	onEveryPlatform(t, func(t *testing.T, o dumptest.Options) {
		d := dumptest.New(o)
		a, b, c := plain(d, "p/C.a()V", 1), guarded(d, "p/C.b()V", 20), plain(d, "p/C.c()V", 3)
		jni := nativeMethod(d, "p/C.jni()V")
		inlined := d.Compile(dumptest.Body{Calls: []dumptest.Call{{Method: c}, {PC: 1}, {Method: b, PC: dumptest.InFinallyOnThrow}, {Method: a, PC: 7}}})
		cold := d.Compile(dumptest.Body{Cold: true, Calls: []dumptest.Call{{Method: b, PC: dumptest.InFinallyOnReturn}}})
		huge := d.Compile(dumptest.Body{Huge: true, Calls: []dumptest.Call{{Method: c}, {Method: b, PC: dumptest.InTry}}})
		w := soundWalk(t, d, d.NewStack().CallIn().Interpret(a, 0).
			Run(inlined).Decompile().Run(cold).Interpret(c, 0).Run(huge).Decompile().Interpret(a, 0).
			Run(compile(d, c)).Native(jni).CallIn().
			Run(compile(d, a)).Run(compile(d, jni)).CallOut(jni, true).CallIn().
			Run(compile(d, c)).CallOut(jni, false))
		equal(t, "frames", sketch(w), "jni, c:3 compiled, [JNI call-in frame], jni, a:1 compiled, [JNI call-in frame], jni, c:3 compiled, "+
			"a:1, c:3 inlined, b:20 compiled, c:3, b:22 FINALLY compiled, c:3 inlined, b:22 FINALLY inlined, a:1 compiled, a:1, [JNI call-in frame]")
		equal(t, "offset in the outermost method", w.Frames[len(w.Frames)-3].PC, 7)
	})
}

func TestResolveFrames(t *testing.T) {
	for _, c := range []struct {
		kind   string
		pushed uint64
		want   string
	}{
		{"GENERIC_RESOLVE", 0, "[JIT resolve frame], top:2 compiled"},
		{"MONITOR_ENTER_RESOLVE", 0, "[JIT monitor enter frame], top:2 compiled"},
		{"DATA_RESOLVE", 35, "[JIT data resolve frame], top:2 compiled"},
		{"STATIC_METHOD_RESOLVE", 1, "[JIT static method resolve frame], top:2 compiled"},
		{"SPECIAL_METHOD_RESOLVE", 1, "[JIT special method resolve frame], top:2 compiled"},
		{"VIRTUAL_METHOD_RESOLVE", 6, "[JIT virtual method resolve frame], top:2 compiled"},
		{"INTERFACE_METHOD_RESOLVE", 6, "[JIT interface method resolve frame], top:2 compiled"},
		{"LOOKUP_RESOLVE", 6, "[JIT interface lookup frame], top:2 compiled"},
		{"RECOMPILATION_RESOLVE", 13, "[JIT recompilation frame], top:2 compiled"},
		{"INDUCE_OSR_RESOLVE", 0, "[JIT on-stack replacement frame], top:2 compiled"},
		{"EXCEPTION_CATCH_RESOLVE", 0, "[JIT exception catch frame], top:2 compiled"},
		{"STACK_OVERFLOW_RESOLVE_FRAME", 0, "[JIT stack check frame]"},
		{"FAILED_METHOD_MONITOR_ENTER_RESOLVE", 0, "[JIT failed monitor enter frame]"},
	} {
		t.Run(c.kind, func(t *testing.T) {
			d := dumptest.New(dumptest.Options{})
			s := d.NewStack().CallIn().Run(compile(d, plain(d, "p/C.caller()V", 1)))
			// At its first offset the method is on another line.
			top := d.Define(dumptest.Method{Name: "p/C.top()V", Lines: [][2]int{{0, 9}, {5, 2}}})
			body := d.Compile(dumptest.Body{Calls: []dumptest.Call{{Method: plain(d, "p/C.gone()V", 2)}, {Method: top, PC: 5}}})
			body.Inlined.Set("_methodInfo", ^uint64(0))
			if c.kind == "STACK_OVERFLOW_RESOLVE_FRAME" {
				s.Enter(body)
			} else {
				s.Run(body)
			}
			w := soundWalk(t, d, s.Resolve(c.kind, c.pushed))
			equal(t, "frames", sketch(w), c.want+", caller:1 compiled, [JNI call-in frame]")
			equal(t, "kind of the top frame", w.Top().Kind, native.KindManaged)
		})
	}
}
