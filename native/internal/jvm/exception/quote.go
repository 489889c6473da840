package exception

import (
	"strings"
)

// A message can quote a whole trace, as those of assertion libraries and of Spark do.
// That shows only when the quote closes and the exception's own frames follow, so the
// lines below a message that names another exception are kept until then.

// A quote is the lines below the message of a node.
type quote struct {
	node int
	// class is the exception that the message names.
	class string
	lines []string
	// ownLine says that the class is on a further line of the message.
	ownLine bool
	// shallow says that the message names none, but its first frame has less indent than the VM prints.
	shallow bool
}

// maxQuoted is the most lines that are kept of a quote.
const maxQuoted = 1000

// openQuote is called at a node's first frame.
func (t *trace) openQuote(frame string) {
	n := t.nodes[t.current]
	// The outer quote holds this exception, unless this is the cause that its message spoke of.
	if t.quote != nil && !t.quote.shallow && t.quote.class != n.class {
		return
	}
	t.quote = nil
	if indent := indentOf(frame); indent > 0 && indent < tabWidth && strings.Contains(n.message+string(n.more), "\n") {
		t.quote = &quote{node: t.current, shallow: true}
		return
	}
	message := n.message
	if len(n.more) > 0 {
		message += string(n.more)
	}
	lastLine := 0
	if strings.IndexByte(message, '\n') >= 0 {
		lastLine = strings.LastIndexByte(strings.TrimSpace(message), '\n') + 1
	}
	line := message[lastLine:]
	for range maxWrappers {
		at := findEmbedded(line)
		if at < 0 {
			return
		}
		var named header
		named.setClass(line[at:], false)
		if at > 0 || lastLine > 0 {
			t.quote = &quote{node: t.current, class: named.class, ownLine: lastLine > 0}
			return
		}
		// A wrapper's message is its cause's first line.
		line = named.message
	}
}

// maxWrappers is how many classes are passed over at the start of a message.
const maxWrappers = 8

func (q *quote) add(line string) {
	if q != nil && len(q.lines) < maxQuoted {
		q.lines = append(q.lines, line)
	}
}

// outdents reports whether a frame, by its deeper indent, shows that those before it were places that the message lists.
func (t *trace) outdents(frame string) bool {
	return t.quote != nil && t.quote.shallow && t.quote.node == t.current && t.strays > 0 && indentOf(frame) >= tabWidth
}

// closesQuote knows the lines that follow a quoted trace.
func closesQuote(line string) bool {
	return line == "Driver stacktrace:" || line != "" && strings.Trim(line, `"'>]})`) == "" ||
		strings.HasPrefix(line, "...(") && strings.Contains(line, "remaining lines")
}

// closeQuote makes message text of what has been read since the quote opened,
// and reports whether there was one.
func (t *trace) closeQuote() bool {
	q := t.quote
	if q == nil {
		return t.adoptOuterHeader()
	}
	n := t.nodes[q.node]
	// The last line is the exception's own first frame.
	for _, line := range q.lines[:len(q.lines)-1] {
		n.continueQuoted(line)
	}
	t.restartAt(q.node)
	return true
}

// adoptOuterHeader is for a quote whose header was taken for the trace's own.
func (t *trace) adoptOuterHeader() bool {
	if t.above <= 0 {
		return false
	}
	h, above := searchAbove(t.in, t.above+1, true)
	if above == 0 || h.indent > t.nodes[0].indent {
		return false
	}
	t.nodes[0].header, t.above = withMessage(t.in, h, above), above
	t.in.ClaimBefore(above)
	t.restartAt(0)
	return true
}

func (t *trace) restartAt(node int) {
	n := t.nodes[node]
	n.frames, n.elided, n.end = nil, 0, 0
	t.nodes, t.current, t.quote = t.nodes[:node+1], node, nil
}
