package read_test

import (
	"path/filepath"
	"testing"

	"github.com/triage/triage/native/read"
)

func TestEmptyResultsAreAnError(t *testing.T) {
	for _, test := range []struct {
		name, content string
		errors        int
	}{
		{"TEST-a.CartTest.xml", "", 1},
		{"TEST-a.CartTest.xml", "<?xml version=\"1.0\"?>\n", 1},
		{"run.trx", "\x00\x00\x00\x00", 1},
		{"TEST-a.CartTest.xml", "<testsuite/>", 0},
		{"settings.xml", "", 0},
	} {
		got := readFiles(t, read.Options{}, write(t, filepath.Join(t.TempDir(), test.name), []byte(test.content)))
		if len(got.errs) != test.errors {
			t.Errorf("%s with %q: %q", test.name, test.content, got.errs)
		}
	}
}

func TestSurefiresTextFileDefersToItsXML(t *testing.T) {
	folder := t.TempDir()
	text := write(t, filepath.Join(folder, "a.CartTest.txt"), []byte("a.CartTest.adds -- Time elapsed: 0.01 s <<< FAILURE!\n"+string(trace("no", 1))))
	for verdict, failures := range map[string]int{"flakyFailure": 0, "failure": 1} {
		write(t, filepath.Join(folder, "TEST-a.CartTest.xml"), []byte(`<testsuite><testcase classname="a.CartTest" name="adds"><`+verdict+`/></testcase></testsuite>`))
		if got := readFiles(t, read.Options{}, text); len(got.dumps) != failures {
			t.Errorf("%s: %q", verdict, got.events)
		}
	}
}

func TestQuotedLastWordsAreNoDump(t *testing.T) {
	for _, words := range []string{`Exception in thread "main" java.lang.OutOfMemoryError: Java heap space`, "Unhandled exception. System.Exception: no"} {
		for before, dumps := range map[string]int{"": 1, "2026-01-02T03:04:05Z ": 1, "HEAD is now at 1a2b3c4 Fix ": 0} {
			if got := readBytes(t, []byte(before+words+"\n")); len(got.dumps) != dumps {
				t.Errorf("%q: %q", before+words, got.events)
			}
		}
	}
}
