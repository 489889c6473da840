package symbols

import (
	"cmp"
	"slices"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/dotnet/assembly"
)

// The offsets that stand for a place with no IL of its own.
const (
	NoMapping uint32 = 0xffffffff
	Prologue  uint32 = 0xfffffffe
	Epilogue  uint32 = 0xfffffffd
)

const (
	// maxInlineDepth is how many inlined methods in a row are looked through for a call.
	maxInlineDepth = 4
	// maxInlineSteps bounds the calls that are examined in them, for one frame.
	maxInlineSteps = 2000
)

// A Site is a managed frame of a crash report or a core.
type Site struct {
	// Module is the DLL's file name, and MVID its id in lower-case hex.
	Module, MVID string
	Token        uint32
	// Offset, in a crash report, is that of the return address, which often lies in the
	// statement after the call. With no Callee it is taken as it is.
	Offset uint32
	Callee Callee
	// InFinally says that the frame is the funclet of a finally block.
	InFinally bool
}

// A Callee is what the stack shows directly above a frame.
type Callee struct {
	Kind CalleeKind
	// Name is a managed method's name, without its class.
	Name string
}

// CalleeKind is the kind of a [Callee].
type CalleeKind uint8

// The kinds of callee.
const (
	// CalleeNone is for a frame that made no call in IL: it faulted, was interrupted or used a helper.
	CalleeNone CalleeKind = iota
	CalleeManaged
	// CalleeRuntime is the runtime at work on a throw or a FailFast.
	CalleeRuntime
	// CalleeNative is the target of a P/Invoke.
	CalleeNative
)

// A Place is where a frame is in the source.
type Place struct {
	File string
	Line int
	Type native.CLRDataDetailedFrameType
	// FailFast says that the frame is calling Environment.FailFast.
	FailFast bool
}

// Locate returns what the symbols say of a frame: nothing, if they are not of its build.
func (x *Index) Locate(site Site) Place {
	if x == nil || site.MVID == "" {
		return Place{}
	}
	b := x.find(site.Module, site.MVID)
	if b == nil {
		return Place{}
	}
	row := b.methods.Row(site.Token)
	if row == 0 {
		return Place{}
	}
	m := b.method(row)
	if m == nil {
		return Place{}
	}
	var place Place
	offset := 0
	s := search{build: b, method: m, Site: site}
	switch call := s.find(); {
	case call != nil:
		offset, place.FailFast = call.Offset, call.IsFailFast()
	case int64(site.Offset) < int64(m.Size):
		offset = int(site.Offset)
	case site.Offset != Prologue:
		return Place{Type: s.funcletType()}
	}
	place.Type = cmp.Or(m.typeAt(offset), s.funcletType())
	if point, ok := m.sourceAt(offset); ok {
		place.File, place.Line = b.files[point.Document], point.Line
	}
	return place
}

// A search looks for the call that a frame is in.
type search struct {
	Site
	build  *build
	method *method
	steps  int
}

// A callMatcher says whether a call could have led to the frame's callee.
type callMatcher func(*assembly.Call) bool

// funcletType is FINALLY for a funclet, if its method has such a block at all.
func (s *search) funcletType() native.CLRDataDetailedFrameType {
	if s.InFinally && slices.ContainsFunc(s.method.Clauses, func(c assembly.Clause) bool { return c.Kind == assembly.Finally }) {
		return native.FrameFinally
	}
	return native.FrameUnrecognized
}

// find returns the call, or nil if the reported offset is the best that is known.
func (s *search) find() *assembly.Call {
	if s.Callee.Kind == CalleeNone || s.Offset == Prologue {
		return nil
	}
	s.InFinally = s.funcletType() == native.FrameFinally
	if s.Offset == Epilogue {
		for _, matches := range [...]callMatcher{s.isCallee, s.inlinesCallee, isDelegateCall} {
			if call, _ := s.last(s.method.Calls, matches); call != nil {
				return call
			}
		}
		return nil
	}
	if int64(s.Offset) < int64(s.method.Size) {
		if call := s.near(int(s.Offset)); call != nil {
			return call
		}
	}
	// The JIT reorders blocks, so the code after a call can be from anywhere in the method.
	for _, matches := range [...]callMatcher{s.isCallee, s.inlinesCallee} {
		switch call, count := s.last(s.method.Calls, matches); {
		case count == 1:
			return call
		case count > 1:
			return nil
		}
	}
	return nil
}

// near looks in the reported statement and at the call before it.
func (s *search) near(offset int) *assembly.Call {
	m := s.method
	statement := m.statementAt(offset)
	first := m.CallFrom(statement.Start)
	own := m.Calls[first:max(first, m.CallFrom(statement.End))]
	before := m.Calls[max(0, first-1):first]
	// Optimised code maps the address after a statement's last call to the next statement.
	adjacent := len(before) > 0 && before[0].End <= offset && offset <= before[0].Resume

	for _, matches := range [...]callMatcher{s.isCallee, s.inlinesCallee} {
		here, _ := s.last(own, matches)
		previous, _ := s.last(before, matches)
		// Had it been this statement's last call, the next statement would have been
		// reported, unless the end of a protected block is in between.
		if here != nil && (previous == nil || !adjacent || here.Resume != statement.End || here.Leaves) {
			return here
		}
		if previous != nil {
			return previous
		}
	}
	if here, _ := s.last(own, isDelegateCall); here != nil {
		return here
	}
	if previous, _ := s.last(before, isDelegateCall); previous != nil && adjacent {
		return previous
	}
	// A filter starts with a hidden statement that runs into the condition.
	if at := m.pointAt(offset); at >= 0 && m.points[at].Line == 0 && len(own) == 0 {
		next := m.statementAt(statement.End)
		call, _ := s.last(m.Calls[first:max(first, m.CallFrom(next.End))], s.isCallee)
		return call
	}
	return nil
}

// last returns the last of calls that matches, and how many do.
func (s *search) last(calls []assembly.Call, matches callMatcher) (found *assembly.Call, count int) {
	for i := range calls {
		if call := &calls[i]; matches(call) && (!s.InFinally || s.method.typeAt(call.Offset) == native.FrameFinally) {
			found = call
			count++
		}
	}
	return found, count
}

func (s *search) isCallee(call *assembly.Call) bool {
	switch s.Callee.Kind {
	case CalleeRuntime:
		return call.Kind == assembly.Throw || call.IsFailFast()
	case CalleeNative:
		return call.Kind == assembly.Indirect || s.build.methods.IsPInvoke(call.Row)
	}
	return call.Kind == assembly.Direct && call.Name == s.Callee.Name
}

func isDelegateCall(call *assembly.Call) bool {
	return call.Kind == assembly.Indirect || call.Name == "Invoke"
}

// inlinesCallee reports whether call is of a method in this DLL that, inlined
// or left by a tail call, would have put the callee directly above the frame.
func (s *search) inlinesCallee(call *assembly.Call) bool {
	return s.leadsToCallee(call, maxInlineDepth)
}

func (s *search) leadsToCallee(call *assembly.Call, depth int) bool {
	if depth == 0 || call.Row == 0 || s.steps > maxInlineSteps || !s.build.methods.MayInline(call.Row) {
		return false
	}
	inner := s.build.method(call.Row)
	if inner == nil {
		return false
	}
	for i := range inner.Calls {
		s.steps++
		if s.isCallee(&inner.Calls[i]) || s.leadsToCallee(&inner.Calls[i], depth-1) {
			return true
		}
	}
	return false
}
