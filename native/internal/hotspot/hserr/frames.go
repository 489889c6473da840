package hserr

import (
	"strconv"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/cframe"
	"github.com/triage/triage/native/internal/jvm"
	"github.com/triage/triage/native/internal/platform"
	"github.com/triage/triage/native/internal/text"
)

// parseFrame reads a line of a stack. Its first letter says whose code it is.
func parseFrame(line string) (native.Frame, bool) {
	if len(line) < 3 || line[1] != ' ' && line[1] != '\t' {
		return native.Frame{}, false
	}
	rest := strings.Clone(strings.TrimSpace(line[2:]))
	switch line[0] {
	case 'C', 'V':
		return nativeFrame(rest)
	case 'v':
		return stubFrame(rest)
	case 'j':
		return interpretedFrame(rest)
	case 'J', 'A':
		return compiledFrame(rest)
	}
	return native.Frame{}, false
}

// nativeFrame reads "[libjvm.so+0x12]  symbol(int)+0x3  (file.cpp:45)", or a bare address.
func nativeFrame(s string) (native.Frame, bool) {
	if !strings.HasPrefix(s, "[") {
		return addressFrame(s, native.KindNative)
	}
	library, symbol, closed := strings.Cut(s[1:], "]")
	if !closed {
		return native.Frame{}, false
	}
	symbol, file, line := cutSourcePlace(symbol)
	module, moduleOffset := cframe.CutOffset(library)
	f := cframe.New(symbol, module)
	if f.Function == "" {
		f.Offset = moduleOffset
	}
	f.File, f.Line = file, line
	return f, true
}

// cutSourcePlace splits off a trailing "(file.cpp:45)".
func cutSourcePlace(s string) (symbol, file string, line int) {
	open := strings.LastIndex(s, " (")
	colon := strings.LastIndexByte(s, ':')
	if open < 0 || colon < open || !strings.HasSuffix(s, ")") {
		return s, "", 0
	}
	line, err := strconv.Atoi(s[colon+1 : len(s)-1])
	if err != nil {
		return s, "", 0
	}
	return s[:open], s[open+2 : colon], max(line, 0)
}

func addressFrame(s string, kind native.FrameKind) (native.Frame, bool) {
	first, _, _ := strings.Cut(s, " ")
	address, ok := platform.ParseHex(first)
	return native.Frame{Kind: kind, Address: native.Address(address)}, ok && strings.HasPrefix(s, "0x")
}

// stubFrame reads "~StubRoutines::call_stub 0x7f00".
func stubFrame(s string) (native.Frame, bool) {
	name, ok := strings.CutPrefix(s, "~")
	if !ok {
		if !strings.HasPrefix(s, "blob 0x") {
			return native.Frame{}, false
		}
		name = s
	}
	f := native.Frame{Kind: native.KindRuntime, Type: native.FrameUnknownStub}
	if at := strings.LastIndex(name, " 0x"); at >= 0 {
		address, _ := platform.ParseHex(name[at+1:])
		name, f.Address = name[:at], native.Address(address)
	}
	f.Function, f.Method = name, name
	switch {
	case name == "StubRoutines::call_stub", strings.Contains(name, "upcall_stub"), strings.HasPrefix(name, "UpcallStub"):
		f.Type = native.FrameTransitionToManaged
	case strings.Contains(name, "nep_invoker_blob"):
		f.Type = native.FrameTransitionToUnmanaged
	}
	return f, true
}

// interpretedFrame reads "a.B.m(I)V+12 java.base@21".
func interpretedFrame(s string) (native.Frame, bool) {
	f, ok := methodFrame(s)
	if plus := strings.LastIndexByte(f.Descriptor, '+'); plus >= 0 {
		pc, err := strconv.ParseUint(f.Descriptor[plus+1:], 10, 16)
		f.Descriptor, f.PC, f.HasPC = f.Descriptor[:plus], int(pc), err == nil
	}
	return f, ok
}

// compiledFrame reads "728% c1 a.B.m(I)V java.base@21 (173 bytes) @ 0x7f10 [0x7f00+0x10]".
// Old VMs leave out the number, the compiler, or all that follows the method.
func compiledFrame(s string) (native.Frame, bool) {
	if text.StartsWithDigit(s) {
		s = strings.TrimLeft(s, "0123456789% \t")
	}
	if compiler, rest, found := strings.Cut(s, " "); found && !strings.Contains(compiler, ".") {
		s = strings.TrimSpace(rest)
	}
	f, ok := methodFrame(s)
	if !ok {
		return f, false
	}
	f.Compiled = true
	if strings.Contains(s, " (0 bytes)") {
		// Only the wrapper of a native method has no bytecode.
		f.Type = native.FrameTransitionToUnmanaged
	}
	if _, address, found := strings.Cut(s, " @ "); found {
		at, _ := addressFrame(address, native.KindManaged)
		f.Address = at.Address
	}
	return f, true
}

// methodFrame reads "a.B.m(I)V", and the module that may follow.
func methodFrame(s string) (native.Frame, bool) {
	open := strings.IndexByte(s, '(')
	dot := strings.LastIndexByte(s[:max(open, 0)], '.')
	if dot <= 0 || dot+1 == open || s[open-1] == ' ' {
		return native.Frame{}, false
	}
	f := jvm.Frame(s[:dot], s[dot+1:open])
	descriptor, rest, _ := strings.Cut(s[open:], " ")
	if strings.Contains(descriptor, ")") {
		f.Descriptor = descriptor
	}
	if module, _, _ := strings.Cut(rest, " "); module != "" && !strings.ContainsAny(module[:1], "(@[") {
		f.Module, _, _ = strings.Cut(module, "@")
	}
	return f, true
}

// alignmentReach is how far merge looks for the place where two lists agree again.
const alignmentReach = 16

// merge makes one stack of the native list, which holds the Java frames that
// the unwinder passed, and the Java list. Either can lack frames of the other.
func merge(mixed, java []native.Frame) []native.Frame {
	merged := make([]native.Frame, 0, len(mixed)+len(java))
	for len(mixed) > 0 {
		next := mixed[0]
		switch {
		case next.Kind == native.KindNative || len(java) == 0:
		case sameCall(&next, &java[0]):
			java = java[1:]
		case distance(java, &next) < distance(mixed, &java[0]):
			merged, java = append(merged, java[0]), java[1:]
			continue
		}
		merged, mixed = append(merged, next), mixed[1:]
	}
	return append(merged, java...)
}

func sameCall(a, b *native.Frame) bool {
	return a.Kind == b.Kind && a.Function == b.Function && a.Descriptor == b.Descriptor
}

func distance(frames []native.Frame, to *native.Frame) int {
	for i := range min(len(frames), alignmentReach) {
		if sameCall(&frames[i], to) {
			return i
		}
	}
	return alignmentReach
}

// markNativeMethods finds the interpreted native methods, which the VM prints
// like any other at offset 0. Only they call a library, or an entry of the VM, directly.
func markNativeMethods(frames []native.Frame) {
	for i := 1; i < len(frames); i++ {
		f, callee := &frames[i], &frames[i-1]
		if f.HasPC && f.PC == 0 && callee.Kind == native.KindNative && implementsNativeMethod(callee) {
			f.Type, f.HasPC = native.FrameTransitionToUnmanaged, false
		}
	}
}

func implementsNativeMethod(f *native.Frame) bool {
	for _, prefix := range [...]string{"JVM_", "Unsafe_", "MHN_", "WB_", "Perf_", "jfr_"} {
		if strings.HasPrefix(f.Function, prefix) {
			return true
		}
	}
	return native.LibraryName(f.Module) != "jvm"
}
