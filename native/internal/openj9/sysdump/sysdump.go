// Package sysdump reads OpenJ9 system dumps.
package sysdump

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/triage/triage/native"
)

// Sniff reports whether head, a file's first 4 KiB, opens a process dump of any kind.
func Sniff(head []byte) bool {
	return len(head) >= 18 && bytes.HasPrefix(head, []byte("\x7fELF")) && head[16]|head[17] == 4
}

// Read reads an uncompressed dump.
func Read(ctx context.Context, file io.ReaderAt, size int64) (*native.Dump, error) {
	return nil, errors.New("system dumps cannot be read yet")
}

// ReadStream reads a dump from a decompressor, an archive or a pipe.
func ReadStream(ctx context.Context, r io.Reader) (*native.Dump, error) {
	return nil, errors.New("system dumps cannot be read yet")
}
