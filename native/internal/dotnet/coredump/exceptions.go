package coredump

import (
	"slices"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/dotnet/coredump/clrvm"
	"github.com/triage/triage/native/internal/dotnet/symbols"
)

// maxCauses bounds a chain of inner exceptions, and so the exceptions beside it.
const maxCauses = 64

// readException gives a walk an exception with its causes, and returns it.
func (p *process) readException(w *native.Walk, object core.Address) clrvm.Exception {
	thrown := p.vm.ReadException(object)
	w.Exception = native.Exception{Type: thrown.Type, Message: thrown.Message}
	seen := []core.Address{object}
	for e := thrown; len(seen) <= maxCauses; {
		for _, sibling := range e.Siblings[:min(len(e.Siblings), maxCauses-len(w.Suppressed))] {
			w.Suppressed = append(w.Suppressed, p.cause(sibling, p.vm.ReadException(sibling)))
		}
		inner := e.Inner
		if inner == 0 || slices.Contains(seen, inner) {
			break
		}
		seen = append(seen, inner)
		if e = p.vm.ReadException(inner); e.Type == "" {
			break
		}
		w.Causes = append(w.Causes, p.cause(inner, e))
	}
	return thrown
}

// addOrigin makes an exception its own cause if it was first thrown elsewhere, as by
// an awaited task. The stack then shows only the rethrow, which many bugs share.
func (p *process) addOrigin(w *native.Walk, object core.Address, thrown clrvm.Exception) {
	if len(w.Causes) > 0 {
		return
	}
	origin := p.cause(object, thrown)
	first, top := topManaged(origin.Frames), topManaged(w.Frames)
	if first != nil && (top == nil || top.Function != first.Function) {
		w.Causes = []native.Cause{origin}
	}
}

func topManaged(frames []native.Frame) *native.Frame {
	for i := range frames {
		if f := &frames[i]; f.Kind == native.KindManaged && !f.Hidden {
			return f
		}
	}
	return nil
}

func (p *process) cause(object core.Address, e clrvm.Exception) native.Cause {
	for at, method := range p.vm.Trace(object) {
		// The code can be gone, or not in the dump, though its method is still known.
		s := p.siteAt(at)
		f := s.frame
		if s.method != method {
			f = p.methodFrame(method, symbols.NoMapping)
		}
		if !p.addFrame(f) {
			break
		}
	}
	return native.Cause{Type: e.Type, Message: e.Message, Frames: p.keepFrames()}
}
