package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/engine/internal/judge"
	"github.com/triage/triage/engine/internal/signature"
	"github.com/triage/triage/native"
	"github.com/triage/triage/rules"
)

// An Explainer finds the walk that best shows how a rule fares on some dumps,
// and explains the rule and the walk's signature.
type Explainer struct {
	engine *Engine
	rule   *rules.Rule
	thread string
	bestExplanation
	dumps, walks, matches int
}

// bestExplanation keeps the most telling explanation of those offered: an error, a match, or the nearest miss.
type bestExplanation struct {
	dump *native.Dump
	best *rules.Explanation
}

func (b *bestExplanation) offer(d *native.Dump, x *rules.Explanation) {
	rank := func(x *rules.Explanation) float64 {
		if x.Err != nil {
			return 2
		}
		return x.Nearness
	}
	if x != nil && (b.best == nil || rank(x) > rank(b.best)) {
		b.dump, b.best = d, x
	}
}

// Explainer returns an explainer for the rule with an id, or for signatures
// alone if id is "". A thread's name, if given, limits the choice of walk.
func (e *Engine) Explainer(id, thread string) (*Explainer, error) {
	x := &Explainer{engine: e, thread: thread}
	if id == "" {
		return x, nil
	}
	var ids []string
	for _, p := range e.packs {
		for _, rule := range p.Rules.Rules() {
			ids = append(ids, rule.ID)
			if rule.ID == id {
				x.rule = rule
				return x, nil
			}
		}
	}
	for _, p := range e.packs {
		for _, s := range p.Scripts {
			if s.Mentions(strconv.Quote(id)) || s.File.Display == id {
				return nil, fmt.Errorf("%s comes from the script %s, which has no condition to take apart; step through it in \"triage repl\", or call print() in it", id, s.File.Display)
			}
		}
	}
	switch near := builtins.Suggest(id, ids); {
	case isRuleFileName(id):
		return nil, fmt.Errorf("RULE is an id, not a file; write \"triage explain -r %s ID PATH\"", id)
	case near != "":
		return nil, fmt.Errorf("there is no rule %q; did you mean %q?", id, near)
	}
	return nil, fmt.Errorf("there is no rule %q; load its file with -r, or try a condition with \"triage explain -e COND PATH\"", id)
}

// Add considers a dump from [Engine.Read]. It has the form of [read.Handler].Dump:
// it may run on any goroutine, and what it returns must run in input order.
func (x *Explainer) Add(d *native.Dump) func() error {
	var found *rules.Explanation
	matches := 0
	if x.rule != nil {
		found = x.rule.Explain(d, x.thread)
		for _, hit := range x.rule.Match(d) {
			if hit.Err == nil && (x.thread == "" || hit.Walk < 0 || d.Walks[hit.Walk].Thread == x.thread) {
				matches++
			}
		}
	} else if i := pickWalk(d, x.thread); i >= 0 {
		found = &rules.Explanation{Walk: i}
		if signature.IsFailure(&d.Walks[i]) {
			found.Nearness = 1
		}
	}
	return func() error {
		x.dumps, x.walks, x.matches = x.dumps+1, x.walks+len(d.Walks), x.matches+matches
		x.offer(d, found)
		return nil
	}
}

// pickWalk returns the index of a thread's walk or, for "", of the walk that
// shows what went wrong. It returns -1 if there is no such thread.
func pickWalk(d *native.Dump, thread string) int {
	if thread != "" {
		return slices.IndexFunc(d.Walks, func(w native.Walk) bool { return w.Thread == thread })
	}
	return subjectWalk(d)
}

// Err is the error of the rule, if it failed to run on a walk.
func (x *Explainer) Err() error {
	if x.best == nil || x.best.Err == nil {
		return nil
	}
	return Problem{x.rule.File, x.rule.Line, fmt.Sprintf("rule %s failed on %s: %v", x.rule.ID, describeWalk(x.dump, x.best.Walk), x.best.Err)}
}

// describeWalk names a walk even if it has no thread, or its dump no source.
func describeWalk(d *native.Dump, walk int) string {
	named := *d
	named.Source = cmp.Or(d.Source, "the input")
	text := judge.DescribeWalk(&named, walk)
	if d.Walks[walk].Thread == "" && len(d.Walks) > 1 {
		text += fmt.Sprintf(", walk %d", walk)
	}
	return text
}
