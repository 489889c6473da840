package report

import (
	"fmt"
	"strings"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/engine/internal/termtext"
)

func (p *printer) health(h *engine.Health) {
	if h == nil {
		return
	}
	p.heading("Rule health")
	p.line(2, dim(fmt.Sprintf("%9s %8s %10s  %s", "hits", "groups", "time (ms)", "rule")))
	var idle []string
	idleBundled := 0
	for _, rule := range h.Rules {
		if rule.Hits == 0 && rule.Bundled && !p.verbose {
			idleBundled++
			continue
		}
		if rule.Hits == 0 && !rule.Bundled {
			idle = append(idle, rule.ID)
		}
		p.line(2, plain(fmt.Sprintf("%9s %8s %10.2f  ", number(rule.Hits), number(rule.Groups), float64(rule.Nanoseconds)/1e6)),
			plain(rule.ID), dim(when(rule.Bundled, "  bundled")+around("  ", rule.Issue, "")))
	}
	if idleBundled > 0 {
		p.line(2, dim("... "+count(idleBundled, "bundled rule")+" with no hit; "+seeAll))
	}

	if len(idle) > 0 {
		p.paragraph()
		p.line(2, part{termtext.Yellow, count(len(idle), "rule") + " with no hit"}, dim(`; "triage explain RULE PATH" shows why`))
		p.prose(4, plain(""), some(idle, p.limit(maxEntries)))
	}
	for _, rule := range h.Rules {
		if len(rule.Unlike) == 0 {
			continue
		}
		p.paragraph()
		p.line(2, part{termtext.Yellow, rule.ID + " may be too wide"}, plain(": it claims unlike groups"+around(" for ", rule.Issue, "")))
		shown, more := head(rule.Unlike, p.limit(maxSimilar))
		p.field(4, plain(""), shown...)
		p.more(4, more)
	}
	if len(h.Contested) > 0 {
		p.paragraph()
		p.line(2, part{termtext.Yellow, count(len(h.Contested), "failure") + " claimed by more than one issue"})
		shown, more := head(h.Contested, p.limit(maxEntries))
		for _, c := range shown {
			p.line(4, plain(join(" ", place(c.Source, c.Line), quoted(c.Thread))+": "+strings.Join(c.Issues, ", ")))
		}
		p.more(4, more)
	}
}
