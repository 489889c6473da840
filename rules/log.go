package rules

import (
	"errors"
	"iter"
	"math/bits"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"time"

	"github.com/triage/triage/native"
	"github.com/triage/triage/rules/internal/literal"
	"github.com/triage/triage/rules/internal/yamldoc"
)

// log reads the pattern of a rule about a line of a log.
func (l *loader) log(r *Rule, p yamldoc.Pair) {
	doc := l.file
	if yamldoc.HasTag(p.Value) || p.Value.Style == 0 && p.Value.LineComment != "" {
		doc.Fail(p.Value, "YAML drops a leading ! and all after a # here; put the pattern in single quotes")
		return
	}
	if l.requiredText(p) == "" {
		return
	}
	r.logSource = yamldoc.ScalarOf(yamldoc.Resolve(p.Value))
	r.Log = strings.TrimRight(r.logSource.Value, "\n")
	var err error
	if strings.HasPrefix(r.Log, "re:") {
		doc.Fail(p.Value, `log is a regular expression already; drop the "re:", or write "re\:" to look for it`)
	} else if r.log, err = regexp.Compile(r.Log); err != nil {
		if mistake, ok := errors.AsType[*syntax.Error](err); ok {
			err = errors.New(mistake.Code.String() + ": " + mistake.Expr)
		}
		doc.Fail(p.Value, "log is no regular expression: %v", err)
	} else if r.log.MatchString("") && r.log.MatchString("any line") {
		doc.Fail(p.Value, "log matches every line; write some of the words to look for")
	}
}

// completeLogRule fills in what a rule with a log pattern may leave out.
func (l *loader) completeLogRule(r *Rule) {
	if r.when.Value == "" {
		r.condition, _ = l.compiler.Condition("true")
	}
	if r.message.source.Value == "" {
		r.message.source.Value = "{{ dump.message }}"
	}
}

// isAbout reports whether the rule's log pattern, if it has one, matches the dump.
func (r *Rule) isAbout(d *native.Dump) bool {
	return r.log == nil || d.Format == native.FormatLogLine && r.log.MatchString(d.Message)
}

// matchLine appends the hits of the rules whose log pattern matches a log-line dump.
func (x *logIndex) matchLine(hits []Hit, m *matcher, d *native.Dump, timing Timing) []Hit {
	m.env.SetWalk(focus(d))
	for r := range x.matching(d.Message) {
		start, walk := time.Now(), d.Focus()
		if r.DumpScope {
			walk = -1
		}
		hits = r.try(hits, m.env, walk)
		if timing != nil {
			timing[r.index].Add(int64(time.Since(start)))
		}
	}
	return hits
}

// A logIndex finds the rules whose log pattern a line matches, by the literals that they require.
type logIndex struct {
	rules    []*Rule
	literals *literal.Set
	// always is the set of the rules that require none.
	always []uint64
}

// newLogIndex returns nil if no rule has a log pattern.
func newLogIndex(all []*Rule) *logIndex {
	rules := slices.DeleteFunc(slices.Clone(all), func(r *Rule) bool { return r.log == nil })
	if len(rules) == 0 {
		return nil
	}
	x := &logIndex{rules: rules, always: make([]uint64, (len(rules)+63)/64)}
	var entries []literal.Entry
	for i, r := range rules {
		literals := literal.OfRegexp(r.Log)
		if literals == nil {
			x.always[i/64] |= 1 << (i % 64)
		}
		for _, l := range literals {
			entries = append(entries, literal.Entry{Literal: l, ID: int32(i)})
		}
	}
	x.literals = literal.NewSet(entries)
	return x
}

// matching yields the rules that match a line.
func (x *logIndex) matching(line string) iter.Seq[*Rule] {
	return func(yield func(*Rule) bool) {
		found := slices.Clone(x.always)
		x.literals.Find(line, found)
		for w, word := range found {
			for ; word != 0; word &= word - 1 {
				if r := x.rules[w*64+bits.TrailingZeros64(word)]; r.log.MatchString(line) && !yield(r) {
					return
				}
			}
		}
	}
}
