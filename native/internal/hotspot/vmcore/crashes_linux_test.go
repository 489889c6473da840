package vmcore_test

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/triage/triage/native"
)

// A crash is a method of testdata that ends the JVM. The patterns are of its facts and of its stack's sketch.
type crash struct{ method, facts, frames string }

const (
	inLibrary      = `crash SIGSEGV \S+ libfailing.so`
	throughFinally = `^store_at Java_Failing_store store/\S*native .* Java_Failing_callBack callBack/native nestedFinally:\d+/finally `
)

var jniCrashes = []crash{
	{"nestedFinally", inLibrary, throughFinally},
	{"throughHandle", inLibrary, `^store_at .* throughHandle:`},
	{"inlined", inLibrary, ` third:\d+/compiled\S* second:\d+/compiled/inlined/finally first:\d+/compiled\S* inlined:`},
	{"compiledStore", `crash SIGSEGV \S+ Failing\.`, `compiledStore:`},
	{"interpretedStore", `crash SIGSEGV 0x400000000000 libjvm.so`, `^Unsafe_.* interpretedStore:`},
	{"brokenObject", `crash SIGSEGV \S+ Failing.hash`, `^hash\S* brokenObject:`},
	{"brokenHeap", `crash SIGSEGV 0x10 libjvm.so`, ` run `},
	{"fullHeap", `oom$`, ` fullHeap:`},
	{"divide", `crash SIGFPE \S+ libfailing.so`, `^Java_Failing_divide divide/native `},
	{"trap", `crash SIGILL \S+ libfailing.so`, `^Java_Failing_trap trap/native `},
	{"readPastFile", `crash SIGBUS \S+ libfailing.so`, `^Java_Failing_readPastFile readPastFile/native `},
	{"callNull", inLibrary, `^ Java_Failing_callNull callNull/native `},
	{"copyToNull", `crash SIGSEGV \S+ libc`, ` Java_Failing_copyToNull copyToNull/native `},
	{"misuseJNI", `crash SIGSEGV 0x10 libjvm.so`, `jni_GetObjectClass Java_Failing_misuseJNI `},
	{"faultInOwnThread", inLibrary, `^store_at `},
	{"failAssertion", `crash SIGABRT libfailing.so`, `/hidden Java_Failing_failAssertion failAssertion/native `},
	{"freeTwice", `crash SIGABRT libc`, `free Java_Failing_freeTwice freeTwice/native `},
	{"fatalError", `crash SIGABRT libjvm.so`, `jni_FatalError Java_Failing_fatalError `},
	{"overflowC", `crash SIGSEGV.* libfailing.so stack-overflow`, `^descend.* Java_Failing_overflowC overflowC/native `},
}

// laterCrashes has the first release in which each happens so.
var laterCrashes = map[crash]int{
	{"replacedOnStack", `crash SIGSEGV`, `replacedOnStack:\d+/compiled`}:          11,
	{"copyInStub", `crash SIGSEGV`, `^StubRoutines::\w+_arraycopy.* copyInStub:`}: 11,
	{"inVirtualThread", inLibrary, throughFinally}:                                21,
}

var foreignCrashes = []crash{
	{"downcall", inLibrary, `^store_at nep_invoker_blob/native .* downcall:`},
	{"compiledDowncall", inLibrary, `^store_at nep_invoker_blob/native .*/compiled.* compiledDowncall:`},
	{"upcall", inLibrary, `^store_at .* downcall:.* upcall_stub call_back nep_invoker_blob/native .* upcall:`},
	{"segment", `crash SIGSEGV 0x10 libjvm.so`, `^Unsafe_PutLong .* segment:`},
}

func TestCoresAgreeWithErrorFiles(t *testing.T) {
	include, library := filepath.Join(tool(t, ""), "../include"), filepath.Join(t.TempDir(), "libfailing.so")
	build(t, "cc", "-O2", "-fno-optimize-sibling-calls", "-shared", "-fPIC", "-pthread", "-I"+include, "-I"+include+"/linux", "-o", library, "testdata/failing.c")
	flags := "-Xmx24m -XX:+UseSerialGC -Xbatch -XX:-TieredCompilation -XX:+CrashOnOutOfMemoryError -XX:ErrorFile=hs_err.log -Dlibrary=" + library
	version, _ := exec.Command(tool(t, "javac"), "-version").CombinedOutput()
	digits := regexp.MustCompile(`javac (?:1\.)?(\d+)`).FindStringSubmatch(string(version))[1]
	release, _ := strconv.Atoi(digits)
	run := func(c crash, classes string, program ...string) {
		t.Run(c.method, func(t *testing.T) { c.check(t, start(t, classes, flags, append(program, c.method)...)) })
	}

	classes := compile(t, "Failing")
	for _, c := range jniCrashes {
		run(c, classes, "Failing")
	}
	for c, since := range laterCrashes {
		if release >= since {
			run(c, classes, "Failing")
		}
	}
	if release >= 21 {
		classes = compile(t, "Foreign", "--enable-preview", "--release", digits)
		for _, c := range foreignCrashes {
			run(c, classes, "--enable-preview", "Foreign")
		}
	}
}

func (c crash) check(t *testing.T, p *process) {
	d := p.awaitCore()
	w := &d.Walks[d.Focus()]
	if !regexp.MustCompile(c.facts).MatchString(factsOf(d)) || len(d.Problems) > 0 {
		t.Errorf("got %q with problems %q, want %s", factsOf(d), d.Problems, c.facts)
	}
	if !regexp.MustCompile(c.frames).MatchString(sketch(w)) || !w.Failing || w.Result != native.ResultNone {
		t.Errorf("%v %s\n got %s\nwant %s", w.Result, w.Reason, sketch(w), c.frames)
	}
	// An abort and an overflow of C's stack leave no file.
	if d.Signal == "SIGABRT" || d.Symptom == native.SymptomStackOverflow {
		return
	}
	log := readFile(t, filepath.Join(p.Dir, "hs_err.log"))
	for _, pair := range [][2]string{
		{string(d.Event), string(log.Event)}, {d.Signal, log.Signal}, {d.FaultAddress, log.FaultAddress},
		{d.Module, log.Module}, {d.CompiledMethod, log.CompiledMethod}, {d.Version, log.Version},
		{strings.Join(d.Flags, " "), strings.Join(log.Flags, " ")},
	} {
		// The file of an old JDK can lack a fact.
		if pair[0] != cmp.Or(pair[1], pair[0]) {
			t.Errorf("the core has %q, and the hs_err file %q", pair[0], pair[1])
		}
	}
}
