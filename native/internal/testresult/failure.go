// Package testresult reads what test runners report, and makes one dump of each failed test.
//
// Result files are XML. xml.go streams the elements of a document, which input.go has
// made fit to decode. results.go and opentest.go judge those of the test formats, and
// output.go reads any other text, such as a test's output or a log that was written as XML.
//
// Consoles are text formats: maven.go, gradle.go, dotnet.go and runners.go, which share console.go;
// pasted.go reads a result file that was printed there.
// A console tells of one failure several times, and may take it back, so what these
// find passes through a [Merger].
//
// Both hand a failure's text to the trace readers (failure.go).
package testresult

import (
	"cmp"
	"slices"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/logrecord"
	"github.com/triage/triage/native/internal/text"
)

// A TextReader returns the dumps in a piece of text.
type TextReader func(string) []text.Found

// A report is a kind of result file or console. It is a dump's attribute "test_report".
type report string

const (
	junitFile    report = "junit"
	testNGFile   report = "testng"
	trxFile      report = "trx"
	nunitFile    report = "nunit"
	xunitFile    report = "xunit"
	openTestFile report = "open-test"
	// failsafeFile is Failsafe's summary. The tests that it counts are in the JUnit files beside it.
	failsafeFile report = "failsafe"

	mavenConsole report = "maven-console"
	// surefireText is a console with no log levels, and the text file that Surefire writes for each class.
	surefireText  report = "surefire-console"
	gradleConsole report = "gradle-console"
	junitConsole  report = "junit-console"
	antConsole    report = "ant-console"
	// antPlain is Ant's plain format, which a run may write beside its brief one.
	antPlain      report = "ant-plain-console"
	nunitConsole  report = "nunit-console"
	testNGConsole report = "testng-console"
	dotnetConsole report = "dotnet-console"
	xunitConsole  report = "xunit-console"
)

func (r report) runtime() native.Runtime {
	switch r {
	case junitFile:
		return "" // Runners of all languages write it.
	case trxFile, nunitFile, xunitFile, dotnetConsole, nunitConsole, xunitConsole:
		return native.RuntimeDotnet
	}
	return native.RuntimeJVM
}

// unnamed is the name of a failure that a report counts and does not list.
const unnamed = "(unnamed)"

const maxMessage = 16 << 10

// A failure is a failed test as its report describes it. Any of the texts may be empty.
type failure struct {
	report report
	test   native.TestCase
	// class and message are given apart from the trace, which may repeat them.
	class, message string
	trace          string
}

// read returns the test's dump, and whatever else is in its trace.
func (f *failure) read(readText TextReader) (*native.Dump, []*native.Dump) {
	f.message = strings.TrimSpace(f.message)
	d, others := f.readTrace(readText)
	if d == nil {
		d = f.withoutFrames()
	}
	w := &d.Walks[0]
	// xUnit prints no class for its own assertions, and one test must have one signature.
	if w.Exception.Type == "" && isClass(f.class) && (len(w.Frames) == 0 || !strings.HasPrefix(f.class, "Xunit.Sdk.")) {
		w.Exception.Type = strings.Clone(f.class)
	}
	if d.Format == native.FormatTestResult || d.Message == "" {
		first, _, _ := strings.Cut(w.Exception.Message, "\n")
		d.Message = strings.Trim(w.Exception.Type+": "+first, ": ")
	}
	d.Test = native.TestCase{Suite: strings.Clone(cmp.Or(f.test.Suite, classOf(w, f.test.Name))), Name: clip(cmp.Or(f.test.Name, f.test.Suite, unnamed))}
	d.Line, d.Log, d.Time = 0, native.LogRecord{}, ""
	d.Problems = slices.DeleteFunc(d.Problems, func(p string) bool { return p == assemble.NoExceptionLine })
	d.Truncated = false // The text ended where the runner ended it.
	assemble.Attr(d, "test_report", string(f.report))
	return d, others
}

// stackLabel parts a message from its frames in a way that both trace readers accept.
const stackLabel = "Stack Trace:"

func (f *failure) readTrace(readText TextReader) (*native.Dump, []*native.Dump) {
	trace := strings.TrimLeft(f.trace, "\r\n")
	if !startsWithFrame(trace) {
		d, others := firstTrace(readText, trace)
		if d == nil {
			// Some runners put all of it in the message.
			d, _ = firstTrace(readText, f.message)
			trace = f.message
		}
		if d != nil && d.Walks[0].Exception.Type == "" {
			d.Walks[0].Exception.Message = clip(cmp.Or(firstLines(trace, d.Line-1), f.message))
		}
		return d, others
	}
	// A message that quotes a trace would be taken for this one.
	head := f.message
	if quoted, _ := firstTrace(readText, head); quoted != nil {
		head = firstLines(head, 1)
	}
	// Runners trim the indent that gives frames away.
	trace = strings.ReplaceAll("\n"+strings.TrimSpace(trace), "\nat ", "\n   at ")
	d, others := firstTrace(readText, head+"\n"+stackLabel+trace)
	if d != nil {
		e := &d.Walks[0].Exception
		e.Message = strings.TrimSpace(strings.TrimSuffix(e.Message, stackLabel))
		if e.Type == "" || head != f.message {
			e.Message = clip(strings.TrimLeft(strings.TrimPrefix(f.message, e.Type), ": "))
		}
	}
	return d, others
}

// startsWithFrame goes by shape, since .NET Framework translates "at".
func startsWithFrame(trace string) bool {
	first := firstLines(strings.TrimSpace(trace), 1)
	word, rest, _ := strings.Cut(first, " ")
	name, _, isCall := strings.Cut(rest, "(")
	return strings.Contains(first, "): at ") ||
		isCall && (word == "at" || !strings.ContainsAny(word, ".:") && strings.Contains(name, ".") && !strings.ContainsAny(name, " :"))
}

// firstTrace returns the first exception in a text, and the other dumps. It leaves out those
// of a test run that the text quotes.
func firstTrace(readText TextReader, s string) (first *native.Dump, others []*native.Dump) {
	if s == "" {
		return nil, nil
	}
	for _, found := range readText(s) {
		switch d := found.Dump; {
		case d == nil || d.Test.Name != "":
		case first == nil && isTrace(d):
			first = d
		default:
			others = append(others, d)
		}
	}
	return first, others
}

func isTrace(d *native.Dump) bool {
	return d.Format == native.FormatJavaException || d.Format == native.FormatDotnetException
}

// withoutFrames returns the dump of a failure whose text holds no Java or .NET trace.
func (f *failure) withoutFrames() *native.Dump {
	trace := strings.TrimSpace(f.trace)
	e := native.Exception{Message: cmp.Or(f.message, trace)}
	name, message, _ := strings.Cut(e.Message, ":")
	if name = strings.TrimSpace(name); isClass(name) && (name == f.class || strings.HasSuffix(name, "Exception") || strings.HasSuffix(name, "Error") || f.message == "") {
		e = native.Exception{Type: strings.Clone(name), Message: message}
	}
	e.Message = clip(e.Message)
	d := &native.Dump{
		Format: native.FormatTestResult, Runtime: f.report.runtime(), Event: native.EventException,
		Walks: []native.Walk{{Failing: true, ResultSource: native.SourceInferred, Exception: e}},
	}
	if f.message != "" && trace != f.message {
		assemble.Attr(d, "test_detail", clip(trace))
	}
	return d
}

// isClass tells the name of an exception's class from a runner's own word, such as "failure".
func isClass(name string) bool {
	if strings.ContainsAny(name, " \t\r\n:/") {
		return false
	}
	return text.FindType(name) == 0 || strings.HasSuffix(name, "Error") || strings.HasSuffix(name, "Exception")
}

// classOf finds the class of a test, whose report names only the method, in its stack.
func classOf(w *native.Walk, name string) string {
	method := name[:strings.IndexAny(name+" ", " ([{")]
	for i := range w.Frames {
		if w.Frames[i].Method == method {
			return w.Frames[i].Class
		}
	}
	return ""
}

// splitName cuts "Shop.CartTests.Adds(1.5)" before the method. A phrase is a name with no suite.
func splitName(full string) native.TestCase {
	end := strings.IndexAny(full+" ", " ([{<")
	dot := strings.LastIndexByte(full[:end], '.')
	if dot <= 0 || dot+1 == len(full) {
		return native.TestCase{Name: full}
	}
	return native.TestCase{Suite: full[:dot], Name: full[dot+1:]}
}

// inSuite names a test whose class is known, and whose name may start with it.
func inSuite(class, name string) native.TestCase {
	if class == "" {
		return splitName(name)
	}
	return native.TestCase{Suite: class, Name: strings.TrimPrefix(name, class+".")}
}

func firstLines(s string, n int) string {
	end := 0
	for line := range strings.Lines(s) {
		if n <= 0 {
			break
		}
		end, n = end+len(line), n-1
	}
	return strings.TrimSpace(s[:end])
}

// clip returns a bounded copy.
func clip(s string) string {
	return strings.Clone(logrecord.Shorten(strings.ReplaceAll(strings.TrimSpace(s), "\r\n", "\n"), maxMessage))
}
