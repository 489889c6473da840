package report

import (
	"github.com/triage/triage/engine"
	"github.com/triage/triage/native"
)

const (
	maxPageWalks  = 20 // of one lock chain
	maxPageCauses = 20
	// Of a stack that is still long after folding, the page keeps both ends.
	maxInnerFrames = 500
	maxOuterSpans  = 20
)

type pageWalk struct {
	Name    string      `json:"name"`
	State   string      `json:"state,omitzero"`
	Waiting string      `json:"waiting,omitzero"`
	Verdict string      `json:"verdict,omitzero"`
	Failed  bool        `json:"failed,omitzero"`
	Stacks  []pageStack `json:"stacks"`
	// Printed has the lines for the clipboard, as indexes of texts.
	Printed []int `json:"printed"`
}

// A pageStack is a walk's own stack, or a cause's.
type pageStack struct {
	Relation  string     `json:"relation,omitzero"`
	Exception string     `json:"exception,omitzero"`
	Frames    []int      `json:"frames"`
	Folds     []pageFold `json:"folds,omitempty"`
}

// A pageFold says that Len frames from index At recur or are hidden, or that frames are left out there.
type pageFold struct {
	At      int    `json:"at"`
	Len     int    `json:"len"`
	Times   int    `json:"times,omitzero"`
	Hidden  string `json:"hidden,omitzero"`
	LeftOut int    `json:"leftOut,omitzero"`
}

type pageFrame struct {
	Name    string `json:"name"`
	Where   string `json:"where,omitzero"`
	Type    string `json:"type,omitzero"`
	Mode    string `json:"mode,omitzero"`
	App     bool   `json:"app,omitzero"`
	Cleanup bool   `json:"cleanup,omitzero"`
}

func (p *page) walk(w *native.Walk, runtime native.Runtime) pageWalk {
	out := pageWalk{
		Name: pageLine(threadName(w)), State: pageLine(threadState(w)), Waiting: pageLine(waiting(w)),
		Verdict: pageLines(verdict(w)), Failed: failed(w),
		Stacks: []pageStack{p.stack("", w)}, Printed: mapped(asPrinted(w, runtime), p.text),
	}
	skipped := max(len(w.Causes)-maxPageCauses, 0)
	if skipped > 0 {
		out.Stacks = append(out.Stacks, pageStack{Relation: count(skipped, "cause") + " left out"})
	}
	for _, cause := range w.Causes[skipped:] {
		out.Stacks = append(out.Stacks, p.stack("Caused by", thrown(cause)))
	}
	suppressed, more := head(w.Suppressed, maxPageCauses)
	for _, cause := range suppressed {
		out.Stacks = append(out.Stacks, p.stack("Suppressed", thrown(cause)))
	}
	if more > 0 {
		out.Stacks = append(out.Stacks, pageStack{Relation: count(more, "suppressed exception") + " left out"})
	}
	return out
}

func thrown(cause native.Cause) *native.Walk {
	return &native.Walk{Exception: native.Exception{Type: cause.Type, Message: cause.Message}, Frames: cause.Frames}
}

func (p *page) stack(relation string, w *native.Walk) pageStack {
	out := pageStack{Relation: relation, Exception: pageLines(join(": ", w.Exception.Type, w.Exception.Message))}
	spans := p.folder.walkSpans(w)
	leftOut := 0
	for i, span := range spans {
		if len(out.Frames) >= maxInnerFrames && i < len(spans)-maxOuterSpans {
			leftOut += span.Len * span.Times
			continue
		}
		if leftOut > 0 {
			out.Folds, leftOut = append(out.Folds, pageFold{At: len(out.Frames), LeftOut: leftOut}), 0
		}
		frames, more := head(w.Frames[span.Start:span.Start+span.Len], maxInnerFrames)
		if span.Hidden || span.Times > 1 {
			out.Folds = append(out.Folds, pageFold{At: len(out.Frames), Len: len(frames), Times: span.Times, Hidden: when(span.Hidden, foldedAway(span))})
		}
		for j := range frames {
			f := &frames[j]
			out.Frames = append(out.Frames, intern(&p.Frames, p.frameIndex, pageFrame{
				Name: pageLine(frameName(f)), Where: pageLine(frameWhere(f)), Type: frameType(f), Mode: frameMode(f),
				App: f.InApp, Cleanup: isCleanup(f),
			}))
		}
		if more > 0 {
			out.Folds = append(out.Folds, pageFold{At: len(out.Frames), LeftOut: more * span.Times})
		}
	}
	return out
}

// A pageFlame lists the nodes in preorder, since deep nesting would defeat a JSON parser.
type pageFlame struct {
	Names []string `json:"names"`
	// Each node is its depth, its index in Names and its number of walks.
	Nodes   [][3]int `json:"nodes"`
	LeftOut int      `json:"leftOut"`
}

func flattenFlame(threads *engine.Threads) pageFlame {
	root, flame := &threads.Flame, pageFlame{LeftOut: threads.FlameLeftOut}
	index := map[string]int{}
	var add func(n *engine.FlameNode, depth int)
	add = func(n *engine.FlameNode, depth int) {
		flame.Nodes = append(flame.Nodes, [3]int{depth, intern(&flame.Names, index, pageLine(n.Function)), n.Walks})
		for i := range n.Children {
			add(&n.Children[i], depth+1)
		}
	}
	if root.Walks > 0 {
		add(root, 0)
	}
	return flame
}
