//go:build !linux

package slab

import "github.com/triage/triage/native"

// Frames returns a block of frames.
func Frames(count int) []native.Frame { return make([]native.Frame, count) }
