package testresult

import (
	"regexp"
	"strings"
	"sync"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/text"
)

const messageLabel = "Error Message:"

var (
	// vsTest matches "Failed Shop.CartTests.Adds [2 ms]". Older releases have no time, or an X for the word.
	vsTest = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:Failed|X) +(\S.*?)( \[(?:< ?)?(?:\d+ ?(?:ms|[smh]) ?)+\])?\s*$`)
	})
	// terminalTest matches the line of MSBuild's terminal logger.
	terminalTest = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(\S.*?) \((?:< ?)?(?:\d+ ?(?:ms|[smh]) ?)+\): Error Message:(.*)$`)
	})
	// platformTest matches the line of Microsoft.Testing.Platform.
	platformTest = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^failed (?:\(canceled\) )?(\S.*?) \((?:\d+(?:ms|[smh]) ?)+\)\s*$`)
	})
	dotnetTotals = worded(`(?:Failed! +- Failed: +[1-9]|Test summary: total: \d+, failed: [1-9]|Test run summary: Failed!).*|Test Run Failed\.`)
	// translatedTotals goes by shape: four counts, of which the failures come first, and the assembly.
	translatedTotals = worded(`\D*[:：] +[1-9]\d*(?:[,，、]\D+[:：] +\d+){3}[,，、].*\.dll \(net.*`)
	nunitTotals      = worded(`Test Count: \d+, Passed: \d+, Failed: [1-9].*`)
)

func findVSTest(line string) int {
	if !strings.Contains(line, "Failed ") && !strings.Contains(line, "X ") {
		return -1
	}
	at := afterPrefix(line)
	rest := line[at:]
	if !strings.HasPrefix(rest, "Failed ") && !strings.HasPrefix(rest, "X ") {
		return -1
	}
	// With no time, only the column of names tells it from "Failed to connect".
	match := vsTest().FindStringSubmatch(rest)
	if match == nil || match[2] == "" && !strings.HasPrefix(rest, "Failed   ") && !isTestName(match[1]) {
		return -1
	}
	return at
}

// isTestName reports whether s is one word, apart from any arguments.
func isTestName(s string) bool {
	name, _, _ := strings.Cut(s, "(")
	return name != "" && !strings.ContainsAny(strings.TrimSpace(name), " :/")
}

func readVSTest(in *text.Lines, line string) *native.Dump {
	match := vsTest().FindStringSubmatch(line)
	f := failure{report: dotnetConsole, test: splitName(match[1])}
	next := in.Below()
	if !strings.HasPrefix(next, messageLabel) && next != stackLabel && (match[2] == "" || f.test.Suite == "" || !isTestName(match[1])) {
		return nil
	}
	if strings.HasPrefix(next, messageLabel) || next == stackLabel {
		f.readSections(in, "", isVSTestLine)
	}
	return f.finish(in)
}

// isVSTestLine knows the lines that the runner can print after a test's message.
func isVSTestLine(line string) bool {
	for _, start := range [...]string{
		"Passed ", "Skipped ", "Passed!", "√ ", "! ", "Standard Output Messages:", "Standard Error Messages:", "Debug Traces Messages:",
		"Results File:", "Test Run ", "Total tests:", "[xUnit.net ", "The active test run", "Attachments:",
	} {
		if strings.HasPrefix(strings.TrimSpace(line), start) {
			return true
		}
	}
	return strings.Contains(line, "error TESTERROR")
}

// readSections reads a message, of which first is on the test's own line, and the frames below "Stack Trace:".
func (f *failure) readSections(in *text.Lines, first string, isOver func(line string) bool) {
	inStack, afterBlank := false, false
	lines := body(in, func(line string) bool {
		trimmed := strings.TrimSpace(line)
		switch {
		case isOver(line):
			return false
		case !inStack:
			inStack = trimmed == stackLabel
			return true
		case trimmed == "":
			afterBlank = true
			return true
		case afterBlank:
			afterBlank = false
			return isNumbered(trimmed) || strings.HasPrefix(trimmed, "at ")
		}
		// A frame may be translated or wrapped, and marks start with dashes.
		return strings.ContainsAny(trimmed, "()") || strings.HasPrefix(trimmed, "--") || strings.HasPrefix(trimmed, "at ")
	})
	var message, stack []string
	inStack, isRepeat := false, false
	for line := range strings.Lines(first + "\n" + lines) {
		switch trimmed := strings.TrimSpace(line); {
		case inStack && isNumbered(trimmed):
			isRepeat = true
		case isRepeat:
		case inStack:
			stack = append(stack, line)
		case trimmed == stackLabel:
			inStack = true
		default:
			message = append(message, line)
		}
	}
	f.message = strings.TrimPrefix(strings.TrimSpace(strings.Join(message, "")), messageLabel)
	f.trace = strings.Join(stack, "")
}

// isNumbered knows the "1)" before the stack of each of NUnit's multiple assertions, which follow the test's own.
func isNumbered(line string) bool {
	return text.StartsWithDigit(line) && strings.HasPrefix(strings.TrimLeft(line, "0123456789"), ")")
}

func findTerminalTest(line string) int {
	if !strings.Contains(line, "): "+messageLabel) {
		return -1
	}
	at := afterPrefix(line)
	if i := strings.Index(line, "TESTERROR: "); i >= 0 {
		at = i + len("TESTERROR: ")
	}
	if !terminalTest().MatchString(line[at:]) {
		return -1
	}
	return at
}

func readTerminalTest(in *text.Lines, line string) *native.Dump {
	match := terminalTest().FindStringSubmatch(line)
	f := failure{report: dotnetConsole, test: splitName(match[1])}
	f.readSections(in, match[2], isVSTestLine)
	return f.finish(in)
}

func findPlatformTest(line string) int {
	if !strings.HasSuffix(strings.TrimRight(line, " "), "s)") {
		return -1
	}
	if at := afterPrefix(line); strings.HasPrefix(line[at:], "failed ") && platformTest().MatchString(line[at:]) {
		return at
	}
	return -1
}

func readPlatformTest(in *text.Lines, line string) *native.Dump {
	name := platformTest().FindStringSubmatch(line)[1]
	f := failure{report: dotnetConsole, test: splitName(name)}
	var message []string
	lines := body(in, func(line string) bool {
		return startsWithBlank(line) && !strings.HasPrefix(strings.TrimSpace(line), "Standard output")
	})
	for line := range strings.Lines(lines) {
		trimmed := strings.TrimSpace(line)
		switch {
		case f.trace != "" || strings.HasPrefix(trimmed, "at "):
			f.trace += line
		case trimmed != stackLabel && (message != nil || !strings.HasPrefix(trimmed, "from ")):
			message = append(message, trimmed)
		}
	}
	f.message = strings.Join(message, "\n")
	// A log can say "failed to connect (30s)".
	if f.trace == "" && (f.message == "" || !isTestName(name)) {
		return nil
	}
	return f.finish(in)
}

const xunitFail = " [FAIL]"

// findXunitTest finds "Shop.CartTests.Adds [FAIL]".
func findXunitTest(line string) int {
	name, ok := strings.CutSuffix(strings.TrimRight(line, " "), xunitFail)
	if !ok {
		return -1
	}
	at := afterPrefix(name)
	// The scripts that start services print the same word.
	if at == len(name) || !strings.Contains(line[:at], "[xUnit.net ") && (!isTestName(name[at:]) || !isClass(name[at:][:strings.IndexByte(name[at:]+"(", '(')])) {
		return -1
	}
	return at
}

func readXunitTest(in *text.Lines, line string) *native.Dump {
	f := failure{report: xunitConsole, test: splitName(strings.TrimSuffix(line, xunitFail))}
	// The details are indented below the name, and the lines of other tests are not.
	f.readSections(in, "", func(line string) bool {
		return !strings.HasPrefix(line, "  ") && line != "" || strings.TrimSpace(line) == "Output:" || isVSTestLine(line) || in.Stray()
	})
	f.message = strings.ReplaceAll(f.message, "\n  ", "\n")
	return f.finish(in)
}
