// Package script runs users' Starlark scripts and their tests.
package script

import (
	"context"
	"errors"
	"io/fs"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/native"
)

// ErrNoHook is wrapped by the only error of a script that loads but defines no
// hook. In a folder of rules such a file is a library for load().
var ErrNoHook = errors.New("the script defines no hook; write def triage(walk), def triage_dump(dump) or def summarize(batch)")

// A Script is a loaded script. It is safe for concurrent use.
type Script struct{}

// Load reads, checks and initialises the script at name in fsys, the folder
// tree that its load statements may reach; symbolic links that leave the tree
// are refused, so os.DirFS will do. Errors start "display:line:column:".
func Load(lib *builtins.Library, fsys fs.FS, name, display string) (*Script, []error) {
	return nil, []error{errors.ErrUnsupported}
}

// Run calls triage_dump, then triage on each walk. print may be nil.
func (s *Script) Run(ctx context.Context, d *native.Dump, print func(string)) ([]Finding, []error) {
	return nil, []error{errors.ErrUnsupported}
}

// Summarizes reports whether the script defines summarize.
func (s *Script) Summarizes() bool { return false }

// Summarize calls summarize.
func (s *Script) Summarize(ctx context.Context, b *Batch, print func(string)) ([]Finding, error) {
	return nil, errors.ErrUnsupported
}

// IsTest reports whether a file name is that of a script's tests.
func IsTest(name string) bool { return len(name) > 10 && name[len(name)-10:] == "_test.star" }

// TestOptions is what [RunTests] needs from its caller. Any member may be nil.
type TestOptions struct {
	// Prepare does to a test's dump what a run does before scripts see it.
	Prepare func(*native.Dump)
	// Read returns the dumps in a file. The path is as the test wrote it, with
	// slashes: relative to the test's own folder, unless it is absolute.
	Read func(path string) ([]*native.Dump, error)
	// Print receives what the tests print.
	Print func(string)
}

// A TestResult is the outcome of one test_* function.
type TestResult struct {
	Name, File string
	Line       int
	// Failure is empty if the test passed. Otherwise it starts "file:line:" and may have many lines.
	Failure string
}

// RunTests loads a *_test.star file as [Load] does, and calls its test_*
// functions in the order of the file. The errors are those of loading; a file
// with no test is one. CheckTests only loads it.
func RunTests(ctx context.Context, lib *builtins.Library, fsys fs.FS, name, display string, o TestOptions) ([]TestResult, []error) {
	return nil, []error{errors.ErrUnsupported}
}

// CheckTests returns the errors of loading a *_test.star file, and runs no test.
func CheckTests(lib *builtins.Library, fsys fs.FS, name, display string) []error {
	return []error{errors.ErrUnsupported}
}
