package sos

import (
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/dotnet/clr"
	"github.com/triage/triage/native/internal/platform"
	"github.com/triage/triage/native/internal/text"
)

// maxChain is the most inner exceptions that are followed from one exception.
const maxChain = 1000

// An exception is the output of one pe.
type exception struct {
	native.Cause
	address, hresult uint64
	// innerType and innerAddress are all that is said of the inner exception, unless it is printed too.
	innerType    string
	innerAddress uint64
	// nested marks one that the thread was still handling when it threw the next.
	nested bool
	// field is the label of the last line that had one.
	field string
}

func (r *reader) startException(line string) bool {
	if strings.HasPrefix(line, "Nested exception -----") {
		r.nested = true
		return true
	}
	value, ok := strings.CutPrefix(line, exceptionLabel)
	if !ok {
		return false
	}
	r.endSection()
	address, _ := platform.ParseHex(value)
	r.exceptions = append(r.exceptions, &exception{address: address, nested: r.nested})
	r.section, r.nested, r.cutShort = inException, false, true
	return true
}

func (r *reader) takeException(line string) bool {
	e := r.exceptions[len(r.exceptions)-1]
	label, value, _ := strings.Cut(line, ":")
	value = strings.TrimSpace(value)
	if value == "<none>" {
		value = ""
	}
	switch label {
	case "Exception type":
		e.Type = clr.TypeName(r.in.Intern(value))
	case "Message":
		e.Message = r.in.Intern(clr.Clip(value))
	case "InnerException":
		// "System.IO.IOException, Use printexception 00007F… to see more."
		name, advice, _ := strings.Cut(strings.Replace(value, ", use ", ", Use ", 1), ", Use ")
		e.innerType = clr.TypeName(r.in.Intern(name))
		advice = strings.TrimSuffix(strings.TrimSuffix(advice, "."), " to see more")
		e.innerAddress, _ = platform.ParseHex(advice[strings.LastIndexByte(advice, ' ')+1:])
	case "StackTrace (generated)", "StackTraceString":
	case "HResult":
		e.hresult, _ = platform.ParseHex(value)
		r.endSection()
	default:
		return r.continueField(e, line)
	}
	e.field = r.in.Intern(label)
	return true
}

func (r *reader) continueField(e *exception, line string) bool {
	if isPrompt(line) || isStackHeader(line) || text.IsLogRecord(line) {
		return false
	}
	switch e.field {
	case "Message":
		if len(e.Message) < clr.MaxMessage && line != "" {
			e.Message = clr.Clip(e.Message + "\n" + line)
			return true
		}
	case "StackTrace (generated)":
		taken := r.takeRow(line)
		r.cutShort = true
		return taken
	case "StackTraceString":
		// This repeats the frames as text, which is no dump of its own.
		return line != ""
	}
	return false
}

// addExceptions gives each exception that is no other's inner one to the thread
// that threw it or, where the transcript does not show which, a walk of its own.
func (r *reader) addExceptions() {
	if len(r.exceptions) == 0 {
		return
	}
	d := r.dump
	byAddress, taken := map[uint64]*exception{}, map[uint64]bool{}
	for _, e := range r.exceptions {
		byAddress[e.address] = e
		if e.innerAddress != e.address {
			taken[e.innerAddress] = true
		}
	}
	delete(taken, 0)
	threads, last := newThreadIndex(d.Walks), -1
	for i, e := range r.exceptions {
		// In a damaged heap, every exception can be another's inner one.
		if taken[e.address] && (last >= 0 || i < len(r.exceptions)-1) {
			continue
		}
		taken[e.address] = e.address != 0
		if e.nested && last >= 0 {
			d.Walks[last].Suppressed = append(d.Walks[last].Suppressed, e.Cause)
			continue
		}
		if last < 0 {
			clr.SetEvent(d, e.Type)
			if e.hresult != 0 {
				clr.SetHResult(d, e.hresult)
			}
		}
		last = threads.thrower(e)
		if last < 0 || d.Walks[last].Failing {
			last = len(d.Walks)
			d.Walks = append(d.Walks, native.Walk{Frames: e.Frames, ResultSource: native.SourceInferred})
		}
		w := &d.Walks[last]
		w.Failing, w.Exception, w.Causes = true, native.Exception{Type: e.Type, Message: e.Message}, causesOf(e, byAddress)
	}
}

// causesOf follows the inner exceptions. Each is taken from byAddress, which ends a cycle.
func causesOf(e *exception, byAddress map[uint64]*exception) []native.Cause {
	var causes []native.Cause
	delete(byAddress, e.address)
	for e.innerType != "" && len(causes) < maxChain {
		inner := byAddress[e.innerAddress]
		if inner == nil {
			return append(causes, native.Cause{Type: e.innerType})
		}
		delete(byAddress, e.innerAddress)
		causes, e = append(causes, inner.Cause), inner
	}
	return causes
}

// A threadIndex knows which one walk has a function on its stack.
type threadIndex struct {
	count int
	// walks has -1 for a function that several have.
	walks map[string]int
}

func newThreadIndex(walks []native.Walk) threadIndex {
	x := threadIndex{len(walks), map[string]int{}}
	for i := range walks {
		for j := range walks[i].Frames {
			function := walks[i].Frames[j].Function
			if other, ok := x.walks[function]; !ok {
				x.walks[function] = i
			} else if other != i {
				x.walks[function] = -1
			}
		}
	}
	return x
}

// thrower returns the walk that still has the frame that threw, or -1. An
// exception without frames is the only thread's.
func (x threadIndex) thrower(e *exception) int {
	top := (&native.Walk{Frames: e.Frames}).Top()
	if top == nil {
		if x.count == 1 {
			return 0
		}
		return -1
	}
	if i, ok := x.walks[top.Function]; ok {
		return i
	}
	return -1
}
