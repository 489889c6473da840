package read_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/read"
)

func walks(n int) []byte {
	var out bytes.Buffer
	for i := range n {
		fmt.Fprintf(&out, `{"thread":"t%d","frames":[%s{"function":"a.B.c"}]}`+"\n", i, strings.Repeat(`{"function":"com.acme.Shop.hold","line":12},`, 20))
	}
	return out.Bytes()
}

func mixedFiles(t *testing.T) (files []string) {
	dir := t.TempDir()
	for i, data := range [][]byte{
		slices.Concat(walks(1500), []byte("{bad\n"), walks(500)),
		trace("one", 2),
		nil,
		bytes.Repeat(trace("many", 30), 300),
		zipped(zip.Deflate, member{"a", trace("a", 1)}, member{"b.gz", gzipped(walks(300))}, member{"c", walks(300)}),
	} {
		files = append(files, write(t, filepath.Join(dir, fmt.Sprint(i)), data))
	}
	return append(files, filepath.Join(dir, "missing"), files[1])
}

func TestOrderIsTheSameForAnyJobs(t *testing.T) {
	files := mixedFiles(t)
	want := readFiles(t, read.Options{Jobs: 1}, files...)
	if len(want.dumps) != 2903 || len(want.errs) != 2 || !strings.HasPrefix(want.errs[0], files[0]+":1501: invalid JSON") {
		t.Fatalf("%d dumps, errors %q", len(want.dumps), want.errs)
	}
	for _, jobs := range []int{2, 3, 16} {
		if got := readFiles(t, read.Options{Jobs: jobs}, files...); !slices.Equal(got.events, want.events) {
			t.Errorf("%d jobs give another order", jobs)
		}
	}
}

func TestJobsBoundTheWorkers(t *testing.T) {
	files := []string{write(t, filepath.Join(t.TempDir(), "walks"), walks(3000))}
	for _, jobs := range []int{1, 3} {
		var now, most atomic.Int32
		must(t, newReader(t, read.Options{Jobs: jobs}).Each(t.Context(), files, read.Handler{Dump: func(d *native.Dump) func() error {
			n := now.Add(1)
			defer now.Add(-1)
			if n > most.Load() {
				most.Store(n)
			}
			// The first chunk waits for the others, which shows that one file is split.
			for deadline := time.Now().Add(time.Minute); d.Line == 1 && jobs > 1 && most.Load() < 2 && time.Now().Before(deadline); {
				time.Sleep(time.Millisecond)
			}
			return nil
		}}))
		if got := int(most.Load()); got > jobs || got < min(jobs, 2) {
			t.Errorf("%d jobs ran %d at once", jobs, got)
		}
	}
}

func TestHandlerErrorEndsTheReading(t *testing.T) {
	files, stop := mixedFiles(t), errors.New("stop")
	for _, jobs := range []int{1, 4} {
		calls := 0
		err := newReader(t, read.Options{Jobs: jobs}).Each(t.Context(), files, read.Handler{Dump: func(*native.Dump) func() error {
			return func() error { calls++; return stop }
		}})
		if !errors.Is(err, stop) || calls != 1 {
			t.Errorf("%d jobs: %v after %d calls", jobs, err, calls)
		}
	}
}

// The pipe stays open, so only prompt delivery and cancellation can end this.
func TestLiveInput(t *testing.T) {
	for name, data := range map[string][]byte{"JSON": walks(1), "text": trace("live", 2)} {
		for _, jobs := range []int{1, 2} {
			t.Run(fmt.Sprint(name, jobs), func(t *testing.T) {
				t.Parallel()
				stdin, w := io.Pipe()
				defer w.Close()
				go func() { _, _ = w.Write(data) }()
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				err := newReader(t, read.Options{Jobs: jobs, Stdin: stdin}).Each(ctx, []string{"-"}, read.Handler{Dump: func(*native.Dump) func() error {
					return func() error { time.AfterFunc(10*time.Millisecond, cancel); return nil }
				}})
				if !errors.Is(err, context.Canceled) {
					t.Error(err)
				}
			})
		}
	}
}

func TestRecordsAmongOtherText(t *testing.T) {
	log := strings.Repeat("starting\n", 20) + "12:00:01 walk: " + string(walks(1)) + `{"frames":[{"function":"f","lien":1}]}` + "\n"
	got := readBytes(t, []byte(log))
	if len(got.dumps) != 1 || got.dumps[0].Line != 21 || len(got.errs) != 1 || !strings.HasPrefix(got.errs[0], `-:22: frames[0]: unknown key "lien"`) {
		t.Error(got.events)
	}
}

func TestJSONKeepsItsOwnPlace(t *testing.T) {
	got := readBytes(t, []byte(`{"source":"core.dmp","format":"j9-core","walks":[]}`+"\n"+`{"thread":"a"}`))
	if want := []string{"dump core.dmp:0", "dump -:2", "file - with 2", "done 0"}; !slices.Equal(got.events, want) {
		t.Error(got.events)
	}
}

func TestMissingSymbols(t *testing.T) {
	if _, err := read.New(read.Options{Symbols: []string{"nowhere"}}); err == nil || !strings.Contains(err.Error(), "nowhere") {
		t.Error(err)
	}
}

func benchmarkFiles(b *testing.B, data []byte, copies int) {
	files := slices.Repeat([]string{write(b, filepath.Join(b.TempDir(), "input"), data)}, copies)
	r := newReader(b, read.Options{})
	b.SetBytes(int64(len(data) * copies))
	b.ReportAllocs()
	for b.Loop() {
		must(b, r.Each(b.Context(), files, read.Handler{}))
	}
}

func BenchmarkJSONLines(b *testing.B) { benchmarkFiles(b, walks(20_000), 1) }
func BenchmarkTinyFiles(b *testing.B) { benchmarkFiles(b, trace("tiny", 3), 1000) }

func BenchmarkLogWithFewDumps(b *testing.B) {
	var log bytes.Buffer
	for i := range 300_000 {
		fmt.Fprintf(&log, "2025-03-04 10:11:12,%03d INFO  [pool-1-thread-%d] com.acme.Shop - request %d %s\n", i%1000, i%20, i*7919,
			[]string{"took 12 ms", "arrived at the gate", "failed, retrying", "was served from the cache"}[i*i%7%4])
	}
	benchmarkFiles(b, append(log.Bytes(), trace("late", 20)...), 1)
}
