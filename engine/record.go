package engine

import (
	"slices"

	"github.com/triage/triage/engine/internal/flame"
	"github.com/triage/triage/engine/internal/incident"
	"github.com/triage/triage/engine/internal/signature"
	"github.com/triage/triage/native"
	"github.com/triage/triage/rules"
)

// A record is all that a report needs of one dump, or of one failure to read
// one. A run and a merge both tally records in input order, which is why they
// give the same report; a shard stores its records as JSON.
type record struct {
	// File is the input's position in the whole run's list; -1 for a path that gave none.
	File   int    `json:"file"`
	Source string `json:"source,omitzero"`
	Line   int    `json:"line,omitzero"`

	Facts facts `json:"facts,omitzero"`
	// Process is set if other files may report the same failure.
	Process  *incident.Report `json:"process,omitzero"`
	Hits     []hit            `json:"hits,omitempty"`
	Snapshot *snapshot        `json:"snapshot,omitzero"`
	Waits    []Wait           `json:"waits,omitempty"`
	// Stacks is for the flame graph, which must wait for incidents if there is a Process.
	Stacks   []flame.Row `json:"stacks,omitempty"`
	Failures []failure   `json:"failures,omitempty"`
	// Blind says that a rule looked for FINALLY where the input could not show it.
	Blind bool `json:"blind,omitzero"`

	// dump is there only on the way from the reader to the tally.
	dump *native.Dump
}

// facts are what the members of a group may have in common.
type facts struct {
	Runtime     string `json:"runtime,omitzero"`
	Version     string `json:"version,omitzero"`
	OS          string `json:"os,omitzero"`
	Arch        string `json:"arch,omitzero"`
	Signal      string `json:"signal,omitzero"`
	Module      string `json:"module,omitzero"`
	VMComponent string `json:"vm_component,omitzero"`
	VMPhase     string `json:"vm_phase,omitzero"`
	Compiling   string `json:"compiling,omitzero"`
	GCPolicy    string `json:"gc_policy,omitzero"`
	Time        string `json:"time,omitzero"`
}

func factsOf(d *native.Dump) facts {
	return facts{
		Runtime: string(d.Runtime), Version: d.Version, OS: d.OS, Arch: d.Arch, Signal: d.Signal, Module: d.Module,
		VMComponent: d.VMComponent, VMPhase: d.VMPhase, Compiling: d.Compiling, GCPolicy: d.Attrs["gc_policy"], Time: d.Time,
	}
}

// factNames names the values of facts.values. Time is no trait of a bug.
var factNames = [...]string{"runtime", "version", "os", "arch", "signal", "module", "vm_component", "vm_phase", "compiling", "gc_policy"}

func (f *facts) values() [len(factNames)]string {
	return [...]string{f.Runtime, f.Version, f.OS, f.Arch, f.Signal, f.Module, f.VMComponent, f.VMPhase, f.Compiling, f.GCPolicy}
}

// A hit is a finding before incidents and the baseline have had their say.
type hit struct {
	Rule     string         `json:"rule"`
	Severity rules.Severity `json:"severity"`
	Message  string         `json:"message"`
	Advice   string         `json:"advice,omitzero"`
	// Origin is the position of its rule or script among the engine's.
	Origin int `json:"origin"`
	// Walk is the walk's index, or that of the dump's focus for a finding on the dump as a whole.
	Walk        int    `json:"walk"`
	Thread      string `json:"thread,omitzero"`
	Signature   string `json:"signature"`
	Fingerprint string `json:"fingerprint"`
	Role        role   `json:"role,omitzero"`
	Regrouped   bool   `json:"regrouped,omitzero"`
	HasLines    bool   `json:"has_lines,omitzero"`
	// Claim is what the hit's own rule says of it, and Verdict what all rules on its walk say.
	Claim   claim `json:"claim,omitzero"`
	Verdict claim `json:"verdict,omitzero"`
	// Example is set in a shard, on the hits whose examples it kept.
	Example *native.Dump `json:"example,omitzero"`
}

// A role says what a hit's walk is to its dump.
type role uint8

const (
	// roleBystander is a walk with nothing wrong, but for what the rule saw in it.
	roleBystander role = iota
	// roleFailure is a failed or deadlocked walk.
	roleFailure
	// roleEvent is the walk that the dump was made for.
	roleEvent
)

// A claim ties a failure to a known issue. The zero value is none.
type claim struct {
	Issue      string `json:"issue"`
	Regression bool   `json:"regression,omitzero"`
}

// or returns the claim that prevails: a regression must not hide behind another issue.
func (c claim) or(other claim) claim {
	if c.Issue == "" || other.Regression && !c.Regression {
		return other
	}
	return c
}

// A failure is a Problem, with what caused it, so that a flood of one kind can be cut short.
type failure struct {
	Problem Problem `json:"problem"`
	// Culprit is the rule, script or input that failed.
	Culprit string `json:"culprit"`
}

// signatures lists those of the record's hits that are evidence.
func (r *record) signatures() []string {
	var signatures []string
	for _, h := range r.Hits {
		if h.Role != roleBystander && !signature.IsOnce(h.Fingerprint) {
			signatures = append(signatures, h.Signature)
		}
	}
	return slices.Compact(signatures)
}
