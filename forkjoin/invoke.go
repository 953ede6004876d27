package forkjoin

import (
	"context"

	"github.com/fjbench/fjbench/internal/schedulerhook"
)

// Invoke runs f(w, arg) as a job on p, and returns when every task of the job
// has ended. The root task runs on the calling goroutine, so Invoke never waits
// for a worker and may be called from inside a task, but many callers together
// can exceed [Config.Workers]. For a bound on all jobs, use [Submit].
//
// If the job is cancelled, Invoke returns the zero R and the error given to
// [Worker.FailJob], or else the context's error, which wraps its cause; if p is
// closed, [ErrClosed]. If a task panics, Invoke panics with a [*PanicError].
func Invoke[A, R any](ctx context.Context, p *Pool, f func(*Worker, A) R, arg A) (R, error) {
	var zero R
	p = p.resolve()
	if err := p.acceptJob(requireContext(ctx)); err != nil {
		return zero, err
	}
	state := new(struct {
		job    job
		root   callBody[A, R]
		result R
	})
	state.root = callBody[A, R]{call[A, R]{f, arg}, &state.result}
	state.job.init(ctx, p, &state.root)

	err := state.job.runOnCaller()
	if panicError := state.job.panicError.Load(); panicError != nil {
		panic(panicError)
	}
	if err != nil {
		return zero, err
	}
	return state.result, nil
}

func requireContext(ctx context.Context) context.Context {
	if ctx == nil {
		panic("forkjoin: the context must not be nil; pass context.Background()")
	}
	return ctx
}

// runOnCaller waits for the job in deferred calls, so that it does even if a
// task on this goroutine calls Goexit.
func (j *job) runOnCaller() (err error) {
	p := j.pool
	defer func() {
		err = j.end()
		p.releaseJob()
	}()
	j.start()
	options := schedulerhook.From(j.ctx)
	if options.Scheduler != nil {
		j.runExternal(options.Scheduler)
		return nil
	}
	j.isEager = options.Eager

	w := p.workerCache.Get().(*Worker)
	w.bindGoroutine()
	w.permitPool = nil
	if outer := w.enclosingWorker; outer != nil {
		w.permitPool, j.parent = outer.permitPool, outer.job.Load()
	}
	w.enterJob(j)
	defer func() {
		w.await(&j.latch.done, nil)
		w.drainDeque(w.deque.top.Load(), nil) // only stale entries can be left
		w.leaveJob()
		w.unregisterIfEmpty()
		w.unbindGoroutine()
		p.workerCache.Put(w)
	}()
	w.execute(&j.root)
	w.drainDeque(w.deque.top.Load(), nil)
	return nil
}
