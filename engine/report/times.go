package report

import (
	"time"

	"github.com/triage/triage/engine"
)

// parseTime reads a dump's time. One without a zone is taken as UTC, so that
// output does not depend on the machine.
func parseTime(text string) (time.Time, bool) {
	if text == "" {
		return time.Time{}, false
	}
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t, err = time.Parse("2006-01-02T15:04:05", text)
	}
	return t, err == nil
}

// timeSpan returns the earliest and the latest time, as the dumps give them.
func timeSpan(sightings []engine.Sighting) (first, last string) {
	var earliest, latest time.Time
	for _, s := range sightings {
		t, ok := parseTime(s.Time)
		if ok && (first == "" || t.Before(earliest)) {
			first, earliest = s.Time, t
		}
		if ok && (last == "" || t.After(latest)) {
			last, latest = s.Time, t
		}
	}
	return first, last
}
