package draft

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/triage/triage/engine/internal/signature"
	"github.com/triage/triage/native"
)

// maxWords is how many bytes of a message a rule asks for.
const maxWords = 200

var (
	// counters finds what a signature leaves out of a name, after the mark that it follows.
	counters = sync.OnceValue(func() *regexp.Regexp {
		var marks []string
		for _, mark := range signature.CounterMarks {
			marks = append(marks, regexp.QuoteMeta(mark))
		}
		return regexp.MustCompile(signature.AgentSuffix.String() + `|(` + strings.Join(marks, "|") + `)[0-9][0-9_]*|(/)0[0-9a-fA-Fx]*`)
	})
	// values finds the numbers, addresses, node ids and masked secrets in a message.
	values = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`()\b(?:[0-9]\w*|n[0-9]+n|[0-9a-fA-F]{3,}[0-9][0-9a-fA-F]{2,})\b|()\*\*\*`)
	})
	folders = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^.*[/\\]([^/\\\s]+:[0-9]+: )`) })
)

// literalPattern returns a glob that text fits, and little else.
func literalPattern(text string) string { return whole(escaped(text)) }

func escaped(text string) string {
	var b strings.Builder
	for _, r := range text {
		switch {
		case r == utf8.RuneError:
			r = '?'
		case strings.ContainsRune(`*?|\`, r):
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	return b.String()
}

// whole keeps a glob from being taken for a regular expression.
func whole(glob string) string {
	if strings.HasPrefix(glob, "re:") || strings.HasPrefix(glob, "^") {
		return "?" + glob[1:]
	}
	return glob
}

// masked is escaped, with a star for each match of varying but its groups.
func masked(text string, varying *regexp.Regexp) string {
	var b strings.Builder
	done := 0
	for _, match := range varying.FindAllStringSubmatchIndex(text, -1) {
		keep := match[0]
		for i := 3; i < len(match); i += 2 {
			keep = max(keep, match[i])
		}
		b.WriteString(escaped(text[done:keep]) + "*")
		done = match[1]
	}
	return whole(b.String() + escaped(text[done:]))
}

// namePattern returns a glob for a function in any build.
func namePattern(function string) string {
	// OpenJ9's compiler classes move between these namespaces.
	for _, namespace := range [...]string{"OMR::", "J9::", "TR::", "TR_"} {
		if rest, ok := strings.CutPrefix(function, namespace); ok && strings.Contains(rest, "::") {
			return "*" + masked(rest, counters())
		}
	}
	return masked(function, counters())
}

// wordsPattern returns a glob for a message with any values in it, from any build folder.
func wordsPattern(message string) string {
	prefix, suffix := "", ""
	if line, _, more := strings.Cut(message, "\n"); more || len(line) > maxWords {
		message, suffix = start(line, maxWords), "*"
	}
	if match := folders().FindStringSubmatchIndex(message); match != nil {
		prefix, message = "*", message[match[2]:]
	}
	return prefix + masked(message, values()) + suffix
}

// scalar returns text as YAML, in quotes unless it is plainly safe without.
func scalar(text string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._$-/"
	if text == "" || strings.Trim(text, safe) != "" || text[0] == '-' || strings.EqualFold(text, "null") {
		return strconv.Quote(valid(text))
	}
	return text
}

// flow returns a mapping of the keys that have a value, or "" if none has.
func flow(keysAndValues ...string) string {
	var entries []string
	for i := 0; i < len(keysAndValues); i += 2 {
		if value := keysAndValues[i+1]; value != "" {
			entries = append(entries, keysAndValues[i]+": "+scalar(value))
		}
	}
	if entries == nil {
		return ""
	}
	return "{" + strings.Join(entries, ", ") + "}"
}

// nest adds a mapping from flow to another, under a key.
func nest(outer, key, inner string) string {
	switch {
	case inner == "":
		return outer
	case outer == "":
		return "{" + key + ": " + inner + "}"
	}
	return strings.TrimSuffix(outer, "}") + ", " + key + ": " + inner + "}"
}

func writeExample(b *strings.Builder, d *example) {
	const indent = "          "
	before := b.Len()
	line := func(key, value string, isSet bool) {
		if isSet && value != "" {
			fmt.Fprintf(b, "%s%s: %s\n", indent, key, value)
		}
	}
	w := &d.Walks[0]
	dump := flow("event", string(d.Event), "symptom", string(d.Symptom), "signal", d.Signal, "module", d.Module, "vm_state", d.VMState,
		"compiling", d.Compiling, "compiled_method", d.CompiledMethod, "assertion", d.Assertion, "message", d.Message)
	dump = nest(dump, "test", flow("suite", d.Test.Suite, "name", d.Test.Name))
	dump = nest(dump, "attrs", flow("cause", d.cause, "subject", d.subject))
	line("dump", dump, true)
	line("failing", "true", w.Failing)
	line("deadlocked", "true", w.Deadlocked)
	line("state", scalar(w.State), w.State != "")
	line("result", w.Result.String(), w.Result != native.ResultNone)
	line("reason", scalar(w.Reason), w.Reason != "")
	line("exception", flow("type", w.Exception.Type, "message", w.Exception.Message), true)
	writeFrames(b, indent, w.Frames)
	if w.Causes != nil {
		b.WriteString(indent + "causes:\n")
	}
	for _, cause := range w.Causes {
		fmt.Fprintf(b, "%s  - type: %s\n", indent, scalar(cause.Type))
		writeFrames(b, indent+"    ", cause.Frames)
	}
	line("thread", "main", b.Len() == before)
}

func writeFrames(b *strings.Builder, indent string, frames []native.Frame) {
	if frames != nil {
		b.WriteString(indent + "frames:\n")
	}
	for _, f := range frames {
		kind := ""
		if f.Kind != native.KindManaged {
			kind = f.Kind.String()
		}
		fmt.Fprintf(b, "%s  - %s\n", indent, flow("function", f.Function, "kind", kind, "module", f.Module))
	}
}

// start returns at most limit bytes of text, and cuts no character in two.
func start(text string, limit int) string {
	for limit > 0 && limit < len(text) && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:min(len(text), limit)]
}

// valid replaces each byte that neither YAML nor a condition can spell.
func valid(text string) string { return string([]rune(text)) }
