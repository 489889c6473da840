package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/spool"
)

// maxStreamBytes is the most that a compressed or piped dump may unpack to.
const maxStreamBytes = 4 << 40

// maxTrailingBytes is how far a stream is read past the end that its headers
// give. Reading to the very end is what checks a decompressor's checksum.
const maxTrailingBytes = 64 << 20

// chunkSize is a whole number of pages, and small enough to stay in the processor's cache.
const chunkSize = 256 << 10

// ReadStream reads a dump from a decompressor, an archive or a pipe, by way of
// a temporary file. A stream that ends early or in an error gives what came before.
func (rs Readers) ReadStream(ctx context.Context, r io.Reader) (*native.Dump, error) {
	file, err := spool.New()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	streamErr, err := rs.unpack(ctx, file, r)
	if err != nil {
		return nil, err
	}

	d, err := rs.Read(ctx, file, file.Size())
	switch {
	case streamErr == nil || ctx.Err() != nil:
	case err != nil:
		err = fmt.Errorf("unpacking stopped after %d bytes: %w; %w", file.Size(), streamErr, err)
	default:
		d.Truncated = d.Truncated || errors.Is(streamErr, io.ErrUnexpectedEOF)
		d.Problems = append([]string{fmt.Sprintf("unpacking stopped after %d bytes: %v", file.Size(), streamErr)}, d.Problems...)
	}
	return d, err
}

// unpack copies a stream to a file. StreamErr is the stream's own failure,
// which leaves the file usable.
func (rs Readers) unpack(ctx context.Context, file *spool.File, r io.Reader) (streamErr, err error) {
	out := file.Behind(chunkSize)
	defer func() { err = cmp.Or(err, out.Close()) }()
	// The headers are looked at early, so as not to unpack gigabytes only to refuse them.
	end, nextLook := int64(maxStreamBytes), int64(chunkSize)
	for streamErr == nil && file.Size() < end {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		chunk := out.Buffer()
		var n int
		n, streamErr = fill(chunk, r)
		if file.Size() == 0 {
			if err := refuseKind(chunk[:min(n, headSize)]); err != nil {
				return nil, err
			}
		}
		if err := out.Append(chunk[:n]); err != nil {
			return nil, err
		}
		if file.Size() != nextLook {
			continue
		}
		out.Wait()
		switch c, err := Open(file, file.Size()); {
		case err != nil && nextLook > maxNoteBytes:
			return nil, err
		case err != nil:
			nextLook *= 4
		case rs.owner(c).Refusal != nil:
			return nil, rs.owner(c).Refusal
		case c.FullSize > maxStreamBytes:
			// One damaged header can claim as much, so only the stream itself can break the limit.
		default:
			end = int64(c.FullSize) + maxTrailingBytes
			if len(c.Files) == 0 && nextLook <= maxNoteBytes {
				nextLook *= 4
			}
		}
	}
	if streamErr == nil && file.Size() >= maxStreamBytes {
		return nil, fmt.Errorf("the dump unpacks to more than %d bytes, which is the limit", int64(maxStreamBytes))
	}
	if errors.Is(streamErr, io.EOF) {
		return nil, nil
	}
	return streamErr, nil
}

// fill is io.ReadFull, except that a plain end stays io.EOF: a decompressor's
// io.ErrUnexpectedEOF means that its input was cut short.
func fill(chunk []byte, r io.Reader) (n int, err error) {
	for n < len(chunk) && err == nil {
		var more int
		more, err = r.Read(chunk[n:])
		n += more
	}
	return n, err
}
