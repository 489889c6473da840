package testresult

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/text"
)

// A role is what an element is to the reader.
type role uint8

const (
	otherRole role = iota
	testRole
	// eventRole is the start or the end of a test.
	eventRole
	// suiteRole holds tests, and can fail by itself.
	suiteRole
	// recordRole is one entry of a log.
	recordRole
	// detailRole is a part of one of the above.
	detailRole
)

// results is what a document has shown so far.
type results struct {
	// report is the format of the root, or "" if that is no result file's.
	report           report
	isResults, isCut bool
	// isOwn says that triage wrote the document, for its tests of rules.
	isOwn bool
	// failed has the names of the tests that failed.
	failed map[string]bool
	// flaky has those that passed on a retry.
	flaky []native.TestCase

	// running has the tests that have started and not finished, by id.
	running map[string]native.TestCase

	// A TRX file names its tests' classes, by id, after all results. Those wait in held.
	classes map[string]string
	held    []heldDump
}

type heldDump struct {
	text.Found
	testID, testName string
}

var rootReports = map[string]report{
	"testsuites": junitFile, "testsuite": junitFile, "testcase": junitFile, "testng-results": testNGFile, "TestRun": trxFile,
	"test-run": nunitFile, "test-results": nunitFile, "test-suite": nunitFile, "assemblies": xunitFile, "assembly": xunitFile,
	"failsafe-summary": failsafeFile,
}

func (d *document) roleOf(e *element) role {
	if e.parent == d.top {
		d.report = rootReports[e.name]
		// Maven's descriptor of an assembly has the same root as xUnit 1.
		if e.name == "assembly" && e.attr("total") == "" {
			d.report = ""
		}
		if isOpenTestRoot(e) {
			d.report = openTestFile
		}
		d.isOwn = e.name == "testsuites" && e.attr("name") == "triage test" && e.attr("time") == ""
		if d.report != "" && e.name != "testcase" {
			d.isResults = true
			return suiteRole
		}
	}
	switch {
	case e.name == "testcase", d.report != "" && isTest(e):
		d.isResults = true
		return testRole
	case d.report == openTestFile && (e.name == "started" || e.name == "finished"):
		return eventRole
	case e.parent.role != otherRole && e.parent.role != suiteRole:
		return detailRole
	case e.name == "testsuite", d.report != "" && (e.name == "test-suite" || e.name == "assembly"):
		return suiteRole
	case e.parent.role == suiteRole && (isVerdict(e) || e.name == "reason"):
		return detailRole
	case d.report == "" && (e.name == "event" || e.name == "Event" || e.name == "record"):
		return recordRole
	}
	return otherRole
}

func isTest(e *element) bool {
	switch e.name {
	case "test-case", "test-method":
		return true
	case "test":
		return e.attr("result") != "" // In TestNG it is a group of classes.
	case "error":
		return e.parent.name == "errors" // xUnit's, for a fixture that could not clean up
	}
	return (strings.HasSuffix(e.name, "TestResult") || e.name == "TestResultAggregation") && e.attr("outcome") != ""
}

// isVerdict knows the elements that say by their presence that a test failed.
func isVerdict(e *element) bool { return e.name == "failure" || e.name == "error" }

// saysFailed reads the attribute in which most formats give a test's or a suite's outcome.
func saysFailed(e *element) bool {
	for _, name := range [...]string{"result", "outcome", "status"} {
		switch strings.ToLower(e.attr(name)) {
		case "fail", "failed", "failure", "error", "errored", "broken", "timeout":
			return true
		case "aborted", "cancelled":
			// To JUnit, an aborted test is one that skipped itself.
			return name != "status"
		}
	}
	// NUnit before 2.5
	return e.attr("result") == "" && e.attr("success") == "False" && e.attr("executed") != "False"
}

func (d *document) judgeTest(e *element) {
	// NUnit also writes a failure element for a test that it could not run, and calls it skipped.
	hasVerdict := slices.ContainsFunc(e.children, isVerdict) && (e.name != "test-case" || !isNotRun(e))
	switch {
	case d.isOwn || isFinding(e):
		e.excused = true
		return
	case e.attr("retried") == "true":
		e.excused = true
	case (saysFailed(e) || hasVerdict || e.name == "error") && e.failures == 0:
		d.readOutput(e, d.fail(e, d.nameOf(e)))
		return
	}
	if e.child("flakyFailure", "flakyError").name != "" {
		e.excused, d.flaky = true, append(d.flaky, d.nameOf(e))
	}
	d.readOutput(e, nil)
}

func isNotRun(e *element) bool {
	return slices.Contains([]string{"Skipped", "Ignored", "Inconclusive", "NotRunnable", "Warning"}, e.attr("result"))
}

var findingName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` \[v\d+:[\w-]+\]$`) })

// isFinding knows a case of triage's own report, also where a tool has merged that with others.
func isFinding(e *element) bool {
	class := e.attr("classname")
	return strings.HasPrefix(class, "triage.") && (findingName().MatchString(e.attr("name")) || class == "triage.errors" && e.attr("time") == "")
}

func (d *document) nameOf(e *element) native.TestCase {
	name := e.value("name")
	switch {
	case d.report == trxFile:
		return splitName(e.attr("testName"))
	case e.name == "test-method":
		return native.TestCase{Suite: e.parent.attr("name"), Name: name}
	case e.name == "error":
		return native.TestCase{Suite: name, Name: e.attr("type")}
	case e.name == "test":
		return inSuite(e.attr("type"), name)
	case e.name == "test-case" && e.attr("fullname") != "":
		return native.TestCase{Suite: strings.TrimSuffix(strings.TrimSuffix(e.attr("fullname"), name), "."), Name: name}
	case e.name == "test-case":
		return splitName(name)
	}
	suite := cmp.Or(e.attr("classname"), e.attr("class"), e.parent.attr("name"))
	return native.TestCase{Suite: suite, Name: cmp.Or(strings.TrimPrefix(name, suite+"."), name)}
}

// failuresOf returns what an element says of each thing that went wrong in it, and at least one.
func failuresOf(e *element) []failure {
	var all []failure
	for _, c := range e.children {
		if c.name == "Output" {
			c = c.child("ErrorInfo")
		}
		if isVerdict(c) || c.name == "exception" || c.name == "ErrorInfo" || c.name == "throwable" {
			all = append(all, failure{
				class:   c.value("exception-type", "class", "type"),
				message: c.value("message", "Message"),
				trace:   cmp.Or(string(c.child("stack-trace", "full-stacktrace", "StackTrace").text), string(c.text)),
			})
		}
	}
	if all == nil {
		return []failure{{message: cmp.Or(e.child("reason").value("message"), e.value("message", "reason"))}}
	}
	return all
}

// fail emits the dump of a test or suite that failed, and returns it.
func (d *document) fail(e *element, test native.TestCase) *native.Dump {
	failures := failuresOf(e)
	// NUnit keeps the trace of a fixture that could not be set up with the fixture.
	for above := e.parent; e.attr("site") == "Parent" && failures[0].trace == "" && above != nil; above = above.parent {
		failures[0].trace = failuresOf(above)[0].trace
	}
	var own *native.Dump
	var others []*native.Dump
	for _, f := range failures {
		f.report, f.test = cmp.Or(d.report, junitFile), test
		dump, more := f.read(d.readText)
		if own == nil {
			own = dump
		} else {
			suppress(own, dump)
		}
		others = append(others, more...)
	}
	own.Line, own.Truncated = e.line, d.isCut
	date(own, e)
	e.failures++
	if d.failed == nil {
		d.failed = map[string]bool{}
	}
	d.failed[own.Test.Name] = true
	others = slices.DeleteFunc(others, func(other *native.Dump) bool {
		if isTrace(other) {
			suppress(own, other)
		}
		// How the test's process died is this failure's message.
		return isTrace(other) || other.Format == native.FormatProcessExit
	})
	d.deliver(heldDump{text.Found{Dump: own, Line: e.line}, e.attr("testId"), e.attr("testName")})
	for _, other := range others {
		other.Line = e.line
		d.deliver(heldDump{Found: text.Found{Dump: other, Line: e.line}})
	}
	return own
}

// suppress adds a further exception of the same test to its dump.
func suppress(own, further *native.Dump) {
	w, other := &own.Walks[0], &further.Walks[0]
	w.Suppressed = append(w.Suppressed, native.Cause{Type: other.Exception.Type, Message: other.Exception.Message, Frames: other.Frames})
	w.Suppressed = append(w.Suppressed, other.Causes...)
}

// judgeSuite reports a suite that failed apart from its tests, or that counts failures which it does not list.
func (d *document) judgeSuite(e *element) {
	defer d.readOutput(e, nil)
	name := cmp.Or(e.attr("fullname"), e.attr("name"))
	f := failuresOf(e)[0]
	hasReason := f.message != "" || f.trace != ""
	// NUnit marks every suite above a test that failed.
	isOwnFailure := hasReason && (e.name != "test-suite" && slices.ContainsFunc(e.children, isVerdict) ||
		saysFailed(e) && (e.failures == 0 || f.trace != "" && strings.Contains(e.attr("site")+f.message, "TearDown")))
	count := 0
	for _, counter := range [...]string{"failures", "errors", "failed"} {
		count += text.LeadingNumber(e.attr(counter))
	}
	switch {
	case d.isOwn || e.attr("site") == "Parent":
	case d.report == failsafeFile && e.attr("timeout") == "true":
		d.failFor("the tests' forked VM timed out", e, native.TestCase{Name: wholeRun})
	case isOwnFailure:
		d.fail(e, native.TestCase{Suite: name, Name: name})
	case e.failures == 0 && !e.excused && !d.isCut && (count > 0 || saysFailed(e)):
		if d.report == trxFile {
			name = "" // A run is named by its time.
		}
		d.failFor(fmt.Sprintf("<%s> says that tests failed, and lists none", e.name), e, native.TestCase{Suite: name, Name: unnamed})
	}
}

// failFor is fail for an element that gives no reason of its own.
func (d *document) failFor(reason string, e *element, test native.TestCase) {
	e.children = []*element{{name: "message", text: []byte(reason)}}
	d.fail(e, test)
}

// wholeRun is the name under which a runner's own error fails.
const wholeRun = "(run)"

// judgeRunError reads an error that the runner gave apart from its tests, which fails the run whatever they did.
func (d *document) judgeRunError(e *element) {
	// Microsoft.Testing.Platform's status 2 says only that a test failed.
	isTold := len(d.failed) > 0 && strings.HasPrefix(string(e.text), "Exit code indicates failure: '2'")
	d.eachText(e, func(f text.Found) {
		// A death is a failure by itself, and xUnit repeats the names of its failed tests here.
		if dump := f.Dump; dump != nil && (dump.Test.Name != "" || dump.Symptom != "" || dump.Event != native.EventException) {
			isTold = true
			e.excused = e.excused || dump.Test.Name == ""
		}
	})
	if isTold {
		d.readOutput(e, nil)
		return
	}
	e.children = []*element{{name: "error", text: e.text}}
	d.fail(e, native.TestCase{Name: wholeRun})
}

// readOther reads an element that is no test, suite or record. Those of a TRX file and of Failsafe tell of the whole run.
func (d *document) readOther(e *element) {
	switch {
	case d.report == failsafeFile && e.name == "failureMessage" && len(e.text) > 0:
		d.judgeRunError(e)
		return
	case d.report != trxFile:
	case e.name == "ResultSummary":
		e.parent.attrs = append(e.parent.attrs, e.attrs...)
	case e.name == "Text" && e.parent.attr("outcome") == "Error" && e.parent.parent.name == "RunInfos" && saysFailed(e.parent.parent.parent):
		d.judgeRunError(e)
		return
	case e.name == "TestMethod":
		if d.classes == nil {
			d.classes = map[string]string{}
		}
		// The assembly may follow the class.
		d.classes[e.parent.attr("id")], _, _ = strings.Cut(e.attr("className"), ",")
	}
	d.readOutput(e, nil)
}

func (d *document) deliver(h heldDump) {
	if d.report == trxFile {
		d.held = append(d.held, h)
	} else {
		d.emit(h.Found)
	}
}

func (d *document) releaseHeld() {
	for _, h := range d.held {
		if class := d.classes[h.testID]; class != "" && h.testName != "" {
			h.Dump.Test = inSuite(class, clip(h.testName))
		}
		d.emit(h.Found)
	}
	d.held, d.classes = nil, nil
}
