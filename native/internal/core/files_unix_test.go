//go:build unix

package core_test

import (
	"path/filepath"
	"testing"

	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/core/coretest"
	"golang.org/x/sys/unix"
)

func TestOnlyRegularFilesAreOpened(t *testing.T) {
	folder := t.TempDir()
	pipe := filepath.Join(folder, "pipe")
	if err := unix.Mkfifo(pipe, 0o600); err != nil {
		t.Skip(err)
	}
	c := openWith(t, &coretest.Core{}, folder)
	for _, path := range []string{pipe, folder, save(t, folder, "empty", nil), "files.go"} {
		if c.OpenFile(path, func(*core.File) bool { return true }) != nil {
			t.Errorf("%s was opened", path)
		}
	}
}
