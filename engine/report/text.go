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
	maxDetailed = 50  // groups in full
	maxListed   = 200 // groups in all
	maxEntries  = 20  // rows of any other list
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
	p.paragraph()
	p.line(0, plain(readSummary(&c.Summary)))
	p.line(0, plain(foundSummary(c.Report)))
	style := termtext.Alert
	if passed(c.Report) {
		style = termtext.Green
	}
	p.line(0, part{style, gateSummary(c.Report)})
}

func (p *printer) groups(c *catalog) {
	given := map[string]int{}
	listed, more := head(c.Groups, p.limit(maxListed))
	for i := range listed {
		g := &listed[i]
		if i == p.limit(maxDetailed) {
			p.heading(count(len(c.Groups)-i, "more group") + ", in brief (" + seeAll + ")")
		}
		if i >= p.limit(maxDetailed) {
			p.line(0, append(groupHeadline(i+1, g), plain("  "+lead(g).ID+"  "), dim(termtext.Cut(title(g), maxNameChars)))...)
			continue
		}
		p.paragraph()
		p.line(0, append(groupHeadline(i+1, g), dim("  "+g.Fingerprint))...)
		p.line(2, bold(title(g)))
		if g.Status == engine.StatusKnown && !p.verbose {
			p.findings(2, c, g)
			p.knownAs(2, g)
			p.sightings(2, g)
			continue
		}
		p.details(2, c, g)
		p.advice(2, g, i+1, given)
	}
	if more > 0 {
		p.line(0, dim("... "+leftOut(c.Groups[len(listed):])+"; "+seeAll+", as do the json and html formats"))
	}
}

// leftOut counts groups that were not shown, and says how many of them matter.
func leftOut(groups []engine.Group) string {
	known := 0
	for i := range groups {
		if groups[i].Status == engine.StatusKnown {
			known++
		}
	}
	return fmt.Sprintf("%s left out (%s known)", count(len(groups), "more group"), number(known))
}

func groupHeadline(n int, g *engine.Group) []part {
	style := severityStyle(g.Severity)
	if g.Status == engine.StatusKnown {
		style = termtext.Green
	}
	return []part{
		bold(fmt.Sprintf("[%d] ", n)),
		{style, strings.ToUpper(string(g.Status)) + " " + g.Severity.String()},
		plain(", " + count(g.Count, "sighting")),
	}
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
