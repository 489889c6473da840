package read

import (
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const (
	// maxNesting is how many layers of archives and compression may be around a file.
	maxNesting = 10
	// One input may expand to freeExpansion, plus expansionRatio times its size.
	freeExpansion  = 1 << 30
	expansionRatio = 500
	// maxSystemDumps is how much one input may expand to in system dumps, which
	// the ratio does not suit: an unused heap is all zeros.
	maxSystemDumps = 2 << 40
	// maxZstdWindow bounds a decoder's memory. "zstd --long" and "--ultra" use 128 MiB.
	maxZstdWindow = 256 << 20
)

var (
	errCutShort  = errors.New("is cut short")
	errNesting   = fmt.Errorf("archives and compression are nested more than %d deep, the limit", maxNesting)
	errExpansion = fmt.Errorf("it expands past the limit of %d GiB plus %d times its size, or %d TiB of system dumps; unpack it first",
		freeExpansion>>30, expansionRatio, maxSystemDumps>>40)
)

// A compression is a kind of file that holds another.
type compression struct {
	name, magic string
	// open is nil for a kind that is recognised only to be refused.
	open func(io.Reader) (io.ReadCloser, error)
}

var compressions = []compression{
	{"gzip", "\x1f\x8b\x08", openGzip},
	{"zstd", "\x28\xb5\x2f\xfd", openZstd},
	// pzstd starts with a frame that decoders skip.
	{"zstd", "\x50\x2a\x4d\x18", openZstd},
	{"bzip2", "BZh", openBzip2},
	{"xz", "\xfd7zXZ\x00", nil},
	{"7z", "7z\xbc\xaf\x27\x1c", nil},
	{"rar", "Rar!\x1a\x07", nil},
	{"lz4", "\x04\x22\x4d\x18", nil},
	{"lzip", "LZIP\x01", nil},
	{"lzma", "\x5d\x00\x00\x80\x00", nil},
	{"compress (.Z)", "\x1f\x9d\x90", nil},
}

func compressionOf(head []byte) *compression {
	const bzip2Block = "1AY&SY"
	for i := range compressions {
		c := &compressions[i]
		if bytes.HasPrefix(head, []byte(c.magic)) && (c.name != "bzip2" || len(head) > 4 && bytes.HasPrefix(head[4:], []byte(bzip2Block))) {
			return c
		}
	}
	return nil
}

func (c *compression) decompress(r io.Reader) (io.ReadCloser, error) {
	if c.open == nil {
		return nil, fmt.Errorf("triage cannot read %s files; unpack it, or use gzip, zstd, zip or tar", c.name)
	}
	layer := c.name + " stream"
	decompressed, err := c.open(r)
	if err != nil {
		return nil, layerError(layer, err)
	}
	return &layerReader{decompressed, layer}, nil
}

// Decoders are reused, since their windows cost more to make than a small file does to read.
var gzipDecoders, zstdDecoders, flateDecoders sync.Pool

// A pooledDecoder goes back to its pool when closed.
type pooledDecoder struct {
	io.Reader
	pool *sync.Pool
}

func (p pooledDecoder) Close() error {
	p.pool.Put(p.Reader)
	return nil
}

func openGzip(r io.Reader) (io.ReadCloser, error) {
	d, ok := gzipDecoders.Get().(*gzip.Reader)
	if !ok {
		d = new(gzip.Reader)
	}
	return pooledDecoder{d, &gzipDecoders}, d.Reset(r)
}

func openFlate(r io.Reader) (io.ReadCloser, error) {
	d, ok := flateDecoders.Get().(io.Reader)
	if !ok {
		return pooledDecoder{flate.NewReader(r), &flateDecoders}, nil
	}
	return pooledDecoder{d, &flateDecoders}, d.(flate.Resetter).Reset(r, nil)
}

func openZstd(r io.Reader) (io.ReadCloser, error) {
	r = spellZeros(r)
	if d, ok := zstdDecoders.Get().(*zstd.Decoder); ok {
		return pooledDecoder{d, &zstdDecoders}, d.Reset(r)
	}
	// With a concurrency of 1 it starts no goroutine, and so needs no closing.
	d, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	return pooledDecoder{d, &zstdDecoders}, err
}

func openBzip2(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(bzip2.NewReader(r)), nil }

// A layerReader names its layer in its errors.
type layerReader struct {
	io.ReadCloser
	layer string
}

func (l *layerReader) Read(p []byte) (int, error) {
	n, err := l.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = layerError(l.layer, err)
	}
	return n, err
}

// A damage is what is wrong with one layer. The layers inside pass it on as it is.
type damage struct{ error }

func (d damage) Unwrap() error { return d.error }

func layerError(layer string, err error) error {
	_, isOuter := errors.AsType[damage](err)
	switch {
	case isOuter || errors.Is(err, errExpansion):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return damage{fmt.Errorf("the %s %w", layer, errCutShort)}
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return damage{fmt.Errorf("the %s needs a window of more than %d MiB, the limit; unpack it first", layer, maxZstdWindow>>20)}
	}
	return damage{fmt.Errorf("the %s cannot be read: %w", layer, withoutPath(err))}
}

// A budget counts the bytes that all layers of one input have expanded to.
type budget struct {
	stored             func() int64
	spent, systemDumps int64
	inSystemDump       bool
}

func (b *budget) spend(n int) error {
	if b.inSystemDump {
		b.systemDumps += int64(n)
	} else {
		b.spent += int64(n)
	}
	if b.systemDumps > maxSystemDumps || b.spent > freeExpansion+expansionRatio*b.stored() {
		return errExpansion
	}
	return nil
}

// meter charges what is read from r to the budget.
func (b *budget) meter(ctx context.Context, r io.Reader) io.Reader {
	return &cancellable{ctx, &metered{b, r}}
}

type metered struct {
	budget *budget
	r      io.Reader
}

func (m *metered) Read(p []byte) (int, error) {
	n, err := m.r.Read(p)
	if over := m.budget.spend(n); over != nil {
		return 0, over
	}
	return n, err
}
