package builtins

import "github.com/triage/triage/native"

func waiters(d *native.Dump, lockOrOwner string) []native.Walk {
	if lockOrOwner == "" {
		return nil
	}
	var found []native.Walk
	for i := range d.Walks {
		if w := &d.Walks[i]; w.BlockedBy == lockOrOwner || w.Lock == lockOrOwner {
			found = append(found, *w)
		}
	}
	return found
}

// walkNamed prefers a blocked thread where several share the name. An owner
// that the dump names but does not list gets a walk with only that name.
func walkNamed(d *native.Dump, thread string) *native.Walk {
	var named *native.Walk
	for i := range d.Walks {
		if w := &d.Walks[i]; w.Thread == thread && isBetterNamesake(w, named) {
			named = w
		}
	}
	if named == nil {
		return &native.Walk{Thread: thread}
	}
	return named
}

func isBetterNamesake(w, than *native.Walk) bool {
	return than == nil || than.BlockedBy == "" && w.BlockedBy != "" || !than.Deadlocked && w.Deadlocked
}

// blockers follows blocked_by from a thread until it ends or comes round. The
// thread's own walk is first.
func blockers(d *native.Dump, thread string) (chain []*native.Walk, cyclic bool) {
	// Chains are nearly always short, and scanning beats building an index.
	const scans = 8
	var index map[string]*native.Walk
	seen := map[string]bool{}
	for thread != "" && !seen[thread] {
		seen[thread] = true
		if len(chain) == scans {
			index = make(map[string]*native.Walk, len(d.Walks))
			for i := range d.Walks {
				if w := &d.Walks[i]; isBetterNamesake(w, index[w.Thread]) {
					index[w.Thread] = w
				}
			}
		}
		w := index[thread]
		if w == nil {
			w = walkNamed(d, thread)
		}
		chain, thread = append(chain, w), w.BlockedBy
	}
	return chain, thread != ""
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
	counts, top := map[string]int{}, ""
	for i := range d.Walks {
		if owner := d.Walks[i].BlockedBy; owner != "" {
			if counts[owner]++; counts[owner] > counts[top] {
				top = owner
			}
		}
	}
	if top == "" {
		return new(native.Walk)
	}
	return walkNamed(d, top)
}
