package threaddump

import (
	"strings"

	"github.com/triage/triage/native/internal/text"
)

// A summary collects HotSpot's reports of deadlocks. They are the only word on
// who owns a java.util.concurrent lock, unless the dump was taken with -l.
type summary struct {
	cycles [][]link
	// inStacks is set in the part of a report that repeats the threads' stacks.
	inStacks bool
}

// A link is one thread of a cycle.
type link struct {
	thread, awaited, holder string
}

func (s *summary) open() {
	s.cycles, s.inStacks = append(s.cycles, nil), false
}

// summaryName reads a line that holds only a name, as in `"main":`.
func summaryName(line string) (string, bool) {
	if !strings.HasPrefix(line, `"`) || !strings.HasSuffix(line, `":`) {
		return "", false
	}
	return quoted(line)
}

func (s *summary) line(line string) bool {
	cycle := &s.cycles[len(s.cycles)-1]
	switch name, isName := summaryName(line); {
	case strings.HasPrefix(line, "Java stack information"):
		s.inStacks = true
	case strings.HasPrefix(line, "====="):
	case s.inStacks:
		return false
	case isName:
		*cycle = append(*cycle, link{thread: strings.Clone(name)})
	case len(*cycle) == 0:
		return false
	case strings.HasPrefix(line, "waiting to lock monitor "), strings.HasPrefix(line, "waiting for ownable synchronizer "):
		// The object's address is the last on the line.
		if at := strings.LastIndex(line, " 0x"); at >= 0 {
			(*cycle)[len(*cycle)-1].awaited = strings.Clone(strings.TrimRight(text.FirstWord(line[at+1:]), ","))
		}
	case strings.Contains(line, "which is held by "):
		holder, _ := quoted(line)
		(*cycle)[len(*cycle)-1].holder = strings.Clone(holder)
	default:
		return false
	}
	return true
}

// holders maps each reported thread to the one that it waits for. Names are not
// unique, so a thread is known by its name and its lock together.
func (s *summary) holders(threads []*thread) map[int]int {
	if len(s.cycles) == 0 {
		return nil
	}
	index := map[link]int{}
	for i, t := range threads {
		index[link{thread: t.Thread, awaited: t.awaited}] = i
	}
	find := func(l link) (int, bool) {
		if i, ok := index[link{thread: l.thread, awaited: l.awaited}]; ok {
			return i, true
		}
		i, ok := index[link{thread: l.thread}]
		return i, ok
	}
	holders := map[int]int{}
	for _, cycle := range s.cycles {
		first := map[string]link{}
		for i, l := range cycle {
			if _, seen := first[l.thread]; !seen {
				first[l.thread] = l
			}
			// Each waits for the next. The last waits for an earlier one, which need not be the first.
			next := first[l.holder]
			if i+1 < len(cycle) && cycle[i+1].thread == l.holder {
				next = cycle[i+1]
			}
			waiter, known := find(l)
			if holder, found := find(next); known && found && l.holder != "" && next.thread == l.holder {
				holders[waiter] = holder
			}
		}
	}
	return holders
}
