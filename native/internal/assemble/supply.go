package assemble

import "github.com/triage/triage/native"

const (
	// manyFrames is the size from which a dump's frames come from blocks.
	manyFrames = 1 << 14
	// blockFrames makes a block of about 10 MiB.
	blockFrames = 72 << 10
)

// A Supply hands out the frames of one dump whose size is not known ahead. The zero value is ready.
type Supply struct {
	given int
	rest  []native.Frame
}

// Take returns that many zero frames, with no room to append into another walk's.
func (s *Supply) Take(count int) []native.Frame {
	if s.given += count; s.given < manyFrames || count > blockFrames/4 {
		return FrameBlock(count)
	}
	if count > len(s.rest) {
		s.rest = FrameBlock(blockFrames)
	}
	frames := s.rest[:count:count]
	s.rest = s.rest[count:]
	return frames
}

// Keep returns a copy of frames that were gathered in a buffer, or nil for none.
func (s *Supply) Keep(frames []native.Frame) []native.Frame {
	if len(frames) == 0 {
		return nil
	}
	kept := s.Take(len(frames))
	copy(kept, frames)
	return kept
}
