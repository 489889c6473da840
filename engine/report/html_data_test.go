package report

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/native"
	"github.com/triage/triage/native/read"
)

func TestPageKeepsBothEndsOfALongStack(t *testing.T) {
	var frames []native.Frame
	for i := range 10_000 {
		frames = append(frames, native.Frame{Function: "f", File: "F", Line: i + 1})
	}
	p := newPage(newCatalog(&engine.Report{}), Options{})
	s := p.stack("", &native.Walk{Frames: frames})
	if len(s.Folds) != 1 || len(s.Frames)+s.Folds[0].LeftOut != len(frames) || p.Frames[s.Frames[len(s.Frames)-1]].Where != "F:10000" {
		t.Errorf("%d frames, with folds %+v", len(s.Frames), s.Folds)
	}
}

func TestPageCountsEverySightingInFewTimes(t *testing.T) {
	var sightings []engine.Sighting
	for i := range 50_000 {
		sightings = append(sightings, engine.Sighting{Time: time.Unix(int64(1.7e9+7*i), 0).UTC().Format(time.RFC3339)})
	}
	times, sum := countByTime(slices.Values(sightings)), int64(0)
	for _, at := range times {
		sum += at[1]
	}
	if len(times) > maxPageTimes || len(times) < maxPageTimes/10 || sum != int64(len(sightings)) {
		t.Errorf("%d times for %d sightings", len(times), sum)
	}
}

// The readers stand in for the runtimes: they must find the same exceptions and frames in what is copied.
func TestACopiedStackReadsBack(t *testing.T) {
	outline := func(w *native.Walk) (lines []string) {
		own := native.Cause{Type: w.Exception.Type, Message: w.Exception.Message, Frames: w.Frames}
		for _, c := range slices.Concat([]native.Cause{own}, w.Causes, w.Suppressed) {
			lines = append(lines, c.Type+": "+c.Message)
			lines = append(lines, mapped(c.Frames, func(f native.Frame) string { return f.Function + " " + place(f.File, f.Line) })...)
		}
		return lines
	}
	for _, runtime := range []native.Runtime{native.RuntimeJVM, native.RuntimeDotnet} {
		w := thrownWalk()
		w.Exception.Type = "shop.OrderException"
		if runtime == native.RuntimeDotnet {
			w.Suppressed = nil
		}
		text := strings.Join(asPrinted(&w, runtime), "\n") + "\n"
		path := filepath.Join(t.TempDir(), "ticket.txt")
		reader, err := read.New(read.Options{})
		if err := errors.Join(err, os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
		var got []string
		err = reader.Each(t.Context(), []string{path}, read.Handler{Dump: func(d *native.Dump) func() error {
			return func() error {
				got = append(append(got, string(d.Runtime)), outline(&d.Walks[0])...)
				return nil
			}
		}})
		if want := append([]string{string(runtime)}, outline(&w)...); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s\nreads as %q, %v\nwant %q", text, got, err, want)
		}
	}
}

func TestALargeLockGraphCountsWhatItLeavesOut(t *testing.T) {
	if g := layOut(chainOf(1000).Walks); len(g.Nodes) != maxGraphNodes || len(g.Nodes)+g.LeftOut != 1001 {
		t.Errorf("%d nodes and %d left out", len(g.Nodes), g.LeftOut)
	}
}
