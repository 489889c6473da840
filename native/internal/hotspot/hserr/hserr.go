// Package hserr reads HotSpot's fatal error log, hs_err_pid*.log, and the head
// of it that the VM also prints to the console.
//
// hserr.go follows the sections, and hands their lines to header.go (the cause), threads.go
// and frames.go (the stacks), process.go (flags, libraries and memory) and clock.go.
package hserr

import (
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/jvm"
	"github.com/triage/triage/native/internal/text"
)

// A log holds long runs of lines that say nothing about the crash and have no
// shape to know them by. They stay unclaimed, so that a log that is cut short
// does not swallow what follows it, and bodyGap must span the longest such run.
const (
	headerGap  = 50
	bodyGap    = 5000
	trailerGap = 6
)

// The lines that open a log.
const (
	fatalBanner    = "A fatal error has been detected by"
	oldFatalBanner = "An unexpected error has been detected by"
	memoryBanner   = "There is insufficient memory for the Java Runtime Environment"
)

// The lines that open its parts. A fragment can start at any of them.
const (
	problematicFrame = "Problematic frame:"
	currentThread    = "Current thread (0x"
	nativeFrames     = "Native frames: (J="
	javaFrames       = "Java frames: (J="
)

// Format returns the reader of fatal error logs.
func Format() text.Format {
	anchors := []string{fatalBanner, oldFatalBanner, memoryBanner, problematicFrame, currentThread, nativeFrames, javaFrames}
	return text.Format{
		Name: native.FormatHsErr,
		// Two banners end in "by", at which the search would stop in every log that counts bytes.
		Anchors: append([]string{"A fatal error has", "An unexpected error has"}, anchors[2:]...),
		Begins: func(line string) int {
			for _, anchor := range anchors {
				if at := strings.Index(line, anchor); at >= 0 {
					return ownStart(line, at, anchor)
				}
			}
			return -1
		},
		Read: read,
	}
}

// ownStart steps back over the header's "#", and refuses a sentence that merely quotes the anchor.
func ownStart(line string, at int, anchor string) int {
	before := strings.TrimRight(line[:at], " \t")
	switch {
	case strings.HasSuffix(before, "'#"):
		// Surefire quotes each line that a fork wrote past it, among traces of its own.
	case strings.HasSuffix(before, "#"):
		return len(before) - 1
	case anchor == currentThread && strings.Contains(line[at:], "):"),
		anchor == nativeFrames, anchor == javaFrames,
		before == "" && anchor != currentThread:
		return at
	}
	return -1
}

func isBanner(s string) bool {
	return strings.HasPrefix(s, fatalBanner) || strings.HasPrefix(s, oldFatalBanner) || strings.HasPrefix(s, memoryBanner)
}

// A section is the part of the log that a line is in.
type section uint8

const (
	inHeader section = iota
	inBody
	inStack
	inCompileTask
	inThreadList
	inHeap
	inLibraries
	inEnvironment
	inTrailer
)

type reader struct {
	in      *text.Lines
	dump    *native.Dump
	section section
	header  header
	threads threads
	process process
	clock   clock
}

func read(in *text.Lines) (*native.Dump, error) {
	r := reader{in: in, dump: &native.Dump{Runtime: native.RuntimeHotSpot, Event: native.EventCrash, Attrs: map[string]string{}}}
	in.SetGap(headerGap)
	if above, ok := in.Before(1); ok && strings.TrimSpace(above) == "#" {
		in.ClaimBefore(1)
	}
	hasBanner := isBanner(uncomment(in.Text()))
	r.line(strings.TrimSpace(in.Text()))
	for in.Next() {
		line := strings.TrimSpace(in.Text())
		if isBanner(uncomment(line)) {
			// Two threads that fail at once both print the banner.
			if r.section != inHeader || r.dump.PID != 0 {
				break
			}
		} else if r.startsAgain(line) {
			break
		}
		if r.line(line) {
			in.Claim()
		}
		if r.section == inStack && len(r.threads.open.frames) > assemble.MaxFrames {
			return nil, assemble.ErrTooManyFrames
		}
		if line == "END." {
			break
		}
	}
	r.finish()
	if !hasBanner && len(r.dump.Walks[0].Frames) == 0 {
		return nil, nil
	}
	return r.dump, nil
}

func uncomment(line string) string { return strings.Trim(line, "# \t") }

// startsAgain recognises the start of a second fragment.
func (r *reader) startsAgain(line string) bool {
	return strings.HasPrefix(line, currentThread) && r.threads.hasCurrent ||
		uncomment(line) == problematicFrame && r.header.frame != nil
}

func (r *reader) enter(s section) {
	r.section = s
	if s == inTrailer {
		r.in.SetGap(trailerGap)
	} else {
		r.in.SetGap(bodyGap)
	}
}

// line reads one trimmed line, and says whether it belongs to the log.
func (r *reader) line(line string) bool {
	switch {
	case r.section == inTrailer:
		return r.clock.line(line) || line == "END."
	case r.heading(line):
		return true
	}
	switch r.section {
	case inHeader:
		return r.headerLine(line)
	case inStack:
		return r.stackLine(line) || isBulk(line)
	case inCompileTask:
		return r.compileTask(line)
	case inThreadList:
		return r.threads.list(line) || isBulk(line)
	case inEnvironment:
		// No other reader may see these: they hold passwords.
		return strings.Contains(line, "=")
	case inHeap:
		r.process.heapLine(line)
		// The collector's history, further down, has lines of the same form.
		if strings.HasPrefix(line, "GC Heap History") || strings.HasPrefix(line, "Event: ") {
			r.enter(inBody)
		}
	case inLibraries:
		r.process.libraryLine(line)
	}
	r.process.line(line)
	return isBulk(line)
}

// heading reads the lines that open a section or stand alone.
func (r *reader) heading(line string) bool {
	name, value, _ := strings.Cut(line, ":")
	next := inBody
	switch {
	case strings.HasPrefix(line, "---") && isSectionTitle(line), name == "Registers", name == "Stack", name == "Signal Handlers":
	case strings.HasPrefix(line, "Current thread") && r.threads.setCurrent(line, r.dump):
	case name == "Native frames", name == "Java frames":
		r.threads.openStack(name == "Java frames")
		next = inStack
	case strings.HasPrefix(line, "JavaThread 0x") && strings.HasSuffix(line, "was being processed"):
		r.threads.setProcessed(strings.Fields(line)[1])
	case name == "siginfo":
		r.signalInfo(value)
	case line == "Current CompileTask:":
		next = inCompileTask
	case strings.HasPrefix(line, "VM_Operation (0x"):
		operation, _, _ := strings.Cut(value, ",")
		assemble.FirstAttr(r.dump, "vm_operation", operation)
	case name == "Java Threads", name == "Other Threads":
		next = inThreadList
	case name == "VM state", name == "Threads with active compile tasks":
	case name == "Command Line":
		r.process.commandLine(value)
	case r.section != inHeader && (line == "Heap:" || line == "Heap"):
		next = inHeap
	case line == "Dynamic libraries:":
		next = inLibraries
	case line == "VM Arguments:", line == "/proc/meminfo:":
	case line == "Environment Variables:":
		next = inEnvironment
	case name == "Time" && r.clock.line(line):
	case name == "Host" && strings.Contains(value, " cores, "):
		// The system's name follows the processor, its cores and the memory.
		_, value, _ = strings.Cut(value, " cores, ")
		_, system, _ := strings.Cut(value, ",")
		assemble.FirstAttr(r.dump, "os_version", system)
	case name == "OS" && r.section == inBody:
		// On Linux this is the first line of the distribution's release file.
		assemble.FirstAttr(r.dump, "os_version", strings.Trim(strings.TrimPrefix(value, "PRETTY_NAME="), `"`))
	case name == "vm_info":
		r.vmInfo(value)
		next = inTrailer
	default:
		return false
	}
	r.enter(next)
	return true
}

func isSectionTitle(line string) bool {
	switch strings.Trim(line, "- ") {
	case "S U M M A R Y", "T H R E A D", "P R O C E S S", "S Y S T E M":
		return true
	}
	return false
}

// isBulk knows the lines that can come by the thousand: memory, events, heap
// regions, mappings and processors.
func isBulk(line string) bool {
	if strings.HasPrefix(line, "0x") || strings.HasPrefix(line, "Event: ") || strings.HasPrefix(line, "processor") {
		return true
	}
	if strings.HasPrefix(line, "|") {
		return strings.Contains(line, "0x") || strings.Contains(line, "|BTE")
	}
	low, rest, _ := strings.Cut(line, "-")
	high, _, _ := strings.Cut(rest, " ")
	return len(low) >= 8 && len(high) >= 8 && strings.Trim(low, hexDigits) == "" && strings.Trim(high, hexDigits) == ""
}

const hexDigits = "0123456789abcdef"

// compileTask reads "C2:  595  73 %s!  4  a.B::m @ 2888 (359 bytes)".
func (r *reader) compileTask(line string) bool {
	for field := range strings.FieldsSeq(line) {
		class, method, found := strings.Cut(field, "::")
		if !found {
			// JDK 6 and older print a descriptor, and a dot.
			if f, ok := methodFrame(field); ok {
				class, method, found = f.Class, f.Method, true
			}
		}
		if found {
			r.dump.Compiling = jvm.Frame(class, method).Function
			assemble.FirstAttr(r.dump, "method_signature", field)
			compiler, _, _ := strings.Cut(line, ":")
			assemble.FirstAttr(r.dump, "compiler", strings.ToLower(compiler))
			r.enter(inBody)
			return true
		}
	}
	return false
}

func (r *reader) finish() {
	d := r.dump
	onConsole := r.section == inHeader && r.header.namesLog
	d.Truncated = r.section != inTrailer
	d.Time = r.clock.rfc3339()
	r.finishHeader()
	r.process.finish(d)
	d.Walks = r.threads.walks(r.header.frame)
	if onConsole {
		assemble.Attr(d, "copy", "console")
		d.Walks[0].Reason = "the console shows only the top frame; the stack is in the hs_err file"
	}
	if d.Walks[0].OSID == 0 {
		d.Walks[0].OSID = r.header.osThread
	}
}
