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

// A node is one exception of a trace.
type node struct {
	header
	more   []byte
	frames []native.Frame
	// parent is the exception that this one is the cause of, or was suppressed by.
	parent int
	// elided is how many frames it shares with its parent.
	elided int
	// suppressed marks a suppressed exception, and its causes.
	suppressed bool
	atBottom   bool
}

func (n *node) continueMessage(line string) {
	if len(n.more) < maxMessage {
		n.garbled = n.garbled || isSpliced(strings.TrimSpace(line))
		n.more = append(append(n.more, '\n'), line[:min(len(line), maxMessage)]...)
	}
}

// fullMessage returns a copy of the message with its further lines.
func (n *node) fullMessage() string {
	message := strings.TrimSpace(n.message[:min(len(n.message), maxMessage+1)] + string(n.more))
	if len(message) > maxMessage {
		message = strings.ToValidUTF8(message[:maxMessage], "") + "…"
	}
	return strings.Clone(message)
}

// A trace is the state of reading one, from its first frame on.
type trace struct {
	in     *text.Lines
	result *native.Dump
	parser jvm.Frames
	nodes  []*node
	// current is the node that frames go to.
	current    int
	unindented bool
	// strays counts the lines since the last one that was understood.
	strays    int
	printed   int
	truncated bool
	// garbled says that a line among the frames was spliced, and strayGarbled that one of the strays was.
	garbled, strayGarbled bool
}

func (t *trace) read() {
	in := t.in
	in.SetGap(frameGap)
	for more := true; more; more = in.Next() {
		line := strings.TrimSpace(in.Text())
		if line == "" && len(t.nodes[t.current].frames) > 0 {
			continue
		}
		if !t.take(line) {
			t.truncated = false
			return
		}
	}
	last := t.nodes[t.current]
	t.truncated = in.AtEOF() && (t.truncated || len(last.frames) == 0 && last.elided == 0 && !last.atBottom && len(t.nodes[0].frames) > 0)
}

// take reads one line, and reports whether the trace may go on.
func (t *trace) take(line string) bool {
	n := t.nodes[t.current]
	rest, isFrame := cutFrame(line)
	if isFrame {
		if f, ok := t.parse(rest); ok {
			// After the bottom of a stack and other text, a frame is another trace's.
			if n.atBottom && t.strays > 0 || n.elided > 0 {
				return false
			}
			n.frames = assemble.AppendFrame(n.frames, f)
			n.atBottom = f.Type == native.FrameThreadStart || f.Method == "main"
			t.printed++
			t.claim(frameGap)
			// A writer that broke off may have left the next trace's header on this line.
			_, after, _ := strings.Cut(rest, ")")
			t.garbled = t.garbled || after != "" && after[0] != ' ' && (isSpliced(line) || findEmbedded(after) >= 0)
			return findEmbedded(after) < 0
		}
	}
	t.truncated = isFrame && !strings.Contains(rest, ")") && !strings.Contains(rest, " ")
	if count, ok := parseElision(line); ok {
		if n.elided == 0 {
			n.elided, n.atBottom = count, true
			t.claim(frameGap)
		}
		return true
	}
	inMessage := len(n.frames) == 0 && !n.atBottom
	h, isHeader := parseHeader(t.in.Text())
	switch {
	case isHeader && h.role != roleTop:
		h.spliced = isSpliced(line)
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
		// Reactor moves most of an exception's frames into a suppressed one.
		n.atBottom, t.current = true, n.parent
	case inMessage && !text.IsLogRecord(line):
		n.continueMessage(t.in.Text())
		return !t.in.Foreign()
	default:
		t.strays++
		t.strayGarbled = t.strayGarbled || isSpliced(line)
		return !t.in.Foreign()
	}
	t.claim(messageGap)
	return true
}

func (t *trace) claim(gap int) {
	t.in.Claim()
	t.in.SetGap(gap)
	t.strays, t.truncated, t.garbled = 0, false, t.garbled || t.strayGarbled
}

// parse remembers frames only in a stack deep enough to be a recursion.
func (t *trace) parse(s string) (native.Frame, bool) {
	const deep = 200
	if strings.HasPrefix(s, unnamedFrame) {
		return native.Frame{}, true
	}
	if t.printed < deep {
		return jvm.ParseFrame(s)
	}
	return t.parser.Parse(s)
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
	if strings.Contains(h.message, "[CIRCULAR REFERENCE") && h.class == "" {
		t.nodes[t.current].atBottom = true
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
	var chain []*node
	for _, n := range t.nodes {
		if len(n.frames) == 0 && n.elided == 0 {
			n.more = nil // With no frames below them, the lines were the log's.
		}
		if !n.suppressed {
			chain = append(chain, n)
		}
	}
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

// cutFrame returns what follows the "at" of a line that may be a frame.
func cutFrame(line string) (string, bool) {
	return strings.CutPrefix(strings.TrimLeft(line, " \t"), "at ")
}

// parseElision reads "... 12 more", or a logger's wording of it.
func parseElision(line string) (int, bool) {
	rest := strings.TrimPrefix(strings.TrimPrefix(line, "..."), "…")
	if rest == line {
		return 0, false
	}
	number, words, _ := strings.Cut(strings.TrimSpace(rest), " ")
	count, err := strconv.Atoi(number)
	return count, err == nil && count >= 0 && (strings.HasPrefix(words, "more") || strings.HasPrefix(words, "common frames omitted"))
}
