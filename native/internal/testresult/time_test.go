package testresult_test

import "testing"

func TestTimes(t *testing.T) {
	const failed = `<testcase name="a" time="0.1"><failure/></testcase>`
	for _, test := range []struct{ input, time, seconds string }{
		{`<testsuites timestamp="2026-03-01T09:00:00"><testsuite timestamp="2026-03-01T10:00:00">` + failed + `</testsuite></testsuites>`, "2026-03-01T10:00:00", ""},
		{`<testsuites timestamp="2026-03-01T09:00:00.5Z"><testsuite timestamp="soon">` + failed + `</testsuite></testsuites>`, "2026-03-01T09:00:00.5Z", ""},
		{`<testsuite time="1.25">` + failed + `</testsuite>`, "", "1.25"},
		{`<TestRun><UnitTestResult testName="A" outcome="Failed" startTime="2026-03-01T10:00:00.123+01:00"/></TestRun>`, "2026-03-01T10:00:00.123+01:00", ""},
		{`<test-run><test-case name="A" result="Failed" start-time="2026-03-01 10:00:00Z"/></test-run>`, "2026-03-01T10:00:00Z", ""},
		{`<test-results date="2026-03-01" time="10:00:00"><test-case name="A" result="Failure" time="0.1"/></test-results>`, "2026-03-01T10:00:00", ""},
		{`<assemblies><assembly run-date="2026-03-01" run-time="10:00:00" time="3"><test name="A" result="Fail"/></assembly></assemblies>`, "2026-03-01T10:00:00", ""},
		{`<testng-results><test-method name="a" status="FAIL" started-at="2026-03-01T10:00:00Z"/></testng-results>`, "2026-03-01T10:00:00Z", ""},
	} {
		found := read(test.input)
		if len(found) != 1 || found[0].Dump == nil {
			t.Fatalf("got %v from %s", found, test.input)
		}
		if d := found[0].Dump; d.Time != test.time || d.Attrs["suite_seconds"] != test.seconds {
			t.Errorf("time %q and %q seconds from %s", d.Time, d.Attrs["suite_seconds"], test.input)
		}
	}
}
