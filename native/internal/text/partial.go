package text

import (
	"regexp"
	"strings"
	"sync"
)

// A container runtime under Kubernetes cuts a long line into pieces, and tags all but the last with "P".
// A JSON record with a trace in it is often that long.
var pieceHead = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\S+ (std(?:out|err)) ([PF]) `) })

func isPartial(line string) bool {
	_, rest, _ := strings.Cut(line[:min(len(line), maxPrefix)], " ")
	return strings.HasPrefix(rest, "stdout P ") || strings.HasPrefix(rest, "stderr P ")
}

// joinPartials makes one line of the pieces that start at c, for the next layer to unfold, and moves c
// to the last. It reports false if it must see more of the input first.
func (u *unfolding) joinPartials(c *cursor) bool {
	first := pieceHead().FindStringSubmatch(c.line())
	if first == nil {
		return true
	}
	pieces := []string{strings.Replace(c.line(), " P ", " F ", 1)}
	last := *c
	for isPartial(last.line()) && last.end-c.start < maxSpread {
		next := last
		if !next.forward() && !u.last {
			return false
		}
		head := pieceHead().FindStringSubmatch(next.line())
		if next.index == last.index || head == nil || head[1] != first[1] {
			break
		}
		last = next
		pieces = append(pieces, last.line()[len(head[0]):])
	}
	u.keepAbove(*c)
	u.out.add(strings.Join(pieces, ""), c.origin())
	*c, u.kept = last, last
	return true
}
