package threaddump

import (
	"cmp"
	"slices"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/jvm"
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
	style   style
	seen    map[[2]string]bool
	// current is the thread that frames and locks belong to, or nil between threads.
	current *thread
	// frames is the buffer that current's frames grow in.
	frames []native.Frame
	// stackEnded says that only current's list of synchronizers can still come.
	stackEnded, inSynchronizers bool
	// listsSynchronizers counts the threads that have such a list.
	listsSynchronizers int
	// afterBlank says that the line before was empty, and doubleSpaced that this means nothing.
	afterBlank, doubleSpaced bool
	// bareName is the name on a line that is a header if a state follows.
	bareName *string

	summary summary
	// summaryOnly is set for a report of deadlocks without its dump.
	summaryOnly bool

	hasBanner bool
	// ended is set by HotSpot's last line, and sawStates by a line that only Java 6 and later print.
	ended, sawStates bool
	// cutShort says that the last line read was half a frame or header.
	cutShort bool
	// tooDeep refuses the dump. It is still read to its end, or the rest would pass for another.
	tooDeep bool
}

func readText(in *text.Lines) (*native.Dump, error) {
	r := reader{in: in, dump: newDump(), seen: map[[2]string]bool{}}
	in.SetGap(unmarkedGap)
	r.firstLine(strings.TrimSpace(in.Text()))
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
	d := r.finish()
	if r.tooDeep {
		return nil, assemble.ErrTooManyFrames
	}
	return d, nil
}

// A verdict says whose a line is.
type verdict uint8

const (
	unknown verdict = iota
	ours
	// another is the start of the next dump.
	another
)

// firstLine reads the line that gave the dump away, and what belongs to it above.
func (r *reader) firstLine(line string) {
	switch {
	case bannerStart(line) == 0:
		r.hasBanner = true
		if strings.HasPrefix(line, hadoopBanner) {
			r.style = styleHadoop
		}
		readBanner(r.dump, line)
		readPreamble(r.dump, r.in)
		return
	case strings.HasPrefix(line, stateLabel):
		for n, header := range r.in.Above(preambleReach) {
			r.bareName = leadingName(header)
			if r.bareName != nil {
				r.in.ClaimBefore(n)
			}
			if header != "" {
				break
			}
		}
	case strings.HasPrefix(line, jconsoleCounts):
		// Only these tell the name and the state above them from prose.
		name, _ := r.in.Before(2)
		state, _ := r.in.Before(1)
		r.style = styleJConsole
		if r.line(strings.TrimSpace(name)) == ours && r.line(strings.TrimSpace(state)) == ours {
			r.in.ClaimBefore(2)
		}
	case strings.HasPrefix(line, "#"):
		readPreamble(r.dump, r.in)
	default:
		// OpenJ9's jcmd prints its version text with no banner.
		for n, header := range r.in.Above(preambleReach) {
			if strings.HasPrefix(header, "JRE ") && r.dump.Runtime == native.RuntimeOpenJ9 || strings.Contains(header, "  - ") {
				if readOpenJ9Version(r.dump, header) {
					r.in.ClaimBefore(n)
				}
			}
		}
	}
	r.line(line)
}

// leadingName returns the quoted name that a line starts with, or nil.
func leadingName(line string) *string {
	if name, ok := quoted(line); ok && line[0] == '"' {
		return new(strings.Clone(name))
	}
	return nil
}

func (r *reader) line(line string) verdict {
	if r.current != nil && r.stackLine(line) {
		// Within a stack, only a medium that doubles line ends puts an empty line.
		r.doubleSpaced = r.doubleSpaced || r.afterBlank && len(r.frames) > 0 && !r.inSynchronizers
		r.cutShort, r.bareName = false, nil
		return ours
	}
	if t, ok := parseHeader(line); ok {
		return r.begin(t)
	}
	if r.style == styleHadoop {
		if t, ok := parseHadoopHeader(line); ok {
			return r.begin(t)
		}
	}
	if name, ok := strings.CutPrefix(line, jconsoleName); ok && r.style == styleJConsole {
		return r.begin(&thread{Walk: native.Walk{Thread: name}, style: styleJConsole})
	}
	if state, ok := strings.CutPrefix(line, stateLabel); ok {
		return r.stateLine(text.FirstWord(state))
	}
	if bannerStart(line) >= 0 || beginsJSON(line) >= 0 {
		return another
	}
	if r.summaryLine(line) || r.dumpLine(line) {
		r.cutShort = false
		return ours
	}
	if name := leadingName(line); name != nil {
		r.bareName = name
	}
	r.cutShort = r.isFragment(line)
	// Frames that follow other text, or the first line of an exception, are not this thread's.
	if r.afterBlank && !r.doubleSpaced || r.in.Foreign() {
		r.stackEnded = true
	}
	return unknown
}

// isFragment says whether a line that could not be read may be the first part of one that could.
func (r *reader) isFragment(line string) bool {
	switch {
	case r.afterBlank && !r.doubleSpaced:
		return line[0] == '"' || line[0] == '#' && strings.Contains(line, ` "`)
	case r.current == nil || r.stackEnded:
		return false
	case strings.HasPrefix(line, "at "), strings.HasPrefix(line, "- "), strings.HasPrefix("at ", line), strings.HasPrefix(stateLabel, line):
		return true
	}
	return r.current.style == styleJcmd && strings.Contains(line, ".") && !strings.Contains(line, " ")
}

// stateLine also starts a thread whose header was only a name, or is of no known form.
func (r *reader) stateLine(state string) verdict {
	if r.bareName != nil || r.current == nil || len(r.frames) > 0 {
		t := &thread{}
		if r.bareName != nil {
			t.Thread = *r.bareName
		}
		if r.begin(t) == another {
			return another
		}
	}
	r.sawStates, r.cutShort = true, !isState(state)
	if isState(state) {
		r.current.State = r.in.Intern(state)
	}
	return ours
}

// stackLine reads the lines that belong to the current thread.
func (r *reader) stackLine(line string) bool {
	t := r.current
	if rest, ok := strings.CutPrefix(line, "at "); ok {
		return r.addFrame(rest)
	}
	if rest, ok := strings.CutPrefix(line, "- "); ok {
		t.Frames = r.frames
		return (r.inSynchronizers || !r.stackEnded) && t.lockLine(strings.TrimLeft(rest, " \t"), r.inSynchronizers)
	}
	switch {
	case strings.HasPrefix(line, "Locked ownable synchronizers"), strings.HasPrefix(line, "Locked synchronizers"):
		r.listsSynchronizers++
		fallthrough
	case strings.HasPrefix(line, "Number of locked synchronizers"):
		r.stackEnded, r.inSynchronizers = true, true
	case strings.HasPrefix(line, "Carrying virtual thread"):
		t.State = assemble.StateWaiting
	case strings.HasPrefix(line, "Mounted virtual thread"):
		name, _ := quoted(line)
		r.begin(&thread{Walk: native.Walk{Thread: name, ID: line[strings.LastIndexByte(line, '#')+1:], Virtual: true}, style: styleVM})
	case line == "..." && !r.stackEnded:
		t.Reason = "only the top of the stack was printed"
	case line == "No compile task", strings.HasPrefix(line, "Compiling:"):
	default:
		omitsAt := t.style == styleJcmd || t.style == styleHadoop || t.style == styleJConsole
		return !r.stackEnded && t.dialectLine(line) || omitsAt && r.addFrame(line)
	}
	return true
}

func (r *reader) addFrame(s string) bool {
	if r.stackEnded {
		return false
	}
	f, ok := r.parser.Parse(s)
	if ok {
		r.frames = assemble.AppendFrame(r.frames, f)
	}
	return ok
}

// begin starts a thread, unless that shows that a new dump has begun.
func (r *reader) begin(t *thread) verdict {
	t.Thread, t.ID, t.State = strings.Clone(t.Thread), strings.Clone(t.ID), r.in.Intern(t.State)
	identity := [2]string{t.Thread, t.ID}
	if c := r.current; c != nil && len(r.frames) == 0 && t.ID != "" && identity == [2]string{c.Thread, c.ID} && !r.afterBlank {
		return ours // The line was logged twice.
	}
	// IntelliJ lists the coroutines after the threads.
	otherStyle := t.style != 0 && r.style != 0 && t.style != r.style && t.style != styleCoroutine
	// Without ids, names may repeat; but the first one comes again only with the next dump.
	repeats := r.seen[identity] && (t.ID != "" || t.style == styleVM && t.Thread == r.threads[0].Thread)
	if !r.summaryOnly && (r.ended || otherStyle || repeats) || r.summaryOnly && t.ID != "" {
		return another
	}
	r.endThread()
	r.seen[identity], r.cutShort, r.bareName = true, false, nil
	r.style = cmp.Or(r.style, t.style)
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
		r.tooDeep = r.tooDeep || len(r.frames) > assemble.MaxFrames
		if len(r.frames) > 0 && !r.tooDeep {
			r.current.Frames = slices.Clone(r.frames)
		}
	}
	r.current, r.frames, r.stackEnded, r.inSynchronizers = nil, r.frames[:0], false, false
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
	switch {
	case strings.HasPrefix(line, "JNI global ref"):
		r.endThread()
		r.ended = true
		r.in.SetGap(trailerGap)
	case len(r.threads) > 0:
		return false
	case strings.HasPrefix(line, "Threads class SMR"), strings.HasPrefix(line, "_"), strings.HasPrefix(line, "0x"), line == "}":
	default:
		return r.dump.Runtime == native.RuntimeOpenJ9 && readOpenJ9Version(r.dump, line)
	}
	return true
}

func (r *reader) finish() *native.Dump {
	// Where every other thread ends in its synchronizers, so must the last.
	lacksList := r.style != styleVM && len(r.threads) > 2 && r.listsSynchronizers == len(r.threads)-1 && !r.inSynchronizers
	r.endThread()
	d := r.dump
	d.Walks = linkedWalks(r.threads, r.summary.holders(r.threads))
	// A line or two that merely look like a thread's are no dump.
	vouchedFor := d.PID != 0 || r.hasBanner && (len(r.threads) > 0 || d.Version != "" || d.Time != "")
	if !vouchedFor && !slices.ContainsFunc(r.threads, func(t *thread) bool { return len(t.Frames) > 0 || t.Lock != "" }) {
		return nil
	}
	d.Truncated = (r.cutShort || lacksList) && r.in.AtEOF() && !r.ended || r.hasBanner && !r.isWhole()
	return d
}

// isWhole says whether a dump with a banner reached its end, as far as its form can show.
func (r *reader) isWhole() bool {
	switch {
	case len(r.threads) == 0:
		return r.ended
	case r.style != styleVM || r.ended:
		return true
	}
	// Before Java 6 there is no last line, but the VM's own threads come last.
	return !r.sawStates && slices.ContainsFunc(r.threads, func(t *thread) bool { return t.Thread == "VM Thread" })
}
