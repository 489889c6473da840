package judge

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/engine/internal/script"
)

// New returns a judge with the packs' rules and scripts. The users' pack comes first.
func New(packs []*Pack, o Options) *Judge {
	j := newJudge(o)
	j.packs = packs
	for _, p := range packs {
		needFinally := &j.ownNeedFinally
		if p.Bundled {
			needFinally = &j.bundledNeedFinally
		}
		for _, rule := range p.Rules.Rules() {
			off := j.isOff(rule.ID, p.Bundled)
			j.addOrigin(outcome.Origin{ID: rule.ID, Bundled: p.Bundled, Issue: rule.Issue, Off: off, NeedsRelease: rule.FixedInRelease != ""})
			*needFinally = *needFinally || !off && rule.UsesFinally
		}
		for _, s := range p.Scripts {
			origin := outcome.Origin{ID: s.File.Display, Bundled: p.Bundled}
			file := &outcome.ScriptFile{Root: s.File.Root, Name: s.File.Name, Digest: Digest(s.File.Text), Loaded: s.Loaded}
			if s.Summarizes() {
				origin.Summarizer = file
			}
			if s.Renders() {
				origin.Renderer = file
			}
			j.scripts = append(j.scripts, runningScript{s, new(standing), len(j.origins)})
			j.addOrigin(origin)
			*needFinally = *needFinally || s.Mentions("FINALLY")
		}
	}
	return j
}

// Resume returns a judge for the end of the run whose shards had those origins: it
// can summarize and, if asked to, render. It takes each script's file from find.
func Resume(lib *builtins.Library, origins []outcome.Origin, o Options, render bool, find func(outcome.Origin, *outcome.ScriptFile) (File, error)) (*Judge, error) {
	j := newJudge(o)
	var errs []error
	for i, origin := range origins {
		j.addOrigin(origin)
		stored := origin.Summarizer
		if render && stored == nil {
			stored = origin.Renderer
		}
		if stored == nil {
			continue
		}
		file, err := find(origin, stored)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		s, loadErrs := script.Load(o.Host(lib), file.Tree, file.Name, file.Display)
		errs = append(errs, loadErrs...)
		if s != nil && !origin.Bundled && stored.Loaded != "" && s.Loaded != stored.Loaded {
			errs = append(errs, fmt.Errorf("%s: a file that the script loads or reads is not as the shards had it; merge in a checkout like theirs", origin.ID))
		}
		j.scripts = append(j.scripts, runningScript{Script{s, file}, new(standing), i})
	}
	return j, errors.Join(errs...)
}

// Host returns what rules and scripts are loaded against.
func (s Settings) Host(lib *builtins.Library) script.Host {
	return script.Host{Lib: lib.WithParams(s.Params), Libraries: s.Libraries}
}

func newJudge(o Options) *Judge {
	return &Judge{options: o, ownIDs: map[string]bool{}}
}

func (j *Judge) addOrigin(o outcome.Origin) {
	j.origins = append(j.origins, o)
	if !o.Bundled {
		j.ownIDs[o.ID] = true
	}
	if j.options.Timed {
		j.clocks = append(j.clocks, atomic.Int64{})
	}
}

func (j *Judge) isOff(id string, bundled bool) bool {
	return bundled && j.ownIDs[id] || slices.Contains(j.options.Disable, id)
}

// Origins lists the rules and scripts in the order of loading.
func (j *Judge) Origins() []outcome.Origin { return j.origins }

// UnknownIDs warns of settings for rules that do not exist. Without the bundled
// rules it cannot tell, and a script's ids are known only from its text.
func (j *Judge) UnknownIDs() []string {
	if !slices.ContainsFunc(j.packs, func(p *Pack) bool { return p.Bundled }) {
		return nil
	}
	ids := []string{string(outcome.Rising), string(outcome.Returned)}
	var warnings []string
	for _, origin := range j.origins {
		ids = append(ids, origin.ID)
	}
	for _, id := range slices.Concat(j.options.Disable, slices.Sorted(maps.Keys(j.options.Severity))) {
		inScript := slices.ContainsFunc(j.packs, func(p *Pack) bool {
			return slices.ContainsFunc(p.Scripts, func(s Script) bool { return s.Mentions(id) })
		})
		if inScript || slices.Contains(ids, id) {
			continue
		}
		warning := fmt.Sprintf("there is no rule %q to turn off or change", id)
		if near := builtins.Suggest(id, ids); near != "" {
			warning += fmt.Sprintf("; did you mean %q?", near)
		}
		warnings = append(warnings, warning)
	}
	return warnings
}
