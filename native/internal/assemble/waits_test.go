package assemble

import (
	"testing"

	"github.com/triage/triage/native"
)

func TestLink(t *testing.T) {
	walks := []native.Walk{{Thread: "behind"}, {Thread: "a"}, {Thread: "b"}, {Thread: "late"}, {Thread: "self"}, {Thread: "chain"}}
	LinkWaits(walks, map[int]int{0: 1, 1: 2, 2: 1, 3: 2, 4: 4, 5: 4})
	want := []struct {
		blockedBy  string
		deadlocked bool
	}{{"a", false}, {"b", true}, {"a", true}, {"b", false}, {"", false}, {"self", false}}
	for i, w := range walks {
		if w.BlockedBy != want[i].blockedBy || w.Deadlocked != want[i].deadlocked {
			t.Errorf("%s: blocked by %q, deadlocked %v; want %+v", w.Thread, w.BlockedBy, w.Deadlocked, want[i])
		}
	}
}
