// Package draft writes rules for users to start from: fixed examples, and a
// known-issue rule that is fitted to one real failure.
package draft

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/triage/triage/engine/internal/signature"
	"github.com/triage/triage/native"
)

// A Failure is a signed walk, and what its signature made of each frame.
type Failure struct {
	Dump    *native.Dump
	Walk    *native.Walk
	Choices []signature.Choice
}

// Placeholder stands for the issue until the user has one.
const Placeholder = "TODO"

// A drafter builds a condition and, beside it, the smallest input that meets it.
type drafter struct {
	Failure
	tests []string
	// example has the fields that the tests look at.
	example native.Dump
	walk    *native.Walk
	// spoil changes the example so that the most telling test fails.
	spoil func()
}

// Rule returns a rule file with one rule that matches the failure.
func Rule(f Failure, id, issue string) ([]byte, error) {
	d := &drafter{Failure: f, example: native.Dump{Walks: make([]native.Walk, 1)}}
	d.walk = &d.example.Walks[0]
	d.kind()
	d.frames()
	if f.Walk.Fingerprint == "" || d.spoil == nil {
		d.circumstances()
	}
	if d.spoil == nil {
		return nil, errors.New("the report says too little to tell this failure from others; try another of the process's files, such as its javacore or system dump")
	}
	var b strings.Builder
	b.WriteString("version: 1\nrules:\n")
	if f.Walk.Fingerprint == "" {
		b.WriteString("  # The report gives little to go by, so unrelated bugs may match this rule too. Narrow it if you can.\n")
	}
	fmt.Fprintf(&b, "  - id: %s\n    severity: error\n", scalar(id))
	if issue == "" {
		b.WriteString("    # Put the issue's address here. A rule with an issue marks what it matches as known.\n")
	}
	fmt.Fprintf(&b, "    issue: %s\n", scalar(cmp.Or(issue, Placeholder)))
	b.WriteString("    # Once a release of the runtime has the fix, name it: a match at or past it is a regression.\n    # fixed_in: 1.2.3\n")
	fmt.Fprintf(&b, "    when: |\n      %s\n", strings.Join(d.tests, " &&\n      "))
	fmt.Fprintf(&b, "    message: %s\n", scalar(strings.ReplaceAll(summary(f.Walk.Signature), "{", `{{ "{" }}`)))
	b.WriteString("    tests:\n      - match:\n")
	writeExample(&b, &d.example)
	d.spoil()
	b.WriteString("      - no_match:\n")
	writeExample(&b, &d.example)
	return []byte(b.String()), nil
}

// summary is the signature down to its first frame.
func summary(signed string) string {
	head, _, _ := strings.Cut(signed, " < ")
	return strings.ToValidUTF8(head[:min(len(head), 200)], "")
}

// ID returns a name for the failure's rule, such as "null-pointer-exception-in-cart-add".
func ID(f Failure) string {
	const longest = 30
	slug := func(name string, parts int) string {
		if all := strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == ':' }); len(all) > parts && !strings.Contains(name, " ") {
			name = strings.Join(all[len(all)-parts:], " ")
		}
		var spaced strings.Builder
		for i := range len(name) {
			c := name[i]
			if isUpper := 'A' <= c && c <= 'Z'; isUpper && i > 0 && 'a' <= name[i-1] && name[i-1] <= 'z' {
				spaced.WriteByte(' ')
			} else if !isUpper && (c < 'a' || c > 'z') && (c < '0' || c > '9') {
				c = ' '
			}
			spaced.WriteByte(c)
		}
		text := ""
		for word := range strings.FieldsSeq(strings.ToLower(spaced.String())) {
			if text != "" && len(text)+len(word) >= longest {
				break
			}
			text += "-" + word[:min(len(word), longest)]
		}
		return strings.TrimPrefix(text, "-")
	}
	head, frame, _ := strings.Cut(summary(f.Walk.Signature), " @ ")
	id := cmp.Or(slug(head, 1), "failure")
	if place := slug(frame, 2); place != "" {
		id += "-in-" + place
	}
	return id
}

func (d *drafter) require(format string, args ...any) {
	d.tests = append(d.tests, fmt.Sprintf(format, args...))
}

// equal requires a field to have its value, if it has one, and copies that to the example.
func equal[T ~string](d *drafter, name string, value T, example *T) bool {
	if value == "" {
		return false
	}
	if *example = T(valid(string(value))); *example == value {
		d.require("%s == %q", name, value)
	} else {
		d.require("glob(%s, %q)", name, literalPattern(string(value)))
	}
	return true
}

// telling is equal for a field that sets the failure apart from others.
func (d *drafter) telling(name, value string, example *string) {
	if equal(d, name, value, example) {
		d.spoil = func() { *example = other }
	}
}

// similar requires a field's words, whatever the numbers among them.
func (d *drafter) similar(name, value string, example *string) {
	pattern := wordsPattern(value)
	if strings.Trim(pattern, "*: ") == "" {
		return
	}
	*example = valid(value[:min(len(value), 4*maxWords)])
	d.require("glob(%s, %q)", name, pattern)
	d.spoil = func() { *example = "" }
}

// other is the name that the no_match test has in place of the real one.
const other = "some.Other.name"

// kind requires the sort of failure, leaving out what differs between the reports of one.
func (d *drafter) kind() {
	dump, w := d.Dump, d.Walk
	root := w.RootCause()
	switch {
	case w.Failing && root.Type == "":
		d.require("failing")
		d.walk.Failing = true
	case w.Failing || root.Type != "":
	case w.Deadlocked:
		d.require("deadlocked")
		d.walk.Deadlocked = true
	case w.Result != native.ResultNone:
		d.require("result == %s", w.Result)
		d.walk.Result = w.Result
	default:
		equal(d, "state", w.State, &d.walk.State)
	}
	equal(d, "root_cause.type", root.Type, &d.walk.Exception.Type)
	if !w.Failing || root.Type != "" {
		return
	}
	switch {
	case dump.Symptom != "" && dump.Symptom != native.SymptomUnhandled:
		equal(d, "dump.symptom", dump.Symptom, &d.example.Symptom)
		if dump.Symptom == native.SymptomNativeMemory {
			d.spoil = func() { d.example.Symptom = "" }
		}
	case dump.Assertion != "":
		d.similar("dump.assertion", dump.Assertion, &d.example.Assertion)
	case dump.Event == native.EventAssertion && dump.Message != "":
		d.similar("dump.message", dump.Message, &d.example.Message)
	case !equal(d, "dump.signal", dump.Signal, &d.example.Signal):
		equal(d, "dump.event", dump.Event, &d.example.Event)
	}
	d.telling("dump.compiled_method", dump.CompiledMethod, &d.example.CompiledMethod)
}

// circumstances requires whatever else the report offers, for want of anything better.
func (d *drafter) circumstances() {
	dump, has := d.Dump, func(name string) bool {
		return slices.ContainsFunc(d.tests, func(test string) bool { return strings.Contains(test, name) })
	}
	if root := d.Walk.RootCause(); root.Type != "" {
		d.similar("root_cause.message", root.Message, &d.walk.Exception.Message)
		if d.spoil == nil {
			d.spoil = func() { d.walk.Exception.Type = other }
		}
		return
	}
	d.similar("reason", d.Walk.Reason, &d.walk.Reason)
	if !d.Walk.Failing {
		return
	}
	if !has("dump.assertion") {
		d.similar("dump.assertion", dump.Assertion, &d.example.Assertion)
	}
	if !has("dump.message") && dump.Assertion == "" && dump.Signal == "" {
		d.similar("dump.message", dump.Message, &d.example.Message)
	}
	d.telling("dump.module", dump.Module, &d.example.Module)
	d.telling("dump.vm_state", dump.VMState, &d.example.VMState)
	d.telling("dump.compiling", dump.Compiling, &d.example.Compiling)
}

// frames requires the frames that the signature kept, in order, with the first at its place.
func (d *drafter) frames() {
	isKept := map[*native.Frame]bool{}
	for _, choice := range d.Choices {
		isKept[choice.Frame] = choice.Kept && choice.Frame.Function != ""
	}
	keptOf := func(frames []native.Frame) (kept []int) {
		for i := range frames {
			if isKept[&frames[i]] {
				kept = append(kept, i)
			}
		}
		return kept
	}
	w := d.Walk
	root := w.RootCause().Frames
	for i := len(w.Causes) - 1; i >= 0; i-- {
		frames := w.Frames
		if i > 0 {
			frames = w.Causes[i-1].Frames
		}
		if kept := keptOf(frames); kept != nil {
			// The application's frames are in a wrapper, as when a pool thread threw.
			d.walk.Causes = []native.Cause{{Type: d.walk.Exception.Type}}
			d.walk.Exception.Type = valid(w.Exception.Type)
			if i == 0 {
				d.inOrder("frames", frames, kept, &d.walk.Frames)
			} else {
				d.walk.Causes = slices.Insert(d.walk.Causes, 0, native.Cause{Type: valid(w.Causes[i-1].Type)})
				d.inOrder(".frames", frames, kept, &d.walk.Causes[0].Frames)
				d.tests[len(d.tests)-1] = "any(causes, " + d.tests[len(d.tests)-1] + ")"
			}
			if kept := keptOf(root); kept != nil {
				d.inOrder("root_cause.frames", root, kept, &d.walk.Causes[len(d.walk.Causes)-1].Frames)
			}
			return
		}
	}
	list, kept := "frames", keptOf(root)
	if w.RootCause().Type != "" || len(w.Causes) > 0 {
		list = "root_cause.frames"
	}
	switch {
	case kept == nil:
	case strings.HasPrefix(w.Signature, "stack overflow"):
		d.cycle(list, root, kept)
	default:
		d.anchor(list, root, kept[0])
		d.inOrder(list, root, kept, &d.walk.Frames)
	}
}

// anchor keeps the rule from a different failure further up the same stack.
func (d *drafter) anchor(list string, frames []native.Frame, first int) {
	above := 0
	for _, f := range frames[:first] {
		if !f.Hidden {
			above++
		}
	}
	f := &frames[first]
	pattern := namePattern(f.Function)
	switch isFirstOwn := f.InApp && !slices.ContainsFunc(frames[:first], func(f native.Frame) bool { return f.InApp && !f.Hidden }); {
	case f.Hidden:
	case isFirstOwn && pattern == f.Function:
		d.require("first_app_frame(%s).function == %q", list, f.Function)
	case isFirstOwn:
		d.require("glob(first_app_frame(%s).function, %q)", list, pattern)
	default:
		// Another build may inline less, or show more of its own frames.
		const slack = 3
		d.require("has_frame(top_frames(%s, %d), %q)", list, above+slack, pattern)
	}
}

func (d *drafter) inOrder(list string, frames []native.Frame, kept []int, example *[]native.Frame) {
	patterns := make([]string, len(kept))
	for i, at := range kept {
		patterns[i] = strconv.Quote(namePattern(frames[at].Function))
		*example = append(*example, exampleFrame(&frames[at]))
	}
	switch anchored := len(d.tests) > 0 && strings.Contains(d.tests[len(d.tests)-1], "("+list); {
	case len(kept) > 1:
		d.require("in_order(%s,\n        %s)", list, strings.Join(patterns, ",\n        "))
	case !anchored:
		d.require("has_frame(%s, %s)", list, patterns[0])
	}
	d.spoil = func() { (*example)[0].Function = other }
}

// cycle requires each frame of a recursion, since the stack may run out at any of them.
func (d *drafter) cycle(list string, frames []native.Frame, kept []int) {
	const most = 8
	seen := map[string]bool{}
	for _, at := range kept {
		if pattern := namePattern(frames[at].Function); !seen[pattern] && len(seen) < most {
			seen[pattern] = true
			d.require("has_frame(%s, %q)", list, pattern)
			d.walk.Frames = append(d.walk.Frames, exampleFrame(&frames[at]))
		}
	}
	d.spoil = func() { d.walk.Frames[0].Function = other }
}

func exampleFrame(f *native.Frame) native.Frame {
	example := native.Frame{Function: valid(f.Function), Kind: f.Kind}
	if f.Kind == native.KindNative {
		example.Module = valid(f.Module)
	}
	return example
}

// valid replaces the bytes that neither YAML nor a condition can spell.
func valid(text string) string { return strings.ToValidUTF8(text, string(utf8.RuneError)) }
