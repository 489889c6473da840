package vmcore_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/hotspot/vmcore"
	"github.com/triage/triage/native/internal/hotspot/vmcore/vmtest"
	"github.com/triage/triage/native/read"
)

var readers = core.Readers{vmcore.Reader(), vmcore.OtherProcessors()}

func readBytes(t testing.TB, file []byte, symbols ...string) (*native.Dump, error) {
	return readers.WithSymbols(core.NewSymbols(symbols)).Read(t.Context(), bytes.NewReader(file), int64(len(file)))
}

func dumpOf(t *testing.T, vm *vmtest.VM) *native.Dump {
	t.Helper()
	d, err := readBytes(t, vm.Finish().Bytes())
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// readFile reads a file of any format that holds one dump.
func readFile(t *testing.T, path string) (d *native.Dump) {
	t.Helper()
	r, err := read.New(read.Options{Jobs: 1})
	if err == nil {
		err = r.Each(t.Context(), []string{path}, read.Handler{
			Dump:  func(found *native.Dump) func() error { d = found; return nil },
			Error: func(e *read.Error) error { return e },
		})
	}
	if err != nil || d == nil {
		t.Fatalf("%s has no dump: %v", path, err)
	}
	return d
}

func find(t *testing.T, d *native.Dump, thread string) *native.Walk {
	t.Helper()
	for i := range d.Walks {
		if d.Walks[i].Thread == thread {
			return &d.Walks[i]
		}
	}
	t.Fatalf("no thread is named %q; the problems are %q", thread, d.Problems)
	return nil
}

// sketch spells each frame as its method, with its line and marks. It leaves out how every thread starts.
func sketch(w *native.Walk) string {
	var frames []string
	for _, f := range w.Frames {
		text := f.Method
		if f.Line != 0 {
			text += fmt.Sprint(":", f.Line)
		}
		for i, marked := range []bool{f.Compiled, f.Inlined, f.Type == native.FrameFinally, f.Type == native.FrameTransitionToUnmanaged, f.Hidden} {
			if marked {
				text += "/" + []string{"compiled", "inlined", "finally", "native", "hidden"}[i]
			}
		}
		frames = append(frames, text)
	}
	return strings.TrimSuffix(strings.Join(frames, " "), " StubRoutines::call_stub call_helper clone")
}

func expect(t *testing.T, w *native.Walk, result native.StackWalkResult, reason, frames string) {
	t.Helper()
	if got := sketch(w); got != frames || w.Result != result || !strings.Contains(w.Reason, reason) {
		t.Errorf("%s:\n got %v (%s) %s\nwant %v (%s) %s", w.Thread, w.Result, w.Reason, got, result, reason, frames)
	}
}

// onEach runs a test on each kind of VM.
func onEach(t *testing.T, test func(*testing.T, *vmtest.VM)) {
	for _, o := range kinds {
		t.Run(fmt.Sprintf("%+v", o), func(t *testing.T) { test(t, vmtest.New(o)) })
	}
}

var kinds = []vmtest.Options{
	{}, {Wide: true}, {Compact: true}, {Wide: true, ZGC: true}, {Wide: true, ZGC: true, Compact: true},
	{Old: true}, {Old: true, Wide: true}, {Old: true, Wide: true, ZGC: true},
}
