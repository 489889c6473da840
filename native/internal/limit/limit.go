// Package limit holds the bounds on input that more than one reader enforces.
package limit

import "fmt"

// Frames is the most frames that one walk may have, its causes' included. An
// OpenJ9 stack overflow prints about 250,000.
const Frames = 2_000_000

// ErrFrames refuses a walk past [Frames].
var ErrFrames = fmt.Errorf("a walk has more than %d frames, the limit", Frames)
