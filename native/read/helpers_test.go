package read_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/read"
)

const corpus = "../../../shared/corpus"

// An outcome is all that a handler saw.
type outcome struct {
	dumps []*native.Dump
	files []read.File
	errs  []string
	// events has a line for each call, in order.
	events []string
}

func (o *outcome) handler() read.Handler {
	return read.Handler{
		Dump: func(d *native.Dump) func() error {
			return func() error {
				o.dumps = append(o.dumps, d)
				o.events = append(o.events, fmt.Sprintf("dump %s:%d", d.Source, d.Line))
				return nil
			}
		},
		File: func(f read.File) error {
			o.files = append(o.files, f)
			o.events = append(o.events, fmt.Sprintf("file %s with %d", f.Source, f.Dumps))
			return nil
		},
		Error: func(e *read.Error) error {
			o.errs = append(o.errs, e.Error())
			o.events = append(o.events, "error "+e.Error())
			return nil
		},
		Done: func(index int) error {
			o.events = append(o.events, fmt.Sprint("done ", index))
			return nil
		},
	}
}

func newReader(t testing.TB, o read.Options) *read.Reader {
	t.Helper()
	r, err := read.New(o)
	must(t, err)
	return r
}

func readFiles(t testing.TB, o read.Options, files ...string) *outcome {
	t.Helper()
	var got outcome
	must(t, newReader(t, o).Each(t.Context(), files, got.handler()))
	return &got
}

// readBytes reads data as standard input.
func readBytes(t testing.TB, data []byte) *outcome {
	t.Helper()
	return readFiles(t, read.Options{Jobs: 1, Stdin: bytes.NewReader(data)}, "-")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, path string, data []byte) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, data, 0o644))
	return path
}

// trace returns a Java exception with that many frames.
func trace(message string, frames int) []byte {
	return []byte("java.lang.IllegalStateException: " + message + "\n" + strings.Repeat("\tat com.acme.Shop.hold(Shop.java:12)\n", frames))
}

func compress(w io.WriteCloser, out *bytes.Buffer, data []byte) []byte {
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

func gzipped(data []byte) []byte {
	var out bytes.Buffer
	return compress(gzip.NewWriter(&out), &out, data)
}

func zstded(data []byte) []byte {
	var out bytes.Buffer
	w, _ := zstd.NewWriter(&out, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest))
	return compress(w, &out, data)
}

type member struct {
	name string
	data []byte
}

func zipped(method uint16, members ...member) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, m := range members {
		w, _ := archive.CreateHeader(&zip.FileHeader{Name: m.name, Method: method})
		_, _ = w.Write(m.data)
	}
	_ = archive.Close()
	return out.Bytes()
}

func tarred(members ...member) []byte {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for _, m := range members {
		_ = archive.WriteHeader(&tar.Header{Name: m.name, Size: int64(len(m.data))})
		_, _ = archive.Write(m.data)
	}
	_ = archive.Close()
	return out.Bytes()
}
