package report

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/native"
	"github.com/triage/triage/rules"
)

// runLarge has three frequent bugs with long messages, among 300 rare ones and a few crashes, so that findings are folded early.
func runLarge(t *testing.T, o engine.RunOptions) *engine.Report {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rules.yaml")
	text := "version: 1\nrules:\n- {id: wordy, severity: error, when: failing, message: '{{ exception.message }} " + strings.Repeat("x", 6000) + "'}"
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	e, err := engine.New(engine.Options{NoBundled: true, NoMask: true, Rules: []string{path}, Conditions: []string{`thread == "t1"`}})
	if err != nil {
		t.Fatal(err)
	}
	o.FailOn = rules.Error
	r, err := e.RunDumps(t.Context(), func(yield func(*native.Dump) bool) {
		for i := range 3000 {
			function := fmt.Sprintf("app.Often.m%c", 'a'+i%3)
			if i%10 == 0 {
				function = fmt.Sprintf("app.Rare%d.run", i)
			}
			d := &native.Dump{
				Source: fmt.Sprintf("%d.log", i/500), Line: i, Format: native.FormatJavaException, Event: native.EventException, OS: "linux",
				Time: time.Unix(1e9+int64(i*7919%3001), 0).UTC().Format(time.RFC3339), Arch: when(i < 2990, "amd64"),
				Walks: []native.Walk{{
					Thread: fmt.Sprint("t", i%4), Failing: true, Frames: []native.Frame{{Function: function}},
					Exception: native.Exception{Type: "Oops", Message: fmt.Sprint(when(i%7 == 0, "not "), "open ", i)},
				}},
			}
			if i%401 == 0 {
				d.Format, d.PID = native.FormatJavacore, i
			}
			yield(d)
		}
	}, o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := r.Listing.Close(); err != nil {
			t.Error(err)
		}
	})
	return r
}

func TestALargeRunsReportsLoseNothingToTheLimitOnMemory(t *testing.T) {
	whole, spooled, brief := runLarge(t, engine.RunOptions{}), runLarge(t, engine.RunOptions{Spool: true}), runLarge(t, engine.RunOptions{Brief: true})
	if len(spooled.Findings) > len(whole.Findings)*2/3 || len(brief.Findings) > len(whole.Findings)/5 {
		t.Fatalf("of %d findings, %d and %d are kept", len(whole.Findings), len(spooled.Findings), len(brief.Findings))
	}
	for _, format := range []Format{JSON, JSONL} {
		if written(t, format, spooled, Options{}) != written(t, format, whole, Options{}) {
			t.Errorf("%s differs with the spool", format)
		}
	}
	// Only the number of distinct messages is not known.
	messages := regexp.MustCompile(`[\d,]+ other messages(, or more)?`)
	for _, format := range []Format{Text, Markdown} {
		if messages.ReplaceAllString(written(t, format, brief, Options{}), "") != messages.ReplaceAllString(written(t, format, whole, Options{}), "") {
			t.Errorf("%s differs when brief", format)
		}
	}

	var streamed bytes.Buffer
	runLarge(t, engine.RunOptions{Spool: true, StreamOnly: true, Stream: func(f engine.Finding) error { return WriteFinding(&streamed, &f) }})
	if streamed.String() != written(t, JSONL, whole, Options{}) {
		t.Error("the stream differs with the spool")
	}
}
