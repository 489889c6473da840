package tally

import (
	"reflect"
	"strconv"
	"testing"

	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/native"
)

func dumpWith(functions ...string) *native.Dump {
	var w native.Walk
	for _, function := range functions {
		w.Frames = append(w.Frames, native.Frame{Function: function, Hidden: function == "hidden"})
	}
	return &native.Dump{Walks: []native.Walk{w}}
}

func TestTreeOfMergedTables(t *testing.T) {
	var first, second, merged stacks
	first.addDump(dumpWith("hidden", "b", "b", "main"))
	first.addDump(dumpWith())
	second.addDump(dumpWith("a", "main"))
	second.add(second.rows(dumpWith("b", "main")))
	for _, table := range []stackTable{first.table(), second.table()} {
		rows, ok := merged.adopt(table)
		merged.add(rows)
		if !ok {
			t.Fatal("a sound table was refused")
		}
	}
	want := FlameNode{Walks: 3, Children: []FlameNode{{"main", 3, []FlameNode{{"a", 1, nil}, {"b", 2, nil}}}}}
	if got, leftOut := merged.tree(); leftOut > 0 || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if _, ok := merged.adopt(stackTable{Stacks: []outcome.StackCount{{Path: []byte{7}, Walks: 1}}}); ok {
		t.Error("a path through an unknown name was accepted")
	}
}

func TestRareStacksStayOrAreCounted(t *testing.T) {
	var s stacks
	for i := range maxFlameNodes + 7 {
		s.addDump(dumpWith("rare"+strconv.Itoa(i), "main"))
	}
	for range 100 {
		s.addDump(dumpWith("deep", "work", "main"))
	}
	root, leftOut := s.tree()
	kept := root.Children[0].Children
	if last := kept[len(kept)-1]; len(kept) != maxFlameNodes+1 || leftOut != 7 || len(last.Children) != 1 {
		t.Errorf("%d nodes, the last %+v, and %d walks left out", len(kept), last, leftOut)
	}
}
