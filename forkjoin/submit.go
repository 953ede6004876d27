package forkjoin

import (
	"context"
	"runtime"
	"sync/atomic"
)

// A Future is the outcome of a job that was given to [Submit].
// Its methods may be called from any goroutine, any number of times.
type Future[R any] struct {
	job    job
	done   chan struct{}
	result R
	err    error
	// isAwaited is an object of its own, so that it can be read after the
	// Future has been collected.
	isAwaited *atomic.Bool
}

// Submit queues f(w, arg) as a job on p. The job runs only on the pool's own
// workers, under its bound and its hooks, which makes this the call for servers.
//
// Jobs start in order. A long job that fills the pool yields a worker, at its
// forks, to those that wait, until [Config.Workers] workers are suspended.
//
// Submit blocks only while [Config.MaxWaitingJobs] is reached; in a task, it
// does so as in [Worker.Block]. If ctx is done first, or p is closed, the Future
// holds that error.
func Submit[A, R any](ctx context.Context, p *Pool, f func(*Worker, A) R, arg A) *Future[R] {
	p = p.resolve()
	future := &Future[R]{done: make(chan struct{}), isAwaited: new(atomic.Bool)}
	root := &callBody[A, R]{call[A, R]{f, arg}, &future.result}
	finish := func(err error) {
		root.call = call[A, R]{}
		future.finish(p, err)
	}
	if err := p.submitJob(ctx, &future.job, root, finish); err != nil {
		finish(err)
		future.job.latch.done.fire(nil)
	}
	return future
}

// Go is [Submit] for a job that nobody waits for. It returns an error only if
// the job is refused. A panic in the job goes to [Config.OnPanic].
func Go(ctx context.Context, p *Pool, f func(*Worker)) error {
	p = p.resolve()
	j := new(job)
	return p.submitJob(ctx, j, action(f), func(error) {
		if panicError := j.panicError.Load(); panicError != nil {
			p.onPanic(panicError)
		}
	})
}

func (f *Future[R]) finish(p *Pool, err error) {
	if f.err = err; err != nil {
		var zero R
		f.result = zero
	}
	if panicError, isAwaited := f.job.panicError.Load(), f.isAwaited; panicError != nil && !isAwaited.Load() {
		runtime.AddCleanup(f, func(panicError *PanicError) {
			if !isAwaited.Load() {
				go p.onPanic(panicError) // it may block, which a cleanup should not
			}
		}, panicError)
	}
	close(f.done)
}

// Done returns a channel that is closed when the job has ended.
func (f *Future[R]) Done() <-chan struct{} {
	f.isAwaited.Store(true)
	return f.done
}

// Wait blocks until the job has ended. The error is as for [Invoke], or a
// [*PanicError] if a task panicked; the result is then the zero R. In a task of
// the same pool, Wait is [Future.Join].
func (f *Future[R]) Wait() (R, error) {
	if w := getCurrentWorker(); w != nil && w.job.Load().isOnPool(f.job.pool) {
		return f.Join(w)
	}
	<-f.Done()
	return f.result, f.err
}

// Join is [Future.Wait] for a task, whose run permit another worker uses
// meanwhile: for the awaited job itself, if that is waiting in the same pool.
func (f *Future[R]) Join(w *Worker) (R, error) {
	done := f.Done()
	if w == nil {
		w = getCurrentWorker()
	}
	switch w = w.resolve(); {
	case w == nil:
	case w.job.Load().isWithin(&f.job):
		panic("forkjoin: a job cannot wait for its own Future")
	case w.external != nil:
		w.Block(func() { <-done })
	case w.tryStartJob(&f.job):
		w.parkUntil(&f.job.latch.done)
		w.resumeReadyWorkers()
	default:
		w.await(&f.job.latch.done, nil)
	}
	<-done
	return f.result, f.err
}

// Cancel drops the job if it has not started, and otherwise turns
// [Worker.Cancelled] true in it. Unless it has already ended, the job ends with
// [context.Canceled]. Cancel does not wait.
func (f *Future[R]) Cancel() {
	if f.job.pool != nil {
		f.job.cancelSubmitted()
	}
}
