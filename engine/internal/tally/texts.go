package tally

import "strings"

// texts copies strings into a few large ones, which also lets go of the readers' buffers.
type texts struct {
	full []string
	last strings.Builder
}

// A text stands for a string in texts, without a pointer. The zero value is "".
type text struct{ chunk, start, end uint32 }

func (t *texts) keep(s string) text {
	const chunkSize = 128 << 10
	if t.last.Len()+len(s) > t.last.Cap() {
		t.full = append(t.full, t.last.String())
		t.last.Reset()
		t.last.Grow(max(chunkSize, len(s)))
	}
	start := t.last.Len()
	t.last.WriteString(s)
	return text{uint32(len(t.full)), uint32(start), uint32(t.last.Len())}
}

// keepAgain stores s unless last, which it updates, is the same.
func (t *texts) keepAgain(last *text, s string) text {
	if t.get(*last) != s {
		*last = t.keep(s)
	}
	return *last
}

func (t *texts) get(ref text) string {
	if int(ref.chunk) == len(t.full) {
		return t.last.String()[ref.start:ref.end]
	}
	return t.full[ref.chunk][ref.start:ref.end]
}

// A numbering gives equal values one number.
type numbering[T comparable] struct {
	values  []T
	numbers map[T]int32
	last    int32
}

func (n *numbering[T]) number(value T) int32 { return n.numberAgain(&n.last, value) }

// numberAgain tries last, which it updates, before it looks the value up.
func (n *numbering[T]) numberAgain(last *int32, value T) int32 {
	if len(n.values) > 0 && n.values[*last] == value {
		return *last
	}
	number, known := n.numbers[value]
	if !known {
		if n.numbers == nil {
			n.numbers = map[T]int32{}
		}
		number = int32(len(n.values))
		n.numbers[value], n.values = number, append(n.values, value)
	}
	*last = number
	return number
}
