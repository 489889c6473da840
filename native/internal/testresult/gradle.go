package testresult

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/text"
)

// findGradleTest finds "CartTest > adds() FAILED".
func findGradleTest(line string) int {
	if !strings.HasSuffix(strings.TrimRight(line, " "), " FAILED") {
		return -1
	}
	at := afterPrefix(line)
	if !strings.Contains(line[at:], " > ") || line[at] == '>' {
		return -1
	}
	return at
}

// gradlePlace matches the short form of an exception, which is all that Gradle prints by default.
var gradlePlace = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*(?:Caused by: )?([\w$.]+)(?: at \S+)?$`) })

func readGradleTest(in *text.Lines, line string) *native.Dump {
	path := strings.Split(strings.TrimSpace(strings.TrimSuffix(line, "FAILED")), " > ")
	name, suites := path[len(path)-1], slices.DeleteFunc(path[:len(path)-1], func(s string) bool { return strings.HasPrefix(s, "Gradle ") })
	f := failure{report: gradleConsole, test: native.TestCase{Suite: strings.Join(suites, " > "), Name: name}}
	const indent = "    "
	f.trace = body(in, func(line string) bool { return line == "" || startsWithBlank(line) })
	f.trace = strings.TrimSpace(strings.ReplaceAll("\n"+f.trace, "\n"+indent, "\n"))
	// Other programs write "build > deploy FAILED" too.
	class, _, _ := strings.Cut(text.FirstWord(firstLines(f.trace, 1)), ":")
	isNamedAsTest := strings.HasSuffix(name, ")") || isClass(f.test.Suite) || strings.Contains(f.test.Suite, "Test") || strings.HasSuffix(f.test.Suite, "Spec")
	if !isClass(class) && (!isNamedAsTest || text.IsLogRecord(line)) {
		return nil
	}
	var chain []native.Cause
	for line := range strings.SplitSeq(f.trace, "\n") {
		short := gradlePlace().FindStringSubmatch(line)
		if short == nil {
			return f.finish(in)
		}
		chain = append(chain, native.Cause{Type: strings.Clone(short[1])})
	}
	// The place goes with the test: no frame can be made of a file and a line.
	_, place, _ := strings.Cut(firstLines(f.trace, 1), " ")
	f.class, f.message, f.trace = chain[0].Type, place, ""
	d := f.finish(in)
	if len(chain) > 1 {
		d.Walks[0].Causes = chain[1:]
	}
	return d
}

var gradleTotals = worded(`\d+ tests? completed, [1-9]\d* failed(?:, \d+ skipped)?`)

// gradleVerdict ends a build whose count of tests may not be in the log.
const gradleVerdict = "> There were failing tests. See "

func findGradleVerdict(line string) int {
	if at := strings.Index(line, gradleVerdict); at >= 0 && text.IsPrefix(line[:at], false) {
		return at
	}
	return -1
}
