package script

import (
	"context"
	"fmt"
	"runtime"
	"runtime/metrics"
	"time"

	"go.starlark.net/starlark"
)

// The limits catch mistakes. They are no sandbox.
const (
	// One call of a hook or test may take baseSteps, and stepsPerItem more for
	// each frame, walk, finding or group that it can see.
	baseSteps    = 20_000_000
	stepsPerItem = 1_000
	maxTime      = 30 * time.Second
	// maxHeapGrowth is how far the process's heap may grow during one call.
	maxHeapGrowth = 512 << 20
	maxCallDepth  = 5_000

	// One value may be this large.
	maxTextBytes = 64 << 20
	maxItems     = 5_000_000
	maxIntBits   = 1 << 16

	maxFileBytes = 8 << 20
	// maxOverruns is how many calls may pass a limit before the rest of a dump's walks are skipped.
	maxOverruns = 3
)

// The interpreter calls back every so many steps, so a call needs no timer or
// goroutine. Where single steps are costly it calls back sooner.
const (
	normalStride = 256
	shortStride  = 8
	// heapInterval spaces out readings of the heap's size, which take a lock.
	heapInterval = time.Millisecond
	// largeBytes is the size of a value that makes the heap worth watching closely.
	largeBytes = 1 << 20
	itemBytes  = 16
)

// A runner is a Starlark thread under the limits. It serves one call at a time.
type runner struct {
	thread starlark.Thread
	ctx    context.Context
	print  func(string)
	// items counts the input. It is called only if baseSteps are not enough.
	items func() int
	// untimed lifts the step and time limits, where a person can press Ctrl-C.
	untimed bool
	budget
}

// A budget is what one call has used.
type budget struct {
	stride, maxSteps           uint64
	started, checked, measured time.Time
	lowestHeap                 uint64
	sawLarge, heapFull         bool
	// stopped says why the call was ended early.
	stopped error
}

// A limitError says which limit a script passed.
type limitError string

func (e limitError) Error() string { return string(e) }

func overLimit(format string, args ...any) error { return limitError(fmt.Sprintf(format, args...)) }

const runnerKey = "runner"

func newRunner() *runner {
	r := &runner{}
	r.thread.SetLocal(runnerKey, r)
	r.thread.OnMaxSteps = func(*starlark.Thread) { r.checkpoint() }
	r.thread.Print = func(_ *starlark.Thread, text string) {
		if r.print != nil {
			r.print(text)
		}
	}
	return r
}

func runnerOf(thread *starlark.Thread) *runner { return thread.Local(runnerKey).(*runner) }

// run does one call's work under a fresh budget.
func (r *runner) run(work func(*starlark.Thread) error) (err error) {
	r.budget = budget{stride: normalStride, maxSteps: baseSteps}
	r.thread.Steps = 0
	r.thread.SetMaxExecutionSteps(normalStride)
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
		if r.stopped != nil {
			r.thread.Uncancel()
		}
		if r.heapFull {
			// Or the next call would take this one's garbage for its starting point.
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
	if r.started.IsZero() {
		r.started, r.checked, r.measured = now, now, now
	}
	r.stopped = r.overrun(now)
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
	r.thread.SetMaxExecutionSteps(r.thread.Steps + r.stride)
}

func (r *runner) overrun(now time.Time) error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	if r.thread.CallStackDepth() > maxCallDepth {
		return overLimit("calls are nested more than %d deep; look for a recursion with no end", maxCallDepth)
	}
	if !r.untimed && r.thread.Steps >= r.maxSteps {
		if r.items != nil {
			r.maxSteps = baseSteps + stepsPerItem*uint64(r.items())
		}
		if r.thread.Steps >= r.maxSteps {
			return overLimit("too many steps: the limit for this input is %d; look for a loop with no end, or a loop over frames inside another", r.maxSteps)
		}
	}
	if !r.untimed && now.Sub(r.started) > maxTime {
		return overLimit("the call took longer than the time limit of %v", maxTime)
	}
	if now.Sub(r.measured) >= heapInterval {
		r.measured = now
		return r.checkHeap()
	}
	return nil
}

// checkHeap goes by growth, since the heap also holds dumps and an embedder's data.
func (r *runner) checkHeap() error {
	size := heapSize()
	if r.lowestHeap == 0 || size < r.lowestHeap {
		r.lowestHeap = size
	}
	// The margin keeps a script just under the limit from forcing a collection at every check.
	if size-r.lowestHeap <= maxHeapGrowth+maxHeapGrowth/4 {
		return nil
	}
	runtime.GC()
	r.heapFull = heapSize() > r.lowestHeap+maxHeapGrowth
	if r.heapFull {
		return overLimit("the call uses more than the memory limit of %d MiB", maxHeapGrowth>>20)
	}
	return nil
}

func heapSize() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// admit checks the size of a value, as a number of elements of v's type.
func admit(thread *starlark.Thread, v starlark.Value, size float64) error {
	bytes := size
	switch v.(type) {
	case starlark.String, starlark.Bytes:
		if size > maxTextBytes {
			return overLimit("text of %.0f bytes is over the memory limit of %d MiB for one value", size, maxTextBytes>>20)
		}
	default:
		if size > maxItems {
			return overLimit("a %s of %.0f items is over the limit of %d", v.Type(), size, maxItems)
		}
		bytes *= itemBytes
	}
	if bytes < largeBytes {
		return nil
	}
	r := runnerOf(thread)
	if !r.sawLarge {
		r.sawLarge = true
		thread.SetMaxExecutionSteps(thread.Steps + shortStride)
	}
	return r.checkHeap()
}
