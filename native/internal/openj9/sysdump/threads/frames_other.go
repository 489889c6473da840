//go:build !linux

package threads

import "github.com/triage/triage/native"

func allocateFrames(count int) []native.Frame { return make([]native.Frame, count) }
