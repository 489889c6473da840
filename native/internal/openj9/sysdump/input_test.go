package sysdump_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/gzip"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/openj9/sysdump/dumptest"
)

func coreOf(files ...string) *dumptest.Dump {
	d := dumptest.New(dumptest.Options{})
	d.Files = files
	d.RAS().Set("eyecatcher", 0)
	return d
}

func TestRefusals(t *testing.T) {
	header := func(s string) []byte { return append([]byte(s), make([]byte, 100)...) }
	noBlob := dumptest.New(dumptest.Options{})
	noBlob.RAS().Set("ddrData", 0)
	badBlob := dumptest.New(dumptest.Options{})
	badBlob.RAS().Set("ddrData", badBlob.RAS().At)
	for want, file := range map[string][]byte{
		"Windows minidump":                       header("MDMP\x93\xa7\x61\xa0"),
		"macOS (Mach-O) core":                    header("\xcf\xfa\xed\xfe\x0c\x00\x00\x01\x00\x00\x00\x00\x04"),
		"AIX core":                               header("\x0b\xf7\x00\x00\x0f\xee\xdd\xb2"),
		"z/OS dump":                              header("\xc4\xd9\xf2\x40"),
		`"nginx" cannot be read: no JVM or .NET`: coreOf("/sbin/nginx").Bytes(),
		"this core cannot be read":               coreOf().Bytes(),
		"runtime is in it so far":                coreOf("/sbin/nginx").Bytes()[:5000],
		"J9RAS structure":                        coreOf("/lib/libj9vm29.so").Bytes(),
		"j9ddr.dat":                              noBlob.Bytes(),
		"structure blob at":                      badBlob.Bytes(),
		"the VM lists no thread":                 dumptest.New(dumptest.Options{}).Bytes(),
		"before the end of its program headers":  coreOf().Bytes()[:100],
	} {
		t.Run(want, func(t *testing.T) {
			if !core.Sniff(file) {
				t.Error("not taken for a dump")
			}
			_, err := readers.Read(t.Context(), bytes.NewReader(file), int64(len(file)))
			_, streamErr := readers.ReadStream(t.Context(), bytes.NewReader(file))
			if err == nil || streamErr == nil {
				t.Fatalf("got the errors %v and %v", err, streamErr)
			}
			mentions(t, "error", err.Error(), want)
			equal(t, "error from a stream", streamErr.Error(), err.Error())
		})
	}
}

func TestSniffLeavesOtherFiles(t *testing.T) {
	library := coreOf().Bytes()
	library[16] = 3
	for _, head := range []string{"", "\x7fELF", "MDMP is what a minidump starts with", string(library), "\xcf\xfa\xed\xfe" + strings.Repeat("\x02", 20)} {
		if core.Sniff([]byte(head)) {
			t.Errorf("%.20q is taken for a dump", head)
		}
	}
}

// A hollowFile is a head followed by zeros. It counts the bytes that are read.
type hollowFile struct {
	head []byte
	read int
}

func (f *hollowFile) ReadAt(p []byte, offset int64) (int, error) {
	clear(p)
	copy(p, f.head[min(offset, int64(len(f.head))):])
	f.read += len(p)
	return len(p), nil
}

func withHeap(d *dumptest.Dump, size int64) (*hollowFile, int64) {
	d.NewSegment(0).Sparse = uint64(size)
	f := &hollowFile{head: d.Bytes()}
	return f, int64(len(f.head)) + size
}

func TestHeapIsNotRead(t *testing.T) {
	file, size := withHeap(newShop(dumptest.Options{BuriedRAS: true}).Dump, 20<<30)
	d, err := readers.Read(t.Context(), file, size)
	if err != nil || d.Truncated || len(d.Walks) != 5 {
		t.Fatalf("got %+v, %v", d, err)
	}
	if file.read > 1<<20 {
		t.Errorf("%d bytes were read", file.read)
	}
}

func TestForeignStreamIsRefusedEarly(t *testing.T) {
	file, size := withHeap(coreOf("/lib/libjvm.so"), 20<<30)
	refusal := core.Reader{Owns: func(c *core.Core) bool { return c.HasLibrary("libjvm.so") }, Refusal: errors.ErrUnsupported}
	_, err := core.Readers{refusal}.ReadStream(t.Context(), io.NewSectionReader(file, 0, size))
	if !errors.Is(err, refusal.Refusal) || file.read > 1<<20 {
		t.Errorf("got the error %v after %d bytes", err, file.read)
	}
}

// A watcher calls a function before each read.
type watcher struct {
	io.Reader
	before func()
}

func (w watcher) Read(p []byte) (int, error) {
	w.before()
	return w.Reader.Read(p)
}

func useTemporaryFolder(t *testing.T, folder string) {
	t.Setenv("TMPDIR", folder)
	t.Setenv("TMP", folder)
}

func TestStream(t *testing.T) {
	folder := t.TempDir()
	useTemporaryFolder(t, folder)
	file, size := withHeap(newShop(dumptest.Options{}).Dump, 3<<20)
	want, _ := readers.Read(t.Context(), file, size)
	got, err := readers.ReadStream(t.Context(), iotest.HalfReader(io.NewSectionReader(file, 0, size)))
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}

	useTemporaryFolder(t, filepath.Join(folder, "absent"))
	if _, err = readers.ReadStream(t.Context(), bytes.NewReader(file.head)); err == nil || !strings.Contains(err.Error(), "cannot unpack into") {
		t.Errorf("with no temporary folder, got %v", err)
	}
}

func TestStreamCutShort(t *testing.T) {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.NoCompression)
	if _, err := w.Write(newShop(dumptest.Options{}).Bytes()); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	unpack := func(data []byte) (*native.Dump, error) {
		r, err := gzip.NewReader(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		return readers.ReadStream(t.Context(), r)
	}

	d, err := unpack(packed.Bytes()[:packed.Len()-5000])
	if err != nil || !d.Truncated {
		t.Fatalf("got %+v, %v; want a truncated dump", d, err)
	}
	equal(t, "first thread", walkOf(t, d, "main").Result, native.ResultNone)
	equal(t, "last thread", walkOf(t, d, "worker-2").Result, native.ResultFrameNotFound)

	if _, err = unpack(packed.Bytes()[:100]); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("cut within the headers, got %v", err)
	}

	packed.Bytes()[packed.Len()-6] ^= 1
	if d, err = unpack(packed.Bytes()); err != nil || d.Truncated || len(d.Problems) != 1 {
		t.Fatalf("got %+v, %v; want the bad checksum as the one problem", d, err)
	}
	mentions(t, "problem", d.Problems[0], "checksum")
}

func TestCancel(t *testing.T) {
	file, size := withHeap(newShop(dumptest.Options{}).Dump, 20<<30)
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := readers.ReadStream(ctx, watcher{io.NewSectionReader(file, 0, size), cancel}); !errors.Is(err, context.Canceled) {
		t.Errorf("ReadStream gave %v", err)
	}
	if _, err := readers.Read(ctx, file, size); !errors.Is(err, context.Canceled) {
		t.Errorf("Read gave %v", err)
	}
}

func TestLowestMappingLeftOut(t *testing.T) {
	file := newShop(dumptest.Options{}).Bytes()
	// The second program header is that mapping's. Its file size is the fifth word.
	clear(file[64+56+32:][:8])
	d := read(t, file)
	equal(t, "result", d.Walks[0].Result, native.ResultFrameNotFound)
	mentions(t, "problem", d.Problems[0], "J9RAS")
}
