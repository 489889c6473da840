package script

import "github.com/triage/triage/rules"

// A Finding is what a hook reported.
type Finding struct {
	ID, Message, Advice, Issue, FixedIn string
	// Group replaces the walk's signature, if it is set.
	Group    string
	Severity rules.Severity
	// Walk is an index into the dump's walks, or -1 for the dump as a whole and
	// for findings of summarize.
	Walk int
	// Source, Line and Thread are the place that summarize gave, if any.
	Source string
	Line   int
	Thread string
}
