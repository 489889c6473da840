package draft

import (
	"slices"
	"strconv"
	"strings"

	"github.com/triage/triage/native"
)

// frames requires the frames that the signature kept, in order, with the first at its place.
func (d *drafter) frames() {
	isKept := map[*native.Frame]bool{}
	for _, choice := range d.Signer.Explain(d.Dump, d.Walk) {
		isKept[choice.Frame] = choice.Kept && choice.Frame.Function != ""
	}
	keptOf := func(frames []native.Frame) (kept []int) {
		for i := range frames {
			if isKept[&frames[i]] {
				kept = append(kept, i)
			}
		}
		return kept
	}
	w := d.Walk
	root := w.RootCause().Frames
	for i := len(w.Causes) - 1; i >= 0; i-- {
		frames := w.Frames
		if i > 0 {
			frames = w.Causes[i-1].Frames
		}
		if kept := keptOf(frames); kept != nil {
			// The application's frames are in a wrapper, as when a pool thread threw.
			d.walk.Causes = []native.Cause{{Type: d.walk.Exception.Type}}
			d.walk.Exception.Type = valid(w.Exception.Type)
			if i == 0 {
				d.inOrder("frames", frames, kept, &d.walk.Frames)
			} else {
				d.walk.Causes = slices.Insert(d.walk.Causes, 0, native.Cause{Type: valid(w.Causes[i-1].Type)})
				d.inOrder(".frames", frames, kept, &d.walk.Causes[0].Frames)
				d.clauses[len(d.clauses)-1] = "any(causes, " + d.clauses[len(d.clauses)-1] + ")"
			}
			if kept := keptOf(root); kept != nil {
				d.inOrder("root_cause.frames", root, kept, &d.walk.Causes[len(d.walk.Causes)-1].Frames)
			}
			return
		}
	}
	list, kept := "frames", keptOf(root)
	if len(w.Causes) > 0 || d.walk.Exception.Type != "" {
		list = "root_cause.frames"
	}
	switch {
	case kept == nil:
	case strings.HasPrefix(w.Signature, "stack overflow"):
		d.cycle(list, root, kept)
	default:
		d.anchor(list, root, kept[0])
		d.inOrder(list, root, kept, &d.walk.Frames)
		d.requireOnlyAppFrame(list, root, kept)
	}
}

// requireOnlyAppFrame keeps a rule on one frame of the application from matching each of that frame's callers.
func (d *drafter) requireOnlyAppFrame(list string, frames []native.Frame, kept []int) {
	own := 0
	for i := range frames {
		if frames[i].InApp && !frames[i].Hidden {
			own++
		}
	}
	if own == 1 && len(kept) == 1 && frames[kept[0]].InApp && d.Walk.RootCause().Type != "" {
		d.require("count(%s, .in_app && !.hidden) == 1", list)
	}
}

// anchor keeps the rule from a different failure further up the same stack.
func (d *drafter) anchor(list string, frames []native.Frame, first int) {
	above := 0
	for _, f := range frames[:first] {
		if !f.Hidden {
			above++
		}
	}
	f := &frames[first]
	pattern := namePattern(f.Function)
	switch isFirstOwn := f.InApp && !slices.ContainsFunc(frames[:first], func(f native.Frame) bool { return f.InApp && !f.Hidden }); {
	case f.Hidden:
	case isFirstOwn && pattern == f.Function:
		d.require("first_app_frame(%s).function == %q", list, f.Function)
	case isFirstOwn:
		d.require("glob(first_app_frame(%s).function, %q)", list, pattern)
	default:
		// Another build may inline less, or show more of its own frames.
		const slack = 3
		d.require("has_frame(top_frames(%s, %d), %q)", list, above+slack, pattern)
	}
}

func (d *drafter) inOrder(list string, frames []native.Frame, kept []int, example *[]native.Frame) {
	patterns := make([]string, len(kept))
	for i, at := range kept {
		patterns[i] = strconv.Quote(namePattern(frames[at].Function))
		*example = append(*example, exampleFrame(&frames[at]))
	}
	switch anchored := len(d.clauses) > 0 && strings.Contains(d.clauses[len(d.clauses)-1], "("+list); {
	case len(kept) > 1:
		d.require("in_order(%s,\n        %s)", list, strings.Join(patterns, ",\n        "))
	case !anchored:
		d.require("has_frame(%s, %s)", list, patterns[0])
	}
	d.makeMiss = func() { (*example)[0].Function = unlike((*example)[0].Function) }
}

// cycle requires each frame of a recursion, since the stack may run out at any of them.
func (d *drafter) cycle(list string, frames []native.Frame, kept []int) {
	const most = 8
	seen := map[string]bool{}
	for _, at := range kept {
		if pattern := namePattern(frames[at].Function); !seen[pattern] && len(seen) < most {
			seen[pattern] = true
			d.require("has_frame(%s, %q)", list, pattern)
			d.walk.Frames = append(d.walk.Frames, exampleFrame(&frames[at]))
		}
	}
	d.makeMiss = func() { d.walk.Frames[0].Function = unlike(d.walk.Frames[0].Function) }
}

func exampleFrame(f *native.Frame) native.Frame {
	example := native.Frame{Function: valid(f.Function), Kind: f.Kind}
	if f.Kind == native.KindNative {
		example.Module = valid(f.Module)
	}
	return example
}
