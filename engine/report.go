package engine

import (
	"github.com/triage/triage/native"
	"github.com/triage/triage/rules"
)

// reportVersion is the version of a Report's JSON form.
const reportVersion = 1

// A Report is the outcome of a run. Its JSON form is the json output format.
type Report struct {
	Schema int `json:"schema"`
	// Shard is set for one shard of a run, and is what [Engine.Merge] works from.
	Shard   *Shard  `json:"shard,omitzero"`
	Summary Summary `json:"summary"`
	// Groups has regressions first, then new failures, then known ones with a trend,
	// then the rest; within each, the most severe and then the most frequent first.
	Groups []Group `json:"groups"`
	// Findings is in input order.
	Findings []Finding `json:"findings"`
	// Unmoved lists threads with the same frames in every snapshot of their process.
	Unmoved []Unmoved `json:"unmoved,omitempty"`
	// Unseen lists the baseline's entries that this run did not meet.
	Unseen []BaselineEntry `json:"unseen,omitempty"`
	// Errors says what could not be read or run. With any, the job was not done in full.
	Errors []Problem `json:"errors,omitempty"`
	// Warnings is about symbols and other things that did not stop the job.
	Warnings []string `json:"warnings,omitempty"`
	// Health is set if [RunOptions].Health was.
	Health *Health `json:"health,omitzero"`
	// Threads is set if [RunOptions].Threads was.
	Threads *Threads `json:"-"`
	// Rendered is the text from triage_render, if [RunOptions].Render was set and the hook did not fail.
	Rendered *string `json:"-"`
	// Listing is set if [RunOptions].Spool was, and the run was large. The caller closes it.
	Listing *Listing `json:"-"`
	// Unlisted counts the groups that [RunOptions].Brief left out.
	Unlisted Unlisted `json:"-"`
}

// Unlisted counts groups: all, the known ones, and those with a finding that closes the gate.
type Unlisted struct{ Groups, Known, Failing int }

// Summary counts what a run read and found.
type Summary struct {
	Files int `json:"files"`
	// EmptyFiles is how many of the files held no dump.
	EmptyFiles int `json:"files_without_dumps"`
	Dumps      int `json:"dumps"`
	Walks      int `json:"walks"`
	// UnreadStacks counts the places that look like a stack and gave no dump. FirstUnread
	// is the file and line of one, and the report's warnings name each file.
	UnreadStacks int    `json:"unread_stacks,omitzero"`
	FirstUnread  string `json:"first_unread_stack,omitzero"`
	Findings     int    `json:"findings"`
	// Failures counts the sightings of all groups: one process's files count once.
	Failures int `json:"failures"`
	// New, Known and Regressions count groups.
	New         int `json:"new"`
	Known       int `json:"known"`
	Regressions int `json:"regressions"`
	// FailOn is the gate, 0 for none, and Failing the number of findings that close it.
	FailOn  rules.Severity `json:"fail_on,omitzero"`
	Failing int            `json:"failing"`
}

func (s *Summary) countFinding(f *Finding, times int) {
	s.Findings += times
	if f.Fails(s.FailOn) {
		s.Failing += times
	}
}

func (s *Summary) countGroup(status Status, sightings int) {
	s.Failures += sightings
	switch status {
	case StatusNew:
		s.New++
	case StatusKnown:
		s.Known++
	case StatusRegression:
		s.Regressions++
	}
}

// A Group is all the sightings of what looks like one bug.
type Group struct {
	Fingerprint string `json:"fingerprint"`
	Signature   string `json:"signature"`
	// Thin says that the evidence was too little to match this failure with any other.
	Thin bool `json:"thin,omitzero"`
	// Status and Severity are the worst among the findings. A trend leaves a known group known.
	Status   Status         `json:"status"`
	Severity rules.Severity `json:"severity"`
	// Count is the number of sightings.
	Count int `json:"count"`
	// Owner is the one that the most severe rule names, or else the first from CODEOWNERS.
	Owner string `json:"owner,omitzero"`
	// Tags has those of all the findings.
	Tags rules.Tags `json:"tags,omitzero"`
	// Issues holds the known issues that members were matched to.
	Issues []string `json:"issues,omitempty"`
	// Note is what the baseline's entry says.
	Note string `json:"note,omitzero"`
	// Rules has the rules that fired, the most severe first and then in the order of loading.
	Rules []GroupRule `json:"rules"`
	// Variants has the most urgent first, and then the most frequent.
	Variants []Variant `json:"variants,omitempty"`
	// History is set if [RunOptions].History was, and includes this run. So is Trend, if there is one.
	History *History `json:"history,omitzero"`
	Trend   Trend    `json:"trend,omitzero"`
	// Shared is what all of two or more sightings have in common.
	Shared []Fact `json:"shared,omitempty"`
	// Sightings is in input order.
	Sightings []Sighting `json:"sightings"`
	// Similar holds the fingerprints of groups that are possibly the same bug.
	Similar []string `json:"similar,omitempty"`
	// Example is a dump on which the most urgent rule fired, cut down to the walk that the group is about,
	// followed by the walks that it waits for. Past the limit on examples it is nil.
	Example *native.Dump `json:"example,omitzero"`
	// Findings holds the members' positions in [Report].Findings.
	Findings []int `json:"findings"`
}

// A GroupRule is one rule's part in a group, with the words of its first finding.
type GroupRule struct {
	ID       string         `json:"id"`
	Severity rules.Severity `json:"severity"`
	Message  string         `json:"message"`
	Advice   string         `json:"advice,omitzero"`
	Hits     int            `json:"hits"`
}

// A Fact is a named value, such as os: linux.
type Fact struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// A Sighting is one occurrence of a group's failure, in one process.
type Sighting struct {
	Source string `json:"source"`
	Line   int    `json:"line,omitzero"`
	// Thread is the first of the threads involved.
	Thread  string `json:"thread,omitzero"`
	Time    string `json:"time,omitzero"`
	Version string `json:"version,omitzero"`
	// Also holds the other files that report the same occurrence.
	Also []string `json:"also,omitempty"`
}

// Unmoved is a thread whose frames were the same in every snapshot of its process.
type Unmoved struct {
	// Source and Line are those of the first snapshot.
	Source    string `json:"source"`
	Line      int    `json:"line,omitzero"`
	Snapshots int    `json:"snapshots"`
	// CPUGrowthMillis is the processor time used in between: a busy loop uses some.
	CPUGrowthMillis float64     `json:"cpu_growth_ms,omitzero"`
	Walk            native.Walk `json:"walk"`
}

// Health describes how the rules did in a run.
type Health struct {
	// Rules has every rule and script, in the order of loading.
	Rules []RuleHealth `json:"rules"`
	// Contested lists the failures that more than one issue claims.
	Contested []Contest `json:"contested,omitempty"`
}

// RuleHealth is one rule's record. A script is listed once, under its file's name.
type RuleHealth struct {
	ID          string `json:"id"`
	Bundled     bool   `json:"bundled,omitzero"`
	Issue       string `json:"issue,omitzero"`
	Hits        int    `json:"hits"`
	Groups      int    `json:"groups"`
	Nanoseconds int64  `json:"time_ns"`
	// Unlike holds signatures of groups that a known-issue rule matched although
	// they do not resemble each other: the rule may be too wide.
	Unlike []string `json:"unlike,omitempty"`
}

// A Contest is a failure that the rules of several issues matched.
type Contest struct {
	Source string   `json:"source"`
	Line   int      `json:"line,omitzero"`
	Thread string   `json:"thread,omitzero"`
	Issues []string `json:"issues"`
}

// Threads is a view of all the threads read, whether or not a rule matched them.
type Threads struct {
	// Flame merges the stacks from the outermost frame in. Its root has no name.
	// Hidden frames are left out.
	Flame FlameNode `json:"flame"`
	// FlameLeftOut counts the walks whose inner frames are past the limit on nodes. Rare stacks go first.
	FlameLeftOut int `json:"flame_left_out,omitzero"`
	// Locks has a graph for each dump in which a thread waits for another.
	Locks []LockGraph `json:"locks,omitempty"`
	// LocksLeftOut counts the graphs past the limit.
	LocksLeftOut int `json:"locks_left_out,omitzero"`
}

// A FlameNode counts the walks that pass through one call path.
type FlameNode struct {
	Function string      `json:"function"`
	Walks    int         `json:"walks"`
	Children []FlameNode `json:"children,omitempty"`
}

// A LockGraph holds the waits of one dump.
type LockGraph struct {
	Source string `json:"source"`
	Line   int    `json:"line,omitzero"`
	Waits  []Wait `json:"waits"`
}

// A Wait is an edge of a [LockGraph].
type Wait struct {
	Thread     string `json:"thread"`
	Lock       string `json:"lock,omitzero"`
	BlockedBy  string `json:"blocked_by"`
	Deadlocked bool   `json:"deadlocked,omitzero"`
	// ID and BlockedByID tell namesakes apart.
	ID          string `json:"id,omitzero"`
	BlockedByID string `json:"blocked_by_id,omitzero"`
}
