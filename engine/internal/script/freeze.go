package script

import (
	"fmt"
	"slices"

	"go.starlark.net/starlark"
)

// freeze makes a file's globals safe to share between workers. It first looks
// for a closure that holds itself, which Starlark's own Freeze would follow
// until the process ran out of stack.
func freeze(globals starlark.StringDict) error {
	s := closureSearch{finished: map[starlark.Value]bool{}}
	for _, name := range globals.Keys() {
		s.queue = append(s.queue, globals[name])
	}
	for i := 0; i < len(s.queue); i++ {
		if fn := s.findCycle(s.queue[i]); fn != nil {
			return errorAt(fn.Position(), fmt.Errorf("%s refers to itself from inside another function, so it cannot be kept in a global; define it at the top level", fn.Name()))
		}
	}
	globals.Freeze()
	return nil
}

type closureSearch struct {
	// finished is false for a function that is still being searched.
	finished map[starlark.Value]bool
	// queue holds the contents of lists, dicts and sets. Freeze marks those, so a cycle through one is harmless.
	queue []starlark.Value
}

func (s *closureSearch) findCycle(v starlark.Value) *starlark.Function {
	var parts []starlark.Value
	switch v := v.(type) {
	case starlark.Tuple:
		parts = v
	case *starlark.Builtin:
		parts = append(parts, v.Receiver())
	case *starlark.Function:
		if finished, seen := s.finished[v]; finished {
			return nil
		} else if seen {
			return v
		}
		s.finished[v] = false
		defer func() { s.finished[v] = true }()
		parts = partsOf(v)
	case *Reader:
		parts = append(parts, v.read)
	case *starlark.List, *starlark.Set, *starlark.Dict:
		if s.finished[v] {
			return nil
		}
		s.finished[v] = true
		s.queue = slices.AppendSeq(s.queue, starlark.Elements(v.(starlark.Iterable)))
		if dict, ok := v.(*starlark.Dict); ok {
			for _, value := range dict.Entries() {
				s.queue = append(s.queue, value)
			}
		}
	}
	for _, part := range parts {
		if fn := s.findCycle(part); fn != nil {
			return fn
		}
	}
	return nil
}
