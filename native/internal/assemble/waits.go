package assemble

import "github.com/triage/triage/native"

// The names of java.lang.Thread.State, which the model has for the threads of every runtime.
const (
	StateRunnable     = "RUNNABLE"
	StateBlocked      = "BLOCKED"
	StateWaiting      = "WAITING"
	StateTimedWaiting = "TIMED_WAITING"
)

// LinkWaits sets BlockedBy, BlockedByID and Deadlocked. holders maps the index of a waiting walk
// to the index of the walk that holds its lock; names would not do, as they are
// not unique. A thread that merely waits behind a cycle is not deadlocked.
func LinkWaits(walks []native.Walk, holders map[int]int) {
	// visitedFrom holds 1 + the walk at which the search that reached each walk began.
	visitedFrom := make([]int, len(walks))
	for start := range walks {
		at, waiting := start, true
		for waiting && visitedFrom[at] == 0 {
			visitedFrom[at] = start + 1
			holder, found := holders[at]
			waiting = found && holder != at
			if waiting {
				walks[at].BlockedBy, walks[at].BlockedByID = walks[holder].Thread, walks[holder].ID
				at = holder
			}
		}
		for waiting && visitedFrom[at] == start+1 && !walks[at].Deadlocked {
			walks[at].Deadlocked = true
			at = holders[at]
		}
	}
}
