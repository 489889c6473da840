package judge

import (
	"testing"

	"github.com/triage/triage/native"
)

func TestIdentity(t *testing.T) {
	of := func(source, time string, line int) uint64 {
		return identity(&native.Dump{Source: source, Time: time, Line: line, Walks: []native.Walk{{Thread: "main", Exception: native.Exception{Message: "closed"}}}})
	}
	const noon = "2026-10-01T12:00:00Z"
	timed, untimed := of("a/app.log", noon, 7), of("a/app.log", "", 7)
	// Histories store these. With others, they would count old sightings again.
	if timed != 2898221729621588258 || untimed != 16294489254314193175 {
		t.Errorf("the identities have changed, to %d and %d", timed, untimed)
	}
	if of("b/other.txt", noon, 7) != timed || of("b.zip!app.log.2.gz", "", 7) != untimed {
		t.Error("a dump that was moved is another")
	}
	if of("a/app.log", noon, 8) == timed || of("a/other.log", "", 7) == untimed {
		t.Error("another dump is the same")
	}
}

func TestATimeOfDayTellsSightingsApart(t *testing.T) {
	at := func(clock string) uint64 {
		d := &native.Dump{Source: "error.log", Line: 2, Walks: make([]native.Walk, 1)}
		d.Log.Fields = map[string]string{"time": clock}
		return identity(d)
	}
	if at("10:15:30.123") == at("10:15:31.456") {
		t.Error("two nights' failures have one identity")
	}
}
