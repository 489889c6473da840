package read

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/jsonl"
	"github.com/triage/triage/native/internal/testresult"
	"github.com/triage/triage/native/internal/text"
)

// An input is a stream of bytes whose kind is not known yet.
type input struct {
	io.Reader
	source string
	// at reads the same bytes, if they are a plain file.
	at io.ReaderAt
	// stored returns the size of the file or member, or what has come of it so far.
	stored func() int64
	// live is set if the bytes come from a pipe, through whatever layers.
	live *liveStream
	// depth counts the layers of compression and archives around the bytes.
	depth int
}

const (
	// headSize is how much of an input is looked at to recognise it.
	headSize = 32 << 10
	// binaryHeadSize is enough to recognise any binary format.
	binaryHeadSize = 4 << 10
)

var headBuffers = sync.Pool{New: func() any { return new([headSize]byte) }}

// A peeked reader has read its head, and gives it again.
type peeked struct {
	r      io.Reader
	buffer *[headSize]byte
	head   []byte
	given  int
	err    error
}

// peek reads the head of r. From a live stream it takes no more than it must,
// since the rest may be long in coming.
func peek(r io.Reader, live *liveStream) *peeked {
	p := &peeked{r: r, buffer: headBuffers.Get().(*[headSize]byte)}
	for len(p.head) < headSize && p.err == nil {
		if live != nil && bytes.IndexByte(p.head, '\n') >= 0 && !text.IsBinary(p.head) && isDecided(p.head, live) {
			break
		}
		var n int
		n, p.err = r.Read(p.buffer[len(p.head):])
		p.head = p.buffer[:len(p.head)+n]
	}
	return p
}

// isDecided reports whether to go by the lines that a live stream has given so far.
func isDecided(head []byte, live *liveStream) bool {
	if compressionOf(head) != nil || isZip(head) {
		return false
	}
	if jsonl.Sniff(head) == jsonl.OnePerLine && bytes.HasSuffix(bytes.TrimSpace(head), []byte("}")) {
		return true
	}
	// A JSON document says what it is only some lines down.
	const enoughLines = 16
	first, _, _ := bytes.Cut(head, []byte("\n"))
	if len(bytes.Trim(first, "[{ \t\r")) > 0 && bytes.Count(head, []byte("\n")) >= enoughLines {
		return true
	}
	return len(bytes.Trim(head, "[{ \t\r\n")) > 0 && live.paused()
}

func (p *peeked) Read(b []byte) (int, error) {
	if p.given < len(p.head) {
		n := copy(b, p.head[p.given:])
		p.given += n
		return n, nil
	}
	if p.err != nil {
		return 0, p.err
	}
	var n int
	n, p.err = p.r.Read(b)
	return n, p.err
}

func (p *peeked) release() { headBuffers.Put(p.buffer) }

// failed returns the error that ended the reader early, if any.
func (p *peeked) failed() error {
	if errors.Is(p.err, io.EOF) {
		return nil
	}
	return p.err
}

// readInput reads whatever the input holds, and reports what goes wrong.
func (j *job) readInput(in input) {
	t := &tally{source: in.source}
	isArchive := false
	err := contain(func() (err error) {
		isArchive, err = j.unwrap(in, t)
		return err
	})
	// Past the limit on expansion every layer fails. The outermost one reports it.
	if err != nil && (in.depth == 0 || !errors.Is(err, errExpansion)) {
		j.fail(in.source, 0, err)
	}
	if j.handler.File != nil && !isArchive {
		size := in.stored()
		j.inOrder(func() error {
			return j.handler.File(File{Source: in.source, Dumps: t.dumps, Bytes: size, UnreadStacks: t.unread, FirstUnread: t.firstUnread})
		})
	}
}

// unwrap takes off layers of compression until it meets an archive or content.
func (j *job) unwrap(in input, t *tally) (isArchive bool, err error) {
	if in.depth > maxNesting {
		return false, errNesting
	}
	p := peek(in.Reader, in.live)
	defer p.release()
	in.Reader = p
	switch c := compressionOf(p.head); {
	case c != nil:
		r, err := c.decompress(p)
		if err != nil {
			return false, err
		}
		defer r.Close()
		in.Reader, in.at, in.depth = j.budget.meter(j.ctx, r), nil, in.depth+1
		return j.unwrap(in, t)
	case isZip(p.head):
		members, err := j.readZip(in)
		return members > 0, err
	case isTar(p.head):
		members, err := j.readTar(in)
		return members > 0, err
	case core.Sniff(p.head[:min(len(p.head), binaryHeadSize)]):
		return false, j.readCore(in, p, t)
	case text.IsUTF16(p.head) || j.encoding != nil:
		// The decoder holds bytes back, so the stream's pauses say nothing.
		decoded := peek(j.decode(p), in.live)
		defer decoded.release()
		return false, j.readText(decoded, nil, t)
	case in.live != nil && in.depth == 0:
		return false, j.readText(p, in.live.paused, t)
	}
	return false, j.readText(p, nil, t)
}

// decode returns text as UTF-8. A byte order mark outweighs the encoding that the
// user named, since a folder may have files of both kinds.
func (j *job) decode(p *peeked) io.Reader {
	if text.IsUTF16(p.head) {
		return text.Decode(p, p.head)
	}
	return text.DecodeAs(p, j.encoding)
}

// markCut notes in d that its input broke off. It returns the cause again unless
// the input was merely cut short: a truncated dump has been read.
func markCut(d *native.Dump, cause error) error {
	d.Truncated = true
	problem := withoutPath(cause).Error()
	if !slices.ContainsFunc(d.Problems, func(p string) bool { return strings.Contains(p, problem) }) {
		d.Problems = append(d.Problems, problem)
	}
	if errors.Is(cause, errCutShort) {
		return nil
	}
	return cause
}

func (j *job) readText(p *peeked, paused func() bool, t *tally) error {
	if errors.Is(p.err, io.EOF) && testresult.IsEmpty(t.source, p.head) {
		return testresult.ErrNoResults
	}
	if text.IsBinary(p.head) || isReport(p.head) {
		return p.failed()
	}
	if testresult.IsXML(p.head) {
		return j.readXML(p, t)
	}
	switch jsonl.Sniff(p.head) {
	case jsonl.OnePerLine:
		return j.readRecords(jsonl.Chunks(p), t)
	case jsonl.Spread:
		return j.readRecords(jsonl.Documents(p), t)
	case jsonl.NoRecords:
	}
	told := false
	tests := testresult.Merger{Found: func(f text.Found) { j.report(t, f) }}
	err := j.formats().Scan(text.Input{Reader: p, Paused: paused, LogLines: j.logLines, Defers: true}, func(f text.Found) error {
		if f.Dump != nil && f.Cut {
			told = markCut(f.Dump, p.failed()) == nil
		}
		tests.Add(f)
		return j.ctx.Err()
	})
	tests.ExcuseFlakes(func() (io.ReadCloser, error) { return openResultsBeside(t.source) })
	tests.Flush()
	switch {
	case told:
		return nil
	case errors.Is(err, errCutShort):
		return fmt.Errorf("%w; what came before was read", err)
	}
	return err
}

// report queues what the text readers found.
func (j *job) report(t *tally, f text.Found) {
	if f.Dump != nil {
		j.found(t, f.Dump, f.Line, f.Pending)
	}
	if f.Err != nil {
		j.fail(t.source, f.Line, f.Err)
		if len(j.lineFormats) > 0 {
			// On hearing of it, the handler may change what its formats do from this line on.
			j.queue.awaitTurn()
		}
	}
	if f.Unread {
		j.inOrder(func() error {
			t.unread, t.firstUnread = t.unread+1, min(cmp.Or(t.firstUnread, f.Line), f.Line)
			return nil
		})
	}
}

// recordGrowth is about how many times its text a decoded record takes in memory.
const recordGrowth = 4

func (j *job) readRecords(chunks iter.Seq2[jsonl.Chunk, error], t *tally) error {
	for chunk, err := range chunks {
		j.queue.add(chunk.Size()*recordGrowth, func(emit func(step)) {
			for r := range chunk.Decode {
				if j.ctx.Err() != nil {
					return
				}
				if r.Err != nil {
					emit(j.errorStep(t.source, r.Line, r.Err))
				} else {
					j.deliver(t, r.Dump, r.Line, emit)
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
