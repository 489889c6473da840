package spool

import (
	"bytes"
	"errors"
	"io"
	"os"
	"runtime"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

func TestReadsBackWhatWasWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, err := New()
		if err != nil {
			t.Fatal(err)
		}
		defer f.Close()
		var want []byte
		for _, size := range rapid.SliceOfN(rapid.IntRange(1, 3*pageSize), 0, 4).Draw(t, "writes") {
			chunk := make([]byte, size)
			for _, at := range rapid.SliceOfN(rapid.IntRange(0, size-1), 0, 2).Draw(t, "marks") {
				chunk[at] = 1
			}
			if n, err := f.Write(chunk); n != size || err != nil {
				t.Fatal(n, err)
			}
			want = append(want, chunk...)
		}
		// The buffer is dirty, and one byte too long.
		got := bytes.Repeat([]byte{7}, len(want)+1)
		if n, err := f.ReadAt(got, 0); !errors.Is(err, io.EOF) || !bytes.Equal(got[:n], want) {
			t.Fatalf("read %d of %d bytes, with %v", n, len(want), err)
		}
	})
}

func TestLeavesNoNameAndStoresNoZeros(t *testing.T) {
	folder := t.TempDir()
	t.Setenv(folderVariable, folder)
	f, err := New()
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	want := append([]byte("head"), make([]byte, 2*pageSize)...)
	if _, err := f.Write(want); err != nil {
		t.Fatal(err)
	}
	if info, err := f.file.Stat(); err != nil || info.Size() != pageSize {
		t.Errorf("the file is %v, %v; want one page", info, err)
	}
	if err := iotest.TestReader(io.NewSectionReader(f, 0, f.Size()), want); err != nil {
		t.Error(err)
	}
	// Windows keeps the name until the file is closed, which it does even for a killed process.
	if runtime.GOOS == "windows" {
		f.Close()
	}
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("the folder holds %v", left)
	}
}

func TestFullDisk(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip("this system has no /dev/full")
	}
	f := &File{file: full}
	defer f.Close()
	want := "cannot unpack into " + os.TempDir() + ": no space left on device; set TMPDIR to a folder with room, or give the file unpacked"
	if _, err := f.Write([]byte("x")); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestAppender(t *testing.T) {
	f, err := New()
	if err != nil {
		t.Fatal(err)
	}
	out := f.Behind(2 * pageSize)
	var want []byte
	for i := range 5 * buffersBehind {
		piece := out.Buffer()[:2*pageSize-i]
		clear(piece)
		piece[100*i] = byte(i % 3)
		want = append(want, piece...)
		if err := out.Append(piece); err != nil {
			t.Fatal(err)
		}
	}
	out.Wait()
	if got, err := io.ReadAll(io.NewSectionReader(f, 0, f.Size())); err != nil || !bytes.Equal(got, want) {
		t.Errorf("read %d of %d bytes, with %v", len(got), len(want), err)
	}

	f.Close()
	_ = out.Append(append(out.Buffer()[:0], 1))
	if out.Close() == nil {
		t.Error("a failed write is not reported")
	}
}
