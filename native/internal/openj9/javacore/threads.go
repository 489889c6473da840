package javacore

import (
	"slices"
	"strconv"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/openj9"
	"github.com/triage/triage/native/internal/platform"
	"github.com/triage/triage/native/internal/text"
)

// threads gathers the walks.
type threads struct {
	in    *text.Lines
	walks []native.Walk
	// byAddress finds a walk by any address in its header: VMs differ in which one names a lock's owner.
	byAddress map[uint64]int
	waits     []wait

	// The thread being read.
	open      bool
	walk      native.Walk
	addresses []uint64
	isJava    bool
	// nameOpen says that the header's first line ended inside the name.
	nameOpen bool
	stack    stack

	// current is the index of the thread that wrote the dump, or -1.
	current       int
	nextIsCurrent bool
	// crashFrames is the current thread's native stack, where a section of its own has it.
	crashFrames []native.Frame
	// live is the VM's count of its threads, and javaThreads is how many were listed.
	live, javaThreads int
}

func newThreads(in *text.Lines) threads {
	return threads{in: in, byAddress: map[uint64]int{}, current: -1}
}

func (t *threads) addKnownFrame(line string) bool { return t.open && t.stack.addKnown(line) }

func (t *threads) line(line, tag, rest string) {
	switch tag {
	case "1XMCURTHDINFO", "1XMTHDINFO", "1XMVTHDINFO", "1XMWLKTHDERR", "1XMTHDSUMMARY", "1XECTHTYPE":
		t.close()
		t.nextIsCurrent = tag == "1XMCURTHDINFO"
	case "2XMPOOLLIVE":
		t.live = text.LeadingNumber(strings.TrimSpace(rest[strings.LastIndexByte(rest, ':')+1:]))
	case "3XMTHREADINFO", "3XMVTHDINFO":
		t.begin()
		t.readHeader(rest)
		t.isJava = tag == "3XMTHREADINFO" && len(t.addresses) > 0
	case "3XMTHREADINFO1":
		t.walk.OSID = osID(rest, "thread ID:")
	case "3XMTHREADINFO3":
		if strings.Contains(rest, "without taking locks") {
			t.walk.Reason = "the VM did not walk the Java stack, as that needed locks"
		}
	case "3XMTHREADINFO4", "3XMVTHDINFO1":
		t.walk.Virtual = strings.HasPrefix(rest, "Type: Virtual")
	case "3XMCPUTIME":
		if seconds, err := strconv.ParseFloat(field(rest, "total:"), 64); err == nil && seconds >= 0 && seconds < 1e12 {
			t.walk.CPUMillis = float64(int64(seconds*1e6+0.5)) / 1e3
		}
	case "3XMTHREADBLOCK":
		t.readBlocker(rest)
	case "4XESTACKTRACE", "4XENATIVESTACK":
		t.addFrame(line, tag, rest)
	case "4XESTACKERR":
		t.walk.Reason = t.in.Intern(rest)
	}
}

func (t *threads) addFrame(line, tag, rest string) {
	if strings.HasSuffix(rest, "(Missing Method)") {
		t.walk.Result, t.walk.Reason = native.ResultFrameNotFound, "the VM found a frame with no method: (Missing Method)"
	} else if frame, ok := parseFrame(tag, rest); ok {
		if !t.open {
			t.begin() // an excerpt that starts in the middle of a thread
		}
		t.stack.add(line, frame)
	}
}

func (t *threads) backtrace(entry string) {
	if frame, ok := backtraceEntry(entry); ok {
		t.crashFrames = append(t.crashFrames, frame)
	}
}

// noteFault takes the VM's note about a fault, if it is about the thread being read.
func (t *threads) noteFault(note string) bool {
	switch {
	case !t.open:
		return false
	case strings.Contains(note, "Unable to walk in-flight data"):
		t.walk.Result, t.walk.Reason = native.ResultStackCorrupt, t.in.Intern(note)
	case strings.Contains(note, "Unable to write in-flight data"):
		t.walk.Reason = t.in.Intern(note)
	default:
		// The thread's locks or Thread object are missing, which the walk does not depend on.
		return strings.HasPrefix(note, "Unable to obtain") && !strings.Contains(note, "unmounted")
	}
	return true
}

func (t *threads) begin() {
	t.close()
	t.open, t.isJava, t.addresses = true, false, t.addresses[:0]
	t.walk = native.Walk{ResultSource: native.SourceInferred}
}

func (t *threads) readHeader(header string) {
	name, details := cutName(header)
	if name == "" && !strings.HasPrefix(header, `"`) {
		name, details = header, ""
	}
	t.walk.Thread, t.nameOpen = t.in.Intern(name), details == "" && strings.HasPrefix(header, `"`)
	t.readDetails(details)
}

// continueHeader reads the rest of a header that was wrapped, or whose name holds a line break.
func (t *threads) continueHeader(line string) bool {
	ends := strings.Contains(line, "state:")
	if !t.open || t.walk.State != "" || !ends && !t.nameOpen {
		return false
	}
	if !ends {
		t.walk.Thread += "\n" + line
		return true
	}
	if end := strings.LastIndexByte(line, '"'); end >= 0 {
		t.walk.Thread, line = t.walk.Thread+"\n"+line[:end], line[end+1:]
	}
	t.readDetails(line)
	t.isJava = len(t.addresses) > 0
	return true
}

func (t *threads) readDetails(details string) {
	for _, label := range [...]string{"J9VMThread:", "J9VMContinuation:", "TID:", "sys_thread_t:", "java/lang/Thread:"} {
		if address, _ := platform.ParseHex(field(details, label)); address != 0 {
			t.addresses = append(t.addresses, address)
		}
	}
	if len(t.addresses) > 0 {
		t.walk.ID = native.Address(t.addresses[0]).String()
	}
	t.walk.OSID = osID(details, "native ID:")
	raw, _ := platform.ParseHex(field(details, "rawStateValue:"))
	t.walk.State = stateName(field(details, "state:"), raw)
}

func stateName(letters string, raw uint64) string {
	// Sleeping, waiting with a timeout, and parked with one.
	const timed = 0x8 | 0x40 | 0x100
	switch letters {
	case "R":
		return assemble.StateRunnable
	case "B", "MW":
		return assemble.StateBlocked
	case "CW", "P":
		if raw&timed != 0 {
			return assemble.StateTimedWaiting
		}
		return assemble.StateWaiting
	case "S":
		return "SUSPENDED"
	case "Z":
		return "TERMINATED"
	}
	return ""
}

// readBlocker reads `Blocked on: C@0x1 Owned by: "name" (J9VMThread:0x2, java/lang/Thread:0x3)`.
func (t *threads) readBlocker(s string) {
	how, s, _ := strings.Cut(s, " on: ")
	object, owner, _ := strings.Cut(s, " Owned by: ")
	t.walk.Lock = lockName(object)
	if !t.open || len(t.addresses) == 0 {
		return
	}
	w := wait{waiter: threadRef{address: t.addresses[0]}}
	if _, initializer, ok := strings.Cut(owner, " Initializing thread: "); ok {
		w.holder = parseThreadRef(initializer)
	} else if how != "Waiting" {
		// A thread in Object.wait needs a notification, which any thread may send.
		w.holder = parseThreadRef(owner)
	}
	if w.holder != (threadRef{}) {
		t.waits = append(t.waits, w)
	}
}

// close ends the thread being read. Older VMs list the current thread twice; the fuller entry stands.
func (t *threads) close() {
	if !t.open {
		return
	}
	t.open = false
	t.walk.Frames = t.stack.take()
	t.walk.Virtual = t.walk.Virtual || startsVirtual(t.walk.Frames)

	if t.current >= 0 && t.walk.ID != "" && t.walk.ID == t.walks[t.current].ID {
		if len(t.walk.Frames) >= len(t.walks[t.current].Frames) {
			t.walks[t.current] = t.walk
		}
		return
	}
	if t.nextIsCurrent {
		t.current, t.nextIsCurrent = len(t.walks), false
	}
	if t.isJava {
		t.javaThreads++
	}
	for _, address := range t.addresses {
		t.byAddress[address] = len(t.walks)
	}
	t.walks = append(t.walks, t.walk)
}

// startsVirtual recognises a virtual thread in releases that do not print a thread's type.
func startsVirtual(frames []native.Frame) bool {
	return slices.ContainsFunc(frames[max(0, len(frames)-4):], func(f native.Frame) bool {
		return f.Function == "java.lang.VirtualThread.run"
	})
}

func (t *threads) finish(d *native.Dump, thrown native.Exception) {
	failed := d.Event != native.EventSnapshot
	// With no thread to give them to, the crash's own facts still make a walk.
	if t.current < 0 && (len(t.walks) == 0 || failed && len(t.crashFrames) > 0) {
		t.current = len(t.walks)
		t.walks = append(t.walks, native.Walk{ResultSource: native.SourceInferred})
	}
	for i := range t.walks {
		if i != t.current {
			hideSampler(t.walks[i].Frames)
		}
	}
	d.Walks = t.walks
	if t.current < 0 {
		return
	}
	w := &d.Walks[t.current]
	if len(w.Frames) == 0 || w.Frames[0].Kind != native.KindNative {
		if len(t.crashFrames) == 0 && d.Attrs["symbol"] != "" {
			t.crashFrames = append(t.crashFrames, openj9.FaultFrame(d))
		}
		w.Frames = append(t.crashFrames, w.Frames...)
	}
	openj9.HideAboveFault(d, w.Frames)
	w.Failing, w.Exception = failed, thrown
}

// cutName splits off a quoted name, which may hold quotes itself. An unclosed name runs to the end.
func cutName(s string) (name, rest string) {
	_, s, _ = strings.Cut(s, `"`)
	if end := strings.LastIndexByte(s, '"'); end >= 0 {
		return s[:end], s[end+1:]
	}
	return s, ""
}

// field returns the word after label.
func field(s, label string) string {
	_, value, _ := strings.Cut(s, label)
	value = strings.TrimLeft(value, " ")
	if end := strings.IndexAny(value, " ,)"); end >= 0 {
		return value[:end]
	}
	return value
}

func osID(s, label string) int {
	if id, _ := platform.ParseHex(field(s, label)); id < 1<<31 {
		return int(id)
	}
	return 0 // a pthread_t
}
