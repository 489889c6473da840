package yamldoc

import (
	"bytes"
	"errors"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// Places are worked out only within these sizes, so that a file of one huge line takes linear time.
const (
	maxColumn = 4096
	maxPlaced = 64 << 10
	glance    = 200
)

// from returns at most limit bytes of the line that starts at a place.
func (d *Doc) from(at Place, limit int) string {
	d.split.Do(func() { d.lines = bytes.Split(d.text, []byte("\n")) })
	if at.Line < 1 || at.Line > len(d.lines) || at.Column > maxColumn {
		return ""
	}
	line := d.lines[at.Line-1]
	for column := 1; column < at.Column && len(line) > 0; column++ {
		_, size := utf8.DecodeRune(line)
		line = line[size:]
	}
	return string(bytes.TrimRight(line[:min(len(line), limit)], "\r"))
}

// after returns what follows a key's colon on its line.
func (d *Doc) after(key *yaml.Node) string {
	_, rest, _ := strings.Cut(d.from(PlaceOf(key), glance), ":")
	return rest
}

// A Scalar is enough of a node to find its characters in the file again.
type Scalar struct {
	Value string
	Place
	style yaml.Style
}

// ScalarOf returns a scalar node's value and place.
func ScalarOf(n *yaml.Node) Scalar {
	n = Resolve(n)
	return Scalar{n.Value, PlaceOf(n), n.Style}
}

// PlaceIn returns where the character at an offset in a scalar's value was
// written. Folding and indentation change only white space, so the other
// characters of the value and of the file pair off in order.
func (d *Doc) PlaceIn(s Scalar, offset int) Place {
	if len(s.Value) > maxPlaced || s.Column >= maxColumn {
		return s.Place
	}
	wanted := 0
	for _, r := range s.Value {
		offset--
		if offset < 0 {
			break
		}
		if !unicode.IsSpace(r) {
			wanted++
		}
	}
	at, last := s.Place, s.Place
	switch {
	case s.style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		at = Place{at.Line + 1, 1}
	case s.style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		at.Column++
	}
	left := utf8.RuneCountInString(strings.Join(strings.Fields(s.Value), ""))
	for line := d.from(at, 4*maxPlaced); left > 0 && at.Line <= len(d.lines); line = d.from(at, 4*maxPlaced) {
		for line != "" && left > 0 {
			r, size := s.next(line)
			if !unicode.IsSpace(r) {
				if wanted == 0 {
					return at
				}
				wanted, left, last = wanted-1, left-1, at
			}
			at.Column += utf8.RuneCountInString(line[:size])
			line = line[size:]
		}
		at = Place{at.Line + 1, 1}
	}
	return last
}

// next decodes the character that starts line, which may be an escape.
func (s Scalar) next(line string) (r rune, size int) {
	switch {
	case s.style&yaml.SingleQuotedStyle != 0 && strings.HasPrefix(line, "''"):
		return '\'', 2
	case s.style&yaml.DoubleQuotedStyle != 0 && line == `\`:
		return ' ', 1
	case s.style&yaml.DoubleQuotedStyle != 0 && line[0] == '\\':
		if r, _, rest, err := strconv.UnquoteChar(line, '"'); err == nil {
			return r, len(line) - len(rest)
		}
		r, size = utf8.DecodeRuneInString(line[1:])
		return r, size + 1
	}
	return utf8.DecodeRuneInString(line)
}

// failSyntax reports an error of the YAML parser, with the likely hint.
func (d *Doc) failSyntax(err error) {
	var load *yaml.LoadError
	if !errors.As(err, &load) {
		d.FailAt(Place{}, "not valid YAML: %v", err)
		return
	}
	at := Place{load.Mark.Line, load.Mark.Column}
	line := d.from(Place{at.Line, 1}, maxPlaced)
	key, value, _ := strings.Cut(strings.TrimLeft(line, " -"), ": ")
	inValue := value != "" && at.Column > len(line)-len(value)
	hint := ""
	switch {
	case strings.Contains(load.Message, "max depth"):
		d.FailAt(at, "values nest more than %d deep", MaxDepth)
		return
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		hint = "; indent with spaces, not tabs"
	case key == "when" && inValue:
		hint = "; " + WhenHint
	case strings.Contains(load.Message, "escape"):
		hint = "; use single quotes around text that has backslashes"
	case (key == "message" || key == "advice" || key == "group" || key == "issue") && inValue:
		hint = "; put the " + key + " in quotes, or on the lines below \"" + key + ": |\""
	case strings.Contains(load.Message, "did not find expected") && strings.Contains(load.ContextMsg, "flow"):
		hint = "; check the brackets opened on line " + strconv.Itoa(load.ContextMark.Line) + ", and quote text that has any of ,[]{}"
	case strings.Contains(load.Message, "did not find expected"), strings.Contains(load.Message, "mapping values"):
		hint = "; check that the line is indented like the keys beside it, and quote text that has \": \" in it"
	}
	d.FailAt(at, "not valid YAML: %s%s", load.Message, hint)
}

// WhenHint is the way to write a condition that YAML never changes.
const WhenHint = `write "when: |" and put the condition, indented, on the next line`

// Bare returns a file that is no YAML, and all its text as one scalar.
func Bare(text []byte) (*Doc, Scalar) {
	return &Doc{text: text}, Scalar{Value: string(text), Place: Place{1, 1}}
}
