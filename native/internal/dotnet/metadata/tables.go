package metadata

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// maxName is the longest identifier that is read; compilers allow 1,023 bytes. A longer one is cut.
const maxName = 4096

// Tables holds the tables and the heaps that they point into. Rows count from 1.
// An index out of range reads as zero or empty.
type Tables struct {
	tables  [MethodDebugInformation + 1]table
	strings string
	blobs   []byte
}

type table struct {
	data    []byte
	widths  []int
	rowSize int
	rows    int
}

// Tables reads the tables and heaps into memory.
func (r *Root) Tables() (*Tables, error) {
	stream, err := r.stream("#~")
	if err != nil {
		return nil, err
	}
	l, rest, err := readLayout(stream)
	if err != nil {
		return nil, err
	}
	t := &Tables{}
	for number, widths := range l.columns() {
		next := table{widths: widths}
		for _, width := range widths {
			next.rowSize += width
		}
		rows := int64(l.rows[number])
		size := rows * int64(next.rowSize)
		if rows > 0 && size == 0 {
			return nil, fmt.Errorf("there is no metadata table %#02x", number)
		}
		if size > int64(len(rest)) {
			return nil, fmt.Errorf("the %d rows of table %#02x run past the end of the table stream", rows, number)
		}
		next.rows, next.data, rest = int(rows), rest[:size], rest[size:]
		t.tables[number] = next
	}
	names, err := r.stream("#Strings")
	if err != nil {
		return nil, err
	}
	t.strings = string(names)
	t.blobs, err = r.stream("#Blob")
	return t, err
}

// Rows returns how many rows a table has.
func (t *Tables) Rows(number Table) int { return t.tables[number].rows }

// Cell returns one column of one row.
func (t *Tables) Cell(number Table, row, column int) uint32 {
	table := &t.tables[number]
	if row < 1 || row > table.rows {
		return 0
	}
	at := (row - 1) * table.rowSize
	for _, width := range table.widths[:column] {
		at += width
	}
	return cell(table.data[at:], table.widths[column])
}

// Text returns the string that a cell points to.
func (t *Tables) Text(number Table, row, column int) string {
	at := int64(t.Cell(number, row, column))
	if at >= int64(len(t.strings)) {
		return ""
	}
	rest := t.strings[at:]
	text, _, _ := strings.Cut(rest[:min(len(rest), maxName)], "\x00")
	return text
}

// Blob returns a reader of the blob at an index into the heap.
func (t *Tables) Blob(index uint32) *Blob {
	if index == 0 {
		return &Blob{}
	}
	if int64(index) < int64(len(t.blobs)) {
		b := &Blob{Data: t.blobs[index:]}
		if size := b.Uint(); b.Err == nil && size <= len(b.Data) {
			return &Blob{Data: b.Data[:size]}
		}
	}
	return &Blob{Err: fmt.Errorf("the blob at %#x runs past the end of its heap", index)}
}

// A Blob reads compressed integers (ECMA-335 II.23.2). After an error it is empty and reads as zero.
type Blob struct {
	// Data is what has not been read yet.
	Data []byte
	Err  error
}

// next returns an integer's bits and how many of them its encoding has room for.
func (b *Blob) next() (value, width int) {
	d := b.Data
	switch {
	case len(d) >= 1 && d[0]&0x80 == 0:
		b.Data = d[1:]
		return int(d[0]), 7
	case len(d) >= 2 && d[0]&0xc0 == 0x80:
		b.Data = d[2:]
		return int(d[0]&0x3f)<<8 | int(d[1]), 14
	case len(d) >= 4 && d[0]&0xe0 == 0xc0:
		b.Data = d[4:]
		return int(d[0]&0x1f)<<24 | int(d[1])<<16 | int(d[2])<<8 | int(d[3]), 29
	}
	b.Data = nil
	b.Err = cmp.Or(b.Err, errors.New("a compressed integer is cut short or malformed"))
	return 0, 7
}

// Uint reads an unsigned integer.
func (b *Blob) Uint() int {
	value, _ := b.next()
	return value
}

// Int reads a signed integer, whose sign is rotated into the lowest bit.
func (b *Blob) Int() int {
	value, width := b.next()
	return value>>1 - (value&1)<<(width-1)
}
