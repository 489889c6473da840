package read_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/triage/triage/native/read"
)

func expand(paths ...string) string {
	files, errs := read.Expand(paths)
	for _, err := range errs {
		files = append(files, "!"+err.Source)
	}
	return filepath.ToSlash(strings.Join(files, " "))
}

func TestExpand(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{"d/b.log", "d/a.txt", "d/sub/c.log", "d/.git/e.log", "d/.hidden", "x[1].log"} {
		write(t, path, nil)
	}
	for paths, want := range map[string]string{
		"d":                     "d/.hidden d/a.txt d/b.log d/sub/c.log",
		"d/b.log - ./d/b.log -": "d/b.log -",
		"d/sub/c.log d/sub":     "d/sub/c.log",
		"**/*.log":              "d/b.log d/sub/c.log x[1].log",
		"d/s*":                  "d/sub/c.log",
		"d/*.{txt,log}":         "d/a.txt d/b.log",
		"x[1].log":              "x[1].log",
		"gone *.dmp [ d/a.txt":  "d/a.txt !gone !*.dmp ![",
	} {
		if got := expand(strings.Fields(paths)...); got != want {
			t.Errorf("%s: got %s, want %s", paths, got, want)
		}
	}
}

func TestExpandLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "d/a", nil)
	write(t, "elsewhere/b", nil)
	for link, target := range map[string]string{"d/again": "a", "d/loop": ".", "d/out": "../elsewhere", "d/self": "self", "d/torn": "gone"} {
		if err := os.Symlink(target, link); err != nil {
			t.Skip(err)
		}
	}
	for _, path := range []string{"d", "d/**"} {
		if got := expand(path); got != "d/a d/out/b !d/self !d/torn" {
			t.Errorf("%s: got %s", path, got)
		}
	}
}
