package exception_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"testing/iotest"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/jvm/exception"
	"github.com/triage/triage/native/internal/text"
)

// Large reads go into buffers that are used again, and single bytes into text of its own.
func TestDumpsOutliveTheBuffers(t *testing.T) {
	samples, _ := filepath.Glob("testdata/*.*")
	var log []byte
	for _, path := range samples {
		sample, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		log = append(append(log, sample...), "\n2026-03-01T10:00:00Z ERROR [main] a.Api - failed\n"...)
	}
	log = bytes.Repeat(log, 1+(1<<20)/len(log))
	scan := func(in text.Input) (dumps []*native.Dump) {
		var pending []func()
		_ = text.NewSet(exception.Format()).Scan(in, func(f text.Found) error {
			if f.Dump != nil {
				dumps = append(dumps, f.Dump)
			}
			if f.Pending.Fill != nil {
				pending = append(pending, f.Pending.Fill)
			}
			return nil
		})
		for _, fill := range pending {
			fill()
		}
		return dumps
	}
	overwriting := bytes.NewReader(bytes.Repeat([]byte("\n"), 1<<20))
	got := scan(text.Input{Reader: io.MultiReader(bytes.NewReader(log), overwriting), Defers: true})
	want := scan(text.Input{Reader: iotest.OneByteReader(bytes.NewReader(log))})
	if len(got) != len(want) || len(want) < len(samples) {
		t.Fatalf("got %d dumps, want %d", len(got), len(want))
	}
	for i := range want {
		if !reflect.DeepEqual(got[i], want[i]) {
			t.Fatalf("got %+v\nwant %+v", got[i], want[i])
		}
	}
}
