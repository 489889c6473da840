package threaddump

import (
	"slices"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/jvm"
	"github.com/triage/triage/native/internal/openj9/release"
	"github.com/triage/triage/native/internal/platform"
	"github.com/triage/triage/native/internal/text"
)

// How many lines of something else end a dump. HotSpot marks the end of its own,
// so that one can wait longer, as it must where the application logs meanwhile.
const (
	unmarkedGap = 50
	markedGap   = 500
	trailerGap  = 10
)

type reader struct {
	in     *text.Lines
	dump   *native.Dump
	parser jvm.Frames

	threads []*thread
	seen    map[[2]string]bool
	// current is the thread that frames and locks belong to, or nil between threads.
	current *thread
	// frames is the buffer that current's frames grow in.
	frames          []native.Frame
	inSynchronizers bool
	// afterBlank says that the line before was empty, and doubleSpaced that this means nothing.
	afterBlank, doubleSpaced bool
	// bareName is a line of just a name, which is a header if a state follows.
	bareName *string

	summary summary
	// summaryOnly is set for a report of deadlocks without its dump.
	summaryOnly bool

	hasBanner bool
	// ended is set by HotSpot's last line, and sawStates by a line that only Java 6 and later print.
	ended, sawStates bool
	// cutShort says that the last line read was half a frame or header.
	cutShort bool
}

func readText(in *text.Lines) (*native.Dump, error) {
	r := reader{in: in, dump: newDump(), seen: map[[2]string]bool{}}
	in.SetGap(unmarkedGap)
	first := strings.TrimSpace(in.Text())
	switch {
	case bannerStart(first) == 0:
		r.hasBanner = true
		readBanner(r.dump, first)
		readPreamble(r.dump, in)
	case strings.HasPrefix(first, stateLabel):
		above, _ := in.Before(1)
		if r.line(strings.TrimSpace(above)); r.bareName != nil {
			in.ClaimBefore(1)
		} else if r.current == nil {
			r.begin(&thread{})
		}
		r.line(first)
	default:
		if strings.HasPrefix(first, "#") {
			readPreamble(r.dump, in)
		}
		r.line(first)
	}
	for in.Next() {
		line := strings.TrimSpace(in.Text())
		if line == "" {
			r.afterBlank = true
			continue
		}
		verdict := r.line(line)
		if verdict == another {
			break
		}
		if verdict == ours {
			in.Claim()
		}
		r.afterBlank = false
	}
	return r.finish(), nil
}

// A verdict says whose a line is.
type verdict uint8

const (
	unknown verdict = iota
	ours
	// another is the start of the next dump.
	another
)

func (r *reader) line(line string) verdict {
	bareName := r.bareName
	r.bareName = nil
	if r.current != nil && r.stackLine(line) {
		// Within a stack, only a medium that doubles line ends puts an empty line.
		r.doubleSpaced = r.doubleSpaced || r.afterBlank && len(r.frames) > 0 && !r.inSynchronizers
		r.cutShort = false
		return ours
	}
	if t, ok := parseHeader(line); ok {
		return r.begin(t)
	}
	if state, ok := strings.CutPrefix(line, stateLabel); ok {
		if bareName != nil && r.begin(&thread{Walk: native.Walk{Thread: *bareName}, style: styleVisualVM}) == another {
			return another
		}
		if r.sawStates = true; r.current != nil && isState(firstWord(state)) {
			r.current.State = r.in.Intern(firstWord(state))
		}
		return ours
	}
	if bannerStart(line) >= 0 || beginsJSON(line) >= 0 {
		return another
	}
	if r.summaryLine(line) || r.dumpLine(line) {
		return ours
	}
	if name, ok := quoted(line); ok && len(name)+len(`""`) == len(line) {
		r.bareName = new(strings.Clone(name))
		return ours
	}
	r.cutShort = strings.HasPrefix(line, "at ") || strings.HasPrefix(line, `"`) && r.afterBlank
	// Frames that follow other text, or the first line of an exception, are not this thread's.
	if r.afterBlank && !r.doubleSpaced || !r.cutShort && r.in.Foreign() {
		r.endThread()
	}
	return unknown
}

// stackLine reads the lines that belong to the current thread.
func (r *reader) stackLine(line string) bool {
	t := r.current
	if rest, ok := strings.CutPrefix(line, "at "); ok {
		return r.addFrame(rest)
	}
	if rest, ok := strings.CutPrefix(line, "- "); ok {
		t.Frames = r.frames
		return t.lockLine(strings.TrimLeft(rest, " \t"), r.inSynchronizers)
	}
	switch {
	case strings.HasPrefix(line, "Locked ownable synchronizers"), strings.HasPrefix(line, "Number of locked synchronizers"),
		strings.HasPrefix(line, "Locked synchronizers"):
		r.inSynchronizers = true
	case strings.HasPrefix(line, "Carrying virtual thread"):
		t.State = stateWaiting
	case strings.HasPrefix(line, "Mounted virtual thread"):
		name, _ := quoted(line)
		r.begin(&thread{Walk: native.Walk{Thread: name, ID: line[strings.LastIndexByte(line, '#')+1:], Virtual: true}, style: styleVM})
	case line == "...":
		t.Reason = "only the top of the stack was printed"
	case line == "No compile task", strings.HasPrefix(line, "Compiling:"):
	default:
		return t.style == styleJcmd && r.addFrame(line)
	}
	return true
}

func (r *reader) addFrame(s string) bool {
	f, ok := r.parser.Parse(s)
	if ok && !r.inSynchronizers {
		r.frames = append(r.frames, f)
	}
	return ok && !r.inSynchronizers
}

// begin starts a thread, unless that shows that a new dump has begun.
func (r *reader) begin(t *thread) verdict {
	t.Thread, t.ID, t.State = strings.Clone(t.Thread), strings.Clone(t.ID), r.in.Intern(t.State)
	identity := [2]string{t.Thread, t.ID}
	if c := r.current; c != nil && len(r.frames) == 0 && t.ID != "" && identity == [2]string{c.Thread, c.ID} && !r.afterBlank {
		return ours // The line was logged twice.
	}
	otherStyle := len(r.threads) > 0 && (t.style == styleJcmd) != (r.threads[0].style == styleJcmd)
	if !r.summaryOnly && (r.ended || otherStyle || t.ID != "" && r.seen[identity]) || r.summaryOnly && t.ID != "" {
		return another
	}
	r.endThread()
	r.seen[identity], r.cutShort = true, false
	r.threads, r.current = append(r.threads, t), t
	if t.style == styleVM {
		r.dump.Runtime = native.RuntimeHotSpot
		if r.hasBanner {
			r.in.SetGap(markedGap)
		}
	}
	return ours
}

func (r *reader) endThread() {
	if r.current != nil {
		r.current.Frames = nil
		if len(r.frames) > 0 {
			r.current.Frames = slices.Clone(r.frames)
		}
	}
	r.current, r.frames, r.inSynchronizers = nil, r.frames[:0], false
}

// summaryLine reads the reports of deadlocks that follow the threads.
func (r *reader) summaryLine(line string) bool {
	if strings.HasPrefix(line, summaryBanner) {
		r.endThread()
		r.summaryOnly = r.summaryOnly || len(r.threads) == 0
		r.summary.open()
		return true
	}
	if len(r.summary.cycles) == 0 {
		return false
	}
	if r.summary.line(line) {
		return true
	}
	if strings.HasPrefix(line, "Found ") && strings.Contains(line, " deadlock") {
		r.endThread()
		r.summary.inStacks = false
		return true
	}
	if !r.summary.inStacks {
		return false
	}
	name, isName := summaryName(line)
	if isName && r.summaryOnly {
		r.begin(&thread{Walk: native.Walk{Thread: name}, style: styleVM})
	}
	// Otherwise these repeat what the dump has said.
	return isName || strings.HasPrefix(line, "at ") || strings.HasPrefix(line, "- ")
}

// dumpLine reads the lines that are about the whole process.
func (r *reader) dumpLine(line string) bool {
	d := r.dump
	switch {
	case strings.HasPrefix(line, "JNI global ref"):
		r.endThread()
		r.ended = true
		r.in.SetGap(trailerGap)
	case len(r.threads) > 0:
		return false
	case strings.HasPrefix(line, "Threads class SMR"), strings.HasPrefix(line, "_"), strings.HasPrefix(line, "0x"), line == "}":
	case d.Runtime != native.RuntimeOpenJ9:
		return false
	case strings.HasPrefix(line, "JRE "):
		d.OS, d.Arch = platform.OS(line), platform.Arch(line)
		release.Set(d, line)
	case strings.HasPrefix(line, "JCL "):
		_, version, _ := strings.Cut(line, "based on jdk-")
		release.Set(d, version)
	case strings.HasPrefix(line, "OpenJ9 "), strings.HasPrefix(line, "OMR "):
	default:
		return false
	}
	return true
}

func (r *reader) finish() *native.Dump {
	r.endThread()
	d := r.dump
	d.Walks = linkedWalks(r.threads, r.summary.holders(r.threads))
	// A line or two that merely look like a thread's are no dump.
	if !r.hasBanner && d.PID == 0 && !slices.ContainsFunc(r.threads, func(t *thread) bool { return len(t.Frames) > 0 || t.Lock != "" }) {
		return nil
	}
	d.Truncated = r.cutShort && r.in.AtEOF() && !r.ended || r.hasBanner && !r.isWhole()
	return d
}

// isWhole says whether a dump with a banner reached its end, as far as its form can show.
func (r *reader) isWhole() bool {
	switch {
	case len(r.threads) == 0:
		return false
	case r.threads[0].style != styleVM || r.ended:
		return true
	}
	// Before Java 6 there is no last line, but the VM's own threads come last.
	return !r.sawStates && slices.ContainsFunc(r.threads, func(t *thread) bool { return t.Thread == "VM Thread" })
}
