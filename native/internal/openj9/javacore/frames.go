package javacore

import (
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/cframe"
	"github.com/triage/triage/native/internal/jvm"
	"github.com/triage/triage/native/internal/openj9"
	"github.com/triage/triage/native/internal/platform"
)

// maxKnownLines bounds the memo of frame lines. It starts again when full.
const maxKnownLines = 1 << 16

// A frameLine is a line that has been parsed before. Threads share most of
// their frames, and in the same order, so next usually spares even the look-up.
type frameLine struct {
	text  string
	frame native.Frame
	next  *frameLine
}

// A stack gathers one thread's frames as pointers, so that the walk's own slice is allocated once.
type stack struct {
	known           map[string]*frameLine
	last            *frameLine
	native, managed []*frameLine
	supply          assemble.Supply
}

// addKnown adds the frame of a line seen before, and reports whether it was one.
func (s *stack) addKnown(line string) bool {
	if s.last != nil && s.last.next != nil && s.last.next.text == line {
		s.push(s.last.next)
		return true
	}
	known := s.known[line]
	if known != nil {
		s.push(known)
	}
	return known != nil
}

func (s *stack) add(line string, frame native.Frame) {
	if len(s.native)+len(s.managed) > assemble.MaxFrames {
		return
	}
	if s.known == nil || len(s.known) >= maxKnownLines {
		s.known = map[string]*frameLine{}
	}
	known := &frameLine{text: strings.Clone(line), frame: frame}
	s.known[known.text] = known
	s.push(known)
}

func (s *stack) push(known *frameLine) {
	if s.last != nil {
		s.last.next = known
	}
	s.last = known
	if known.frame.Kind == native.KindManaged {
		s.managed = append(s.managed, known)
	} else {
		s.native = append(s.native, known)
	}
}

// take returns the frames, native ones first, and empties the stack.
func (s *stack) take() []native.Frame {
	if len(s.native)+len(s.managed) == 0 {
		return nil
	}
	// One frame past the limit is enough to have the dump refused.
	s.native, s.managed = s.native[:min(len(s.native), assemble.MaxFrames+1)], s.managed[:min(len(s.managed), assemble.MaxFrames+1)]
	frames := s.supply.Take(len(s.native) + len(s.managed))
	for i, known := range s.native {
		frames[i] = known.frame
	}
	for i, known := range s.managed {
		frames[len(s.native)+i] = known.frame
	}
	s.native, s.managed = s.native[:0], s.managed[:0]
	return frames
}

func parseFrame(tag, rest string) (native.Frame, bool) {
	switch tag {
	case "4XESTACKTRACE":
		call, ok := strings.CutPrefix(rest, "at ")
		if !ok {
			return native.Frame{}, false
		}
		if frame, ok := jvm.ParseFrame(call); ok {
			return frame, true
		}
		// The tag vouches for a frame whose name or place is too odd for a log.
		name, _, whole := strings.Cut(call, "(")
		if dot := strings.LastIndexByte(name, '.'); dot > 0 && whole && strings.HasSuffix(call, ")") {
			return jvm.Frame(name[:dot], name[dot+1:]), true
		}
		return native.Frame{}, false
	case "4XENATIVESTACK":
		return openj9.ParseNativeFrame(rest)
	}
	return classicNative(rest)
}

// classicNative reads "at 0x433B24 in _cond_wait" and "sysWait at 433b24 in libhpi.so".
func classicNative(s string) (native.Frame, bool) {
	symbol, place, _ := strings.Cut(" "+s, " at ")
	hex, module, _ := strings.Cut(place, " in")
	address, ok := platform.ParseHex(hex)
	if symbol == "" {
		symbol, module = module, ""
	}
	frame := cframe.New(strings.Clone(strings.Trim(symbol, " ?")), strings.Clone(strings.TrimSpace(module)))
	frame.Address = native.Address(address)
	return frame, ok
}

// backtraceEntry reads a line of Java 6's "Stack backtrace" section: "lib.so(name+0x40) [0x2a99]",
// "lib.so [0x2a99]", "name:0x2B69 [0x2B60 +0x9]" or "0x3076".
func backtraceEntry(s string) (native.Frame, bool) {
	head, bracket, _ := strings.Cut(s, "[0x")
	head = strings.TrimSpace(head)
	symbol, module, hex := "", head, strings.TrimSuffix(bracket, "]")
	if bracket == "" {
		module, hex = "", head
	} else if i := strings.LastIndex(head, ":0x"); i >= 0 {
		module, hex = head[:i], head[i+1:]
		if !strings.HasPrefix(module, "/") {
			symbol, module = module, ""
		}
	} else if library, name, ok := strings.Cut(head, "("); ok {
		symbol, module = strings.TrimSuffix(name, ")"), library
	}
	address, ok := platform.ParseHex(hex)
	frame := cframe.New(strings.Clone(symbol), strings.Clone(module))
	frame.Address = native.Address(address)
	return frame, ok
}

// hideSampler hides the signal handler in which a bystander took its own backtrace.
func hideSampler(frames []native.Frame) {
	end := 0
	for end < len(frames) && cframe.InLibrary(&frames[end], "j9prt") {
		end++
	}
	if end > 1 && end < len(frames) && frames[end].Function == "" && cframe.IsSystemLibrary(frames[end].Module) {
		for i := range end + 1 {
			frames[i].Hidden = true
		}
		return
	}
	cframe.HideMachinery(frames)
}
