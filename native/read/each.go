package read

import (
	"context"
	"sync"
	"sync/atomic"
)

// A step is a call of the handler that must happen in input order.
type step func() error

// A task is work that may run on any core. It passes its steps to emit, in order.
type task func(emit func(step))

// A queue takes one file's tasks in order, and sees to it that their steps run
// in that order.
type queue interface {
	// add queues a task. Its weight is about the bytes of memory that it holds.
	add(weight int, t task)
	// flush sends the queued tasks on their way, before a wait or at the end.
	flush()
	// awaitTurn waits until all earlier steps have run, of this file and of those before it.
	awaitTurn()
}

// Each reads the files, which [Expand] returned, and passes what they hold to h.
// The handler sees the same things in the same order for any number of jobs, and
// is not called after Each returns.
//
// An input that cannot be read goes to h.Error. Each itself fails only if ctx
// ends or the handler fails.
func (r *Reader) Each(ctx context.Context, files []string, h Handler) error {
	r.started.Store(true)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	run := func(s step) {
		if ctx.Err() == nil {
			if err := s(); err != nil {
				cancel(err)
			}
		}
	}
	read := func(index int, q queue) {
		j := &job{Reader: r, ctx: ctx, handler: &h, queue: q}
		j.readPath(files[index])
		if h.Done != nil {
			j.inOrder(func() error { return h.Done(index) })
		}
	}
	if r.jobs == 1 {
		for i := 0; i < len(files) && ctx.Err() == nil; i++ {
			read(i, inline(run))
		}
	} else {
		p := newPipeline(ctx, r.jobs)
		// Should the handler panic, the workers must still be let go.
		defer p.running.Wait()
		defer cancel(nil)
		p.run(len(files), read, run)
	}
	return context.Cause(ctx)
}

// inline is the queue that runs each task at once, and passes on its steps.
type inline func(step)

func (emit inline) add(_ int, t task) { t(emit) }
func (inline) flush()                 {}
func (inline) awaitTurn()             {}

const (
	// batchWeight makes a batch of tasks worth handing to another core. With a quarter
	// of it, a log full of traces takes a quarter longer on two cores.
	batchWeight = 512 << 10
	// aheadWeight is how much, for each job, may wait behind a slow earlier file.
	aheadWeight = 8 << 20
	// aheadFiles is how many files, for each job, may wait there.
	aheadFiles = 64
)

// A pipeline reads several files at once, each in a lane of its own, and runs
// the lanes' steps one lane after another.
type pipeline struct {
	ctx  context.Context
	jobs int
	// cores holds a token for each goroutine that is at work.
	cores   chan struct{}
	running sync.WaitGroup
	// waiting is the weight of the batches whose steps have not run.
	waiting atomic.Int64
}

func newPipeline(ctx context.Context, jobs int) *pipeline {
	const maxJobs = 1024
	jobs = min(jobs, maxJobs)
	return &pipeline{ctx: ctx, jobs: jobs, cores: make(chan struct{}, jobs)}
}

func (p *pipeline) takeCore()    { p.cores <- struct{}{} }
func (p *pipeline) releaseCore() { <-p.cores }

func (p *pipeline) run(files int, read func(int, queue), run func(step)) {
	lanes := make(chan *lane, aheadFiles*p.jobs)
	var (
		mu   sync.Mutex
		next int
	)
	newLane := func() (*lane, int) {
		mu.Lock()
		defer mu.Unlock()
		if next == files || p.ctx.Err() != nil {
			return nil, 0
		}
		l := &lane{pipeline: p, batches: make(chan *batch, 4*p.jobs), turn: make(chan struct{})}
		if !send(p.ctx, lanes, l) {
			return nil, 0
		}
		next++
		return l, next - 1
	}
	for range min(p.jobs, files) {
		p.running.Go(func() {
			for l, index := newLane(); l != nil; l, index = newLane() {
				p.takeCore()
				read(index, l)
				l.flush()
				close(l.batches)
				p.releaseCore()
			}
		})
	}
	for range files {
		l, ok := receive(p.ctx, lanes)
		if !ok {
			return
		}
		close(l.turn)
		for b, ok := receive(p.ctx, l.batches); ok; b, ok = receive(p.ctx, l.batches) {
			b.done.Wait()
			for _, s := range b.steps {
				run(s)
			}
			p.waiting.Add(-int64(b.weight))
		}
	}
}

func send[T any](ctx context.Context, to chan<- T, value T) bool {
	select {
	case to <- value:
		return true
	case <-ctx.Done():
		return false
	}
}

func receive[T any](ctx context.Context, from <-chan T) (value T, ok bool) {
	select {
	case value, ok = <-from:
	case <-ctx.Done():
	}
	return value, ok
}

// A lane is the queue of one file. Its goroutine holds a core between calls.
type lane struct {
	*pipeline
	batches chan *batch
	// turn is closed when the lane's steps are the next to run.
	turn    chan struct{}
	pending *batch
}

// A batch is tasks that run together, and the steps that they gave.
type batch struct {
	tasks  []task
	weight int
	steps  []step
	done   sync.WaitGroup
}

func (b *batch) run(ctx context.Context) {
	defer b.done.Done()
	emit := func(s step) { b.steps = append(b.steps, s) }
	for i := 0; i < len(b.tasks) && ctx.Err() == nil; i++ {
		b.tasks[i](emit)
	}
	b.tasks = nil
}

func (l *lane) add(weight int, t task) {
	const weightOfATask = 256
	if l.pending == nil {
		l.pending = &batch{}
		l.pending.done.Add(1)
	}
	b := l.pending
	b.tasks, b.weight = append(b.tasks, t), b.weight+weight+weightOfATask
	if b.weight >= batchWeight {
		// The batch gets this goroutine's core, and reading goes on once another is free.
		l.running.Go(func() {
			b.run(l.ctx)
			l.releaseCore()
		})
		l.submit()
	}
}

func (l *lane) flush() {
	if l.pending != nil {
		l.pending.run(l.ctx)
		l.releaseCore()
		l.submit()
	}
}

// submit passes on the pending batch, and takes a core when there is room to go on.
func (l *lane) submit() {
	waiting := l.waiting.Add(int64(l.pending.weight))
	send(l.ctx, l.batches, l.pending)
	l.pending = nil
	if waiting > int64(aheadWeight*l.jobs) {
		receive(l.ctx, l.turn)
	}
	l.takeCore()
}

func (l *lane) awaitTurn() {
	reached := make(chan struct{})
	l.add(0, func(emit func(step)) {
		emit(func() error { close(reached); return nil })
	})
	l.flush()
	l.releaseCore()
	receive(l.ctx, reached)
	l.takeCore()
}
