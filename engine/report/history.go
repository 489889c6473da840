package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/engine/internal/termtext"
)

const (
	// recentDays is how many days a group's line of counts has, and chartDays how many its chart.
	recentDays  = 14
	chartDays   = 60
	chartWidth  = 40
	maxReleases = 6
)

// WriteHistory writes groups from a history as [Text] or [JSON]. Text shows those that have variants day by day.
func WriteHistory(w io.Writer, format Format, r *engine.HistoryReport, o Options) error {
	switch format {
	case JSON:
		return writeJSON(w, r)
	case Text:
	default:
		return fmt.Errorf("a history cannot be written as %s", format)
	}
	p := newPrinter(w, o)
	if len(r.Groups) == 1 && r.Groups[0].Variants != nil {
		p.overTime(&r.Groups[0])
	} else {
		p.historyTable(r.Groups)
	}
	return p.flush()
}

func (p *printer) historyTable(groups []engine.HistoryGroup) {
	shown, more := head(groups, p.limit(maxListed))
	countWidth := len("Seen")
	for i := range shown {
		countWidth = max(countWidth, len(number(shown[i].Count)))
	}
	const layout = "%-23s  %*s  %-10s  %-10s  "
	if len(shown) > 0 {
		p.line(0, bold(fmt.Sprintf(layout+"Signature", "Fingerprint", countWidth, "Seen", "First", "Last")))
	}
	for i := range shown {
		g := &shown[i]
		p.line(0, plain(fmt.Sprintf(layout, g.Fingerprint, countWidth, number(g.Count), dateOf(g.FirstSeen), dateOf(g.LastSeen))),
			part{termtext.Yellow, around("", string(g.Trend), ": ")}, dim(termtext.Cut(g.Signature, p.limit(maxBriefChars))))
	}
	p.more(0, more)
	p.paragraph()
	p.line(0, plain(count(len(groups), "group")+"."))
}

func dateOf(moment string) string {
	date, _, _ := strings.Cut(moment, "T")
	return date
}

func (p *printer) overTime(g *engine.HistoryGroup) {
	p.line(0, bold(g.Signature))
	p.line(0, dim(g.Fingerprint), part{termtext.Yellow, around("  ", string(g.Trend), "")})
	p.paragraph()
	p.field(0, label("History"), p.pastLines(&g.History)...)
	variants, more := head(g.Variants, p.limit(maxEntries))
	p.field(0, label("Variants"), mapped(variants, func(v engine.HistoryVariant) string {
		return fmt.Sprintf("%sx %s, first on %s in %s", number(v.Count), variantName(v.Variant), dateOf(v.FirstSeen), place(v.Source, v.Line))
	})...)
	p.more(labelWidth, more)

	p.paragraph()
	earlier := max(0, len(g.Days)-p.limit(chartDays))
	if earlier > 0 {
		p.line(0, dim("... "+count(earlier, "earlier day")+"; "+seeAll))
	}
	most := 1
	for _, d := range g.Days[earlier:] {
		most = max(most, d.Count)
	}
	for i := earlier; i < len(g.Days); i++ {
		d := g.Days[i]
		if i > earlier {
			if quiet := daysBetween(g.Days[i-1].Day, d.Day) - 1; quiet > 0 {
				p.line(0, dim("... "+count(quiet, "quiet day")))
			}
		}
		bar := strings.Repeat("#", max(1, d.Count*chartWidth/most))
		p.line(0, plain(fmt.Sprintf("%s  %*s  ", d.Day, len(number(most)), number(d.Count))), part{termtext.Cyan, bar})
	}
}

// daysBetween gives 0 unless both are dates.
func daysBetween(earlier, later string) int {
	from, fromErr := time.Parse(time.DateOnly, earlier)
	to, toErr := time.Parse(time.DateOnly, later)
	if fromErr != nil || toErr != nil {
		return 0
	}
	return int(to.Sub(from).Hours() / 24)
}

func (p *printer) pastLines(h *engine.History) []string {
	lines := []string{fmt.Sprintf("%s, first %s, last %s", count(h.Count, "sighting"), h.FirstSeen, h.LastSeen)}
	releases := h.Releases
	if limit := p.limit(maxReleases); len(releases) > limit {
		// The first says where it began, and the last whether it goes on.
		releases = slices.Concat(releases[:1], []string{"..."}, releases[len(releases)-limit+1:])
	}
	if len(releases) > 0 {
		lines = append(lines, "in "+strings.Join(releases, ", "))
	}
	return lines
}

// past prints what the history says of a run's group.
func (p *printer) past(indent int, g *engine.Group) {
	h := g.History
	if h == nil {
		return
	}
	lines := p.pastLines(h)
	if len(h.Days) > 1 {
		last := h.Days[len(h.Days)-1].Day
		counts := slices.Repeat([]string{"0"}, max(1, min(recentDays, 1+daysBetween(h.Days[0].Day, last))))
		for _, d := range h.Days[max(0, len(h.Days)-recentDays):] {
			if ago := daysBetween(d.Day, last); 0 <= ago && ago < len(counts) {
				counts[len(counts)-1-ago] = number(d.Count)
			}
		}
		lines = append(lines, "by day to "+last+": "+strings.Join(counts, " "))
	}
	p.field(indent, label("History"), lines...)
}
