package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/engine/internal/termtext"
)

// GitHub refuses a step's summary of more than 1 MiB. The budgets, in bytes,
// add up to less, with room for the row or block that crosses each.
const (
	tableBudget   = 250 << 10
	detailsBudget = 400 << 10
	maxBlockBytes = 32 << 10
)

// writeMarkdown puts all users' text in code spans and blocks, where neither
// markup nor a mention of @name or #123 takes effect.
func writeMarkdown(w io.Writer, r *engine.Report) error {
	c := newCatalog(r)
	var b strings.Builder
	fmt.Fprintf(&b, "## Triage\n\n**%s** %s %s\n", gateSummary(r), foundSummary(r), readSummary(&r.Summary))
	if len(r.Errors) > 0 {
		b.WriteString("\n### Errors\n\n" + codeBlock(render(func(p *printer) { p.problems(mapped(r.Errors, engine.Problem.Error)) })))
	}
	markdownTable(&b, r.Groups, r.Unlisted)

	end := b.Len() + detailsBudget
	for i := range r.Groups {
		g := &r.Groups[i]
		if isSettled(g) {
			break
		}
		if i == maxDetailed || b.Len() > end {
			b.WriteString("\nThe html and json formats have the details of the other groups.\n")
			break
		}
		summary := fmt.Sprintf("[%d] %s %s: %s", i+1, standing(g), g.Severity, codeElement(termtext.Cut(title(g), maxNameChars)))
		markdownDetails(&b, summary, i == 0, render(func(p *printer) { p.field(0, label("Group"), g.Fingerprint) })+c.describe(g))
	}

	markdownDetails(&b, "Threads that did not move", false, render(func(p *printer) { p.unmoved(r.Unmoved) }))
	markdownDetails(&b, "Baseline entries not seen", false, render(func(p *printer) { p.unseen(r.Unseen) }))
	markdownDetails(&b, "Rule health", false, render(func(p *printer) { p.health(r.Health) }))
	markdownDetails(&b, count(len(r.Warnings), "warning"), false, render(func(p *printer) { p.problems(r.Warnings) }))
	_, err := io.WriteString(w, b.String())
	return err
}

func (p *printer) problems(messages []string) {
	shown, more := head(messages, p.limit(maxEntries))
	for _, message := range shown {
		p.message(0, message)
	}
	if more > 0 {
		p.line(0, dim("... "+number(more)+" more"))
	}
}

func markdownTable(b *strings.Builder, groups []engine.Group, unlisted engine.Unlisted) {
	if len(groups) == 0 {
		return
	}
	owned := slices.ContainsFunc(groups, func(g engine.Group) bool { return ownership(&g) != "" })
	b.WriteString("\n| Group | Status | Severity | Sightings | Rule | Signature | Issue |" + when(owned, " Owner, tags |"))
	b.WriteString("\n|--:|---|---|--:|---|---|---|" + when(owned, "---|") + "\n")
	end := b.Len() + tableBudget
	i := 0
	for ; i < min(len(groups), maxListed) && b.Len() <= end; i++ {
		g := &groups[i]
		status := standing(g)
		if !isSettled(g) {
			status = "**" + status + "**"
		}
		issues, _ := head(g.Issues, maxSimilar)
		fmt.Fprintf(b, "| %d | %s | %s | %s | %s | %s | %s |", i+1, status, g.Severity, number(g.Count),
			codeSpan(mostSevereRule(g).ID), codeSpan(title(g)), join(" ", append(mapped(issues, issueLink), codeSpan(firstLine(g.Note)))...))
		b.WriteString(when(owned, " "+codeSpan(ownership(g))+" |") + "\n")
	}
	if i < len(groups)+unlisted.Groups {
		fmt.Fprintf(b, "\n%s; the html and json formats list them all.\n", leftOut(groups[i:], unlisted))
	}
}

func markdownDetails(b *strings.Builder, summary string, open bool, text string) {
	if text != "" {
		fmt.Fprintf(b, "\n<details%s><summary>%s</summary>\n\n%s\n</details>\n", when(open, " open"), summary, codeBlock(text))
	}
}

// codeBlock fences lines that are already clean.
func codeBlock(text string) string {
	if len(text) > maxBlockBytes {
		text = text[:strings.LastIndexByte(text[:maxBlockBytes], '\n')+1] + "...\n"
	}
	longest, run := 2, 0
	for i := range len(text) {
		run++
		if text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "text\n" + text + fence + "\n"
}

// codeSpan makes text safe in a table's cell.
func codeSpan(s string) string {
	s = termtext.Clean(termtext.Cut(strings.TrimSpace(s), maxNameChars))
	// Parsers disagree on how a pipe is escaped in a span, but not on entities.
	if strings.ContainsAny(s, "|`") || strings.HasSuffix(s, `\`) {
		return codeElement(s)
	}
	return around("`", s, "`")
}

func codeElement(s string) string {
	var b strings.Builder
	for _, r := range termtext.Clean(s) {
		if strings.ContainsRune("<>&\"'|`*_~[]\\$@#:!", r) {
			fmt.Fprintf(&b, "&#%d;", r)
		} else {
			b.WriteRune(r)
		}
	}
	return "<code>" + b.String() + "</code>"
}

func issueLink(issue string) string {
	if isWebURL(issue) {
		return "<" + issue + ">"
	}
	return codeSpan(issue)
}

// isWebURL reports whether s is a plain web address that needs no escaping.
func isWebURL(s string) bool {
	plain := func(r rune) bool {
		return r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) || strings.ContainsRune("-._~:/?#&=%+", r)
	}
	return (strings.HasPrefix(s, "https://") || strings.HasPrefix(s, "http://")) && len(s) <= maxNameChars &&
		strings.TrimFunc(s, plain) == ""
}
