package engine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/triage/triage/builtins"
)

// origins numbers an engine's rules and scripts in the order of loading.
type origins struct {
	list []origin

	ownNeedFinally, bundledNeedFinally bool
}

// An origin is a rule or a script.
type origin struct {
	// ID is a rule's id or a script's file name.
	ID      string `json:"id"`
	Bundled bool   `json:"bundled,omitzero"`
	Issue   string `json:"issue,omitzero"`
	Off     bool   `json:"off,omitzero"`
	// Summarizer is set for a script that defines summarize.
	Summarizer *summarizer `json:"summarizer,omitzero"`
}

func (e *Engine) listOrigins() origins {
	var o origins
	for _, p := range e.packs {
		needFinally := &o.ownNeedFinally
		if p.bundled {
			needFinally = &o.bundledNeedFinally
		}
		for _, rule := range p.set.Rules() {
			off := e.isOff(p, rule.ID)
			o.list = append(o.list, origin{ID: rule.ID, Bundled: p.bundled, Issue: rule.Issue, Off: off})
			*needFinally = *needFinally || !off && rule.UsesFinally
		}
		for _, s := range p.scripts {
			o.list = append(o.list, origin{ID: s.file.display, Bundled: p.bundled, Summarizer: summarizerOf(s)})
			*needFinally = *needFinally || s.mentions("FINALLY")
		}
	}
	return o
}

// unknownIDs warns of settings for rules that do not exist. Without the bundled
// rules it cannot tell, and a script's ids are known only from its text.
func (e *Engine) unknownIDs(o origins) []string {
	if e.options.NoBundled {
		return nil
	}
	var ids, warnings []string
	for _, origin := range o.list {
		ids = append(ids, origin.ID)
	}
	for _, id := range slices.Concat(e.options.Disable, slices.Sorted(maps.Keys(e.options.Severity))) {
		inScript := slices.ContainsFunc(e.packs, func(p *pack) bool {
			return slices.ContainsFunc(p.scripts, func(s loadedScript) bool { return s.mentions(id) })
		})
		if inScript || slices.Contains(ids, id) {
			continue
		}
		warning := fmt.Sprintf("there is no rule %q to turn off or change", id)
		if near := builtins.Suggest(id, ids); near != "" {
			warning += fmt.Sprintf("; did you mean %q?", near)
		}
		warnings = append(warnings, warning)
	}
	return warnings
}
