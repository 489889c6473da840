package outcome

import (
	"github.com/triage/triage/native"
	"github.com/triage/triage/rules"
)

// A Statement is what a rule or script says in a finding, whatever that is about.
type Statement struct {
	Rule     string         `json:"rule"`
	Severity rules.Severity `json:"severity"`
	Message  string         `json:"message"`
	Advice   string         `json:"advice,omitzero"`
	Origin   int            `json:"origin"`
	Issue    KnownIssue     `json:"claim,omitzero"`
	Tags     rules.Tags     `json:"tags,omitzero"`
	// Owner is the rule's or, if OwnsFile is set, that of the walk's source file.
	Owner    string `json:"owner,omitzero"`
	OwnsFile bool   `json:"owns_file,omitzero"`

	// The judge uses these up. Group replaces the walk's signature.
	FixedIn, FixedInRelease, Group string `json:"-"`
	Fallback                       bool   `json:"-"`
}

// A Finding is a statement about one walk or dump. A rule or script gives the
// statement and Walk, the judge adds the walk's part, and the tally the rest.
type Finding struct {
	Statement

	// Walk is the walk's index. For the dump as a whole it is [WholeDump] until
	// the judge puts that of the dump's focus.
	Walk        int    `json:"walk"`
	Thread      string `json:"thread,omitzero"`
	Signature   string `json:"signature"`
	Fingerprint string `json:"fingerprint"`
	// Variant is the walk's, or the shape of the message of a finding of summarize. Where
	// the input could show none, HasVariant is false, and any baseline entry accepts it.
	Variant    string `json:"variant,omitzero"`
	HasVariant bool   `json:"has_variant,omitzero"`
	Role       Role   `json:"role,omitzero"`
	Regrouped  bool   `json:"regrouped,omitzero"`
	HasLines   bool   `json:"has_lines,omitzero"`
	// KnownAs is the issue that prevails among all findings on the walk or its incident.
	KnownAs KnownIssue `json:"verdict,omitzero"`
	// Example is set in a shard, on the findings whose examples it kept.
	Example *native.Dump `json:"example,omitzero"`
	// Stack is set in a shard, on the first finding of each variant, to compare it by.
	Stack []string `json:"stack,omitempty"`

	// Source and Line are the record's. A finding of summarize may name its own.
	Source string `json:"source,omitzero"`
	Line   int    `json:"line,omitzero"`
	Status Status `json:"status,omitzero"`
}

// NoOrigin is the origin of the warning about a trend.
const NoOrigin = -1

// WholeDump is the walk of a finding that is about no one thread.
const WholeDump = -1

// A Role says what a finding's walk is to its dump.
type Role uint8

// The roles.
const (
	// Bystander is a walk with nothing wrong, but for what the rule saw in it.
	Bystander Role = iota
	// Failure is a failed or deadlocked walk.
	Failure
	// Event is the walk that the dump was made for.
	Event
	// Trending marks the warning about a group's trend, which is about no walk.
	Trending
)

// A KnownIssue ties a failure to an issue in the users' tracker. The zero value is none.
type KnownIssue struct {
	ID         string `json:"issue"`
	Regression bool   `json:"regression,omitzero"`
}

// Or returns the issue that prevails: a regression must not hide behind another issue.
func (k KnownIssue) Or(other KnownIssue) KnownIssue {
	if k.ID == "" || other.Regression && !k.Regression {
		return other
	}
	return k
}

// Status says whether a failure was seen before.
type Status string

// The statuses.
const (
	Known      Status = "known"
	New        Status = "new"
	Regression Status = "regression"
)

// Urgency orders the statuses, from 0 for a known failure.
func (s Status) Urgency() int {
	switch s {
	case Regression:
		return 2
	case New:
		return 1
	}
	return 0
}
