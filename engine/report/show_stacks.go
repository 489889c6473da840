package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/triage/triage/engine/internal/termtext"
	"github.com/triage/triage/native"
)

// A sharedStack is the threads that have one stack.
type sharedStack struct {
	walks []*native.Walk
	stack stack
	rank  int
}

func (s *show) stacks(walks []int) {
	for _, b := range s.groupByStack(walks) {
		first := b.walks[0]
		s.paragraph()
		if len(b.walks) > 1 {
			s.threadsLines(b)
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

// groupByStack sorts walks by stack: the application's threads first, and among equals the most threads.
func (s *show) groupByStack(walks []int) []*sharedStack {
	var all []*sharedStack
	byKey := map[string]*sharedStack{}
	var key []byte
	for _, i := range walks {
		w := &s.dump.Walks[i]
		s.done[i] = true
		folded := s.fold(w)
		key = s.folder.appendShape(key[:0], w.Frames, folded.spans)
		key = fmt.Appendf(key, "%q %q %q %q", verdict(w), w.Exception, w.BlockedBy, w.BlockedByID)
		if len(w.Causes)+len(w.Suppressed) > 0 {
			key = fmt.Append(key, i) // too rare in a dump of many threads to be worth comparing
		}
		if b := byKey[string(key)]; b != nil {
			b.add(w, folded)
			continue
		}
		b := &sharedStack{walks: []*native.Walk{w}, stack: folded, rank: rank(w.Frames)}
		byKey[string(key)] = b
		all = append(all, b)
	}
	slices.SortStableFunc(all, func(a, b *sharedStack) int { return cmp.Or(b.rank-a.rank, len(b.walks)-len(a.walks)) })
	return all
}

// rank orders stacks: none, native only, managed, and with the application's code.
func rank(frames []native.Frame) int {
	switch {
	case slices.ContainsFunc(frames, func(f native.Frame) bool { return f.InApp }):
		return 3
	case slices.ContainsFunc(frames, func(f native.Frame) bool { return f.Kind == native.KindManaged }):
		return 2
	}
	return min(len(frames), 1)
}

func (b *sharedStack) add(w *native.Walk, s stack) {
	b.walks = append(b.walks, w)
	if b.stack.deepest == nil {
		b.stack.deepest = make([]int, len(b.stack.spans))
	}
	// The stacks agree only in the spans that are not hidden.
	theirs := slices.DeleteFunc(s.spans, func(span frameSpan) bool { return span.Hidden })
	for i := range b.stack.spans {
		if ours := &b.stack.spans[i]; !ours.Hidden {
			b.stack.deepest[i] = max(b.stack.deepest[i], ours.Times, theirs[0].Times)
			ours.Times, theirs = min(ours.Times, theirs[0].Times), theirs[1:]
		}
	}
}

// waiting names the lock only if it is the same for all the threads.
func (b *sharedStack) waiting() string {
	shared := native.Walk{Lock: b.walks[0].Lock, BlockedBy: b.walks[0].BlockedBy, BlockedByID: b.walks[0].BlockedByID}
	if slices.ContainsFunc(b.walks, func(w *native.Walk) bool { return w.Lock != shared.Lock }) {
		shared.Lock = ""
	}
	return waiting(&shared)
}

func (s *show) threadsLines(b *sharedStack) {
	var names, states []string
	inState := map[string]int{}
	for _, w := range b.walks {
		names = append(names, threadName(w))
		state := threadState(w)
		inState[state]++
		if inState[state] == 1 && state != "" {
			states = append(states, state)
		}
	}
	for i, state := range states {
		states[i] = when(inState[state] < len(b.walks), number(inState[state])+" ") + state
	}
	s.line(2, bold(count(len(b.walks), "thread")), plain(around("  ", strings.Join(states, "; "), "")))
	s.names(2, names, maxNames)
}

// names prints the first thread names in natural order, each once and none split across lines.
func (p *printer) names(indent int, names []string, limit int) {
	threads := map[string]int{}
	for _, name := range names {
		threads[name]++
	}
	distinct := slices.SortedFunc(maps.Keys(threads), compareNames)
	shown, _ := head(distinct, p.limit(limit))
	line, left := "", len(names)
	for _, name := range shown {
		left -= threads[name]
		name += when(threads[name] > 1, " ("+number(threads[name])+")")
		if line != "" && indent+len(line)+len(name) > p.width-4 {
			p.line(indent, plain(line+","))
			line = ""
		}
		line = join(", ", line, name)
	}
	p.line(indent, plain(line), dim(when(left > 0, " and "+number(left)+" more")))
}

// compareNames puts "worker-2" before "worker-10".
func compareNames(a, b string) int {
	stem := func(name string) string { return strings.TrimRight(name, `0123456789"`) }
	return cmp.Or(strings.Compare(stem(a), stem(b)), len(a)-len(b), strings.Compare(a, b))
}
