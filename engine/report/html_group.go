package report

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/native"
	"github.com/triage/triage/rules"
)

const (
	maxPageNeighbors = 2 // of one variant
	// maxComparedVariants is how many of a group's variants come with neighbours.
	maxComparedVariants = 10
	// maxPageTimes is how many distinct times a group has before they are rounded.
	maxPageTimes = 1000
)

type pageGroup struct {
	ID       string         `json:"id"`
	Title    string         `json:"title"`
	Status   engine.Status  `json:"status"`
	Trend    engine.Trend   `json:"trend,omitzero"`
	Severity rules.Severity `json:"severity"`
	// Fails says that the group closes the gate.
	Fails     bool           `json:"fails,omitzero"`
	Count     int            `json:"count"`
	Thin      bool           `json:"thin,omitzero"`
	Owners    []string       `json:"owners,omitempty"`
	Tags      []string       `json:"tags,omitempty"`
	Issues    []pageIssue    `json:"issues,omitempty"`
	Note      string         `json:"note,omitzero"`
	Rules     []pageRule     `json:"rules"`
	Variants  []pageVariant  `json:"variants,omitempty"`
	History   *pageHistory   `json:"history,omitzero"`
	Shared    []engine.Fact  `json:"shared,omitempty"`
	Similar   []int          `json:"similar,omitempty"`
	Sightings []pageSighting `json:"sightings"`
	// Times has, in order, each Unix time with its number of sightings. Those that Sightings lacks count too.
	Times [][2]int64 `json:"times,omitempty"`

	// The rest is the example's. Flags and Libraries index the texts.
	Test      string        `json:"test,omitzero"`
	Log       pageLog       `json:"log,omitzero"`
	Facts     []engine.Fact `json:"facts,omitempty"`
	Memory    []engine.Fact `json:"memory,omitempty"`
	Flags     []int         `json:"flags,omitempty"`
	Libraries []int         `json:"libraries,omitempty"`
	Walks     []pageWalk    `json:"walks,omitempty"`
	Locks     *pageGraph    `json:"locks,omitzero"`
}

type pageIssue struct {
	Text string `json:"text"`
	Link bool   `json:"link,omitzero"`
}

type pageRule struct {
	ID       string         `json:"id"`
	Severity rules.Severity `json:"severity"`
	Messages []string       `json:"messages"`
	Threads  string         `json:"threads,omitzero"`
	Advice   int            `json:"advice"`
}

type pageSighting struct {
	Place   string   `json:"place"`
	Thread  string   `json:"thread,omitzero"`
	Time    string   `json:"time,omitzero"`
	Version string   `json:"version,omitzero"`
	Also    []string `json:"also,omitempty"`
}

type pageVariant struct {
	Name    string         `json:"name"`
	Status  engine.Status  `json:"status"`
	Count   int            `json:"count"`
	Frames  []int          `json:"frames,omitempty"`
	Nearest []pageNeighbor `json:"nearest,omitempty"`
}

type pageNeighbor struct {
	ID       string `json:"id"`
	Title    string `json:"title"`
	Variant  string `json:"variant"`
	Percent  int    `json:"percent"`
	From     string `json:"from"`
	Known    bool   `json:"known,omitzero"`
	Standing string `json:"standing"`
	Frames   []int  `json:"frames,omitempty"`
}

type pageHistory struct {
	Count    int               `json:"count"`
	First    string            `json:"first"`
	Last     string            `json:"last"`
	Releases []string          `json:"releases,omitempty"`
	Days     []engine.DayCount `json:"days"`
}

type pageLog struct {
	Before []string `json:"before,omitempty"`
	Record string   `json:"record,omitzero"`
	Fields []string `json:"fields,omitempty"`
}

// group takes a position in the report.
func (p *page) group(c *catalog, position int) pageGroup {
	g := &c.Groups[position]
	out := pageGroup{
		ID: pageLine(g.Fingerprint), Title: pageLine(title(g)), Status: g.Status, Trend: g.Trend, Severity: g.Severity, Fails: fails(c.Report, g),
		Count: g.Count, Thin: g.Thin, Note: pageLines(g.Note), Shared: mapped(g.Shared, pageFact),
		Owners: mapped(owners(g.Owner), pageLine), Tags: mapped(g.Tags.List(), pageLine),
		Issues:    mapped(g.Issues, func(issue string) pageIssue { return pageIssue{pageLine(issue), isWebURL(issue)} }),
		Sightings: mapped(c.sightings(g), newPageSighting), Times: countByTime(allSightings(c.Report, position)),
		Rules: p.rules(c, g), Variants: p.variants(g),
	}
	if h := g.History; h != nil {
		out.History = &pageHistory{Count: h.Count, First: h.FirstSeen, Last: h.LastSeen, Releases: mapped(h.Releases, pageLine), Days: h.Days}
	}
	for _, fingerprint := range g.Similar {
		if n := c.numbers[fingerprint]; n > 0 {
			out.Similar = append(out.Similar, n-1)
		}
	}
	if exampleWalk(g) != nil {
		p.addExample(&out, g.Example)
	}
	return out
}

// owners splits a list from CODEOWNERS, and leaves a name such as "the cart team" whole.
func owners(owner string) []string {
	each := strings.Fields(owner)
	if slices.ContainsFunc(each, func(word string) bool { return !strings.Contains(word, "@") }) {
		return []string{owner}
	}
	return each
}

func (p *page) rules(c *catalog, g *engine.Group) []pageRule {
	ruleSummaries := c.ruleSummaries(g)
	return mapped(g.Rules, func(rule engine.GroupRule) pageRule {
		t := ruleSummaries[rule.ID]
		// Every message is there to be searched, since it may be all that names a test.
		whole, _ := head(t.messages, maxPageMessages)
		messages := slices.Concat(whole, mapped(t.messages[len(whole):], firstLine))
		return pageRule{
			ID: pageLine(rule.ID), Severity: rule.Severity, Messages: mapped(messages, pageLines),
			Threads: pageLine(some(mapped(t.threads, quoted), maxPageMessages)), Advice: p.text(pageLines(rule.Advice)),
		}
	})
}

func (p *page) variants(g *engine.Group) (variants []pageVariant) {
	for i := range g.Variants {
		v := &g.Variants[i]
		out := pageVariant{Name: pageLine(variantName(v.Variant)), Status: v.Status, Count: v.Count}
		if nearest, _ := head(worthShowing(g, v), maxPageNeighbors); i < maxComparedVariants && len(nearest) > 0 {
			out.Nearest = mapped(nearest, p.neighbor)
		}
		// They also stand in for the example that a large report has no room for.
		if out.Nearest != nil || i == 0 && g.Example == nil {
			out.Frames = p.lines(v.Frames)
		}
		variants = append(variants, out)
	}
	return variants
}

func (p *page) neighbor(n engine.Neighbor) pageNeighbor {
	return pageNeighbor{
		ID: pageLine(n.Fingerprint), Title: pageLine(n.Signature), Variant: pageLine(variantName(n.Variant)), Percent: percentAlike(&n),
		From: n.From, Known: n.Known, Standing: howKnown(&n), Frames: p.lines(n.Frames),
	}
}

func (p *page) addExample(out *pageGroup, d *native.Dump) {
	facts := slices.Concat(
		[]engine.Fact{{Name: "Source", Value: place(d.Source, d.Line)}, {Name: "Dump", Value: origin(d)}},
		slices.DeleteFunc(dumpFacts(d), isPlainException),
		[]engine.Fact{{Name: "Message", Value: ownMessage(d, &d.Walks[0])}, {Name: "Problems", Value: strings.Join(d.Problems, "\n")}},
	)
	out.Facts, out.Memory = mapped(withValues(facts), pageFact), memoryFacts(&d.Memory)
	out.Test, out.Flags, out.Libraries = pageLine(testName(d.Test)), p.lines(d.Flags), p.lines(d.Libraries)
	if record := logRecord(&d.Log); record != "" || len(d.Log.Before)+len(d.Log.Fields) > 0 {
		out.Log = pageLog{Before: mapped(d.Log.Before, pageLines), Record: pageLines(record), Fields: mapped(logFields(&d.Log), pageLine)}
	}
	walks, _ := head(d.Walks, maxPageWalks)
	for i := range walks {
		out.Walks = append(out.Walks, p.walk(&walks[i], d.Runtime))
	}
	if first := &d.Walks[0]; first.Thread+first.ID == "" && d.Log.Thread != "" {
		out.Walks[0].Name = pageLine(quoted(d.Log.Thread))
	}
	if d.Walks[0].IsBlocked() {
		out.Locks = layOut(d.Walks)
	}
}

func memoryFacts(m *native.MemorySizes) []engine.Fact {
	return withValues([]engine.Fact{
		{Name: "Heap", Value: join(", ", size(m.HeapUsed, " used"), size(m.HeapCommitted, " committed"), size(m.HeapMax, " at most"))},
		{Name: "Native", Value: size(m.NativeUsed, "")},
		{Name: "Resident", Value: size(m.Resident, "")},
		{Name: "Container", Value: join(", ", size(m.ContainerUsed, " used"), size(m.ContainerLimit, " at most"))},
		{Name: "Machine", Value: size(m.Physical, "")},
	})
}

// size gives nothing for 0, which is unknown.
func size(bytes int64, suffix string) string {
	const mib, gib = 1 << 20, 1 << 30
	if bytes >= gib {
		return fmt.Sprintf("%.1f GiB%s", float64(bytes)/gib, suffix)
	}
	return when(bytes > 0, fmt.Sprintf("%.1f MiB%s", float64(bytes)/mib, suffix))
}

func newPageSighting(s engine.Sighting) pageSighting {
	return pageSighting{
		Place: pageLine(place(s.Source, s.Line)), Thread: pageLine(s.Thread), Time: pageLine(s.Time), Version: pageLine(s.Version),
		Also: mapped(s.Also, func(other string) string { return pageLine(beside(s.Source, other)) }),
	}
}

// countByTime rounds the times down, by the steps of the timeline's bars, until there are few enough.
func countByTime(sightings iter.Seq[engine.Sighting]) [][2]int64 {
	steps := []int64{1, 10, 60, 600, 3600, 6 * 3600, 24 * 3600}
	counts := map[int64]int64{}
	for s := range sightings {
		if t, ok := parseTime(s.Time); ok {
			counts[t.Unix()/steps[0]*steps[0]]++
		}
		if len(counts) > maxPageTimes && len(steps) > 1 {
			finer := counts
			steps, counts = steps[1:], map[int64]int64{}
			for unix, n := range finer {
				counts[unix/steps[0]*steps[0]] += n
			}
		}
	}
	return mapped(slices.Sorted(maps.Keys(counts)), func(unix int64) [2]int64 { return [2]int64{unix, counts[unix]} })
}
