package hserr

import (
	"strconv"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/platform"
	"github.com/triage/triage/native/internal/text"
)

// maxDetailLines bounds the message of an internal error, which can hold a dump of a data structure.
const maxDetailLines = 20

// A header collects the lines that start with "#".
type header struct {
	// awaits says what the next line is, where the line before has announced it.
	awaits awaited
	// cause is "SIGSEGV (0xb) at pc=…" or "Internal Error (file:line)".
	cause    string
	details  []string
	osThread int
	frame    *native.Frame

	outOfMemory bool
	// namesLog marks the copy on the console, which says where the log itself is.
	namesLog bool
}

type awaited uint8

const (
	awaitsNothing awaited = iota
	awaitsDetail
	awaitsFrame
	awaitsPath
)

func (r *reader) headerLine(line string) bool {
	h, commented, line := &r.header, strings.HasPrefix(line, "#"), uncomment(line)
	if line == "" {
		if commented && h.awaits == awaitsDetail {
			h.awaits = awaitsNothing
		}
		return commented
	}
	if r.headerField(line) {
		return true
	}
	switch h.awaits {
	case awaitsFrame:
		if frame, ok := parseFrame(line); ok {
			r.setProblematicFrame(frame, line)
			h.awaits = awaitsNothing
			return true
		}
	case awaitsDetail:
		if commented && len(h.details) < maxDetailLines {
			h.details = append(h.details, strings.Clone(line))
		}
	case awaitsPath:
		if commented {
			r.dump.Files = append(r.dump.Files, strings.Clone(line))
			h.awaits = awaitsNothing
		}
	}
	return commented
}

// headerField reads the lines that say what they are.
func (r *reader) headerField(line string) bool {
	h := &r.header
	name, value, _ := strings.Cut(line, ":")
	next := awaitsNothing
	switch {
	case isBanner(line):
		h.outOfMemory = strings.HasPrefix(line, memoryBanner)
	case strings.HasPrefix(line, "Native memory allocation"), strings.HasPrefix(line, "Cannot create"),
		name == "java.lang.OutOfMemoryError" && h.cause == "":
		h.outOfMemory, r.dump.Message = true, strings.Clone(line)
	case h.cause == "" && strings.Contains(line, ", pid="):
		r.causeLine(line)
		next = awaitsDetail
	case name == "JRE version":
		r.dump.Version = strings.Clone(jreVersion(value))
	case name == "Java VM":
		r.vmLine(value)
	case line == problematicFrame:
		next = awaitsFrame
	case strings.HasSuffix(line, "is saved as:"):
		next, h.namesLog = awaitsPath, true
	case strings.HasPrefix(line, "Core dump"):
		r.coreLine(value)
	default:
		return false
	}
	h.awaits = next
	return true
}

// causeLine reads "SIGSEGV (0xb) at pc=0x7f00, pid=12, tid=13".
func (r *reader) causeLine(line string) {
	cause, ids, _ := strings.Cut(line, ", pid=")
	pid, tid, _ := strings.Cut(ids, ", tid=")
	r.header.cause = strings.Clone(cause)
	r.dump.PID, _ = strconv.Atoi(pid)
	// Up to JDK 8 this is the address of a pthread, which fits no 32 bits.
	if n, err := strconv.ParseInt(tid, 0, 32); err == nil {
		r.header.osThread = int(n)
	}
}

// jreVersion takes the fullest version from "Name (8.0_322-b06) (build 1.8.0_322-b06)".
func jreVersion(s string) string {
	for {
		open := strings.LastIndexByte(s, '(')
		inside, _, _ := strings.Cut(s[open+1:], ")")
		if words := strings.Fields(inside); len(words) > 0 && text.StartsWithDigit(words[len(words)-1]) {
			return words[len(words)-1]
		}
		if open < 0 {
			return ""
		}
		s = s[:open]
	}
}

// vmLine reads "OpenJDK 64-Bit Server VM (21.0.4+7, mixed mode, g1 gc, linux-amd64)".
func (r *reader) vmLine(s string) {
	d := r.dump
	name, facts, _ := strings.Cut(s, " (")
	assemble.FirstAttr(r.dump, "vm", name)
	for fact := range strings.SplitSeq(strings.TrimSuffix(facts, ")"), ",") {
		if collector, ok := strings.CutSuffix(fact, " gc"); ok {
			assemble.FirstAttr(r.dump, "gc", collector)
		}
		for word := range strings.FieldsSeq(fact) {
			if d.Version == "" && strings.HasPrefix(word, "1.") {
				d.Version = strings.Clone(word) // Java 5 and older have no JRE line.
			}
			r.setPlatform(word)
		}
	}
}

// setPlatform reads a word such as "linux-amd64".
func (r *reader) setPlatform(word string) {
	os, arch, found := strings.Cut(word, "-")
	if os == "bsd" {
		// The name of the port that runs on macOS. The BSDs' own builds are rare.
		os = "darwin"
	}
	if found && r.dump.OS == "" && platform.OS(os) != "" {
		r.dump.OS, r.dump.Arch = platform.OS(os), platform.Arch(arch)
	}
}

// vmInfo reads "… VM (25.322-b06) for linux-amd64 JRE (1.8.0_322-b06), built on …", for a fragment without a header.
func (r *reader) vmInfo(s string) {
	_, s, _ = strings.Cut(s, " for ")
	target, jre, _ := strings.Cut(s, " JRE (")
	r.setPlatform(target)
	if version, _, closed := strings.Cut(jre, ")"); closed && r.dump.Version == "" {
		r.dump.Version = strings.Clone(version)
	}
}

// coreLine notes the core's path, unless the system hands cores to a program.
func (r *reader) coreLine(location string) {
	location, _, _ = strings.Cut(strings.TrimSpace(location), " (max size")
	if folder, name, either := strings.Cut(location, "core or "); either {
		location = folder + name
	}
	if location != "" && !strings.HasPrefix(location, "Core dumps may") {
		r.dump.Files = append(r.dump.Files, strings.Clone(location))
	}
}

func (r *reader) setProblematicFrame(f native.Frame, line string) {
	r.header.frame = &f
	assemble.FirstAttr(r.dump, "problematic_frame", line)
	assemble.FirstAttr(r.dump, "frame_kind", line[:1])
	switch {
	case f.Kind == native.KindNative:
		r.dump.Module = f.Module
	case f.Compiled:
		r.dump.CompiledMethod = f.Function
		assemble.FirstAttr(r.dump, "method_signature", f.Function+f.Descriptor)
	}
}

// signalInfo reads the forms of the siginfo line:
//
//	si_signo: 11 (SIGSEGV), si_code: 1 (SEGV_MAPERR), si_addr: 0x8
//	si_signo=SIGSEGV: si_errno=0, si_code=1 (SEGV_MAPERR), si_addr=0x8
//	EXCEPTION_ACCESS_VIOLATION (0xc0000005), reading address 0x8
func (r *reader) signalInfo(s string) {
	d := r.dump
	words := strings.FieldsFunc(s, func(c rune) bool { return strings.ContainsRune(" \t:=,;()", c) })
	for i, word := range words {
		after := append(words[i+1:min(i+3, len(words)):min(i+3, len(words))], "", "")
		switch {
		case word == "si_addr", word == "address":
			d.FaultAddress = platform.HexAddress(after[0])
		case word == "si_code" && strings.Contains(after[1], "_") && after[1] == strings.ToUpper(after[1]):
			d.SignalCode = strings.Clone(after[1])
		case d.Signal == "":
			d.Signal = signalName(word, word)
		}
	}
}

// signalName returns the POSIX name for a signal's name or a Windows exception's code.
func signalName(name, code string) string {
	if strings.HasPrefix(name, "SIG") {
		return strings.Clone(name)
	}
	if n, ok := platform.ParseHex(code); ok && len(code) == len("0xc0000005") && n>>31 == 1 {
		return platform.Signal(int(n), "windows")
	}
	return ""
}

// finishHeader decides what kind of failure the header describes.
func (r *reader) finishHeader() {
	h, d := &r.header, r.dump
	name, rest, _ := strings.Cut(h.cause, " (")
	inBrackets, _, _ := strings.Cut(rest, ")")
	detail := strings.Join(h.details, "\n")
	if d.Message == "" {
		d.Message = detail
	}
	if d.Message == "" {
		d.Message = h.cause
	}
	switch {
	case h.outOfMemory, name == "Out of Memory Error":
		d.Event, d.Symptom = native.EventOOM, native.SymptomNativeMemory
	case strings.Contains(detail, "OutOfMemory encountered"), strings.Contains(detail, "java.lang.OutOfMemoryError"):
		d.Event = native.EventOOM
	case strings.Contains(rest, "at pc="):
		if signal := signalName(name, inBrackets); signal != "" {
			d.Signal = signal
		}
		if name == "EXCEPTION_STACK_OVERFLOW" {
			d.Symptom = native.SymptomStackOverflow
		}
	case name == "Internal Error":
		d.Event, d.Assertion = native.EventAssertion, platform.BaseName(inBrackets)
		if len(h.details) > 0 {
			d.Assertion += ": " + h.details[0]
		}
	}
}
