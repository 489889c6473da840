// Package openj9 reads what OpenJ9 words in one way on its console, in a
// javacore and in a system dump. The readers of those are the packages below it.
//
//   - event.go: the dump agents' event, its time, and the names of the files written
//   - crashfacts.go: the key=value facts of the crash handler
//   - frame.go, fault.go: methods, native frames, and the frame that faulted
//   - version.go: the version texts
package openj9
