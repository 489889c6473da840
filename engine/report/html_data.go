package report

import (
	"strings"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/engine/internal/termtext"
)

const (
	maxPageChars    = 10_000 // of one value
	maxPageMessages = 20     // that are kept whole, of one rule in a group; and as many threads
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
	Unread  string      `json:"unread"`
	Trouble string      `json:"trouble"`
	Groups  []pageGroup `json:"groups"`
	// Frames and Texts hold each distinct value once; the rest refers to them by index.
	Frames       []pageFrame `json:"frames"`
	Texts        []string    `json:"texts"`
	Flame        pageFlame   `json:"flame"`
	Locks        []pageGraph `json:"locks"`
	LocksLeftOut int         `json:"locksLeftOut"`
	Unmoved      []pageWalk  `json:"unmoved"`
	MoreUnmoved  int         `json:"moreUnmoved"`
	Notes        []pageNote  `json:"notes"`

	frameIndex map[pageFrame]int
	textIndex  map[string]int
	folder     stackFolder
}

// A pageNote is a section of the text report.
type pageNote struct {
	Title string `json:"title"`
	Text  string `json:"text"`
}

func newPage(c *catalog, o Options) *page {
	p := &page{
		Version: o.Version, Found: foundSummary(c.Report), Passed: passed(c.Report), Gate: gateSummary(c.Report), Read: readSummary(&c.Summary),
		Unread:     pageLine(unreadNotice(&c.Summary)),
		Trouble:    join(", ", when(len(c.Errors) > 0, count(len(c.Errors), "error")), when(len(c.Warnings) > 0, count(len(c.Warnings), "warning"))),
		frameIndex: map[pageFrame]int{}, textIndex: map[string]int{},
	}
	for i := range c.Groups {
		p.Groups = append(p.Groups, p.group(c, i))
	}
	if c.Threads != nil {
		p.Flame = flattenFlame(c.Threads)
		p.Locks, p.LocksLeftOut = lockGraphs(c.Threads.Locks), c.Threads.LocksLeftOut
	}
	p.MoreUnmoved = len(c.Unmoved)
	shown, _ := head(unmovedStacks(&p.folder, c.Unmoved), maxPageUnmoved)
	for _, s := range shown {
		w := p.walk(&s.Walk, "")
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

// text returns the index in Texts of one that is ready to show.
func (p *page) text(s string) int { return intern(&p.Texts, p.textIndex, s) }

func (p *page) lines(lines []string) []int {
	return mapped(lines, func(line string) int { return p.text(pageLine(line)) })
}
