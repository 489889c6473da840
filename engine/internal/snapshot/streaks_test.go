package snapshot

import (
	"fmt"
	"testing"

	"github.com/triage/triage/native"
)

func walk(id, state, lock string, cpu float64, functions ...string) native.Walk {
	w := native.Walk{Thread: "t" + id, ID: id, State: state, Lock: lock, CPUMillis: cpu}
	for _, function := range functions {
		w.Frames = append(w.Frames, native.Frame{Function: function})
	}
	return w
}

func (s *Series) take(second int, walks ...native.Walk) {
	d := &native.Dump{Event: native.EventSnapshot, PID: 7, Time: fmt.Sprintf("2026-03-01T12:00:%02d", second), Walks: walks}
	shot := Of(d)
	s.KeepStacks(shot, d)
	s.Add("dumps", 1, shot)
}

func TestBusyInChangingFramesAndOutOfOrder(t *testing.T) {
	var s Series
	idle := walk("1", "WAITING", "", 5, "a.Main.main")
	s.take(0, idle)
	s.take(30, idle, walk("2", "RUNNABLE", "", 20000, "a.R.sort", "a.R.loop"))
	s.take(10, idle, walk("2", "RUNNABLE", "", 1000, "a.R.swap", "a.R.merge", "a.R.loop"))
	busy := s.Busy()
	if len(busy) != 1 {
		t.Fatalf("%+v", busy)
	}
	if b := busy[0]; b.Snapshots != 2 || b.Seconds != 20 || b.CPUGrowthMillis != 19000 || len(b.Walk.Frames) != 1 || b.Walk.Frames[0].Function != "a.R.loop" {
		t.Errorf("%+v", b)
	}
}

func TestCrowdsOutlastTheirMembersAndTheirLocks(t *testing.T) {
	waits := func(id, lock, site string) native.Walk {
		return walk(id, "WAITING", lock, 0, "jdk.internal.misc.Unsafe.park", site)
	}
	var s Series
	s.take(0, waits("1", "L@1", "a.Pool.borrow"), waits("2", "L@1", "a.Pool.borrowAll"), waits("3", "L@1", "a.Pool.borrow"),
		waits("4", "L@2", "a.Gone.await"), waits("5", "L@2", "a.Gone.await"), waits("6", "L@3", "java.A.take"), waits("7", "L@3", "java.A.take"))
	if crowds := s.Crowds(); crowds != nil {
		t.Errorf("one snapshot gave %+v", crowds)
	}
	s.take(5, waits("8", "L@8", "a.Pool.borrow"), waits("9", "L@9", "a.Pool.borrow"),
		waits("4", "L@2", "a.Gone.await"), waits("6", "L@3", "java.A.take"), waits("7", "L@3", "java.A.take"))
	if crowds := s.Crowds(); len(crowds) != 1 || crowds[0].Threads != 2 || crowds[0].Seconds != 5 || crowds[0].Walk.Thread != "t1" {
		t.Errorf("%+v", crowds)
	}
}
