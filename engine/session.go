package engine

import (
	"context"
	"os"
	"strings"

	"github.com/triage/triage/engine/internal/script"
	"github.com/triage/triage/engine/internal/termtext"
	"github.com/triage/triage/native"
)

// A Session is a Starlark prompt, without the terminal. It is not safe for concurrent use.
type Session struct {
	session *script.Session
	// ctx is that of the statement that is running.
	ctx context.Context
}

// NewSession returns a session in which the list "dumps" holds the given dumps,
// and load statements reach the working folder's tree. Values and what is
// printed go to print, a line at a time and safe for a terminal.
//
// Interactive is for a person who is typing: a blank line ends a block, long
// lists are cut short, and a statement runs until its context ends.
func (e *Engine) NewSession(dumps []*native.Dump, interactive bool, print func(line string)) *Session {
	s := &Session{}
	s.session = script.NewSession(e.host, dumps, script.SessionOptions{
		Tree: os.DirFS("."), Interactive: interactive, Help: e.Reference,
		TestOptions: script.TestOptions{
			Sign: e.signer.Sign,
			Read: func(path string) ([]*native.Dump, error) { return e.readFile(s.ctx, path) },
			Print: func(text string) {
				for line := range strings.SplitSeq(text, "\n") {
					// Tabs stay, for output that goes on to cut or sort.
					cells := strings.Split(line, "\t")
					for i, cell := range cells {
						cells[i] = termtext.Clean(cell)
					}
					print(strings.Join(cells, "\t"))
				}
			},
		},
	})
	return s
}

// Enter takes one line, and runs any statement that it completes. After an
// error, or the end of ctx, the session goes on.
func (s *Session) Enter(ctx context.Context, line string) error {
	s.ctx = ctx
	return s.session.Enter(ctx, line)
}

// Flush runs an unfinished statement, at the end of the input.
func (s *Session) Flush(ctx context.Context) error {
	s.ctx = ctx
	return s.session.Flush(ctx)
}

// Pending reports whether a statement is unfinished.
func (s *Session) Pending() bool { return s.session.Pending() }

// Discard drops an unfinished statement.
func (s *Session) Discard() { s.session.Discard() }

// Complete returns the unfinished name that text ends with, and the names that it could become.
func (s *Session) Complete(text string) (prefix string, names []string) {
	return s.session.Complete(text)
}
