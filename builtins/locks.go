package builtins

import "github.com/triage/triage/native"

func waiters(d *native.Dump, lockOrOwner string) []native.Walk {
	if lockOrOwner == "" {
		return nil
	}
	var found []native.Walk
	for i := range d.Walks {
		if w := &d.Walks[i]; w.BlockedBy == lockOrOwner || w.BlockedByID == lockOrOwner || w.Lock == lockOrOwner {
			found = append(found, *w)
		}
	}
	return found
}

// walkOf finds a thread by its name, or else by its id. Of namesakes it takes the
// most stuck, since a chain is asked for. It returns -1 if there is none.
func walkOf(d *native.Dump, thread string) int {
	named := -1
	for i := range d.Walks {
		if w := &d.Walks[i]; w.Thread == thread && (named < 0 || isMoreStuck(w, &d.Walks[named])) {
			named = i
		}
	}
	for i := 0; named < 0 && i < len(d.Walks); i++ {
		if d.Walks[i].ID == thread {
			named = i
		}
	}
	return named
}

func isMoreStuck(w, than *native.Walk) bool {
	return !than.IsBlocked() && w.IsBlocked() || !than.Deadlocked && w.Deadlocked
}

// unlistedHolder stands for a holder that the dump names, but has no walk for.
func unlistedHolder(waiter *native.Walk) *native.Walk {
	return &native.Walk{Thread: waiter.BlockedBy, ID: waiter.BlockedByID}
}

// blockers follows the holders from a thread until they end or come round. The
// thread's own walk is first.
func blockers(d *native.Dump, thread string) (chain []*native.Walk, cyclic bool) {
	if thread == "" {
		return nil, false
	}
	at := walkOf(d, thread)
	if at < 0 {
		return []*native.Walk{{Thread: thread}}, false
	}
	if !d.Walks[at].IsBlocked() {
		return []*native.Walk{&d.Walks[at]}, false
	}
	holders, seen := d.Holders(), map[int]bool{}
	for ; at >= 0 && !seen[at]; at = holders[at] {
		seen[at] = true
		chain = append(chain, &d.Walks[at])
	}
	if last := chain[len(chain)-1]; at < 0 && last.IsBlocked() {
		chain = append(chain, unlistedHolder(last))
	}
	return chain, at >= 0
}

func lockChain(d *native.Dump, thread string) []native.Walk {
	chain, _ := blockers(d, thread)
	walks := make([]native.Walk, len(chain))
	for i, w := range chain {
		walks[i] = *w
	}
	return walks
}

func rootBlocker(d *native.Dump, thread string) *native.Walk {
	if chain, cyclic := blockers(d, thread); len(chain) > 1 && !cyclic {
		return chain[len(chain)-1]
	}
	return new(native.Walk)
}

func topBlocker(d *native.Dump) *native.Walk {
	type holder struct {
		walk     int
		name, id string
	}
	counts, most, top := map[holder]int{}, 0, new(native.Walk)
	for i, walk := range d.Holders() {
		w := &d.Walks[i]
		if !w.IsBlocked() {
			continue
		}
		h := holder{walk, w.BlockedBy, w.BlockedByID}
		counts[h]++
		if counts[h] <= most {
			continue
		}
		most, top = counts[h], unlistedHolder(w)
		if walk >= 0 {
			top = &d.Walks[walk]
		}
	}
	return top
}
