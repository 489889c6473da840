// Package death reads the deaths that leave no stack: a runtime's or the C library's last
// words, and the notice that a shell, a test runner or the system gives of a crashed process.
//
// notices.go lists the wordings, which count only after what [text.IsPrefix] accepts.
// death.go makes the dump, with what around.go finds on the lines nearby.
package death

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/platform"
	"github.com/triage/triage/native/internal/text"
)

const (
	// maxLine is how much of a line is searched. A shell repeats the whole command, class path and all.
	maxLine = 16 << 10
	// gap is how many other lines may come between two of one death.
	gap = 3
)

// Format returns the reader.
func Format() text.Format {
	var anchors []string
	for i := range notices {
		anchors = append(anchors, notices[i].anchors...)
	}
	slices.Sort(anchors)
	return text.Format{Name: native.FormatProcessExit, Anchors: slices.Compact(anchors), Begins: begins, Read: read, Burst: true}
}

func begins(line string) int {
	if m := find(line); m != nil {
		return m.bounds[0]
	}
	return -1
}

// A match is a notice in a line.
type match struct {
	*notice
	line   string
	bounds []int
}

// find returns nil for a line with no notice.
func find(line string) *match {
	line = strings.TrimRight(line[:min(len(line), maxLine)], " \t")
	for i := range notices {
		n := &notices[i]
		if !slices.ContainsFunc(n.anchors, func(anchor string) bool { return strings.Contains(line, anchor) }) {
			continue
		}
		bounds := n.pattern().FindStringSubmatchIndex(line)
		if bounds == nil || !text.IsPrefix(line[:bounds[0]], n.bare) {
			continue
		}
		if m := (&match{n, line, bounds}); !n.crashOnly || m.endingSignal() != "" {
			return m
		}
	}
	return nil
}

func (m *match) words() string { return m.line[m.bounds[0]:] }

// group returns the text of whichever group of that name took part.
func (m *match) group(name string) string {
	for i, groupName := range m.pattern().SubexpNames() {
		if groupName == name && m.bounds[2*i] >= 0 {
			return m.line[m.bounds[2*i]:m.bounds[2*i+1]]
		}
	}
	return ""
}

func (m *match) endingSignal() string {
	if number := text.LeadingNumber(m.group("number")); number > 0 {
		return signalOfWords(platform.Signal(number, "linux"))
	}
	return cmp.Or(m.signal, signalOfWords(m.group("signal")), signalOfStatus(m.group("code")))
}

var crashSignals = map[string][]string{
	"SIGSEGV": {"segmentation fault", "memory fault"},
	"SIGABRT": {"abort", "aborted", "abort trap", "iot/abort trap", "iot instruction"},
	"SIGBUS":  {"bus error"},
	"SIGILL":  {"illegal instruction", "illegal hardware instruction"},
	"SIGFPE":  {"floating point exception"},
	"SIGTRAP": {"trace/breakpoint trap", "trace/bpt trap", "trace trap"},
	"SIGSYS":  {"bad system call"},
	"SIGKILL": {"killed"},
}

// signalOfWords takes a description, or a name with or without "SIG". It gives "" for a signal that is no crash.
func signalOfWords(words string) string {
	for name, descriptions := range crashSignals {
		if words == name || words == name[len("SIG"):] || slices.Contains(descriptions, strings.ToLower(words)) {
			return name
		}
	}
	return ""
}

// signalOfStatus reads an exit status: 128 and a signal's number, or on Windows an exception's code.
func signalOfStatus(status string) string {
	n, err := strconv.ParseInt(status, 10, 64)
	switch {
	case err != nil, 0 <= n && n <= 128:
		return ""
	case 128 < n && n < 256:
		n -= 128
	}
	return signalOfWords(platform.Signal(int(int32(n)), "linux"))
}

type reader struct {
	in    *text.Lines
	match *match
	dump  *native.Dump
	// cause is the words that are the same each time, and subject what died, where the notice says.
	cause, subject, status string
	// outlived says that the process may have gone on.
	outlived bool
	// isNotice is here since the table of notices, which refers to the methods, cannot also be used by them.
	isNotice func(line string) bool
}

func read(in *text.Lines) (*native.Dump, error) {
	m := find(in.Text())
	if m == nil || m.bare && in.InLoggersJSON() {
		return nil, nil
	}
	d := &native.Dump{
		Runtime: m.runtime, Event: m.event, Signal: m.endingSignal(), PID: text.LeadingNumber(m.group("pid")), Message: m.words(),
		Walks: []native.Walk{{Failing: true, ResultSource: native.SourceInferred}},
	}
	r := &reader{in: in, match: m, dump: d, cause: m.group("cause"), subject: program(m.group("command")), status: m.group("code")}
	r.isNotice = func(line string) bool { return find(line) != nil }
	switch {
	case m.kind == shell:
		// The rest is the command's arguments, which hold passwords.
		d.Message = m.group("signal")
	case m.kind == systemKill:
		r.cause = "out of memory"
	case m.group("signal") == "":
		r.cause = cmp.Or(r.cause, d.Message)
	}
	in.SetGap(gap)
	if m.around != nil && !m.around(r) {
		return nil, nil
	}
	assemble.Attr(d, "reported_by", m.witness)
	r.readEnding()
	r.finish()
	return d, nil
}

// readEnding claims the lines that only repeat the death.
func (r *reader) readEnding() {
	first, closed := r.match, r.match.closes
	for r.in.Next() {
		switch next := find(r.in.Text()); {
		case next == nil:
			if first.atStart && strings.Contains(r.in.Text(), "A fatal exception has occurred. Program will exit") {
				r.in.Claim()
			}
		case next.closes && !closed && next.witness == first.witness && next.event == first.event && next.atStart == first.atStart:
			r.in.Claim()
			closed, r.outlived, r.dump.Signal = true, false, next.signal
		case next.kind == shell && next.endingSignal() == first.signal && first.witness != system.witness:
			r.in.Claim()
			r.dump.PID = cmp.Or(r.dump.PID, text.LeadingNumber(next.group("pid")))
			assemble.Attr(r.dump, "reported_by", first.witness+" "+shell.witness)
			return
		default:
			return
		}
	}
}

func (r *reader) finish() {
	d := r.dump
	d.Message = strings.Clone(strings.ToValidUTF8(d.Message, ""))
	if d.Event == native.EventAssertion {
		d.Assertion = strings.Clone(r.cause)
	}
	if r.match.atStart {
		assemble.Attr(d, "phase", "start")
	}
	if r.outlived {
		assemble.Attr(d, "outlived", "true")
	}
	assemble.Attr(d, "cause", r.cause)
	assemble.Attr(d, "subject", r.subject)
	assemble.Attr(d, "exit_code", r.status)
}

// program names a command by its executable and, if that is a runtime, by what it runs.
func program(command string) string {
	launcher, isValue := "", false
	for word := range strings.FieldsSeq(command) {
		name := platform.BaseName(strings.Trim(word, `"'();&|`))
		switch {
		case isValue, name == "", word[0] == '-', strings.Contains(word, "="), text.StartsWithDigit(word), launcher != "" && strings.Contains(name, "$"):
			isValue = slices.Contains([]string{"-cp", "-classpath", "--class-path", "-p", "--module-path", "--add-opens", "--add-exports"}, word)
		case launcher != "":
			return launcher + " " + name
		case slices.Contains([]string{"env", "exec", "nice", "nohup", "sudo", "time", "timeout"}, name):
		case name == "dotnet" || name == "java" || strings.Contains(name, "$JAVA") || strings.Contains(name, "${JAVA"):
			launcher = name
		default:
			return name
		}
	}
	return launcher
}
