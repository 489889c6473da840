package text

import (
	"iter"
	"regexp"
	"strings"
)

// A probe finds a shape that has no anchor, by its rarest byte.
type probe struct {
	classes [][256]bool
	// pivot is that byte's place in the shape, and pivots what it may be.
	pivot  int
	pivots string
	format formatMask
}

// lookFor has the format offered the lines that hold one of the shapes.
func (f *Format) lookFor(shapes []shape) {
	// So many passes for one byte each are faster than one for any of them.
	const mostPasses = 4
	for _, s := range shapes {
		if anchors := s.anchors(); anchors != nil {
			f.Anchors = append(f.Anchors, anchors...)
			continue
		}
		p := probe{classes: make([][256]bool, len(s)), pivot: s.rarest()}
		for i, class := range s {
			for _, c := range []byte(class) {
				p.classes[i][c] = true
			}
		}
		passes := s[p.pivot : p.pivot+1]
		if len(passes[0]) <= mostPasses {
			passes = passes.spellings()
		}
		for _, p.pivots = range passes {
			f.probes = append(f.probes, p)
		}
	}
}

// next returns the pivot's first position, at or after from, in the shape, or else len(text).
func (p *probe) next(text string, from int) int {
	isPivot := &p.classes[p.pivot]
	for at := max(from, p.pivot); at < len(text); at++ {
		if len(p.pivots) == 1 {
			skipped := strings.IndexByte(text[at:], p.pivots[0])
			if skipped < 0 {
				break
			}
			at += skipped
		}
		if isPivot[text[at]] && p.fits(text[at-p.pivot:]) {
			return at
		}
	}
	return len(text)
}

func (p *probe) fits(text string) bool {
	for i := range p.classes {
		if i == len(text) || !p.classes[i][text[i]] {
			return false
		}
	}
	return true
}

// A sweep goes down one block, from one line that some formats want to see to the next.
type sweep struct {
	*matcher
	// ahead has where each probe was last found.
	ahead []int
}

func (m *matcher) newSweep() sweep { return sweep{m, make([]int, len(m.probes))} }

// nextLine moves c to that line and returns those formats, or 0 if there is none.
func (s sweep) nextLine(c *cursor) formatMask {
	text := c.text[:len(c.text)-1] // The last newline begins no line.
	probed := len(text)
	for i := range s.probes {
		if s.ahead[i] <= c.end {
			s.ahead[i] = s.probes[i].next(text, c.end)
		}
		probed = min(probed, s.ahead[i])
	}
	// An anchor may lie across the probe's position, so its search goes on to the line's end.
	end := len(c.text)
	if probed < len(text) {
		end = probed + 1 + strings.IndexByte(c.text[probed+1:], '\n')
	}
	at, formats := s.next(c.text[:end], c.end)
	if formats == 0 && probed == len(text) {
		return 0
	}
	c.moveTo(min(at, probed))
	if formats != 0 && c.mark().owner == 0 {
		formats |= s.all(c.text[:c.end], at+1)
	}
	for i := range s.probes {
		if s.ahead[i] < c.end {
			formats |= s.probes[i].format
		}
	}
	return formats
}

// SearchFor returns the search for the lines that match any of the patterns, or nil if there are none.
func SearchFor(patterns []*regexp.Regexp) LineSearch {
	if len(patterns) == 0 {
		return nil
	}
	// A mask has few bits, so the patterns take turns to use each.
	groups := make([]Format, maxFormats)
	for i, pattern := range patterns {
		groups[i%maxFormats].lookFor(shapesOf(pattern, false))
	}
	m := newMatcher(groups)
	return func(text string) iter.Seq2[int, int] {
		return func(yield func(offset, pattern int) bool) {
			s, c := m.newSweep(), (&block{text: text}).beforeFirst()
			for found := s.nextLine(&c); found != 0; found = s.nextLine(&c) {
				for ; found != 0; found &= found - 1 {
					for i := found.first(); i < len(patterns); i += maxFormats {
						if patterns[i].MatchString(c.line()) && !yield(c.start-1, i) {
							return
						}
					}
				}
			}
		}
	}
}
