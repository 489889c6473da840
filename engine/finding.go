package engine

import "github.com/triage/triage/rules"

// A Finding is one rule's or script's match on one walk or dump.
type Finding struct {
	Rule     string         `json:"rule"`
	Severity rules.Severity `json:"severity"`
	Message  string         `json:"message"`
	// Source and Line are where the dump starts.
	Source string `json:"source"`
	Line   int    `json:"line"`
	Thread string `json:"thread"`
	// Fingerprint is the walk's, unless the rule regrouped it. Where the evidence
	// is too thin for one, it is particular to this report.
	Fingerprint string `json:"fingerprint"`
	Status      Status `json:"status"`
	// Issue is the known issue that the failure was matched to.
	Issue string `json:"issue,omitzero"`
	// Owner is the rule's or else, by CODEOWNERS, that of the first application frame's file.
	Owner string     `json:"owner,omitzero"`
	Tags  rules.Tags `json:"tags,omitzero"`
	// Variant is the shape of the failure's message.
	Variant string `json:"variant,omitzero"`
}

// Status says whether a failure was seen before.
type Status string

// The statuses. A regression is a known issue on a version that should have the fix.
const (
	StatusNew        Status = "new"
	StatusKnown      Status = "known"
	StatusRegression Status = "regression"
)

// Fails reports whether the finding closes a gate set at the given severity.
// No finding closes a gate of severity 0.
func (f *Finding) Fails(gate rules.Severity) bool {
	return gate != 0 && f.Severity >= gate && f.Status != StatusKnown
}
