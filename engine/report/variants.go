package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/engine/internal/termtext"
)

const (
	maxVariants = 3
	// Under these scores, a neighbour is not worth a reader's time. A known one is worth more, as it may explain the failure.
	leastKnownScore = 0.15
	leastOtherScore = 0.4
)

func variantName(shape string) string {
	if shape == "..." {
		return "(other messages)"
	}
	return cmp.Or(quoted(shape), "(no message)")
}

// variants lists a group's variants, each with what it is nearest to. A sole one says no more than the example does.
func (p *printer) variants(indent int, c *catalog, g *engine.Group) {
	if len(g.Variants) == 1 {
		p.field(indent, label("Nearest"), p.nearest(c, g, &g.Variants[0])...)
		return
	}
	shown, more := head(g.Variants, p.limit(maxVariants))
	var lines []string
	for i, v := range shown {
		lines = append(lines, fmt.Sprintf("%s, %sx: %s", v.Status, number(v.Count), variantName(v.Variant)))
		for j, line := range p.nearest(c, g, &shown[i]) {
			lines = append(lines, "  "+when(j == 0, "nearest: ")+line)
		}
	}
	if more > 0 {
		lines = append(lines, "... "+count(more, "more variant"))
	}
	p.field(indent, label("Variants"), lines...)
}

// nearest describes the best known neighbour, or else the best. A group's variants, which are listed anyway, count only if known.
func (p *printer) nearest(c *catalog, g *engine.Group, v *engine.Variant) (lines []string) {
	shown, _ := head(worthShowing(g, v), p.limit(1))
	for _, n := range shown {
		if n.Fingerprint == g.Fingerprint {
			lines = append(lines, fmt.Sprintf("%s, %d%% alike: the variant %s of this group", howKnown(&n), percentAlike(&n), variantName(n.Variant)))
		} else {
			lines = append(lines, fmt.Sprintf("%s, %d%% alike: %s", join(" ", c.reference(n.Fingerprint), howKnown(&n)), percentAlike(&n), termtext.Cut(n.Signature, p.limit(maxBriefChars))))
		}
		for _, side := range [...]struct {
			name string
			engine.Difference
		}{{"  only here:  ", n.Added}, {"  only there: ", n.Removed}} {
			if text := join("; ", strings.Join(side.Frames, ", "), quoted(strings.Join(side.Words, " "))); text != "" {
				lines = append(lines, side.name+termtext.Cut(text, p.limit(maxNameChars)))
			}
		}
	}
	return lines
}

func worthShowing(g *engine.Group, v *engine.Variant) []engine.Neighbor {
	var known, others []engine.Neighbor
	for _, n := range v.Nearest {
		isListed := n.Fingerprint == g.Fingerprint && n.From == "run"
		switch {
		case n.Known && n.Score >= leastKnownScore:
			known = append(known, n)
		case !isListed && n.Score >= leastOtherScore:
			others = append(others, n)
		}
	}
	return slices.Concat(known, others)
}

func (c *catalog) reference(fingerprint string) string {
	if n := c.numbers[fingerprint]; n > 0 {
		return fmt.Sprintf("[%d]", n)
	}
	return fingerprint
}

func percentAlike(n *engine.Neighbor) int { return int(math.Round(100 * n.Score)) }

func howKnown(n *engine.Neighbor) string {
	switch {
	case n.Known:
		return "known"
	case n.From == "history":
		return "seen before"
	}
	return "not known"
}
