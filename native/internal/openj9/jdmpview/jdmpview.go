// Package jdmpview reads transcripts of OpenJ9's dump viewer: !threads, !stack,
// !stackslots and their kin, !gpinfo, and info thread. A transcript is one dump.
package jdmpview

import (
	"strconv"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/openj9"
	"github.com/triage/triage/native/internal/platform"
	"github.com/triage/triage/native/internal/text"
)

const (
	// transcriptGap is how many lines of other commands' output may come between two that are read.
	transcriptGap = 2000
	// maxToolTrace is how far down an exception's trace the viewer's own classes are sought.
	maxToolTrace = 40

	banner = "DTFJView version "
)

// Format returns the reader.
func Format() text.Format {
	return text.Format{
		Name: native.FormatJdmpview,
		Anchors: []string{
			banner, "!threads", "!stack", "!jitstack", "!continuationstack", "!gpinfo", "info thread",
			"!j9method 0x", "BEGIN STACK WALK", " frame: bp = 0x", "walkThread = 0x", "Thread object: ",
		},
		Begins: begins,
		Read:   read,
	}
}

func begins(line string) int {
	for _, mark := range [...]string{banner, "Thread object: "} {
		if at := strings.Index(line, mark); at >= 0 && (mark == banner || strings.Contains(line[at:], " @ 0x")) {
			return at
		}
	}
	for _, command := range [...]string{"!threads", "!stack", "!jitstack", "!continuationstack", "!gpinfo", "info thread"} {
		if at := strings.Index(line, "> "+command); at >= 0 && isCommand(line[at+2:]) {
			return at
		}
	}
	if at := strings.Index(line, "!stack 0x"); at >= 0 && strings.Contains(line[at:], "!j9thread 0x") {
		return at
	}
	for _, mark := range [...]string{"!j9method 0x", "*** BEGIN STACK WALK", " frame: bp = 0x"} {
		if at := strings.Index(line, mark); at >= 0 {
			if start := threadMarkStart(line[:at]); start >= 0 {
				return start
			}
		}
	}
	if strings.Contains(line, "walkThread = 0x") {
		for _, start := range [...]string{"WARNING: ", "SEVERE: ", "CorruptData", "CDE thrown"} {
			if at := strings.Index(line, start); at >= 0 {
				return at
			}
		}
	}
	return -1
}

// isCommand tells a command from prose that starts like one: it has at most one argument.
func isCommand(s string) bool {
	return len(strings.Fields(strings.TrimPrefix(s, "info "))) <= 2
}

// threadMarkStart finds the "<2c800> " with which the walker starts each line.
func threadMarkStart(s string) int {
	for at := 0; ; at++ {
		i := strings.IndexByte(s[at:], '<')
		if i < 0 {
			return -1
		}
		at += i
		if _, _, ok := cutThreadMark(s[at:]); ok {
			return at
		}
	}
}

func cutThreadMark(line string) (thread uint64, rest string, ok bool) {
	end := strings.IndexByte(line[:min(len(line), len("<0x0123456789abcdef>"))], '>')
	if end < 0 || line[0] != '<' {
		return 0, "", false
	}
	thread, ok = platform.ParseHex(line[1:end])
	return thread, strings.TrimSpace(line[end+1:]), ok
}

type reader struct {
	in      *text.Lines
	dump    *native.Dump
	threads threads
	walker  walker
	info    infoThread
	// inGPInfo is set within the output of !gpinfo, and inTrace within an exception of the viewer's own.
	inGPInfo, inTrace bool
	failing           uint64
}

func read(in *text.Lines) (*native.Dump, error) {
	d := &native.Dump{Runtime: native.RuntimeOpenJ9, Event: native.EventSnapshot, Attrs: map[string]string{}}
	r := &reader{in: in, dump: d, threads: newThreads()}
	in.SetGap(transcriptGap)
	r.readAbove()
	for first := true; r.line(strings.TrimSpace(in.Text()), first) && in.Next(); first = false {
	}
	return r.finish(), nil
}

// readAbove takes the name of a thread whose description was pasted without its command.
func (r *reader) readAbove() {
	if !strings.Contains(r.in.Text(), "Thread object: ") {
		return
	}
	for n := 1; n <= 2; n++ {
		if line, _ := r.in.Before(n); strings.HasPrefix(strings.TrimSpace(line), "name:") {
			r.in.ClaimBefore(n)
			for ; n > 0; n-- {
				line, _ = r.in.Before(n)
				r.readInfo(strings.TrimSpace(line))
			}
			return
		}
	}
}

// line reads one line, and reports whether the transcript may go on.
func (r *reader) line(line string, first bool) bool {
	if line == "" {
		return true
	}
	if r.inTrace = r.inTrace && isTraceLine(line); r.inTrace {
		r.in.Claim()
		return true
	}
	if strings.Contains(line, banner) && !first {
		return false
	}
	if command, ok := cutPrompt(line); ok && !r.in.Foreign() {
		if command == "quit" || command == "exit" {
			r.in.Claim()
			return false
		}
		if r.readCommand(command) {
			r.in.Claim()
		}
		return true
	}
	if r.readWalker(line) || r.readInfo(line) || r.threads.readListed(line) || r.readProcess(line) || r.readToolTrace(line) {
		r.in.Claim()
		return true
	}
	return !r.in.Foreign()
}

func cutPrompt(line string) (command string, ok bool) {
	if strings.HasPrefix(line, "CTX:") {
		_, command, ok = strings.Cut(line, "> ")
		return command, ok
	}
	return strings.CutPrefix(line, "> ")
}

func (r *reader) readCommand(command string) bool {
	name, argument, _ := strings.Cut(command, " ")
	if name != "info" && !strings.HasPrefix(name, "!") {
		return false
	}
	r.endWalk()
	r.endInfo()
	r.inGPInfo = name == "!gpinfo"
	if strings.HasSuffix(strings.TrimSuffix(name, "slots"), "stack") && !strings.Contains(name, "j9") {
		argument, _, _ = strings.Cut(argument, ",")
		if thread, ok := parseArgument(argument); ok {
			r.beginWalk(thread)
			r.walker.walk.Virtual = strings.HasPrefix(name, "!continuation")
		}
	}
	return true
}

func parseArgument(s string) (uint64, bool) {
	if n, err := strconv.ParseUint(s, 10, 64); err == nil {
		return n, true
	}
	return platform.ParseHex(s)
}

// readProcess reads what the viewer says about the process as a whole.
func (r *reader) readProcess(line string) bool {
	d := r.dump
	label, value, _ := strings.Cut(line, ":")
	value = strings.TrimSpace(value)
	switch {
	case strings.Contains(line, " : PID: ") && strings.HasPrefix(line, "*"):
		// "*0 : PID: 1743 : JRE 21 Linux amd64-64 (build 21.0.12)". That id is of the child that wrote the core.
		_, runtime, _ := strings.Cut(value, " : ")
		if strings.Contains(runtime, "No JRE") {
			d.Attrs["core_warning"] = "jdmpview found no JRE in the dump"
		}
		openj9.SetVersion(d, runtime)
		d.OS, d.Arch = platform.OS(runtime), platform.Arch(runtime)
	case label == "Source " && strings.HasPrefix(value, "file:"):
		path := strings.TrimPrefix(strings.TrimPrefix(value, "file:"), "//")
		if len(d.Files) == 0 {
			d.Files = []string{strings.Clone(path)}
		}
		if d.PID == 0 {
			d.PID = openj9.PIDOfFile(path)
		}
	case label == "process id":
		if pid, err := strconv.ParseInt(value, 10, 32); err == nil {
			d.PID = int(pid)
		}
	case r.inGPInfo && label == "Failing Thread":
		r.failing, _ = platform.ParseHex(strings.TrimPrefix(value, "!j9vmthread "))
		d.Event = native.EventCrash
	default:
		return r.inGPInfo && openj9.ReadCrashFacts(d, line)
	}
	return true
}

// readToolTrace claims the viewer's own exceptions, whose frames are not the dumped program's.
func (r *reader) readToolTrace(line string) bool {
	if !strings.HasPrefix(line, "at ") && !strings.Contains(line, "Exception") && !strings.Contains(line, "Error") && !isToolLine(line) {
		return false
	}
	for n, below := range r.in.Ahead(maxToolTrace) {
		if below = strings.TrimSpace(below); n > 0 && !isTraceLine(below) {
			break
		}
		if isToolLine(below) {
			r.inTrace = true
			return true
		}
	}
	return false
}

func isToolLine(line string) bool {
	return strings.Contains(line, "com.ibm.j9ddr.") || strings.Contains(line, "com.ibm.dtfj.") || strings.Contains(line, "com.ibm.jvm.dtfjview.")
}

func isTraceLine(line string) bool {
	return strings.HasPrefix(line, "at ") || strings.HasPrefix(line, "Caused by: ") || strings.HasPrefix(line, "... ")
}

func (r *reader) finish() *native.Dump {
	d := r.dump
	d.Truncated = r.walker.awaitsEnd && r.walker.walk.Result == native.ResultNone
	r.endWalk()
	r.endInfo()
	d.Walks = r.threads.finish(r.failing)
	if len(d.Walks) == 0 {
		if d.Event == native.EventSnapshot && d.Attrs["core_warning"] == "" {
			return nil
		}
		d.Walks = []native.Walk{{ResultSource: native.SourceInferred, Failing: d.Event == native.EventCrash}}
	}
	return d
}
