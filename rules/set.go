package rules

import (
	"fmt"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/triage/triage/native"
	"github.com/triage/triage/rules/internal/cond"
)

// A Set is loaded rules. It is safe for concurrent use.
type Set struct {
	rules []*Rule
	// An index is nil if no rule has its scope.
	dumpIndex, walkIndex *cond.Index
	logIndex             *logIndex
	matchers             sync.Pool
}

func newSet(compiler *cond.Compiler, rules []*Rule) *Set {
	ofDump, ofWalk := make([]*cond.Condition, len(rules)), make([]*cond.Condition, len(rules))
	s := &Set{rules: rules, logIndex: newLogIndex(rules)}
	for i, r := range rules {
		r.set, r.index = s, i
		switch {
		case r.log != nil:
		case r.DumpScope:
			ofDump[i] = r.condition
		default:
			ofWalk[i] = r.condition
		}
		if r.message.Template == nil {
			r.plainMessage = r.defaultMessage()
		}
	}
	s.dumpIndex, s.walkIndex = cond.NewIndex(ofDump), cond.NewIndex(ofWalk)
	s.matchers.New = func() any { return &matcher{env: compiler.NewEnv()} }
	return s
}

// Rules returns the rules in the order of loading. The caller must not change the slice.
func (s *Set) Rules() []*Rule { return slices.Clip(s.rules) }

// Index returns the rule's position in [Set.Rules].
func (r *Rule) Index() int { return r.index }

// A Hit is a rule that matched or, if Err is set, that failed to run.
type Hit struct {
	Rule *Rule
	// Walk is an index into the dump's walks, or -1 for the dump as a whole.
	Walk int
	// Message, Advice and Group are the rule's templates, filled in.
	Message, Advice, Group string
	Err                    error
}

// Timing adds up the nanoseconds spent in each rule, in the order of [Set.Rules].
type Timing []atomic.Int64

// Match applies the rules to a dump. The hits of dump-scope rules come first,
// and the others follow walk by walk, in the order of the rules. timing may be nil.
func (s *Set) Match(d *native.Dump, timing Timing) []Hit {
	if len(s.rules) == 0 {
		return nil
	}
	m := s.start(d)
	defer s.finish(m)
	var hits []Hit
	if s.dumpIndex != nil {
		m.env.SetWalk(focus(d))
		m.ofWalk = s.dumpIndex.ForDump(m.env, m.ofWalk)
		s.dumpIndex.ForWalk(m.env, m.ofWalk)
		hits = s.tryEach(hits, m, s.dumpIndex, -1, timing)
	}
	if s.logIndex != nil && d.Format == native.FormatLogLine {
		hits = s.logIndex.matchLine(hits, m, d, timing)
	}
	if s.walkIndex != nil {
		m.ofDump = s.walkIndex.ForDump(m.env, m.ofDump)
		for i := range d.Walks {
			m.env.SetWalk(&d.Walks[i])
			m.ofWalk = append(m.ofWalk[:0], m.ofDump...)
			s.walkIndex.ForWalk(m.env, m.ofWalk)
			hits = s.tryEach(hits, m, s.walkIndex, i, timing)
		}
	}
	return hits
}

// A matcher is one goroutine's scratch space.
type matcher struct {
	env *cond.Env
	// The rules that the index lets through, as bit sets.
	ofDump, ofWalk []uint64
}

func (s *Set) start(d *native.Dump) *matcher {
	m := s.matchers.Get().(*matcher)
	m.env.SetDump(d)
	return m
}

func (s *Set) finish(m *matcher) {
	m.env.SetDump(nil)
	s.matchers.Put(m)
}

func focus(d *native.Dump) *native.Walk {
	if len(d.Walks) == 0 {
		return new(native.Walk)
	}
	return &d.Walks[d.Focus()]
}

func (s *Set) tryEach(hits []Hit, m *matcher, index *cond.Index, walk int, timing Timing) []Hit {
	for w, word := range m.ofWalk {
		for ; word != 0; word &= word - 1 {
			i := w*64 + bits.TrailingZeros64(word)
			var start time.Time
			if timing != nil {
				start = time.Now()
			}
			if index.Proves(i) {
				hits = s.rules[i].report(hits, m.env, walk)
			} else {
				hits = s.rules[i].try(hits, m.env, walk)
			}
			if timing != nil {
				timing[i].Add(int64(time.Since(start)))
			}
		}
	}
	return hits
}

func (r *Rule) try(hits []Hit, env *cond.Env, walk int) []Hit {
	holds, err := r.condition.Holds(env)
	if err != nil {
		return append(hits, Hit{Rule: r, Walk: walk, Err: err})
	}
	if !holds {
		return hits
	}
	return r.report(hits, env, walk)
}

// report appends the rule's hit. A template that fails costs the finding its text,
// but never the finding itself: the error follows as a hit of its own.
func (r *Rule) report(hits []Hit, env *cond.Env, walk int) []Hit {
	var err error
	render := func(key string, t template) string {
		text, failure := t.Render(env)
		if failure == nil {
			return text
		}
		if err == nil {
			err = fmt.Errorf("in its %s: %w", key, failure)
		}
		return ""
	}
	hit := Hit{Rule: r, Walk: walk, Message: render("message", r.message), Advice: render("advice", r.advice), Group: render("group", r.group)}
	if hit.Message == "" {
		hit.Message = r.plainMessage
		if hit.Message == "" {
			hit.Message = r.defaultMessage()
		}
	}
	hits = append(hits, hit)
	if err != nil {
		hits = append(hits, Hit{Rule: r, Walk: walk, Err: err})
	}
	return hits
}

// Match applies this rule alone to a dump, as [Set.Match] would.
func (r *Rule) Match(d *native.Dump) []Hit {
	if !r.isAbout(d) {
		return nil
	}
	m := r.set.start(d)
	defer r.set.finish(m)
	if r.DumpScope {
		m.env.SetWalk(focus(d))
		return r.try(nil, m.env, -1)
	}
	var hits []Hit
	for i := range d.Walks {
		m.env.SetWalk(&d.Walks[i])
		hits = r.try(hits, m.env, i)
	}
	return hits
}
