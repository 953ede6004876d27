package forkjoin

import "sync/atomic"

// A task is the part of a fork that deques hold and thieves see.
type task struct {
	body body
	// latch counts the task until it ends. A frame has none, since the task
	// that called Join outlasts it. It is constant, as is kind.
	latch *latch
	kind  taskKind

	// A detached task uses none of the following fields.

	hasFailed bool // written before done fires
	// Whoever claims a task runs it. A joiner may claim one that is still
	// queued, which leaves a stale entry in the deque.
	isClaimed atomic.Bool
	done      event
	// Until done fires, every task in runner's deque from baseIndex on descends
	// from this task. Storing runner publishes baseIndex.
	baseIndex uint64
	runner    atomic.Pointer[Worker]
}

type taskKind uint8

const (
	detachedTask taskKind = iota // a job's root or a scope's task; only its latch is awaited
	forkedTask                   // from Fork
	frameTask                    // the right half of a Join
)

type body interface{ run(*Worker) }

// A call is a function with its argument.
type call[A, R any] struct {
	f   func(*Worker, A) R
	arg A
}

// consume makes the call, and lets the function and its argument be collected.
func (c *call[A, R]) consume(w *Worker) R {
	f, arg := c.f, c.arg
	*c = call[A, R]{}
	return f(w, arg)
}

// A callBody is the body that stores the result of a call.
type callBody[A, R any] struct {
	call[A, R]
	result *R
}

func (c *callBody[A, R]) run(w *Worker) { *c.result = c.consume(w) }

// An action is the body that has no argument and no result.
type action func(*Worker)

func (a action) run(w *Worker) { a(w) }

// runAction adapts an action to the calls that take a function of an argument.
func runAction(w *Worker, f func(*Worker)) struct{} {
	f(w)
	return struct{}{}
}

func (t *task) tryClaim() bool { return t.isClaimed.CompareAndSwap(false, true) }

// recordFailure fails j with what recover returned in t.
func (t *task) recordFailure(j *job, recovered any) {
	j.recordPanic(recovered)
	t.hasFailed = true
	if t.latch != nil {
		t.latch.hasFailed.Store(true)
	}
}

// execute runs a task that w owns, and marks it as ended. A panic fails the
// job. A Goexit fails the job too, but continues to unwind.
func (w *Worker) execute(t *task) {
	hasReturned := false
	defer func() {
		if !hasReturned {
			t.recordFailure(w.job.Load(), recover())
		}
		switch t.kind {
		case detachedTask:
			w.allocator.recycleDetachedTask(t)
			w.decrementLatch(t.latch)
			return
		case forkedTask:
			w.decrementLatch(t.latch)
		case frameTask:
			w.publishForkCount()
		}
		t.done.fire(&w.readyWorkers) // from here on a frame may be reused
	}()
	t.body.run(w)
	hasReturned = true
}

// executeDequeued runs a task that w removed from a deque, unless the entry is
// stale, and lets its joiner steal what it forks.
func (w *Worker) executeDequeued(t *task) {
	if t.kind != detachedTask {
		if !t.tryClaim() {
			return
		}
		t.baseIndex = w.deque.bottom.Load()
		t.runner.Store(w)
		// Compaction must not move an older task above baseIndex.
		defer w.setMinDequeIndex(w.setMinDequeIndex(t.baseIndex))
	}
	w.execute(t)
}
