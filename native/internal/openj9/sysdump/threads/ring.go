package threads

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/triage/triage/native/internal/openj9/sysdump/blob"
	"github.com/triage/triage/native/internal/openj9/sysdump/j9vm"
)

// list returns the J9VMThreads, which form a ring that is linked both ways.
// Threads beyond a break are reached from the other side, or from the dumper.
func (r *reader) list(first j9vm.Address, count uint64) ([]j9vm.Address, error) {
	seen := map[j9vm.Address]bool{}
	var found []j9vm.Address
	var damage error
	for _, start := range [...]j9vm.Address{first, r.dumper.Thread} {
		if seen[start] || start == 0 {
			continue
		}
		if err := r.check(start, 0, r.next); err != nil {
			damage = cmp.Or(damage, err)
			continue
		}
		seen[start] = true
		ahead, err := r.follow(start, r.next, r.previous, seen)
		behind, _ := r.follow(start, r.previous, r.next, seen)
		if err == nil && len(behind) > 0 {
			err = errors.New("its links disagree")
		}
		damage = cmp.Or(damage, err)
		slices.Reverse(behind)
		found = slices.Concat(found, []j9vm.Address{start}, ahead, behind)
	}
	switch {
	case len(found) == 0 && damage == nil:
		return nil, errors.New("the VM lists no thread")
	case len(found) == 0:
		return nil, fmt.Errorf("the thread list cannot be read: %w", damage)
	case damage != nil:
		r.vm.Problem("the thread list is broken, and gave %d of the VM's %d threads: %v", len(found), count, damage)
	}
	return found, nil
}

// follow returns the threads not yet seen along one link, and why it did not lead back to start.
func (r *reader) follow(start j9vm.Address, link, back blob.Field, seen map[j9vm.Address]bool) ([]j9vm.Address, error) {
	var found []j9vm.Address
	for from := start; ; {
		at := r.vm.Follow(from, link)
		switch err := r.vm.TakeError(); {
		case err != nil || at == start:
			return found, err
		case seen[at]:
			return found, fmt.Errorf("it loops from %v back to %v", from, at)
		case len(seen) == MaxThreads:
			return found, fmt.Errorf("it has more than %d threads, which is the limit", MaxThreads)
		case r.ctx.Err() != nil:
			return found, r.ctx.Err()
		}
		if err := r.check(at, from, back); err != nil {
			return found, err
		}
		seen[at], found, from = true, append(found, at), at
	}
}

// check accepts a thread that points to the VM, or back to its neighbour: one sound word of the two will do.
func (r *reader) check(at, neighbour j9vm.Address, back blob.Field) error {
	owner, link := r.vm.Follow(at, r.javaVM), r.vm.Follow(at, back)
	if err := r.vm.TakeError(); err != nil {
		return err
	}
	if neighbour == 0 {
		link, neighbour = r.vm.Follow(link, r.previous), at
		if r.vm.TakeError() != nil {
			link = 0
		}
	}
	if owner != r.vm.JavaVM && link != neighbour {
		return fmt.Errorf("%v is not a thread", at)
	}
	return nil
}
