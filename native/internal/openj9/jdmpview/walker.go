package jdmpview

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/openj9"
	"github.com/triage/triage/native/internal/platform"
)

// A walker follows the output of !stack and !stackslots.
type walker struct {
	open   bool
	thread uint64
	walk   native.Walk
	frames []native.Frame
	// awaitsMethod is set after a "… frame:" line of !stackslots, and awaitsEnd after its first line.
	awaitsMethod, awaitsEnd bool
	// explains is the walk that the last warning was about. Its reason is on the next line.
	explains *native.Walk
	// slotError says that the warning did not end that walk.
	slotError bool
}

func (r *reader) beginWalk(thread uint64) {
	r.endWalk()
	r.endInfo()
	r.walker = walker{open: true, thread: thread, frames: r.walker.frames[:0]}
	r.walker.walk = native.Walk{ID: native.Address(thread).String(), ResultSource: native.SourceInferred}
}

func (r *reader) endWalk() {
	if w := &r.walker; w.open {
		if len(w.frames) > 0 {
			w.walk.Frames = slices.Clone(w.frames)
		}
		r.threads.add(w.walk)
		w.open, w.awaitsEnd, w.explains = false, false, nil
	}
}

func (r *reader) readWalker(line string) bool {
	w := &r.walker
	if thread, rest, ok := cutThreadMark(line); ok {
		// A continuation is walked through a stand-in for a thread, whose address is not the command's.
		fresh := w.open && len(w.frames) == 0 && !w.awaitsEnd && w.walk.Result == native.ResultNone
		if fresh {
			w.thread = thread
		} else if !w.open || thread != w.thread || strings.HasPrefix(rest, "*** BEGIN STACK WALK") {
			r.beginWalk(thread)
		}
		w.readMarked(rest)
		return true
	}
	if w.explains != nil && isToolLine(line) && !isTraceLine(line) {
		w.explain(line)
		r.inTrace = true
		return true
	}
	if name, ok := strings.CutPrefix(line, "Stack walk result: "); ok && w.open {
		setPrinted(&w.walk, name)
		r.endWalk()
		return true
	}
	return strings.HasPrefix(line, "FAULT ") || r.readWarning(line)
}

func (w *walker) readMarked(line string) {
	last := &native.Frame{}
	if len(w.frames) > 0 {
		last = &w.frames[len(w.frames)-1]
	}
	switch label, value, _ := strings.Cut(line, " "); {
	case label == "!j9method":
		_, method, _ := strings.Cut(value, " ")
		if frame, ok := openj9.ParseMethod(method); ok {
			w.frames = assemble.AppendFrame(w.frames, frame)
		}
	case label == "Method:":
		if frame, ok := openj9.ParseMethod(value); ok && w.awaitsMethod {
			frame.Address, frame.Compiled, frame.Inlined = last.Address, last.Compiled, last.Inlined
			if last.Type == native.FrameTransitionToUnmanaged {
				frame.Type = last.Type
			}
			*last, w.awaitsMethod = frame, false
		}
	case strings.HasPrefix(line, "Bytecode index = "):
		index, _, _ := strings.Cut(line[len("Bytecode index = "):], ",")
		if pc, err := strconv.ParseUint(index, 10, 16); err == nil && last.Kind == native.KindManaged {
			last.PC, last.HasPC = int(pc), true
		}
	case strings.Contains(line, " frame: bp = "):
		name, registers, _ := strings.Cut(line, ": ")
		frame := runtimeFrame(name)
		if _, pc, ok := strings.Cut(registers, " pc = "); ok && frame.Compiled {
			pc, _, _ = strings.Cut(pc, ",")
			address, _ := platform.ParseHex(pc)
			frame.Address = native.Address(address)
		}
		w.frames, w.awaitsMethod = append(w.frames, frame), true
	case strings.HasPrefix(line, "*** BEGIN STACK WALK"):
		w.awaitsEnd = true
	case strings.HasPrefix(line, "*** END STACK WALK (rc = "):
		name, _, _ := strings.Cut(line[len("*** END STACK WALK (rc = "):], ")")
		setPrinted(&w.walk, name)
		w.awaitsEnd = false
	case strings.HasPrefix(line, "Aborting walk due to"):
		w.walk.Reason = "incomplete: " + line
	case strings.HasPrefix(line, "known but unhandled frame type"), strings.HasPrefix(line, "unknown frame type"):
		w.frames = assemble.AppendFrame(w.frames, runtimeFrame(specialFrameName(line)))
	case strings.HasSuffix(line, " frame"):
		w.frames = assemble.AppendFrame(w.frames, runtimeFrame(line))
	}
}

// specialFrameName names a frame that !stack prints only by its number.
func specialFrameName(line string) string {
	switch number, _ := platform.ParseHex(line[strings.LastIndexByte(line, ' ')+1:]); number {
	case 5:
		return "JIT resolve frame"
	case 6:
		return "JIT JNI call-out frame"
	}
	return "Unknown frame"
}

// runtimeFrame returns a frame that has, so far, no method but only the walker's name for its kind.
func runtimeFrame(name string) native.Frame {
	frame := native.Frame{Kind: native.KindRuntime, Function: strings.Clone(name)}
	switch lower := strings.ToLower(name); {
	case strings.Contains(lower, "call-in"):
		frame.Type = native.FrameTransitionToManaged
	case strings.Contains(lower, "native method"), strings.Contains(lower, "call-out"):
		frame.Type = native.FrameTransitionToUnmanaged
	case strings.Contains(lower, "resolve"), strings.Contains(lower, "special"), strings.Contains(lower, "methodtype"):
		frame.Type = native.FrameUnknownStub
	case strings.HasPrefix(name, "JIT"):
		frame.Compiled, frame.Inlined = true, name == "JIT inline frame"
	}
	return frame
}

// readWarning reads the walker's log messages. They go to standard error, and
// so may arrive after the walk that they are about.
func (r *reader) readWarning(line string) bool {
	w := &r.walker
	_, verdict, _ := strings.Cut(line, "Stack walk returned: ")
	if _, state, ok := strings.Cut(line, "Final state = "); ok {
		verdict = state
	}
	corrupt := strings.Contains(line, "CorruptDataException thrown walking stack") || strings.Contains(line, "CDE thrown ") ||
		strings.Contains(line, "Corruption threshold hit")
	slotError := strings.Contains(line, "CorruptData encountered iterating o-slots")
	if verdict == "" && !corrupt && !slotError {
		return false
	}
	walk := r.walkNamedIn(line)
	switch {
	case walk == nil:
	case verdict != "":
		name, _, _ := strings.Cut(verdict, " ")
		setPrinted(walk, name)
	case slotError:
		if walk.Reason == "" {
			w.explains, w.slotError = walk, true
		}
	default:
		_, message, _ := strings.Cut(line, ": ")
		message, _, _ = strings.Cut(cmp.Or(message, line), ". walkThread")
		walk.Result, walk.Reason = native.ResultStackCorrupt, strings.Clone(message)
		w.explains, w.slotError = walk, false
	}
	return true
}

// walkNamedIn returns the walk of the thread whose address a message gives, or else the open one.
func (r *reader) walkNamedIn(line string) *native.Walk {
	w := &r.walker
	_, digits, named := strings.Cut(line, "0x")
	thread, _ := platform.ParseHex(digits[:len(digits)-len(strings.TrimLeft(digits, "0123456789abcdefABCDEF"))])
	if w.open && (!named || thread == w.thread || w.walk.Virtual) {
		return &w.walk
	}
	if !named {
		return nil
	}
	if walk := r.threads.find(thread); walk != nil {
		return walk
	}
	r.beginWalk(thread)
	return &w.walk
}

// explain takes the reason from "com.ibm.j9ddr.CorruptDataException: Induced OSR resolve not handled yet".
func (w *walker) explain(line string) {
	if _, reason, ok := strings.Cut(line, ": "); ok {
		w.explains.Reason = strings.Clone(reason)
		if w.slotError {
			w.explains.Reason = "a frame's references could not be read: " + reason
		}
	}
	w.explains = nil
}

func setPrinted(walk *native.Walk, name string) {
	if result, err := native.ResultValueOf(name); err == nil {
		walk.Result, walk.ResultSource = result, native.SourcePrinted
		if walk.Reason == "" && result != native.ResultNone {
			walk.Reason = "jdmpview's walk ended with " + result.String()
		}
	}
}
