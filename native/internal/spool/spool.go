// Package spool gives random access to a stream that may not fit in memory. The
// bytes go to a temporary file that has no name, or that the system deletes on
// close, so nothing is left behind however the process ends. Pages of zeros take no room.
package spool

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

const pageSize = 4096

// A File is the part of a stream that has been written to it so far.
type File struct {
	file *os.File
	size int64
}

// New returns an empty file in the system's folder for temporary files.
func New() (*File, error) {
	file, err := createNameless(os.TempDir())
	if err != nil {
		return nil, failure(err)
	}
	return &File{file: file}, nil
}

func failure(err error) error {
	// The file's name would mean nothing to the user.
	if path, ok := errors.AsType[*os.PathError](err); ok {
		err = path.Err
	}
	return fmt.Errorf("cannot unpack into %s: %w; set %s to a folder with room, or give the file unpacked", os.TempDir(), err, folderVariable)
}

// Write appends to the file. Only whole pages of p, counted from its start, are left as holes.
func (f *File) Write(p []byte) (int, error) {
	if err := f.writeAt(p, f.size); err != nil {
		return 0, err
	}
	f.size += int64(len(p))
	return len(p), nil
}

func (f *File) writeAt(p []byte, offset int64) error {
	for at := 0; at < len(p); {
		start := at + run(p[at:], true)
		at = start + run(p[start:], false)
		if _, err := f.file.WriteAt(p[start:at], offset+int64(start)); err != nil {
			return failure(err)
		}
	}
	return nil
}

var zeros [pageSize]byte

// run returns the length of the leading pages that are all blank, or all not.
func run(p []byte, blank bool) int {
	at := 0
	for at < len(p) {
		page := p[at:min(at+pageSize, len(p))]
		if bytes.Equal(page, zeros[:len(page)]) != blank {
			break
		}
		at += len(page)
	}
	return at
}

// Size returns how many bytes have been written.
func (f *File) Size() int64 { return f.size }

// ReadAt implements [io.ReaderAt].
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	want := int(min(int64(len(p)), max(f.size-offset, 0)))
	n, err := f.file.ReadAt(p[:want], offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return n, err
	}
	// Zeros at the end were never written.
	clear(p[n:want])
	if want < len(p) {
		return want, io.EOF
	}
	return want, nil
}

// Close frees the file's room.
func (f *File) Close() error { return f.file.Close() }
