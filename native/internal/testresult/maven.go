package testresult

import (
	"regexp"
	"strings"
	"sync"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/text"
)

const elapsed = " Time elapsed"

// levels are Maven's, and what GitHub's view of a log makes of them.
var levels = [...]string{"[ERROR]", "[INFO]", "[WARNING]", "Error: ", "Warning: "}

// cutLevel drops the level that Maven puts before its own lines, and reports whether there was one.
func cutLevel(line string) (string, bool) {
	for _, level := range levels {
		if rest, ok := strings.CutPrefix(line, level); ok {
			return strings.TrimPrefix(rest, " "), true
		}
	}
	return line, false
}

// levelStart returns where Maven's text starts, with its level, given where the words do.
func levelStart(line string, words int) int {
	before := strings.TrimRight(line[:words], " ")
	for _, level := range levels {
		if prefix, ok := strings.CutSuffix(before, strings.TrimSpace(level)); ok && strings.HasPrefix(line[len(prefix):], level) {
			return len(prefix)
		}
	}
	return words
}

// findSurefireTest finds "a.CartTest.adds -- Time elapsed: 0.01 s <<< FAILURE!".
func findSurefireTest(line string) int {
	line = strings.TrimRight(line, " ")
	if !strings.HasSuffix(line, "<<< FAILURE!") && !strings.HasSuffix(line, "<<< ERROR!") || !strings.Contains(line, elapsed) || strings.Contains(line, "Tests run: ") {
		return -1
	}
	if at := strings.Index(line, "[ERROR] "); at >= 0 {
		return at
	}
	return afterPrefix(line)
}

func readSurefireTest(in *text.Lines, line string) *native.Dump {
	f := failure{report: surefireText}
	line, hasLevel := cutLevel(line)
	if hasLevel {
		f.report = mavenConsole
	}
	name, _, _ := strings.Cut(line, elapsed)
	f.test = surefireName(strings.TrimSuffix(strings.TrimSpace(name), " --"))
	inStack, afterBlank := false, false
	f.trace = body(in, func(line string) bool {
		words, hasLevel := cutLevel(line)
		isFrame := strings.HasPrefix(strings.TrimSpace(line), "at ")
		// A message can hold anything, such as the output of a build.
		isOver := inStack && (hasLevel || afterBlank && line != "" && !startsWithBlank(line) && !isFrame && !strings.HasPrefix(line, "Caused by") && !strings.HasSuffix(line, "stacktrace:"))
		inStack = isFrame || inStack && !strings.HasPrefix(line, "Caused by")
		afterBlank = strings.TrimSpace(line) == ""
		return !isOver && !strings.HasPrefix(words, "Running ") && !strings.HasPrefix(words, "Tests run: ") && (!hasLevel || strings.Trim(words, " -") != "")
	})
	return f.finish(in)
}

// surefireName reads "a.CartTest.adds", the older "adds(a.CartTest)", and a class alone.
func surefireName(s string) native.TestCase {
	s = strings.TrimSpace(s)
	if open := strings.LastIndexByte(s, '('); open > 0 && strings.HasSuffix(s, ")") && splitName(s).Suite == "" {
		if class := s[open+1 : len(s)-1]; isClass(class) || strings.Contains(class, "Test") && !strings.ContainsAny(class, " ,") && class != "TestInfo" {
			return native.TestCase{Suite: class, Name: s[:open]}
		}
	}
	test := splitName(s)
	// The list of flakes has the class on both sides.
	test.Name = strings.TrimSuffix(test.Name, "("+test.Suite+")")
	if last := test.Suite[strings.LastIndexByte(test.Suite, '.')+1:]; last != "" && last == strings.ToLower(last) && isClass(s) {
		return native.TestCase{Suite: s, Name: s}
	}
	return test
}

// findSurefireSummary finds the heading of the summary or, in a log's tail, one of its lists or its totals.
func findSurefireSummary(line string) int {
	line = strings.TrimRight(line, " ")
	if words := strings.Index(line, "Tests run: "); words > 0 && levelStart(line, words) < words && surefireTotals().MatchString(line[words:]) {
		return levelStart(line, words)
	}
	if !strings.HasSuffix(line, ":") {
		return -1
	}
	for _, heading := range [...]string{"Results:", "Results :", "Failures:", "Errors:", "Flakes:"} {
		words := len(line) - len(heading)
		if !strings.HasSuffix(line, heading) {
			continue
		}
		if at := levelStart(line, words); at < words || heading[0] == 'R' && afterPrefix(line) >= words {
			return at
		}
	}
	return -1
}

var (
	surefireTotals = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^Tests run: \d+, Failures: (\d+), Errors: (\d+), Skipped: \d+(?:, Flakes: \d+)?$`)
	})
	// surefireEntry matches "CartTest.adds:14->check:20 words", "CartTest>Base.adds:14 » words" and "adds(a.CartTest): words".
	surefireEntry = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:([\w$]+)>)?([\w$.]*[A-Z][\w$]*\.[\w$]+[^\s:]*|[\w$]+[^\s(]*\([\w$.]+\))(?::\d+\S*|:)?(?: (?:[»?] )?(.*))?$`)
	})
)

// maxSummary is the most lines between a summary's heading and its totals.
const maxSummary = 20_000

// readSurefireSummary reads the lists of failures and of flakes, down to the totals.
func readSurefireSummary(in *text.Lines, line string) *native.Dump {
	for _, d := range surefireNotices(in, line) {
		in.Also(d)
	}
	return nil
}

func surefireNotices(in *text.Lines, line string) []*native.Dump {
	r := surefireText
	if _, hasLevel := cutLevel(line); hasLevel {
		r = mavenConsole
	}
	var notices []*native.Dump
	var list notice
	for n, more := 0, true; more && n < maxSummary; n, more = n+1, in.Next() {
		words, hasLevel := cutLevel(strings.TrimRight(in.Text(), " "))
		heading, first, _ := strings.Cut(words, ":")
		switch heading {
		case "Failures", "Errors", "Failed tests", "Tests in error":
			list, words = listedNotice, first
		case "Flakes", "Flaked tests":
			list, words = flakyNotice, first
		case "Tests run":
			totals := surefireTotals().FindStringSubmatch(words)
			if totals == nil {
				return nil
			}
			in.Claim()
			notices = append(notices, summary(r, words, text.LeadingNumber(totals[1])+text.LeadingNumber(totals[2])))
			return notices
		}
		if list == "" && n > 0 && words != "" {
			return nil // Other programs have results too.
		}
		in.Claim()
		entry := surefireEntry().FindStringSubmatch(strings.TrimSpace(words))
		if list == flakyNotice && words != "" && !startsWithBlank(words) {
			entry = []string{2: words, 3: ""} // The name has its line to itself, and may hold anything.
		}
		// Where Maven's lines have a level, the others are a message's.
		if entry != nil && list != "" && hasLevel == (r == mavenConsole) {
			f := failure{report: r, test: surefireName(entry[2]), message: entry[3]}
			if entry[1] != "" {
				f.test.Suite = entry[1]
			}
			d := f.notice(list)
			d.Line = in.Number()
			notices = append(notices, d)
		}
	}
	if !in.AtEOF() {
		return nil
	}
	return notices
}
