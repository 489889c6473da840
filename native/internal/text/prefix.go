package text

import "strings"

const (
	// maxPrefix is the length of the longest prefix. More text than that before a
	// dump's first line is that line's alone.
	maxPrefix = 512
	// maxRenamed is how many fields of a prefix may differ freely, as thread names do.
	maxRenamed = 2
)

// A prefix is the shape of what a log puts before each line, learnt from one.
//
// It is a list of fields, which blanks outside brackets separate. A later line
// loses as many fields as it shares, in shape, from the start: a CI system's
// stamp is on every line, while a logger's may be on the first alone.
type prefix struct {
	fields []field
	// width is the prefix's length on the first line, and pad the part of it that is
	// trailing blanks.
	width, pad int

	// The last prefix that matched in full, which the next line often repeats.
	last       string
	lastWriter writer
}

type field struct {
	text  string
	atoms []atom
	// timed says that the field holds a time, and so is no name.
	timed bool
}

// learnPrefix learns from the text before a dump's own. If the dump's first line
// is indented, the blanks at the end are left to it.
func learnPrefix(text string, indented bool) prefix {
	core := strings.TrimRight(text, " \t")
	p := prefix{width: len(text), pad: len(text) - len(core)}
	if indented {
		p.width, p.pad = len(core), 0
	}
	core = core[:min(len(core), maxPrefix)]
	for at := skipBlanks(core, 0); at < len(core); at = skipBlanks(core, at) {
		end := fieldEnd(core, at)
		f := field{text: core[at:end]}
		for ; at < end; at = skipBlanks(core[:end], at) {
			a := nextAtom(core[:end], at)
			f.atoms, f.timed = append(f.atoms, a), f.timed || a.kind == clockAtom
			at += len(a.text)
		}
		p.fields = append(p.fields, f)
	}
	p.markDates()
	return p
}

// markDates marks the numbers next to a month or a weekday, punctuation aside.
func (p *prefix) markDates() {
	previous := new(atom)
	for _, f := range p.fields {
		for i := range f.atoms {
			if a := &f.atoms[i]; a.kind != otherAtom {
				previous.dated = previous.dated || a.kind == calendarAtom
				a.dated = previous.kind == calendarAtom
				previous = a
			}
		}
	}
}

// fieldEnd returns where the field that starts at s[at] ends.
func fieldEnd(s string, at int) int {
	const longestBracket = 128
	for ; at < len(s) && !isBlank(s[at]); at++ {
		if i := strings.IndexByte("[(<", s[at]); i >= 0 {
			at += max(0, strings.IndexByte(s[at:min(len(s), at+longestBracket)], "])>"[i]))
		}
	}
	return at
}

// strip returns the line without its prefix, and who wrote it.
func (p *prefix) strip(line string) (string, writer) {
	switch {
	case p.width == 0:
		return line, noWriter
	case len(p.fields) == 0:
		return trimBlanks(line, p.pad), noWriter
	case p.last != "" && len(line) > len(p.last) && isBlank(line[len(p.last)]) && strings.HasPrefix(line, p.last):
		return p.trimPad(line, len(p.last)), p.lastWriter
	}
	// sure is the end of the fields that matched before any was taken as renamed.
	var sure, at, renamed int
	var sureWriter, w writer
	for i := range p.fields {
		f, isLast := &p.fields[i], i == len(p.fields)-1
		start := skipBlanks(line, at)
		end, next, ok := f.match(line, start, w)
		// The dump's text may touch a prefix that ends in punctuation.
		ok = ok && (end == len(line) || isBlank(line[end]) || isLast && !isWordByte(line[end-1]))
		if !ok {
			renamed++
			end = fieldEnd(line, start)
			if renamed > maxRenamed || !f.mayBecome(line[start:end], isLast, end < len(line)) {
				break
			}
			next = w.with(line[start:end])
		}
		at, w = end, next
		if isLast {
			p.last, p.lastWriter = line[:at], w
			return p.trimPad(line, at), w
		}
		if renamed == 0 {
			sure, sureWriter = at, w
		}
	}
	if sure == 0 {
		return line, noWriter
	}
	return trimBlanks(line[sure:], min(p.pad, 1)), sureWriter
}

// trimPad returns what follows a whole prefix that ends at line[end]. A shorter
// last field, as INFO is beside ERROR, may be padded to the same column.
func (p *prefix) trimPad(line string, end int) string {
	if p.pad == 0 {
		return line[end:]
	}
	return trimBlanks(line[end:], max(p.pad, p.width-end))
}

// match reports whether a field of the same shape starts at line[at], where it
// ends, and w with the field's identity added.
func (f *field) match(line string, at int, w writer) (int, writer, bool) {
	for i := range f.atoms {
		want := &f.atoms[i]
		if i > 0 && (want.spaced || f.atoms[i-1].opens() || want.closes()) {
			at = skipBlanks(line, at)
		}
		if at == len(line) {
			return 0, 0, false
		}
		got := nextAtom(line, at)
		if !want.fits(got) {
			return 0, 0, false
		}
		if got.kind == numberAtom && !want.dated || got.kind == wordAtom {
			w = w.with(got.text)
		}
		at += len(got.text)
	}
	return at, w.with(" "), true
}

// mayBecome reports whether the field may be a name that has changed to other.
// A bare word at the end may not: nothing would tell it from the dump's text.
func (f *field) mayBecome(other string, isLast, textFollows bool) bool {
	if f.timed || other == "" {
		return false
	}
	if f.text[0] == '[' || f.text[0] == '(' {
		return other[0] == f.text[0] && other[len(other)-1] == f.text[len(f.text)-1] && textFollows
	}
	return !isLast && f.atoms[0].kind == wordAtom && isWordByte(other[0])
}

// with mixes s into the hash, as FNV-1a does.
func (w writer) with(s string) writer {
	for i := range len(s) {
		w = (w ^ writer(s[i])) * 0x100000001b3
	}
	return w
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func skipBlanks(s string, at int) int {
	for at < len(s) && isBlank(s[at]) {
		at++
	}
	return at
}

// trimBlanks removes up to n blanks from the start of s.
func trimBlanks(s string, n int) string { return s[skipBlanks(s[:min(n, len(s))], 0):] }
