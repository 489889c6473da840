package script

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/triage/triage/builtins"
)

// An Error is a mistake in a script, found when it was loaded or while it ran.
type Error struct {
	File         string
	Line, Column int
	// Err is the cause.
	Err error
	// Input says which dump and thread the script was at, if any.
	Input string
	// Backtrace has a line for each call, innermost first.
	Backtrace []string
	// warning marks what loads but is probably wrong.
	warning bool
}

// Error returns "file:line:column: cause", and then a line for each call and for the input.
func (e *Error) Error() string {
	var b strings.Builder
	b.WriteString(e.File)
	if e.Line > 0 {
		fmt.Fprintf(&b, ":%d:%d", e.Line, max(e.Column, 1))
	}
	if e.warning {
		b.WriteString(": warning")
	}
	b.WriteString(": " + e.Err.Error())
	for _, line := range e.Backtrace {
		b.WriteString("\n    " + line)
	}
	if e.Input != "" {
		b.WriteString("\n    on " + e.Input)
	}
	return b.String()
}

func (e *Error) Unwrap() error { return e.Err }

func errorAt(pos syntax.Position, err error) *Error {
	return &Error{File: pos.Filename(), Line: int(pos.Line), Column: int(pos.Col), Err: err}
}

// backtraceEnds is how many calls a backtrace shows at each end of a deep stack.
const backtraceEnds = 8

// explain gives an error of the interpreter its place and backtrace.
func (r *runner) explain(err error) error {
	failure, ok := errors.AsType[*starlark.EvalError](err)
	if !ok {
		return err
	}
	cause := failure.Unwrap()
	if r.stopped != nil {
		cause = r.stopped
	} else if strings.HasSuffix(failure.Msg, " frozen list") || strings.HasSuffix(failure.Msg, " frozen hash table") {
		cause = fmt.Errorf("%w; globals and the input cannot be changed, so copy it with list(...) or dict(...), and count across walks in summarize", cause)
	}
	calls := slices.DeleteFunc(failure.CallStack, func(f starlark.CallFrame) bool { return f.Pos.Filename() == "<builtin>" })
	if len(calls) == 0 {
		return cause
	}
	slices.Reverse(calls)
	e := errorAt(calls[0].Pos, cause)
	for i, call := range calls {
		switch {
		case len(calls) == 1 && (call.Name == "<toplevel>" || call.Name == "<expr>"):
		case i < backtraceEnds || i >= len(calls)-backtraceEnds:
			e.Backtrace = append(e.Backtrace, fmt.Sprintf("in %s at %s", call.Name, call.Pos))
		case i == backtraceEnds:
			e.Backtrace = append(e.Backtrace, fmt.Sprintf("... %d more calls", len(calls)-2*backtraceEnds))
		}
	}
	return e
}

// placed returns err as an Error, at the start of fn if it has no place yet.
func placed(err error, fn *starlark.Function) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return errorAt(fn.Position(), err)
}

// didYouMean returns the end of a message, which is empty if no name is close.
func didYouMean(word string, known []string) string {
	if name := builtins.Suggest(word, known); name != "" {
		return "; did you mean " + name + "?"
	}
	return ""
}

// oneOf is didYouMean for a short list, which it spells out if no name is close.
func oneOf(word string, known []string) string {
	if hint := didYouMean(word, known); hint != "" {
		return hint
	}
	return "; write one of " + strings.Join(known, ", ")
}
