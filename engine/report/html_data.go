package report

import (
	"strings"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/engine/internal/termtext"
	"github.com/triage/triage/rules"
)

const (
	maxPageChars    = 10_000 // of one value
	maxPageMessages = 20     // of one rule in a group, and as many threads
	maxPageUnmoved  = 500
)

// A page is what the scripts are given, already put into words. It is no stored
// format: it only ever travels with the scripts that read it.
type page struct {
	Version string      `json:"version"`
	Found   string      `json:"found"`
	Passed  bool        `json:"passed"`
	Gate    string      `json:"gate"`
	Read    string      `json:"read"`
	Trouble string      `json:"trouble"`
	Groups  []pageGroup `json:"groups"`
	// Frames and Advice hold each distinct value once; the rest refers to them by index.
	Frames       []pageFrame `json:"frames"`
	Advice       []string    `json:"advice"`
	Flame        pageFlame   `json:"flame"`
	Locks        []pageGraph `json:"locks"`
	LocksLeftOut int         `json:"locksLeftOut"`
	Unmoved      []pageWalk  `json:"unmoved"`
	MoreUnmoved  int         `json:"moreUnmoved"`
	Notes        []pageNote  `json:"notes"`

	frameIndex  map[pageFrame]int
	adviceIndex map[string]int
	folder      stackFolder
}

type pageGroup struct {
	ID        string         `json:"id"`
	Title     string         `json:"title"`
	Status    engine.Status  `json:"status"`
	Severity  rules.Severity `json:"severity"`
	Count     int            `json:"count"`
	Thin      bool           `json:"thin,omitzero"`
	Issues    []pageIssue    `json:"issues,omitempty"`
	Note      string         `json:"note,omitzero"`
	Rules     []pageRule     `json:"rules"`
	Shared    []engine.Fact  `json:"shared,omitempty"`
	Similar   []int          `json:"similar,omitempty"`
	Sightings []pageSighting `json:"sightings"`
	Facts     []engine.Fact  `json:"facts,omitempty"`
	Walks     []pageWalk     `json:"walks,omitempty"`
	Locks     *pageGraph     `json:"locks,omitzero"`
}

type pageIssue struct {
	Text string `json:"text"`
	Link bool   `json:"link,omitzero"`
}

type pageRule struct {
	ID           string         `json:"id"`
	Severity     rules.Severity `json:"severity"`
	Messages     []string       `json:"messages"`
	MoreMessages int            `json:"moreMessages,omitzero"`
	Threads      string         `json:"threads,omitzero"`
	Advice       int            `json:"advice"`
}

type pageSighting struct {
	Place   string   `json:"place"`
	Thread  string   `json:"thread,omitzero"`
	Time    string   `json:"time,omitzero"`
	Unix    int64    `json:"unix,omitzero"`
	Version string   `json:"version,omitzero"`
	Also    []string `json:"also,omitempty"`
}

// A pageNote is a section of the text report.
type pageNote struct {
	Title string `json:"title"`
	Text  string `json:"text"`
}

func newPage(c *catalog, o Options) *page {
	p := &page{
		Version: o.Version, Found: foundSummary(c.Report), Passed: passed(c.Report), Gate: gateSummary(c.Report), Read: readSummary(&c.Summary),
		Trouble:    join(", ", when(len(c.Errors) > 0, count(len(c.Errors), "error")), when(len(c.Warnings) > 0, count(len(c.Warnings), "warning"))),
		frameIndex: map[pageFrame]int{}, adviceIndex: map[string]int{},
	}
	for i := range c.Groups {
		p.Groups = append(p.Groups, p.group(c, &c.Groups[i]))
	}
	if c.Threads != nil {
		p.Flame = flattenFlame(&c.Threads.Flame)
		p.Locks, p.LocksLeftOut = lockGraphs(c.Threads.Locks), c.Threads.LocksLeftOut
	}
	p.MoreUnmoved = len(c.Unmoved)
	shown, _ := head(unmovedStacks(&p.folder, c.Unmoved), maxPageUnmoved)
	for _, s := range shown {
		w := p.walk(&s.Walk)
		w.Name, w.State = pageLine(some(s.names, maxNames)), pageLine(s.evidence())
		p.Unmoved = append(p.Unmoved, w)
		p.MoreUnmoved -= len(s.names)
	}
	p.note("Errors", func(out *printer) { out.problems(mapped(c.Errors, engine.Problem.Error)) })
	p.note("Warnings", func(out *printer) { out.problems(c.Warnings) })
	p.note("Baseline", func(out *printer) { out.unseen(c.Unseen) })
	p.note("Rules", func(out *printer) { out.health(c.Health) })
	return p
}

func (p *page) note(title string, print func(*printer)) {
	text := render(func(out *printer) {
		out.verbose = true
		print(out)
	})
	if text != "" {
		p.Notes = append(p.Notes, pageNote{title, text})
	}
}

// pageLine shows control characters, which a browser would hide or obey.
func pageLine(s string) string { return termtext.Visible(termtext.Cut(s, maxPageChars)) }

func pageLines(s string) string {
	s = strings.ReplaceAll(strings.ReplaceAll(termtext.Cut(s, maxPageChars), "\r\n", "\n"), "\t", "    ")
	return strings.Join(mapped(strings.Split(strings.TrimRight(s, "\n"), "\n"), termtext.Visible), "\n")
}

func pageFact(f engine.Fact) engine.Fact {
	return engine.Fact{Name: pageLine(f.Name), Value: pageLines(f.Value)}
}

// intern returns the value's index in the table, adding it if need be.
func intern[T comparable](table *[]T, index map[T]int, value T) int {
	i, ok := index[value]
	if !ok {
		i = len(*table)
		index[value] = i
		*table = append(*table, value)
	}
	return i
}

func (p *page) group(c *catalog, g *engine.Group) pageGroup {
	out := pageGroup{
		ID: pageLine(g.Fingerprint), Title: pageLine(title(g)), Status: g.Status, Severity: g.Severity, Count: g.Count,
		Thin: g.Thin, Note: pageLines(g.Note), Shared: mapped(g.Shared, pageFact),
		Issues:    mapped(g.Issues, func(issue string) pageIssue { return pageIssue{pageLine(issue), isWebURL(issue)} }),
		Sightings: mapped(g.Sightings, newPageSighting),
	}
	ruleSummaries := c.ruleSummaries(g)
	for _, rule := range g.Rules {
		t := ruleSummaries[rule.ID]
		messages, more := head(t.messages, maxPageMessages)
		out.Rules = append(out.Rules, pageRule{
			ID: pageLine(rule.ID), Severity: rule.Severity, Messages: mapped(messages, pageLines), MoreMessages: more,
			Threads: pageLine(some(mapped(t.threads, quoted), maxPageMessages)),
			Advice:  intern(&p.Advice, p.adviceIndex, pageLines(rule.Advice)),
		})
	}
	for _, fingerprint := range g.Similar {
		if n := c.numbers[fingerprint]; n > 0 {
			out.Similar = append(out.Similar, n-1)
		}
	}
	if w := exampleWalk(g); w != nil {
		d := g.Example
		facts := append([]engine.Fact{{Name: "Source", Value: place(d.Source, d.Line)}, {Name: "Dump", Value: origin(d)}}, dumpFacts(d)...)
		facts = append(facts, engine.Fact{Name: "Message", Value: ownMessage(d, w)}, engine.Fact{Name: "Problems", Value: strings.Join(d.Problems, "\n")})
		out.Facts = mapped(withValues(facts), pageFact)
		walks, _ := head(d.Walks, maxPageWalks)
		for i := range walks {
			out.Walks = append(out.Walks, p.walk(&walks[i]))
		}
		if w.BlockedBy != "" {
			out.Locks = layOut(d.Walks)
		}
	}
	return out
}

func newPageSighting(s engine.Sighting) pageSighting {
	out := pageSighting{
		Place: pageLine(place(s.Source, s.Line)), Thread: pageLine(s.Thread), Time: pageLine(s.Time), Version: pageLine(s.Version),
		Also: mapped(s.Also, func(other string) string { return pageLine(beside(s.Source, other)) }),
	}
	if t, ok := parseTime(s.Time); ok {
		out.Unix = t.Unix()
	}
	return out
}
