package console

import (
	"fmt"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/dotnet/clr"
	"github.com/triage/triage/native/internal/platform"
	"github.com/triage/triage/native/internal/text"
)

type failureKind uint8

const (
	unhandled failureKind = iota
	failFast
	fatalError
	stackOverflow
	// runtimeAssert is an assertion in a checked build of the runtime or the JIT.
	runtimeAssert
)

// A banner is the words with which the runtime announces a failure.
type banner struct {
	text string
	kind failureKind
}

var banners = [...]banner{
	{"Unhandled exception.", unhandled},
	{"Unhandled Exception:", unhandled},
	{"Process terminated.", failFast},
	{"FailFast:", failFast},
	{"Fatal error.", fatalError},
	{"Stack overflow.", stackOverflow},
	{"Process is terminated due to StackOverflowException.", stackOverflow},
	{"Process is terminating due to StackOverflowException.", stackOverflow},
	{"Assert failure(PID ", runtimeAssert},
	// A translation that is missing here reads as a log's prefix, and only the symptom is lost.
	{"Unbehandelte Ausnahme:", unhandled},
	{"Exception non gérée", unhandled},
	{"Excepción no controlada:", unhandled},
	{"Eccezione non gestita:", unhandled},
	{"Exceção Sem Tratamento:", unhandled},
	{"Необработанное исключение:", unhandled},
	{"ハンドルされていない例外:", unhandled},
	{"未经处理的异常:", unhandled},
	{"未處理的例外狀況:", unhandled},
	{"처리되지 않은 예외:", unhandled},
}

// findBanner returns the banner in line and where it starts, or -1.
func findBanner(line string) (banner, int) {
	for _, b := range banners {
		at := strings.Index(line, b.text)
		if at < 0 {
			continue
		}
		// A program's last output can run into the banner, but so can a sentence.
		rest := strings.TrimSpace(line[at+len(b.text):])
		h, _ := parseHeader(rest)
		if b.kind == stackOverflow && rest != "" || !followsPrefix(line[:at]) && !h.certain() {
			continue
		}
		return b, at
	}
	return banner{}, -1
}

// readFailure reads what follows a banner, of which rest is on the same line.
func (r *reader) readFailure(kind failureKind, rest string) bool {
	var found bool
	switch kind {
	case unhandled:
		found = r.readUnhandled(rest)
	case runtimeAssert:
		found = r.readRuntimeAssert(rest)
	default:
		found = r.readFatal(kind, rest)
	}
	if found {
		r.readCreatedump()
	}
	return found
}

// nextText returns rest or, if that is empty, the next line that is not, unclaimed.
func (r *reader) nextText(rest string) string {
	for rest == "" && r.in.Next() {
		if line := r.in.Text(); !text.IsLogRecord(line) {
			rest = strings.TrimSpace(line)
		}
	}
	return rest
}

func (r *reader) readUnhandled(rest string) bool {
	// Threads that fail at once each print the banner before any prints its exception.
	threads := 1
	for strings.HasPrefix(rest, banners[0].text) {
		rest = strings.TrimSpace(rest[len(banners[0].text):])
		threads++
	}
	r.in.SetGap(frameGap)
	for range threads {
		line := r.nextText(strings.TrimLeft(rest, ":\u00a0 "))
		h, ok := parseHeader(line)
		if !ok || len(r.dump.Walks) > 0 && !h.likely() {
			r.in.Back()
			break
		}
		r.in.Claim()
		t := r.newTrace()
		t.setHeader(h)
		t = r.readOrUnflatten(t, line)
		if !t.anyFrame && !h.certain() && !h.capitalised() && (h.name != "OutOfMemoryException" || h.message != "") {
			break
		}
		// The runtime always has a frame to print, unless it could not even load the program.
		if !t.anyFrame && r.in.AtEOF() && !isLoadFailure(h.name) {
			r.dump.Truncated = true
		}
		r.addException(t.walk())
		rest = ""
	}
	return len(r.dump.Walks) > 0
}

func isLoadFailure(exceptionType string) bool {
	switch strings.TrimPrefix(exceptionType, "System.") {
	case "IO.FileNotFoundException", "IO.FileLoadException", "BadImageFormatException", "TypeLoadException",
		"MissingMethodException", "OutOfMemoryException":
		return true
	}
	return false
}

// readFatal reads a message and the failing thread's stack.
func (r *reader) readFatal(kind failureKind, rest string) bool {
	// .NET 10 puts the exception below the banner. Left unclaimed, it would head the next trace.
	if h, _ := parseHeader(r.in.Below()); kind == fatalError && rest == "" && h.certain() {
		rest = r.nextText(rest)
		r.in.Claim()
	}
	t := r.newTrace()
	t.outer().Message = r.in.Intern(clr.Clip(rest))
	t.read()
	if !t.anyFrame {
		// Without frames, only the first line is known to be the runtime's.
		if first, _, _ := strings.Cut(strings.TrimSpace(string(t.pending)), "\n"); rest == "" && kind != stackOverflow {
			t.outer().Message = first
		}
		if kind != stackOverflow && !r.inEventLog && !isRuntimeMessage(t.outer().Message) {
			return false
		}
	}
	r.addFatal(kind, t)
	return true
}

// isRuntimeMessage knows the messages that no other program prints after such common words as "Fatal error."
func isRuntimeMessage(message string) bool {
	h, _ := parseHeader(message)
	return h.certain() || strings.HasPrefix(message, "Internal CLR error") || strings.HasPrefix(message, "0x") ||
		strings.Contains(message, "garbage collected delegate") || strings.HasPrefix(message, "Invalid Program:") ||
		strings.HasPrefix(message, "Couldn't find a valid ICU") || strings.HasPrefix(message, "Assertion failed.")
}

func (r *reader) addFatal(kind failureKind, t *trace) {
	d, w := r.dump, t.walk()
	d.Event, d.Message, w.Exception = native.EventCrash, w.Exception.Message, native.Exception{}
	switch kind {
	case stackOverflow:
		d.Symptom, d.Message, w.Exception.Type = native.SymptomStackOverflow, "Stack overflow.", clr.StackOverflow
	case fatalError:
		if h, ok := parseHeader(d.Message); ok && h.certain() {
			w.Exception = native.Exception{Type: clr.TypeName(h.name), Message: h.message}
		}
		r.setCode(d.Message)
		if w.Exception.Type == clr.AccessViolation {
			d.Signal = "SIGSEGV"
		}
	default:
		if condition, ok := cutAssertion(d.Message); ok {
			d.Event, d.Assertion = native.EventAssertion, condition
			if top := w.Top(); top != nil && top.Line > 0 {
				d.Assertion = strings.TrimSuffix(fmt.Sprintf("%s:%d: %s", platform.BaseName(top.File), top.Line, condition), ": ")
			}
		} else {
			d.Symptom = native.SymptomFailFast
			r.readFailFastException(&w)
		}
	}
	d.Walks = append(d.Walks, w)
}

func cutAssertion(message string) (condition string, ok bool) {
	const words = "assertion failed"
	if len(message) < len(words) || !strings.EqualFold(message[:len(words)], words) {
		return "", false
	}
	return strings.Join(strings.Fields(strings.TrimPrefix(message[len(words):], ".")), " "), true
}

// setCode records the last HRESULT or Windows exception code in a message.
func (r *reader) setCode(message string) {
	words := strings.FieldsFunc(strings.ToLower(message), func(c rune) bool { return c >= 0x80 || !isTypeByte(byte(c)) || c == '.' })
	for _, word := range words {
		word = strings.TrimPrefix(word, "0x")
		// Any other eight digits could be an address.
		if len(word) != 8 || !strings.HasPrefix(word, "8013") && !strings.HasPrefix(word, "8007") && !strings.HasPrefix(word, "c000") {
			continue
		}
		if code, ok := platform.ParseHex(word); ok {
			clr.SetHResult(r.dump, code)
			switch word {
			case "c0000005":
				r.dump.Signal = "SIGSEGV"
			case "c00000fd", "800703e9":
				r.dump.Symptom = native.SymptomStackOverflow
			}
		}
	}
}

// readFailFastException reads the exception that was given to FailFast, which is
// printed after the thread's stack. As the walk's frames are the thread's, the
// exception's own go with the first cause.
func (r *reader) readFailFastException(w *native.Walk) {
	given := false
	for i := 0; i < len(w.Frames) && w.Frames[i].Function == clr.FailFast; i++ {
		given = strings.Contains(w.Frames[i].Descriptor, "Exception")
	}
	if !given || !r.in.Next() {
		return
	}
	line := strings.TrimSpace(r.in.Text())
	// The Event Log labels it with the description of an unhandled exception.
	if r.inEventLog && strings.HasPrefix(line, "Description: ") {
		r.in.Claim()
	}
	h, at := findHeader(line, (*header).certain)
	if at != 0 && (at < 0 || !r.inEventLog) {
		r.in.Back()
		return
	}
	r.in.Claim()
	t := r.newTrace()
	t.setHeader(h)
	t.read()
	w.Causes, w.Suppressed = t.links(), t.others
	w.Exception = native.Exception{Type: w.Causes[0].Type, Message: w.Causes[0].Message}
}

// readRuntimeAssert reads "12 [0x0c], Thread: 34 [0x22]): condition", and "File: path:line" below it.
func (r *reader) readRuntimeAssert(rest string) bool {
	ids, message, ok := strings.Cut(rest, "): ")
	if !ok {
		return false
	}
	d := r.dump
	d.Event, d.Message = native.EventAssertion, r.in.Intern(clr.Clip(message))
	d.Assertion, d.PID = d.Message, text.LeadingNumber(ids)
	// The JIT's reads "Assertion failed 'condition' in 'Class:Method():int' during 'Phase' (IL size …)".
	if quoted, ok := strings.CutPrefix(d.Message, "Assertion failed '"); ok {
		var place string
		d.Assertion, place, _ = strings.Cut(quoted, "' in '")
		method, phase, _ := strings.Cut(place, "' during '")
		phase, _, _ = strings.Cut(phase, "' (")
		name, _ := clr.CutParameters(method)
		d.Compiling = clr.Function(strings.Replace(name, ":", ".", 1))
		assemble.Attr(d, "method_signature", method)
		assemble.Attr(d, "jit_phase", phase)
	}
	d.Walks = []native.Walk{{Failing: true, ResultSource: native.SourceInferred}}
	r.in.SetGap(frameGap)
	for r.in.Next() {
		if place, ok := strings.CutPrefix(strings.TrimSpace(r.in.Text()), "File: "); ok {
			r.in.Claim()
			d.Assertion = platform.BaseName(strings.Replace(place, " Line: ", ":", 1)) + ": " + d.Assertion
			break
		}
		if begins(r.in.Text()) >= 0 {
			r.in.Back()
			break
		}
	}
	return true
}
