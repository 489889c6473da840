package text

import "strings"

// A block is a run of clean lines. Blocks form a list from the oldest that a
// reader may look back to, to the newest that one has looked ahead to.
type block struct {
	// text starts with a newline, so that every line has one on both sides. It is
	// dropped once every line is claimed.
	text  string
	lines int
	// buffer is the memory of text, as long as no reader can have kept any of it. Most
	// of a large log is thereby read without allocating.
	buffer *[blockSize]byte
	// number is that of the first line.
	number int
	// origins has an entry for each line, unless they are the input's own.
	origins []origin
	// isBare says that a layer found nothing to take off, so that no other will.
	isBare bool
	// asides holds the dumps that wait for the scan to reach their lines.
	asides []aside
	// suspects holds the lines that look like frames, and began no dump.
	suspects []cursor
	// marks has an entry for each line, from the first claim on.
	marks      []mark
	claimed    int
	prev, next *block
}

// recycle gives up a block that has left the list.
func (b *block) recycle() {
	if b.buffer != nil {
		readBuffers.Put(b.buffer)
	}
	b.text, b.buffer = "", nil
}

// A mark records what readers have made of a line.
type mark struct {
	// owner is the serial number of the reading that claimed the line, or 0.
	owner uint32
	// refused holds the formats that claimed the line and then found no dump.
	// Offering it to them again would make the cost quadratic.
	refused formatMask
}

// A cursor is the position of one line, text[start:end] of its block.
type cursor struct {
	*block
	index, start, end int
}

// beforeFirst returns the position from which forward gives the block's first line.
func (b *block) beforeFirst() cursor { return cursor{block: b, index: -1} }

func (c cursor) line() string { return c.text[c.start:c.end] }

// withNewline returns the line after its leading newline, as anchors match it.
func (c cursor) withNewline() string { return c.text[c.start-1 : c.end] }

func (c cursor) lineNumber() int { return c.origin().number }

func (c cursor) origin() origin {
	if c.origins == nil {
		return origin{number: c.number + c.index}
	}
	return c.origins[c.index]
}

func (c cursor) mark() mark {
	if c.marks == nil {
		return mark{}
	}
	return c.marks[c.index]
}

func (c cursor) claim(owner uint32) {
	if c.marks == nil {
		c.marks = make([]mark, c.lines)
	}
	if m := &c.marks[c.index]; m.owner == 0 {
		m.owner = owner
		c.claimed++
	}
}

// forward moves to the next line within the block, if there is one.
func (c *cursor) forward() bool {
	if c.end+1 >= len(c.text) {
		return false
	}
	c.index, c.start = c.index+1, c.end+1
	c.end = c.start + strings.IndexByte(c.text[c.start:], '\n')
	return true
}

// moveTo moves down to the line that holds text[at], or that starts after it if it is a newline.
func (c *cursor) moveTo(at int) {
	c.start = c.end + lastNewline(c.text[c.end:at+1]) + 1
	c.index += strings.Count(c.text[c.end:c.start], "\n")
	c.end = c.start + strings.IndexByte(c.text[c.start:], '\n')
}

// backward moves to the previous line, if it is still held.
func (c *cursor) backward() bool {
	for c.start <= 1 {
		b := c.prev
		if b == nil || b.text == "" {
			return false
		}
		*c = cursor{block: b, index: b.lines, start: len(b.text)}
	}
	c.index, c.end = c.index-1, c.start-1
	c.start = lastNewline(c.text[:c.end]) + 1
	return true
}

// lastNewline is strings.LastIndexByte for a newline, eight bytes at a time.
func lastNewline(s string) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for len(s) >= 8 {
		t := s[len(s)-8:]
		w := (uint64(gram(t)) | uint64(gram(t[4:]))<<32) ^ '\n'*ones
		if (w-ones)&^w&highs != 0 {
			break
		}
		s = s[:len(s)-8]
	}
	return strings.LastIndexByte(s, '\n')
}
