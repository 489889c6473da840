package testresult

import (
	"regexp"
	"strings"
	"sync"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/text"
)

// Format returns the reader of test runners' consoles. What it finds must pass through a [Merger].
func Format() text.Format {
	return text.Format{Name: native.FormatTestResult, Anchors: consoleAnchors(), Confirms: confirms, Begins: begins, Read: read, Burst: true}
}

// An opening is a line with which a runner starts to tell of a failed test, or sums up.
type opening struct {
	anchors []string
	// find returns where the runner's text starts in the line, or -1.
	find func(line string) int
	read func(in *text.Lines, line string) *native.Dump
}

func openings() []opening {
	return []opening{
		{[]string{"<<< FAILURE!", "<<< ERROR!"}, findSurefireTest, readSurefireTest},
		{[]string{"Results:", "Results :", "] Failures:", "] Errors:", "] Flakes:", "  Failures:", "  Errors:", "  Flakes:", " Tests run: "}, findSurefireSummary, readSurefireSummary},
		{[]string{" FAILED"}, findGradleTest, readGradleTest},
		gradleTotals.opening(readSummary(gradleConsole), " completed, "),
		{[]string{"were failing tests"}, findGradleVerdict, readSummary(gradleConsole)},
		{pastedRoots, findPastedFile, readPastedFile},
		{[]string{launcherSource}, findLauncherTest, readLauncherTest},
		{[]string{" tests failed "}, findLauncherSummary, readSummary(junitConsole)},
		junit4List.opening(readJUnit4Tests, " failure:", " failures:"),
		junit4Total.opening(readSummary(junitConsole), ",  Failures: "),
		antTest.opening(readAntTest, "Testcase: "),
		antSummary.opening(readSummary(antConsole), " FAILED"),
		testNGTest.opening(readTestNGTest, "FAILED: ", "FAILED CONFIGURATION: "),
		testNGTotal.opening(readSummary(testNGConsole), ", Skips: "),
		{[]string{" [FAIL]"}, findXunitTest, readXunitTest},
		dotnetTotals.opening(readSummary(dotnetConsole), "Failed! ", "Test Run Failed.", "Test summary: ", "Test run summary: "),
		translatedTotals.opening(readSummary(dotnetConsole), ".dll (net"),
		nunitTotals.opening(readSummary(nunitConsole), "Test Count: "),
		{[]string{"\nFailed ", " Failed ", "  X "}, findVSTest, readVSTest},
		{[]string{"): Error Message:"}, findTerminalTest, readTerminalTest},
		{[]string{"\nfailed ", " failed "}, findPlatformTest, readPlatformTest},
	}
}

var allOpenings []opening

// The readers call begins, so a plain initialiser would be a cycle.
func init() { allOpenings = openings() }

func consoleAnchors() (anchors []string) {
	for _, o := range allOpenings {
		anchors = append(anchors, o.anchors...)
	}
	return anchors
}

// confirms passes over a log's everyday "failed", which has no duration at the end of its line.
func confirms(_, anchor, after string) bool {
	word := strings.TrimSpace(anchor)
	if word != "failed" && (word != "Failed" || !strings.HasPrefix(after, "to ")) {
		return true
	}
	rest, _, _ := strings.Cut(after, "\n")
	rest = strings.TrimSpace(rest)
	return strings.HasSuffix(rest, "s)") || strings.HasSuffix(rest, "]")
}

func begins(line string) int {
	for i := range allOpenings {
		if at := allOpenings[i].find(line); at >= 0 {
			return at
		}
	}
	return -1
}

func read(in *text.Lines) (*native.Dump, error) {
	line := strings.TrimSpace(in.Text())
	for i := range allOpenings {
		if allOpenings[i].find(line) == 0 {
			return allOpenings[i].read(in, line), nil
		}
	}
	// Only xUnit's prefix, which is gone now, vouched for a name that is a phrase.
	if strings.HasSuffix(line, xunitFail) {
		return readXunitTest(in, line), nil
	}
	return nil, nil
}

// afterPrefix returns where a line's text starts, after the times and tags that CI systems put first.
func afterPrefix(line string) int {
	at := text.WordyPrefixSize(line)
	for {
		at = len(line) - len(strings.TrimLeft(line[at:], " \t"))
		field, rest, found := strings.Cut(line[at:], " ")
		switch {
		case !found:
			return at
		case field[0] == '[' && strings.Contains(line[at:], "] "):
			at += strings.Index(line[at:], "] ") + 1
		case field == "|", strings.HasPrefix(strings.TrimLeft(rest, " "), "| "), field == "stdout", field == "stderr", field == "F",
			(text.IsDigit(field[0]) || field[0] == '#') && !strings.HasPrefix(rest, "> ") && (strings.ContainsAny(field, ":-.#")):
			at += len(field)
		default:
			return at
		}
	}
}

// maxBody is the most lines in the report of one test.
const maxBody = 300_000

// body claims the following lines for as long as belongs takes them, and returns them.
func body(in *text.Lines, belongs func(line string) bool) string {
	var b strings.Builder
	for n := 0; n < maxBody && b.Len() < text.MaxLine && in.Next(); n++ {
		line := in.Text()
		if beginsNext(line) || !belongs(line) {
			in.Back()
			break
		}
		in.Claim()
		b.WriteString(line)
		b.WriteByte('\n')
	}
	return b.String()
}

// beginsNext reports whether a line below a test's opens the next report. An indented one is
// taken for a quote in the message, unless its runner indents its own.
func beginsNext(line string) bool {
	if begins(line) < 0 {
		return false
	}
	return !startsWithBlank(line) || strings.Contains(line, "<<<") || findVSTest(line) >= 0 || findXunitTest(line) >= 0 || findTerminalTest(line) >= 0
}

func startsWithBlank(line string) bool { return line != "" && (line[0] == ' ' || line[0] == '\t') }

// finish returns the dump of a failure on a console. Any further one in its lines is other output.
func (f *failure) finish(in *text.Lines) *native.Dump {
	d, others := f.read(in.ReadText)
	for _, other := range others {
		other.Line = 0
		in.Also(other)
	}
	return d
}

var failedCount = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)fail(?:ed|ures): +(\d+)|(\d+) (?:tests )?failed|^\D*[:：] +(\d+)[,，、].*\.dll \(net`)
})

// readSummary returns the reader of a last line, which says that tests failed. Only .NET puts the count below it.
func readSummary(r report) func(*text.Lines, string) *native.Dump {
	return func(in *text.Lines, line string) *native.Dump {
		// Ant's line names a class, and counts nothing.
		if r == antConsole {
			return summary(r, line, 1)
		}
		const reach = 8
		for i, below := range in.Ahead(reach) {
			if i > 0 && (r != dotnetConsole || begins(below) >= 0) {
				break
			}
			if count := failedCount().FindStringSubmatch(below); count != nil {
				return summary(r, line, max(1, text.LeadingNumber(count[1]+count[2]+count[3])))
			}
		}
		return summary(r, line, 1)
	}
}
