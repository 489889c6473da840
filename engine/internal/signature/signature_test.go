package signature

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/triage/triage/native"
)

// frames builds a stack from names; "module!name" is a native frame.
func frames(names ...string) []native.Frame {
	var stack []native.Frame
	for _, name := range names {
		f := native.Frame{Function: name}
		if module, function, isNative := strings.Cut(name, "!"); isNative {
			f = native.Frame{Kind: native.KindNative, Module: module, Function: function, Offset: 0x40 * (len(stack) + 1)}
		}
		stack = append(stack, f)
	}
	return stack
}

func thrown(exception string, names ...string) native.Dump {
	return native.Dump{Event: native.EventException, Walks: []native.Walk{
		{Failing: true, Exception: native.Exception{Type: exception}, Frames: frames(names...)},
	}}
}

func failed(d native.Dump, names ...string) native.Dump {
	d.Walks = []native.Walk{{Failing: true, Frames: frames(names...)}}
	return d
}

func signed(d native.Dump) native.Walk {
	(&Signer{}).Sign(&d)
	return d.Walks[0]
}

var segv = native.Dump{Event: native.EventCrash, Signal: "SIGSEGV"}

func wrapped() native.Dump {
	d := thrown("java.lang.RuntimeException", "shop.Api.wrap", "shop.Api.serve")
	d.Walks[0].Causes = []native.Cause{{Type: "java.io.IOException", Frames: frames("java.io.File.open", "shop.Disk.read", "shop.Api.serve")}}
	return d
}

func failFastWithCause() native.Dump {
	d := wrapped()
	d.Runtime, d.Event, d.Symptom = native.RuntimeDotnet, native.EventCrash, native.SymptomFailFast
	d.Walks[0].Causes[0].Type = "System.IO.IOException"
	return d
}

func deadlocked() native.Dump {
	return native.Dump{Event: native.EventSnapshot, Walks: []native.Walk{
		{Thread: "t1", BlockedBy: "t2", Deadlocked: true, Frames: frames("shop.Till.pay", "shop.Job.run")},
		{Thread: "t2", BlockedBy: "t1", Deadlocked: true, Frames: frames("shop.Stock.take", "shop.Job.run")},
	}}
}

// TestGolden pins version 1. Users' baselines hold these fingerprints, so a
// change here needs a new prefix and a migration, not a new expectation.
func TestGolden(t *testing.T) {
	tests := []struct {
		dump                   native.Dump
		signature, fingerprint string
	}{
		{
			thrown("java.lang.NullPointerException", "java.util.Objects.requireNonNull", "shop.Cart.lambda$add$3", "shop.Cart$$Lambda/0x00007f01.run", "shop.Cart$2.run", "java.lang.Thread.run"),
			"java.lang.NullPointerException @ shop.Cart.lambda$add$ < shop.Cart$.run", "v1:65e574b037565ebca425",
		},
		{
			thrown("E", "org.apache.commons.Text.parse", "org.apache.commons.Text.of", "a.A.m1", "a.A.m2", "a.A.m3", "a.A.m4", "a.A.m5", "a.A.m6", "a.A.m7"),
			"E @ org.apache.commons.Text.parse < a.A.m1 < a.A.m2 < a.A.m3 < a.A.m4 < a.A.m5 < a.A.m6", "v1:5f8fc460d1b5121f638e",
		},
		{wrapped(), "java.io.IOException @ shop.Disk.read < shop.Api.serve", "v1:473d34907dfbcd2ce2d6"},
		{
			thrown("java.lang.StackOverflowError", "java.lang.String.length", "a.B.odd", "a.A.even", "a.B.odd", "a.A.even", "a.A.main"),
			"stack overflow @ a.A.even < a.B.odd", "v1:695106cd1ca2f36c498a",
		},
		{
			failed(segv, "libc.so.6!strlen", "libshop.so!receipt_free", "libshop.so!Java_shop_Bridge_free", "libj9vm29.so!ffi_call", "shop.Bridge.free", "shop.Shop.main"),
			"SIGSEGV @ receipt_free < shop.Bridge.free < shop.Shop.main", "v1:877580fc59cb386fe705",
		},
		{failed(segv, "libjvm.so!", "libjvm.so!", "libc.so.6!start_thread"), "SIGSEGV @ jvm+0x40 < jvm+0x80", "v1:363684f2f087e82e602d"},
		{
			failed(native.Dump{Event: native.EventCrash, Compiling: "a.A.m"}, "libj9jit29.so!OMR::Inliner::walk", "libj9jit29.so!TR_Array<int>::grow", "libj9prt29.so!omrsig_protect"),
			"compiler crash @ Inliner::walk < Array::grow", "v1:114b7b55798bfb652aba",
		},
		{
			failed(native.Dump{Event: native.EventCrash, Signal: "SIGILL", Arch: "s390x", CompiledMethod: "a.A.widen"}),
			"SIGILL in compiled code s390x @ a.A.widen", "v1:e1201419b926c236efac",
		},
		{
			failed(native.Dump{Event: native.EventCrash, Signal: "SIGSEGV", VMComponent: "gc"}, "libj9vm29.so!walkStackFrames", "libj9gc29.so!MM_Scavenger::scan", "a.A.allocate"),
			"SIGSEGV in GC @ walkStackFrames < MM_Scavenger::scan", "v1:d720831e95960056fec2",
		},
		{
			failed(native.Dump{Event: native.EventAssertion, Assertion: `E:\omr\Loop.cpp:91: is64Bit: bad guard n51n [00007FF4A1C3B5D0]`}, "j9jit29.dll!trap"),
			"assertion Loop.cpp: is64Bit: bad guard # [#]", "v1:c71abdfb78d4a3bc186e",
		},
		{
			failed(native.Dump{Event: native.EventAssertion, Symptom: native.SymptomBadStackSlot}, "a.Joiner.merge"),
			"bad-stack-slot @ a.Joiner.merge", "v1:e0f5534be27a660880b5",
		},
		{failed(native.Dump{Event: native.EventOOM, Message: "Metaspace"}, "a.A.load"), "out of memory (metaspace) @ a.A.load", "v1:6e5a9e79819ccf472776"},
		{
			failed(native.Dump{Event: native.EventOOM, Symptom: native.SymptomNativeMemory, OS: "linux", Arch: "amd64"}, "a.A.load"),
			"out of native memory linux amd64", "v1:d1c2d1a9b3ec2a509b86",
		},
		{
			failed(native.Dump{Event: native.EventCrash, Runtime: native.RuntimeDotnet, Symptom: native.SymptomFailFast}, "Orders.Ledger.Abort", "System.Threading.Thread.StartCallback"),
			"fail-fast @ Orders.Ledger.Abort", "v1:73aa32f9a4552e3cacd2",
		},
		{failFastWithCause(), "fail-fast for System.IO.IOException @ shop.Disk.read < shop.Api.serve", "v1:e507910fe1ca69f954a0"},
		{deadlocked(), "deadlock @ shop.Stock.take < shop.Job.run | shop.Till.pay < shop.Job.run", "v1:18ba921c1fbcc05b4862"},
		{
			native.Dump{Walks: []native.Walk{{Result: native.ResultStackCorrupt, Frames: frames("jdk.internal.misc.Unsafe.park", "shop.Cart.close")}}},
			"STACK_CORRUPT @ shop.Cart.close", "v1:e6885d4c9db43bfbb612",
		},
		{native.Dump{Walks: []native.Walk{{Frames: frames("java.lang.Object.wait")}}}, "stack @ java.lang.Object.wait", "v1:6b1adbb664dc593dc418"},
	}
	for _, test := range tests {
		if w := signed(test.dump); w.Signature != test.signature || w.Fingerprint != test.fingerprint {
			t.Errorf("got %q %s\nwant %q %s", w.Signature, w.Fingerprint, test.signature, test.fingerprint)
		}
	}
}

func TestThinEvidenceGetsNoFingerprint(t *testing.T) {
	for name, d := range map[string]native.Dump{
		"a bare vm_state":            failed(native.Dump{Event: native.EventCrash, Signal: "SIGSEGV", VMState: "0x000522ff", VMComponent: "jit"}),
		"a bad return address alone": failed(native.Dump{Event: native.EventAssertion, Symptom: native.SymptomInvalidJITReturn, Assertion: "swalk.c:1565: ((0 ))"}),
		"a constant assertion":       failed(native.Dump{Event: native.EventAssertion, Assertion: "a.c:1: ((false))"}),
		"a check for heap damage":    failed(native.Dump{Event: native.EventAssertion, Assertion: "a.c:1: (((uintptr_t)0x99669966 == clazz->eyecatcher))"}),
		"only the VM's plumbing":     failed(segv, "libj9prt29.so!omrsig_protect", "libc.so.6!start_thread"),
		"one function of the VM":     failed(segv, "libj9vm29.so!walkStackFrames"),
		"a crash on no known thread": {Event: native.EventCrash, Walks: []native.Walk{{Frames: frames("a.Main.idle")}, {}}},
		"an exception with no stack": thrown("System.NullReferenceException"),
		"a corrupt walk, no frames":  {Walks: []native.Walk{{Result: native.ResultStackCorrupt}}},
	} {
		if w := signed(d); w.Fingerprint != "" || w.Signature == "" {
			t.Errorf("%s: signature %q, fingerprint %q", name, w.Signature, w.Fingerprint)
		}
	}
}

func TestNoiseDoesNotChangeAFingerprint(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		own := rapid.SliceOfNDistinct(rapid.StringMatching(`app\.[A-Z]\.[a-z]{2}`), 1, 9, rapid.ID).Draw(t, "own")
		var noisy []string
		for _, name := range own {
			n := rapid.IntRange(0, 999).Draw(t, "n")
			noise := []string{"java.util.ArrayList.forEach", fmt.Sprintf("jdk.internal.reflect.GeneratedMethodAccessor%d.invoke", n),
				fmt.Sprintf("app.A$$Lambda$%d/0x%x.run", n, n), fmt.Sprintf("app.$Proxy%d.call", n), name}
			noisy = append(append(noisy, rapid.SliceOfN(rapid.SampledFrom(noise), 0, 4).Draw(t, "noise")...), name)
		}
		d := thrown("E", noisy...)
		d.Walks[0].Exception.Message = rapid.String().Draw(t, "message")
		for i := range d.Walks[0].Frames {
			d.Walks[0].Frames[i].Line = i + 1
		}
		if got, want := signed(d), signed(thrown("E", own...)); got.Fingerprint != want.Fingerprint {
			t.Fatalf("%q differs from %q", got.Signature, want.Signature)
		}
	})
}

func TestOverflowIgnoresDepthAndRotation(t *testing.T) {
	cycle := []string{"a.A.x", "a.A.y", "a.A.z"}
	folded := thrown("System.StackOverflowException", "a.A.leaf", "a.A.y", "a.A.z", "a.A.x", "a.A.main")
	for i := 1; i <= 3; i++ {
		folded.Walks[0].Frames[i].Repeat = 5000
	}
	for start := range cycle {
		d := thrown("java.lang.StackOverflowError", slices.Repeat(cycle, 10+start*900)[start:]...)
		if got, want := signed(d), signed(folded); got.Fingerprint != want.Fingerprint {
			t.Errorf("%q differs from %q", got.Signature, want.Signature)
		}
	}
}

func TestEachDeadlockHasOneFingerprint(t *testing.T) {
	d := deadlocked()
	d.Walks = append(d.Walks,
		native.Walk{Thread: "t3", BlockedBy: "t4", Deadlocked: true, Frames: frames("other.A.a")},
		native.Walk{Thread: "t4", BlockedBy: "t3", Deadlocked: true, Frames: frames("other.B.b")})
	(&Signer{}).Sign(&d)
	if w := d.Walks; w[0].Fingerprint != w[1].Fingerprint || w[2].Fingerprint != w[3].Fingerprint || w[0].Fingerprint == w[2].Fingerprint {
		t.Errorf("signatures: %q, %q, %q, %q", w[0].Signature, w[1].Signature, w[2].Signature, w[3].Signature)
	}
}

func TestDeadlocksOfNamesakesStayApart(t *testing.T) {
	d := deadlocked()
	d.Walks = append(d.Walks,
		native.Walk{Thread: "t1", BlockedBy: "t2", Deadlocked: true, Frames: frames("other.A.a")},
		native.Walk{Thread: "t2", BlockedBy: "t3", Deadlocked: true, Frames: frames("other.B.b")},
		native.Walk{Thread: "t3", BlockedBy: "t1", Deadlocked: true, Frames: frames("other.C.c")})
	(&Signer{}).Sign(&d)
	if w := d.Walks; w[1].Signature != signed(deadlocked()).Signature || w[2].Signature != "deadlock @ other.A.a | other.B.b | other.C.c" {
		t.Errorf("signatures: %q, %q", w[1].Signature, w[2].Signature)
	}
}

func TestPairs(t *testing.T) {
	oom := func(message string) native.Dump {
		return failed(native.Dump{Event: native.EventOOM, Message: message}, "a.A.spawn")
	}
	for _, test := range []struct {
		a, b native.Dump
		same bool
	}{
		{thrown("E", "a.A$ProxyPool.get", "a.A.m"), thrown("E", "a.A$ProxyPool.put", "a.A.m"), false},
		{thrown("E", "a.A.m", "a.A$$EnhancerByGuice$$5f3a.m"), thrown("E", "a.A.m", "a.A_$$_jvst7c_1.m"), true},
		{thrown("E", "a.A.m", "lambda_method12", "a.A.run"), thrown("E", "a.A.m", "InvokeStub_A.m", "a.A.run"), true},
		{thrown("E", "a.A.m$lambda-1"), thrown("E", "a.A.m$lambda-4"), true},
		{oom("unable to create native thread"), oom("Failed to create a thread: retVal -1073741830"), true},
		{oom("unable to create native thread"), oom("Java heap space"), false},
		{
			failed(native.Dump{Runtime: native.RuntimeDotnet, Event: native.EventAssertion}, "A.M"),
			failed(native.Dump{Runtime: native.RuntimeDotnet, Event: native.EventCrash, Symptom: native.SymptomFailFast}, "A.M"), false,
		},
	} {
		if a, b := signed(test.a), signed(test.b); (a.Fingerprint == b.Fingerprint) != test.same {
			t.Errorf("%q and %q: the same should be %v", a.Signature, b.Signature, test.same)
		}
	}
}

func TestAppAndSkip(t *testing.T) {
	d := thrown("E", "vendor.Json.parse", "com.acme.Checks.require", "com.acme.Cart.add", "com.acmeish.Other.run", "org.apache.mine.Main.main")
	s, _ := New([]string{"com.acme", "org.*.mine.*"}, []string{"*.Checks.*"})
	s.Sign(&d)
	if got, want := d.Walks[0].Signature, "E @ vendor.Json.parse < com.acme.Cart.add < org.apache.mine.Main.main"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	var whys []string
	for _, choice := range s.Explain(&d, &d.Walks[0]) {
		whys = append(whys, fmt.Sprint(choice.Kept, " ", choice.Why))
	}
	want := []string{"true the library code that failed", "false matches skip in the project file", "true application code", "false library code", "true application code"}
	if !slices.Equal(whys, want) {
		t.Errorf("explained as %q", whys)
	}
}

func TestSelections(t *testing.T) {
	for _, test := range []struct {
		app, skip []string
		want      string
	}{
		{nil, nil, "a.Cart.add < a.gen.Proxy.call < a.gen.Own.run < b.Main.g__Local|"},
		{[]string{"a|b", "!a.gen"}, nil, "a.Cart.add < b.Main.g__Local|"},
		{[]string{"a", "!a.gen", "a.gen.Own"}, nil, "a.Cart.add < a.gen.Own.run"},
		{[]string{"!re:[.]gen[.]"}, nil, "a.Cart.add < b.Main.g__Local|"},
		{nil, []string{"a.*", "!*.ad?", "b.Main.g__Local|0_0"}, "a.Cart.add"},
	} {
		s, err := New(test.app, test.skip)
		if err != nil {
			t.Fatal(err)
		}
		d := thrown("E", "a.Cart.add", "a.gen.Proxy.call", "_COROUTINE._BOUNDARY._", "a.gen.Own.run", "b.Main.g__Local|0_0")
		s.Sign(&d)
		if got := d.Walks[0].Signature; got != "E @ "+test.want {
			t.Errorf("app %q, skip %q: got %q, want %q", test.app, test.skip, got, test.want)
		}
	}
	if _, err := New(nil, []string{"re:("}); err == nil || !strings.HasPrefix(err.Error(), "skip: bad regular expression") {
		t.Errorf("a bad pattern gave %v", err)
	}
}

func TestNamesThatChangeBetweenRuns(t *testing.T) {
	for _, pair := range [][2]native.Dump{
		{failed(segv, "libm.so.6!pow", "libcart.so!tax"), failed(segv, "libm-2.31.so!pow", "libcart.so!tax")},
		{failed(segv, "libcartjni8214407351208844.so!"), failed(segv, "libcartjni170936552.so!")},
		{thrown("E", "a.Oven.heat$original$kQvvBnaz", "a.Oven.heat$original$kQvvBnaz$accessor$1m7xCv2w", "a.Oven.heat"), thrown("E", "a.Oven.heat")},
	} {
		if a, b := signed(pair[0]), signed(pair[1]); a.Fingerprint == "" || a.Fingerprint != b.Fingerprint {
			t.Errorf("%q and %q differ", a.Signature, b.Signature)
		}
	}
}

func TestExits(t *testing.T) {
	for want, attrs := range map[string]map[string]string{
		"exit 3: Gradle Test Executor @ :till2:test":  {"reported_by": "runner", "exit_code": "3", "cause": "Gradle Test Executor", "subject": ":till2:test"},
		"exit @ java till-#.#.jar":                    {"reported_by": "shell", "subject": "java till-1.20.jar"},
		"exit: till.c: pay: Assertion `n > #' failed": {"reported_by": "libc", "cause": "/b/77/till.c:12: pay: Assertion `n > 0' failed"},
		"exit: gone after # s":                        nil,
	} {
		w := signed(failed(native.Dump{Format: native.FormatProcessExit, Event: native.EventCrash, Message: "gone after 12 s", Attrs: attrs}))
		if w.Signature != want || w.Fingerprint == "" {
			t.Errorf("got %q with the fingerprint %q, want %q", w.Signature, w.Fingerprint, want)
		}
	}
}

func TestNear(t *testing.T) {
	for _, test := range []struct {
		a, b string
		near bool
	}{
		{"E @ a < b", "E @ a < c", true},
		{"E @ a < b < c < d", "F @ a < b < c < e", true},
		{"E @ a < b", "E @ c < b", false},
		{"E @ a < b", "F @ a < c", false},
		{"assertion x.cpp: ok: one", "assertion x.cpp: ok: two", true},
		{"assertion x.cpp: ok: one", "assertion x.cpp: other: one", false},
	} {
		if Near(test.a, test.b) != test.near {
			t.Errorf("Near(%q, %q) is not %v", test.a, test.b, test.near)
		}
	}
}

func FuzzSign(f *testing.F) {
	f.Add("a.B$1.lambda$x$2", "dir/a.cpp:12: ok: n12n 0x1", uint8(0))
	f.Add("lib.so!A<B<c>>::d", "\xff@: ", uint8(1))
	f.Fuzz(func(t *testing.T, name, text string, kind uint8) {
		d := []native.Dump{thrown(text, name), failed(native.Dump{Assertion: text}, name), failed(segv, name, text)}[kind%3]
		w := signed(d)
		if w.Signature == "" && text == "" || w.Fingerprint != "" && w.Fingerprint != Fingerprint(w.Signature) || !Near(w.Signature, w.Signature) {
			t.Errorf("signature %q, fingerprint %q", w.Signature, w.Fingerprint)
		}
	})
}

func TestCreatedumpsLinesAreNoWords(t *testing.T) {
	d := native.Dump{Format: native.FormatDotnetException, Event: native.EventCrash, Signal: "SIGSEGV", Walks: []native.Walk{{Failing: true}}}
	if w := signed(d); strings.HasPrefix(w.Signature, "uncaught") {
		t.Errorf("every crash in C code would be %q", w.Signature)
	}
}

func TestSignedByWords(t *testing.T) {
	unhandled := thrown("System.IO.FileNotFoundException")
	unhandled.Format, unhandled.Symptom = native.FormatDotnetException, native.SymptomUnhandled
	unhandled.Walks[0].Exception.Message = "no /w/build-7/till.json"
	// Any test that expects an exception in vain has these frames.
	unmet := thrown("java.lang.AssertionError", "org.junit.internal.runners.statements.ExpectException.evaluate", "org.junit.runners.ParentRunner.run")
	unmet.Test = native.TestCase{Suite: "shop.CartTest", Name: "refuses"}
	for want, d := range map[string]native.Dump{
		"uncaught System.IO.FileNotFoundException no till.json": unhandled,
		"failed test shop.CartTest.refuses":                     unmet,
	} {
		if w := signed(d); w.Signature != want || w.Fingerprint == "" {
			t.Errorf("got %q %q, want %q", w.Signature, w.Fingerprint, want)
		}
	}
}
