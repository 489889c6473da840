package openj9

import (
	"strconv"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/cframe"
	"github.com/triage/triage/native/internal/jvm"
	"github.com/triage/triage/native/internal/platform"
)

// ParseMethod reads "com/acme/Shop.hold(I)V", up to the first space. The frame shares no memory with s.
func ParseMethod(s string) (native.Frame, bool) {
	s, _, _ = strings.Cut(strings.TrimSpace(s), " ")
	name, descriptor := s, ""
	if i := strings.IndexByte(s, '('); i >= 0 {
		name, descriptor = s[:i], s[i:]
	}
	dot := strings.LastIndexByte(name, '.')
	if dot <= 0 || dot == len(name)-1 {
		return native.Frame{}, false
	}
	frame := jvm.Frame(name[:dot], name[dot+1:])
	frame.Descriptor = strings.Clone(descriptor)
	return frame, true
}

// ParseNativeFrame reads a line of a backtrace, in any of these forms. The frame shares no memory with s.
//
//	name+0x1f (0x7f00 [libj9vm29.so+0x2f])
//	name+0x1f (file.c:12, 0x7f00 [j9vm29+0x2f])
//	(0x7f00 [libj9vm29.so+0x2f])
//	name+0x1f (, 0x7f00)
//	name+0x1f (?0x7f00)
//	0x7f00
func ParseNativeFrame(s string) (native.Frame, bool) {
	s = strings.TrimSpace(s)
	if strings.HasPrefix(s, "0x") {
		address, ok := platform.ParseHex(s)
		return native.Frame{Kind: native.KindNative, Address: native.Address(address)}, ok
	}
	s, ok := strings.CutSuffix(s, ")")
	if !ok {
		return native.Frame{}, false
	}
	module := ""
	if i := strings.LastIndex(s, " ["); i >= 0 && strings.HasSuffix(s, "]") {
		s, module = s[:i], s[i+2:len(s)-1]
	}
	open := strings.LastIndexByte(s, '(')
	at := strings.LastIndex(s, "0x")
	if open < 0 || at < open || open > 0 && s[open-1] != ' ' {
		return native.Frame{}, false
	}
	address, ok := platform.ParseHex(s[at:])
	symbol, place := strings.TrimSpace(s[:open]), s[open+1:at]
	// Prose can end in an address too. A name has an offset, or at least no space.
	if !ok || place != "" && place != "?" && !strings.HasSuffix(place, ", ") ||
		module == "" && !strings.Contains(symbol, "+0x") && strings.Contains(symbol, " ") {
		return native.Frame{}, false
	}

	module, moduleOffset := cframe.CutOffset(module)
	if module == "<unknown>" {
		module = ""
	}
	frame := cframe.New(strings.Clone(symbol), strings.Clone(module))
	frame.Address = native.Address(address)
	if frame.Function == "" {
		frame.Offset = moduleOffset
	}
	if place = strings.TrimSuffix(place, ", "); place != "?" {
		frame.File = place
		if i := strings.LastIndexByte(place, ':'); i >= 0 {
			if line, err := strconv.Atoi(place[i+1:]); err == nil && line >= 0 {
				frame.File, frame.Line = place[:i], line
			}
		}
		frame.File = strings.Clone(frame.File)
	}
	return frame, true
}
