package jsonl

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/triage/triage/native"
)

// chunkSize makes a chunk worth handing to another core, and keeps it in cache.
const chunkSize = 256 << 10

var chunkBuffers = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// A Chunk is a part of a file that can be decoded apart from the others.
type Chunk struct {
	data   []byte
	pooled *[chunkSize]byte
	line   int
	// isOne says that data is one record, whatever its lines.
	isOne bool
	err   error
}

// Size returns the chunk's length in bytes.
func (c Chunk) Size() int { return len(c.data) }

// A Result is one record's dump, or why it has none.
type Result struct {
	Dump *native.Dump
	Line int
	Err  error
}

// Decode yields the chunk's records. It may be called once.
func (c Chunk) Decode(yield func(Result) bool) {
	if c.pooled != nil {
		defer chunkBuffers.Put(c.pooled)
	}
	switch {
	case c.err != nil:
		yield(Result{Line: c.line, Err: c.err})
	case c.isOne:
		yield(decodeAt(c.data, c.line))
	default:
		number := c.line
		for line := range bytes.Lines(c.data) {
			if !decodeLine(line, number, yield) {
				return
			}
			number++
		}
	}
}

// decodeLine yields the line's record, or one for each part if carriage returns end lines.
func decodeLine(line []byte, number int, yield func(Result) bool) bool {
	// Files that were joined have byte order marks in the middle.
	line = bytes.TrimRight(bytes.TrimPrefix(line, []byte(byteOrderMark)), blanks)
	for {
		var part []byte
		part, line, _ = bytes.Cut(line, []byte("\r"))
		if len(part) > 0 && !yield(decodeAt(part, number)) {
			return false
		}
		if len(line) == 0 {
			return true
		}
		number++
	}
}

func decodeAt(data []byte, line int) Result {
	dump, err := Decode(data)
	if mistake, ok := errors.AsType[*Error](err); ok {
		line += bytes.Count(data[:min(mistake.Offset, len(data))], []byte("\n"))
	}
	return Result{dump, line, err}
}

// Chunks cuts JSON lines into chunks, each as soon as r has given a whole line.
// The last pair holds the error that ended r early, if any.
func Chunks(r io.Reader) iter.Seq2[Chunk, error] {
	return func(yield func(Chunk, error) bool) {
		next := newChunk(1, nil)
		for skipping := false; ; {
			if len(next.data) == cap(next.data) {
				if len(next.data) <= MaxRecord {
					next.data = append(make([]byte, 0, grownSize(len(next.data))), next.data...)
				} else {
					if !yield(Chunk{line: next.line, err: errLargeRecord}, nil) {
						return
					}
					next, skipping = newChunk(next.line, nil), true
				}
			}
			old := len(next.data)
			n, err := r.Read(next.data[old:min(cap(next.data), old+chunkSize)])
			next.data = next.data[:old+n]
			if skipping {
				end := bytes.IndexByte(next.data, '\n')
				skipping = end < 0
				if skipping {
					end = len(next.data)
				}
				next.data = append(next.data[:0], next.data[end:]...)
			}
			if err != nil {
				if errors.Is(err, io.EOF) {
					err = nil
				}
				yield(next, err)
				return
			}
			if bytes.IndexByte(next.data[old:], '\n') >= 0 {
				whole, end := next, bytes.LastIndexByte(next.data, '\n')+1
				whole.data = whole.data[:end]
				next = newChunk(whole.line+bytes.Count(whole.data, []byte("\n")), next.data[end:])
				if !yield(whole, nil) {
					return
				}
			}
		}
	}
}

// grownSize goes from the last step below MaxRecord straight to one past it.
func grownSize(size int) int {
	if 4*size >= MaxRecord {
		return MaxRecord + chunkSize
	}
	return 4 * size
}

func newChunk(line int, start []byte) Chunk {
	pooled := chunkBuffers.Get().(*[chunkSize]byte)
	return Chunk{data: append(pooled[:0], start...), pooled: pooled, line: line}
}

// Documents is [Chunks] for the [Spread] layout. Nothing says where the next
// record starts after invalid JSON, so that ends the file.
func Documents(r io.Reader) iter.Seq2[Chunk, error] {
	return func(yield func(Chunk, error) bool) {
		in := &documentReader{r: r}
		dec := newDecoder(in)
		for {
			var value jsontext.Value
			var err error
			if kind := dec.PeekKind(); kind == ']' || kind == '[' && dec.StackDepth() == 0 {
				_, err = dec.ReadToken()
			} else {
				value, err = dec.ReadValue()
			}
			switch syntax, invalid := errors.AsType[*jsontext.SyntacticError](err); {
			case errors.Is(err, io.EOF):
				return
			case in.err != nil && errors.Is(err, in.err):
				yield(Chunk{}, in.err)
				return
			case invalid:
				err = fmt.Errorf("invalid JSON, so the rest of the file was not read: %w", syntax.Err)
				yield(Chunk{line: in.lineAt(dec, syntax.ByteOffset), err: err}, nil)
				return
			case err != nil:
				yield(Chunk{}, err)
				return
			case value == nil:
				continue
			}
			in.done = dec.InputOffset()
			line := in.lineAt(dec, in.done) - bytes.Count(value, []byte("\n"))
			if !yield(Chunk{data: value.Clone(), line: line, isOne: true}, nil) {
				return
			}
		}
	}
}

// A documentReader feeds a decoder. It counts lines, and bounds the record's size.
type documentReader struct {
	r   io.Reader
	err error
	// read and lineEnds count all that the decoder has had, and done where its last record ended.
	read, done int64
	lineEnds   int
}

func (d *documentReader) Read(p []byte) (int, error) {
	if d.read-d.done > MaxRecord {
		d.err = fmt.Errorf("%w, so the rest of the file was not read", errLargeRecord)
		return 0, d.err
	}
	n, err := d.r.Read(p[:min(len(p), readSize)])
	if d.read == 0 && bytes.HasPrefix(p[:n], []byte(byteOrderMark)) {
		copy(p, "   ")
	}
	d.read, d.lineEnds = d.read+int64(n), d.lineEnds+bytes.Count(p[:n], []byte("\n"))
	if !errors.Is(err, io.EOF) {
		d.err = err
	}
	return n, err
}

// readSize is small, since what is read ahead is counted again for each record.
const readSize = 16 << 10

// lineAt returns the line of an offset that the decoder has not passed.
func (d *documentReader) lineAt(dec *jsontext.Decoder, offset int64) int {
	unread := dec.UnreadBuffer()
	after := unread[len(unread)-int(min(max(d.read-offset, 0), int64(len(unread)))):]
	return 1 + d.lineEnds - bytes.Count(after, []byte("\n"))
}
