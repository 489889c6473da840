package text

import (
	"cmp"
	"math"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A shape is what a run of bytes must look like: for each, the bytes that it may be.
// A user's pattern is tried only on lines that have one of its shapes.
type shape []string

// shapesOf returns the shapes of which every match holds one, chosen to be cheap to find.
// If "^" may follow a log's prefix, it says nothing of the byte before it.
func shapesOf(pattern *regexp.Regexp, afterPrefix bool) []shape {
	re, _ := syntax.Parse(pattern.String(), syntax.Perl) // It has been compiled.
	const mostBranches = 32
	return cheapestShapes(inSequence(re.Simplify()), afterPrefix, mostBranches)
}

// IsSlow reports whether a pattern has nothing rare to search for.
func IsSlow(pattern *regexp.Regexp, afterPrefix bool) bool {
	const mostStops = 4
	return costOf(shapesOf(pattern, afterPrefix)) > mostStops
}

// inSequence returns the parts that must match one after another.
func inSequence(re *syntax.Regexp) (parts []*syntax.Regexp) {
	if re.Op != syntax.OpConcat && re.Op != syntax.OpCapture {
		return []*syntax.Regexp{re}
	}
	for _, sub := range re.Sub {
		parts = append(parts, inSequence(sub)...)
	}
	return parts
}

// cheapestShapes also tries each alternative with the text around it: "(PANIC|BUG): " is in no DEBUG line.
func cheapestShapes(parts []*syntax.Regexp, afterPrefix bool, mostBranches int) []shape {
	f := shapeFinder{afterPrefix: afterPrefix, best: []shape{{"\n"}}}
	for _, part := range parts {
		f.add(part)
	}
	f.endRun()
	fork := slices.IndexFunc(parts, func(re *syntax.Regexp) bool { return re.Op == syntax.OpAlternate && len(re.Sub) <= mostBranches })
	if fork >= 0 {
		var either []shape
		for _, sub := range parts[fork].Sub {
			branch := slices.Concat(parts[:fork], inSequence(sub), parts[fork+1:])
			either = append(either, cheapestShapes(branch, afterPrefix, mostBranches/len(parts[fork].Sub))...)
		}
		f.consider(either)
	}
	return f.best
}

type shapeFinder struct {
	afterPrefix bool
	run         shape
	best        []shape
}

func (f *shapeFinder) add(re *syntax.Regexp) {
	switch re.Op {
	case syntax.OpLiteral:
		for _, r := range re.Rune {
			f.run = append(f.run, shapeOfRune(r, re.Flags&syntax.FoldCase != 0)...)
		}
	case syntax.OpCharClass:
		f.addClass(re.Rune)
	case syntax.OpBeginText, syntax.OpBeginLine:
		if !f.afterPrefix && len(f.run) == 0 {
			f.run = shape{"\n"}
		}
	case syntax.OpConcat, syntax.OpCapture:
		for _, sub := range re.Sub {
			f.add(sub)
		}
	case syntax.OpPlus:
		// The first repetition ends one run, and the last begins another.
		f.add(re.Sub[0])
		f.endRun()
		if len(re.Sub[0].Sub) == 0 {
			f.add(re.Sub[0])
		}
	case syntax.OpAlternate:
		f.endRun()
		var either []shape
		for _, sub := range re.Sub {
			either = append(either, cheapestShapes(inSequence(sub), f.afterPrefix, 0)...)
		}
		f.consider(either)
	case syntax.OpWordBoundary, syntax.OpNoWordBoundary, syntax.OpEmptyMatch:
	default:
		f.endRun()
	}
}

func (f *shapeFinder) addClass(ranges []rune) {
	if len(ranges) == 0 || ranges[len(ranges)-1] >= utf8.RuneSelf {
		f.endRun()
		return
	}
	var class []byte
	for bounds := range slices.Chunk(ranges, 2) {
		for r := bounds[0]; r <= bounds[1]; r++ {
			if r != '\n' {
				class = append(class, byte(r))
			}
		}
	}
	f.run = append(f.run, string(class))
}

// shapeOfRune leaves out the oddities that fold to a letter of another length, such as the Kelvin sign.
func shapeOfRune(r rune, anyCase bool) shape {
	s := make(shape, len(string(r)))
	for other, more := r, true; more; more = anyCase && other != r {
		spelling := string(other)
		for i := range s {
			if len(spelling) == len(s) && strings.IndexByte(s[i], spelling[i]) < 0 {
				s[i] += spelling[i : i+1]
			}
		}
		other = unicode.SimpleFold(other)
	}
	return s
}

func (f *shapeFinder) endRun() {
	if len(f.run) > 0 {
		f.consider([]shape{f.run})
	}
	f.run = nil
}

func (f *shapeFinder) consider(shapes []shape) {
	if costOf(shapes) < costOf(f.best) {
		f.best = shapes
	}
}

// costOf guesses how often the search for the shapes stops in one line of a log.
func costOf(shapes []shape) (stops float64) {
	const lineBytes, stopsPerTry = 128, 10
	for _, s := range shapes {
		if anchors := s.anchors(); anchors != nil {
			stops += 0.1 / float64(len(anchors[0]))
			continue
		}
		fits := float64(lineBytes)
		for _, class := range s {
			fits *= timesInALine(class) / lineBytes
		}
		stops += timesInALine(s[s.rarest()]) + stopsPerTry*fits
	}
	return stops
}

// timesInALine guesses how often a line of a log has one of the bytes.
func timesInALine(class string) (times float64) {
	for _, c := range []byte(class) {
		switch {
		case c == ' ':
			times += 12
		case strings.IndexByte("etaoinsr0.:-", c) >= 0:
			times += 5
		case IsDigit(c) || c >= 'a' && c <= 'z':
			times += 2
		case c >= 'A' && c <= 'Z':
			times += 0.7
		case strings.IndexByte("\n[]()=,/_\"", c) >= 0:
			times++
		default:
			times += 0.2
		}
	}
	return times
}

func (s shape) rarest() int {
	return slices.Index(s, slices.MinFunc(s, func(a, b string) int { return cmp.Compare(timesInALine(a), timesInALine(b)) }))
}

// anchors returns the shape's longest literal, or else the few spellings of its rarest gram, or nil.
func (s shape) anchors() []string {
	const mostSpellings = 1 << gramSize
	var longest, literal string
	var rarest shape
	least := math.Inf(1)
	for i, class := range s {
		literal += class
		if len(class) != 1 {
			literal = ""
		}
		if len(literal) > len(longest) {
			longest = literal
		}
		window, spellings, times := s[max(0, i+1-gramSize):i+1], 1, 1.0
		for _, class := range window {
			spellings, times = spellings*len(class), times*timesInALine(class)
		}
		if len(window) == gramSize && spellings <= mostSpellings && times < least {
			rarest, least = window, times
		}
	}
	if len(longest) >= gramSize {
		return []string{longest}
	}
	return rarest.spellings()
}

func (s shape) spellings() (all []string) {
	if len(s) == 0 {
		return nil
	}
	tails := s[1:].spellings()
	if len(s) == 1 {
		tails = []string{""}
	}
	for i := range len(s[0]) {
		for _, tail := range tails {
			all = append(all, s[0][i:i+1]+tail)
		}
	}
	return all
}
