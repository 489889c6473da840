package jvm

import (
	"fmt"
	"strings"
	"testing"

	"github.com/triage/triage/native"
)

// describe prints what is set in a frame, in a fixed order.
func describe(f native.Frame) string {
	parts := []string{f.Function}
	add := func(set bool, text string) {
		if set {
			parts = append(parts, text)
		}
	}
	add(f.Module != "", "module="+f.Module)
	add(f.File != "", "file="+f.File)
	add(f.Line != 0, fmt.Sprint("line=", f.Line))
	add(f.HasPC, fmt.Sprint("pc=", f.PC))
	add(f.Type != 0, f.Type.String())
	add(f.Compiled, "compiled")
	add(f.Inlined, "inlined")
	add(f.Hidden, "hidden")
	return strings.Join(parts, " ")
}

var frameTexts = map[string]string{
	"a.B.m(B.java:12)":                                         "a.B.m file=B.java line=12",
	"  Crash.main(Crash.java:10)\t":                            "Crash.main file=Crash.java line=10",
	"a/b/C.m(C.java:66(Compiled Code))":                        "a.b.C.m file=C.java line=66 compiled",
	"a.C.m(C.java(Compiled Code))":                             "a.C.m file=C.java compiled",
	"a.C.m(C.java(Inlined Compiled Code))":                     "a.C.m file=C.java compiled inlined",
	"a.C.m(C.java, Compiled Code)":                             "a.C.m file=C.java compiled",
	"a.C.m(Compiled Code)":                                     "a.C.m compiled",
	"a/C.<init>(Bytecode PC:0)":                                "a.C.<init> pc=0",
	"a/C.m(Bytecode PC:16(Compiled Code))":                     "a.C.m pc=16 compiled",
	"a.C.<clinit>(C.java:3)":                                   "a.C.<clinit> file=C.java line=3 CLASS_INIT",
	"a.C.&lt;init&gt;(C.java:55)":                              "a.C.<init> file=C.java line=55",
	"a.C.m(Native Method)":                                     "a.C.m TRANSITION_TO_UNMANAGED",
	"a.C.m(C.java:-2)":                                         "a.C.m file=C.java TRANSITION_TO_UNMANAGED",
	"a.C.m(null:-1)":                                           "a.C.m",
	"a.C.m(Unknown Source)":                                    "a.C.m",
	"a.C.m(Unknown Source:7)":                                  "a.C.m line=7",
	"a.C.m(java.base@11.0.1/Native Method)":                    "a.C.m module=java.base TRANSITION_TO_UNMANAGED",
	"a.C.m(shop/C.java:4)":                                     "a.C.m module=shop file=C.java line=4",
	"a.C.m(app//C.java:4)":                                     "a.C.m file=C.java line=4",
	"java.lang.Thread.run(java.base@17/Thread.java:8)":         "java.lang.Thread.run module=java.base file=Thread.java line=8 THREAD_START",
	"java/lang/T.print (java.base@21.0.7/T.java:553)":          "java.lang.T.print module=java.base file=T.java line=553",
	"java.base/a.C.m(C.java:1)":                                "a.C.m module=java.base file=C.java line=1",
	"java.base@17/a/C.m(C.java:1)":                             "a.C.m module=java.base file=C.java line=1",
	"app//a.C.m(C.java:1)":                                     "a.C.m file=C.java line=1",
	"app//Main.main(Main.java:1)":                              "Main.main file=Main.java line=1",
	"shop.war//Main.main(Main.java:1)":                         "Main.main file=Main.java line=1",
	"Loader for git//a.C.m(C.java:1)":                          "a.C.m file=C.java line=1",
	"LAYER/game@1.21/a.C.m(C.java:1) ~[?:?] {re:x}":            "a.C.m module=game file=C.java line=1",
	"a.C.m(C.java) ~[x.jar!/:?]":                               "a.C.m file=C.java",
	"a.C.m(C.java:9)java.lang.Error: (x)":                      "a.C.m file=C.java line=9",
	"T$$Lambda$1/0x0000000800060840.run(Unknown Source)":       "T$$Lambda$1/0x0000000800060840.run hidden",
	"app//a.T$$Lambda$9/0x08.run(Unknown Source)":              "a.T$$Lambda$9/0x08.run hidden",
	"a/T$$Lambda/0x6c5d83b0.run(Bytecode PC:0)":                "a.T$$Lambda/0x6c5d83b0.run pc=0 hidden",
	"a.T$$Lambda$1/1831932724.run(Unknown Source)":             "a.T$$Lambda$1/1831932724.run hidden",
	"a.T$$Lambda$1.00000000F0A1B2C0.run(Unknown Source)":       "a.T$$Lambda$1/00000000F0A1B2C0.run hidden",
	"a.T$$Lambda$4.run(Unknown Source)":                        "a.T$$Lambda$4.run hidden",
	"a.T.lambda$main$0(T.java:5)":                              "a.T.lambda$main$0 file=T.java line=5",
	"java.lang.invoke.Invokers$Holder.invoke(Invokers$Holder)": "java.lang.invoke.Invokers$Holder.invoke file=Invokers$Holder hidden",
	"a.C$$EnhancerByCGLIB$$1f.m(<generated>)":                  "a.C$$EnhancerByCGLIB$$1f.m file=<generated>",
	"a.Face.m(X.groovy)":                                       "a.Face.m file=X.groovy",
	"_Run_groovy$_c1.doCall(_Run_groovy:33)":                   "_Run_groovy$_c1.doCall file=_Run_groovy line=33",
	"RUBY.call(/srv/app/x.rb:12)":                              "RUBY.call file=/srv/app/x.rb line=12",
	"a.CTest.adds two items(CTest.kt:8)":                       "a.CTest.adds two items file=CTest.kt line=8",
	"a.CTest.adds items (twice)(CTest.kt:8)":                   "a.CTest.adds items (twice) file=CTest.kt line=8",
	"a.CTest$adds (all) items$1.invoke(CTest.kt:8)":            "a.CTest$adds (all) items$1.invoke file=CTest.kt line=8",
	"Job.run(C:/Apps (x86)/Job.groovy:8)":                      "Job.run file=C:/Apps (x86)/Job.groovy line=8",
	"a.CTest$adds items$1.invoke(CTest.kt:8)":                  "a.CTest$adds items$1.invoke file=CTest.kt line=8",
	"java.security.AccessController.doPrivileged(A.java:3)":    "java.security.AccessController.doPrivileged file=A.java line=3 SECURITY",

	"":                                           "",
	"0x00007f00 (clazz = (null))":                "",
	"safepoint (normal execution)":               "",
	"the end of a.B.m(B.java:1)":                 "",
	"version 1.2 (build 12:30)":                  "",
	"example.com (port 80)":                      "",
	"a.B.m(B.java:1":                             "",
	"a.B.m(B.java:1a.C.n(C.java:2)3)":            "",
	".a.B.m(B.java:1)":                           "",
	"m(B.java:1)":                                "",
	"App.Program.Main()":                         "",
	"App.Program.Main(String[] args)":            "",
	"App.Program.Run(System.String)":             "",
	"App.Program.Run(Int32)":                     "",
	"App.Program..ctor(Int32 n) in /a.cs:line 3": "",
	"Object.run (/srv/app/x.js:10:5)":            "",
}

func TestParseFrame(t *testing.T) {
	var memo Frames
	for text, want := range frameTexts {
		f, ok := ParseFrame(text)
		if got := describe(f); got != want || ok != (want != "") {
			t.Errorf("ParseFrame(%q) = %q, %v; want %q", text, got, ok, want)
		}
		for range 2 {
			if again, found := memo.Parse(text); again != f || found != ok {
				t.Errorf("Frames.Parse(%q) = %+v, %v", text, again, found)
			}
		}
	}
}

func TestFrame(t *testing.T) {
	for _, c := range []struct{ class, method, wantClass, want string }{
		{"com/acme/Shop$1", "run", "com.acme.Shop$1", "com.acme.Shop$1.run"},
		{"a/Cafe", "m", "a.Cafe", "a.Cafe.m"},
		{"a.T$$Lambda+0x0001f0", "run", "a.T$$Lambda/0x0001f0", "a.T$$Lambda/0x0001f0.run hidden"},
		{"java/lang/Thread", "runWith", "java.lang.Thread", "java.lang.Thread.runWith hidden"},
		{"", "m", "", "m"},
	} {
		f := Frame(c.class, c.method)
		if describe(f) != c.want || f.Class != c.wantClass || f.Method != c.method || f.Kind != native.KindManaged {
			t.Errorf("Frame(%q, %q) = %+v", c.class, c.method, f)
		}
	}
}

func FuzzParseFrame(f *testing.F) {
	for text := range frameTexts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if frame, ok := ParseFrame(text); ok && (frame.Function != frame.Class+"."+frame.Method || frame.Line < 0) {
			t.Errorf("ParseFrame(%q) = %+v", text, frame)
		}
	})
}
