package script

import (
	"github.com/triage/triage/native"
	"github.com/triage/triage/rules"
)

// A Batch is what summarize sees of a whole run.
type Batch struct {
	Files, Dumps, Walks int
	Findings            []BatchFinding
	Groups              []BatchGroup
	Unmoved             []Unmoved
}

// A BatchFinding is one finding of the run. Status is "new", "known" or "regression".
type BatchFinding struct {
	Rule                        string
	Severity                    rules.Severity
	Message, Source             string
	Line                        int
	Thread, Fingerprint, Status string
}

// A BatchGroup is the findings that share a fingerprint.
type BatchGroup struct {
	Fingerprint, Signature, Status string
	Severity                       rules.Severity
	Count                          int
	Rules                          []string
}

// An Unmoved is a thread whose frames were the same in every snapshot of its process.
type Unmoved struct {
	Source          string
	Line, Snapshots int
	CPUGrowthMillis float64
	Walk            native.Walk
}
