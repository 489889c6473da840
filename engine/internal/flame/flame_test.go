package flame

import (
	"reflect"
	"testing"

	"github.com/triage/triage/native"
)

func dump(functions ...string) *native.Dump {
	var w native.Walk
	for _, function := range functions {
		w.Frames = append(w.Frames, native.Frame{Function: function, Hidden: function == "hidden"})
	}
	return &native.Dump{Walks: []native.Walk{w}}
}

func TestTreeOfMergedTables(t *testing.T) {
	var first, second, merged Stacks
	first.AddDump(dump("hidden", "b", "b", "main"))
	first.AddDump(dump())
	second.AddDump(dump("a", "main"))
	second.Add(second.Rows(dump("b", "main")))
	for _, table := range []Table{first.Table(), second.Table()} {
		rows, ok := merged.Adopt(table)
		if merged.Add(rows); !ok {
			t.Fatal("a sound table was refused")
		}
	}
	want := Node{Walks: 3, Children: []Node{{"main", 3, []Node{{"a", 1, nil}, {"b", 2, nil}}}}}
	if got := merged.Tree(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if _, ok := merged.Adopt(Table{Stacks: []Row{{Path: []byte{7}, Walks: 1}}}); ok {
		t.Error("a path through an unknown name was accepted")
	}
}
