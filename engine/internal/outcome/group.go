package outcome

import (
	"github.com/triage/triage/engine/internal/snapshot"
	"github.com/triage/triage/native"
	"github.com/triage/triage/rules"
)

// A Batch is what summarize sees of a whole run. The JSON keys here and in
// [Group] are the names that batch() takes in scripts' tests.
type Batch struct {
	Totals
	Findings []Finding          `json:"findings"`
	Groups   []Group            `json:"groups"`
	Unmoved  []snapshot.Unmoved `json:"unmoved"`
	Busy     []snapshot.Streak  `json:"busy"`
	Crowds   []snapshot.Streak  `json:"crowds"`
	Errors   []string           `json:"errors"`
}

// Totals counts what a run read.
type Totals struct {
	Files      int `json:"files"`
	EmptyFiles int `json:"files_without_dumps"`
	Dumps      int `json:"dumps"`
	Walks      int `json:"walks"`
	// Unread counts the stacks that gave no dump. FirstUnread is the file and line of the first, by name.
	Unread      int    `json:"unread_stacks,omitzero"`
	FirstUnread string `json:"first_unread_stack,omitzero"`
}

// AddUnread adds the stacks that gave no dump in one file or one shard.
func (t *Totals) AddUnread(count int, first string) {
	if count > 0 && (t.Unread == 0 || first < t.FirstUnread) {
		t.FirstUnread = first
	}
	t.Unread += count
}

// A Group is the findings that share a fingerprint. The engine's Group, which is
// the published form of it, describes the fields.
type Group struct {
	Fingerprint string         `json:"fingerprint"`
	Signature   string         `json:"signature"`
	Status      Status         `json:"status"`
	Severity    rules.Severity `json:"severity"`
	Count       int            `json:"count"`
	Rules       []GroupRule    `json:"rules"`
	Owner       string         `json:"owner"`
	Tags        rules.Tags     `json:"tags"`
	Variants    []Variant      `json:"variants"`
	Past
	Issues    []string `json:"issues"`
	Note      string
	Shared    []Fact
	Sightings []Sighting
	Similar   []string
	Example   *native.Dump `json:"example"`
	Findings  []int
}

// A GroupRule is one rule's part in a group, with the words of its first finding.
type GroupRule struct {
	ID              string
	Severity        rules.Severity
	Message, Advice string
	Hits            int
}

// UnmarshalText lets a script's test give a group's rules by their ids.
func (r *GroupRule) UnmarshalText(id []byte) error {
	r.ID = string(id)
	return nil
}

// A Fact is a named value, such as os: linux.
type Fact struct{ Name, Value string }

// A Sighting is one occurrence of a group's failure, in one process.
type Sighting struct {
	Source                string
	Line                  int
	Thread, Time, Version string
	Also                  []string
}
