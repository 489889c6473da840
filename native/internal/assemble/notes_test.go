package assemble

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/triage/triage/native"
)

func TestAttrs(t *testing.T) {
	var d native.Dump
	for _, value := range []string{" ", " a ", "b", ""} {
		Attr(&d, "last", value)
		FirstAttr(&d, "first", value)
	}
	if got := fmt.Sprint(d.Attrs); got != "map[first:a last:b]" {
		t.Error(got)
	}
}

func TestProblemsAreBounded(t *testing.T) {
	var d native.Dump
	for i := range 4 * maxProblems {
		Problem(&d, strconv.Itoa(i/2)+strings.Repeat("é", maxProblem))
	}
	if len(d.Problems) != maxProblems || d.Problems[0] == d.Problems[1] || len(d.Problems[0]) > maxProblem {
		t.Errorf("%d problems, the first of %d bytes", len(d.Problems), len(d.Problems[0]))
	}
}
