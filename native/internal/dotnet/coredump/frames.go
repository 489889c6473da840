package coredump

import (
	"cmp"
	"math"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/dotnet/assembly"
	"github.com/triage/triage/native/internal/dotnet/clr"
	"github.com/triage/triage/native/internal/dotnet/coredump/clrvm"
	"github.com/triage/triage/native/internal/dotnet/symbols"
)

// A site is what is known of one address in code.
type site struct {
	clrvm.Code
	// library is set for C code, and err if the dump cannot tell what is there.
	library *core.Library
	err     error

	// The rest is for managed code.
	method *clrvm.Method
	frame  native.Frame
	rules  *unwindRules
	// offsetAfter is the IL offset of the next instruction, if this one has none.
	offsetAfter uint32
}

func (p *process) siteAt(at core.Address) *site { return p.sites.At(at, p.newSite) }

func (p *process) newSite(at core.Address) *site {
	s := &site{}
	if library := p.memory.LibraryAt(at); library != nil && library.IsCode(at) {
		s.library = library
		return s
	}
	if !isPossible(at) {
		return s
	}
	s.Code, s.err = p.vm.CodeAt(at)
	if s.Kind == clrvm.Managed {
		s.method = p.vm.MethodOf(&s.Code)
		s.frame = p.methodFrame(s.method, p.vm.ILOffset(&s.Code, at))
		s.frame.Type = cmp.Or(p.funcletType(&s.Code), s.frame.Type)
		if !s.frame.HasPC {
			s.offsetAfter = p.vm.ILOffset(&s.Code, at+1)
		}
		s.rules = readUnwindRules(p.memory, &s.Code)
	}
	return s
}

// isPossible reports whether Linux could have mapped anything at an address.
func isPossible(at core.Address) bool { return at >= 1<<16 && at < 1<<47 }

// isGenerated reports whether an address outside the libraries is, or may be, code made at run time.
// Some stubs are in no table of the runtime's, and createdump lists no memory that it leaves out.
func (p *process) isGenerated(at core.Address) bool {
	if s := p.siteAt(at); s.Kind != clrvm.NoCode || s.err != nil {
		return true
	}
	segment, listed := p.memory.SegmentAt(at)
	file := p.memory.FileAt(at)
	return isPossible(at) && (!listed || segment.Executable) && (file == "" || strings.HasPrefix(file, "/memfd:"))
}

// methodFrame returns the frame of a method at an IL offset, or at one of the markers.
func (p *process) methodFrame(m *clrvm.Method, offset uint32) native.Frame {
	f := clr.Frame(m.Name)
	if f.Kind != native.KindManaged {
		return f
	}
	f.Module = m.Module
	if offset <= math.MaxInt32 {
		f.PC, f.HasPC = int(offset), true
	}
	// Optimised code copies a finally block into the normal path, where only the IL shows it for what it is.
	if f.HasPC && m.Body != nil {
		f.Type = cmp.Or(m.Body.HandlerAt(f.PC), f.Type)
	}
	place := p.index.Locate(symbols.Site{Module: m.Module, MVID: m.MVID, Token: m.Token, Offset: offset})
	f.File, f.Line, f.Type = place.File, place.Line, cmp.Or(place.Type, f.Type)
	if m.CalledFromC && m.Name != "" {
		f.Type = cmp.Or(f.Type, native.FrameTransitionToManaged)
	}
	return f
}

// placeByCallee gives a line to a call that the JIT has mapped to no IL, as for a crash report:
// by the statement that it returns to, and the name of the method that it called.
func (p *process) placeByCallee(f *native.Frame, s, callee *site) {
	if p.index == nil || s.offsetAfter > math.MaxInt32 {
		return
	}
	m := s.method
	place := p.index.Locate(symbols.Site{
		Module: m.Module, MVID: m.MVID, Token: m.Token, Offset: s.offsetAfter,
		Callee: symbols.Callee{Kind: symbols.CalleeManaged, Name: clr.MemberName(callee.method.Name)},
	})
	f.File, f.Line = place.File, place.Line
}

func (p *process) funcletType(code *clrvm.Code) native.CLRDataDetailedFrameType {
	if !code.IsFunclet() {
		return native.FrameUnrecognized
	}
	switch p.vm.Handler(code) {
	case assembly.Filter:
		return native.FrameExceptionFilter
	case assembly.Finally, assembly.Fault:
		return native.FrameFinally
	}
	return native.FrameUnrecognized
}

// callsFailFast reports whether a frame's next call, in its IL, is of FailFast.
func (s *site) callsFailFast() bool {
	if s.method == nil || s.method.Body == nil || !s.frame.HasPC {
		return false
	}
	calls := s.method.Body.Calls[s.method.Body.CallFrom(s.frame.PC):]
	return len(calls) > 0 && calls[0].IsFailFast()
}
