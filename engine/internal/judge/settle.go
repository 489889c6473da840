package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/engine/internal/signature"
	"github.com/triage/triage/native"
	"github.com/triage/triage/rules"
)

// settle orders a dump's findings by walk, and works out what those on each walk
// mean for one another. A known issue on the dump as a whole covers all its walks.
func (j *Judge) settle(d *native.Dump, findings []outcome.Finding) []outcome.Finding {
	if len(findings) == 0 {
		return nil
	}
	focus := d.Focus()
	walkOf := func(f *outcome.Finding) int {
		if f.Walk == outcome.WholeDump {
			return focus
		}
		return f.Walk
	}
	slices.SortStableFunc(findings, func(a, b outcome.Finding) int { return cmp.Compare(walkOf(&a), walkOf(&b)) })
	var dumpIssue outcome.KnownIssue
	for i := range findings {
		f := &findings[i]
		f.Issue.Regression = j.isRegression(&f.Statement, d.Version)
		if f.Walk == outcome.WholeDump {
			dumpIssue = dumpIssue.Or(f.Issue)
		}
	}
	settled := findings[:0]
	for len(findings) > 0 {
		walk, n := walkOf(&findings[0]), 1
		for n < len(findings) && walkOf(&findings[n]) == walk {
			n++
		}
		common := j.commonPart(d, walk, walk == focus, findings[:n])
		common.KnownAs = common.KnownAs.Or(dumpIssue)
		settled = j.appendSettled(settled, findings[:n], common, d.Walks[walk].Failing)
		findings = findings[n:]
	}
	return settled
}

// commonPart returns what all findings on a walk share.
func (j *Judge) commonPart(d *native.Dump, walk int, isFocus bool, findings []outcome.Finding) outcome.Finding {
	w := &d.Walks[walk]
	common := outcome.Finding{Walk: walk, Thread: w.Thread, Signature: w.Signature, Fingerprint: w.Fingerprint}
	common.HasLines = slices.ContainsFunc(w.Frames, func(f native.Frame) bool { return f.Line > 0 })
	if isFocus && w.Failing || signature.StandsIn(d, w) {
		common.Role = outcome.Event
	} else if signature.IsFailure(w) {
		common.Role = outcome.Failure
	}
	var grouper *outcome.Finding
	for i := range findings {
		f := &findings[i]
		common.KnownAs = common.KnownAs.Or(f.Issue)
		switch {
		case f.Group == "":
		case grouper == nil:
			grouper = f
			regroup(&common, f.Group)
		case f.Group != grouper.Group:
			j.rivals.Store([2]string{grouper.Rule, f.Rule}, nil)
		}
	}
	common.Owner = j.options.Owners.Of(w, d.Runtime)
	if common.Fingerprint == "" {
		// Stored fingerprints were made without the time of a log's record.
		time := d.Time
		if d.Log.Level != "" || d.Log.Fields != nil {
			time = ""
		}
		common.Fingerprint = signature.Once(d.Source, strconv.Itoa(d.Line), strconv.Itoa(d.PID), time, d.Message,
			d.FaultAddress, d.VMState, strconv.Itoa(walk), w.Thread, w.Reason, w.Exception.Message, w.Signature)
	}
	return common
}

// appendSettled drops the fallbacks that another finding on the walk, at least as severe, has made needless.
func (j *Judge) appendSettled(settled, findings []outcome.Finding, common outcome.Finding, isFailing bool) []outcome.Finding {
	var explained rules.Severity
	for i := range findings {
		if !findings[i].Fallback {
			explained = max(explained, j.severity(&findings[i].Statement))
		}
	}
	for i := range findings {
		f := common
		f.Statement = findings[i].Statement
		f.Severity = j.severity(&f.Statement)
		if f.Fallback && explained >= f.Severity {
			continue
		}
		if f.Owner == "" && common.Owner != "" {
			f.Owner, f.OwnsFile = common.Owner, true
		}
		if findings[i].Walk == outcome.WholeDump && !isFailing {
			f.Thread = ""
		}
		settled = append(settled, f)
	}
	return settled
}

func (j *Judge) severity(s *outcome.Statement) rules.Severity {
	return cmp.Or(j.options.Severity[s.Rule], s.Severity)
}

// Rivalries warns of the rules that have given one walk different groups.
func (j *Judge) Rivalries() (warnings []string) {
	for key := range j.rivals.Range {
		pair := key.([2]string)
		warnings = append(warnings, fmt.Sprintf("%s and %s put one walk in different groups, and that of %[1]s is used, as it came first; narrow one of them", pair[0], pair[1]))
	}
	return warnings
}

func regroup(f *outcome.Finding, group string) {
	f.Signature = "group: " + group
	f.Fingerprint, f.Regrouped = signature.Fingerprint(f.Signature), true
}

// setVariants gives none where a rule chose the group, or where a process's report
// has no message: many, such as .NET's crash reports, name only the exception's type.
func setVariants(r *outcome.Record) {
	for i := range r.Findings {
		f := &r.Findings[i]
		if w := &r.Dump.Walks[f.Walk]; !f.Regrouped && (w.Variant != "" || w.RootCause().Type != "" && r.Process == nil) {
			f.Variant, f.HasVariant = w.Variant, true
		}
	}
}
