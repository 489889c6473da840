package script

import (
	"cmp"
	"reflect"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/engine/internal/snapshot"
	"github.com/triage/triage/native"
	"github.com/triage/triage/rules"
)

func field[R, T any](name string, get func(R) T, doc string, values ...string) *builtins.Field {
	return &builtins.Field{Name: name, ScriptName: name, Doc: doc, Type: reflect.TypeFor[T](), Get: get, Values: values}
}

func recordType[R any](name, doc string, fields ...*builtins.Field) *builtins.Type {
	return &builtins.Type{Name: name, Doc: doc, Go: reflect.TypeFor[R](), Fields: fields}
}

// Types returns the records that scripts have and rules do not.
func Types() []*builtins.Type {
	type (
		r = *reported
		b = *outcome.Batch
		f = *outcome.Finding
		g = *outcome.Group
		v = *outcome.Variant
		d = *outcome.DayCount
		u = *snapshot.Unmoved
		s = *snapshot.Streak
	)
	severities := []string{rules.Info.String(), rules.Warning.String(), rules.Error.String()}
	statuses := []string{string(outcome.New), string(outcome.Known), string(outcome.Regression)}
	fixedIn := field("fixed_in", func(r r) string { return r.FixedIn }, "The version from which the issue counts as a regression.")
	fixedIn.Form = builtins.VersionForm
	return []*builtins.Type{
		recordType[r]("finding", "What `finding()` returns. Tests read its fields.",
			field("id", func(r r) string { return r.Rule }, "The name that reports show as the rule."),
			field("message", func(r r) string { return r.Message }, "What was found."),
			field("severity", func(r r) string { return r.Severity.String() }, "How much it matters.", severities...),
			field("advice", func(r r) string { return r.Advice }, "What to do next."),
			field("issue", func(r r) string { return r.Issue.ID }, "The known issue that it belongs to."),
			fixedIn,
			field("fixed_in_release", func(r r) string { return r.FixedInRelease }, "The same for the application's release. Several have commas between them."),
			field("group", func(r r) string { return r.Group }, "The text that replaces the walk's signature."),
			field("owner", func(r r) string { return r.Owner }, "Who should look at it."),
			field("tags", func(r r) []string { return r.Tags.List() }, "The words that label it, sorted."),
			field("source", func(r r) string { return r.place().Source }, "The input that it was given, or that of the walk it was given."),
			field("line", func(r r) int { return r.place().Line }, "The line in `source`."),
			field("thread", func(r r) string { return r.place().Thread }, "The thread that it was given, or that of the walk it was given."),
		),
		recordType[b]("batch", "What `summarize` and `triage_render` see of a whole run.",
			field("files", func(b b) int { return b.Files }, "How many files were read."),
			field("dumps", func(b b) int { return b.Dumps }, "How many dumps they held."),
			field("walks", func(b b) int { return b.Walks }, "How many walks those held."),
			field("findings", func(b b) []outcome.Finding { return b.Findings }, "What rules and hooks found, in input order."),
			field("groups", func(b b) []outcome.Group { return b.Groups }, "The findings by fingerprint."),
			field("unmoved", func(b b) []snapshot.Unmoved { return b.Unmoved }, "The threads whose frames were the same in every snapshot of their process."),
			field("busy", func(b b) []snapshot.Streak { return b.Busy }, "The threads that used processor time between snapshots, whether or not they moved."),
			field("crowds", func(b b) []snapshot.Streak { return b.Crowds }, "The locks and functions at which two threads or more waited in every snapshot of their process."),
			field("errors", func(b b) []string { return b.Errors }, "What could not be read or run so far. With any, the job was not done in full."),
		),
		recordType[f]("batch_finding", "One finding of the run.",
			field("rule", func(f f) string { return f.Rule }, "The id of the rule or finding."),
			field("severity", func(f f) string { return f.Severity.String() }, "How much it matters.", severities...),
			field("message", func(f f) string { return f.Message }, "What was found."),
			field("source", func(f f) string { return f.Source }, "The input."),
			field("line", func(f f) int { return f.Line }, "The line where its dump starts."),
			field("thread", func(f f) string { return f.Thread }, "The thread's name."),
			field("fingerprint", func(f f) string { return f.Fingerprint }, "Its group's fingerprint."),
			field("owner", func(f f) string { return f.Owner }, "Its rule's owner, or else its source file's."),
			field("tags", func(f f) []string { return f.Tags.List() }, "Its tags, sorted."),
			field("variant", func(f f) string { return f.Variant }, "The shape of its failure's message."),
			field("status", func(f f) string { return string(f.Status) }, "Whether it is known.", statuses...),
		),
		recordType[g]("batch_group", "The findings that share a fingerprint.",
			field("fingerprint", func(g g) string { return g.Fingerprint }, "The stable hash of `signature`."),
			field("signature", func(g g) string { return g.Signature }, "The readable key of the group."),
			field("status", func(g g) string { return string(g.Status) }, "Whether it is known.", statuses...),
			field("severity", func(g g) string { return g.Severity.String() }, "The highest severity in it.", severities...),
			field("count", func(g g) int { return g.Count }, "How often it was seen."),
			field("owner", func(g g) string { return g.Owner }, "Who should look at it."),
			field("tags", func(g g) []string { return g.Tags.List() }, "The tags of all its findings, sorted."),
			field("variants", func(g g) []outcome.Variant { return g.Variants }, "Its sightings by the shape of their messages."),
			field("total", func(g g) int { return g.Total }, "How often the history has seen it, this run included; 0 with no history."),
			field("first_seen", func(g g) string { return g.FirstSeen }, "When the history first saw it, as in `2026-10-01T10:00:00Z`."),
			field("last_seen", func(g g) string { return g.LastSeen }, "When the history last saw it."),
			field("releases", func(g g) []string { return g.Releases }, "The releases that it was seen in, oldest first."),
			field("days", func(g g) []outcome.DayCount { return g.Days }, "The days that it was seen on, oldest first."),
			field("trend", func(g g) string { return string(g.Trend) }, "Its trend in the history, if any.", string(outcome.Rising), string(outcome.Returned)),
			field("rules", ruleIDs, "The ids of the rules that fired."),
			field("issues", func(g g) []string { return g.Issues }, "The known issues that its findings were matched to."),
			field("example", func(g g) *native.Dump { return cmp.Or(g.Example, new(native.Dump)) },
				"One of its dumps, cut down to the walk that the group is about and those that it waits for. Empty past the limit on examples."),
		),
		recordType[v]("batch_variant", "The sightings of a group whose messages have one shape.",
			field("variant", func(v v) string { return v.Variant }, "The message's words, without its values."),
			field("count", func(v v) int { return v.Count }, "How often it was seen."),
			field("status", func(v v) string { return string(v.Status) }, "Whether it is known.", statuses...),
		),
		recordType[d]("batch_day", "A group's sightings on one day.",
			field("day", func(d d) string { return d.Day }, "The date in UTC, as in `2026-10-01`."),
			field("count", func(d d) int { return d.Count }, "How often it was seen."),
		),
		recordType[u]("unmoved", "A thread that did not move between snapshots.",
			field("source", func(u u) string { return u.Source }, "The input that `walk` is from."),
			field("line", func(u u) int { return u.Line }, "The line where that dump starts."),
			field("snapshots", func(u u) int { return u.Snapshots }, "In how many snapshots it was the same."),
			field("cpu_growth_ms", func(u u) float64 { return u.CPUGrowthMillis }, "The processor time that it used between them."),
			field("walk", func(u u) *native.Walk { return &u.Walk }, "Its walk. That walk's `dump` has only `source`, `line` and `walks`."),
		),
		recordType[s]("streak", "Work or waiting that went on through the snapshots of a process.",
			field("source", func(s s) string { return s.Source }, "The input with the process's first snapshot."),
			field("line", func(s s) int { return s.Line }, "The line where that dump starts."),
			field("snapshots", func(s s) int { return s.Snapshots }, "In how many snapshots it was seen."),
			field("seconds", func(s s) float64 { return s.Seconds }, "The time from the earliest of them to the latest; 0 if they state none."),
			field("cpu_growth_ms", func(s s) float64 { return s.CPUGrowthMillis }, "The processor time that a busy thread used between them."),
			field("threads", func(s s) int { return s.Threads }, "The fewest threads that a crowd had."),
			field("walk", func(s s) *native.Walk { return &s.Walk }, "One of a crowd's threads; or a busy thread, with the frames that it had every time."),
		),
	}
}

func ruleIDs(g *outcome.Group) []string {
	var ids []string
	for _, rule := range g.Rules {
		ids = append(ids, rule.ID)
	}
	return ids
}

// Describe is [builtins.Library.Describe], and knows [Types] too.
func Describe(lib *builtins.Library, goType reflect.Type) string {
	if name := lib.Describe(goType); name != "" {
		return name
	}
	for _, t := range Types() {
		switch goType {
		case t.Go:
			return t.Name
		case reflect.SliceOf(t.Go.Elem()):
			return "list of " + t.Name
		}
	}
	return ""
}
