package testresult_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/triage/triage/native"
)

const (
	javaTrace   = "a.AError: 1 &lt; 2\n\tat a.Cart.&lt;init&gt;(Cart.java:3)&#13;\n\tat a.T.adds(T.java:9)\n"
	dotnetStack = "   at A.Cart.Add() in C:\\Cart.cs:line 3&#xD;\n   at A.T.Adds() in C:\\T.cs:line 9"
)

func junit(cases string) string { return "<testsuite name=\"s\">\n" + cases + "\n</testsuite>\n" }

func files() []example {
	return []example{
		{"JUnit", junit(`<testcase classname="a.T" name="adds"><error message="b.BError: x" type="a.AError">` + javaTrace + `</error><system-err>` + javaTrace + `</system-err></testcase>
<testcase classname="a.T" name="slow"><failure message="too slow"/></testcase><testcase name="bare"><failure/></testcase><testcase classname="a.T" name="fine"/>`),
			"a.T#adds a.AError(1 < 2)[<init> adds]\na.T#slow (too slow)[]\ns#bare ()[]"},
		{"another language", junit(`<testcase classname="t.test_cart" name="test_adds[1.5]"><failure message="AssertionError: 1 != 2">def test():&#10;&gt; assert x</failure></testcase>`),
			"t.test_cart#test_adds[1.5] AssertionError(1 != 2)[]"},
		{"a stack with no first line", junit(`<testcase classname="A.T" name="Adds"><failure type="failure" message="System.Exception : no">at A.T.Adds()</failure></testcase>`),
			"A.T#Adds System.Exception(no)[Adds]"},
		{"output of a test that passed", junit(`<testcase name="fine"><system-out>` + javaTrace + "X &gt; y() FAILED\n    a.AError at X.java:1\n</system-out></testcase>"), "# a.AError(1 < 2)[<init> adds]"},
		{"skips and retries", `<testsuite failures="1"><testcase name="a"><skipped>` + javaTrace + `</skipped></testcase>
<testcase name="b"><flakyFailure><stackTrace>` + javaTrace + `</stackTrace></flakyFailure></testcase></testsuite>`, ""},
		{"failed on each try", junit(`<testcase name="a"><failure message="1"/><rerunFailure>` + javaTrace + `</rerunFailure></testcase>`), "s#a (1)[]"},
		{"the failure wins", junit(`<testcase name="a" status="passed"><skipped/><failure message="1"/><error message="2"/></testcase><testcase name="a"/><testcase name="b" status="failed"/>`),
			"s#a (1)[] + 2\ns#b ()[]"},
		{"a suite's own failure", junit(`<error message="no setup"/>`), "s#s (no setup)[]"},
		{"only counted", `<testsuites failures="2"><testsuite name="s" failures="2"/></testsuites>`, "s#(unnamed) (<testsuite> says that tests failed, and lists none)[]"},
		{"triage's report", `<testsuites name="triage" failures="1"><testsuite name="triage" failures="1"><testcase classname="triage.crash" name="x [v1:0a]"><failure>` + javaTrace + `</failure></testcase></testsuite></testsuites>`, ""},
		{"a project called triage", `<testsuites name="triage"><testcase classname="triage.T" name="x"><failure/></testcase></testsuites>`, "triage.T#x ()[]"},
		{"what XML forbids", "<?xml version=\"1.1\" encoding=\"ISO-8859-1\"?>" + junit("<testcase name=\"caf\xe9\"><failure message=\"\x1b[31mred&#27;[0m\x00 & more\"/></testcase>"), "s#café (red & more)[]"},
		{"TestNG", `<testng-results failed="1"><suite><test name="t"><class name="a.T">
<test-method status="FAIL" name="adds"><exception class="a.AError"><message>x</message><full-stacktrace>` + javaTrace + `</full-stacktrace></exception></test-method>
<test-method status="PASS" name="throws"><exception class="a.AError"><full-stacktrace>` + javaTrace + `</full-stacktrace></exception></test-method>
<test-method status="SKIP" retried="true" name="again"><exception class="a.AError"><full-stacktrace>` + javaTrace + `</full-stacktrace></exception></test-method>
</class></test></suite></testng-results>`, "a.T#adds a.AError(1 < 2)[<init> adds]"},
		{"TRX", `<TestRun><Results><UnitTestResult testId="1" testName="Adds" outcome="Failed"><InnerResults>
<UnitTestResult testId="1" testName="Adds (1.5)" outcome="Failed"><Output><ErrorInfo><Message>Test method threw: &#xA;System.Exception: no</Message><StackTrace>` + dotnetStack + `</StackTrace></ErrorInfo></Output></UnitTestResult>
<UnitTestResult testId="1" testName="Adds (2)" outcome="Passed"/></InnerResults></UnitTestResult>
<UnitTestResult testName="A.T.Slow" outcome="Timeout"/><UnitTestResult testName="A.T.Off" outcome="NotExecuted"><Output><ErrorInfo><StackTrace>` + dotnetStack + `</StackTrace></ErrorInfo></Output></UnitTestResult></Results>
<TestDefinitions><UnitTest id="1"><TestMethod className="A.T, A" name="Adds"/></UnitTest></TestDefinitions>
<ResultSummary outcome="Failed"><Output><StdOut>[xUnit.net 00:00:00.41]     A.T.Slow [FAIL]
[xUnit.net 00:00:00.41]       Stack Trace:
[xUnit.net 00:00:00.41]          at A.T.Slow()</StdOut></Output></ResultSummary></TestRun>`, "A.T#Adds (1.5) System.Exception(no)[Add Adds]\nA.T#Slow ()[]"},
		{"TRX of a run that broke off", `<TestRun name="r"><ResultSummary outcome="Failed"><RunInfos><RunInfo outcome="Error"><Text>The host is gone</Text></RunInfo></RunInfos></ResultSummary></TestRun>`,
			"#(run) (The host is gone)[]"},
		{"TRX that repeats its failure", `<TestRun><Results><UnitTestResult testName="Adds two" outcome="Failed"/></Results><ResultSummary outcome="Failed"><RunInfos>
<RunInfo outcome="Error"><Text>[xUnit.net 00:00:00.51]     Adds two [FAIL]</Text></RunInfo><RunInfo outcome="Error"><Text>Exit code indicates failure: '2'.</Text></RunInfo></RunInfos></ResultSummary></TestRun>`,
			"#Adds two ()[]"},
		{"Failsafe's fork broke off", `<?xml version="1.0"?><failsafe-summary timeout="false"><failureMessage>` + javaTrace + `</failureMessage></failsafe-summary>`, "#(run) a.AError(1 < 2)[<init> adds]"},
		{"Failsafe timed out", `<?xml version="1.0"?><failsafe-summary timeout="true"><failureMessage/></failsafe-summary>`, "#(run) (the tests' forked VM timed out)[]"},
		{"Failsafe ran to its end", `<?xml version="1.0"?><failsafe-summary timeout="false"><completed>3</completed><failureMessage xsi:nil="true"/></failsafe-summary>`, ""},
		{"NUnit 3", `<test-run result="Failed"><test-suite fullname="A.T" result="Failed" site="Child"><failure><message>children failed</message></failure>
<test-case name="Adds" fullname="A.T.Adds" result="Failed"><failure><message>  Expected: 1</message><stack-trace>` + dotnetStack + `</stack-trace></failure>
<assertions><assertion result="Failed"><stack-trace>` + dotnetStack + `</stack-trace></assertion></assertions></test-case>
<test-case name="Off" fullname="A.T.Off" result="Skipped"><failure><message>ignored</message></failure></test-case></test-suite>
<test-suite fullname="A.U" result="Failed" site="TearDown"><failure><message>TearDown : System.Exception : no</message><stack-trace>at A.U.Down()</stack-trace></failure>
<test-case name="Fine" fullname="A.U.Fine" result="Passed"/></test-suite></test-run>`, "A.T#Adds (Expected: 1)[Add Adds]\nA.U#A.U System.Exception(no)[Down]"},
		{"NUnit 2", `<test-results><test-suite success="False"><results><test-case name="A.T.Adds(1.5)" executed="True" success="False"><failure><message>no</message></failure></test-case>
<test-case name="A.T.Unsure" executed="True" result="Inconclusive" success="False"/></results></test-suite></test-results>`, "A.T#Adds(1.5) (no)[]"},
		{"xUnit", `<assemblies><assembly total="2"><errors><error type="fixture-cleanup" name="A.F"><failure exception-type="A.Stuck"><message>stuck</message></failure></error></errors><collection>
<test name="A.T.Adds(n: 1)" type="A.T" result="Fail"><failure exception-type="Xunit.Sdk.EqualException"><message>differ</message><stack-trace>` + dotnetStack + `</stack-trace></failure></test>
<test name="A.T.Fine" type="A.T" result="Pass"/></collection></assembly></assemblies>`, "A.F#fixture-cleanup A.Stuck(stuck)[]\nA.T#Adds(n: 1) (differ)[Add Adds]"},
		{"Open Test Reporting", `<e:events xmlns:e="https://schemas.opentest4j.org/reporting/events/0.2.0"><e:started id="1" name="T"><sources><java:classSource className="a.T"/></sources></e:started>
<e:started id="2" name="adds up"><metadata><junit:legacyReportingName>adds()</junit:legacyReportingName></metadata><sources><java:methodSource className="a.T"/></sources></e:started><e:started id="3" name="assumes"/>
<e:finished id="3"><result status="ABORTED"><java:throwable type="a.AError">` + javaTrace + `</java:throwable></result></e:finished>
<e:finished id="2"><result status="FAILED"><java:throwable type="a.AError">` + javaTrace + `</java:throwable></result></e:finished>
<e:finished id="1"><result status="ERRORED"><reason>no teardown</reason></result></e:finished></e:events>`, "a.T#adds() a.AError(1 < 2)[<init> adds]\na.T#a.T (no teardown)[]"},

		{"cut in a failure", "<testsuite name=\"s\">\n<testcase name=\"a\"><failure>" + javaTrace, "s#a a.AError(1 < 2)[<init> adds]\nerror at 5: it ends inside <failure>"},
		{"cut in the root", "<?xml version=\"1.0\"?>\n<testsuites na", "error at 2: unexpected EOF"},
		{"a broken tag", junit("<testcase time=\"<1\"/>\n<testcase name=\"b\"><failure>List<String> is empty</failure></testcase>"),
			"s#b (List<String> is empty)[]\nerror at 2: unescaped < inside quoted string"},
		{"other XML that is cut", `<?xml version="1.0"?><project><name>`, ""},

		{"Log4j 1", `<log4j:event logger="a.L"><log4j:message>no</log4j:message><log4j:throwable><![CDATA[a.AError: <x>` + "\n\tat a.B.c(B.java:1)\n]]></log4j:throwable></log4j:event>", "# a.AError(<x>)[c]"},
		{"Log4j 2", `<Event level="ERROR"><Thrown name="a.AError" message="x"><ExtendedStackTrace><ExtendedStackTraceItem class="a.B" method="c" file="B.java" line="1"/></ExtendedStackTrace>
<Cause name="a.BError" commonElementCount="1"/></Thrown></Event>`, "# a.AError(x)[c] < a.BError"},
		{"java.util.logging", julRecord, "# a.AError(x)[<init>]"},
		{"Event Log", "<Event><EventData><Data>System.Exception: a &amp; b\n   at A.T.&lt;Go&gt;b__0()\n</Data></EventData></Event>", "# System.Exception(a & b)[Go$lambda$0]"},
		{"in an attribute", `<?xml version="1.0"?><error detail="System.Exception: no&#xA;   at A.T.Go()"/>`, "# System.Exception(no)[Go]"},
	}
}

const julRecord = `<?xml version="1.0"?>
<!DOCTYPE log SYSTEM "logger.dtd">
<log><record><date>2026-01-02T03:04:05Z</date><logger>a.L</logger><level>SEVERE</level><message>no sale</message>
<exception><message>a.AError: x</message><frame><class>a.B</class><method>&lt;init&gt;</method><line>3</line></frame></exception></record>
`

func TestFiles(t *testing.T) {
	for _, e := range files() {
		check(t, e, "as written", e.input)
		check(t, e, "from Windows", "\ufeff"+strings.ReplaceAll(e.input, "\n", "\r\n"))
	}
}

func TestFields(t *testing.T) {
	d := read(junit("<testcase name=\"fine\"/>\n<testcase name=\"a\"><failure message=\"no\">in line 3</failure></testcase>"))[0].Dump
	if got := fmt.Sprint(d.Line, " ", d.Format, " ", d.Message, " ", d.Attrs); got != "3 test-result no map[test_detail:in line 3 test_report:junit]" {
		t.Error(got)
	}
	d = read(julRecord)[0].Dump
	if d.Log.Level != "ERROR" || d.Log.Logger != "a.L" || d.Log.Message != "no sale" || d.Time != "2026-01-02T03:04:05Z" || d.Format != native.FormatJavaException {
		t.Errorf("%+v", d)
	}
}

func TestNoCutPassesSilently(t *testing.T) {
	whole := junit(`<testcase name="fine"/><testcase name="a"><failure><![CDATA[no]]></failure></testcase>`)
	for end := len("<testsuite"); end < len(strings.TrimSpace(whole)); end++ {
		if got := outline(whole[:end]); !strings.Contains(got, "error at ") {
			t.Errorf("%q gave %q", whole[:end], got)
		}
	}
}

func BenchmarkPassingTests(b *testing.B) {
	input := junit(strings.Repeat("<testcase classname=\"com.acme.CartTest\" name=\"addsTwoItems\" time=\"0.01\"/>\n", 100_000))
	b.SetBytes(int64(len(input)))
	for b.Loop() {
		read(input)
	}
}
