package limit

import (
	"testing"

	"github.com/triage/triage/native"
)

func TestAppendStopsOnePastTheLimit(t *testing.T) {
	var frames []native.Frame
	allocated := 0
	for line := range Frames + 100 {
		before := cap(frames)
		if frames = Append(frames, native.Frame{Line: line}); cap(frames) != before {
			allocated += cap(frames)
		}
	}
	if len(frames) != Frames+1 || frames[Frames].Line != Frames || frames[longStack].Line != longStack || allocated > Frames*3/2 {
		t.Errorf("%d frames, with room allocated for %d", len(frames), allocated)
	}
}
