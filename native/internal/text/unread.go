package text

import (
	"regexp"
	"strings"
	"sync"
)

// frameShape is looser than any reader's grammar: a dotted name after "at", or
// with a source file, and then a bracket. JavaScript puts a blank before that.
var frameShape = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[\s"']|\\t)at [^\s(]+\.[^\s(]+\(|\w\.[\w$<>]+\(\w+\.(?:java|kt|scala|groovy):\d+\)`)
})

// countFrames returns how many frames a line seems to hold, up to three.
func countFrames(line string) int {
	const enough, reach = 3, 8 << 10
	line = line[:min(len(line), reach)]
	for rest := line; ; {
		i := strings.IndexByte(rest, '(')
		if i < 0 {
			return 0
		}
		if i > 0 && rest[i-1] != ' ' {
			return len(frameShape().FindAllStringIndex(line, enough))
		}
		rest = rest[i+1:]
	}
}

// reportUnread tells of the stacks in a block that gave no dump: two frames or
// more in a row, or three on one line. No reader may claim the block's lines after.
func (s *scanner) reportUnread(b *block) error {
	isFrame := func(c cursor) bool { return c.mark().owner == 0 && countFrames(c.line()) > 0 && !IsLogRecord(c.line()) }
	for _, c := range b.suspects {
		if b.text == "" || c.mark().owner != 0 {
			continue
		}
		below := c
		hasBelow := below.forward()
		if !hasBelow && b.next != nil && b.next.text != "" {
			below = b.next.beforeFirst()
			hasBelow = below.forward()
		}
		number := c.lineNumber()
		// The lines between a stack's frames, such as "Caused by", do not make it two.
		const gap = 3
		goesOn := s.lastUnread > 0 && number-s.lastUnread <= gap
		if !goesOn && countFrames(c.line()) < 3 && (!hasBelow || !isFrame(below) && !arePrefixedFrames(c, below)) {
			continue
		}
		s.lastUnread = number
		if !goesOn {
			if err := s.found(Found{Line: number, Unread: true}); err != nil {
				return err
			}
		}
	}
	return nil
}

// arePrefixedFrames reports whether two lines are "at" frames after a log's prefix. A logger
// that only names its caller on each line writes no "at".
func arePrefixedFrames(c, below cursor) bool {
	hasAt := func(line string) bool { return strings.Contains(line, "\tat ") || strings.Contains(line, "  at ") }
	return below.mark().owner == 0 && hasAt(c.line()) && hasAt(below.line()) && countFrames(below.line()) > 0
}
