package tally

import (
	"encoding/binary"
	"fmt"
	"iter"
	"os"
)

// chunkSize is how much of a stream gathers in memory before it is written.
const chunkSize = 8 << 10

// A spool keeps streams of rows in one temporary file. The zero value is ready, and its first error sticks.
type spool struct {
	file *os.File
	size int64
	err  error
}

// A stream is rows in order: chunks of them in the file, and the last few in memory.
type stream struct {
	chunks []chunk
	tail   row
}

type chunk struct {
	offset int64
	size   int
}

// A row is a run of numbers and strings, which are read back in the order of writing.
type row []byte

func (r *row) putNumber(n int) { *r = binary.AppendUvarint(*r, uint64(n)) }

func (r *row) putString(s string) {
	r.putNumber(len(s))
	*r = append(*r, s...)
}

func (r *row) number() int {
	n, size := binary.Uvarint(*r)
	*r = (*r)[size:]
	return int(n)
}

func (r *row) string() string {
	size := r.number()
	s := string((*r)[:size])
	*r = (*r)[size:]
	return s
}

// endRow follows the writing of a row to the stream's tail.
func (s *spool) endRow(st *stream) {
	if len(st.tail) < chunkSize {
		return
	}
	if s.file == nil && s.err == nil {
		s.create()
	}
	if s.err == nil {
		_, err := s.file.Write(st.tail)
		s.fail(err)
		st.chunks = append(st.chunks, chunk{s.size, len(st.tail)})
		s.size += int64(len(st.tail))
	}
	st.tail = st.tail[:0]
}

func (s *spool) create() {
	file, err := os.CreateTemp("", "triage-")
	s.file = file
	s.fail(err)
	if err == nil {
		// A nameless file goes with its process. Windows refuses, and close removes it there.
		_ = os.Remove(file.Name())
	}
}

func (s *spool) fail(err error) {
	if err != nil && s.err == nil {
		s.err = fmt.Errorf("the run has too many findings to hold, and cannot keep them in a temporary file: %w", err)
	}
}

// rows yields the rest of a chunk for each row in it. The caller must read the whole row.
func (s *spool) rows(st *stream) iter.Seq[*row] {
	return func(yield func(*row) bool) {
		var buffer []byte
		for i := 0; i <= len(st.chunks) && s.err == nil; i++ {
			rest := st.tail
			if i < len(st.chunks) {
				buffer = append(buffer[:0], make([]byte, st.chunks[i].size)...)
				_, err := s.file.ReadAt(buffer, st.chunks[i].offset)
				s.fail(err)
				rest = buffer
			}
			for len(rest) > 0 && s.err == nil {
				if !yield(&rest) {
					return
				}
			}
		}
	}
}

func (s *spool) close() error {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
		s.file = nil
	}
	return s.err
}
