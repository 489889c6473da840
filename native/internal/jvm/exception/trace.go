package exception

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/jvm"
	"github.com/triage/triage/native/internal/text"
)

const (
	// maxMessage is the length at which a message is cut.
	maxMessage = 64 << 10
	// maxExceptions is how many causes and suppressed exceptions of one trace are kept.
	maxExceptions = 10_000
	// Elided frames are restored up to freeRestored, plus restoredPerPrinted for
	// each printed one: a line such as "... 1000 more" is short.
	freeRestored       = 50_000
	restoredPerPrinted = 8
)

// unnamedFrame is what OpenJ9 prints for a frame that it could not resolve.
const unnamedFrame = "<unknown class>.<unknown method>"

const webLogicCut = "Truncated. see log file for complete stacktrace"

// A node is one exception of a trace.
type node struct {
	header
	more []byte
	// frames are shared with other traces, and so must not be changed.
	frames []*native.Frame
	// few is room for a short stack.
	few [6]*native.Frame
	// parent is the exception that this one is the cause of, or was suppressed by.
	parent int
	// elided is how many frames it shares with its parent.
	elided int
	// suppressed marks a suppressed exception, and its causes.
	suppressed bool
	// end says whether more frames can follow.
	end text.StackEnd
}

func (n *node) continueMessage(line string) {
	if len(n.more) < maxMessage {
		n.garbled = n.garbled || isSpliced(strings.TrimSpace(line))
		n.more = append(append(n.more, '\n'), line[:min(len(line), maxMessage)]...)
	}
}

// continueQuoted is continueMessage for a line that is known not to be garbled.
func (n *node) continueQuoted(line string) {
	garbled := n.garbled
	n.continueMessage(line)
	n.garbled = garbled
}

// inMessage reports whether nothing of the node's stack has been read.
func (n *node) inMessage() bool { return len(n.frames) == 0 && n.end != text.StackEnded }

// fullMessage returns a copy of the message with its further lines.
func (n *node) fullMessage() string { return strings.Clone(n.joinedMessage()) }

// joinedMessage is fullMessage, but may be a part of the input.
func (n *node) joinedMessage() string {
	message := strings.TrimSpace(n.message[:min(len(n.message), maxMessage+1)] + string(n.more))
	if len(message) > maxMessage {
		message = strings.ToValidUTF8(message[:maxMessage], "") + "…"
	}
	return message
}

// A trace is the state of reading one, from its first frame on.
type trace struct {
	in     *text.Lines
	result *native.Dump
	known  *knownFrames
	nodes  []*node
	// current is the node that frames go to.
	current int
	// above is how many lines the header is above the first frame.
	above      int
	unindented bool
	// bare says that frames come without "at", and flat that the parts of one line are being read.
	bare, flat bool
	// quote is the one that may be open, and closed says that a line has ended it.
	quote  *quote
	closed bool
	// strays counts the lines since the last one that was understood.
	strays int
	// afterFrame says that the current line was taken as a frame.
	afterFrame bool
	printed    int
	truncated  bool
	// garbled says that a line among the frames was spliced, and strayGarbled that one of the strays was.
	garbled, strayGarbled bool
}

// read takes in lines, from the current one, until the trace ends.
func (t *trace) read() {
	in := t.in
	in.SetGap(frameGap)
	for more := true; more; more = in.Next() {
		if !t.take(in.Text()) {
			t.truncated = false
			return
		}
		t.takeKnownFrames()
	}
	t.truncated = in.AtEOF() && (t.truncated || t.nodes[t.current].inMessage() && len(t.nodes[0].frames) > 0)
}

// take reads one line, and reports whether the trace may go on.
func (t *trace) take(raw string) bool {
	n, line := t.nodes[t.current], strings.TrimSpace(raw)
	rest, isFrame := cutFrame(line)
	if isFrame || t.bare && strings.Contains(line, "(") {
		if _, after, _ := strings.Cut(rest, ")"); !t.flat && goesOn(after) {
			if lines := unflatten(line); lines != nil {
				t.in.Claim()
				return t.takeAll(lines)
			}
		}
		if f, ok := t.known.parse(raw, rest); ok {
			return t.takeFrame(f, raw, rest)
		}
	}
	t.quote.add(raw)
	t.truncated = isFrame && !strings.Contains(rest, ")") && !strings.Contains(rest, " ")
	inMessage := n.inMessage()
	if count, after, ok := cutElision(line); ok {
		if n.elided == 0 {
			n.elided, n.end = count, text.StackEnded
			t.claim(frameGap)
		}
		return after == "" || t.flat || t.takeAll(unflatten(line))
	}
	switch {
	case line == "at":
		t.bare = t.bare || !t.isGarbled() // A mail program has wrapped the lines.
		return true
	case !inMessage && t.strays == 0 && closesQuote(line):
		t.closed = true
		return true
	case !inMessage && (line == "" || line == "..." || line == webLogicCut):
		t.closed = t.closed || t.quote != nil && t.quote.ownLine
		return true
	}
	return t.takeText(raw, line)
}

func (t *trace) takeFrame(f *native.Frame, raw, rest string) bool {
	t.quote.add(raw)
	switch n := t.nodes[t.current]; {
	case (t.closed && t.strays == 0 || t.outdents(raw)) && t.closeQuote():
	case n.elided > 0:
		return false
	case len(n.frames) == 0:
		t.openQuote(raw)
		if t.quote != nil && len(t.quote.lines) == 0 {
			t.quote.add(raw)
		}
	case t.in.BeginsAnotherTrace(n.end) && (!t.isGarbled() || n.end != text.StackOpen):
		return false
	}
	n := t.nodes[t.current]
	if n.frames == nil {
		n.frames = n.few[:0]
	}
	if t.printed <= assemble.MaxFrames {
		n.frames = append(n.frames, f)
	}
	n.end = endOf(f)
	t.printed++
	t.claim(frameGap)
	t.afterFrame = !t.flat
	// A writer that broke off may have left the next trace's header on this line.
	_, after, _ := strings.Cut(rest, ")")
	if after == "" {
		return true
	}
	t.garbled = t.garbled || after[0] != ' ' && (isSpliced("at "+rest) || findEmbedded(after) >= 0)
	return findEmbedded(after) < 0
}

func endOf(f *native.Frame) text.StackEnd {
	if f.Type == native.FrameThreadStart || f.Method == "main" {
		return text.StackEnded
	}
	return text.StackOpen
}

// takeText reads a line that is no part of a stack.
func (t *trace) takeText(raw, line string) bool {
	n := t.nodes[t.current]
	inMessage := n.inMessage()
	h, isHeader := parseHeader(raw)
	switch {
	case isHeader && h.role != roleTop && (!h.embedded || t.strays == 0 && len(n.more) == 0):
		if !inMessage && t.strays > 0 && !t.isGarbled() && t.in.BeginsAnotherTrace(text.StackOpen) {
			return false
		}
		h.spliced = isSpliced(line)
		if lines := unflatten(line); lines != nil && !t.flat && len(lines) > 2 {
			t.in.Claim()
			return t.takeAll(lines)
		}
		t.add(h)
		return true
	case (!inMessage || n.suppressed) && strings.HasPrefix(line, jenkinsSuppressed) && t.wrapperFollows():
		h = header{role: roleSuppressed, indent: h.indent + tabWidth}
		h.setText(line[len(jenkinsSuppressed):])
		t.add(h)
		return true
	case inMessage && t.in.Stray() && !isHeader:
		return !t.in.Foreign()
	case inMessage && n.class == "" && n.message == "" && !h.unhandled:
		n.setText(line) // It was put on the line after its caption.
		n.spliced = isSpliced(line)
	case isHeader && (!inMessage || h.unhandled || text.IsLogRecord(line)), isThreadLine(line), !inMessage && isHeading(line):
		return false
	case n.suppressed && (line == "Original Stack Trace:" || line == "Stack trace:"):
		// Reactor moves an exception's frames into a suppressed one, and may leave a copy of the first.
		n.end, t.current = text.StackEnded, n.parent
		t.dropRepeatedTop(t.nodes[n.parent])
	case inMessage && !text.IsLogRecord(line):
		n.continueMessage(raw)
		// Reactor lists places here, which are no stack that was left unread.
		if n.suppressed && findFrame(line) >= 0 {
			t.in.Claim()
		}
		return t.flat || !t.in.Foreign()
	default:
		t.strays++
		t.strayGarbled = t.strayGarbled || isSpliced(line)
		return t.flat || !t.in.Foreign()
	}
	t.claim(messageGap)
	return true
}

// jenkinsSuppressed stands above the exception that suppressed it, and so may also begin the next trace.
const jenkinsSuppressed = "Also: "

// wrapperFollows reports whether the first line below that is no part of a suppressed exception goes on with this trace.
func (t *trace) wrapperFollows() bool {
	for i, line := range t.in.Ahead(messageGap) {
		if line = strings.TrimSpace(line); i > 0 && !strings.HasPrefix(line, "at ") && !strings.HasPrefix(line, jenkinsSuppressed) {
			role, _, ok := cutCaption(line)
			return ok && role == roleWrapper
		}
	}
	return false
}

// dropRepeatedTop forgets the node's frames if the next line starts them again.
func (t *trace) dropRepeatedTop(n *node) {
	rest, _ := cutFrame(t.in.Below())
	if f, ok := jvm.ParseFrame(rest); ok && len(n.frames) > 0 && f == *n.frames[0] {
		n.frames = nil
	}
}

func (t *trace) claim(gap int) {
	t.in.Claim()
	t.in.SetGap(gap)
	t.strays, t.truncated, t.closed, t.garbled = 0, false, false, t.garbled || t.strayGarbled
}

// add starts a cause or a suppressed exception.
func (t *trace) add(h header) {
	t.claim(messageGap)
	// The parent is the latest exception that is not indented deeper than its child allows.
	parent := t.current
	for n := t.nodes[parent]; n.suppressed; n = t.nodes[parent] {
		if !t.unindented && (n.indent < h.indent || n.indent == h.indent && h.role != roleSuppressed) {
			break
		}
		parent = n.parent
	}
	if h.role == roleSibling {
		h.role, parent = roleSuppressed, 0
	}
	if strings.Contains(h.message, "[CIRCULAR REFERENCE") && h.class == "" {
		t.nodes[t.current].end = text.StackEnded
		return
	}
	if len(t.nodes) == maxExceptions {
		// The last is replaced, so that the root cause is still the real one.
		assemble.Problem(t.result, fmt.Sprintf("the trace has more than %d exceptions; some were left out", maxExceptions))
		if parent == len(t.nodes)-1 {
			parent = t.nodes[parent].parent
		}
		t.nodes = t.nodes[:len(t.nodes)-1]
	}
	t.current = len(t.nodes)
	t.nodes = append(t.nodes, &node{header: h, parent: parent, suppressed: h.role == roleSuppressed || t.nodes[parent].suppressed})
}

// chain returns the exception that was thrown and its causes, root cause last.
func (t *trace) chain() []*node {
	for _, n := range t.nodes {
		if len(n.frames) == 0 && n.elided == 0 {
			n.more = nil // With no frames below them, the lines were the log's.
		}
	}
	if len(t.nodes) == 1 {
		return t.nodes
	}
	chain := slices.DeleteFunc(slices.Clone(t.nodes), func(n *node) bool { return n.suppressed })
	if chain[len(chain)-1].role == roleWrapper {
		slices.Reverse(chain)
	}
	return chain
}

// restoreElided gives each exception the frames that it shares with its parent.
func (t *trace) restoreElided(chain []*node) {
	allowance := min(freeRestored+restoredPerPrinted*t.printed, assemble.MaxFrames-t.printed)
	restore := func(n, parent *node) {
		shared := parent.frames[max(0, len(parent.frames)-n.elided):]
		if len(shared) > allowance {
			assemble.Problem(t.result, "too many frames were elided to restore them all")
			return
		}
		n.frames, allowance = append(n.frames, shared...), allowance-len(shared)
	}
	for i := 1; i < len(chain); i++ {
		restore(chain[i], chain[i-1])
	}
	for _, n := range t.nodes {
		if n.suppressed {
			restore(n, t.nodes[n.parent])
		}
	}
}

// cutFrame returns what follows the "at" of a line that may be a frame, or else the line.
func cutFrame(line string) (string, bool) {
	for line != "" && isBlank(line[0]) {
		line = line[1:]
	}
	if len(line) > len("at ") && line[0] == 'a' && line[1] == 't' && isBlank(line[2]) {
		return line[len("at "):], true
	}
	return line, false
}

// cutElision reads "... 12 more", or a logger's wording of it, at the start of a line.
func cutElision(line string) (count int, after string, ok bool) {
	rest := strings.TrimPrefix(strings.TrimPrefix(line, "..."), "…")
	if len(rest) == len(line) {
		return 0, "", false
	}
	number, words, _ := strings.Cut(strings.TrimSpace(rest), " ")
	count, err := strconv.Atoi(number)
	if after, ok = strings.CutPrefix(words, "more"); !ok {
		after, ok = strings.CutPrefix(words, "common frames omitted")
	}
	return count, line[len(strings.TrimRight(line, " \t"))-len(after):], ok && err == nil && count >= 0
}
