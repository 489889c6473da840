package script

import (
	"github.com/triage/triage/native"
	"github.com/triage/triage/rules"
)

// A Batch is what summarize sees of a whole run. The tags here and below are
// the names that the tests' batch() takes.
type Batch struct {
	Files    int            `json:"files"`
	Dumps    int            `json:"dumps"`
	Walks    int            `json:"walks"`
	Findings []BatchFinding `json:"findings"`
	Groups   []BatchGroup   `json:"groups"`
	Unmoved  []Unmoved      `json:"unmoved"`
}

// A BatchFinding is one finding of the run. Status is "new", "known" or "regression".
type BatchFinding struct {
	Rule        string         `json:"rule"`
	Severity    rules.Severity `json:"severity"`
	Message     string         `json:"message"`
	Source      string         `json:"source"`
	Line        int            `json:"line"`
	Thread      string         `json:"thread"`
	Fingerprint string         `json:"fingerprint"`
	Status      string         `json:"status"`
}

// A BatchGroup is the findings that share a fingerprint.
type BatchGroup struct {
	Fingerprint string         `json:"fingerprint"`
	Signature   string         `json:"signature"`
	Status      string         `json:"status"`
	Severity    rules.Severity `json:"severity"`
	Count       int            `json:"count"`
	Rules       []string       `json:"rules"`
}

// An Unmoved is a thread whose frames were the same in every snapshot of its process.
type Unmoved struct {
	Source          string      `json:"source"`
	Line            int         `json:"line"`
	Snapshots       int         `json:"snapshots"`
	CPUGrowthMillis float64     `json:"cpu_growth_ms"`
	Walk            native.Walk `json:"walk"`
}

func (b *Batch) items() int {
	n := len(b.Findings) + len(b.Groups)
	for i := range b.Unmoved {
		n += 1 + len(b.Unmoved[i].Walk.Frames)
	}
	return n
}

func dumpItems(d *native.Dump) int {
	n := len(d.Walks)
	for i := range d.Walks {
		n += len(d.Walks[i].Frames)
		for _, cause := range d.Walks[i].Causes {
			n += 1 + len(cause.Frames)
		}
	}
	return n
}
