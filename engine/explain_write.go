package engine

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/engine/internal/judge"
	"github.com/triage/triage/engine/internal/signature"
	"github.com/triage/triage/engine/internal/termtext"
	"github.com/triage/triage/native"
	"github.com/triage/triage/rules"
)

// WriteText writes the explanation. It is an error if no walk was added.
func (x *Explainer) WriteText(w io.Writer, color bool) error {
	switch {
	case x.dumps == 0:
		return errors.New("there is no dump to explain")
	case x.best == nil:
		return fmt.Errorf("no thread is named %q; \"triage show\" lists them", x.thread)
	}
	palette := termtext.Palette(color)
	var lines []string
	if x.rule != nil {
		lines = append(x.ruleLines(palette), "")
	} else {
		lines = []string{termtext.Clean(describeWalk(x.dump, x.best.Walk)), ""}
	}
	lines = append(lines, x.signatureLines(palette)...)
	for _, line := range lines {
		if _, err := io.WriteString(w, termtext.Defuse(x.engine.masker.Text(line))+"\n"); err != nil {
			return err
		}
	}
	return nil
}

func (x *Explainer) ruleLines(palette termtext.Palette) []string {
	rule, total, unit := x.rule, x.walks, "walk"
	if rule.DumpScope {
		total, unit = x.dumps, "dump"
	}
	if total != 1 {
		unit += "s"
	}
	verdict := fmt.Sprintf("matches %d of %d %s", x.matches, total, unit)
	if x.thread != "" && !rule.DumpScope {
		verdict = fmt.Sprintf("matches %d of the walks of that thread", x.matches)
	}
	role := "Nearest"
	if x.best.Err != nil {
		role = "Fails to run on"
	} else if x.best.Matched {
		role = "First match"
	}
	lines := []string{
		palette.Paint(termtext.Bold, rule.ID) + termtext.Clean(fmt.Sprintf(" (%s:%d) %s.", rule.File, rule.Line, verdict)),
		termtext.Clean(role + ": " + describeWalk(x.dump, x.best.Walk)), "",
	}
	lines = append(lines, partLines(x.best.Parts, palette)...)
	var notes []string
	for _, hit := range rule.Match(x.dump) {
		if x.best.Matched && (hit.Walk < 0 || hit.Walk == x.best.Walk) {
			notes = append(notes, hitNotes(hit, x.dump)...)
		}
	}
	if rule.UsesFinally && !x.best.Matched && len(x.engine.options.Symbols) == 0 && !judge.ShowsFinally(x.dump.Format) {
		notes = append(notes, "This format shows FINALLY only with --symbols.")
	}
	if slices.Contains(x.engine.options.Disable, rule.ID) {
		notes = append(notes, "The rule is turned off, so a run does not report it.")
	}
	if notes != nil {
		lines = append(lines, "")
	}
	for _, note := range notes {
		lines = append(lines, termtext.Clean(note))
	}
	return lines
}

func hitNotes(hit rules.Hit, d *native.Dump) []string {
	if hit.Err != nil {
		return []string{"The rule fails " + hit.Err.Error()}
	}
	rule := hit.Rule
	notes := []string{"Message: " + hit.Message}
	if hit.Group != "" {
		notes = append(notes, "Group: "+hit.Group+" (in place of the signature below)")
	}
	if rule.Issue != "" && builtins.HasFix(d.Version, rule.FixedIn) {
		notes = append(notes, fmt.Sprintf("Status: a regression of %s, as version %s is at or past %s", rule.Issue, d.Version, rule.FixedIn))
	} else if rule.Issue != "" {
		notes = append(notes, "Status: known as "+rule.Issue)
		if rule.FixedInRelease != "" {
			notes = append(notes, "It is a regression in a run whose --release has the fix, which is in "+rule.FixedInRelease+".")
		}
	}
	if rule.Fallback {
		notes = append(notes, "As a fallback, it is reported only if no other rule of its severity matches the walk.")
	}
	return notes
}

// partLines lays a condition out as a tree, with each test's value in the margin.
func partLines(parts []rules.Part, palette termtext.Palette) []string {
	lines := make([]string, len(parts))
	for i, part := range parts {
		margin, text := "     ", termtext.Clean(part.Text)
		switch {
		case part.IsTest && part.Value == "true":
			margin = palette.Paint(termtext.Green, "true ")
		case part.IsTest && part.Value == "false":
			margin = palette.Paint(termtext.Red, "false")
		default:
			text = palette.Paint(termtext.Dim, part.Text+":") + " " + termtext.Clean(part.Value)
		}
		if part.Failed {
			text += palette.Paint(termtext.Alert, "  <- fails here")
		}
		lines[i] = margin + "  " + strings.Repeat("  ", part.Depth) + text
	}
	return lines
}

// maxSkippedRun is how many frames in a row that were skipped for one reason are listed.
const maxSkippedRun = 5

func (x *Explainer) signatureLines(palette termtext.Palette) []string {
	w := &x.dump.Walks[x.best.Walk]
	fingerprint := cmp.Or(w.Fingerprint, "none; unrelated bugs could share this signature, so the report is grouped with no other")
	lines := []string{"Signature: " + palette.Paint(termtext.Bold, w.Signature), "Fingerprint: " + fingerprint}
	if w.Variant != "" {
		lines = append(lines, "Variant: "+termtext.Clean(w.Variant))
	}
	choices := x.engine.signer.Explain(x.dump, w)
	if len(choices) > 0 {
		lines = append(lines, "")
	}
	for len(choices) > 0 {
		first := choices[0]
		run := slices.IndexFunc(choices, func(c signature.Choice) bool { return c.Kept || c.Why != first.Why })
		if run < 0 {
			run = len(choices)
		}
		run = max(run, 1)
		shown := run
		if run > maxSkippedRun+1 {
			shown = maxSkippedRun
		}
		for _, c := range choices[:shown] {
			margin := palette.Paint(termtext.Dim, "skipped")
			if c.Kept {
				margin = palette.Paint(termtext.Green, "kept   ")
			}
			name := cmp.Or(c.Frame.Function, c.Frame.Module, "(no name)")
			lines = append(lines, margin+"  "+termtext.Clean(termtext.Cut(name, 200))+palette.Paint(termtext.Dim, "  ("+c.Why+")"))
		}
		if shown < run {
			lines = append(lines, palette.Paint(termtext.Dim, fmt.Sprintf("skipped  %d more, for the same reason", run-shown)))
		}
		choices = choices[run:]
	}
	return lines
}
