package console

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/dotnet/clr"
	"github.com/triage/triage/native/internal/platform"
	"github.com/triage/triage/native/internal/text"
)

const (
	// maxExceptions is the most exceptions in one trace. Later ones are dropped, and the dump says so.
	maxExceptions = 10_000
	// messageGap is how many lines a message can have before its first frame.
	messageGap = 100
	// frameGap is how many other lines can come between two frames.
	frameGap = 12
)

// A chain is an exception and its inner ones, outermost first. They are printed
// in that order, and then their frames in the reverse.
type chain struct {
	links []native.Cause
	// current is the link that the next frame belongs to.
	current int
	// unmarked lists the links whose type prints no mark at the end of its inner exception.
	unmarked []int
	// repeated marks .NET Framework's "#0", which prints an aggregate's first exception again.
	repeated bool
}

// A trace is one exception with all that it holds, or the stack of a fatal error.
type trace struct {
	*reader
	// chains has the exception's own, then each aggregate's member that is open.
	chains []chain
	others []native.Cause
	count  int

	// word is the trace's "at", and indent that of its frames.
	word   string
	indent int
	// inMessage says that no frame has followed the last header. pending has the lines since,
	// which are the message's only if one does.
	inMessage bool
	pending   []byte
	// repeat is the count of the folded block that is open, and rules how many of its two rules have been seen.
	repeat, rules int
	anyFrame      bool
	// cutShort says that the last frame was only the start of one.
	cutShort bool
}

// newTrace starts a trace with one exception, as yet without a name.
func (r *reader) newTrace() *trace {
	r.in.SetGap(messageGap)
	return &trace{reader: r, chains: []chain{{links: make([]native.Cause, 1)}}, inMessage: true}
}

func (t *trace) chain() *chain { return &t.chains[len(t.chains)-1] }

// outer is the exception that the trace is about.
func (t *trace) outer() *native.Cause { return &t.chains[0].links[0] }

func (t *trace) last() *native.Cause {
	c := t.chain()
	return &c.links[len(c.links)-1]
}

// setHeader names the newest link.
func (t *trace) setHeader(h header) {
	for {
		t.last().Type = clr.TypeName(t.in.Intern(h.name))
		if code, ok := platform.ParseHex(h.code); ok && strings.HasPrefix(h.code, "0x") && t.count == 0 {
			clr.SetHResult(t.dump, code)
		}
		if c := t.chain(); h.printsNoMark() {
			c.unmarked = append(c.unmarked, len(c.links)-1)
		}
		// .NET Framework puts an inner exception on the same line.
		message, inner, found := cutInner(h.message)
		t.last().Message = t.in.Intern(clr.Clip(message))
		t.inMessage, t.pending = true, t.pending[:0]
		t.in.SetGap(messageGap)
		if !found || !t.addLink() {
			return
		}
		h = inner
	}
}

func cutInner(line string) (message string, inner header, found bool) {
	for from := 0; ; {
		i := strings.Index(line[from:], arrow+" ")
		if i < 0 {
			return line, header{}, false
		}
		i += from
		from = i + len(arrow)
		const longestType = 1024
		rest := line[from+1:]
		if h, ok := parseHeader(rest[:min(len(rest), longestType)]); ok && (h.qualified() || h.namedException()) {
			h, _ = parseHeader(rest)
			return strings.TrimRight(line[:i], " "), h, true
		}
	}
}

func (t *trace) roomForException() bool {
	t.count++
	if t.count < maxExceptions {
		return true
	}
	t.dump.Truncated = true
	assemble.Problem(t.dump, "the trace has more than "+strconv.Itoa(maxExceptions)+" exceptions; the rest were dropped")
	return false
}

func (t *trace) addLink() bool {
	if !t.roomForException() {
		return false
	}
	c := t.chain()
	c.links = append(c.links, native.Cause{})
	c.current = len(c.links) - 1
	return true
}

// read takes in lines until the trace ends, and leaves the next line unread.
func (t *trace) read() {
	for t.in.Next() {
		raw := t.in.Text()
		line := trimLine(raw)
		switch {
		case t.beginsAnother(line):
			t.in.Back()
			return
		case t.take(line, len(raw)-len(strings.TrimLeft(raw, " \t"))):
			t.in.Claim()
		case t.endsAt(line):
			t.in.Back()
			return
		case text.IsLogRecord(line):
		case t.inMessage:
			t.continueMessage(line)
		case line != "":
			t.cutShort = t.word != "" && (line == t.word || strings.HasPrefix(line, t.word+" "))
		}
	}
}

// beginsAnother reports whether the line is the first frame of the next trace.
func (t *trace) beginsAnother(line string) bool {
	if t.inMessage || !t.in.BeginsAnotherTrace(text.StackMayEnd) {
		return false
	}
	_, isFrame := parseFrame(line)
	return isFrame
}

func (t *trace) endsAt(line string) bool {
	if _, at := findBanner(line); at >= 0 || isCreatedump(line) || findEventLog(line) >= 0 {
		return true
	}
	if t.inEventLog && isExceptionInfo(line) && (!t.inMessage || t.last().Message == "" && len(t.pending) <= 1) {
		return true
	}
	// A runtime's report of a failure comes in one piece, so a header before its frames is in the message.
	// A program that could not be loaded has no frames to wait for.
	if !t.inMessage || !t.announced || isLoadFailure(t.outer().Type) && t.count == 0 && text.FindType(line) == 0 {
		if _, at := findHeader(line, (*header).certain); at >= 0 {
			return true
		}
	}
	return t.in.Foreign()
}

func (t *trace) continueMessage(line string) {
	// A message of several lines can end in the next exception's header.
	if message, inner, found := cutInner(line); found {
		t.addPending(message)
		t.endMessage()
		if t.addLink() {
			t.setHeader(inner)
		}
		t.in.Claim()
		return
	}
	// These label the frames in a test runner's output and in the Event Log.
	label, value, _ := cutLabel(line)
	translated := t.inEventLog && value == "" && isWord(strings.TrimRight(label, " \u00a0"))
	if !translated && line != "Stack Trace:" && line != "StackTrace:" && line != "Stack:" && line != "Server stack trace:" {
		t.addPending(line)
	}
}

func (t *trace) addPending(line string) {
	if len(t.pending) < clr.MaxMessage {
		t.pending = append(append(t.pending, '\n'), clr.Clip(line)...)
	}
}

func (t *trace) endMessage() {
	if t.inMessage && len(t.pending) > 0 {
		t.last().Message = clr.Clip(strings.TrimSpace(t.last().Message + string(t.pending)))
	}
	t.inMessage, t.pending = false, t.pending[:0]
	t.in.SetGap(frameGap)
}

// take reports whether the line is part of the trace.
func (t *trace) take(line string, indent int) bool {
	// An aggregate closes each member on that member's last line.
	closed := 0
	for strings.HasSuffix(line, "<---") {
		line = line[:len(line)-len("<---")]
		closed++
	}
	taken := t.takeFrame(line, indent) || t.takeInner(line) || t.takeLink(line) || t.takeMark(line, indent) || t.takeFold(line)
	closed = min(closed, len(t.chains)-1)
	if closed > 0 && !taken && t.inMessage {
		t.addPending(line)
	}
	for range closed {
		t.endMessage()
		t.closeMember()
	}
	return taken || closed > 0
}

func (t *trace) takeFrame(line string, indent int) bool {
	f, ok := parseFrame(line)
	if !ok || t.word != "" && f.word != t.word && f.word != "at" && f.line == 0 {
		return false
	}
	// A message can have a line such as "Call Foo.Bar() first".
	if t.word == "" && f.word != "at" && f.line == 0 && (f.tail != "" || !strings.Contains(f.method, ".")) {
		return false
	}
	t.endMessage()
	if t.word == "" {
		t.word = t.in.Intern(f.word)
	}
	t.indent, t.anyFrame = indent, true
	frame := f.frame(t.in.Intern)
	frame.Repeat = t.repeat
	t.cutShort = strings.HasPrefix(f.tail, " in") && !strings.Contains(f.tail[min(len(f.tail), len(" in C:")):], ":")
	c := t.chain()
	c.links[c.current].Frames = t.budget.Append(t.dump, c.links[c.current].Frames, frame)
	return true
}

// takeInner reads " ---> Type: message" and an aggregate's " ---> (Inner Exception #1) Type: message".
// Test runners use more dashes, and print the outer exception's frames first.
func (t *trace) takeInner(line string) bool {
	rest := strings.TrimLeft(line, "-")
	dashes := len(line) - len(rest)
	if dashes < len(arrow)-1 {
		return false
	}
	rest = strings.TrimSpace(strings.TrimPrefix(rest, ">"))
	label, member, isMember := "", rest, strings.HasPrefix(rest, "(")
	if isMember {
		label, member, _ = strings.Cut(rest, ") ")
	}
	h, ok := parseHeader(member)
	isType := ok && (h.qualified() || h.namedException() || h.plain() && strings.HasPrefix(line, arrow))
	if !isType || !isMember && !t.inMessage {
		return false
	}
	t.endMessage()
	current := t.chain().current
	switch {
	case isMember && t.roomForException():
		repeated := t.chain().repeated || strings.HasSuffix(label, "#0") && len(t.chain().links) > 1
		t.chains = append(t.chains, chain{links: make([]native.Cause, 1), repeated: repeated})
		t.setHeader(h)
	case !isMember && t.addLink():
		t.setHeader(h)
		if !strings.HasPrefix(line, arrow) {
			t.chain().current = current
		}
	}
	return true
}

// takeLink reads the lines with which Application Insights starts an inner exception,
// and Unity an outer one, below the frames of the other.
func (t *trace) takeLink(line string) bool {
	if rest, ok := strings.CutPrefix(line, "Inner exception "); ok && strings.Contains(rest, " handled at ") && t.addLink() {
		t.setHeader(header{name: text.FirstWord(rest)})
		return true
	}
	rest, ok := strings.CutPrefix(line, "Rethrow as ")
	if !ok {
		return false
	}
	h, ok := parseHeader(rest)
	c := t.chain()
	if !ok || len(c.links) >= maxNameless {
		return false
	}
	c.links = slices.Insert(c.links, 0, native.Cause{Type: clr.TypeName(t.in.Intern(h.name)), Message: t.in.Intern(clr.Clip(h.message))})
	c.current, c.unmarked = 0, nil
	return true
}

// settle makes up for missing marks. Frames are counted from the innermost exception,
// so each missing one has left those outside it one link too far in.
func (c *chain) settle() {
	for _, outer := range slices.Backward(c.unmarked) {
		if c.current == 0 || outer+1 < c.current || outer+1 == len(c.links) {
			continue
		}
		for i := c.current; i <= outer+1; i++ {
			c.links[i-1].Frames, c.links[i].Frames = c.links[i].Frames, nil
		}
		c.current--
	}
	c.unmarked = nil
}

func (t *trace) closeMember() {
	t.chain().settle()
	if c := t.chain(); !c.repeated {
		t.others = append(t.others, c.links...)
	}
	t.chains = t.chains[:len(t.chains)-1]
}

func (t *trace) takeMark(line string, indent int) bool {
	if t.inEventLog && line == "The remainder of the message was truncated." {
		t.dump.Truncated = true
		return true
	}
	// Remoting and NUnit put these between the parts of one stack.
	if !t.inMessage && (strings.HasPrefix(line, "Exception rethrown at [") || line == "--TearDown") {
		return true
	}
	c := t.chain()
	if c.current+1 < len(c.links) && announcesInner(line, c.links[c.current+1].Type) {
		t.endMessage()
		c.current++
		return true
	}
	if !isMark(line) {
		return false
	}
	t.endMessage()
	// The runtime indents the end of an inner exception like a frame, and does not indent a rethrow.
	if marksRethrow(line) || t.anyFrame && indent < t.indent && !strings.Contains(line, "inner exception") {
		return true
	}
	if c.current > 0 {
		c.current--
	} else if t.headerMissing && len(c.links) < maxNameless {
		c.links = slices.Insert(c.links, 0, native.Cause{})
	}
	return true
}

// maxNameless bounds the outer exceptions that are made up for a trace whose first lines are missing.
const maxNameless = 100

// announcesInner knows xUnit's and NUnit's lines above an inner exception's frames.
func announcesInner(line, innerType string) bool {
	name, ok := strings.CutPrefix(line, "--")
	return ok && (strings.HasPrefix(name, "--- Inner Stack Trace") || name != "" && strings.HasSuffix(innerType, "."+name))
}

// takeFold reads "Repeated 16262 times:" and the two rules around the frames that it counts.
func (t *trace) takeFold(line string) bool {
	if t.repeat > 0 && strings.HasPrefix(line, "-----") && strings.Trim(line, "-") == "" {
		t.rules++
		if t.rules == 2 {
			t.repeat = 0
		}
		return true
	}
	rest, ok := strings.CutSuffix(line, " times:")
	word, number, _ := strings.Cut(rest, " ")
	if !ok || word != "Repeat" && word != "Repeated" {
		return false
	}
	n, err := strconv.Atoi(number)
	if err != nil || n < 1 {
		return false
	}
	t.endMessage()
	t.repeat, t.rules = min(n, math.MaxInt32), 0
	return true
}

// links ends the trace, and returns its exceptions, outermost first.
func (t *trace) links() []native.Cause {
	if len(t.outer().Frames) == 0 {
		t.chains[0].settle()
	}
	outerFramesMissing := t.chains[0].current > 0 && len(t.outer().Frames) == 0
	if t.in.AtEOF() && (t.cutShort || t.repeat > 0 || len(t.chains) > 1 || outerFramesMissing) {
		t.dump.Truncated = true
	}
	for len(t.chains) > 1 {
		t.closeMember()
	}
	return t.chains[0].links
}

// walk ends the trace, and returns it as the walk of the thread that failed.
func (t *trace) walk() native.Walk {
	return newWalk(t.links(), t.others)
}

func newWalk(links, others []native.Cause) native.Walk {
	w := native.Walk{
		Failing: true, ResultSource: native.SourceInferred, Suppressed: others,
		Exception: native.Exception{Type: links[0].Type, Message: links[0].Message}, Frames: links[0].Frames,
	}
	if len(links) > 1 {
		w.Causes = links[1:]
	}
	clr.TypeByPosition(w.Frames)
	return w
}
