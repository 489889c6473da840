package assemble

import (
	"testing"

	"github.com/triage/triage/native"
)

func TestWalksNeverShareFrames(t *testing.T) {
	var s Supply
	var walks [][]native.Frame
	for i := range 200 {
		count := []int{1, 999, 7, 500, 300, 2000, 40, 3, 100, 1200}[i%10]
		if i == 150 {
			count = blockFrames + 1
		}
		frames := s.Take(count)
		if len(frames) != count || cap(frames) != count {
			t.Fatalf("asked for %d frames, got %d with room for %d", count, len(frames), cap(frames))
		}
		frames[0].Line, frames[count-1].Line = i, i
		walks = append(walks, frames)
	}
	for i, frames := range walks {
		if frames[0].Line != i || frames[len(frames)-1].Line != i {
			t.Errorf("walk %d was overwritten", i)
		}
	}
}
