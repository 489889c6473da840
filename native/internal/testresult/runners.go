package testresult

import (
	"regexp"
	"strings"
	"sync"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/text"
)

// A wording matches the whole of a runner's line.
type wording func() *regexp.Regexp

func worded(pattern string) wording {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)\s*$`) })
}

// opening finds the wording in the lines that hold one of the anchors.
func (w wording) opening(read func(*text.Lines, string) *native.Dump, anchors ...string) opening {
	return opening{anchors, func(line string) int {
		for _, anchor := range anchors {
			if strings.Contains(line, anchor) {
				if at := afterPrefix(line); w().MatchString(line[at:]) {
					return at
				}
			}
		}
		return -1
	}, read}
}

const antVerdict = `FAILED|Caused an ERROR`

var (
	// antTest has the verdict on the same line or, in the plain format, on the next.
	antTest     = worded(`Testcase: (.+?)(?: took [\d.,]+ sec|:\s+(` + antVerdict + `))`)
	antFailed   = worded(`\s*(?:` + antVerdict + `)`)
	antSummary  = worded(`T(?:est|EST) [\w$]+(?:\.[\w$]+)+ FAILED(?: \(\w+\))?`)
	testNGTest  = worded(`FAILED(?: CONFIGURATION)?: (?:@\w+ )?(.+)`)
	testNGTotal = worded(`Total tests run: \d+, (?:Passes: \d+, )?Failures: [1-9]\d*, Skips: \d+(?:, Retries: \d+)?|Configuration Failures: [1-9]\d*, Skips: \d+`)
	junit4List  = worded(`There (?:was 1 failure|were \d+ failures):`)
	junit4Test  = worded(`(\d+)\) (.+)`)
	junit4Total = worded(`Tests run: \d+,  Failures: [1-9]\d*(?:,  Errors: \d+)?`)
	// launcherTotal is a row of the table with which JUnit's launcher ends. Its bracket looks like a log's tag.
	launcherTotal = worded(`.*?(\[ +[1-9]\d* tests failed +\])`)
)

// untilBlank reads a trace that a blank line ends. One in its message does not.
func untilBlank(in *text.Lines, isOver func(line string) bool) string {
	inStack := false
	return body(in, func(line string) bool {
		if isOver(line) || inStack && strings.TrimSpace(line) == "" {
			return false
		}
		inStack = startsWithFrame(line) || inStack && startsWithBlank(line)
		return true
	})
}

func readAntTest(in *text.Lines, line string) *native.Dump {
	match := antTest().FindStringSubmatch(line)
	f := failure{report: antConsole, test: surefireName(match[1])}
	if match[2] == "" {
		f.report = antPlain
		if !antFailed().MatchString(in.Below()) {
			return nil
		}
		in.Next()
		in.Claim()
	}
	lines := untilBlank(in, func(line string) bool { return strings.HasPrefix(line, "Testsuite: ") })
	// The message comes first, and then again in the trace.
	f.trace = lines
	for line := range strings.Lines(lines) {
		if class, _, _ := strings.Cut(strings.TrimSpace(line), ":"); isClass(class) && f.trace != lines {
			return f.finish(in)
		}
		f.trace = f.trace[len(line):]
	}
	f.trace = lines
	return f.finish(in)
}

func readTestNGTest(in *text.Lines, line string) *native.Dump {
	// Ninja has the same word.
	if class, _, _ := strings.Cut(in.Below(), ":"); !isClass(class) || !strings.Contains(class, ".") {
		return nil
	}
	// The arguments follow the name, and may hold addresses.
	name, _, _ := strings.Cut(testNGTest().FindStringSubmatch(line)[1], "(")
	f := failure{report: testNGConsole, test: splitName(strings.TrimSpace(name))}
	f.trace = untilBlank(in, func(line string) bool {
		word, _, _ := strings.Cut(line, ": ")
		return word == "PASSED" || word == "SKIPPED" || strings.HasPrefix(line, "=====")
	})
	return f.finish(in)
}

// readJUnit4Tests reads the numbered list of JUnit 4's own runner, which Bazel and Android print too.
func readJUnit4Tests(in *text.Lines, _ string) *native.Dump {
	for number := 1; ; number++ {
		isEntry := func(line string, number int) bool {
			return text.LeadingNumber(line) == number && junit4Test().MatchString(line)
		}
		if !in.Next() || !isEntry(in.Text(), number) {
			return nil
		}
		f, line := failure{report: junitConsole, test: surefireName(junit4Test().FindStringSubmatch(in.Text())[2])}, in.Number()
		// PHPUnit has the same list.
		if class, _, _ := strings.Cut(in.Below(), ":"); !isClass(class) {
			return nil
		}
		in.Claim()
		f.trace = untilBlank(in, func(line string) bool { return isEntry(line, number+1) || line == "FAILURES!!!" })
		d := f.finish(in)
		d.Line = line
		in.Also(d)
	}
}

// launcherSource starts the line with which JUnit's own launcher names a failed test or class.
const launcherSource = "Source [className = '"

func findLauncherTest(line string) int {
	if !strings.Contains(line, launcherSource) {
		return -1
	}
	return max(strings.Index(line, "Method"+launcherSource), strings.Index(line, "Class"+launcherSource))
}

func readLauncherTest(in *text.Lines, line string) *native.Dump {
	if !strings.HasPrefix(in.Below(), "=> ") {
		return nil
	}
	quoted := strings.Split(line, "'")
	f := failure{report: junitConsole, test: native.TestCase{Suite: quoted[1]}}
	if len(quoted) > 3 {
		f.test.Name = quoted[3]
	}
	inStack := false
	f.trace = body(in, func(line string) bool {
		isOver := inStack && !startsWithBlank(line) || strings.HasPrefix(strings.TrimSpace(line), "JUnit ") || strings.HasPrefix(line, "Test run finished")
		inStack = startsWithBlank(line) && (inStack || strings.HasSuffix(line, ")"))
		return !isOver
	})
	return f.finish(in)
}

func findLauncherSummary(line string) int {
	if !strings.Contains(line, " tests failed ") {
		return -1
	}
	if match := launcherTotal().FindStringSubmatchIndex(line); match != nil {
		return match[2]
	}
	return -1
}
