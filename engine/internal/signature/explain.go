package signature

import "github.com/triage/triage/native"

// A Choice says what a signature made of one frame.
type Choice struct {
	Frame *native.Frame
	Kept  bool
	Why   string
}

// Explain returns a choice for each frame that a signed walk's signature was
// drawn from: the root cause's frames, and any of a wrapper's that were kept.
func (s *Signer) Explain(d *native.Dump, w *native.Walk) []Choice {
	p := picker{Signer: s, kept: map[*native.Frame]bool{}}
	if !StandsIn(d, w) {
		w = asRecorded(d, w)
	}
	if w.Deadlocked && !hasFailed(w) && !StandsIn(d, w) {
		p.stack(w.Frames, deadlockDepth)
	} else {
		p.walkKey(d, w)
	}
	var choices []Choice
	keptNames := map[string]bool{}
	for i := len(w.Causes); i >= 0; i-- {
		frames := w.Frames
		if i > 0 {
			frames = w.Causes[i-1].Frames
		}
		for j := range frames {
			switch f := &frames[j]; {
			case p.kept[f]:
				keptNames[f.Function] = true
				choices = append(choices, Choice{f, true, whyKept(f)})
			case i == len(w.Causes):
				choices = append(choices, Choice{f, false, p.whySkipped(f, keptNames)})
			}
		}
	}
	return choices
}

func whyKept(f *native.Frame) string {
	switch {
	case f.Kind == native.KindNative:
		return "native code at the fault"
	case ownerOf(f) == application:
		return "application code"
	case ownerOf(f) == library:
		return "the library code that failed"
	}
	return "runtime code, with nothing better to go by"
}

func (p picker) whySkipped(f *native.Frame, keptNames map[string]bool) string {
	switch why := p.ruledOut(f); {
	case why != "":
		return why
	case f.Function != "" && keptNames[f.Function]:
		return "recursion: already counted"
	case len(p.kept) == 0:
		return "this kind of failure is not known by this frame"
	case f.Kind == native.KindNative && inSystem(f):
		return "the operating system's code"
	case f.Kind == native.KindNative && !hasSymbol(f):
		return "has no symbol to trust"
	case f.Kind == native.KindNative:
		return "native code away from the fault"
	case ownerOf(f) == platform:
		return "the runtime's code, which differs between versions"
	case ownerOf(f) == library:
		return "library code"
	}
	return "beyond the frames that identify this kind of failure"
}
