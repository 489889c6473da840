package judge

import (
	"testing"

	"github.com/triage/triage/native"
)

func TestCoresShowFinallyWithoutSymbols(t *testing.T) {
	j := &Judge{ownNeedFinally: true}
	for format, want := range map[native.Format]bool{
		native.FormatJ9Core: false, native.FormatHotSpotCore: false, native.FormatDotnetCore: false, native.FormatDotnetCrashReport: true,
	} {
		d := &native.Dump{Format: format, Walks: []native.Walk{{Frames: []native.Frame{{Kind: native.KindManaged}}}}}
		if got := j.needsSymbols(d); got != want {
			t.Errorf("%s: got %v", format, got)
		}
	}
}
