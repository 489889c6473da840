package jdmpview

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/platform"
	"github.com/triage/triage/native/internal/text"
)

// threads joins what several commands say about one thread.
type threads struct {
	walks  []native.Walk
	byID   map[string]int
	byOSID map[int]int
	// listed is the output of !threads, and listedByOSID finds an entry's ID.
	listed       []native.Walk
	listedByOSID map[int]string
	// holders maps the system's id of a waiting thread to that of the lock's owner.
	holders map[int]int
}

func newThreads() threads {
	return threads{byID: map[string]int{}, byOSID: map[int]int{}, listedByOSID: map[int]string{}, holders: map[int]int{}}
}

// readListed reads "!stack 0x15200 !j9vmthread 0x15200 !j9thread 0x7f03 tid 0x7f2 (2034) // (main)".
func (t *threads) readListed(line string) bool {
	columns, name, _ := strings.Cut(line, "//")
	fields := strings.Fields(columns)
	if len(fields) < 8 || fields[0] != "!stack" || fields[6] != "tid" {
		return false
	}
	name = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(name), "("), ")")
	entry := native.Walk{Thread: repairName(name), ID: platform.HexAddress(fields[1]), OSID: parseID(fields[7])}
	t.listed = append(t.listed, entry)
	t.listedByOSID[entry.OSID] = entry.ID
	return true
}

// repairName undoes !threads' habit of printing each byte of a name as a character.
func repairName(name string) string {
	var raw []byte
	for _, c := range name {
		if c > 0xff {
			return strings.Clone(name)
		}
		raw = append(raw, byte(c))
	}
	if decoded := text.ModifiedUTF8(raw); utf8.RuneCountInString(decoded) < len(raw) && !strings.ContainsRune(decoded, utf8.RuneError) {
		return decoded
	}
	return strings.Clone(name)
}

func (t *threads) find(thread uint64) *native.Walk {
	if i, ok := t.byID[native.Address(thread).String()]; ok {
		return &t.walks[i]
	}
	return nil
}

func (t *threads) waitFor(waiter, holder int) {
	if waiter != 0 && holder != 0 {
		t.holders[waiter] = holder
	}
}

// add records a walk. If the thread was walked before, its frames count once.
func (t *threads) add(walk native.Walk) {
	if walk.ID == "" && walk.OSID != 0 {
		walk.ID = t.listedByOSID[walk.OSID]
	}
	i, known := t.byID[walk.ID]
	if !known && walk.ID == "" {
		i, known = t.byOSID[walk.OSID]
	}
	// A mounted virtual thread shares its carrier's numbers, but not its name.
	if known && (walk.Thread == "" || t.walks[i].Thread == "" || walk.Thread == t.walks[i].Thread) {
		t.walks[i] = merge(t.walks[i], walk)
	} else {
		i, t.walks = len(t.walks), append(t.walks, walk)
	}
	if walk.ID != "" {
		t.byID[walk.ID] = i
	}
	if walk.OSID != 0 {
		t.byOSID[walk.OSID] = i
	}
}

// merge keeps the frames that say the most, and a failure that either walk met.
func merge(a, b native.Walk) native.Walk {
	if detail(b.Frames) > detail(a.Frames) {
		a.Frames = b.Frames
	}
	if a.Result == native.ResultNone && (b.Result != native.ResultNone || a.Reason == "") || b.Result == a.Result && b.ResultSource == native.SourcePrinted {
		a.Result, a.ResultSource, a.Reason = b.Result, b.ResultSource, cmp.Or(b.Reason, a.Reason)
	}
	a.Thread, a.ID, a.OSID = cmp.Or(a.Thread, b.Thread), cmp.Or(a.ID, b.ID), cmp.Or(a.OSID, b.OSID)
	a.State, a.Lock, a.BlockedBy = cmp.Or(a.State, b.State), cmp.Or(a.Lock, b.Lock), cmp.Or(a.BlockedBy, b.BlockedBy)
	a.Virtual = a.Virtual || b.Virtual
	return a
}

// detail counts the methods, and again those with a known place.
func detail(frames []native.Frame) (n int) {
	for i := range frames {
		if frames[i].Kind != native.KindRuntime {
			n++
		}
		if frames[i].Line > 0 || frames[i].HasPC {
			n++
		}
	}
	return n
}

// finish names the walks, and adds the threads that were listed and not walked.
func (t *threads) finish(failing uint64) []native.Walk {
	for _, entry := range t.listed {
		i, walked := t.byID[entry.ID]
		if !walked {
			i, walked = t.byOSID[entry.OSID]
		}
		if !walked {
			entry.ResultSource, entry.Reason = native.SourceInferred, "the thread was listed, but not walked"
			t.add(entry)
			continue
		}
		w := &t.walks[i]
		w.Thread, w.ID, w.OSID = cmp.Or(w.Thread, entry.Thread), cmp.Or(w.ID, entry.ID), cmp.Or(w.OSID, entry.OSID)
		t.byID[w.ID] = i
	}
	if walk := t.find(failing); walk != nil && failing != 0 {
		walk.Failing = true
	}
	holders := map[int]int{}
	for waiter, holder := range t.holders {
		from, known := t.byOSID[waiter]
		if to, found := t.byOSID[holder]; known && found {
			holders[from] = to
		}
	}
	assemble.LinkWaits(t.walks, holders)
	return t.walks
}
