package cframe

import (
	"strings"

	"github.com/triage/triage/native"
)

// A role says what a frame at the top of a stack has to do with reporting a failure.
type role uint8

const (
	// ordinary code ends the search.
	ordinary role = iota
	// A doubtful frame is machinery only if certain machinery lies below it.
	doubtful
	// A hook is machinery only right below certain machinery, which it called.
	hook
	machinery
	// A handler is machinery that the kernel calls through a nameless trampoline.
	handler
)

// HideMachinery marks as hidden the frames at the top of a stack that report a
// failure rather than cause it: dump writers, signal handlers, assertion
// helpers, abort and raise.
func HideMachinery(frames []native.Frame) {
	end := 0
	for i := range frames {
		r := roleOf(&frames[i])
		if r == ordinary || r == hook && (i == 0 || end < i) {
			break
		}
		if r == doubtful {
			continue
		}
		end = i + 1
		if r == handler && end < len(frames) && isTrampoline(&frames[end], frames[i].Function) {
			end++
		}
	}
	for i := range end {
		frames[i].Hidden = true
	}
}

func isTrampoline(f *native.Frame, handler string) bool {
	if f.Kind != native.KindNative || f.Function != "" {
		return false
	}
	// For a fault in compiled code, OpenJ9 enters its handler from a stub of its own.
	return IsSystemLibrary(f.Module) || handler == "vmSignalHandler" && InLibrary(f, "j9vm")
}

func roleOf(f *native.Frame) role {
	if f.Kind != native.KindNative {
		return ordinary
	}
	name := strings.TrimPrefix(f.Function, "__GI_")
	switch name {
	case "mainSynchSignalHandler", "masterSynchSignalHandler", "vmSignalHandler", "structuredSignalHandler",
		"JVM_handle_linux_signal", "JVM_handle_bsd_signal", "javaSignalHandler",
		"sigsegv_handler", "sigabrt_handler", "sigill_handler", "sigfpe_handler", "sigbus_handler", "sigtrap_handler",
		"abortHandler":
		return handler
	case "abort", "raise", "gsignal", "pthread_kill", "__pthread_kill", "__pthread_kill_implementation",
		"__pthread_kill_internal", "__assert_fail", "__assert_fail_base", "__assert_rtn", "__libc_message",
		"malloc_printerr", "std::terminate", "__cxxabiv1::__terminate", "__gnu_cxx::__verbose_terminate_handler",
		"_sigtramp", "__restore_rt", "__kernel_rt_sigreturn", "__kernel_sigtramp_rt64", "__zerro", "__zerros", "CEEHDSP", "CEEOSIGJ", "CEEVROND",
		"KiUserExceptionDispatcher", "KiUserExceptionDispatch", "RtlDispatchException",
		// OpenJ9
		"generateDiagnosticFiles", "protectedBacktrace", "protectedIntrospectBacktraceSymbols", "setup_native_thread",
		"mainVectoredExceptionHandler", "structuredExceptionHandler", "triggerDumpAgents", "runDumpAgent",
		"raiseAssertion", "javaTrace", "TR::trap", "TR::assertion", "TR::fatal_assertion", "TR::va_fatal_assertion",
		"TR::fatal_assertion_with_detail", "TR::fatal_assertion_with_node",
		// HotSpot
		"report_vm_error", "report_fatal", "report_vm_out_of_memory", "report_java_out_of_memory", "report_vm_status_error",
		"report_should_not_reach_here", "report_should_not_call", "report_unimplemented", "os::abort", "os::die",
		// .NET
		"PROCAbort", "PROCCreateCrashDump", "PROCCreateCrashDumpIfEnabled", "PROCEndProcess", "TerminateProcess",
		"RaiseFailFastException", "CrashDumpAndTerminateProcess", "invoke_previous_action",
		"EEPolicy::HandleFatalError", "EEPolicy::HandleFatalStackOverflow", "EEPolicy::LogFatalError":
		return machinery
	case "omrsig_protect", "j9sig_protect", "omrsig_protect_ceehdlr", "runInTryExcept",
		"wait4", "waitpid", "__waitpid", "__wait4", "_Fork", "fork", "__write", "signalHandler":
		return doubtful
	}
	switch {
	case name == "J9HookDispatch":
		return hook
	case InLibrary(f, "j9dmp"), InLibrary(f, "j9trc"), strings.HasPrefix(name, "VMError::"),
		strings.HasPrefix(name, "omrintrospect_"), strings.HasPrefix(name, "j9introspect_"):
		return machinery
	case name == "" && (f.Module == "" || IsSystemLibrary(f.Module) || InLibrary(f, "j9vm") || InLibrary(f, "j9prt")):
		return doubtful
	}
	return ordinary
}

// InLibrary reports whether the name of the frame's library starts with stem: "j9vm" finds libj9vm29.so and J9VM29.dll.
func InLibrary(f *native.Frame, stem string) bool {
	return strings.HasPrefix(native.LibraryName(f.Module), stem)
}

// IsSystemLibrary reports whether module is the C or thread library, through which signals arrive.
func IsSystemLibrary(module string) bool { return native.KindOfLibrary(module) == native.LibraryC }
