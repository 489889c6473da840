package javacore

import (
	"slices"
	"strings"
	"sync"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/platform"
)

// A threadRef names a thread that may not have been read yet.
type threadRef struct {
	name    string
	address uint64
	// ident is the Classic VM's small number for the owner of a flat lock.
	ident uint64
	// osID is all that is known of a thread that is not attached to the VM.
	osID int
}

type wait struct {
	waiter, holder threadRef
	lock           string
}

// locks reads the LOCKS section, which in older VMs is the only source of who waits for whom.
type locks struct {
	waits  []wait
	idents map[uint64]threadRef
	// monitor is the one whose queues are being listed, and chain is the open link of a deadlock.
	monitor, chain wait
	deadlocked     []threadRef
}

func (l *locks) line(tag, rest string) {
	switch tag {
	case "3LKMONOBJECT", "2LKREGMON":
		l.monitor = wait{}
		// Most monitors are unowned, and say nothing about a hang.
		if object, owner, ok := strings.Cut(rest, ": "); ok && !strings.HasPrefix(owner, "<") {
			l.monitor = wait{holder: parseThreadRef(owner), lock: lockName(object)}
		}
	case "3LKWAITER", "3LKWAITNOTIFY":
		// The Classic VM lists those who contend for a flat lock as waiting to be notified.
		if l.monitor.holder.ident != 0 || tag == "3LKWAITER" && l.monitor.holder != (threadRef{}) {
			l.monitor.waiter = parseThreadRef(rest)
			l.waits = append(l.waits, l.monitor)
		}
	case "2LKFLATMON":
		if l.idents == nil {
			l.idents = map[uint64]threadRef{}
		}
		ident, _ := platform.ParseHex(field(rest, "ident "))
		l.idents[ident] = parseThreadRef(rest)
	case "2LKDEADLOCKTHR":
		thread := parseThreadRef(rest)
		if l.chain.holder != (threadRef{}) {
			l.waits = append(l.waits, wait{waiter: l.chain.holder, holder: thread, lock: l.chain.lock})
		}
		l.chain = wait{waiter: thread}
		l.deadlocked = append(l.deadlocked, thread)
	case "4LKDEADLOCKOBJ", "4LKDEADLOCKREG":
		l.chain.lock = lockName(rest)
	case "3LKDEADLOCKOWN":
		// Only now is the next thread known to be the owner, and not the start of another chain.
		l.chain.holder = l.chain.waiter
	}
}

// parseThreadRef reads `"name" (J9VMThread:0x1)`, `"name" (0x1)` or `thread ident 0x08`.
func parseThreadRef(s string) threadRef {
	if !strings.Contains(s, `"`) {
		ident, _ := platform.ParseHex(field(s, "thread ident "))
		return threadRef{ident: ident}
	}
	name, rest := cutName(s)
	if name == "[osthread]" {
		return threadRef{osID: osID(rest, "thread ID:")}
	}
	ref := threadRef{name: strings.Clone(name)}
	for _, label := range [...]string{"J9VMThread:", "java/lang/Thread:", "("} {
		ref.address, _ = platform.ParseHex(field(rest, label))
		if ref.address != 0 {
			break
		}
	}
	return ref
}

// lockName turns "java/lang/Object@0x00000000FFE17350" into "java.lang.Object@0xffe17350".
// One of the VM's own monitors, "Thread global lock (0x7F01)", gets the same form.
func lockName(s string) string {
	s = strings.TrimRight(s, ": ")
	class, id, isObject := strings.Cut(s, "@")
	if isObject {
		id, _, _ = strings.Cut(id, "/")
		class = strings.ReplaceAll(class, "/", ".")
	} else if i := strings.LastIndex(s, " ("); i >= 0 {
		class, id = s[:i], strings.TrimSuffix(s[i+2:], ")")
	}
	if address := platform.HexAddress(id); address != "" {
		return class + "@" + address
	}
	return ""
}

// link resolves the waits of both sections. A thread's own entry is the more exact, so it is applied last.
func (l *locks) link(t *threads) {
	// The VM's verdict stands even if the dump ends before the threads.
	for _, ref := range l.deadlocked {
		if _, listed := t.byAddress[ref.address]; !listed && ref.address != 0 {
			t.byAddress[ref.address] = len(t.walks)
			t.walks = append(t.walks, native.Walk{
				Thread: ref.name, ID: native.Address(ref.address).String(),
				ResultSource: native.SourceInferred, Reason: "the dump names this thread in a deadlock, but lacks its stack",
			})
		}
	}
	const ambiguous = -1
	byName := make(map[string]int, len(t.walks))
	for i := range t.walks {
		if _, taken := byName[t.walks[i].Thread]; taken {
			byName[t.walks[i].Thread] = ambiguous
		} else {
			byName[t.walks[i].Thread] = i
		}
	}

	byOSID := sync.OnceValue(func() map[int]int {
		places := make(map[int]int, len(t.walks))
		for i := range t.walks {
			places[t.walks[i].OSID] = i
		}
		return places
	})

	holders := map[int]int{}
	for _, w := range slices.Concat(l.waits, t.waits) {
		waiter, ok := t.byAddress[w.waiter.address]
		if !ok {
			continue
		}
		walk := &t.walks[waiter]
		if w.holder.ident != 0 {
			w.holder, walk.State = l.idents[w.holder.ident], assemble.StateBlocked
		}
		if walk.Lock == "" {
			walk.Lock = w.lock
		}
		holder, ok := t.byAddress[w.holder.address]
		if w.holder.address == 0 && w.holder.name != "" {
			holder, ok = byName[w.holder.name]
		} else if w.holder.osID != 0 {
			holder, ok = byOSID()[w.holder.osID]
		}
		if ok && holder != ambiguous {
			holders[waiter] = holder
		} else {
			walk.BlockedBy = w.holder.name
		}
	}
	assemble.LinkWaits(t.walks, holders)
}
