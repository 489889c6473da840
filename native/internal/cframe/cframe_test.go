package cframe

import (
	"strings"
	"testing"

	"github.com/triage/triage/native"
)

var names = map[string]string{
	"_ZN3OMR9Optimizer8optimizeEv.localalias+0x17c": "OMR::Optimizer::optimize",
	"__ZN2TR4trapEv": "TR::trap",
	"_Znot mangled":  "_Znot mangled",
	"?run@Interpreter@vm@@QEAA_KPEAUJ9VMThread@@@Z":        "vm::Interpreter::run",
	"??1Scanner@@UEAA@XZ":                                  "Scanner::~Scanner",
	".optimize__Q2_3OMR9OptimizerFv":                       "OMR::Optimizer::optimize",
	"__ct__7ScannerFi":                                     "Scanner::Scanner",
	"Java_a_B_c__3I":                                       "Java_a_B_c__3I",
	"walk.isra.0.cold":                                     "walk",
	"_Java_a_B_c@8":                                        "Java_a_B_c",
	"memcpy@@GLIBC_2.14":                                   "memcpy",
	"invoke(JNIEnv_*, void (*)(int)) [clone .constprop.1]": "invoke",
	"unsigned char* frame::at<Map<a, b> >(VMRegImpl*, Map const*) const": "frame::at<Map<a, b> >",
	"Closure::operator()(int) const":                                     "Closure::operator()",
	"operator new(unsigned long)":                                        "operator new",
	"(anonymous namespace)::scan(int)":                                   "(anonymous namespace)::scan",
	"(anonymous namespace)::scan":                                        "(anonymous namespace)::scan",
	"void VMError::report_and_die()":                                     "VMError::report_and_die",
	"Block*Block::allocate(Thread*)":                                     "Block::allocate",
	"Ptr::operator*() const":                                             "Ptr::operator*",
	"void*Arena::operator new(unsigned long)":                            "Arena::operator new",
	"non-virtual thunk to Task::run()":                                   "non-virtual thunk to Task::run",
	"-[View draw]":                                                       "-[View draw]",
}

func TestNames(t *testing.T) {
	for symbol, want := range names {
		if got := New(symbol, "").Function; got != want {
			t.Errorf("%s: got %s, want %s", symbol, got, want)
		}
	}
}

func TestNew(t *testing.T) {
	want := native.Frame{
		Kind: native.KindNative, Function: "JavaCalls::call_helper", Class: "JavaCalls", Method: "call_helper",
		Module: "jvm.dll", Offset: 0x2a, Type: native.FrameTransitionToManaged,
	}
	if got := New("JavaCalls::call_helper(JavaValue*)+0x2a", `C:\jdk\jvm.dll`); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestHideMachinery(t *testing.T) {
	// Frames are symbol/module, and the hidden ones come before the bar.
	for _, stack := range []string{
		"/libc.so.6 raise/libc.so.6 abort/libc.so.6 | free/libc.so.6",
		"VMError::report_and_die/libjvm.so report_vm_error/libjvm.so | Compile::Optimize/libjvm.so",
		"/libj9prt29.so /libj9dmp29.so omrsig_protect/libj9prt29.so mainSynchSignalHandler/libj9prt29.so /libc.so.6 | /libc.so.6",
		"vmSignalHandler/libj9vm29.so /libj9vm29.so |",
		"triggerDumpAgents/j9dmp29 J9HookDispatch/j9hookable29 | throw/j9vm29",
		"| J9HookDispatch/libj9hookable29.so abort/libc.so.6",
		"| /libj9vm29.so omrsig_protect/libj9prt29.so main/java",
		"| profile/libagent.so _sigtramp/libsystem_platform.dylib",
	} {
		above, _, _ := strings.Cut(stack, "|")
		var frames []native.Frame
		for _, frame := range strings.Fields(strings.Replace(stack, "|", "", 1)) {
			symbol, module, _ := strings.Cut(frame, "/")
			frames = append(frames, New(symbol, module))
		}
		HideMachinery(frames)
		for i, f := range frames {
			if f.Hidden != (i < len(strings.Fields(above))) {
				t.Errorf("%s: frame %d has Hidden %t", stack, i, f.Hidden)
			}
		}
	}
}

func FuzzNew(f *testing.F) {
	for symbol := range names {
		f.Add(symbol)
	}
	f.Fuzz(func(t *testing.T, symbol string) {
		if frame := New(symbol, ""); !strings.HasSuffix(frame.Function, frame.Method) || frame.Offset < 0 {
			t.Errorf("got %+v", frame)
		}
	})
}
