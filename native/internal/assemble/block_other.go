//go:build !linux

package assemble

import "github.com/triage/triage/native"

// FrameBlock returns a block of frames.
func FrameBlock(count int) []native.Frame { return make([]native.Frame, count) }
