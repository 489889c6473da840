package text

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

var (
	// streamPrefix is what a CI system or a container puts before all output: a time, a build step, a container or a task.
	streamPrefix = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:\d\d:\d\d:\d\d[\d.,:+Z-]*\]?(?: std(?:out|err) F)?|^#\d+ \d+\.\d+|^\S+ +\||^\s*\[[a-z]+\])$`)
	})
	// ciPrefix has words that only their place tells from the output: those of "gh run view" and Bamboo, GitLab, and TeamCity.
	ciPrefix = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:(?:[^\t]+\t){1,2}[\w-]+[T ]\d\d:\d\d:\d\d\S*|\S+Z [0-9a-f]{2}[OE]\+?|\[\d\d:\d\d:\d\d\][ iWE]:\t(?: *\[Step [^\]]+\])?)`)
	})
	// syslogPrefix ends in two plain words, the host and the program.
	syslogPrefix = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:[A-Z][a-z]{2} +\d+ |[\d-]+T)\d\d:\d\d:\d\d\S* [a-z]\S* [a-z]\S*:`)
	})
)

// WordyPrefixSize returns the length of a CI system's or syslog's prefix that has words in it, or 0.
func WordyPrefixSize(line string) int {
	line = line[:min(len(line), maxPrefix)]
	// Each has a clock, and the patterns are slow.
	if strings.Count(line, ":") < 2 {
		return 0
	}
	return max(len(ciPrefix().FindString(line)), len(syslogPrefix().FindString(line)))
}

// IsPrefix reports whether the text before a notice is a log's prefix, as against the start of
// a sentence, a quotation or a comment. For a bare notice, a logger's prefix will not do.
func IsPrefix(before string, bare bool) bool {
	trimmed := strings.TrimRight(before, " \t")
	switch {
	case trimmed == "":
		// An indented word is an item of a list.
		return before == "" || !bare
	case streamPrefix().MatchString(trimmed), WordyPrefixSize(trimmed) == len(trimmed):
		return true
	case bare:
		return false
	case strings.HasSuffix(trimmed, "..."):
		// A dying process does not finish its line of progress.
		return true
	case trimmed == before && !strings.ContainsAny(trimmed[len(trimmed)-1:], "]|>"):
		return false
	}
	return !endsInProse(strings.Fields(trimmed))
}

// endsInProse looks at the fields after the last that only a prefix would have.
func endsInProse(fields []string) bool {
	// One word before a separator is a logger's name.
	allowed := 0
	if last := fields[len(fields)-1]; last == "-" || last == ":" {
		if len(fields) == 1 {
			return true
		}
		allowed = 1
	}
	for _, field := range slices.Backward(fields) {
		word := strings.TrimRight(field, ":,.")
		switch {
		case strings.HasSuffix(word, "]"), strings.HasSuffix(word, "|"), isLevelOrStream(word), strings.Count(field, ":") >= 2 && unicode.IsDigit(rune(field[0])):
			return false
		case slices.Contains([]string{"#", "//", "*", "+", "$"}, field), strings.ContainsAny(field, "\"'`="),
			strings.HasSuffix(word, "Exception"), strings.HasSuffix(word, "Error") && strings.Contains(word, "."):
			// An exception that carries a notice belongs to its trace.
			return true
		case word != "" && !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) }):
			if allowed == 0 {
				return true
			}
			allowed--
		}
	}
	return false
}

func isLevelOrStream(word string) bool {
	return slices.Contains([]string{"trace", "debug", "info", "warn", "warning", "error", "severe", "fatal", "err", "out", "stdout", "stderr"}, strings.ToLower(word)) &&
		(word == strings.ToUpper(word) || strings.HasPrefix(word, "std") || word == "error")
}

// InRemark reports whether the dump's first line only quotes it, as a commit's subject or a test's name can.
// It is for a dump with no frames to vouch for it. A program's last output may run into that, and a label may pass it on.
func (in *Lines) InRemark() bool {
	line := in.first.line()
	before := line[:skipBlanks(line, in.prefix.width)]
	words := strings.TrimRight(before, " \t")
	if words == "" || strings.HasSuffix(words, ":") {
		return false
	}
	return (words != before || strings.ContainsAny(words[len(words)-1:], "\"'`")) && !IsPrefix(before, false)
}
