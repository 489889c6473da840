package text

import (
	"iter"
	"strings"
)

// maxAbove is how many lines [Lines.Before] can reach.
const maxAbove = 500

// Before returns the nth unclaimed line above the first, from 1, without its
// prefix. It does not reach past the same writer's previous dump.
func (in *Lines) Before(n int) (string, bool) {
	if !in.reach(n) {
		return "", false
	}
	return in.above[n-1].content, true
}

// Above yields up to that many of the lines that [Lines.Before] gives, trimmed, each with its n.
func (in *Lines) Above(reach int) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for n := 1; n <= reach; n++ {
			if line, ok := in.Before(n); !ok || !yield(n, strings.TrimSpace(line)) {
				return
			}
		}
	}
}

// SameWriter reports whether the nth line above has the same prefix as the
// first, times and levels aside. In a log that names threads, that means the
// same thread.
func (in *Lines) SameWriter(n int) bool { return in.reach(n) && in.above[n-1].writer == in.own }

// ClaimBefore says that the dump starts at the nth line above the first.
func (in *Lines) ClaimBefore(n int) {
	if !in.reach(n) {
		return
	}
	for i, l := range in.above[:n] {
		if i == n-1 || l.writer == in.own {
			in.claim(l)
		}
	}
	if top := in.above[n-1]; top.lineNumber() <= in.top.lineNumber() {
		in.top = top.cursor
	}
}

// reach reports whether there is an nth line above, and adds it to in.above.
func (in *Lines) reach(n int) bool {
	for others := 0; len(in.above) < min(n, maxAbove) && in.lookedAt.block != nil; {
		if others == maxAbove || !in.lookedAt.backward() {
			in.lookedAt = cursor{}
			break
		}
		switch l := in.view(in.lookedAt); {
		case l.mark().owner == 0 && in.format.Heads == nil && in.isChatter(l) && (others > 0 || !Introduces(l.content)):
			others++
		case l.mark().owner == 0:
			in.above = append(in.above, l)
		case l.writer == in.own || l.writer == noWriter:
			in.lookedAt = cursor{}
		default:
			others++
		}
	}
	return n >= 1 && n <= len(in.above)
}
