package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/engine/internal/termtext"
)

// What text shows unless it is verbose.
const (
	maxDetailed = 25  // groups in full
	maxListed   = 200 // groups in all
	maxEntries  = 20  // rows of any other list
)

const (
	// minIndexed is how many groups it takes for the first to have scrolled far out of sight.
	minIndexed    = 6
	maxBriefChars = 120
	maxRuleColumn = 32
)

const seeAll = "--verbose shows all"

func writeText(w io.Writer, r *engine.Report, o Options) error {
	p := newPrinter(w, o)
	p.report(newCatalog(r))
	return p.flush()
}

func (p *printer) report(c *catalog) {
	p.groups(c)
	p.unmoved(c.Unmoved)
	p.unseen(c.Unseen)
	p.health(c.Health)
	p.index(c.Groups, c.Unlisted)
	p.paragraph()
	p.line(0, plain(readSummary(&c.Summary)))
	if notice := unreadNotice(&c.Summary); notice != "" {
		p.line(0, plain(notice))
	}
	p.line(0, plain(foundSummary(c.Report)))
	style := termtext.Alert
	if passed(c.Report) {
		style = termtext.Green
	}
	p.line(0, part{style, gateSummary(c.Report)})
}

func (p *printer) groups(c *catalog) {
	given := map[string]int{}
	detailed, _ := head(c.Groups, p.limit(maxDetailed))
	for i := range detailed {
		g := &detailed[i]
		p.paragraph()
		p.line(0, bold(fmt.Sprintf("[%d] ", i+1)), statusLabel(g), plain(", "+count(g.Count, "sighting")), dim("  "+g.Fingerprint))
		p.line(2, bold(title(g)))
		if g.Status == engine.StatusKnown && !p.verbose {
			p.findings(2, c, g)
			p.knownAs(2, g)
			p.sightings(2, g, g.Sightings)
			p.past(2, g)
			continue
		}
		p.details(2, c, g)
		p.advice(2, g, i+1, given)
	}
}

// index lists the groups, a line each, where the eye lands: just above the summary.
func (p *printer) index(groups []engine.Group, unlisted engine.Unlisted) {
	if len(groups) < minIndexed {
		return
	}
	p.heading("Groups" + when(len(groups) > p.limit(maxDetailed), " (the first "+number(maxDetailed)+" are above in full; "+seeAll+")"))
	listed, more := head(groups, p.limit(maxListed))
	var statusWidth, countWidth, ruleWidth int
	for i := range listed {
		g := &listed[i]
		statusWidth, countWidth = max(statusWidth, len(statusLabel(g).text)), max(countWidth, len(number(g.Count)))
		ruleWidth = max(ruleWidth, min(len(mostSevereRule(g).ID), maxRuleColumn))
	}
	for i := range listed {
		g := &listed[i]
		status := statusLabel(g)
		status.text = fmt.Sprintf("%-*s", statusWidth, status.text)
		p.line(2, bold(fmt.Sprintf("%*s ", len(number(len(listed)))+2, fmt.Sprintf("[%d]", i+1))), status,
			plain(fmt.Sprintf("  %*sx  %-*s  ", countWidth, number(g.Count), ruleWidth, mostSevereRule(g).ID)),
			plain(around("", ownership(g), "  ")), dim(termtext.Cut(title(g), p.limit(maxBriefChars))))
	}
	if more+unlisted.Groups > 0 {
		p.line(2, dim("... "+leftOut(groups[len(listed):], unlisted)+"; "+seeAll+", as do the json and html formats"))
	}
}

// leftOut counts groups that were not shown, and says how many of them matter.
func leftOut(groups []engine.Group, unlisted engine.Unlisted) string {
	known := unlisted.Known
	for i := range groups {
		if groups[i].Status == engine.StatusKnown {
			known++
		}
	}
	return fmt.Sprintf("%s left out (%s known)", count(len(groups)+unlisted.Groups, "more group"), number(known))
}

// statusLabel is a group's status and severity.
func statusLabel(g *engine.Group) part {
	style := severityStyle(g.Severity)
	if isSettled(g) {
		style = termtext.Green
	} else if g.Status == engine.StatusKnown {
		style = termtext.Yellow
	}
	return part{style, strings.ToUpper(string(g.Status)) + " " + g.Severity.String() + around(", ", string(g.Trend), "")}
}

func (p *printer) unseen(entries []engine.BaselineEntry) {
	if len(entries) == 0 {
		return
	}
	p.heading("In the baseline but not seen (" + number(len(entries)) + ")")
	shown, more := head(entries, p.limit(maxEntries))
	for _, e := range shown {
		p.line(2, dim(e.Fingerprint+"  "), plain(e.Signature))
		p.prose(4, dim("note: "), e.Note)
	}
	p.more(2, more)
}

func (p *printer) more(indent, n int) {
	if n > 0 {
		p.line(indent, dim("... "+number(n)+" more; "+seeAll))
	}
}
