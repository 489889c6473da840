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
	if !slices.ContainsFunc(d.Walks, func(w native.Walk) bool { return w.Deadlocked }) {
		return nil
	}
	holders := d.Holders()
	keys := map[*native.Walk]key{}
	for i := range d.Walks {
		start := &d.Walks[i]
		if _, done := keys[start]; done || !start.Deadlocked {
			continue
		}
		var members []*native.Walk
		for at := i; at >= 0 && d.Walks[at].Deadlocked; at = holders[at] {
			if _, done := keys[&d.Walks[at]]; done {
				break
			}
			keys[&d.Walks[at]] = key{}
			members = append(members, &d.Walks[at])
		}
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
