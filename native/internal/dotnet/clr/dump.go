package clr

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
)

// MaxFrames is the most frames that one dump keeps. The rest are dropped, and the dump says so.
const MaxFrames = assemble.MaxFrames

// A FrameBudget holds one dump to [MaxFrames].
type FrameBudget struct{ used int }

// Append adds frame to frames while the budget lasts.
func (b *FrameBudget) Append(d *native.Dump, frames []native.Frame, frame native.Frame) []native.Frame {
	b.used++
	if b.used <= MaxFrames {
		return assemble.AppendFrame(frames, frame)
	}
	d.Truncated = true
	if b.used == MaxFrames+1 {
		assemble.Problem(d, fmt.Sprintf("the dump has more than %d frames; the rest were dropped", MaxFrames))
	}
	return frames
}

// MaxThreads is the most threads that one dump keeps. The rest are dropped, and the dump says so.
const MaxThreads = 200_000

// RoomForThread reports whether d may have one more walk.
func RoomForThread(d *native.Dump) bool {
	if len(d.Walks) < MaxThreads {
		return true
	}
	d.Truncated = true
	assemble.Problem(d, "the dump has more than "+strconv.Itoa(MaxThreads)+" threads; the rest were dropped")
	return false
}

// MaxMessage is the most bytes of a message that are kept.
const MaxMessage = 8 << 10

// Clip cuts a message to [MaxMessage], between characters.
func Clip(message string) string {
	if len(message) > MaxMessage {
		return strings.ToValidUTF8(message[:MaxMessage], "")
	}
	return message
}

// SetHResult records an HRESULT as "0x" and eight lower-case digits.
func SetHResult(d *native.Dump, code uint64) {
	assemble.Attr(d, "hresult", fmt.Sprintf("0x%08x", uint32(code)))
}

// ThreadName names a thread by its OS id, which is all that .NET's tools give.
func ThreadName(osID int) string { return "0x" + strconv.FormatInt(int64(osID), 16) }

// The exceptions that stand for a failure of the runtime or the machine.
const (
	StackOverflow   = "System.StackOverflowException"
	AccessViolation = "System.AccessViolationException"
	ExecutionEngine = "System.ExecutionEngineException"
)

// SetEvent sets the event, and what goes with it, of a dump about an exception of that type.
func SetEvent(d *native.Dump, exceptionType string) {
	switch exceptionType {
	case StackOverflow:
		d.Event, d.Symptom = native.EventCrash, native.SymptomStackOverflow
	case AccessViolation:
		d.Event, d.Signal = native.EventCrash, "SIGSEGV"
	case ExecutionEngine:
		d.Event = native.EventCrash
	case "System.OutOfMemoryException":
		d.Event = native.EventOOM
	default:
		d.Event = native.EventException
	}
}

// Release turns the runtime's file version into its release: "10.0.1226.42308"
// is 10.0.12, built in 2026. Before .NET 5 the two are unrelated, and a private
// build has none; both give "".
func Release(fileVersion string) string {
	number, _, _ := strings.Cut(strings.TrimSpace(fileVersion), " ")
	parts := strings.Split(strings.ReplaceAll(number, ",", "."), ".")
	if len(parts) < 3 {
		return ""
	}
	var n [3]int
	for i := range n {
		number, err := strconv.Atoi(parts[i])
		if err != nil {
			return ""
		}
		n[i] = number
	}
	const firstUnified, privateBuild = 5, 42
	if n[0] < firstUnified || n[0] == privateBuild {
		return ""
	}
	if len(parts) > 3 {
		n[2] /= 100
	}
	return fmt.Sprintf("%d.%d.%d", n[0], n[1], n[2])
}
