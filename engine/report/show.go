package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/triage/triage/engine/internal/fold"
	"github.com/triage/triage/engine/internal/locks"
	"github.com/triage/triage/engine/internal/termtext"
	"github.com/triage/triage/native"
)

const (
	maxNames    = 8
	maxProblems = 10
	labelWidth  = 11
)

// Show prints a dump for a person: what happened, the failing thread, failed
// walks, deadlocks and lock chains, and then the other threads. Each thread's
// stack is printed once, and threads with equal stacks are printed together.
func Show(w io.Writer, d *native.Dump, o Options) error {
	s := &show{printer: newPrinter(w, o), dump: d, done: make([]bool, len(d.Walks))}
	graph := locks.Build(d.Walks)
	s.header(graph)
	if o.Pick != nil {
		s.section("", o.Pick)
		return s.flush()
	}
	s.section("Failing thread", func(w *native.Walk) bool { return w.Failing })
	s.section("Failed walk", failed)
	for _, cycle := range graph.Cycles {
		s.deadlock(cycle)
	}
	s.section("Deadlocked thread", func(w *native.Walk) bool { return w.Deadlocked })
	for _, root := range graph.Roots {
		s.lockChain(root)
	}
	title := "Thread"
	if slices.Contains(s.done, true) {
		title = "Other thread"
	}
	s.section(title, func(*native.Walk) bool { return true })
	return s.flush()
}

type show struct {
	*printer
	dump *native.Dump
	// done marks the walks whose stacks have been printed.
	done []bool
}

func label(name string) part { return dim(fmt.Sprintf("%-*s", labelWidth, name)) }

func (s *show) header(graph locks.Graph) {
	d := s.dump
	s.line(0, part{termtext.Cyan, "== "}, bold(place(d.Source, d.Line)))
	if text := origin(d); text != "" {
		s.field(2, label("Dump"), text)
	}
	for _, fact := range dumpFacts(d) {
		s.message(2, fact.Value, label(fact.Name))
	}
	if len(d.Walks) == 0 {
		return
	}
	if message := ownMessage(d, &d.Walks[d.Focus()]); message != "" {
		s.message(2, message, label("Message"))
	}
	problems, more := head(d.Problems, s.limit(maxProblems))
	s.field(2, label("Problems"), problems...)
	if more > 0 {
		s.line(2+labelWidth, dim("... "+number(more)+" more"))
	}
	if len(d.Walks) > 1 {
		s.field(2, label("Threads"), census(d.Walks, graph))
	}
}

func census(walks []native.Walk, graph locks.Graph) string {
	var broken, blocked, virtual int
	for i := range walks {
		w := &walks[i]
		if failed(w) {
			broken++
		}
		if w.BlockedBy != "" {
			blocked++
		}
		if w.Virtual {
			virtual++
		}
	}
	return number(len(walks)) + around(": ", join(", ",
		when(virtual > 0, number(virtual)+" virtual"),
		when(broken > 0, count(broken, "failed walk")),
		when(blocked > 0, number(blocked)+" blocked by another"),
		when(len(graph.Cycles) > 0, count(len(graph.Cycles), "deadlock"))), "")
}

// section prints the walks that are wanted and not yet printed.
func (s *show) section(noun string, want func(*native.Walk) bool) {
	var walks []int
	for i := range s.dump.Walks {
		if !s.done[i] && want(&s.dump.Walks[i]) {
			walks = append(walks, i)
		}
	}
	if len(walks) > 0 && noun != "" && len(s.dump.Walks) > 1 {
		s.heading(noun + when(len(walks) > 1, "s ("+number(len(walks))+")"))
	}
	s.stacks(walks)
}

// A bunch is the threads that have one stack.
type bunch struct {
	walks []*native.Walk
	stack stack
}

func (s *show) stacks(walks []int) {
	for _, b := range s.bunches(walks) {
		first := b.walks[0]
		s.paragraph()
		if len(b.walks) > 1 {
			s.bunchLines(b)
		} else if len(s.dump.Walks) > 1 || first.Thread+first.ID+first.State != "" {
			s.threadLine(2, first)
		}
		if wait := b.waiting(); wait != "" {
			s.line(4, part{termtext.Yellow, wait})
		}
		s.walk(2, first, b.stack, allRows)
		if len(first.Frames) == 0 && len(first.Causes) == 0 && verdict(first) == "" {
			s.line(4, dim("no frames"))
		}
	}
}

// bunches sorts walks by stack: the largest bunch first, and those without frames last.
func (s *show) bunches(walks []int) []*bunch {
	var all []*bunch
	byKey := map[string]*bunch{}
	var key []byte
	for _, i := range walks {
		w := &s.dump.Walks[i]
		s.done[i] = true
		folded := s.fold(w)
		key = s.folder.AppendShape(key[:0], w.Frames, folded.spans)
		key = fmt.Appendf(key, "%q %q %q", verdict(w), w.Exception, w.BlockedBy)
		if len(w.Causes)+len(w.Suppressed) > 0 {
			key = fmt.Append(key, i) // too rare in a dump of many threads to be worth comparing
		}
		if b := byKey[string(key)]; b != nil {
			b.add(w, folded)
			continue
		}
		b := &bunch{walks: []*native.Walk{w}, stack: folded}
		byKey[string(key)] = b
		all = append(all, b)
	}
	slices.SortStableFunc(all, func(a, b *bunch) int { return b.weight() - a.weight() })
	return all
}

func (b *bunch) weight() int { return len(b.walks) * min(len(b.stack.frames), 1) }

func (b *bunch) add(w *native.Walk, s stack) {
	b.walks = append(b.walks, w)
	if b.stack.deepest == nil {
		b.stack.deepest = make([]int, len(b.stack.spans))
	}
	// The stacks agree only in the spans that are not hidden.
	theirs := slices.DeleteFunc(s.spans, func(span fold.Span) bool { return span.Hidden })
	for i := range b.stack.spans {
		if ours := &b.stack.spans[i]; !ours.Hidden {
			b.stack.deepest[i] = max(b.stack.deepest[i], ours.Times, theirs[0].Times)
			ours.Times, theirs = min(ours.Times, theirs[0].Times), theirs[1:]
		}
	}
}

// waiting names the lock only if it is the same for all the threads.
func (b *bunch) waiting() string {
	shared := native.Walk{Lock: b.walks[0].Lock, BlockedBy: b.walks[0].BlockedBy}
	if slices.ContainsFunc(b.walks, func(w *native.Walk) bool { return w.Lock != shared.Lock }) {
		shared.Lock = ""
	}
	return waiting(&shared)
}

func (s *show) bunchLines(b *bunch) {
	var names, states []string
	inState := map[string]int{}
	for _, w := range b.walks {
		names = append(names, threadName(w))
		state := threadState(w)
		if inState[state]++; inState[state] == 1 && state != "" {
			states = append(states, state)
		}
	}
	for i, state := range states {
		states[i] = when(inState[state] < len(b.walks), number(inState[state])+" ") + state
	}
	s.line(2, bold(count(len(b.walks), "thread")), plain(around("  ", strings.Join(states, "; "), "")))
	s.prose(2, plain(""), termtext.Clean(some(names, s.limit(maxNames))))
}
