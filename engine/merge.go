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

	"github.com/go-json-experiment/json"

	"github.com/triage/triage/engine/internal/flame"
	"github.com/triage/triage/engine/internal/script"
	"github.com/triage/triage/engine/internal/signature"
	"github.com/triage/triage/native"
	"github.com/triage/triage/rules"
	"github.com/triage/triage/rules/packs"
)

const maxShardSize = 4 << 30

// Shards is a complete set of one run's shards.
type Shards struct{ states []*shardState }

// LoadShards reads the JSON reports of all shards of one run, in any order.
// A shard that is missing, doubled or of another run is an error.
func LoadShards(paths []string) (*Shards, error) {
	var errs []error
	var first *shardState
	var firstPath string
	pathOf, states := map[int]string{}, map[int]*shardState{}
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
		case s.Rules != first.Rules || len(s.Origins) != len(first.Origins):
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
	return &Shards{slices.SortedFunc(maps.Values(states), func(a, b *shardState) int { return a.Index - b.Index })}, nil
}

func missingShards(states map[int]*shardState, count int) error {
	const listed = 20
	var missing []string
	for i := 1; i <= count && len(missing) < listed; i++ {
		if states[i] == nil {
			missing = append(missing, strconv.Itoa(i)+"/"+strconv.Itoa(count))
		}
	}
	return fmt.Errorf("%d of %d shards missing: %s", count-len(states), count, strings.Join(missing, ", "))
}

func loadShard(path string) (*shardState, error) {
	data, err := readFileAtMost(path, maxShardSize)
	if err != nil {
		return nil, err
	}
	s, err := parseShard(data)
	if err != nil {
		return nil, jsonProblem(path, data, "a shard's report", err)
	}
	return s, nil
}

func parseShard(data []byte) (*shardState, error) {
	var report struct {
		Shard *shardState `json:"shard"`
	}
	err := json.Unmarshal(data, &report, json.WithUnmarshalers(json.UnmarshalFromFunc(unmarshalRawText)))
	s := report.Shard
	switch {
	case s != nil && s.Version > shardVersion:
		return nil, fmt.Errorf("its version is %d, and this release reads up to %d; upgrade triage", s.Version, shardVersion)
	case err != nil:
		return nil, err
	case s == nil:
		return nil, errors.New(`write it with "triage run --shard I/N --format json"`)
	case s.Index < 1 || s.Index > s.Count || len(s.Nanoseconds) > len(s.Origins) || slices.ContainsFunc(s.Records, s.isDamaged):
		return nil, errors.New("its records are damaged")
	}
	return s, nil
}

func (s *shardState) isDamaged(r *record) bool {
	return r == nil || slices.ContainsFunc(r.Hits, func(h hit) bool {
		return h.Origin < 0 || h.Origin >= len(s.Origins) || h.Severity == 0 || h.Example != nil && len(h.Example.Walks) == 0
	})
}

// FailOn returns the gate that the shards were run with.
func (s *Shards) FailOn() rules.Severity { return s.states[0].Totals.FailOn }

// Merge gives the report that one run over all the shards' inputs would have.
// It uses the shards' rules and settings and not the engine's, and their
// baseline if o has none. Scripts that define summarize are run now, so they
// must be where the shards found them.
func (e *Engine) Merge(ctx context.Context, shards *Shards, o RunOptions) (*Report, error) {
	if o.Shards != 0 {
		return nil, errors.New("a merge cannot be split into shards")
	}
	first := shards.states[0]
	merger := &Engine{lib: e.lib, signer: signature.Signer{App: patterns(first.App), Skip: patterns(first.Skip)}}
	merger.options = Options{Disable: first.Disable, Severity: first.Severity, Print: e.options.Print}
	if err := merger.loadSummarizers(first.Origins); err != nil {
		return nil, err
	}
	o.Baseline = cmp.Or(o.Baseline, first.Baseline)
	t := newTally(o, first.Origins)
	t.snapshots.frames = map[uint64][]native.Frame{}
	var records []*record
	for _, s := range shards.states {
		if err := t.addTotals(s); err != nil {
			return nil, err
		}
		for _, r := range s.Records {
			own, err := t.adopt(s, r.Stacks)
			if err != nil {
				return nil, err
			}
			// Every shard reports a path that gave no files.
			if r := *r; r.File >= 0 || s == first {
				r.Stacks = own
				records = append(records, &r)
			}
		}
	}
	slices.SortStableFunc(records, func(a, b *record) int { return cmp.Compare(a.File, b.File) })
	for _, r := range records {
		if err := t.add(r); err != nil {
			return nil, err
		}
	}
	return t.finish(ctx, merger)
}

func (t *tally) addTotals(s *shardState) error {
	t.summary.Files += s.Totals.Files
	t.summary.EmptyFiles += s.Totals.EmptyFiles
	t.summary.Dumps += s.Totals.Dumps
	t.summary.Walks += s.Totals.Walks
	t.warnings = append(t.warnings, s.Warnings...)
	maps.Copy(t.snapshots.frames, s.Frames)
	for i, nanoseconds := range s.Nanoseconds {
		t.nanoseconds[i] += nanoseconds
	}
	rows, err := t.adopt(s, s.Stacks.Stacks)
	t.stacks.Add(rows)
	return err
}

// adopt renumbers a shard's stacks for the tally.
func (t *tally) adopt(s *shardState, rows []flame.Row) ([]flame.Row, error) {
	if !t.options.Threads {
		return nil, nil
	}
	rows, ok := t.stacks.Adopt(flame.Table{Names: s.Stacks.Names, Stacks: rows})
	if !ok {
		return nil, fmt.Errorf("the stacks of shard %d/%d are damaged", s.Index, s.Count)
	}
	return rows, nil
}

func (e *Engine) loadSummarizers(origins []origin) error {
	var errs []error
	for _, o := range origins {
		s := o.Summarizer
		if s == nil {
			continue
		}
		file := ruleFile{tree: packs.FS, name: s.Name}
		if !o.Bundled {
			file.tree = os.DirFS(s.Root)
		}
		// A later release's bundled script may finish an earlier one's shards.
		if err := file.read(); err != nil || !o.Bundled && digest(file.text) != s.Digest {
			errs = append(errs, Problem{Source: o.ID, Message: "the shards left this script's summarize to the merge, " +
				"but it is missing or has changed; merge in a checkout like theirs"})
			continue
		}
		loaded, loadErrs := script.Load(e.lib, file.tree, s.Name, o.ID)
		s.script, errs = loaded, append(errs, loadErrs...)
	}
	return errors.Join(errs...)
}
