package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/triage/triage/engine/internal/judge"
	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/engine/internal/shard"
	"github.com/triage/triage/engine/internal/signature"
	"github.com/triage/triage/engine/internal/tally"
	"github.com/triage/triage/rules"
	"github.com/triage/triage/rules/packs"
)

const maxShardSize = 4 << 30

// A Shard is the part of a run that one of several machines did. Its JSON form
// is for [Engine.Merge] alone.
type Shard struct{ state *shard.Shard }

// MarshalJSON returns the shard's records.
func (s *Shard) MarshalJSON() ([]byte, error) { return s.state.Encode() }

// Shards is a complete set of one run's shards.
type Shards struct{ states []*shard.Shard }

// LoadShards reads the JSON reports of all shards of one run, in any order.
// A shard that is missing, doubled or of another run is an error.
func LoadShards(paths []string) (*Shards, error) {
	var errs []error
	var first *shard.Shard
	var firstPath string
	pathOf, states := map[int]string{}, map[int]*shard.Shard{}
	for _, path := range paths {
		s, err := loadShard(path)
		if err == nil && first == nil {
			first, firstPath = s, path
		}
		mismatch := func(format string, args ...any) {
			errs = append(errs, Problem{Source: path, Message: fmt.Sprintf(format, args...)})
		}
		switch {
		case err != nil:
			errs = append(errs, err)
		case s.Count != first.Count:
			mismatch("is one of %d shards, but %s is one of %d", s.Count, firstPath, first.Count)
		case states[s.Index] != nil:
			mismatch("shard %d/%d is given twice, here and as %s", s.Index, s.Count, pathOf[s.Index])
		case s.Inputs != first.Inputs:
			mismatch("was given other files than %s; every shard must be given the same paths, holding the same files", firstPath)
		case s.Rules != first.Rules || s.Release != first.Release || len(s.Origins) != len(first.Origins):
			mismatch("was run with other rules or settings than %s, or by another release", firstPath)
		default:
			pathOf[s.Index], states[s.Index] = path, s
		}
	}
	if len(errs) > 0 || first == nil {
		return nil, cmp.Or(errors.Join(errs...), errors.New("there is no shard to merge"))
	}
	if len(states) < first.Count {
		return nil, missingShards(states, first.Count)
	}
	return &Shards{slices.SortedFunc(maps.Values(states), func(a, b *shard.Shard) int { return a.Index - b.Index })}, nil
}

func missingShards(states map[int]*shard.Shard, count int) error {
	const listed = 20
	var missing []string
	for i := 1; i <= count && len(missing) < listed; i++ {
		if states[i] == nil {
			missing = append(missing, strconv.Itoa(i)+"/"+strconv.Itoa(count))
		}
	}
	return fmt.Errorf("%d of %d shards missing: %s", count-len(states), count, strings.Join(missing, ", "))
}

func loadShard(path string) (*shard.Shard, error) {
	data, err := readFileAtMost(path, maxShardSize)
	if err != nil {
		return nil, err
	}
	s, err := shard.Decode(data)
	if err != nil {
		return nil, jsonProblem(path, data, "a shard's report", err)
	}
	return s, nil
}

// FailOn returns the gate that the shards were run with.
func (s *Shards) FailOn() rules.Severity { return s.states[0].Totals.FailOn }

// Merge gives the report that one run over all the shards' inputs would have.
// It uses the shards' rules and settings and not the engine's, and their
// baseline and release if o has none. The engine's Params win over theirs. summarize and
// triage_render are run now, so their scripts must be where the shards found them.
func (e *Engine) Merge(ctx context.Context, shards *Shards, o RunOptions) (*Report, error) {
	if o.Shards != 0 {
		return nil, errors.New("a merge cannot be split into shards")
	}
	first := shards.states[0]
	o.Release = cmp.Or(o.Release, first.Release)
	if o.Release != first.Release && slices.ContainsFunc(first.Origins, func(o outcome.Origin) bool { return o.NeedsRelease }) {
		return nil, fmt.Errorf("the shards apply fixed_in_release, so they must be run with the release %q too", o.Release)
	}
	signer, err := signature.New(first.App, first.Skip)
	if err != nil {
		return nil, err
	}
	signer.Secrets = e.secrets
	settings := first.Settings
	settings.Params = map[string]string{}
	maps.Copy(settings.Params, first.Params)
	maps.Copy(settings.Params, e.options.Params)
	j, err := judge.Resume(e.host.Lib, first.Origins, judge.Options{Settings: settings, Signer: signer, Timed: o.Health, Release: o.Release}, o.Render, findScript)
	if err != nil {
		return nil, err
	}
	r, err := e.newRun(ctx, j, o, first.Baseline)
	if err != nil {
		return nil, err
	}
	defer r.close()
	var parts []*tally.Part
	for _, s := range shards.states {
		parts = append(parts, &s.Part)
		r.shardNanoseconds = append(r.shardNanoseconds, s.Nanoseconds)
	}
	if err := r.tally.Merge(parts); err != nil {
		return nil, err
	}
	return r.finish(ctx)
}

func findScript(o outcome.Origin, stored *outcome.ScriptFile) (judge.File, error) {
	file := judge.File{Tree: packs.FS, Name: stored.Name, Display: o.ID}
	if !o.Bundled {
		file.Tree = os.DirFS(stored.Root)
	}
	// A later release's bundled script may finish an earlier one's shards.
	if err := readRuleFile(&file); err != nil || !o.Bundled && judge.Digest(file.Text) != stored.Digest {
		return file, Problem{Source: o.ID, Message: "the shards left this script's summarize or triage_render to the merge, " +
			"but it is missing or has changed; merge in a checkout like theirs"}
	}
	return file, nil
}
