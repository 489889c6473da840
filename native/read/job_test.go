package read

import (
	"strings"
	"testing"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/text"
)

func TestPanicInAReaderCostsOneDump(t *testing.T) {
	fragile := text.Format{Anchors: []string{"dump"}, Begins: func(string) int { return 0 }, Read: func(in *text.Lines) (*native.Dump, error) {
		if in.Number() == 1 {
			panic("oops")
		}
		return &native.Dump{}, nil
	}}
	dumps, errs := text.ReadAll([]byte("dump\ndump\n"), guarded([]text.Format{fragile})...)
	if len(dumps) != 1 || len(errs) != 1 || !strings.Contains(errs[0].Error(), "internal error") {
		t.Errorf("%v, %v", dumps, errs)
	}
}
