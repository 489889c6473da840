package text

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"
)

const (
	// MaxLine is the length of the longest line. A longer one is reported and skipped.
	MaxLine = 64 << 20

	blockSize = 128 << 10
)

var errLongLine = fmt.Errorf("the line is longer than %d MiB, the limit, and was skipped", MaxLine>>20)

var readBuffers = sync.Pool{New: func() any { return new([blockSize]byte) }}

// A source cuts an input into blocks.
type source struct {
	Input
	pooled *[blockSize]byte
	// buffer holds a newline, then what has been read of the lines to come.
	buffer []byte
	// err is why there is no more to read: io.EOF, or what went wrong.
	err error
	// number is that of the next block's first line.
	number       int
	hasLineFeeds bool
	// longLines lists the lines that were skipped and are not yet reported.
	longLines []int
}

func newSource(in Input) *source {
	s := &source{Input: in, number: 1, pooled: readBuffers.Get().(*[blockSize]byte)}
	s.buffer = append(s.pooled[:0], '\n')
	return s
}

func (s *source) close() { readBuffers.Put(s.pooled) }

// paused reports whether a live input has fallen silent at the end of a line.
func (s *source) paused() bool {
	return s.Paused != nil && s.err == nil && len(s.buffer) == 1 && s.Paused()
}

// read returns a block as soon as the input has given one whole line.
func (s *source) read() *block {
	if s.err != nil && len(s.buffer) == 1 {
		return nil
	}
	end := s.fill()
	if end <= 1 {
		return nil
	}
	s.hasLineFeeds = s.hasLineFeeds || bytes.IndexByte(s.buffer[1:end], '\n') >= 0
	b := s.clean(s.buffer[:end:end])

	rest := s.buffer[end:]
	if len(rest) < blockSize/2 {
		s.buffer = s.pooled[:]
	}
	s.buffer = append(append(s.buffer[:0], '\n'), rest...)
	return b
}

// fill reads until the buffer holds a whole line, and returns where its last one ends.
func (s *source) fill() int {
	skipping := false
	for s.err == nil {
		if len(s.buffer) == cap(s.buffer) {
			if len(s.buffer) > MaxLine || skipping {
				if !skipping {
					s.longLines = append(s.longLines, s.number)
				}
				s.buffer, skipping = append(s.pooled[:0], '\n'), true
			} else {
				s.buffer = append(make([]byte, 0, min(4*len(s.buffer), MaxLine+blockSize)), s.buffer...)
			}
		}
		old := len(s.buffer)
		var n int
		n, s.err = s.Read(s.buffer[old:min(cap(s.buffer), old+blockSize)])
		s.buffer = s.buffer[:old+n]
		if skipping {
			i := bytes.IndexAny(s.buffer[old:], "\n\r")
			if i < 0 {
				s.buffer = s.buffer[:old]
				continue
			}
			s.buffer, skipping = append(s.buffer[:old], s.buffer[old+i:]...), false
		} else if old == 1 && n > 0 && s.buffer[1] == 0 {
			s.buffer = append(s.buffer[:1], bytes.TrimLeft(s.buffer[1:], "\x00")...)
		}
		if end := lastLineEnd(s.buffer[old:]); end > 0 && s.err == nil {
			return old + end
		}
	}
	if last := s.buffer[len(s.buffer)-1]; last != '\n' {
		s.buffer = append(s.buffer, '\n')
	}
	return len(s.buffer)
}

// lastLineEnd returns the length of the whole lines in b. A final carriage
// return may be half of a line end, so it does not count.
func lastLineEnd(b []byte) int {
	if bytes.IndexByte(b, '\n') >= 0 {
		return bytes.LastIndexByte(b, '\n') + 1
	}
	b = bytes.TrimRight(b, "\r\x00")
	if bytes.IndexByte(b, '\r') >= 0 {
		return bytes.LastIndexByte(b, '\r') + 1
	}
	return 0
}

// failed returns the error that ended the input early, if any.
func (s *source) failed() error {
	if errors.Is(s.err, io.EOF) {
		return nil
	}
	return s.err
}
