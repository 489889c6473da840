package platform

// The numbers that every system shares.
var commonSignals = [...]string{
	1: "SIGHUP", 2: "SIGINT", 3: "SIGQUIT", 4: "SIGILL", 5: "SIGTRAP", 6: "SIGABRT", 8: "SIGFPE",
	9: "SIGKILL", 11: "SIGSEGV", 13: "SIGPIPE", 14: "SIGALRM", 15: "SIGTERM",
}

var (
	linuxSignals = [...]string{7: "SIGBUS", 10: "SIGUSR1", 12: "SIGUSR2", 24: "SIGXCPU", 25: "SIGXFSZ", 31: "SIGSYS"}
	unixSignals  = [...]string{7: "SIGEMT", 10: "SIGBUS", 12: "SIGSYS"}
	zosSignals   = [...]string{3: "SIGABRT", 5: "SIGPOLL", 6: "SIGURG", 10: "SIGBUS", 12: "SIGSYS", 18: "SIGABND", 24: "SIGQUIT", 26: "SIGTRAP"}
)

// Signal returns the POSIX name of a signal number, or of a Windows exception
// code, on the system that Go calls os. It returns "" for a number that it does
// not know, or whose meaning depends on an unknown system.
func Signal(number int, os string) string {
	if name := windowsSignal(uint32(number)); name != "" {
		return name
	}
	var own []string
	switch os {
	case "linux":
		own = linuxSignals[:]
	case "zos":
		own = zosSignals[:]
	case "darwin", "aix", "solaris", "freebsd", "openbsd", "netbsd":
		own = unixSignals[:]
	}
	if name := at(own, number); name != "" {
		return name
	}
	return at(commonSignals[:], number)
}

func windowsSignal(code uint32) string {
	switch code {
	case 0xc0000005, 0xc00000fd, 0xc000008c: // access violation, stack overflow, array bounds
		return "SIGSEGV"
	case 0xc0000006, 0x80000002: // in-page error, misalignment
		return "SIGBUS"
	case 0xc000001d, 0xc0000096: // illegal and privileged instructions
		return "SIGILL"
	case 0x80000003, 0x80000004: // breakpoint, single step
		return "SIGTRAP"
	case 0xc0000409, 0xc0000374: // fast fail, heap corruption
		return "SIGABRT"
	}
	if code >= 0xc000008d && code <= 0xc0000095 { // floating-point and integer faults
		return "SIGFPE"
	}
	return ""
}

var (
	segvCodes      = [...]string{1: "SEGV_MAPERR", 2: "SEGV_ACCERR"}
	busCodes       = [...]string{1: "BUS_ADRALN", 2: "BUS_ADRERR", 3: "BUS_OBJERR"}
	trapCodes      = [...]string{1: "TRAP_BRKPT", 2: "TRAP_TRACE"}
	illCodes       = [...]string{1: "ILL_ILLOPC", "ILL_ILLOPN", "ILL_ILLADR", "ILL_ILLTRP", "ILL_PRVOPC", "ILL_PRVREG", "ILL_COPROC", "ILL_BADSTK"}
	fpeCodes       = [...]string{1: "FPE_INTDIV", "FPE_INTOVF", "FPE_FLTDIV", "FPE_FLTOVF", "FPE_FLTUND", "FPE_FLTRES", "FPE_FLTINV", "FPE_FLTSUB"}
	darwinIllCodes = [...]string{1: "ILL_ILLOPC", "ILL_ILLTRP", "ILL_PRVOPC", "ILL_ILLOPN", "ILL_ILLADR", "ILL_PRVREG", "ILL_COPROC", "ILL_BADSTK"}
	darwinFPECodes = [...]string{1: "FPE_FLTDIV", "FPE_FLTOVF", "FPE_FLTUND", "FPE_FLTRES", "FPE_FLTINV", "FPE_FLTSUB", "FPE_INTDIV", "FPE_INTOVF"}
)

// SignalCode returns the name of a signal's si_code, such as BUS_ADRERR, or ""
// if it is not known for that system. A negative code may be given as its 32 bits.
func SignalCode(signal string, code int, os string) string {
	code = int(int32(code))
	switch os {
	case "linux":
		switch code {
		case 0:
			return "SI_USER"
		case -1:
			return "SI_QUEUE"
		case -6:
			return "SI_TKILL"
		case 0x80:
			return "SI_KERNEL"
		}
	case "darwin":
		switch signal {
		case "SIGILL":
			return at(darwinIllCodes[:], code)
		case "SIGFPE":
			return at(darwinFPECodes[:], code)
		}
	case "aix":
		switch signal {
		case "SIGSEGV":
			return at(segvCodes[:], code-49)
		case "SIGBUS":
			return at(busCodes[:], code)
		}
		return ""
	default:
		return ""
	}
	switch signal {
	case "SIGSEGV":
		return at(segvCodes[:], code)
	case "SIGBUS":
		return at(busCodes[:], code)
	case "SIGTRAP":
		return at(trapCodes[:], code)
	case "SIGILL":
		return at(illCodes[:], code)
	case "SIGFPE":
		return at(fpeCodes[:], code)
	}
	return ""
}

func at(names []string, i int) string {
	if i < 0 || i >= len(names) {
		return ""
	}
	return names[i]
}
