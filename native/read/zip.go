package read

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/triage/triage/native/internal/spool"
)

const (
	zipLayer       = "zip archive"
	zipMemberMagic = "PK\x03\x04"
	zipEncrypted   = 1 << 0
	// zipSizeFollows says that a member's header lacks its size.
	zipSizeFollows = 1 << 3
	zipBzip2       = 12
	// zipInMemory is the size up to which a zip that is not a plain file is held in memory.
	zipInMemory = 16 << 20
)

var errEncrypted = errors.New("the member is encrypted; unpack the archive first")

func isZip(head []byte) bool { return bytes.HasPrefix(head, []byte(zipMemberMagic)) }

// readZip returns how many members it read, and what stopped it.
func (j *job) readZip(in input) (members int, err error) {
	at, size := in.at, in.stored()
	var broken error
	if at == nil {
		// A zip's index is at its end.
		s, err := spoolZip(in)
		if err != nil {
			return 0, err
		}
		defer s.close()
		at, size, broken = s.at, s.size, s.broken
	}
	archive, err := zip.NewReader(at, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) || startsLater(archive) {
		if members, err = j.salvageZip(in, io.NewSectionReader(at, 0, size)); err != nil {
			return members, err
		}
		if broken == nil {
			broken = fmt.Errorf("the %s %w, or its index is damaged; the members that could be found were read", zipLayer, errCutShort)
		}
		return members, broken
	}
	for _, method := range []uint16{zip.Deflate, zipBzip2, zstd.ZipMethodWinZip} {
		archive.RegisterDecompressor(method, func(r io.Reader) io.ReadCloser { return unzip(method, r) })
	}
	for _, f := range archive.File {
		if !f.Mode().IsRegular() || inGitFolder(f.Name) {
			continue
		}
		members++
		r, err := f.Open()
		if f.Flags&zipEncrypted != 0 {
			err = errEncrypted
		}
		if err != nil {
			j.fail(in.source+"!"+f.Name, 0, err)
			continue
		}
		err = j.readMember(in, f.Name, int64(f.UncompressedSize64), &layerReader{r, zipLayer})
		r.Close()
		if err != nil {
			return members, err
		}
	}
	return members, broken
}

// startsLater reports whether the index is not of the zip that starts the file.
// In one that is cut short, the last index may be that of a jar stored inside.
func startsLater(archive *zip.Reader) bool {
	for _, f := range archive.File {
		const headerSize, longestExtra = 30, 64
		if at, err := f.DataOffset(); err != nil || at <= int64(headerSize+len(f.Name)+len(f.Extra)+longestExtra) {
			return false
		}
	}
	return true
}

func unzip(method uint16, r io.Reader) io.ReadCloser {
	var open func(io.Reader) (io.ReadCloser, error)
	switch method {
	case zip.Store:
		return io.NopCloser(r)
	case zip.Deflate:
		open = openFlate
	case zipBzip2:
		open = openBzip2
	case zstd.ZipMethodWinZip:
		open = openZstd
	default:
		return io.NopCloser(failedReader{zip.ErrAlgorithm})
	}
	opened, err := open(r)
	if err != nil {
		return io.NopCloser(failedReader{err})
	}
	return opened
}

// A zipHeader is what stands before each member.
type zipHeader struct {
	Magic                    [4]byte
	Version, Flags, Method   uint16
	Time, CRC                uint32
	CompressedSize, FullSize uint32
	NameLength, ExtraLength  uint16
}

// salvageZip reads a zip that has no index, by the header before each member.
func (j *job) salvageZip(in input, archive io.Reader) (members int, err error) {
	// The inflater takes no more than it needs from a bufio.Reader.
	r := bufio.NewReaderSize(archive, 64<<10)
	for skipTo(r, zipMemberMagic) {
		var h zipHeader
		if binary.Read(r, binary.LittleEndian, &h) != nil {
			break
		}
		names := make([]byte, int(h.NameLength)+int(h.ExtraLength))
		if _, err := io.ReadFull(r, names); err != nil {
			break
		}
		name := string(names[:h.NameLength])
		var data io.Reader = r
		switch {
		case h.Method == zip.Deflate && h.Flags&zipEncrypted == 0:
		case h.Flags&zipSizeFollows == 0:
			data = &exactReader{io.LimitedReader{R: r, N: int64(h.CompressedSize)}}
		default:
			data = &storedMember{r: r}
		}
		member := unzip(h.Method, data)
		switch {
		case h.Flags&zipEncrypted != 0:
			j.fail(in.source+"!"+name, 0, errEncrypted)
		case !strings.HasSuffix(name, "/") && !inGitFolder(name):
			members++
			err = j.readMember(in, name, int64(h.FullSize), &layerReader{member, zipLayer})
		}
		// Damage in what is left shows in the archive's own error.
		_, _ = io.Copy(io.Discard, j.budget.meter(j.ctx, member))
		member.Close()
		if err := errors.Join(err, j.ctx.Err()); err != nil {
			return members, err
		}
	}
	return members, nil
}

// skipTo discards what comes before the magic, and reports whether it was found.
func skipTo(r *bufio.Reader, magic string) bool {
	for {
		if _, err := r.Peek(len(magic)); err != nil {
			return false
		}
		window, _ := r.Peek(r.Buffered())
		at := bytes.Index(window, []byte(magic))
		if at >= 0 {
			_, _ = r.Discard(at)
			return true
		}
		_, _ = r.Discard(len(window) - len(magic) + 1)
	}
}

// An exactReader fails if its reader ends before the limit.
type exactReader struct{ io.LimitedReader }

func (e *exactReader) Read(p []byte) (int, error) {
	n, err := e.LimitedReader.Read(p)
	if errors.Is(err, io.EOF) && e.N > 0 {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// A storedMember is an uncompressed member whose size follows it. It ends at the
// first such record that states the size so far.
type storedMember struct {
	r    *bufio.Reader
	size uint32
}

func (s *storedMember) Read(p []byte) (int, error) {
	const magic, sizeAt, recordSize = "PK\x07\x08", 8, 12
	ahead, _ := s.r.Peek(recordSize)
	if len(ahead) == recordSize && string(ahead[:len(magic)]) == magic && binary.LittleEndian.Uint32(ahead[sizeAt:]) == s.size {
		return 0, io.EOF
	}
	if len(ahead) == 0 {
		return 0, io.ErrUnexpectedEOF
	}
	window, _ := s.r.Peek(min(s.r.Buffered(), max(len(p), 1)))
	if next := bytes.IndexByte(window[1:], magic[0]); next >= 0 {
		window = window[:next+1]
	}
	n := copy(p, window)
	s.size += uint32(n)
	return s.r.Discard(n)
}

// A spooled stream can be read at any offset.
type spooled struct {
	at   io.ReaderAt
	size int64
	// broken is the error that ended the stream early, if any.
	broken error
	close  func()
}

func spoolZip(r io.Reader) (*spooled, error) {
	var start bytes.Buffer
	if _, err := io.CopyN(&start, r, zipInMemory); err != nil {
		if errors.Is(err, io.EOF) {
			err = nil
		}
		return &spooled{bytes.NewReader(start.Bytes()), int64(start.Len()), err, func() {}}, nil
	}
	file, err := spool.New()
	if err != nil {
		return nil, err
	}
	s := &spooled{at: file, close: func() { file.Close() }}
	s.size, s.broken = io.Copy(file, io.MultiReader(&start, r))
	if _, isDamage := errors.AsType[damage](s.broken); s.broken != nil && !isDamage {
		s.close()
		return nil, s.broken
	}
	return s, nil
}
