package report

import (
	"fmt"
	"io"
	"slices"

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
	graph := waitGraphOf(d.Walks)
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

func (s *show) header(graph waitGraph) {
	d := s.dump
	s.line(0, part{termtext.Cyan, "== "}, bold(place(d.Source, d.Line)))
	if text := origin(d); text != "" {
		s.field(2, label("Dump"), text)
	}
	s.context(2, d)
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

func census(walks []native.Walk, graph waitGraph) string {
	var broken, blocked, virtual int
	for i := range walks {
		w := &walks[i]
		if failed(w) {
			broken++
		}
		if w.IsBlocked() {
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
