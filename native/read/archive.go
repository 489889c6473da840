package read

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/triage/triage/native/internal/core"
)

const (
	// memberCost is charged to the budget for each member, so that empty ones are not free.
	memberCost = 4 << 10
	// smallMember is the size up to which a member is copied out, to be read on any core.
	smallMember = 1 << 20
)

func isTar(head []byte) bool {
	const magicAt, headerSize = 257, 512
	return len(head) >= headerSize && string(head[magicAt:magicAt+5]) == "ustar" && (head[magicAt+5] == 0 || head[magicAt+7] == 0)
}

// readTar returns how many members it read, and what stopped it.
func (j *job) readTar(in input) (members int, err error) {
	const layer = "tar archive"
	watched := &endWatcher{r: in}
	archive := tar.NewReader(watched)
	for {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF) && watched.ended:
			// Package tar takes an end between two members for the real one.
			return members, layerError(layer, err)
		case errors.Is(err, io.EOF):
			// A checksum comes last, after the archive's padding.
			_, err = io.Copy(io.Discard, in)
			return members, err
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return members, layerError(layer, err)
		case !holdsData(header) || inGitFolder(header.Name):
			continue
		}
		members++
		if err := j.readMember(in, header.Name, header.Size, &layerReader{io.NopCloser(archive), layer}); err != nil {
			return members, err
		}
	}
}

func holdsData(h *tar.Header) bool {
	return h.Typeflag == tar.TypeReg || h.Typeflag == tar.TypeGNUSparse || h.Typeflag == tar.TypeCont
}

// An endWatcher notes whether a read came up empty at the end.
type endWatcher struct {
	r     io.Reader
	ended bool
}

func (e *endWatcher) Read(p []byte) (int, error) {
	n, err := e.r.Read(p)
	e.ended = n == 0 && errors.Is(err, io.EOF)
	return n, err
}

func inGitFolder(path string) bool { return strings.Contains("/"+path+"/", "/.git/") }

// readMember reads one member of an archive. It returns an error only if the
// archive must not be read further.
func (j *job) readMember(archive input, name string, size int64, r io.Reader) error {
	if err := j.budget.spend(memberCost); err != nil {
		return err
	}
	member := input{
		Reader: j.budget.meter(j.ctx, r),
		source: archive.source + "!" + strings.ToValidUTF8(strings.TrimPrefix(name, "./"), "\ufffd"),
		stored: func() int64 { return size },
		depth:  archive.depth + 1,
	}
	if j.exclude.has(member.source) {
		return nil
	}
	if size >= 0 && size <= smallMember {
		// One byte more, to reach the end and the checksum there.
		data, err := readUpTo(member, int(size)+1)
		rest := member.Reader
		if err != nil {
			rest = failedReader{err}
		}
		member.Reader = io.MultiReader(bytes.NewReader(data), rest)
		if errors.Is(err, io.EOF) && compressionOf(data) == nil && !isZip(data) && !isTar(data) && !core.Sniff(data) {
			j.queue.add(len(data), func(emit func(step)) {
				apart := &job{Reader: j.Reader, ctx: j.ctx, handler: j.handler, queue: inline(emit)}
				apart.readInput(member)
			})
			return j.ctx.Err()
		}
	}
	j.readInput(member)
	return errors.Join(j.ctx.Err(), j.budget.spend(0))
}

// readUpTo reads n bytes, or fewer and the error that r gave.
func readUpTo(r io.Reader, n int) (data []byte, err error) {
	data = make([]byte, 0, n)
	for len(data) < n && err == nil {
		var got int
		got, err = r.Read(data[len(data):n])
		data = data[:len(data)+got]
	}
	return data, err
}

type failedReader struct{ err error }

func (f failedReader) Read([]byte) (int, error) { return 0, f.err }
