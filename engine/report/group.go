package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/engine/internal/termtext"
	"github.com/triage/triage/native"
	"github.com/triage/triage/rules"
)

// What is shown of one group unless the text is verbose.
const (
	exampleRows  = 10
	holderRows   = 4
	maxHolders   = 3
	maxRules     = 10
	maxMessages  = 3
	maxThreads   = 4
	maxSightings = 3
	maxSimilar   = 3
)

// A catalog numbers a report's groups from 1, so that they can refer to each other.
type catalog struct {
	*engine.Report
	numbers map[string]int
}

func newCatalog(r *engine.Report) *catalog {
	c := &catalog{Report: r, numbers: map[string]int{}}
	for i := range r.Groups {
		for _, fingerprint := range r.Groups[i].Similar {
			c.numbers[fingerprint] = 0
		}
		for _, v := range r.Groups[i].Variants {
			for _, n := range v.Nearest {
				c.numbers[n.Fingerprint] = 0
			}
		}
	}
	// Only the groups that others refer to are looked up.
	for i := range r.Groups {
		if _, wanted := c.numbers[r.Groups[i].Fingerprint]; wanted {
			c.numbers[r.Groups[i].Fingerprint] = i + 1
		}
	}
	return c
}

// worstFailure returns the group's most severe finding that closes the gate, or nil.
// The group's most severe rule may have found only what is known.
func worstFailure(r *engine.Report, g *engine.Group) (worst *engine.Finding) {
	for _, i := range g.Findings {
		if f := &r.Findings[i]; f.Fails(r.Summary.FailOn) && (worst == nil || f.Severity > worst.Severity) {
			worst = f
		}
	}
	return worst
}

func fails(r *engine.Report, g *engine.Group) bool { return worstFailure(r, g) != nil }

// isSettled reports whether a group is known and goes on as ever, so that it needs no attention.
func isSettled(g *engine.Group) bool { return g.Status == engine.StatusKnown && g.Trend == "" }

// standing is a group's status, with its trend.
func standing(g *engine.Group) string { return join(", ", string(g.Status), string(g.Trend)) }

func mostSevereRule(g *engine.Group) engine.GroupRule {
	if len(g.Rules) == 0 {
		return engine.GroupRule{}
	}
	return g.Rules[0]
}

func title(g *engine.Group) string {
	return cmp.Or(g.Signature, mostSevereRule(g).Message, g.Fingerprint)
}

// exampleWalk returns the walk that the group is about, or nil.
func exampleWalk(g *engine.Group) *native.Walk {
	if g.Example == nil || len(g.Example.Walks) == 0 {
		return nil
	}
	return &g.Example.Walks[0]
}

// newFirst moves the items that are known behind the others. A group may be new for one
// variant among many sightings of a known one, and a reader is shown only the first few.
func newFirst[T any](g *engine.Group, items []T, isKnown func(T) bool) []T {
	if g.Status == engine.StatusKnown || !slices.ContainsFunc(items, isKnown) {
		return items
	}
	var fresh, known []T
	for _, item := range items {
		if isKnown(item) {
			known = append(known, item)
		} else {
			fresh = append(fresh, item)
		}
	}
	return append(fresh, known...)
}

// sightings returns a group's sightings, those on which all is known last.
func (c *catalog) sightings(g *engine.Group) []engine.Sighting {
	type at struct {
		source string
		line   int
	}
	isKnown := map[at]bool{}
	for _, i := range g.Findings {
		f := &c.Findings[i]
		if known, met := isKnown[at{f.Source, f.Line}]; known || !met {
			isKnown[at{f.Source, f.Line}] = f.Status == engine.StatusKnown
		}
	}
	return newFirst(g, g.Sightings, func(s engine.Sighting) bool {
		known, met := isKnown[at{s.Source, s.Line}]
		// A sample keeps the earliest and the latest sighting, even without their findings.
		return known || !met && isSample(c.Report)
	})
}

// A ruleSummary is the distinct things that one rule said of a group, the known ones last.
type ruleSummary struct{ messages, threads []string }

func (c *catalog) ruleSummaries(g *engine.Group) map[string]*ruleSummary {
	type said struct{ rule, message, thread string }
	seen := map[said]bool{}
	byRule := map[string]*ruleSummary{}
	for _, rule := range g.Rules {
		byRule[rule.ID] = &ruleSummary{}
	}
	for _, i := range newFirst(g, g.Findings, func(i int) bool { return c.Findings[i].Status == engine.StatusKnown }) {
		f := &c.Findings[i]
		t := byRule[f.Rule]
		if t == nil {
			continue
		}
		if key := (said{rule: f.Rule, message: f.Message}); f.Message != "" && !seen[key] {
			seen[key] = true
			t.messages = append(t.messages, f.Message)
		}
		if key := (said{rule: f.Rule, thread: f.Thread}); f.Thread != "" && !seen[key] {
			seen[key] = true
			t.threads = append(t.threads, f.Thread)
		}
	}
	return byRule
}

func severityStyle(s rules.Severity) termtext.Style {
	switch s {
	case rules.Error:
		return termtext.Alert
	case rules.Warning:
		return termtext.Yellow
	}
	return termtext.Cyan
}

// details prints all that there is to say of a group, its title and advice aside.
func (p *printer) details(indent int, c *catalog, g *engine.Group) {
	p.findings(indent, c, g)
	p.knownAs(indent, g)
	sightings := c.sightings(g)
	p.sightings(indent, g, sightings)
	p.past(indent, g)
	var shared []string
	for _, fact := range g.Shared {
		shared = append(shared, fact.Name+"="+termtext.Cut(fact.Value, maxNameChars))
	}
	// Sightings of one bug nearly always share their runtime.
	if len(shared) > 1 || len(shared) == 1 && g.Shared[0].Name != "runtime" {
		p.prose(indent, label("All share"), termtext.Clean(strings.Join(shared, ", ")))
	}
	p.variants(indent, c, g)
	p.similar(indent, c, g)
	if g.Thin {
		p.field(indent, label("Evidence"), "too little to match this with any other report")
	}
	p.example(indent, g, sightings)
}

func (p *printer) findings(indent int, c *catalog, g *engine.Group) {
	ruleSummaries := c.ruleSummaries(g)
	shown, more := head(g.Rules, p.limit(maxRules))
	for _, rule := range shown {
		t := ruleSummaries[rule.ID]
		messages, others := head(t.messages, p.limit(maxMessages))
		if others > 0 {
			messages, others = messages[:1], len(t.messages)-1
		} else if !p.verbose {
			messages = withoutPrefixes(messages)
		}
		severity := part{severityStyle(rule.Severity), label(rule.Severity.String()).text}
		p.line(indent, severity, bold(rule.ID), dim(around("  on ", some(mapped(t.threads, quoted), p.limit(maxThreads)), "")))
		for _, message := range messages {
			p.message(indent+labelWidth, message)
		}
		if others > 0 {
			p.line(indent+labelWidth, dim("... "+count(others, "other message")+when(len(g.Findings) < hits(g), ", or more")))
		}
	}
	if more > 0 {
		p.line(indent, dim("... "+count(more, "more rule")))
	}
}

// hits counts a group's findings, of which a large run keeps only some.
func hits(g *engine.Group) (n int) {
	for _, rule := range g.Rules {
		n += rule.Hits
	}
	return n
}

// withoutPrefixes drops each message that another one continues, as when one of a process's files knows more.
func withoutPrefixes(messages []string) []string {
	return slices.DeleteFunc(slices.Clone(messages), func(m string) bool {
		return slices.ContainsFunc(messages, func(other string) bool {
			return strings.HasPrefix(other, m+":") || strings.HasPrefix(other, m+",")
		})
	})
}

func mapped[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

// ownership is a group's owner and tags, for a list.
func ownership(g *engine.Group) string {
	return join(" ", g.Owner, around("[", strings.Join(g.Tags.List(), ", "), "]"))
}

func (p *printer) knownAs(indent int, g *engine.Group) {
	p.prose(indent, label("Owner"), g.Owner)
	p.prose(indent, label("Tags"), strings.Join(g.Tags.List(), ", "))
	p.field(indent, label("Issue"), g.Issues...)
	p.prose(indent, label("Note"), g.Note)
}

func (p *printer) sightings(indent int, g *engine.Group, sightings []engine.Sighting) {
	shown, _ := head(sightings, p.limit(maxSightings))
	var lines []string
	for _, s := range shown {
		also := mapped(s.Also, func(other string) string { return beside(s.Source, other) })
		lines = append(lines, place(s.Source, s.Line)+around(" (with ", some(also, p.limit(maxSightings)), ")"))
	}
	if more := max(g.Count, len(g.Sightings)) - len(shown); more > 0 {
		lines = append(lines, "... "+number(more)+" more")
	}
	// A finding of summarize may have no place.
	p.field(indent, label("Seen in"), slices.DeleteFunc(lines, func(line string) bool { return line == "" })...)
	if first, last := timeSpan(g.Sightings); first != last {
		p.field(indent, label("Between"), first+" and "+last)
	}
}

// beside shortens a path that is in the same folder as source.
func beside(source, path string) string {
	folder := source[:strings.LastIndexAny(source, `/\!`)+1]
	return strings.TrimPrefix(path, folder)
}

// similar spells out one group, a known one if there is any, and only numbers the others.
func (p *printer) similar(indent int, c *catalog, g *engine.Group) {
	numbers := slices.DeleteFunc(mapped(g.Similar, func(fingerprint string) int { return c.numbers[fingerprint] }), func(n int) bool { return n == 0 })
	if len(g.Variants) == 1 {
		// Its nearest is spelt out already.
		shown, _ := head(worthShowing(g, &g.Variants[0]), 1)
		numbers = slices.DeleteFunc(numbers, func(n int) bool { return len(shown) > 0 && n == c.numbers[shown[0].Fingerprint] })
	}
	if known := slices.IndexFunc(numbers, func(n int) bool { return c.Groups[n-1].Status == engine.StatusKnown }); known > 0 {
		numbers[0], numbers[known] = numbers[known], numbers[0]
	}
	shown, _ := head(numbers, p.limit(1))
	lines := mapped(shown, func(n int) string {
		other := &c.Groups[n-1]
		return fmt.Sprintf("possibly the same as [%d] (%s): %s", n, other.Status, termtext.Cut(title(other), p.limit(maxBriefChars)))
	})
	if others := numbers[len(shown):]; len(others) > 0 {
		lines = append(lines, "or as "+some(mapped(others, func(n int) string { return fmt.Sprintf("[%d]", n) }), maxNames))
	}
	p.field(indent, label("Similar"), lines...)
}

func (p *printer) example(indent int, g *engine.Group, sightings []engine.Sighting) {
	w := exampleWalk(g)
	if w == nil {
		return
	}
	d := g.Example
	from := place(d.Source, d.Line)
	if len(sightings) > 0 {
		first := sightings[0]
		from = when(from != place(first.Source, first.Line), beside(first.Source, from))
	}
	if text := join(": ", from, origin(d)); text != "" {
		p.field(indent, label("Example"), text)
	}
	p.context(indent, d)
	for _, fact := range slices.DeleteFunc(dumpFacts(d), isPlainException) {
		p.message(indent, fact.Value, label(fact.Name))
	}
	// The message is about the failing thread, which another walk's group should not name.
	if message := ownMessage(d, w); message != "" && w.Failing {
		p.message(indent, message, label("Message"))
	}
	walks, more := head(d.Walks, p.limit(1+maxHolders))
	rows := exampleRows
	for i := range walks {
		p.exampleStack(indent, &walks[i], p.limit(rows))
		rows = holderRows
	}
	if more > 0 {
		p.line(indent, dim("... "+count(more, "more thread")+" in the chain"))
	}
}

// isPlainException reports whether a fact says no more than the exception that follows it.
func isPlainException(f engine.Fact) bool { return f.Value == string(native.EventException) }

func (p *printer) exampleStack(indent int, w *native.Walk, rows int) {
	if w.Top() == nil && len(w.Causes) == 0 && verdict(w)+waiting(w)+w.Exception.Type == "" {
		return
	}
	p.paragraph()
	if w.Thread != "" || w.ID != "" {
		p.threadLine(indent, w)
	}
	if wait := waiting(w); wait != "" {
		p.line(indent+2, part{termtext.Yellow, wait})
	}
	p.walk(indent, w, p.fold(w), rows)
	p.paragraph()
}

// advice prints each rule's advice. If given is not nil, it records the group
// that first had each text, and later groups only point there.
func (p *printer) advice(indent int, g *engine.Group, number int, given map[string]int) {
	shown, _ := head(g.Rules, p.limit(maxRules))
	var texts, earlier []string
	for _, rule := range shown {
		switch first := given[rule.Advice]; {
		case rule.Advice == "" || first == number:
		case first > 0:
			earlier = append(earlier, fmt.Sprintf("[%d] for %s", first, rule.ID))
		default:
			texts = append(texts, when(len(shown) > 1, rule.ID+": ")+strings.TrimSpace(rule.Advice))
			if given != nil {
				given[rule.Advice] = number
			}
		}
	}
	p.prose(indent, label("Advice"), join("\n", append(texts, around("See ", strings.Join(earlier, ", "), "."))...))
}

// describe returns a group's details and advice as plain text.
func (c *catalog) describe(g *engine.Group) string {
	return render(func(p *printer) {
		p.details(0, c, g)
		p.advice(0, g, 1, nil)
	})
}
