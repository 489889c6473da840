package engine

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/triage/triage/engine/internal/incident"
	"github.com/triage/triage/engine/internal/signature"
	"github.com/triage/triage/native"
)

// A Verdict says whether two dumps show one bug.
type Verdict string

// The verdicts.
const (
	VerdictSame      Verdict = "same bug"
	VerdictPossibly  Verdict = "possibly the same"
	VerdictDifferent Verdict = "different"
	VerdictTooLittle Verdict = "too little evidence"
)

// A Comparison is the outcome of [Diff].
type Comparison struct {
	Schema  int     `json:"schema"`
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason"`
	// Fields holds what either dump says of itself and of the walk compared.
	Fields []FieldPair `json:"fields"`
	// A and B are the walks compared.
	A *native.Walk `json:"a"`
	B *native.Walk `json:"b"`
}

// A FieldPair is one field's value in two dumps; "" where it is missing.
type FieldPair struct {
	Name string `json:"name"`
	A    string `json:"a"`
	B    string `json:"b"`
}

// Diff compares two dumps from [Engine.Read] by their failing walks or, where
// there is none, by a deadlocked or failed one.
func Diff(a, b *native.Dump) Comparison {
	c := Comparison{Schema: reportVersion, A: &a.Walks[subjectWalk(a)], B: &b.Walks[subjectWalk(b)]}
	c.Verdict, c.Reason = verdict(a, b, c.A, c.B)
	others := comparedFields(b, c.B)
	for i, field := range comparedFields(a, c.A) {
		if field.Value != "" || others[i].Value != "" {
			c.Fields = append(c.Fields, FieldPair{field.Name, field.Value, others[i].Value})
		}
	}
	return c
}

// subjectWalk returns the index of the walk that shows what went wrong.
func subjectWalk(d *native.Dump) int {
	if focus := d.Focus(); d.Walks[focus].Failing {
		return focus
	}
	return max(0, slices.IndexFunc(d.Walks, func(w native.Walk) bool { return signature.IsFailure(&w) && w.Fingerprint != "" }))
}

func verdict(a, b *native.Dump, x, y *native.Walk) (Verdict, string) {
	// Two lone stacks can be compared with each other, though neither says that it failed.
	areBare := len(a.Walks) == 1 && len(b.Walks) == 1 && !signature.IsFailure(x) && !signature.IsFailure(y)
	switch {
	case !areBare && (!signature.IsFailure(x) || !signature.IsFailure(y)):
		return VerdictTooLittle, "a snapshot with no failing, deadlocked or corrupt thread shows no bug to compare"
	case x.Fingerprint != "" && x.Fingerprint == y.Fingerprint && x.Variant != y.Variant && x.Variant != "" && y.Variant != "":
		return VerdictPossibly, "the signatures are equal, but the messages are of different variants"
	case x.Fingerprint != "" && x.Fingerprint == y.Fingerprint:
		return VerdictSame, "the signatures are equal"
	case x.Failing && y.Failing && isOneIncident(a, b):
		return VerdictSame, "both are reports of one process's failure"
	case x.Fingerprint == "" || y.Fingerprint == "":
		return VerdictTooLittle, "many unrelated bugs would have the signature " + strconv.Quote(thinOf(x, y).Signature)
	}
	if why := signature.WhyNear(x.Signature, y.Signature); why != "" {
		return VerdictPossibly, why
	}
	return VerdictDifferent, "the signatures differ in kind or in the place of failure"
}

func thinOf(x, y *native.Walk) *native.Walk {
	if x.Fingerprint == "" {
		return x
	}
	return y
}

func isOneIncident(a, b *native.Dump) bool {
	x, y := incident.Describe(a), incident.Describe(b)
	return x != nil && y != nil && x.Format != y.Format && x.OOM == y.OOM && x.Fatal == y.Fatal &&
		incident.Join([]incident.Report{x.With(a.Source, nil), y.With(b.Source, nil)})[1] == 0
}

func comparedFields(d *native.Dump, w *native.Walk) []Fact {
	root := w.RootCause()
	top := cmp.Or(w.Top(), &native.Frame{})
	return []Fact{
		{"signature", w.Signature}, {"fingerprint", w.Fingerprint}, {"variant", w.Variant},
		{"event", string(d.Event)}, {"symptom", string(d.Symptom)}, {"message", d.Message}, {"assertion", d.Assertion},
		{"root_cause", root.Type}, {"root_message", root.Message}, {"top", top.Function},
		{"signal", d.Signal}, {"fault_address", d.FaultAddress}, {"module", d.Module},
		{"vm_state", d.VMState}, {"vm_component", d.VMComponent}, {"vm_phase", d.VMPhase},
		{"compiling", d.Compiling}, {"compiled_method", d.CompiledMethod},
		{"thread", w.Thread}, {"result", w.Result.String()},
		{"format", string(d.Format)}, {"runtime", string(d.Runtime)}, {"version", d.Version}, {"os", d.OS}, {"arch", d.Arch},
	}
}
