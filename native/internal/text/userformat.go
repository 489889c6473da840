package text

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/logrecord"
)

// A LineFormat is a user's format: a line that matches Start, and the lines
// directly below it that match More.
type LineFormat struct {
	Start, More *regexp.Regexp
	Read        func(lines []string) ([]*native.Dump, error)
}

// UserFormat returns one Format for all of the user's. The first whose Start matches reads a line.
func UserFormat(formats []LineFormat) Format {
	f := Format{Name: native.FormatScript, Burst: true}
	starts := make([]start, len(formats))
	for i, user := range formats {
		starts[i] = start{user.Start, strings.Contains(user.Start.String(), "^")}
		f.lookFor(shapesOf(user.Start, true))
	}
	// Read finds the prefix, since that takes the next line too.
	f.Begins = func(line string) int {
		return min(0, slices.IndexFunc(starts, func(s start) bool { return s.find(line) >= 0 }))
	}
	f.Read = func(in *Lines) (*native.Dump, error) {
		for i, s := range starts {
			if at := s.find(in.Text()); at >= 0 {
				return nil, in.readUserFormat(formats[i], at)
			}
		}
		return nil, nil
	}
	return f
}

type start struct {
	pattern  *regexp.Regexp
	anchored bool
}

// find returns where the pattern matches, or -1. "^" also matches after a log's prefix.
func (s start) find(line string) int {
	if match := s.pattern.FindStringIndex(line); match != nil {
		return match[0]
	}
	if !s.anchored {
		return -1
	}
	afterHead := logrecord.HeadSize(line)
	if afterHead > 0 && s.pattern.MatchString(line[afterHead:]) {
		return afterHead
	}
	for at := 2; at < min(len(line), maxPrefix); at++ {
		if line[at-1] == ' ' && endsLikeAPrefix(line[:at-1]) && s.pattern.MatchString(line[at:]) {
			return at
		}
	}
	return -1
}

// stampEnd matches the end of what Docker, Kubernetes, GitLab and BuildKit put before a line.
var stampEnd = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(T\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)( std(out|err) F| \d\d[OE])?|(^|\s)#\d+ \d+\.\d+)$`)
})

// endsLikeAPrefix takes a stamp, or punctuation as in "shop-1 |" and "java[412]:".
func endsLikeAPrefix(text string) bool {
	last := text[len(text)-1]
	if IsDigit(last) || strings.IndexByte("ZFOE", last) >= 0 {
		return stampEnd().MatchString(text)
	}
	return strings.IndexByte("|:]>", last) >= 0
}

// readUserFormat reads from a line that Start matches at the given offset.
func (in *Lines) readUserFormat(f LineFormat, at int) error {
	first := in.Text()
	width := min(at, logrecord.HeadSize(first))
	if !f.Start.MatchString(first[width:]) {
		width = at
	}
	if f.More != nil && at > width {
		// Text before the match is a prefix too, as far as the next line shares its shape.
		for n, next := range in.Ahead(2) {
			p := learnPrefix(first[:at], false)
			if content, _ := p.strip(next); n == 1 && !f.More.MatchString(strippedBy(first[:width], next)) && f.More.MatchString(content) {
				width = max(width, min(at, p.sharedWidth(first, next)))
			}
		}
	}
	in.prefix = learnPrefix(first[:width], false)
	in.at = in.view(in.at.cursor)
	in.own = in.at.writer
	lines := []string{strings.Clone(first[width:])}
	for f.More != nil && in.Next() && f.More.MatchString(in.Text()) {
		in.Claim()
		lines = append(lines, strings.Clone(in.Text()))
	}
	dumps, err := f.Read(lines)
	for _, d := range dumps {
		in.Also(d)
	}
	return err
}

func strippedBy(prefixText, line string) string {
	p := learnPrefix(prefixText, false)
	content, _ := p.strip(line)
	return content
}

// sharedWidth returns how much of the first line is fields of the prefix that the other line has too.
func (p *prefix) sharedWidth(first, other string) int {
	content, _ := p.strip(other)
	theirs, at := len(learnPrefix(other[:len(other)-len(content)], false).fields), 0
	for range min(theirs, len(p.fields)) {
		at = fieldEnd(first, skipBlanks(first, at))
	}
	return at + min(at, 1)
}
