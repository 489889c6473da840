package text

import (
	"iter"
	"strings"
)

// Ahead yields the current line and the unclaimed ones below it, up to n in all
// and numbered from 0, without moving. It is for a line whose owner only later lines tell.
func (in *Lines) Ahead(n int) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		if n <= 0 || !yield(0, in.at.content) {
			return
		}
		c := in.at.cursor
		for i, hidden := 1, 0; i < n && hidden < maxHidden && in.advance(&c); {
			if c.mark().owner != 0 {
				hidden++
				continue
			}
			if !yield(i, in.view(c).content) {
				return
			}
			i++
		}
	}
}

// Below returns the next unclaimed line, trimmed, without moving.
func (in *Lines) Below() (below string) {
	for i, line := range in.Ahead(2) {
		if i > 0 {
			below = strings.TrimSpace(line)
		}
	}
	return below
}
