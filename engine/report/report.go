// Package report writes an engine's report in each output format, and prints
// dumps for people.
//
// Equal input gives equal bytes. Text that came from a dump stays text in every
// format: it cannot act as an escape code, a CI command or markup.
//
// Each format has the files of its name: text, json, sarif, junit, github, markdown
// and html, whose scripts are in page. show and diff print dumps and comparisons. They are built on:
//
//   - printer.go, through which all text for people is cleaned and written
//   - group.go and stack.go, which print a group and a walk, for other formats too
//   - variants.go and history.go, which print what a group is like, and its past
//   - context.go, which prints a dump's test and log record
//   - listing.go, which lists what a large report has only a sample of
//   - fold.go, which folds recursion and hidden frames
//   - lockgraph.go, which finds a dump's deadlocks and chains of locks
//   - words.go and times.go, the phrases that the formats share
//   - source.go, which picks the frame or file that an annotation points at
package report

import (
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/engine"
	"github.com/triage/triage/engine/internal/termtext"
	"github.com/triage/triage/native"
)

// A Format is a way to write a report. Its value is its name on the command line.
type Format string

// The output formats. HTML draws its flame and lock graphs from [engine.Report].Threads.
const (
	Text     Format = "text"
	JSON     Format = "json"
	JSONL    Format = "jsonl"
	SARIF    Format = "sarif"
	JUnit    Format = "junit"
	GitHub   Format = "github"
	Markdown Format = "markdown"
	HTML     Format = "html"
	// Script is [engine.Report].Rendered, which a run must be asked for.
	Script Format = "script"
)

// Formats returns the formats in which any report can be written: all but [Script].
func Formats() []Format { return []Format{Text, JSON, JSONL, SARIF, JUnit, GitHub, Markdown, HTML} }

// ParseFormat returns the format with that name.
func ParseFormat(name string) (Format, error) {
	all := append(Formats(), Script)
	if slices.Contains(all, Format(name)) {
		return Format(name), nil
	}
	var names []string
	for _, f := range all {
		names = append(names, string(f))
	}
	if near := builtins.Suggest(name, names); near != "" {
		return "", fmt.Errorf("no format %q; did you mean %q?", name, near)
	}
	return "", fmt.Errorf("no format %q; write one of %s", name, strings.Join(names, ", "))
}

// Options adjusts the output. The zero value suits a file.
type Options struct {
	// Color allows ANSI colour in text.
	Color bool
	// Width is the terminal's number of columns, for wrapping prose. 0 is 100.
	Width int
	// Verbose leaves nothing out of text: every group, thread name and message is printed whole.
	Verbose bool
	// Hidden prints hidden frames, which are otherwise counted.
	Hidden bool
	// Pick, if set, chooses the walks that [Show] prints.
	Pick func(*native.Walk) bool
	// Sources, if set, is the application's source tree. SARIF and GitHub output
	// then give a frame's file by its path in that tree.
	Sources fs.FS
	// Version is the program's, for the formats that record it.
	Version string
}

// Write writes the report in that format.
func Write(w io.Writer, format Format, r *engine.Report, o Options) error {
	switch format {
	case Text:
		return writeText(w, r, o)
	case JSON:
		return writeJSON(w, r, fromListing(r))
	case JSONL:
		return writeFindings(w, allFindings(r))
	case SARIF:
		return writeSARIF(w, r, o)
	case JUnit:
		return writeJUnit(w, r)
	case GitHub:
		return writeGitHub(w, r, o)
	case Markdown:
		return writeMarkdown(w, r)
	case HTML:
		return writeHTML(w, r, o)
	case Script:
		return writeRendered(w, r, o)
	}
	_, err := ParseFormat(string(format))
	return err
}

// CleanLine returns s as one line that is safe to print on a terminal or in a
// CI log. Control characters and CI commands are escaped with backslashes.
func CleanLine(s string) string { return termtext.Clean(s) }
