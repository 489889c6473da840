package cond

import (
	"errors"
	"fmt"

	"github.com/expr-lang/expr/vm"

	"github.com/triage/triage/native"
)

// A condition may take baseSteps on a dump, and stepsPerFrame more for each of
// its frames and walks. A step is one part of a test on one item. That is room
// for any rule whose cost is linear, and for a quadratic one on a dump of
// ordinary size.
const (
	baseSteps     = 100_000_000
	stepsPerFrame = 1_000
	// machineStep is what a step counts in expr's machine, which is that much slower.
	machineStep = 8
	// maxMachineMemory bounds the items and the bytes of text that one evaluation builds.
	maxMachineMemory = 16 << 20
)

var errSteps = errors.New("the rule takes too many steps, and is not tried on the rest of this dump; " +
	"it probably looks through a list once for each item of another, so narrow it or put a cheap test first")

// An Env is what one goroutine needs to evaluate conditions on a dump.
type Env struct {
	dump   *native.Dump
	walk   *native.Walk
	params map[string]string
	// item is what "#" stands for in a lowered loop: a pointer to a record or to text.
	item any

	// Memos and accounts are stamped, so that a new dump costs nothing for each rule.
	dumpStamp, walkStamp uint64
	memos                []memo
	accounts             []account
	remembered           []int32

	steps, limit int64
	err          error
	machine      vm.VM
}

type memo struct {
	stamp uint64
	value any
}

type account struct {
	stamp uint64
	steps int64
}

// NewEnv returns an Env for all that c has compiled so far.
func (c *Compiler) NewEnv() *Env {
	return &Env{params: c.lib.Params(), memos: make([]memo, c.memos), accounts: make([]account, c.accounts)}
}

// SetDump starts on a dump. A nil one lets go of the last.
func (e *Env) SetDump(d *native.Dump) {
	e.walkStamp++
	e.dump, e.walk, e.item, e.dumpStamp, e.limit = d, nil, nil, e.walkStamp, baseSteps
	for _, slot := range e.remembered {
		e.memos[slot] = memo{}
	}
	e.remembered = e.remembered[:0]
	if e.machine.Stack != nil {
		e.machine = vm.VM{}
	}
}

// SetWalk moves to one of the dump's walks.
func (e *Env) SetWalk(w *native.Walk) {
	e.walkStamp++
	e.walk = w
}

// open starts an evaluation, unless its steps for this dump are used up.
func (e *Env) open(id int32) bool {
	e.steps, e.err = 0, nil
	if a := &e.accounts[id]; a.stamp == e.dumpStamp {
		e.steps = a.steps
	}
	return e.steps <= e.limit
}

// close must be deferred, since an embedder's function may panic.
func (e *Env) close(id int32, err *error) {
	if cause := recover(); cause != nil {
		e.fail(fmt.Errorf("panic: %v", cause))
	}
	e.accounts[id], *err = account{e.dumpStamp, e.steps}, e.err
}

func (e *Env) fail(err error) {
	if e.err == nil {
		e.err = err
	}
}

// spend reports whether the evaluation may go on.
func (e *Env) spend(steps int) bool {
	e.steps += int64(steps)
	return e.steps <= e.limit && e.err == nil || e.extend()
}

// extend sizes the limit to the dump, which few evaluations need.
func (e *Env) extend() bool {
	if e.err == nil && e.limit == baseSteps {
		for i := range e.dump.Walks {
			w := &e.dump.Walks[i]
			size := 1 + len(w.Frames)
			for _, causes := range [...][]native.Cause{w.Causes, w.Suppressed} {
				for _, cause := range causes {
					size += 1 + len(cause.Frames)
				}
			}
			e.limit += int64(size) * stepsPerFrame
		}
	}
	if e.steps > e.limit {
		e.fail(errSteps)
	}
	return e.err == nil
}

// textSteps is the cost of reading through text once.
func textSteps(text string) int { return len(text) / 16 }

func (e *Env) stampFor(n *node) uint64 {
	if n.uses&usesWalk != 0 {
		return e.walkStamp
	}
	return e.dumpStamp
}

func (e *Env) recall(n *node) (any, bool) {
	m := &e.memos[n.memo-1]
	return m.value, m.stamp == e.stampFor(n)
}

func (e *Env) remember(n *node, value any) {
	if e.err != nil {
		return
	}
	if e.memos[n.memo-1].stamp == 0 {
		e.remembered = append(e.remembered, n.memo-1)
	}
	e.memos[n.memo-1] = memo{e.stampFor(n), value}
}
