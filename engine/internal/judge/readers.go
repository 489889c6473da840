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

// LineFormats returns the scripts' readers. Each error of reading must then go to [Judge.ReaderRecord].
func (j *Judge) LineFormats(ctx context.Context) (formats []read.LineFormat) {
	for _, s := range j.scripts {
		for _, reader := range s.Readers {
			j.hasReaders = true
			formats = append(formats, read.LineFormat{Start: reader.Start, More: reader.More, Read: func(lines []string) ([]*native.Dump, error) {
				if s.dropped.Load() {
					return nil, nil
				}
				if j.clocks != nil {
					defer j.charge(s.origin, time.Now())
				}
				r := &outcome.Record{}
				dumps, err := reader.Read(ctx, lines, printTo(r))
				s.fail(r, err)
				for _, d := range dumps {
					j.readBy.Store(d, s.standing)
				}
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
	switch {
	case !ok:
		return nil
	case note.from.dropped.Load():
		return &outcome.Record{}
	}
	r := note.record
	r.Source, r.Line = err.Source, err.Line
	for i := range r.Errors {
		r.Errors[i].Problem.Message += "\n    on " + place(r.Source, r.Line)
	}
	j.countOverruns(r)
	return r
}

// readerOf returns the standing of the script that read a dump, or nil. It may be asked once.
func (j *Judge) readerOf(d *native.Dump) *standing {
	if !j.hasReaders {
		return nil
	}
	from, _ := j.readBy.LoadAndDelete(d)
	s, _ := from.(*standing)
	return s
}
