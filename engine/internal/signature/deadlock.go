package signature

import (
	"slices"
	"strings"

	"github.com/triage/triage/native"
)

// deadlockDepth is how many frames of each thread in a cycle count.
const deadlockDepth = 3

// deadlockKeys gives the threads of each cycle one key, made of where they all
// wait, in an order that does not depend on who came first.
func (s *Signer) deadlockKeys(d *native.Dump) map[*native.Walk]key {
	var byName map[string][]*native.Walk
	for i := range d.Walks {
		if w := &d.Walks[i]; w.Deadlocked {
			if byName == nil {
				byName = map[string][]*native.Walk{}
			}
			byName[w.Thread] = append(byName[w.Thread], w)
		}
	}
	if byName == nil {
		return nil
	}
	keys := map[*native.Walk]key{}
	for i := range d.Walks {
		start := &d.Walks[i]
		if _, done := keys[start]; done || !start.Deadlocked {
			continue
		}
		members := takeCycle(byName, start.Thread)
		var places []string
		for _, w := range members {
			if frames := (picker{Signer: s}).stack(w.Frames, deadlockDepth); frames != nil {
				places = append(places, strings.Join(frames, frameSeparator))
			}
		}
		slices.Sort(places)
		k := byFrames("deadlock", nil)
		if places != nil {
			k = byFrames("deadlock", []string{strings.Join(slices.Compact(places), " | ")})
		}
		for _, w := range members {
			keys[w] = k
		}
	}
	return keys
}

// takeCycle removes one cycle's threads from byName. A wait gives only the holder's
// name, so of namesakes it takes the first left: dumps list threads by age. Threads
// that all have one name cannot be told apart, and count as one cycle.
func takeCycle(byName map[string][]*native.Walk, start string) []*native.Walk {
	var members []*native.Walk
	for name := start; len(byName[name]) > 0; {
		w := byName[name][0]
		members, byName[name] = append(members, w), byName[name][1:]
		if w.BlockedBy == start && name != start {
			break
		}
		name = w.BlockedBy
	}
	return members
}
