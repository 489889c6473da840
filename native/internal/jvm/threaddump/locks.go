package threaddump

import (
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/text"
)

// A thread is a walk, and what the dump says of its locks.
type thread struct {
	native.Walk
	style style

	// awaited identifies Lock within the dump. It is the class's name for waitClassInit.
	awaited string
	wait    waitKind
	// ownerID and ownerName are the holder of Lock, where the dump names it.
	ownerID, ownerName string

	// monitors is innermost first, and topMonitor the first if the top frame took it.
	monitors      []string
	topMonitor    lock
	synchronizers []string
}

type waitKind uint8

const (
	// waitUnspecified is left to the thread's state and top frame.
	waitUnspecified waitKind = iota
	waitEnter
	waitPark
	// waitNotify is Object.wait: the thread has let go of the monitor and does not want it yet.
	waitNotify
	waitClassInit
)

const classInitMonitor = "Class initialization monitor for "

// A lock is an object that threads synchronise on.
type lock struct{ class, id string }

func (l lock) String() string {
	if l.class == "" || l.id == "" {
		return l.class + l.id
	}
	return l.class + "@" + l.id
}

// parseLock reads "<0x1f> (a a.B)", "<a.B@1f>" or "a.B@1f". Where the VM has
// lost the object, as in "<no object reference available>", there is no id.
func parseLock(s string) lock {
	s = strings.TrimSpace(s)
	object := strings.TrimSuffix(text.FirstWord(s), ",")
	class := ""
	if inside, ok := strings.CutPrefix(s, "<"); ok {
		var rest string
		object, rest, _ = strings.Cut(inside, ">")
		if description, ok := strings.CutPrefix(strings.TrimSpace(rest), "(a "); ok {
			class, _, _ = strings.Cut(description, ")")
		}
	}
	if at := strings.LastIndexByte(object, '@'); at >= 0 {
		class, object = object[:at], object[at+1:]
	}
	if strings.Trim(object, "0123456789abcdefxABCDEF") != "" {
		object = ""
	}
	return lock{strings.Clone(class), strings.Clone(object)}
}

// key identifies the lock. Hash codes can collide, so there the class counts too.
func (l lock) key() string {
	if l.id == "" || strings.HasPrefix(l.id, "0x") {
		return l.id
	}
	return l.String()
}

// await notes what the thread waits for, and its owner if s goes on to name one.
func (t *thread) await(s string, kind waitKind) {
	l := parseLock(s)
	if t.awaited != "" && t.awaited != l.key() {
		// Only the innermost wait is real: a lower one is an artefact of inlining.
		return
	}
	if l.id != "" {
		t.Lock, t.awaited = l.String(), l.key()
	}
	t.wait = max(t.wait, kind)
	if _, owner, found := strings.Cut(s, " owned by "); found {
		t.setOwner(owner)
	} else if _, id, found := strings.Cut(s, " owner #"); found {
		t.ownerID = strings.Clone(id)
	} else if _, id, found := strings.Cut(s, " held by thread "); found {
		t.ownerID = strings.Clone(id) // Android
	} else if _, name, found := strings.Cut(s, " owned by: "); found {
		t.ownerName = strings.Clone(name) // JConsole
	}
}

// setOwner reads `"other" Id=2`, `"other" t@2`, or the same with no quotes.
func (t *thread) setOwner(s string) {
	name, isQuoted := quoted(s)
	rest := s[strings.LastIndexByte(s, '"')+1:]
	if !isQuoted {
		end := max(strings.LastIndex(s, " Id="), strings.LastIndex(s, " id="))
		if end < 0 {
			return
		}
		name, rest = s[:end], s[end:]
	}
	t.ownerName, t.ownerID = strings.Clone(name), strings.Clone(text.FirstWord(strings.TrimLeft(rest, " Iid=t@")))
}

// lockLine reads a line that starts with a dash, without it.
func (t *thread) lockLine(s string, inSynchronizers bool) bool {
	if inSynchronizers {
		if l := parseLock(strings.TrimPrefix(strings.TrimPrefix(s, "locked "), "Locked ")); l.id != "" {
			t.synchronizers = append(t.synchronizers, l.key())
			return true
		}
		return s == "None"
	}
	if rest, ok := strings.CutPrefix(s, "locked "); ok {
		t.holdMonitor(parseLock(rest))
		return true
	}
	if class, ok := strings.CutPrefix(s, "waiting on the "+classInitMonitor); ok {
		t.Lock = classInitMonitor + class
		t.awaited, t.wait = t.Lock[len(classInitMonitor):], waitClassInit
		return true
	}
	for _, verb := range [...]struct {
		words string
		kind  waitKind
	}{
		{"waiting to lock ", waitEnter},
		{"blocked on ", waitEnter},
		{"parking to wait for ", waitPark},
		{"waiting on ", waitUnspecified},
		// JDK 11 prints this for every waiting thread, notified or not.
		{"waiting to re-lock in wait() ", waitUnspecified},
	} {
		if rest, ok := strings.CutPrefix(s, verb.words); ok {
			t.await(rest, verb.kind)
			return true
		}
	}
	return strings.HasPrefix(s, "eliminated ") || s == "lock is eliminated"
}

func (t *thread) holdMonitor(l lock) {
	if l.id == "" {
		return
	}
	if len(t.monitors) == 0 {
		if len(t.Frames) <= 1 {
			t.topMonitor = l
		}
		if t.awaited == "" && t.style == styleVM && t.inObjectWait() {
			// Compiled code may have lost the object, but a thread waits on a monitor that it has locked.
			t.Lock, t.awaited = l.String(), l.key()
		}
	}
	t.monitors = append(t.monitors, l.key())
}

func (t *thread) inObjectWait() bool {
	return len(t.Frames) > 0 && t.Frames[0].Class == "java.lang.Object" && strings.HasPrefix(t.Frames[0].Method, "wait")
}

// settleWait decides what kind of wait the thread is in, now that its state and stack are known.
func (t *thread) settleWait() {
	switch {
	case t.wait == waitClassInit || t.wait == waitPark:
	case t.State == assemble.StateBlocked:
		t.wait = waitEnter
	case t.inObjectWait():
		t.wait = waitNotify
	case t.wait == waitUnspecified:
		t.wait = waitPark
	}
}

// A lockGraph finds the thread that holds what another waits for.
type lockGraph struct {
	byID, byName map[string]int
	// holders has a map for each kind of lock, as one object can be both a monitor and a synchronizer.
	holders map[waitKind]map[string]int
}

func newLockGraph(threads []*thread) lockGraph {
	g := lockGraph{
		byID: map[string]int{}, byName: map[string]int{},
		holders: map[waitKind]map[string]int{waitEnter: {}, waitPark: {}, waitClassInit: {}},
	}
	var doubtful []int
	for i, t := range threads {
		t.settleWait()
		g.byID[t.ID], g.byName[t.Thread] = i, i
		for _, key := range t.synchronizers {
			g.holders[waitPark][key] = i
		}
		for j := range t.Frames {
			if t.Frames[j].Type == native.FrameClassInit {
				g.holders[waitClassInit][t.Frames[j].Class] = i
			}
		}
		monitors := t.monitors
		if t.State == assemble.StateBlocked && t.awaited == "" && t.topMonitor.id != "" {
			doubtful, monitors = append(doubtful, i), monitors[1:]
		}
		for _, key := range monitors {
			if key != t.awaited || t.wait == waitPark {
				g.holders[waitEnter][key] = i
			}
		}
	}
	// HotSpot can print "locked" for the monitor that a blocked thread is still trying to enter.
	for _, i := range doubtful {
		t := threads[i]
		if holder, held := g.holders[waitEnter][t.topMonitor.key()]; held && holder != i {
			t.Lock, t.awaited = t.topMonitor.String(), t.topMonitor.key()
		} else {
			g.holders[waitEnter][t.topMonitor.key()] = i
		}
	}
	return g
}

func (g lockGraph) holder(t *thread) (index int, found bool) {
	if t.wait == waitNotify {
		return 0, false
	}
	if i, ok := g.byID[t.ownerID]; ok && t.ownerID != "" {
		return i, true
	}
	if i, ok := g.holders[t.wait][t.awaited]; ok {
		return i, true
	}
	// An id that no thread has is that of a namesake outside the dump, unless the threads have no ids.
	i, ok := g.byName[t.ownerName]
	return i, ok && t.ownerName != "" && (t.ownerID == "" || t.ID == "")
}

// linkedWalks returns the threads as walks, with who blocks whom. reported
// holds the waits that the VM itself named.
func linkedWalks(threads []*thread, reported map[int]int) []native.Walk {
	g := newLockGraph(threads)
	walks, holders := make([]native.Walk, len(threads)), map[int]int{}
	for i, t := range threads {
		if holder, ok := reported[i]; ok {
			holders[i] = holder
		} else if holder, ok := g.holder(t); ok {
			holders[i] = holder
		} else if t.wait != waitNotify {
			t.BlockedBy = t.ownerName // It is not in the dump.
		}
		if t.Virtual && t.Thread == "" && t.ID != "" {
			t.Thread = "#" + t.ID
		}
		t.ResultSource = native.SourceInferred
		walks[i] = t.Walk
	}
	assemble.LinkWaits(walks, holders)
	return walks
}
