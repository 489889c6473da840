package rules

import (
	"regexp"
	"strings"

	"github.com/triage/triage/rules/internal/cond"
	"github.com/triage/triage/rules/internal/yamldoc"
)

// A Rule is one loaded rule.
type Rule struct {
	ID       string
	Severity Severity
	// DumpScope says that the rule runs once a dump, and not on each walk. It
	// sees the fields of the walk that the dump is about.
	DumpScope bool
	// Issue names the known problem that the rule matches, and FixedIn the first
	// version of the runtime that no longer has it.
	Issue, FixedIn string
	// FixedInRelease is the application's first release without it. Either may list
	// several with commas, as [builtins.HasFix] takes them.
	FixedInRelease string
	// Owner is who should look at the rule's findings.
	Owner string
	Tags  Tags
	// Log is a regular expression. If it is set, the rule is only about the lines of
	// logs that match it, each of which is a dump of format log-line.
	Log string
	// Fallback marks a rule whose finding counts only where no other explains the walk.
	Fallback bool
	// UsesFinally says that the condition names FINALLY, which text inputs show only with symbols.
	UsesFinally bool
	Tests       []Test

	File string
	Line int

	condition              *cond.Condition
	message, advice, group template
	plainMessage           string
	set                    *Set
	index                  int
	file                   *file
	log                    *regexp.Regexp
	logSource              yamldoc.Scalar
	when                   yamldoc.Scalar
}

type template struct {
	*cond.Template
	source yamldoc.Scalar
}

// A Test is one of a rule's own tests. It has either JSON or File.
type Test struct {
	Name string
	Line int
	// Match says whether the rule must match the input.
	Match bool
	// JSON is a dump, as on a line that "triage parse" prints.
	JSON []byte
	// File is a path to dumps and Symbols are paths to their symbols, all with
	// slashes and relative to the rule file.
	File    string
	Symbols []string
	// Message, if set, must occur in the message of a hit. Thread, if set, is the
	// only thread that the test is about.
	Message, Thread string
}

// maxDefaultMessage is how many bytes of a condition stand in for a missing message.
const maxDefaultMessage = 200

func (r *Rule) defaultMessage() string {
	var lines []string
	for line := range strings.Lines(r.when.Value) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "//") {
			lines = append(lines, line)
		}
	}
	text := strings.Join(lines, " ")
	if len(text) > maxDefaultMessage {
		text = strings.ToValidUTF8(text[:maxDefaultMessage], "") + "..."
	}
	return "matches " + text
}
