// Package crashreport reads the crashreport.json that .NET's createdump writes,
// in the schemas of .NET 6, 7 and 8 onward.
//
// scanner.go makes tokens, which report.go and frames.go read. thread.go finishes
// each walk, and event.go says what happened to the process.
package crashreport

import (
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/dotnet/clr"
	"github.com/triage/triage/native/internal/dotnet/symbols"
	"github.com/triage/triage/native/internal/platform"
	"github.com/triage/triage/native/internal/text"
)

const (
	payloadKey = `"payload"`
	// maxLinesAbove is how far above the payload a tool that sorts keys can have put the parameters.
	maxLinesAbove = 8
)

// Format returns the reader. index may be nil.
func Format(index *symbols.Index) text.Format {
	stacks := &sync.Pool{New: func() any { return new(stack) }}
	return text.Format{
		Name:    native.FormatDotnetCrashReport,
		Anchors: []string{payloadKey},
		Begins:  begins,
		JSON:    true,
		Read: func(in *text.Lines) (*native.Dump, error) {
			r := reader{scanner: scanner{in: in, rest: in.Text()}, index: index, stack: stacks.Get().(*stack)}
			defer stacks.Put(r.stack)
			return r.read(), nil
		},
	}
}

func begins(line string) int {
	at := strings.Index(line, payloadKey)
	if at < 0 {
		return -1
	}
	rest, hasColon := strings.CutPrefix(skipSpace(line[at+len(payloadKey):]), ":")
	rest, hasBrace := strings.CutPrefix(skipSpace(rest), "{")
	if !hasColon || !hasBrace {
		return -1
	}
	rest = skipSpace(rest)
	if rest != "" && !strings.HasPrefix(rest, `"protocol_version"`) && !strings.HasPrefix(rest, `"configuration"`) {
		return -1
	}
	if sorted := strings.Index(line[:at], `"parameters"`); sorted >= 0 {
		at = sorted
	}
	if before := strings.TrimRight(line[:at], " \t"); strings.HasSuffix(before, "{") {
		return len(before) - 1
	}
	return at
}

type reader struct {
	scanner
	index  *symbols.Index
	dump   *native.Dump
	budget clr.FrameBudget

	// recognised says that the payload has a key that only a crash report has.
	recognised bool
	// oldSchema is .NET 6's, in which every thread with an exception is "crashed".
	oldSchema     bool
	exceptionType string
	threads       []thread
	*stack
}

func (r *reader) read() *native.Dump {
	r.dump = &native.Dump{Runtime: native.RuntimeDotnet}
	rest, braced := strings.CutPrefix(skipSpace(r.rest), "{")
	r.rest = rest
	if !braced {
		r.readAbove()
	}
	complete := false
	for t, ok := r.member(); ok; t, ok = r.member() {
		switch {
		case t.key == "payload" && t.kind == tokenOpen:
			if !r.readPayload() {
				return nil
			}
			complete = !r.done
		case t.key == "parameters" && t.kind == tokenOpen:
			r.readParameters()
		default:
			r.skip(t)
		}
	}
	if !r.recognised {
		return nil
	}
	if r.done {
		r.dump.Truncated = true
		if !complete {
			assemble.Problem(r.dump, "the crash report ends before its list of threads does")
		}
	}
	r.finish()
	return r.dump
}

// readAbove takes in the opening brace, and the parameters if they come first.
func (r *reader) readAbove() {
	exceptionType := ""
	for n := 1; n <= maxLinesAbove; n++ {
		line, ok := r.in.Before(n)
		if !ok {
			return
		}
		line = strings.TrimSpace(line)
		if line == "{" {
			r.in.ClaimBefore(n)
			r.exceptionType = exceptionType
			return
		}
		if value, ok := strings.CutPrefix(line, `"ExceptionType"`); ok {
			exceptionType = r.in.Intern(strings.Trim(value, `:", `))
		}
	}
}

// readPayload is false if the payload is something else's.
func (r *reader) readPayload() bool {
	for t, ok := r.member(); ok; t, ok = r.member() {
		switch {
		case t.key == "configuration" && t.kind == tokenOpen:
			r.readConfiguration()
		case t.key == "process_name":
			assemble.Attr(r.dump, "process_name", unescape(t.value))
		case t.key == "threads" && t.kind == tokenOpen:
			const usualThreads = 8
			r.recognised, r.dump.Walks, r.threads = true, slices.Grow(r.dump.Walks, usualThreads), slices.Grow(r.threads, usualThreads)
			for t, ok := r.member(); ok; t, ok = r.member() {
				if t.kind == tokenOpen && clr.RoomForThread(r.dump) {
					r.readThread()
				} else {
					r.skip(t)
				}
			}
		case !r.recognised && t.key != "protocol_version":
			return false
		default:
			r.skip(t)
		}
	}
	return true
}

func (r *reader) readConfiguration() {
	for t, ok := r.member(); ok; t, ok = r.member() {
		switch t.key {
		case "architecture":
			r.recognised, r.dump.Arch = true, platform.Arch(t.value)
		case "version":
			r.dump.Version = clr.Release(t.value)
			fileVersion, _, _ := strings.Cut(t.value, " ")
			assemble.Attr(r.dump, "file_version", fileVersion)
		}
		r.skip(t)
	}
}

func (r *reader) readParameters() {
	for t, ok := r.member(); ok; t, ok = r.member() {
		switch t.key {
		case "ExceptionType":
			r.exceptionType = r.in.Intern(t.value)
		case "OSVersion":
			r.dump.OS = "darwin"
			assemble.Attr(r.dump, "os_version", t.value)
		}
		r.skip(t)
	}
}

func (r *reader) readThread() {
	w := native.Walk{ResultSource: native.SourceInferred}
	var th thread
	r.frames, r.sites = r.frames[:0], r.sites[:0]
	for t, ok := r.member(); ok; t, ok = r.member() {
		if t.kind == tokenOpen && (t.key == "stack_frames" || t.key == "unmanaged_frames") {
			r.oldSchema = t.key == "unmanaged_frames"
			r.readFrames(false)
			continue
		}
		switch t.key {
		case "crashed":
			w.Failing = t.value == "true"
		case "managed_exception_type":
			w.Exception.Type = clr.TypeName(r.in.Intern(unescape(t.value)))
		case "managed_exception_hresult":
			th.hresult = r.number(t)
		case "native_thread_id":
			w.OSID = int(r.number(t) & math.MaxInt32)
			w.Thread = clr.ThreadName(w.OSID)
		}
		r.skip(t)
	}
	if r.done {
		w.Reason = "the report ends inside this thread"
	}
	if len(r.frames) > 0 {
		w.Frames = slices.Clone(r.frames)
	}
	th.hideMachinery(&w)
	th.locate(&w, r.sites, r.index)
	r.dump.Walks, r.threads = append(r.dump.Walks, w), append(r.threads, th)
}

func systemOf(module string) string {
	switch {
	case strings.HasSuffix(module, ".dylib"):
		return "darwin"
	case strings.HasSuffix(module, ".so"), strings.Contains(module, ".so."):
		return "linux"
	}
	return ""
}
