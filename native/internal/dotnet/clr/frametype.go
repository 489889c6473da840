package clr

import (
	"strings"

	"github.com/triage/triage/native"
)

// classify sets what a managed method's name decides.
func classify(f *native.Frame) {
	if stub, ok := strings.CutPrefix(f.Method, "IL_STUB_"); ok {
		f.Kind, f.Type = native.KindRuntime, stubType(stub)
		return
	}
	f.Type = methodType(f)
	f.Hidden = isMachinery(f)
}

func stubType(stub string) native.CLRDataDetailedFrameType {
	switch stub {
	case "PInvoke":
		return native.FrameTransitionToUnmanaged
	case "ReversePInvoke":
		return native.FrameTransitionToManaged
	case "CLRtoCOM", "COMtoCLR", "CLRtoWinRT", "WinRTtoCLR":
		return native.FrameCOMInteropStub
	}
	return native.FrameUnknownStub
}

func methodType(f *native.Frame) native.CLRDataDetailedFrameType {
	switch f.Function {
	case "System.Runtime.CompilerServices.InitHelpers.InitClassSlow":
		return native.FrameClassInit
	case "System.Runtime.Remoting.Proxies.RealProxy.PrivateInvoke":
		return native.FrameContextPolicy
	case "System.Threading.Thread.StartCallback", "System.Threading.ThreadHelper.ThreadStart",
		"System.Threading.Thread.ThreadMain_ThreadStart", "System.Threading.Thread.ThreadMain_ParameterizedThreadStart",
		"System.Threading.PortableThreadPool.WorkerThread.WorkerThreadStart",
		"System.Threading.PortableThreadPool.GateThread.GateThreadStart", "System.Threading.TimerQueue.TimerThread":
		return native.FrameThreadStart
	}
	switch {
	case f.Method == ".cctor":
		return native.FrameClassInit
	case f.Class == "System.Security.CodeAccessSecurityEngine":
		return native.FrameSecurity
	case strings.HasPrefix(f.Class, "System.Runtime.Remoting.Contexts."):
		return native.FrameContextPolicy
	}
	return native.FrameUnrecognized
}

// The methods by which a process ends itself.
const (
	FailFast  = "System.Environment.FailFast"
	DebugFail = "System.Diagnostics.Debug.Fail"
)

// isMachinery reports whether a method raises or reports a failure on its caller's behalf.
func isMachinery(f *native.Frame) bool {
	switch f.Class {
	case "System.Runtime.EH", "System.ThrowHelper", "Internal.Runtime.CompilerHelpers.ThrowHelpers",
		"System.Runtime.ExceptionServices.ExceptionDispatchInfo", "System.Diagnostics.DebugProvider":
		return true
	case "System.Environment":
		return f.Method == "FailFast" || f.Method == "GetStackTrace" || f.Method == "get_StackTrace"
	case "System.Diagnostics.Debug", "System.Diagnostics.Trace", "System.Diagnostics.TraceInternal",
		"System.Diagnostics.TraceInternal.TraceProvider", "System.Diagnostics.DefaultTraceListener":
		return f.Method == "Fail" || f.Method == "Assert"
	case "System.Runtime.CompilerServices.TaskAwaiter", "System.Runtime.CompilerServices.ValueTaskAwaiter",
		"System.Runtime.CompilerServices.ConfiguredTaskAwaitable.ConfiguredTaskAwaiter",
		"System.Runtime.CompilerServices.ConfiguredValueTaskAwaitable.ConfiguredValueTaskAwaiter":
		return f.Method == "GetResult" || f.Method == "ValidateEnd" || f.Method == "ThrowForNonSuccess" ||
			f.Method == "HandleNonSuccessAndDebuggerNotification"
	}
	return false
}

// RecordType returns the type of one of the runtime's Frame objects, which SOS
// prints as "[InlinedCallFrame: …]".
func RecordType(class string) native.CLRDataDetailedFrameType {
	switch class {
	case "StubDispatchFrame", "ExternalMethodFrame", "DynamicHelperFrame", "CallCountingHelperFrame",
		"ResolveHelperFrame", "MulticastFrame", "TailCallFrame", "IL Stub or LCG":
		return native.FrameUnknownStub
	case "DebuggerClassInitMarkFrame":
		return native.FrameClassInit
	case "ExceptionFilterFrame":
		return native.FrameExceptionFilter
	case "DebuggerSecurityCodeMarkFrame":
		return native.FrameSecurity
	case "TPMethodFrame":
		return native.FrameContextPolicy
	case "PrestubMethodFrame":
		return native.FrameInterception
	case "DebuggerU2MCatchHandlerFrame":
		return native.FrameTransitionToManaged
	case "InlinedCallFrame", "PInvokeCalliFrame", "DebuggerExitFrame", "NativeStackFrame":
		return native.FrameTransitionToUnmanaged
	case "ComPlusMethodFrame", "CLRToCOMMethodFrame", "ComMethodFrame", "ComPrestubMethodFrame":
		return native.FrameCOMInteropStub
	case "ContextTransitionFrame":
		return native.FrameContextSwitch
	case "FuncEvalFrame":
		return native.FrameFuncEval
	}
	if strings.HasPrefix(class, "HelperMethodFrame") || strings.HasPrefix(class, "NDirectMethodFrame") {
		return native.FrameTransitionToUnmanaged
	}
	return native.FrameUnrecognized
}

// TypeByPosition sets the types that a frame's neighbours decide.
func TypeByPosition(frames []native.Frame) {
	outermost := -1
	for i := range frames {
		if frames[i].Kind != native.KindManaged {
			continue
		}
		if frames[i].Function == "System.Runtime.EH.FindFirstPassHandler" && outermost >= 0 && !frames[outermost].Hidden {
			frames[outermost].Type = native.FrameExceptionFilter
		}
		outermost = i
	}
	if outermost >= 0 && frames[outermost].Method == "Main" && frames[outermost].Type == native.FrameUnrecognized {
		frames[outermost].Type = native.FrameProcessStart
	}
}
