package openj9

import (
	"strconv"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/cframe"
	"github.com/triage/triage/native/internal/openj9/vmstate"
	"github.com/triage/triage/native/internal/platform"
)

// ReadCrashFacts reads one line of key=value text into d, and reports whether it was
// such a line. Registers are recognised, but only the program counter is kept,
// as attrs["pc"]. Set OS and Version first, if they are known.
func ReadCrashFacts(d *native.Dump, line string) bool {
	line = strings.TrimSpace(line)
	key, value, ok := strings.Cut(line, "=")
	if !ok || !isKey(key) {
		// Older releases print "XMM0 0000000000000000 (f: 0.000000, d: 0.000000e+00)".
		return strings.Contains(line, " (f: ") && strings.HasSuffix(line, ")")
	}
	for first := true; ; first = false {
		var rest string
		if isText(key) {
			value, rest = cutText(value)
		} else if value, rest, _ = strings.Cut(value, " "); !isNumber(value) {
			return !first
		}
		SetCrashFact(d, key, value)
		if key, value, ok = strings.Cut(strings.TrimSpace(rest), "="); !ok || !isKey(key) {
			return true
		}
	}
}

// cutText ends a text, which may hold spaces, at the next key. Only a line that
// was wrapped anew has one, apart from the state that follows the type.
func cutText(s string) (text, rest string) {
	equals := strings.IndexByte(s, '=')
	if equals < 0 {
		return s, ""
	}
	space := strings.LastIndexByte(s[:equals], ' ')
	if space < 0 || !isKey(s[space+1:equals]) {
		return s, ""
	}
	return strings.TrimSpace(s[:space]), s[space+1:]
}

func isNumber(s string) bool {
	return s == "<UNDEFINED>" || s != "" && strings.Trim(strings.TrimPrefix(s, "0x"), "0123456789abcdefABCDEF") == ""
}

func isKey(s string) bool {
	for i := range len(s) {
		if c := s[i]; c != '_' && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z') {
			return false
		}
	}
	return s != ""
}

func isText(key string) bool {
	switch key {
	case "Type", "Module", "Symbol", "Method_being_compiled", "Compiled_method", "Target", "CPU",
		"Program_Unit_Name", "Entry_Name":
		return true
	}
	return false
}

// SetCrashFact records one key's value. The first value of a key stands, since a second
// thread's crash is usually an effect of the first's. Nothing kept shares memory with value.
func SetCrashFact(d *native.Dump, key, value string) {
	switch key {
	case "Type":
		setOnce(&d.Message, value)
		setOnce(&d.Signal, signalOfType(value))
	case "vmState":
		if n, ok := platform.ParseHex(value); ok && d.VMState == "" {
			vmstate.Set(d, uint32(n))
		}
	case "Signal_Number":
		setNumber(d, "signal_number", value)
	case "Signal_Code":
		setNumber(d, "signal_code_number", value)
	case "Windows_ExceptionCode", "ExceptionCode":
		setOnce(&d.OS, "windows")
		assemble.FirstAttr(d, "exception_code", platform.HexAddress(value))
		if n, ok := platform.ParseHex(value); ok {
			setOnce(&d.Signal, platform.Signal(int(uint32(n)), d.OS))
		}
	case "InaccessibleAddress", "InaccessibleReadAddress", "InaccessibleWriteAddress":
		setOnce(&d.FaultAddress, platform.HexAddress(value))
	case "RIP", "EIP", "PC", "NIP", "IAR", "psw", "psw1", "ExceptionAddress":
		assemble.FirstAttr(d, "pc", platform.HexAddress(value))
	case "Module":
		setOnce(&d.Module, platform.BaseName(value))
		assemble.FirstAttr(d, "module_path", value)
	case "Module_base_address":
		assemble.FirstAttr(d, "module_base", platform.HexAddress(value))
	case "Symbol", "Entry_Name":
		assemble.FirstAttr(d, "symbol", cframe.New(value, "").Function)
	case "Method_being_compiled":
		setMethod(d, &d.Compiling, value)
	case "Compiled_method":
		setMethod(d, &d.CompiledMethod, value)
	case "Target":
		build, system, _ := strings.Cut(value, " ")
		assemble.FirstAttr(d, "vm_build", build)
		setOnce(&d.OS, platform.OS(system))
		nameSignal(d)
		// The state came first, but the compiler's numbering depends on the build.
		if state, ok := platform.ParseHex(d.VMState); ok {
			vmstate.Set(d, uint32(state))
		}
	case "CPU":
		processor, _, _ := strings.Cut(value, " ")
		setOnce(&d.Arch, platform.Arch(processor))
	}
}

func signalOfType(description string) string {
	switch description {
	case "Segmentation error":
		return "SIGSEGV"
	case "Bus error":
		return "SIGBUS"
	case "Illegal instruction":
		return "SIGILL"
	case "Floating point error":
		return "SIGFPE"
	case "Unhandled trap":
		return "SIGTRAP"
	case "Abend error":
		return "SIGABND"
	}
	return ""
}

func setNumber(d *native.Dump, attr, hex string) {
	if n, ok := platform.ParseHex(hex); ok {
		assemble.FirstAttr(d, attr, strconv.Itoa(int(int32(n))))
		nameSignal(d)
	}
}

// nameSignal runs again for each of its inputs: the console names the system last.
func nameSignal(d *native.Dump) {
	if n, err := strconv.Atoi(d.Attrs["signal_number"]); err == nil {
		setOnce(&d.Signal, platform.Signal(n, d.OS))
	}
	if n, err := strconv.Atoi(d.Attrs["signal_code_number"]); err == nil {
		setOnce(&d.SignalCode, platform.SignalCode(d.Signal, n, d.OS))
	}
}

// setMethod names a method that the VM could not identify "unknown", which still says where the fault was.
func setMethod(d *native.Dump, field *string, value string) {
	frame, ok := ParseMethod(value)
	if !ok {
		setOnce(field, "unknown")
		return
	}
	setOnce(field, frame.Function)
	signature, _, _ := strings.Cut(strings.TrimSpace(value), " ")
	assemble.FirstAttr(d, "method_signature", signature)
}

func setOnce(field *string, value string) {
	if *field == "" {
		*field = strings.Clone(value)
	}
}
