package dlltest

import (
	"fmt"
	"strings"

	"github.com/triage/triage/native"
)

// Sketch writes frames compactly, as "Function:line×repeat=TYPE", hidden ones in parentheses.
func Sketch(frames []native.Frame) string {
	parts := make([]string, len(frames))
	for i, f := range frames {
		s := f.Function
		if s == "" {
			s = "?" + f.Module
		}
		if f.Line > 0 {
			s += fmt.Sprint(":", f.Line)
		}
		if f.Repeat > 0 {
			s += fmt.Sprint("×", f.Repeat)
		}
		if f.Type != native.FrameUnrecognized {
			s += "=" + f.Type.String()
		}
		if f.Hidden {
			s = "(" + s + ")"
		}
		parts[i] = s
	}
	return strings.Join(parts, " ")
}

// SketchWalk adds to [Sketch] a walk's exception, then its causes after "<-" and suppressed ones after "+".
func SketchWalk(w native.Walk) string {
	one := func(c native.Cause) string {
		return strings.TrimSpace(fmt.Sprintf("%s%s [%s]", c.Type, strings.TrimSuffix(": "+c.Message, ": "), Sketch(c.Frames)))
	}
	s := one(native.Cause{Type: w.Exception.Type, Message: w.Exception.Message, Frames: w.Frames})
	for _, c := range w.Causes {
		s += " <- " + one(c)
	}
	for _, c := range w.Suppressed {
		s += " + " + one(c)
	}
	return s
}
