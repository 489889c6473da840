package native

import (
	"slices"
	"strings"
	"testing"
)

func TestHolders(t *testing.T) {
	// "a#1>b#2" is a thread a with id 1 that waits for b with id 2; "!" marks it as deadlocked.
	for in, want := range map[string][]int{
		"a b":                    {-1, -1},
		"m#1>w#3 w#2>x#4 w#3":    {2, -1, -1},
		"m>w#9 w#2":              {-1, -1},
		"m>#2 #2":                {1, -1},
		"m>w#0 x#0 w#0":          {2, -1, -1},
		"a>b b>c c":              {1, 2, -1},
		"a>w w w":                {-1, -1, -1},
		"w>w w":                  {1, -1},
		"w>w":                    {-1},
		"w !w>w !w>w":            {-1, 2, 1},
		"!a>b !b>a !a>b !b>a b>": {1, 0, 3, 2, -1},
	} {
		var d Dump
		for field := range strings.FieldsSeq(in) {
			var w Walk
			field, w.Deadlocked = strings.CutPrefix(field, "!")
			thread, holder, _ := strings.Cut(field, ">")
			w.Thread, w.ID, _ = strings.Cut(thread, "#")
			w.BlockedBy, w.BlockedByID, _ = strings.Cut(holder, "#")
			d.Walks = append(d.Walks, w)
		}
		if got := d.Holders(); !slices.Equal(got, want) {
			t.Errorf("%q gives %v, want %v", in, got, want)
		}
	}
}
