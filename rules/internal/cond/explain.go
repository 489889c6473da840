package cond

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/native"
)

// A Part is a piece of a condition with its value on one walk.
type Part struct {
	Depth       int
	Text, Value string
	IsTest      bool
	// Failed marks the innermost tests that keep the condition from holding.
	Failed bool
}

// An Explainer evaluates the parts of a condition one by one, on the dump of its Env.
type Explainer struct {
	compiler *Compiler
	root     *node
	env      *Env
	values   *sync.Map
	parts    []Part
}

// Explainer returns an explainer for e's dump. All its work shares one budget of steps.
func (c *Condition) Explainer(e *Env) *Explainer {
	e.steps, e.err = 0, nil
	return &Explainer{compiler: c.compiler, root: c.root, env: e, values: &c.explained}
}

// Nearness grades how much of the condition holds on the walk, from 0 to 1.
func (x *Explainer) Nearness() float64 { return x.nearness(x.root, true) }

// Parts returns each part of the condition before the parts inside it.
func (x *Explainer) Parts() []Part {
	x.env.steps, x.parts = 0, nil
	x.describe(x.root, 0, true, true)
	return x.parts
}

func (x *Explainer) value(n *node) (value any, err error) {
	known, _ := x.values.Load(n)
	run, _ := known.(func(*Env) any)
	if run == nil {
		// The machine takes any item as "#", and a closure only the model's.
		run = x.compiler.machine(n)
		if n.typ.kind == boolKind && !n.typ.nullable && n.closed() {
			test := x.compiler.test(n)
			run = func(e *Env) any { return test(e) }
		}
		x.values.Store(n, run)
	}
	item := x.env.item
	defer func() {
		if cause := recover(); cause != nil {
			x.env.fail(fmt.Errorf("panic: %v", cause))
		}
		err, x.env.err, x.env.item = x.env.err, nil, item
	}()
	return run(x.env), nil
}

// missCeiling keeps a part that is nearly right below one that is right.
const missCeiling = 0.9

func (x *Explainer) nearness(n *node, want bool) float64 {
	value, err := x.value(n)
	switch {
	case err == nil && value == want:
		return 1
	case errors.Is(err, errSteps):
		return 0
	case n.op == opNot:
		return x.nearness(n.args[0], !want)
	case n.op == opAnd || n.op == opOr:
		var sum, best float64
		for _, part := range n.args {
			own := x.nearness(part, want)
			sum, best = sum+own, max(best, own)
		}
		if needsAll := n.op == opAnd == want; needsAll {
			return missCeiling * sum / float64(len(n.args))
		}
		return missCeiling * best
	case !want:
	case n.is(opLoop, "any", "one"):
		_, _, best := x.bestItem(n, true)
		return missCeiling * best
	case n.op == opCall && len(patternsOf(n)) > 0:
		var sum float64
		for _, pattern := range patternsOf(n) {
			_, _, own := x.bestFrame(n, pattern)
			sum += own
		}
		return missCeiling * sum / float64(len(patternsOf(n)))
	case len(n.args) == 2 && n.args[0].typ.kind == textKind && n.op != opLet:
		subject, _ := x.value(n.args[0])
		var best float64
		constantsIn(n.args[1], func(c *node) {
			wanted, _ := c.textConst()
			text, _ := subject.(string)
			best = max(best, likeness(wanted, text))
		})
		return best
	}
	return 0
}

// likeness is half the share of wanted's runs of three bytes that text has too.
func likeness(wanted, text string) float64 {
	const run, longest, least = 3, 200, 0.4
	wanted, text = wanted[:min(len(wanted), longest)], text[:min(len(text), 4*longest)]
	shared := 0
	for i := 0; i+run <= len(wanted); i++ {
		if strings.Contains(text, wanted[i:i+run]) {
			shared++
		}
	}
	if share := float64(shared) / float64(max(1, len(wanted)-run+1)); share >= least {
		return share / 2
	}
	return 0
}

// bestItem returns the first item of a loop whose test is nearest to want, or an index of -1.
func (x *Explainer) bestItem(loop *node, want bool) (index int, item any, nearness float64) {
	list, _ := x.value(loop.args[0])
	outer := x.env.item
	defer func() { x.env.item = outer }()
	index = -1
	for i, candidate := range items(list) {
		x.env.item = candidate
		if own := x.nearness(loop.args[1], want); index < 0 || own > nearness {
			index, item, nearness = i, candidate, own
		}
		if nearness == 1 || x.env.steps > x.env.limit {
			break
		}
	}
	return index, item, nearness
}

// patternsOf returns the constant patterns that a call tries on frames.
func patternsOf(call *node) []*node {
	if len(call.args) == 0 || call.args[0].typ.kind != listKind || call.args[0].typ.elem.def == nil || call.args[0].typ.elem.def.Name != "frame" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(call.args), func(arg *node) bool {
		_, ok := arg.prepared.(*builtins.Pattern)
		return !ok
	})
}

func (x *Explainer) bestFrame(call, pattern *node) (index int, frame *native.Frame, nearness float64) {
	list, _ := x.value(call.args[0])
	p := pattern.prepared.(*builtins.Pattern)
	for i, item := range items(list) {
		if item == nil {
			continue
		}
		f := pointerTo[native.Frame](item)
		if p.Match(f.Function) {
			return i, f, 1
		}
		if own := likeness(p.String(), f.Function); own > nearness {
			index, frame, nearness = i, f, own
		}
	}
	return index, frame, nearness
}

// describe adds n and what is inside it. If blame is set, n is part of the
// reason for a miss unless its value is want.
func (x *Explainer) describe(n *node, depth int, want, blame bool) {
	value, err := x.value(n)
	part := Part{Depth: depth, Text: cut(n.String(), 300), IsTest: n.typ.kind == boolKind}
	if err != nil {
		part.Value = "error: " + err.Error()
	} else {
		part.Value = show(n.typ, value)
	}
	blame = blame && part.IsTest && (err != nil || value != want)
	at := len(x.parts)
	x.parts = append(x.parts, part)
	x.describeInside(n, depth+1, want, blame)
	x.parts[at].Failed = blame && !slices.ContainsFunc(x.parts[at:], func(p Part) bool { return p.Failed })
}

func (x *Explainer) describeInside(n *node, depth int, want, blame bool) {
	switch {
	case n.op == opLet, n.op == opField && n.effort < scans && !n.typ.nullable && n.args[0].op != opCall:
		// A variable has no value outside its let, and a plain field needs no more said.
	case n.op == opLoop:
		x.describeOperand(n, n.args[0], depth)
		x.describeItem(n, depth, want, blame)
	case n.op == opNot, n.op == opAnd, n.op == opOr:
		for _, arg := range n.args {
			x.describe(arg, depth, want != (n.op == opNot), blame)
		}
	default:
		for _, arg := range n.args {
			x.describeOperand(n, arg, depth)
		}
		if n.op == opCall {
			x.describePatterns(n, depth)
		}
	}
}

func (x *Explainer) describeOperand(parent, n *node, depth int) {
	_, isConstantList := constantItems(n)
	switch {
	case n.op == opConst, n.op == opWalk, n.op == opDump, n.op == opParams, isConstantList:
	case n.src == parent.src:
		x.describeInside(n, depth, true, false)
	default:
		x.describe(n, depth, true, false)
	}
}

// describeItem shows a loop's test on the item that decides it, or that comes nearest.
func (x *Explainer) describeItem(loop *node, depth int, want, blame bool) {
	body := loop.args[1]
	if body.typ.kind != boolKind || loop.is(opLoop, "map", "groupBy", "reduce") {
		return
	}
	sought := loop.name != "all"
	index, item, nearness := x.bestItem(loop, sought)
	if index < 0 {
		return
	}
	role := "the first that passes"
	switch {
	case !sought && nearness == 1:
		role = "the first that fails"
	case !sought:
		role = "one of those that pass"
	case nearness == 0:
		role = "the first; none comes near"
	case nearness < 1:
		role = "the nearest"
	}
	x.parts = append(x.parts, Part{Depth: depth, Text: fmt.Sprintf("item %d, %s", index, role), Value: show(*loop.args[0].typ.elem, item)})
	outer := x.env.item
	x.env.item = item
	x.describe(body, depth+1, want != (loop.name == "none"), blame && nearness > 0)
	x.env.item = outer
}

func (x *Explainer) describePatterns(call *node, depth int) {
	for _, pattern := range patternsOf(call) {
		index, frame, nearness := x.bestFrame(call, pattern)
		part := Part{Depth: depth, Text: pattern.brief() + " fits", Value: "no frame"}
		if nearness == 1 {
			part.Value = fmt.Sprintf("item %d, %s", index, cut(formatFrame(frame), 200))
		} else if frame != nil {
			part.Value += fmt.Sprintf("; the nearest is item %d, %s", index, cut(formatFrame(frame), 200))
		}
		x.parts = append(x.parts, part)
	}
}
