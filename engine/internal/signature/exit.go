package signature

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/triage/triage/engine/internal/mask"
	"github.com/triage/triage/native"
)

var (
	// folders and lineNumber differ from one checkout or build to the next.
	folders    = regexp.MustCompile(`[^\s'"(\[]*[/\\]`)
	lineNumber = regexp.MustCompile(`(\.\w+):\d+`)
	digits     = regexp.MustCompile(`\d+`)
)

// The keys here mask their words first: without its slashes and its "@", a URL's password would no longer look like one.

// exitKey is for a death with no stack. Little as it says, it is never thin: a baseline must be able to accept it.
func exitKey(d *native.Dump) key {
	head := strings.TrimSpace("exit " + cmp.Or(d.Signal, d.Attrs["exit_code"]))
	cause := d.Attrs["cause"]
	if d.Attrs["reported_by"] == "" {
		// A script or a JSON line made this dump.
		cause = d.Message
	}
	if cause != "" {
		head += ": " + withoutValues(lineNumber.ReplaceAllString(folders.ReplaceAllString(mask.Text(cause), ""), "$1"))
	}
	subject := d.Attrs["subject"]
	// Which test is running when memory runs out is chance.
	if subject == "" || d.Signal == "SIGKILL" && d.Attrs["reported_by"] == "runner" {
		return key{head: head}
	}
	if d.Attrs["reported_by"] != "runner" {
		// Programs have versions and temporary numbers in their names.
		subject = digits.ReplaceAllString(subject, "#")
	}
	return key{head: head, frames: []string{subject}}
}

// isLastWords reports whether the runtime itself said that a thread or the process ended.
func isLastWords(d *native.Dump) bool {
	if d.Format == native.FormatDotnetException {
		// Separate bugs of the JIT often fail the same check, and createdump's lines are the same for every crash in C code.
		hasWords := d.Message != "" || d.Walks[0].Exception.Type != ""
		return d.Compiling == "" && (d.Symptom != "" || d.Event == native.EventCrash && hasWords)
	}
	return d.Format == native.FormatJavaException && d.Symptom == native.SymptomUnhandled && d.Walks[0].Exception.Type != ""
}

// lastWordsKey is for those with no frames, where the words are all that a baseline can accept.
func lastWordsKey(d *native.Dump, w *native.Walk) key {
	root := w.RootCause()
	if root.Type == "" {
		root.Message = d.Message
	}
	first, _, _ := strings.Cut(root.Message, "\n")
	first = mask.Text(first)
	if d.Format == native.FormatDotnetException {
		first = folders.ReplaceAllString(first, "")
	}
	return key{head: strings.TrimSpace("uncaught " + managedName(cmp.Or(root.Type, "failure")) + " " + withoutValues(first))}
}
