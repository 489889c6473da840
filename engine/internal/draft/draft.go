// Package draft writes rules for users to start from: fixed examples, and a
// known-issue rule that is fitted to one real failure.
//
// draft.go chooses the clauses of the condition, frames.go those about the stack,
// and text.go spells globs and YAML. The fixed examples are in starter.
package draft

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/triage/triage/engine/internal/signature"
	"github.com/triage/triage/native"
)

// A Failure is a walk, and the signer that signed it.
type Failure struct {
	Dump   *native.Dump
	Walk   *native.Walk
	Signer *signature.Signer
}

// placeholder stands for the issue until the user has one.
const placeholder = "TODO"

// A drafter builds a condition and, beside it, the smallest input that meets it.
type drafter struct {
	Failure
	clauses []string
	example example
	walk    *native.Walk
	// makeMiss changes the example so that the most distinctive clause fails.
	makeMiss func()
}

// An example has the fields that the clauses look at.
type example struct {
	native.Dump
	// cause and subject are the attrs of a death with no stack.
	cause, subject string
}

func newDrafter(f Failure) *drafter {
	d := &drafter{Failure: f}
	d.example.Walks = make([]native.Walk, 1)
	d.walk = &d.example.Walks[0]
	return d
}

// Rule returns a rule file with one rule that matches the failure.
func Rule(f Failure, id, issue string) ([]byte, error) {
	d := newDrafter(f)
	d.kind()
	ofKind := len(d.clauses)
	d.frames()
	if d.walk.Deadlocked {
		d.partners(ofKind)
	}
	if f.Walk.Fingerprint == "" || d.makeMiss == nil {
		d.circumstances()
	}
	// A rule for a failure that a runner only counted would excuse any other.
	isUnnamed := signature.IsOfTest(f.Walk.Signature) && f.Dump.Test.Name == signature.UnnamedTest
	if d.makeMiss == nil || isUnnamed {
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
	fmt.Fprintf(&b, "    issue: %s\n", scalar(cmp.Or(issue, placeholder)))
	b.WriteString("    # Once a release of the runtime has the fix, name it: a match at or past it is a regression.\n    # fixed_in: 1.2.3\n")
	fmt.Fprintf(&b, "    when: |\n      %s\n", strings.Join(d.clauses, " &&\n      "))
	fmt.Fprintf(&b, "    message: %s\n", scalar(strings.ReplaceAll(summary(f.Walk.Signature), "{", `{{ "{" }}`)))
	b.WriteString("    tests:\n      - match:\n")
	writeExample(&b, &d.example)
	d.makeMiss()
	b.WriteString("      - no_match:\n")
	writeExample(&b, &d.example)
	return []byte(b.String()), nil
}

// summary is the signature down to its first frame.
func summary(signed string) string {
	head, _, _ := strings.Cut(signed, " < ")
	return valid(start(head, maxWords))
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
	d.clauses = append(d.clauses, fmt.Sprintf(format, args...))
}

// requireEqual requires a field to have its value, if it has one, and copies that to the example.
func requireEqual[T ~string](d *drafter, name string, value T, example *T) bool {
	if value == "" {
		return false
	}
	*example = T(valid(string(value)))
	if *example == value {
		d.require("%s == %q", name, value)
	} else {
		d.require("glob(%s, %q)", name, literalPattern(string(value)))
	}
	return true
}

// requireDistinctive is requireEqual for a field that sets the failure apart from others.
func (d *drafter) requireDistinctive(name, value string, example *string) {
	if requireEqual(d, name, value, example) {
		d.makeMiss = func() { *example = unlike(*example) }
	}
}

// requireWords requires a field's words, whatever the numbers among them.
func (d *drafter) requireWords(name, value string, example *string) {
	pattern := wordsPattern(value)
	if strings.Trim(pattern, "*?: ") == "" {
		return
	}
	*example = valid(start(value, 2*maxWords))
	d.require("glob(%s, %q)", name, pattern)
	d.makeMiss = func() { *example = "" }
}

// unlike returns the name that the no_match test has in place of the real one.
// Their lengths differ, as a name of invalid bytes is matched by its length alone.
func unlike(name string) string {
	const other = "some.Other.name"
	if utf8.RuneCountInString(name) == len(other) {
		return other + "s"
	}
	return other
}

// kind requires the sort of failure, leaving out what differs between the reports of one.
func (d *drafter) kind() {
	dump, w := d.Dump, d.Walk
	root := w.RootCause()
	// A process that stops itself is reported with one exception here and another there, or none.
	bySymptom := w.Failing && (dump.Symptom == native.SymptomFailFast || dump.Symptom == native.SymptomStackOverflow)
	switch {
	case signature.IsOfTest(w.Signature):
		// Many tests fail with one type and the same words.
		requireEqual(d, "dump.test.suite", dump.Test.Suite, &d.example.Test.Suite)
		d.requireDistinctive("dump.test.name", dump.Test.Name, &d.example.Test.Name)
	case root.Type != "" && !bySymptom:
		requireEqual(d, "root_cause.type", root.Type, &d.walk.Exception.Type)
	case w.Failing:
		d.require("failing")
		d.walk.Failing = true
		d.event()
	case w.Deadlocked:
		d.require("deadlocked")
		d.walk.Deadlocked = true
	case w.Result != native.ResultNone:
		d.require("result == %s", w.Result)
		d.walk.Result = w.Result
	default:
		requireEqual(d, "state", w.State, &d.walk.State)
	}
}

func (d *drafter) event() {
	switch dump := d.Dump; {
	case dump.Symptom != "" && dump.Symptom != native.SymptomUnhandled:
		requireEqual(d, "dump.symptom", dump.Symptom, &d.example.Symptom)
		if dump.Symptom == native.SymptomNativeMemory {
			d.makeMiss = func() { d.example.Symptom = "" }
		}
	case dump.Assertion != "":
		d.requireWords("dump.assertion", dump.Assertion, &d.example.Assertion)
	case dump.Event == native.EventAssertion && dump.Message != "":
		d.requireWords("dump.message", dump.Message, &d.example.Message)
	case !requireEqual(d, "dump.signal", dump.Signal, &d.example.Signal):
		requireEqual(d, "dump.event", dump.Event, &d.example.Event)
	}
	if d.Dump.Format == native.FormatProcessExit {
		d.requireWords(`dump.attrs["cause"]`, d.Dump.Attrs["cause"], &d.example.cause)
		d.requireWords(`dump.attrs["subject"]`, d.Dump.Attrs["subject"], &d.example.subject)
	}
	if strings.Contains(d.Walk.Signature, "+0x") {
		// The faulting frame has no name, and its offset changes with each build.
		requireEqual(d, "dump.module", d.Dump.Module, &d.example.Module)
	}
	d.requireDistinctive("dump.compiled_method", d.Dump.CompiledMethod, &d.example.CompiledMethod)
}

// partners widens the clauses from first on to the other threads of a deadlock,
// which would otherwise each stay a new finding.
func (d *drafter) partners(first int) {
	indented := func(clauses []string) string {
		return strings.ReplaceAll(strings.Join(clauses, " &&\n      "), "\n", "\n  ")
	}
	sides := []string{indented(d.clauses[first:])}
	for i := range d.Dump.Walks {
		w := &d.Dump.Walks[i]
		if !w.Deadlocked || w.Signature != d.Walk.Signature {
			continue
		}
		partner := newDrafter(Failure{d.Dump, w, d.Signer})
		partner.frames()
		if side := indented(partner.clauses); side != "" && !slices.Contains(sides, side) && len(sides) < maxSides {
			sides = append(sides, side)
		}
	}
	if len(sides) > 1 && sides[0] != "" {
		d.clauses = append(d.clauses[:first], "(\n        "+strings.Join(sides, "\n        ||\n        ")+"\n      )")
	}
}

// maxSides bounds how many different stacks of one deadlock a rule names.
const maxSides = 100

// circumstances requires whatever else the report offers, for want of anything better.
func (d *drafter) circumstances() {
	dump, has := d.Dump, func(name string) bool {
		return slices.ContainsFunc(d.clauses, func(clause string) bool { return strings.Contains(clause, name) })
	}
	if root := d.Walk.RootCause(); has("root_cause.type") {
		d.requireWords("root_cause.message", root.Message, &d.walk.Exception.Message)
		if d.makeMiss == nil {
			d.makeMiss = func() { d.walk.Exception.Type = unlike(d.walk.Exception.Type) }
		}
		return
	}
	d.requireWords("reason", d.Walk.Reason, &d.walk.Reason)
	if !d.Walk.Failing {
		return
	}
	if !has("dump.assertion") {
		d.requireWords("dump.assertion", dump.Assertion, &d.example.Assertion)
	}
	if !has("dump.message") && dump.Assertion == "" && dump.Signal == "" {
		d.requireWords("dump.message", dump.Message, &d.example.Message)
	}
	if !has("dump.module") {
		d.requireDistinctive("dump.module", dump.Module, &d.example.Module)
	}
	d.requireDistinctive("dump.vm_state", dump.VMState, &d.example.VMState)
	d.requireDistinctive("dump.compiling", dump.Compiling, &d.example.Compiling)
}
