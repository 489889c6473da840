package signature

import (
	"cmp"
	"slices"
	"strings"

	"github.com/triage/triage/native"
)

// walkKey returns the facts that identify what happened on a walk.
func (p picker) walkKey(d *native.Dump, w *native.Walk) key {
	k := p.kindKey(d, w)
	switch {
	case d.Test.Name != "" && hasFailed(w) && (k.thin || isRunnersVerdict(d.Test, w)):
		clear(p.kept)
		return testKey(d.Test)
	case (k.thin || len(w.Frames)+len(w.Causes) == 0) && w.Failing && isLastWords(d):
		return lastWordsKey(d, w)
	}
	return k
}

// kindKey chooses the facts by the kind of failure.
func (p picker) kindKey(d *native.Dump, w *native.Walk) key {
	if d.Format == native.FormatLogLine {
		return logLineKey(d)
	}
	if d.Format == native.FormatProcessExit && len(w.Frames) == 0 {
		return exitKey(d)
	}
	standsIn := StandsIn(d, w)
	w = asRecorded(d, w)
	if standsIn {
		failing := native.Walk{Failing: true}
		if len(d.Walks) == 1 {
			failing.Frames = w.Frames
		}
		w = &failing
	}
	if !hasFailed(w) {
		head := "stack"
		if w.Result != native.ResultNone {
			head = w.Result.String()
		}
		return byFrames(head, p.stack(w.Frames, managedDepth))
	}
	root := w.RootCause()
	if d.Symptom == native.SymptomStackOverflow || strings.Contains(root.Type, "StackOverflow") {
		if k := byFrames("stack overflow", p.cycle(root.Frames)); !k.thin {
			return k
		}
	}
	if w.Failing {
		if k, ok := p.processKey(d, w); ok {
			return k
		}
	}
	return p.exceptionKey(w)
}

// processKey covers the failures that the dump describes, and not the walk alone.
func (p picker) processKey(d *native.Dump, w *native.Walk) (key, bool) {
	switch {
	case d.Symptom == native.SymptomBadStackSlot || d.Symptom == native.SymptomMissingStackMap:
		return p.slotKey(d, w), true
	case d.Symptom == native.SymptomInvalidJITReturn:
		return byFrames(string(d.Symptom), slices.Concat(p.vmFrames(w), p.managed(w.Frames, managedDepth))), true
	case d.Symptom == native.SymptomNativeMemory:
		// The machine ran out, and the stack is that of whoever asked last.
		return key{head: strings.Join(strings.Fields("out of native memory "+d.OS+" "+d.Arch), " ")}, true
	case d.Event == native.EventOOM:
		return p.oomKey(d, w), true
	case d.Runtime == native.RuntimeDotnet && (d.Symptom == native.SymptomFailFast || d.Event == native.EventAssertion):
		return p.failFastKey(d, w), true
	case d.Assertion != "" || d.Event == native.EventAssertion:
		return p.assertionKey(d, w), true
	case w.Exception.Type != "" && (d.Runtime == native.RuntimeDotnet || d.Event != native.EventCrash):
		return key{}, false
	case d.Event == native.EventCrash || d.Signal != "":
		return p.crashKey(d, w), true
	}
	return key{}, false
}

func byFrames(head string, frames []string) key {
	return key{head: head, frames: frames, thin: len(frames) == 0}
}

// exceptionKey leaves the message out: its values and its wording differ between runs and VMs.
func (p picker) exceptionKey(w *native.Walk) key {
	head := managedName(cmp.Or(w.RootCause().Type, "failure"))
	return byFrames(head, p.thrownFrom(w))
}

// thrownFrom returns the root cause's frames. If none is the application's, as
// on a pool thread, those of the nearest wrapper that has some follow the first.
func (p picker) thrownFrom(w *native.Walk) []string {
	var site []string
	for i := len(w.Causes); i >= 0; i-- {
		frames := w.Frames
		if i > 0 {
			frames = w.Causes[i-1].Frames
		}
		if slices.ContainsFunc(frames, func(f native.Frame) bool { return f.InApp }) {
			if site == nil {
				return p.stack(frames, managedDepth)
			}
			return append(site, p.stack(frames, managedDepth)...)
		}
		if site == nil {
			site = p.owned(frames, library, 1)
		}
	}
	if names := p.stack(w.RootCause().Frames, managedDepth); names != nil {
		return names
	}
	return p.stack(w.Frames, managedDepth)
}

// failFastKey goes by the exception that FailFast was given, if any, as one handler may serve a whole program.
func (p picker) failFastKey(d *native.Dump, w *native.Walk) key {
	if d.Compiling != "" {
		// Separate bugs of the .NET JIT often fail the same check.
		return key{head: strings.TrimSpace("assertion " + withoutValues(d.Assertion)), thin: true}
	}
	if root := w.RootCause(); len(w.Causes) > 0 && len(root.Frames) > 0 {
		return byFrames("fail-fast for "+root.Type, p.thrownFrom(w))
	}
	if d.Event == native.EventAssertion {
		// A crash report lacks the text.
		return byFrames("assertion", p.managed(w.Frames, managedDepth))
	}
	return byFrames("fail-fast", p.managed(w.Frames, managedDepth))
}

func (p picker) oomKey(d *native.Dump, w *native.Walk) key {
	head := "out of memory"
	text := strings.ToLower(w.RootCause().Message + " " + d.Message)
	// HotSpot's "native thread" is OpenJ9's "thread".
	for _, resource := range [...]string{"metaspace", "direct buffer", "thread", "native"} {
		if strings.Contains(text, resource) {
			head += " (" + resource + ")"
			break
		}
	}
	return byFrames(head, p.thrownFrom(w))
}

// slotKey names the method that owns the slot; which collector found it is chance.
func (p picker) slotKey(d *native.Dump, w *native.Walk) key {
	for i := range w.Frames {
		if f := &w.Frames[i]; f.Kind == native.KindManaged && f.Function != "" {
			return byFrames(string(d.Symptom), p.add(nil, managedName(f.Function), f))
		}
	}
	return byFrames(string(d.Symptom), nil)
}

// assertionKey goes by the file's base name and the text, which are the same on
// every OS, and by frames only where the text says nothing.
func (p picker) assertionKey(d *native.Dump, w *native.Walk) key {
	file, text := splitAssertion(cmp.Or(d.Assertion, d.Message))
	if d.Attrs["assertion_source"] == "jit" && !strings.Contains(d.Assertion, d.Message) && d.Assertion != "" {
		// The JIT prints its message on a line of its own.
		text += ": " + d.Message
	}
	head := strings.TrimSpace("assertion " + file + withoutValues(text))
	if isTelling(text) {
		return key{head: head}
	}
	return byFrames(head, slices.Concat(p.vmFrames(w), p.managed(w.Frames, managedDepth)))
}

// splitAssertion takes "dir/file.cpp:12: text" apart into "file.cpp: " and "text".
func splitAssertion(assertion string) (file, text string) {
	place, text, found := strings.Cut(assertion, ": ")
	path := strings.TrimRight(place, "0123456789")
	if !found || !strings.HasSuffix(path, ":") {
		return "", assertion
	}
	return path[strings.LastIndexAny(path, `/\`)+1:] + " ", text
}

// isTelling reports whether an assertion's text points at one bug. A constant
// does not, nor a check that finds damage done elsewhere.
func isTelling(text string) bool {
	for _, generic := range [...]string{"0x99669966", "StackSlotValidator", "ShouldNotReachHere", "ShouldNotCallThis", "Unimplemented()"} {
		if strings.Contains(text, generic) {
			return false
		}
	}
	for word := range strings.FieldsFuncSeq(strings.ToLower(withoutValues(text)), func(r rune) bool { return r < 'a' || r > 'z' }) {
		if !slices.Contains([]string{"false", "assert", "assertion", "guarantee", "failed", "error", "fatal", "traceassert"}, word) {
			return true
		}
	}
	return false
}
