package script

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"go.starlark.net/starlark"
)

// The limits catch mistakes. They are no sandbox. They count what a call itself
// does, so its outcome is the same on any machine and with any number of workers.
const (
	// One call of a hook or test may take baseSteps, and stepsPerItem more for
	// each frame, walk, finding, group or line that it can see.
	baseSteps    = 20_000_000
	stepsPerItem = 1_000
	// maxHeld is how many bytes of its own values a call may hold at once.
	maxHeld      = 512 << 20
	maxCallDepth = 5_000

	// One value may be this large.
	maxTextBytes = 64 << 20
	maxItems     = 5_000_000
	maxIntBits   = 1 << 16

	// What a script prints for one dump or batch waits in memory for its turn.
	basePrinted    = 1 << 20
	printedPerItem = 256

	maxFileBytes = 8 << 20
	// MaxOverruns is how many calls may pass a limit before the script is given up.
	MaxOverruns = 3
)

// The last guards are for the process, where single steps are very slow or build
// what cannot be counted. The clock and the heap are shared, so each call that is
// running widens them.
const (
	// maxTime is for each baseSteps that the call is allowed.
	maxTime       = 30 * time.Second
	maxHeapGrowth = 3 * maxHeld
)

// longCalls counts the calls that have reached a checkpoint and not yet ended.
var longCalls atomic.Int64

// The interpreter calls back every so many steps, so a call needs no timer or
// goroutine. The limits are checked at each multiple of normalStride. Where single
// steps are costly it calls back sooner, for the last guards alone.
const (
	normalStride = 256
	shortStride  = 8
	// heapInterval spaces out readings of the heap's size, which take a lock.
	heapInterval = time.Millisecond
)

// A runner is a Starlark thread under the limits. It serves one call at a time.
type runner struct {
	thread starlark.Thread
	ctx    context.Context
	print  func(string)
	// items counts the input. It is called only if a base limit is not enough.
	items func() int
	// untimed lifts the step and time limits, where a person can press Ctrl-C.
	untimed bool
	// printed counts bytes, up to maxPrinted. Neither starts again with each call.
	printed, maxPrinted int
	// readFile is set while a file is being loaded.
	readFile func(path string) (string, error)
	budget
}

// A budget is what one call has used.
type budget struct {
	stride, maxSteps uint64
	holdings
	// elapsed is the call's share of the time, up to checked.
	elapsed           time.Duration
	checked, measured time.Time
	// lowestHeap is since the call began, and heapMark since its holdings were last counted for that reason.
	lowestHeap, heapMark uint64
	// stopped says why the call was ended early.
	stopped error
}

// A limitError says which limit a script passed.
type limitError struct {
	message   string
	lastGuard bool
}

func (e limitError) Error() string { return e.message }

func overLimit(format string, args ...any) error {
	return limitError{message: fmt.Sprintf(format, args...)}
}

// Overruns returns how much an error counts towards [MaxOverruns]. A last guard
// takes too long to reach to be tried again.
func Overruns(err error) int {
	switch limit, over := errors.AsType[limitError](err); {
	case limit.lastGuard:
		return MaxOverruns
	case over:
		return 1
	}
	return 0
}

const runnerKey = "runner"

func newRunner() *runner {
	r := &runner{maxPrinted: basePrinted}
	r.thread.SetLocal(runnerKey, r)
	r.thread.OnMaxSteps = func(*starlark.Thread) { r.checkpoint() }
	r.thread.Print = func(_ *starlark.Thread, text string) { r.printLine(text) }
	return r
}

func runnerOf(thread *starlark.Thread) *runner { return thread.Local(runnerKey).(*runner) }

func (r *runner) printLine(text string) {
	if r.print == nil || r.printed > r.maxPrinted {
		return
	}
	r.printed += len(text) + itemBytes
	if r.printed > r.maxPrinted && r.items != nil {
		r.maxPrinted = basePrinted + printedPerItem*r.items()
	}
	if r.printed > r.maxPrinted {
		text = fmt.Sprintf("%s: print has passed its limit of %d bytes for this input; the rest is left out", r.thread.CallFrame(1).Pos, r.maxPrinted)
	}
	r.print(text)
}

// printFreely is for the prompt, whose output goes straight on.
func (r *runner) printFreely() { r.maxPrinted = math.MaxInt }

// run does one call's work under a fresh budget.
func (r *runner) run(work func(*starlark.Thread) error) (err error) {
	r.budget = budget{stride: normalStride, maxSteps: baseSteps, holdings: newHoldings()}
	r.thread.Steps = 0
	r.thread.SetMaxExecutionSteps(normalStride)
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
		if !r.checked.IsZero() {
			longCalls.Add(-1)
		}
		if r.stopped != nil {
			r.thread.Uncancel()
		}
		r.collected = nil
		if r.full {
			// Or the next call would build beside this one's garbage.
			runtime.GC()
		}
	}()
	return r.explain(work(&r.thread))
}

func (r *runner) call(fn starlark.Value, args ...starlark.Value) (result starlark.Value, err error) {
	err = r.run(func(thread *starlark.Thread) error {
		result, err = starlark.Call(thread, fn, args, nil)
		return err
	})
	return result, err
}

func (r *runner) checkpoint() {
	if r.stopped != nil {
		return
	}
	now := time.Now()
	if r.checked.IsZero() {
		longCalls.Add(1)
		r.checked, r.measured = now, now
	}
	r.stopped = r.ctx.Err()
	if r.stopped == nil && r.thread.Steps%normalStride == 0 {
		r.stopped = r.checkLimits()
	}
	if r.stopped == nil {
		r.stopped = r.checkLastGuards(now)
	}
	if r.stopped != nil {
		r.thread.Cancel("stopped")
		return
	}
	if r.sawLarge || now.Sub(r.checked) > heapInterval {
		r.stride = shortStride
	} else {
		r.stride = min(2*r.stride, normalStride)
	}
	r.checked = now
	r.callBackWithin(r.stride)
}

// callBackWithin takes a power of two, so that no multiple of normalStride is passed over.
func (r *runner) callBackWithin(stride uint64) {
	r.thread.SetMaxExecutionSteps((r.thread.Steps/stride + 1) * stride)
}

func (r *runner) checkLimits() error {
	if r.thread.CallStackDepth() > maxCallDepth {
		return overLimit("calls are nested more than %d deep; look for a recursion with no end", maxCallDepth)
	}
	if !r.untimed && r.thread.Steps >= r.maxSteps {
		r.fitStepsToInput()
		if r.thread.Steps >= r.maxSteps {
			return overLimit("too many steps: the limit for this input is %d; look for a loop with no end, or a loop over frames inside another", r.maxSteps)
		}
	}
	if r.thread.Steps >= r.countAtStep {
		return r.checkHeld(0)
	}
	return nil
}

func (r *runner) fitStepsToInput() {
	if r.items != nil {
		r.maxSteps = baseSteps + stepsPerItem*uint64(r.items())
	}
}

func (r *runner) checkLastGuards(now time.Time) error {
	calls := max(1, longCalls.Load())
	passed := now.Sub(r.checked)
	if calls > 1 {
		passed = min(passed, passed*time.Duration(runtime.GOMAXPROCS(0))/time.Duration(calls))
	}
	r.elapsed += passed
	if !r.untimed && r.elapsed > maxTime {
		r.fitStepsToInput()
		if limit := maxTime * time.Duration(r.maxSteps/baseSteps); r.elapsed > limit {
			return limitError{fmt.Sprintf("the call took longer than the time limit of %v", limit), true}
		}
	}
	if now.Sub(r.measured) < heapInterval {
		return nil
	}
	r.measured = now
	return r.checkHeap(maxHeapGrowth + uint64(calls)*maxHeld)
}

// checkHeap goes by growth, since the heap also holds dumps and an embedder's data.
func (r *runner) checkHeap(limit uint64) error {
	size := heapSize()
	if r.lowestHeap == 0 {
		r.lowestHeap, r.heapMark = size, size
	}
	r.lowestHeap, r.heapMark = min(r.lowestHeap, size), min(r.heapMark, size)
	if size-r.heapMark < maxHeld/4 {
		return nil
	}
	r.heapMark = size
	// The margin leaves a call that is near maxHeld to the counts at fixed steps.
	held, _ := r.countHeld(maxHeld + maxHeld/4)
	r.full = held > maxHeld+maxHeld/4
	if r.full {
		return errHoldsTooMuch
	}
	if size-r.lowestHeap > limit {
		runtime.GC()
		r.full = heapSize() > r.lowestHeap+limit
	}
	if r.full {
		return limitError{fmt.Sprintf("the process grew by more than the memory limit of %d MiB during this call", limit>>20), true}
	}
	return nil
}

func heapSize() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
