// Package cframe makes frames of native code, so that one C or C++ function has
// one name and one type whichever runtime or platform printed it.
package cframe

import (
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/platform"
)

// New returns the frame for a symbol, mangled or not, in the library at module.
// Either may be empty. A trailing "+0x…" on the symbol becomes the offset.
func New(symbol, module string) native.Frame {
	frame := native.Frame{Kind: native.KindNative, Module: platform.BaseName(module)}
	symbol, frame.Offset = CutOffset(strings.TrimSpace(symbol))
	frame.Function = functionName(symbol)
	frame.Method = frame.Function
	if i := lastOutsideBrackets(frame.Function, "::"); i >= 0 {
		frame.Class, frame.Method = frame.Function[:i], frame.Function[i+2:]
	}
	frame.Type = frameType(frame.Function)
	return frame
}

// CutOffset splits "name+0x1f". Without such a suffix the offset is 0.
func CutOffset(s string) (name string, offset int) {
	i := strings.LastIndex(s, "+0x")
	if i < 0 {
		return s, 0
	}
	n, ok := platform.ParseHex(s[i+1:])
	if !ok {
		return s, 0
	}
	// Beyond this it is an address: the distance from a library that was not found.
	if n >= 1<<31 {
		n = 0
	}
	return s[:i], int(n)
}

func frameType(function string) native.CLRDataDetailedFrameType {
	switch function {
	case "_start", "start", "main", "wmain", "__libc_start_main", "__libc_start_main_impl", "__libc_start_call_main",
		"mainCRTStartup", "wmainCRTStartup", "__scrt_common_main_seh",
		"JLI_Launch", "JavaMain",
		"coreclr_execute_assembly", "RunMain", "RunMainInternal", "_CorExeMain", "_CorExeMain_Exported":
		return native.FrameProcessStart
	case "start_thread", "clone", "clone3", "__clone", "__clone3", "thread_start", "_pthread_start", "_pthread_body",
		"_lwp_start", "BaseThreadInitThunk", "RtlUserThreadStart", "_RtlUserThreadStart", "__RtlUserThreadStart",
		"thread_wrapper", "javaThreadProc", "javaProtectedThreadProc",
		"thread_native_entry", "java_start", "Thread::call_run", "ThreadJavaMain",
		"ThreadNative::KickOffThread", "ThreadNative::KickOffThread_Worker", "KickOffThread", "KickOffThread_Worker",
		"CPalThread::ThreadEntry", "CorUnix::CPalThread::ThreadEntry", "Thread::intermediateThreadProc":
		return native.FrameThreadStart
	case "CallDescrWorkerInternal", "UMThunkStub", "JavaCalls::call_helper",
		"runCallInMethod", "runJavaThread", "gpCheckCallin", "c_cInterpreter":
		return native.FrameTransitionToManaged
	case "ffi_call", "ffi_call_int", "ffi_call_unix64", "ffi_call_win64", "ffi_call_SYSV", "ffi_call_LINUX64", "ffi_call_AIX":
		return native.FrameTransitionToUnmanaged
	case "MethodTable::DoRunClassInitThrowing", "MethodTable::RunClassInitEx", "RunClassInitEx",
		"InstanceKlass::call_class_initializer", "sendClinit":
		return native.FrameClassInit
	case "CallEHFilterFunclet":
		return native.FrameExceptionFilter
	case "ThePreStub", "PreStubWorker":
		return native.FrameInterception
	case "FuncEvalHijack", "FuncEvalHijackWorker":
		return native.FrameDebuggerEval
	}
	return native.FrameUnrecognized
}
