package assemble

import (
	"testing"

	"github.com/triage/triage/native"
)

func TestAppendStopsOnePastTheLimit(t *testing.T) {
	var frames []native.Frame
	allocated := 0
	for line := range MaxFrames + 100 {
		before := cap(frames)
		if frames = AppendFrame(frames, native.Frame{Line: line}); cap(frames) != before {
			allocated += cap(frames)
		}
	}
	if len(frames) != MaxFrames+1 || frames[MaxFrames].Line != MaxFrames || frames[longStack].Line != longStack || allocated > MaxFrames*3/2 {
		t.Errorf("%d frames, with room allocated for %d", len(frames), allocated)
	}
}
