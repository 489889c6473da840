package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/triage/triage/native"
)

func describeNodes(nodes []*lockNode) string {
	var parts []string
	for _, n := range nodes {
		s := fmt.Sprint(n.Name, n.Walk)
		if n.Blocks > 0 {
			s += fmt.Sprintf("<%d(%s)", n.Blocks, describeNodes(n.Waiters))
		}
		parts = append(parts, s)
	}
	return strings.Join(parts, " ")
}

func TestWaitGraph(t *testing.T) {
	// "a>b" is a thread a that waits for b; "!" marks it as deadlocked.
	for in, want := range map[string]string{
		"a b":                "",
		"x>y y a>b b>c c":    "c4<2(b3<1(a2)) y1<1(x0)",
		"t>a a>b b>a":        "[a1<1(t0) b2]",
		"!a>a":               "[a0]",
		"a>gone":             "gone-1<1(a0)",
		"a>w w w":            "w-1<1(a0)",
		"w !w>w !w>w":        "[w1 w2]",
		"a>b b>a c>d d>c e>": "[a0 b1][c2 d3]",
	} {
		var walks []native.Walk
		for field := range strings.FieldsSeq(in) {
			field, deadlocked := strings.CutPrefix(field, "!")
			name, holder, _ := strings.Cut(field, ">")
			walks = append(walks, native.Walk{Thread: name, BlockedBy: holder, Deadlocked: deadlocked})
		}
		g, got := waitGraphOf(walks), ""
		for _, cycle := range g.Cycles {
			got += "[" + describeNodes(cycle) + "]"
		}
		if got += describeNodes(g.Roots); got != want {
			t.Errorf("%q gives %q, want %q", in, got, want)
		}
	}
}
