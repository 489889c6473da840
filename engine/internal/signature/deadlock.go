package signature

import (
	"maps"
	"slices"
	"strings"

	"github.com/triage/triage/native"
)

// deadlockDepth is how many frames of each thread in a cycle count.
const deadlockDepth = 3

// deadlockKeys gives the threads of each cycle one key, made of where they all
// wait, in an order that does not depend on who came first. It maps thread names.
func (s *Signer) deadlockKeys(d *native.Dump) map[string]key {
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
	keys := map[string]key{}
	for _, start := range slices.Sorted(maps.Keys(byName)) {
		var members, places []string
		for queue := []string{start}; len(queue) > 0; queue = queue[1:] {
			name := queue[0]
			if _, seen := keys[name]; seen || byName[name] == nil {
				continue
			}
			keys[name] = key{}
			members = append(members, name)
			for _, w := range byName[name] {
				if frames := (picker{Signer: s}).stack(w.Frames, deadlockDepth); frames != nil {
					places = append(places, strings.Join(frames, frameSeparator))
				}
				queue = append(queue, w.BlockedBy)
			}
		}
		slices.Sort(places)
		k := byFrames("deadlock", nil)
		if places != nil {
			k = byFrames("deadlock", []string{strings.Join(slices.Compact(places), " | ")})
		}
		for _, name := range members {
			keys[name] = k
		}
	}
	return keys
}
