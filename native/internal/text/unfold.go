package text

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// maxUnfoldings allows for an application's JSON log inside a container's.
const maxUnfoldings = 2

// unfold restores the lines of dumps that a logger squeezed into one line: in
// the strings of a JSON record, or with escapes in place of line ends.
func (set *Set) unfold(b []byte) []byte {
	for range maxUnfoldings {
		var changed bool
		if b, changed = replaceLines(b, `\n`, set.unfoldEscaped); !changed {
			break
		}
	}
	b, _ = replaceLines(b, "#012", unfoldSyslog)
	return b
}

// replaceLines calls unfold for each line that holds the marker. It appends the
// line's replacement to dst, or returns false to keep the line.
func replaceLines(b []byte, marker string, unfold func(dst, line []byte) ([]byte, bool)) (out []byte, changed bool) {
	kept, lineFeed := 0, 0
	for at := 0; ; {
		i := bytes.Index(b[at:], []byte(marker))
		if i < 0 {
			break
		}
		i += at
		// Where every line has the marker, it is enough to look forward, which is far quicker.
		start := at + 1
		if i == at || b[at] != '\n' || bytes.IndexByte(b[start:i], '\n') >= 0 || bytes.IndexByte(b[start:i], softBreak) >= 0 {
			start += bytes.LastIndexAny(b[at:i], "\n\r")
		}
		if lineFeed < i {
			lineFeed = i + bytes.IndexByte(b[i:], '\n')
		}
		at = lineFeed
		if soft := bytes.IndexByte(b[i:lineFeed], softBreak); soft >= 0 {
			at = i + soft
		}
		if out == nil {
			out = make([]byte, 0, len(b))
		}
		out, kept = append(out, b[kept:start]...), start
		if unfolded, ok := unfold(out, b[start:at]); ok {
			out, kept, changed = unfolded, at, true
		}
	}
	if !changed {
		return b, false
	}
	return append(out, b[kept:]...), true
}

func (set *Set) unfoldEscaped(dst, line []byte) ([]byte, bool) {
	if unfolded, ok := appendContainerLine(dst, line); ok {
		return unfolded, true
	}
	if open := bytes.Index(line, []byte(`{"`)); open >= 0 && bytes.HasSuffix(bytes.TrimRight(line, " ,]"), []byte("}")) {
		if set.isDocument(line, open) {
			return dst, false
		}
		return appendMultilineStrings(dst, line[open:])
	}
	if !bytes.Contains(line, []byte(`\n\tat `)) && !bytes.Contains(line, []byte(`\n   at `)) {
		return dst, false
	}
	for _, pair := range [][2]string{{`\r\n`, `\n`}, {`\n`, string(softBreak)}, {`\t`, "\t"}, {`\"`, `"`}} {
		line = bytes.ReplaceAll(line, []byte(pair[0]), []byte(pair[1]))
	}
	return append(dst, line...), true
}

// appendContainerLine is a short cut for the usual record of Docker's log: one
// line, with only the simplest escapes.
func appendContainerLine(dst, record []byte) ([]byte, bool) {
	rest, ok := bytes.CutPrefix(record, []byte(`{"log":"`))
	if !ok || record[len(record)-1] != '}' {
		return dst, false
	}
	for out := dst; ; rest = rest[2:] {
		i := bytes.IndexByte(rest, '\\')
		if i < 0 || bytes.IndexByte(rest[:i], '"') >= 0 {
			return dst, false
		}
		out, rest = append(out, rest[:i]...), rest[i:]
		switch rest[1] {
		case '"', '\\', '/':
			out = append(out, rest[1])
		case 't':
			out = append(out, '\t')
		case 'n':
			return out, bytes.HasPrefix(rest, []byte(`\n","stream":`)) && bytes.IndexByte(rest[2:], '\\') < 0
		default:
			return dst, false
		}
	}
}

// isDocument reports whether a format reads the JSON at line[open:] itself.
func (set *Set) isDocument(line []byte, open int) bool {
	text := string(line)
	for m := set.anchors.all(text, open); m != 0; m &= m - 1 {
		if at := set.formats[m.first()].Begins(text); at >= 0 && at <= open {
			return true
		}
	}
	return false
}

// appendMultilineStrings appends those strings of a JSON record that hold line ends.
func appendMultilineStrings(dst, record []byte) ([]byte, bool) {
	start := len(dst)
	for {
		var literal []byte
		if literal, record = nextString(record); literal == nil {
			return dst, len(dst) > start
		}
		if !bytes.Contains(literal, []byte(`\n`)) {
			continue
		}
		before := len(dst)
		if before > start {
			dst = append(dst, softBreak)
		}
		from := len(dst)
		// What is malformed comes back as far as it could be read.
		dst, _ = jsontext.AppendUnquote(dst, literal)
		if bytes.IndexByte(dst[from:], '\n') < 0 {
			dst = dst[:before] // A Windows path, such as "C:\\new".
			continue
		}
		lines := rewrite(dst[from:], '\r', func([]byte) (int, string) { return 1, "" })
		lines = rewrite(bytes.TrimSuffix(lines, newline), '\n', func([]byte) (int, string) { return 1, string(softBreak) })
		dst = dst[:from+len(lines)]
		if len(dst) == start {
			return dst, true // A container's record of a blank line.
		}
	}
}

// nextString returns the first string literal in b, or nil, and what follows it.
func nextString(b []byte) (literal, rest []byte) {
	open := bytes.IndexByte(b, '"')
	for end := open + 1; open >= 0; end++ {
		i := bytes.IndexByte(b[end:], '"')
		if i < 0 {
			break
		}
		end += i
		backslashes := 0
		for b[end-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return b[open : end+1], b[end+1:]
		}
	}
	return nil, nil
}

// unfoldSyslog undoes the octal escapes that syslog puts for control codes.
func unfoldSyslog(dst, line []byte) ([]byte, bool) {
	if !bytes.Contains(line, []byte("#012#011")) && !bytes.Contains(line, []byte("#012   ")) {
		return dst, false
	}
	line = bytes.ReplaceAll(line, []byte("#012"), []byte{softBreak})
	return append(dst, bytes.ReplaceAll(line, []byte("#011"), []byte("\t"))...), true
}
