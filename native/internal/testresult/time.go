package testresult

import (
	"cmp"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/logrecord"
)

// date gives a failure the time at which its test began, or else the nearest suite. Surefire
// may write none, and then only the suite's duration tells one run from the next.
func date(d *native.Dump, test *element) {
	for e := test; e != nil; e = e.parent {
		if d.Time = startOf(e); d.Time != "" {
			return
		}
	}
	assemble.Attr(d, "suite_seconds", test.parent.attr("time"))
}

func startOf(e *element) string {
	if day := cmp.Or(e.attr("run-date"), e.attr("date")); day != "" { // xUnit, NUnit 2
		return logrecord.Time(day + " " + cmp.Or(e.attr("run-time"), e.attr("time")))
	}
	if e.name == "finished" { // Open Test Reporting
		return logrecord.Time(e.attr("time"))
	}
	// JUnit, TRX, NUnit 3, TestNG
	return logrecord.Time(cmp.Or(e.attr("timestamp"), e.attr("startTime"), e.attr("start-time"), e.attr("started-at")))
}
