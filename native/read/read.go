// Package read turns paths into dumps. It opens folders, globs, archives and
// compressed files, recognises each format by its content, and spreads the work
// over all cores while keeping the order of the input.
//
// [Expand] turns paths into files (expand.go), and [Reader.Each] reads them side
// by side (each.go). One path is a job (job.go), whose bytes come from a file or
// a pipe (live.go). The job takes off layers (compress.go, archive.go, zip.go)
// until it meets content (input.go), which goes to the readers of formats.go.
package read

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/dotnet"
	"github.com/triage/triage/native/internal/jsonl"
	"github.com/triage/triage/native/internal/jvm/symbols"
	"github.com/triage/triage/native/internal/text"
)

// Options configures a [Reader].
type Options struct {
	// Symbols lists jars, wars, and folders of classes, .NET assemblies or native libraries.
	Symbols []string
	// Jobs is how many cores to use; 0 means all.
	Jobs int
	// Stdin is what the path "-" reads; nil means [os.Stdin].
	Stdin io.Reader
	// Exclude holds globs of files and archive members to leave out. Each is held
	// against every run of whole names in a path.
	Exclude []string
	// Encoding is the IANA name of the encoding of text, such as Shift_JIS. If it is
	// empty, text is UTF-8, UTF-16 or Latin-1.
	Encoding string
	// Interrupt, once closed, ends each pipe with an error. What it had given is still read.
	Interrupt <-chan struct{}
	// LineFormats holds formats of the user's own, which are asked before all others.
	LineFormats []LineFormat
	// LogLines holds the patterns of the lines that are dumps by themselves.
	LogLines []*regexp.Regexp
}

// A LineFormat reads a line that matches Start, and those directly below it that
// match More, which may be nil.
type LineFormat struct {
	Start, More *regexp.Regexp
	// Read gets the lines without their log prefixes. It may run beside other calls of itself.
	Read func(lines []string) ([]*native.Dump, error)
}

// A Reader reads dumps. It is safe for concurrent use.
type Reader struct {
	jobs          int
	stdin         io.Reader
	jvmSymbols    *symbols.Index
	dotnetSymbols *dotnet.Symbols
	coreSymbols   *core.Symbols
	formats       func() *text.Set
	lineFormats   []text.LineFormat
	logLines      text.LineSearch
	interrupt     <-chan struct{}
	exclude       exclusions
	// encoding is nil unless the user named one.
	encoding encoding.Encoding
	// advice is about slow patterns, and is of no use once reading has started.
	advice  []string
	started atomic.Bool
}

// A Handler receives what [Reader.Each] reads. Any member may be nil. All but
// Dump and Bytes are called in input order, one at a time, and an error from one ends the reading.
type Handler struct {
	// Dump may run on any goroutine, beside other calls of itself. What it
	// returns, unless nil, is called in order like the other members.
	Dump func(d *native.Dump) (inOrder func() error)
	// File follows the dumps of a file. An archive's members stand in for the archive.
	File func(f File) error
	// Error receives an input, or a part of one, that could not be read.
	Error func(e *Error) error
	// Done says that files[index], and all that is inside it, is finished.
	Done func(index int) error
	// Bytes says that so many more bytes of the files are dealt with. Those of one
	// file add up to its size, and a pipe has none.
	Bytes func(n int64)
}

// A File is an input, or a member of an archive, that has been read.
type File struct {
	Source string
	Dumps  int
	// Bytes is the size of the file or member, before any decompression of its own.
	Bytes int64
	// UnreadStacks counts the places that look like a stack and gave no dump.
	// FirstUnread is the line of the first.
	UnreadStacks, FirstUnread int
}

// Warning says where the file has stacks that gave no dump, or returns "".
func (f File) Warning() string {
	if f.UnreadStacks == 0 {
		return ""
	}
	warning := fmt.Sprintf("%s:%d: this looks like a stack, but gave no dump", f.Source, f.FirstUnread)
	if f.UnreadStacks > 1 {
		warning += fmt.Sprintf(", nor did %d more in the file", f.UnreadStacks-1)
	}
	return warning
}

// An Error is an input, or a part of one, that could not be read.
type Error struct {
	Source string
	// Line is 0 if the error is not about one line.
	Line int
	Err  error
}

// Error returns "source:line: cause".
func (e *Error) Error() string {
	if e.Line > 0 {
		return fmt.Sprintf("%s:%d: %v", e.Source, e.Line, e.Err)
	}
	return fmt.Sprintf("%s: %v", e.Source, e.Err)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// New returns a Reader. It fails if a path in o.Symbols does not exist, or a glob
// or the encoding is not understood.
func New(o Options) (*Reader, error) {
	r := &Reader{jobs: o.Jobs, stdin: o.Stdin, logLines: text.SearchFor(o.LogLines), interrupt: o.Interrupt}
	var err error
	if r.exclude, err = newExclusions(o.Exclude); err != nil {
		return nil, err
	}
	if o.Encoding != "" {
		if r.encoding, err = ianaindex.IANA.Encoding(o.Encoding); err != nil || r.encoding == nil {
			return nil, fmt.Errorf("the encoding %q is not known; give its IANA name, such as Shift_JIS, GBK, windows-1251 or IBM1047", o.Encoding)
		}
	}
	for _, f := range o.LineFormats {
		r.lineFormats = append(r.lineFormats, text.LineFormat(f))
		r.adviseOn(f.Start, true)
	}
	for _, pattern := range o.LogLines {
		r.adviseOn(pattern, false)
	}
	if r.jobs <= 0 {
		r.jobs = runtime.GOMAXPROCS(0)
	}
	if r.stdin == nil {
		r.stdin = os.Stdin
	}
	if len(o.Symbols) > 0 {
		r.coreSymbols = core.NewSymbols(o.Symbols)
		if r.jvmSymbols, err = symbols.Open(o.Symbols); err != nil {
			return nil, err
		}
		if r.dotnetSymbols, err = dotnet.OpenSymbols(o.Symbols); err != nil {
			return nil, err
		}
	}
	r.formats = sync.OnceValue(func() *text.Set { return text.NewSet(guarded(r.textFormats())...) })
	return r, nil
}

func (r *Reader) adviseOn(pattern *regexp.Regexp, afterPrefix bool) {
	if text.IsSlow(pattern, afterPrefix) {
		r.advice = append(r.advice, fmt.Sprintf("the pattern %#q requires no rare text, so it slows the reading of every log; add some of the words to look for", pattern))
	}
}

// Warnings returns what was wrong with the symbols that the dumps so far have
// needed: sorted, each once, and the same for any number of jobs. Until
// [Reader.Each] is called, it also names the patterns that would slow it.
func (r *Reader) Warnings() []string {
	var warnings []string
	if !r.started.Load() {
		warnings = slices.Clone(r.advice)
	}
	if r.jvmSymbols == nil {
		return warnings
	}
	warnings = slices.Concat(warnings, r.jvmSymbols.Warnings(), r.dotnetSymbols.Warnings(), r.coreSymbols.Warnings())
	slices.Sort(warnings)
	return slices.Compact(warnings)
}

// DecodeJSON decodes one dump or bare walk, as on a line of JSON input.
func DecodeJSON(data []byte) (*native.Dump, error) { return jsonl.Decode(data) }

// AppendJSON appends the line that "triage parse" prints, without the newline.
func AppendJSON(dst []byte, d *native.Dump) []byte { return jsonl.Append(dst, d) }
