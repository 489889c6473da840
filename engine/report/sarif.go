package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/engine/internal/source"
	"github.com/triage/triage/engine/internal/termtext"
	"github.com/triage/triage/native"
	"github.com/triage/triage/rules"
)

// The limits of GitHub's code scanning.
const (
	// shownResults is how many it shows. With more findings, a result stands for all of one rule's in a variant.
	shownResults = 5_000
	// maxResults is the most that it accepts.
	maxResults          = 25_000
	maxDescriptionChars = 1000
	maxRuleTags         = 10
)

// maxSARIFFrames bounds one stack, after folding.
const maxSARIFFrames = 100

// noSourceLine is the location of a result that has no frame to point at. A dump's own
// path will not do: it changes with the pid or the date, and each change opens a new alert.
const noSourceLine = "no-source-line"

type resultKind struct {
	fingerprint, rule, variant string
	status                     engine.Status
}

func kindOf(f *engine.Finding) resultKind {
	return resultKind{f.Fingerprint, f.Rule, f.Variant, f.Status}
}

type sarifWriter struct {
	report    *engine.Report
	run       sarifRun
	ruleIndex map[string]int
	tree      source.Tree
	folder    stackFolder
	// occurrences is set if a result stands for many findings.
	occurrences map[resultKind]int
	leftOut     int
}

// writeSARIF leaves known failures out, since GitHub opens an alert for a suppressed result too.
func writeSARIF(w io.Writer, r *engine.Report, o Options) error {
	s := &sarifWriter{report: r, ruleIndex: map[string]int{}, tree: source.Tree{Files: o.Sources}}
	s.run.Tool.Driver = sarifDriver{Name: "triage", Version: o.Version, InformationURI: "https://github.com/triage/triage"}
	s.run.Properties.Summary = r.Summary
	if len(r.Findings) > shownResults || isSample(r) {
		s.occurrences = map[resultKind]int{}
		for f := range allFindings(r) {
			s.occurrences[kindOf(&f)]++
		}
	}
	for i := range r.Groups {
		s.addGroup(&r.Groups[i])
	}
	s.run.Invocations = []sarifInvocation{s.invocation()}
	return writeJSON(w, &sarifLog{
		Schema:  "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
		Version: "2.1.0",
		Runs:    []sarifRun{s.run},
	})
}

// invocation is successful if the job was done in full, whatever the gate says.
func (s *sarifWriter) invocation() sarifInvocation {
	var notes []sarifNotification
	for _, problem := range s.report.Errors {
		notes = append(notes, sarifNotification{Level: "error", Message: sarifText(problem.Error()), Locations: dumpLocations(problem.Source, problem.Line)})
	}
	for _, warning := range s.report.Warnings {
		notes = append(notes, sarifNotification{Level: "warning", Message: sarifText(warning)})
	}
	if s.leftOut > 0 {
		text := fmt.Sprintf("%s left out, as GitHub accepts %s; the json format has all", count(s.leftOut, "result"), number(maxResults))
		notes = append(notes, sarifNotification{Level: "warning", Message: sarifText(text)})
	}
	return sarifInvocation{ExecutionSuccessful: len(s.report.Errors) == 0, Notifications: notes}
}

func (s *sarifWriter) addGroup(g *engine.Group) {
	advice := map[string]string{}
	for _, rule := range g.Rules {
		advice[rule.ID] = rule.Advice
	}
	listed := map[resultKind]bool{}
	for _, i := range g.Findings {
		f := &s.report.Findings[i]
		repeated := listed[kindOf(f)]
		if f.Status == engine.StatusKnown || repeated && s.occurrences != nil {
			continue
		}
		listed[kindOf(f)] = true
		if len(s.run.Results) == maxResults {
			s.leftOut++
			continue
		}
		result := s.result(g, f, advice[f.Rule])
		if !repeated {
			result.Stacks = s.stacks(g)
		}
		if times := s.occurrences[kindOf(f)]; times > 1 {
			result.OccurrenceCount = times
		}
		s.run.Results = append(s.run.Results, result)
	}
}

func (s *sarifWriter) result(g *engine.Group, f *engine.Finding, advice string) sarifResult {
	// Of a result, GitHub shows only the message and the first location.
	message := join("\n", cmp.Or(f.Message, title(g)), when(f.Message != "", around("Signature: ", g.Signature, "")),
		around("Seen in: ", place(f.Source, f.Line), ""), around("Owner: ", g.Owner, ""), nearestKnown(g, f.Variant))
	result := sarifResult{
		RuleID: f.Rule, RuleIndex: s.rule(f, advice), Level: sarifLevel(f.Severity), Message: sarifText(message),
		Locations: []sarifLocation{s.alertLocation(g)}, RelatedLocations: dumpLocations(f.Source, f.Line),
		Fingerprints:        sarifFingerprints{Triage: f.Fingerprint},
		PartialFingerprints: sarifFingerprints{Triage: f.Fingerprint, LineHash: alertHash(g, f)},
		BaselineState:       "new",
		Properties: sarifProperties{
			Status: f.Status, Signature: g.Signature, Source: f.Source, Thread: f.Thread, Issue: f.Issue, Owner: g.Owner, Tags: f.Tags.List(),
			Variant: f.Variant, Trend: g.Trend,
		},
	}
	if g.History != nil {
		result.Properties.FirstSeen, result.Properties.LastSeen = g.History.FirstSeen, g.History.LastSeen
	}
	// Advice is a template, so a rule's help may not fit all its groups.
	if sarifText(advice) != s.run.Tool.Driver.Rules[result.RuleIndex].Help {
		result.Properties.Advice = advice
	}
	if link, err := url.Parse(f.Issue); err == nil && isWebURL(f.Issue) {
		result.WorkItemURIs = []string{link.String()}
	}
	return result
}

// nearestKnown names the known failure that one of a group's variants is most like, if any.
func nearestKnown(g *engine.Group, variant string) string {
	i := slices.IndexFunc(g.Variants, func(v engine.Variant) bool { return v.Variant == variant })
	if i < 0 {
		return ""
	}
	nearest := worthShowing(g, &g.Variants[i])
	if len(nearest) == 0 || !nearest[0].Known {
		return ""
	}
	n := &nearest[0]
	name := n.Signature
	if n.Fingerprint == g.Fingerprint {
		name = "the variant " + variantName(n.Variant)
	}
	return fmt.Sprintf("Nearest known, %d%% alike: %s", percentAlike(n), name)
}

func (s *sarifWriter) alertLocation(g *engine.Group) sarifLocation {
	frame := blamedFrame(exampleWalk(g))
	if frame == nil {
		return sarifLocation{Physical: physical(noSourceLine, 1)}
	}
	location := s.frameLocation(frame, g.Example.Runtime)
	location.Physical.Region.StartLine = max(frame.Line, 1)
	return location
}

// alertHash is what GitHub knows an alert by, together with its rule and path.
// A thin group's fingerprint is particular to one report, so its signature stands in.
func alertHash(g *engine.Group, f *engine.Finding) string {
	identity := f.Fingerprint
	if g.Thin {
		identity = g.Signature
	}
	sum := sha256.Sum256([]byte(identity + "\n" + f.Variant))
	return fmt.Sprintf("%x:1", sum[:8])
}

// rule returns the index of the finding's rule, and describes it on first use.
func (s *sarifWriter) rule(f *engine.Finding, advice string) int {
	driver := &s.run.Tool.Driver
	index, ok := s.ruleIndex[f.Rule]
	if !ok {
		index = len(driver.Rules)
		s.ruleIndex[f.Rule] = index
		advice = cmp.Or(advice, "`triage show` prints the stacks of the file that the result names.")
		description := "The rule " + f.Rule + " matched a dump or a log. " + strings.Join(strings.Fields(advice), " ")
		rule := sarifRule{
			ID: f.Rule, ShortDescription: sarifText(f.Rule), Help: sarifText(advice),
			// Escaping can double the length.
			FullDescription: sarifText(termtext.Cut(termtext.Clean(description), maxDescriptionChars/2-len("..."))),
		}
		rule.DefaultConfiguration.Level = sarifLevel(f.Severity)
		rule.Properties.Tags, _ = head(f.Tags.List(), maxRuleTags)
		driver.Rules = append(driver.Rules, rule)
	}
	return index
}

func sarifLevel(s rules.Severity) string {
	switch s {
	case rules.Error:
		return "error"
	case rules.Warning:
		return "warning"
	}
	return "note"
}

// sarifText escapes what a viewer would take for a placeholder or a link.
func sarifText(s string) sarifMessage {
	s = strings.Join(termtext.Lines(s), "\n")
	s = strings.ReplaceAll(strings.ReplaceAll(s, "{", "{{"), "}", "}}")
	if strings.Contains(s, "](") {
		s = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`).Replace(s)
	}
	return sarifMessage{s}
}

// stacks gives the example's stack and those of its causes.
func (s *sarifWriter) stacks(g *engine.Group) []sarifStack {
	w := exampleWalk(g)
	if w == nil {
		return nil
	}
	var stacks []sarifStack
	add := func(about string, frames []native.Frame) {
		if stack := s.stack(about, frames, g.Example.Runtime); len(stack.Frames) > 0 {
			stacks = append(stacks, stack)
		}
	}
	add(join(": ", threadName(w)+around(" in ", place(g.Example.Source, g.Example.Line), ""), w.Exception.Type, verdict(w)), w.Frames)
	for i := max(len(w.Causes)-maxCauses, 0); i < len(w.Causes); i++ {
		// The number also keeps two equal causes apart, which the schema demands.
		add(fmt.Sprintf("Cause %d: %s", i+1, join(": ", w.Causes[i].Type, firstLine(w.Causes[i].Message))), w.Causes[i].Frames)
	}
	return stacks
}

func (s *sarifWriter) stack(about string, frames []native.Frame, runtime native.Runtime) sarifStack {
	var out []sarifFrame
	for _, span := range s.folder.spans(frames) {
		for i := 0; i < span.Len && !span.Hidden; i++ {
			if len(out) == maxSARIFFrames {
				return sarifStack{Message: sarifText(about + " (innermost frames only)"), Frames: out}
			}
			f := &frames[span.Start+i]
			location := s.frameLocation(f, runtime)
			location.Message = sarifText(join(", ", frameName(f), frameType(f), when(span.Times > 1, number(span.Times)+" times")))
			out = append(out, sarifFrame{Location: location, Module: f.Module})
		}
	}
	return sarifStack{Message: sarifText(about), Frames: out}
}

func (s *sarifWriter) frameLocation(f *native.Frame, runtime native.Runtime) sarifLocation {
	location := sarifLocation{Logical: []sarifLogical{{FullyQualifiedName: frameName(f), Kind: "function"}}}
	if f.File != "" {
		file := source.Path(f, runtime)
		if f.InApp || isCleanup(f) {
			if found, ok := s.tree.Find(file); ok {
				file = found
			}
		}
		location.Physical = physical(file, f.Line)
	}
	return location
}

func dumpLocations(source string, line int) []sarifLocation {
	if source == "" {
		return nil
	}
	file, fileLine := outerFile(source, line)
	return []sarifLocation{{Physical: physical(filepath.ToSlash(file), fileLine), Message: sarifText(place(source, line))}}
}

func physical(file string, line int) sarifPhysical {
	var p sarifPhysical
	p.Artifact.URI = fileURI(file)
	p.Region.StartLine = max(line, 0)
	return p
}

// fileURI turns a path with forward slashes into a file URI if it is absolute, and a relative reference if not.
func fileURI(path string) string {
	switch {
	case len(path) > 2 && path[1] == ':' && path[2] == '/':
		return (&url.URL{Scheme: "file", Path: "/" + path}).String()
	case strings.HasPrefix(path, "/"):
		return (&url.URL{Scheme: "file", Path: path}).String()
	}
	return (&url.URL{Path: strings.TrimPrefix(path, "./")}).String()
}
