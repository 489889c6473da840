package report

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/engine/internal/source"
	"github.com/triage/triage/engine/internal/termtext"
	"github.com/triage/triage/rules"
)

const (
	// maxAnnotations is how many of each level GitHub keeps from one step. It drops the rest in silence.
	maxAnnotations = 10
	// maxAnnotationChars is under the 4,096 at which the runner cuts a message.
	maxAnnotationChars = 4000
)

// An annotation is one workflow command. Its details are costly, and made only if it is written.
type annotation struct {
	title   string
	details func() (message, file string, line int)
}

func writeGitHub(w io.Writer, r *engine.Report, o Options) error {
	c := newCatalog(r)
	tree := &source.Tree{Files: o.Sources}
	byLevel := map[string][]annotation{}
	for i := range r.Groups {
		g := &r.Groups[i]
		if isSettled(g) {
			continue
		}
		level, rule := "notice", mostSevereRule(g).ID
		if failure := worstFailure(r, g); failure != nil {
			level, rule = "error", failure.Rule
		} else if g.Severity >= rules.Warning {
			level = "warning"
		}
		byLevel[level] = append(byLevel[level], annotation{
			title: fmt.Sprintf("%s (%s, %s)", rule, standing(g), count(g.Count, "sighting")),
			details: func() (string, string, int) {
				file, line := c.annotated(g, tree)
				return termtext.Clean(termtext.Cut(title(g), maxPartChars)) + "\n" + c.describe(g), file, line
			},
		})
	}
	for _, problem := range r.Errors {
		byLevel["error"] = append(byLevel["error"], annotation{"triage could not do all of its job", func() (string, string, int) {
			file, line := outerFile(problem.Source, problem.Line)
			return problem.Error(), file, line
		}})
	}
	for _, warning := range r.Warnings {
		byLevel["warning"] = append(byLevel["warning"], annotation{"triage", func() (string, string, int) { return warning, "", 0 }})
	}

	out := bufio.NewWriter(w)
	for _, level := range []string{"error", "warning", "notice"} {
		shown, more := head(byLevel[level], maxAnnotations)
		if more > 0 {
			shown[maxAnnotations-1] = annotation{"triage", func() (string, string, int) {
				return number(more+1) + " more like these; the other output formats list them all.", "", 0
			}}
		}
		for _, a := range shown {
			a.write(out, level)
		}
	}
	fmt.Fprintln(out, readSummary(&r.Summary), foundSummary(r), gateSummary(r))
	return out.Flush()
}

// annotated returns the source line of the failure if it is in the tree, or else the dump's place.
func (c *catalog) annotated(g *engine.Group, tree *source.Tree) (string, int) {
	if f := blamedFrame(exampleWalk(g)); f != nil {
		if file, ok := tree.Find(source.Path(f, g.Example.Runtime)); ok {
			return file, f.Line
		}
	}
	if len(g.Sightings) == 0 {
		return "", 0
	}
	first := c.sightings(g)[0]
	return outerFile(first.Source, first.Line)
}

func (a annotation) write(w io.Writer, level string) {
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	data := strings.NewReplacer("%", "%25", "\n", "%0A")
	message, file, line := a.details()
	file = when(file != "-", file)
	properties := join(",",
		around("file=", property.Replace(termtext.Clean(file)), ""),
		when(file != "" && line > 0, "line="+strconv.Itoa(line)),
		"title="+property.Replace(termtext.Clean(termtext.Cut(a.title, maxNameChars))))
	message = termtext.Cut(strings.Join(termtext.Lines(message), "\n"), maxAnnotationChars)
	fmt.Fprintf(w, "::%s %s::%s\n", level, properties, data.Replace(message))
}
