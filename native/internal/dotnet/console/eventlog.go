package console

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/dotnet/clr"
	"github.com/triage/triage/native/internal/text"
)

const (
	// frameworkVersion is how every .NET Framework 4 names itself, in every language.
	frameworkVersion = "v4.0.30319"
	// internalError is often pasted without the rest of its entry.
	internalError = "The process was terminated due to an internal error in the .NET Runtime"
	// labelGap is how many lines can come between two of an entry's labelled ones.
	labelGap = 6
	// maxLabel is the most bytes in a label such as "Exception Info".
	maxLabel  = 64
	wideColon = "\uff1a"
)

// findEventLog returns where a line of an Event Log entry starts, or -1.
func findEventLog(line string) int {
	for _, start := range [...]string{
		"CoreCLR Version: ", "Framework Version: v", "Description: The process was terminated due",
		"Description: The application requested process termination", "Description: The application encountered a bug",
		internalError,
	} {
		if at := strings.Index(line, start); at >= 0 {
			return at
		}
	}
	if at := strings.Index(line, "Exception Info: "); at >= 0 && isExceptionInfo(line[at:]) {
		return at
	}
	label, ok := strings.CutSuffix(strings.TrimRight(line, " "), frameworkVersion)
	label = strings.TrimRight(label, " ")
	if !ok || !strings.HasSuffix(label, ":") && !strings.HasSuffix(label, wideColon) {
		return -1
	}
	// A translated label is up to three words.
	at := len(label)
	for range 3 {
		before := strings.TrimRight(label[:at], " :\u00a0")
		start := strings.LastIndexAny(before, " \t") + 1
		if !isWord(before[start:]) && (at < len(label) || before == "") || at < len(label) && followsPrefix(before) && start > 0 {
			break
		}
		at = start
	}
	if at == len(label) {
		return -1
	}
	return at
}

func cutLabel(line string) (label, value string, ok bool) {
	at := strings.IndexAny(line[:min(len(line), maxLabel)], ":"+wideColon)
	if at < 0 {
		return "", "", false
	}
	_, size := utf8.DecodeRuneInString(line[at:])
	return line[:at], strings.TrimSpace(line[at+size:]), true
}

// exceptionInfo reads "Exception Info: Type: message", whatever the label's language.
func exceptionInfo(line string) (header, bool) {
	label, value, _ := cutLabel(line)
	h, ok := parseHeader(value)
	return h, ok && (label == "Exception Info" && h.qualified() || h.namedException() && !strings.Contains(label, "."))
}

func isExceptionInfo(line string) bool {
	_, ok := exceptionInfo(line)
	return ok
}

// readEventLog reads an entry from the source ".NET Runtime". Its labels are
// translated, so they are known by their order: application, versions, description.
func (r *reader) readEventLog(line string) bool {
	d := r.dump
	r.announced, r.inEventLog, d.OS = true, true, "windows"
	n := 1
	above, ok := r.in.Before(n)
	for ; ok && n < labelGap && text.IsLogRecord(above); above, ok = r.in.Before(n) {
		n++
	}
	if ok {
		if _, application, ok := cutLabel(above); ok && strings.HasSuffix(strings.ToLower(application), ".exe") {
			assemble.Attr(d, "process_name", application)
			r.in.ClaimBefore(n)
		}
	}
	if strings.HasPrefix(line, internalError) {
		return r.readEntry(r.in.Intern(clr.Clip(line)))
	}
	r.in.SetGap(labelGap)
	for lines := 0; ; lines++ {
		if r.takeVersion(line) {
			r.in.Claim()
		} else if isExceptionInfo(line) {
			r.in.Back()
			return r.readExceptionInfo()
		} else if _, description, ok := cutLabel(line); ok && isDescription(line, description) {
			r.in.Claim()
			return r.readEntry(r.in.Intern(clr.Clip(description)))
		}
		if lines == 2*labelGap || !r.in.Next() {
			return false
		}
		line = strings.TrimSpace(r.in.Text())
	}
}

func (r *reader) takeVersion(line string) bool {
	label, value, _ := cutLabel(line)
	switch {
	case label == "CoreCLR Version":
		assemble.Attr(r.dump, "file_version", value)
		r.dump.Version = clr.Release(value)
	case label == ".NET Version", label == ".NET Core Version":
		r.dump.Version = r.in.Intern(value)
	case value == frameworkVersion, label == "Framework Version":
		r.dump.Version = r.in.Intern(strings.TrimPrefix(value, "v"))
	default:
		return false
	}
	return true
}

// isDescription tells the entry's sentence from a log's line in between.
func isDescription(line, description string) bool {
	label, _, _ := cutLabel(line)
	return label == "Description" || isWord(strings.TrimRight(label, " \u00a0")) && label != strings.ToUpper(label) && description != "" ||
		label != "" && label[0] >= 0x80
}

func (r *reader) readEntry(description string) bool {
	d := r.dump
	d.Event, d.Message = native.EventCrash, description
	switch {
	case strings.Contains(description, "FailFast"):
		_, message, _ := cutLabel(r.nextText(""))
		r.in.Claim()
		return r.readFatal(failFast, message)
	case strings.Contains(description, "code contract"):
		_, details, _ := cutLabel(r.nextText(""))
		r.in.Claim()
		return r.readFatal(failFast, "Assertion failed. "+details)
	case strings.Contains(description, "stack overflow"):
		return r.readFatal(stackOverflow, "")
	}
	r.setCode(description)
	if d.Attrs["hresult"] == "" && r.readExceptionInfo() {
		return true
	}
	d.Walks = []native.Walk{{Failing: true, ResultSource: native.SourceInferred}}
	if d.Attrs["hresult"] == "" && strings.Contains(description, "unhandled exception") {
		d.Event, d.Symptom, d.Truncated = native.EventException, native.SymptomUnhandled, r.in.AtEOF()
	}
	return d.Attrs["hresult"] != "" || strings.HasPrefix(description, "The process was terminated")
}

// readExceptionInfo reads the exception. .NET Framework gives each inner one a
// label of its own, root cause first.
func (r *reader) readExceptionInfo() bool {
	var links, others []native.Cause
	for len(links) < maxExceptions && r.in.Next() {
		line := strings.TrimSpace(r.in.Text())
		// A translated banner has the shape of a label.
		if _, at := findBanner(line); at == 0 {
			break
		}
		h, ok := exceptionInfo(line)
		if _, value, _ := cutLabel(line); !ok && links == nil {
			// "exception code c0000005, exception address 00007FF…" is a fault in native code.
			r.setCode(value)
			if r.dump.Attrs["hresult"] != "" || strings.HasPrefix(value, "exception code ") {
				r.in.Claim()
				return r.readFatal(fatalError, value)
			}
		}
		if !ok && (begins(line) >= 0 || r.in.Foreign()) {
			break
		}
		if !ok {
			continue
		}
		r.in.Claim()
		t := r.newTrace()
		t.setHeader(h)
		t.read()
		chain := t.links()
		slices.Reverse(chain)
		links, others = append(links, chain...), append(others, t.others...)
		r.in.SetGap(labelGap)
	}
	if links == nil {
		return false
	}
	slices.Reverse(links)
	r.addException(newWalk(links, others))
	return true
}
