package signature

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/triage/triage/native"
)

var (
	// folders and lineNumber differ from one checkout or build to the next.
	folders    = regexp.MustCompile(`[^\s'"(\[]*[/\\]`)
	lineNumber = regexp.MustCompile(`(\.\w+):\d+`)
	digits     = regexp.MustCompile(`\d+`)
)

// exitKey is for a death with no stack. Little as it says, it is never thin: a baseline must be able to accept it.
func exitKey(d *native.Dump) key {
	head := strings.TrimSpace("exit " + cmp.Or(d.Signal, d.Attrs["exit_code"]))
	cause := d.Attrs["cause"]
	if d.Attrs["reported_by"] == "" {
		// A script or a JSON line made this dump.
		cause = d.Message
	}
	if cause != "" {
		head += ": " + withoutValues(lineNumber.ReplaceAllString(folders.ReplaceAllString(cause, ""), "$1"))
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
