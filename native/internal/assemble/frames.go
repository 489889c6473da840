package assemble

import (
	"errors"
	"fmt"

	"github.com/triage/triage/native"
)

// MaxFrames is the most frames that one walk may have, its causes' included. An
// OpenJ9 stack overflow prints about 250,000.
const MaxFrames = 1 << 20

// ErrTooManyFrames refuses a walk past [MaxFrames].
var ErrTooManyFrames = fmt.Errorf("a walk has more than %d frames, the limit", MaxFrames)

// MaxWalkedFrames is how many frames of one JVM's core are walked, over all its threads.
const MaxWalkedFrames = 8 << 20

// ErrTooManyWalked ends the walks that [MaxWalkedFrames] cuts short.
var ErrTooManyWalked = fmt.Errorf("the dump has more than %d frames, which is the limit", MaxWalkedFrames)

// IsFrameLimit reports whether a walk ended at either limit, which makes its result NO_MEMORY.
func IsFrameLimit(err error) bool {
	return errors.Is(err, ErrTooManyWalked) || errors.Is(err, ErrTooManyFrames)
}

// AppendFrame is append for a stack that is being read. It keeps just one frame past
// [MaxFrames], which is enough to have the walk refused.
func AppendFrame(frames []native.Frame, f native.Frame) []native.Frame {
	if n := len(frames); n >= longStack {
		if n > MaxFrames {
			return frames
		}
		// By append's small steps, the old copies would take four times the stack's own size.
		if n == cap(frames) {
			frames = append(make([]native.Frame, 0, nextSize(n)), frames...)
		}
	}
	return append(frames, f)
}

const longStack = 4096

// nextSize returns the least size above n from which steps of four lead to the limit.
func nextSize(n int) int {
	size := MaxFrames
	for size/4 >= n {
		size /= 4
	}
	return size + 1
}
