package read_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/triage/triage/native/read"
)

func TestFIFOIsReadOnlyIfNamed(t *testing.T) {
	dir := t.TempDir()
	fifo := filepath.Join(dir, "pipe")
	must(t, syscall.Mkfifo(fifo, 0o600))
	if got := expand(dir, filepath.Join(dir, "*")); got != "" {
		t.Errorf("found %s", got)
	}
	go func() { _ = os.WriteFile(fifo, trace("a", 1), 0) }()
	files, _ := read.Expand([]string{fifo})
	if got := readFiles(t, read.Options{Jobs: 2}, files...); len(got.dumps) != 1 {
		t.Error(got.events)
	}
}
