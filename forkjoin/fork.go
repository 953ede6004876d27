package forkjoin

import "context"

// A Task is a call that [Fork] has started.
type Task[R any] struct {
	task   task
	result R
}

// A forkedCall is the body of a Task, in the same allocation.
type forkedCall[A, R any] struct {
	Task[R]
	call[A, R]
}

func (c *forkedCall[A, R]) init(j *job, f func(*Worker, A) R, arg A) {
	c.f, c.arg = f, arg
	c.task.body, c.task.latch, c.task.kind = c, &j.latch, forkedTask
}

func (c *forkedCall[A, R]) run(w *Worker) { c.result = c.consume(w) }

// A delegatedTask is stored as the body of a Task that is in no deque, which
// keeps these fields out of every other Task. It is never run.
type delegatedTask[R any] struct {
	body
	future   *Future[R]    // if it was forked outside any job
	external *externalFork // if it was forked under an external scheduler
	inner    *Task[R]      // what external runs
}

// Fork queues the call f(w, arg), where any worker can take it, and returns at
// once. The task runs exactly once, joined or not, before its job ends.
// Fork allocates the Task; [Join] is cheaper.
func Fork[A, R any](w *Worker, f func(*Worker, A) R, arg A) *Task[R] {
	if !w.isCurrent() {
		return forkOnCurrentWorker(w, f, arg)
	}
	w.yieldIfRequested()
	c := allocateForkedCall[A, R](&w.allocator)
	c.init(w.job.Load(), f, arg)
	w.incrementLatch(c.task.latch)
	w.unpublishedForkCount++
	w.pushTask(&c.task)
	return &c.Task
}

func forkOnCurrentWorker[A, R any](w *Worker, f func(*Worker, A) R, arg A) *Task[R] {
	switch current := w.resolveSlow(); {
	case w == nil:
		return &Task[R]{task: task{body: &delegatedTask[R]{future: Submit(context.Background(), nil, f, arg)}}}
	case current == nil:
		panic("forkjoin: Fork cannot add a task to a job from a goroutine that the job did not start; pass a nil *Worker, or use Submit")
	case current.external == nil:
		return Fork(current, f, arg)
	}
	inner := new(forkedCall[A, R])
	inner.init(w.job.Load(), f, arg)
	delegated := &delegatedTask[R]{external: w.external.forkTask(&inner.task), inner: &inner.Task}
	return &Task[R]{task: task{body: delegated}}
}

// Join waits for the task, or runs it if it has not started, and returns its
// result. If the task panicked, so does Join. Any task of the same job may join
// it, any number of times. A caller outside the job passes nil, and only waits.
func (t *Task[R]) Join(w *Worker) R {
	if t.task.kind != forkedTask {
		return t.task.body.(*delegatedTask[R]).join(w)
	}
	j := t.task.latch.job
	if !w.isCurrent() || w.job.Load() != j {
		w = j.resolveJoiner(w)
	}
	switch {
	case t.task.done.hasFired():
	case w == nil:
		t.task.awaitFromOutside()
	case t.task.tryClaim():
		w.discardClaimedTask(&t.task)
		w.yieldIfRequested()
		w.execute(&t.task)
		w.resumeReadyWorkers()
	default:
		w.await(&t.task.done, &t.task)
	}
	return t.getResult()
}

func (t *Task[R]) getResult() R {
	if t.task.hasFailed {
		panic(t.task.latch.job.panicError.Load())
	}
	return t.result
}

// resolveJoiner returns the current worker if it is in j, and otherwise nil.
func (j *job) resolveJoiner(w *Worker) *Worker {
	if current := getCurrentWorker(); current != nil && current.job.Load() == j {
		return current
	}
	if w != nil && w.resolveJob() != j {
		panic("forkjoin: a Task can be joined only within the job that forked it; between jobs, use Submit and Future.Join")
	}
	return nil
}

// awaitFromOutside blocks the caller's own jobs, since one of them may be t's.
func (t *task) awaitFromOutside() {
	getCurrentWorker().Block(func() {
		invokeCommon(runAction, func(w *Worker) { w.await(&t.done, nil) })
	})
}

func (d *delegatedTask[R]) join(w *Worker) R {
	if d.external != nil {
		d.inner.task.latch.job.resolveJoiner(w)
		d.external.join()
		return d.inner.getResult()
	}
	result, err := d.future.Join(w)
	if _, isPanic := err.(*PanicError); isPanic {
		panic(err)
	} else if err != nil {
		panic(newUnreturnableError(err))
	}
	return result
}
