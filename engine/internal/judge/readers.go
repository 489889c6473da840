package judge

import (
	"context"
	"errors"
	"time"

	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/native"
	"github.com/triage/triage/native/read"
)

// A readerNote is what a script's reader printed, and how it failed. It travels
// as an error of reading, since those arrive in input order and with their place.
type readerNote struct {
	record *outcome.Record
	from   *standing
}

func (readerNote) Error() string { return "a script's reader printed or failed" }

// What a reader claims is lost to the other formats, so where a dropped script's readers stop must not
// depend on how far the reading has run ahead. They stop at their next failure, for which the
// reading waits, or else at the end of the file. Later files that have been begun are read again.

var errReadAgain = errors.New("a script's readers have stopped")

// Each is [read.Reader.Each] for a reader that has the [Judge.LineFormats].
func (j *Judge) Each(ctx context.Context, reader *read.Reader, files []string, h read.Handler) error {
	for first, next := 0, 0; ; first = next {
		atStart, pass := j.droppedReaders(), h
		pass.Done = func(index int) error {
			next = first + index + 1
			if h.Done != nil {
				if err := h.Done(first + index); err != nil {
					return err
				}
			}
			if len(j.droppedReaders()) > len(atStart) {
				return errReadAgain
			}
			return nil
		}
		for _, s := range atStart {
			s.retired.Store(true)
		}
		if err := reader.Each(ctx, files[first:], pass); !errors.Is(err, errReadAgain) {
			return err
		}
	}
}

func (j *Judge) droppedReaders() (dropped []*standing) {
	for _, s := range j.scripts {
		if len(s.Readers) > 0 && s.dropped.Load() {
			dropped = append(dropped, s.standing)
		}
	}
	return dropped
}

// LineFormats returns the scripts' readers. Each error of reading must then go to [Judge.ReaderRecord].
func (j *Judge) LineFormats(ctx context.Context) (formats []read.LineFormat) {
	for _, s := range j.scripts {
		for _, reader := range s.Readers {
			formats = append(formats, read.LineFormat{Start: reader.Start, More: reader.More, Read: func(lines []string) ([]*native.Dump, error) {
				if s.retired.Load() {
					return nil, nil
				}
				if j.clocks != nil {
					defer j.charge(s.origin, time.Now())
				}
				r := &outcome.Record{}
				dumps, err := reader.Read(ctx, lines, printTo(r))
				s.fail(r, err)
				if err == nil && r.Printed == nil {
					return dumps, nil
				}
				return dumps, readerNote{r, s.standing}
			}})
		}
	}
	return formats
}

// ReaderRecord returns the record for an error that comes from a script's reader, and nil for any other.
func (j *Judge) ReaderRecord(err *read.Error) *outcome.Record {
	note, ok := errors.AsType[readerNote](err)
	if !ok {
		return nil
	}
	r := note.record
	r.Source, r.Line = err.Source, err.Line
	for i := range r.Errors {
		r.Errors[i].Problem.Message += "\n    on " + place(r.Source, r.Line)
	}
	j.countOverruns(r)
	note.from.retired.Store(note.from.dropped.Load())
	return r
}
