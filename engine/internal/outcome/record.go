// Package outcome holds what passes between the stages of a run. The judge reduces
// each dump to a [Record] of [Finding] values, the tally gathers those into [Group]
// values, and scripts see them all as a [Batch].
//
// Shards store records as JSON, so the keys here are a released format.
package outcome

import (
	"github.com/triage/triage/engine/internal/incident"
	"github.com/triage/triage/engine/internal/snapshot"
	"github.com/triage/triage/native"
)

// A Record is all that a report needs of one dump, or of one failure to read
// one. A run and a merge both tally records in input order, which is why they
// give the same report.
type Record struct {
	// File is the input's position in the whole run's list; -1 for a path that gave none.
	File   int    `json:"file"`
	Source string `json:"source,omitzero"`
	Line   int    `json:"line,omitzero"`
	// Identity is set for a history, which knows by it a dump that it has had before.
	Identity uint64 `json:"identity,string,omitzero"`

	Facts Facts `json:"facts,omitzero"`
	// Process is set if other files may report the same failure.
	Process  *incident.Report   `json:"process,omitzero"`
	Findings []Finding          `json:"hits,omitempty"`
	Snapshot *snapshot.Snapshot `json:"snapshot,omitzero"`
	Waits    []Wait             `json:"waits,omitempty"`
	// Stacks is for the flame graph, which must wait for incidents if there is a Process.
	Stacks []StackCount `json:"stacks,omitempty"`
	Errors []Error      `json:"failures,omitempty"`
	// NeedsSymbols says that a rule looked for FINALLY where the input could not show it.
	NeedsSymbols bool `json:"blind,omitzero"`

	// Dump and Printed, what scripts printed, are there only on the way to the tally.
	Dump    *native.Dump `json:"-"`
	Printed []string     `json:"-"`
}

// IsEmpty reports whether the record adds nothing to a report but to its totals.
func (r *Record) IsEmpty() bool {
	return len(r.Findings) == 0 && r.Process == nil && r.Snapshot == nil && len(r.Waits) == 0 && len(r.Errors) == 0 && !r.NeedsSymbols
}

// Facts are what the members of a group may have in common.
type Facts struct {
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

// FactsOf returns a dump's facts.
func FactsOf(d *native.Dump) Facts {
	return Facts{
		Runtime: string(d.Runtime), Version: d.Version, OS: d.OS, Arch: d.Arch, Signal: d.Signal, Module: d.Module,
		VMComponent: d.VMComponent, VMPhase: d.VMPhase, Compiling: d.Compiling, GCPolicy: d.Attrs["gc_policy"], Time: d.Time,
	}
}

// FactNames names the values of [Facts.Values]. Time is no trait of a bug.
var FactNames = [...]string{"runtime", "version", "os", "arch", "signal", "module", "vm_component", "vm_phase", "compiling", "gc_policy"}

// Values returns the facts that sightings are compared by.
func (f *Facts) Values() [len(FactNames)]string {
	return [...]string{f.Runtime, f.Version, f.OS, f.Arch, f.Signal, f.Module, f.VMComponent, f.VMPhase, f.Compiling, f.GCPolicy}
}

// A Wait is one thread's wait for a lock that another holds.
type Wait struct {
	Thread     string `json:"thread"`
	Lock       string `json:"lock,omitzero"`
	BlockedBy  string `json:"blocked_by"`
	Deadlocked bool   `json:"deadlocked,omitzero"`
	// ID and BlockedByID tell namesakes apart.
	ID          string `json:"id,omitzero"`
	BlockedByID string `json:"blocked_by_id,omitzero"`
}

// A StackCount is one distinct stack. Path holds the numbers of its functions as varints, outermost first.
type StackCount struct {
	Path  []byte `json:"path"`
	Walks int    `json:"walks"`
}

// A Problem is an input that could not be read, or a rule or script that failed to run.
type Problem struct {
	Source  string `json:"source,omitzero"`
	Line    int    `json:"line,omitzero"`
	Message string `json:"message"`
}

// An Error is a problem with what caused it, so that a flood of one kind can be cut short.
type Error struct {
	Problem Problem `json:"problem"`
	// Culprit is the rule, script or input that failed.
	Culprit string `json:"culprit"`
	// Overruns is how much it counts towards dropping a script.
	Overruns int `json:"-"`
}

// An Origin is a rule or a script. Findings name theirs by its place in the order of loading.
type Origin struct {
	// ID is a rule's id or a script's file name.
	ID      string `json:"id"`
	Bundled bool   `json:"bundled,omitzero"`
	Issue   string `json:"issue,omitzero"`
	Off     bool   `json:"off,omitzero"`
	// NeedsRelease is set for a rule with fixed_in_release.
	NeedsRelease bool `json:"needs_release,omitzero"`
	// Summarizer is set for a script that defines summarize. That hook needs the
	// whole batch, so a shard only notes where the script is, and the merge runs it.
	Summarizer *ScriptFile `json:"summarizer,omitzero"`
	// Renderer is the same for triage_render.
	Renderer *ScriptFile `json:"renderer,omitzero"`
}

// A ScriptFile is where to find a script again, and how to know that it is the same.
type ScriptFile struct {
	Root   string `json:"root,omitzero"`
	Name   string `json:"name"`
	Digest string `json:"digest"`
	// Loaded is a digest of the files that the script loads and reads.
	Loaded string `json:"loaded,omitzero"`
}

// NeedsFindings tells the users' summarize hooks from the bundled ones, which read only the snapshots.
func (o Origin) NeedsFindings() bool { return o.Summarizer != nil && !o.Bundled }
