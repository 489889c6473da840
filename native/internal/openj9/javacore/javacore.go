// Package javacore reads the Java dumps of OpenJ9, IBM J9 and IBM's Classic VM.
//
// Every line starts with a tag that says what it holds, so the reader goes by
// tags alone: sections may come in any order, or be missing. javacore.go hands
// each line to header.go (the event), process.go (flags, libraries and memory), locks.go,
// or threads.go with frames.go.
package javacore

import (
	"fmt"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/text"
)

const (
	// maxValueLines is how many untagged lines are taken as the rest of an environment variable or argument.
	maxValueLines = 1000
	// maxNameLines is how many further lines a thread's header may run over.
	maxNameLines = 20
)

// Format returns the reader. Besides the title, any line that a pasted excerpt tends to start with begins a dump.
func Format() text.Format {
	anchors := []string{
		"0SECTION", "1TISIGINFO", "1XHEXCP", "1LKMONPOOLDUMP", "2LKMONINUSE", "3LKMONOBJECT", "LKDEADLOCK", "1XMCURTHDINFO",
		"1XMTHDINFO", "2XMFULLTHDDUMP", "3XMTHREADINFO", "3XMVTHDINFO", "4XESTACKTRACE", "4XENATIVESTACK",
	}
	return text.Format{
		Name:    native.FormatJavacore,
		Anchors: anchors,
		Begins:  func(line string) int { return begins(line, anchors) },
		Read:    read,
	}
}

func begins(line string, anchors []string) int {
	for _, anchor := range anchors {
		at := strings.Index(line, anchor)
		if at > 0 && !text.IsDigit(anchor[0]) {
			at-- // the tag's level
		}
		if at < 0 || at > 0 && isTagByte(line[at-1]) {
			continue
		}
		if tag, _ := cutTag(line[at:]); tag != "" {
			return at
		}
	}
	return -1
}

func isTagByte(c byte) bool { return text.IsDigit(c) || c >= 'A' && c <= 'Z' || c == '_' }

// cutTag splits a line into its tag and the rest. An untagged line gives "" and the line.
func cutTag(line string) (tag, rest string) {
	line = strings.TrimSpace(line)
	end := 0
	for end < len(line) && isTagByte(line[end]) {
		end++
	}
	tag = line[:end]
	if end < len(line) && line[end] != ' ' && line[end] != '\t' ||
		tag != "NULL" && (end < len("1XHX") || !text.IsDigit(tag[0]) || text.IsDigit(tag[1]) || text.IsDigit(tag[2])) {
		return "", line
	}
	return tag, strings.TrimSpace(line[end:])
}

type reader struct {
	in      *text.Lines
	dump    *native.Dump
	header  header
	process process
	threads threads
	locks   locks

	// lastTag is the tag of the latest tagged line, and untagged counts the lines since.
	lastTag  string
	untagged int
	// started is set once more than a section's title has been read.
	started, ended bool
}

func read(in *text.Lines) (*native.Dump, error) {
	d := &native.Dump{Runtime: native.RuntimeOpenJ9, Attrs: map[string]string{}}
	r := &reader{in: in, dump: d, header: header{dump: d}, threads: newThreads(in)}
	if above, ok := in.Before(1); ok && strings.HasPrefix(strings.TrimSpace(above), "NULL ") {
		in.ClaimBefore(1)
	}
	for more := true; more && r.line(in.Text()); {
		more = !r.ended && in.Next()
	}
	return r.finish(), nil
}

// line reads one line, and reports whether the dump may go on.
func (r *reader) line(line string) bool {
	if r.threads.addKnownFrame(line) {
		r.in.Claim()
		return true
	}
	tag, rest := cutTag(line)
	if tag == "" {
		r.continuation(rest)
		return true
	}
	if r.started && tag == "0SECTION" && strings.HasPrefix(rest, "TITLE") || tag == "1TISIGINFO" && r.header.hasEvent {
		return false
	}
	r.in.Claim()
	r.lastTag, r.untagged = r.in.Intern(tag), 0

	switch tag[1:3] {
	case "UL": // NULL
		r.ended = strings.Contains(rest, "END OF DUMP")
		return true
	case "SE":
		r.ended = strings.HasPrefix(rest, "Javadump End") && r.endsHere()
		r.threads.close()
		return true
	case "TI":
		r.header.line(tag, rest)
	case "CI":
		r.header.line(tag, rest)
		r.process.line(tag, rest)
	case "CL", "ST", "ME":
		r.process.line(tag, rest)
	case "XH", "HP":
		if strings.HasSuffix(tag, "STACKLINE") {
			r.threads.addFrame(line, tag, rest)
		} else {
			r.header.line(tag, rest)
		}
	case "LK":
		r.locks.line(tag, rest)
	case "XM", "XE":
		if tag == "3XEHSTTYPE" {
			r.header.history(rest)
		} else {
			r.threads.line(line, tag, rest)
		}
	case "BT":
		r.threads.backtrace(rest)
	case "IN":
		r.internalError(tag, rest)
	}
	r.started = true
	return true
}

// endsHere is called at the last section's title. The dump is whole from there
// on; the closing lines are claimed if they are present.
func (r *reader) endsHere() bool {
	for r.in.Next() {
		tag, rest := cutTag(r.in.Text())
		if tag == "0SECTION" || tag == "" && rest != "" {
			break
		}
		r.in.Claim()
		if strings.Contains(rest, "END OF DUMP") {
			break
		}
	}
	return true
}

func (r *reader) continuation(line string) {
	r.untagged++
	switch r.lastTag {
	case "2CIENVVAR", "2XHENVVAR", "2HPENVVAR", "2CIUSERARG", "1CICMDLINE":
		// Claimed, so that no other reader takes a secret for a stack trace.
		if r.untagged <= maxValueLines {
			r.in.Claim()
		}
	case "3XMTHREADINFO":
		if r.untagged <= maxNameLines && r.threads.continueHeader(line) {
			r.in.Claim()
		}
	}
}

// internalError reads the VM's note that it faulted while writing the dump.
func (r *reader) internalError(tag, words string) {
	if tag == "1INTERNAL" && !r.threads.noteFault(words) {
		assemble.Problem(r.dump, "the VM could not write all of the dump: "+words)
	}
}

func (r *reader) finish() *native.Dump {
	d := r.dump
	r.threads.close()
	r.header.finish()
	r.process.finish(d)
	listed := r.threads.javaThreads
	r.locks.link(&r.threads)
	if len(r.threads.walks) == 0 && !r.header.hasEvent && d.Event == "" {
		return nil
	}
	if d.Event == "" {
		d.Event = native.EventSnapshot
	}
	r.threads.finish(d, r.header.event.Exception())

	if d.Event == native.EventAssertion {
		d.Symptom = symptom(d)
	}
	d.Truncated = !r.ended
	if r.ended && listed < r.threads.live {
		d.Problems = append(d.Problems, fmt.Sprintf("only %d of %d live threads are listed", listed, r.threads.live))
	}
	return d
}

// symptom recognises the failures whose messages go only to the console.
func symptom(d *native.Dump) native.Symptom {
	if strings.Contains(d.Assertion, "MM_StackSlotValidator") {
		return native.SymptomBadStackSlot
	}
	if top := d.Walks[d.Focus()].Top(); top != nil && top.Function == "invalidJITReturnAddress" {
		return native.SymptomInvalidJITReturn
	}
	return ""
}
