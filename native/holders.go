package native

import "slices"

// IsBlocked reports whether the thread waits for a lock whose holder is known. A virtual
// thread need have no name, so BlockedBy alone does not say.
func (w *Walk) IsBlocked() bool { return w.BlockedBy != "" || w.BlockedByID != "" }

// Holders returns, for each walk, the index of the walk that holds its lock. That
// is -1 if it waits for none, or the dump does not list the holder or cannot tell
// it from a namesake.
//
// BlockedByID decides. A walk without one, as the first release saved them, is linked
// by BlockedBy where only one other thread has that name, or where it is deadlocked.
func (d *Dump) Holders() []int {
	holders := make([]int, len(d.Walks))
	byID, byName := map[string][]int{}, map[string]*namesakes{}
	for i := range d.Walks {
		holders[i] = -1
		if w := &d.Walks[i]; w.IsBlocked() {
			byID[w.BlockedByID] = nil
			if byName[w.BlockedBy] == nil {
				byName[w.BlockedBy] = &namesakes{}
			}
		}
	}
	if len(byName) == 0 {
		return holders
	}
	for i := range d.Walks {
		w := &d.Walks[i]
		if found, wanted := byID[w.ID]; wanted && w.ID != "" {
			byID[w.ID] = append(found, i)
		}
		if named := byName[w.Thread]; named != nil && w.Thread != "" {
			named.add(i, w.Deadlocked)
		}
	}
	for i := range d.Walks {
		w := &d.Walks[i]
		switch found := byID[w.BlockedByID]; {
		case len(found) == 1:
			holders[i] = found[0]
		case w.BlockedBy != "" && (w.BlockedByID == "" || len(found) > 1):
			holders[i] = byName[w.BlockedBy].holderFor(i, w.Deadlocked)
		}
	}
	return holders
}

// namesakes indexes the walks that have one name.
type namesakes struct {
	all, deadlocked []int
	// taken counts the deadlocked ones that a thread of another name waits for.
	taken int
}

func (n *namesakes) add(walk int, isDeadlocked bool) {
	n.all = append(n.all, walk)
	if isDeadlocked {
		n.deadlocked = append(n.deadlocked, walk)
	}
}

// holderFor deals deadlocked namesakes out in the dump's order, which is that of
// their age: in a cycle, one thread waits for each.
func (n *namesakes) holderFor(waiter int, isDeadlocked bool) int {
	own, isNamesake := slices.BinarySearch(n.deadlocked, waiter)
	switch {
	case isNamesake:
		return n.deadlocked[(own+1)%len(n.deadlocked)]
	case isDeadlocked && len(n.deadlocked) > 0:
		n.taken++
		return n.deadlocked[(n.taken-1)%len(n.deadlocked)]
	case len(n.all) == 1 && n.all[0] != waiter, len(n.all) == 2 && n.all[1] == waiter:
		return n.all[0]
	case len(n.all) == 2 && n.all[0] == waiter:
		return n.all[1]
	}
	return -1
}
