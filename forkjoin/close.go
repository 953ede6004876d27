package forkjoin

import "context"

// Close refuses new jobs, including those that running tasks start, and waits
// until the accepted ones have ended and the workers have retired. It may be
// called again. It panics in one of the pool's own tasks, which it would wait for.
func (p *Pool) Close() {
	_ = p.Shutdown(context.Background()) // fails only when its context is done
}

// Shutdown is [Pool.Close] with a deadline. If ctx is done first, it drops the
// jobs that have not started, cancels those that have, and returns ctx's error
// without waiting for them; Close still does that. The jobs end with
// [context.Canceled].
func (p *Pool) Shutdown(ctx context.Context) error {
	if p.resolve() != p {
		panic("forkjoin: the common pool cannot be closed; close only a pool from NewPool")
	}
	if w := getCurrentWorker(); requireContext(ctx).Done() == nil && w != nil && w.job.Load().isOnPool(p) {
		panic("forkjoin: Close waits for every task of the pool, so one of them cannot call it; use go pool.Close()")
	}
	if previous := p.jobCount.Or(closedFlag); previous&closedFlag == 0 {
		close(p.closing)
		if previous == 0 {
			p.stop()
		}
	}
	select {
	case <-p.terminated:
		return nil
	case <-ctx.Done():
	}
	if p.jobCount.Load() == closedFlag {
		return nil // no job was interrupted, and the workers are retiring
	}
	p.isAborted.Store(true)
	p.cancelAbortContext()
	for j := p.dequeueOldestJob(); j != nil; j = p.dequeueOldestJob() {
		j.drop()
	}
	return getContextError(ctx)
}

// acceptJob counts a new job, unless ctx is done or the pool is closed.
func (p *Pool) acceptJob(ctx context.Context) error {
	if err := getContextError(ctx); err != nil {
		return err
	}
	if p.jobCount.Add(1)&closedFlag != 0 {
		p.releaseJob()
		return ErrClosed
	}
	return nil
}

func (p *Pool) releaseJob() {
	if p.jobCount.Add(-1) == closedFlag {
		p.stop()
	}
}

// stop retires the workers of a closed pool that has no job left.
func (p *Pool) stop() {
	if !p.isStopped.Swap(true) {
		p.retireIdleWorkers()
		p.releaseReference()
	}
}

// tryAddReference delays termination. It reports false if p has terminated.
func (p *Pool) tryAddReference() bool {
	for count := p.referenceCount.Load(); count > 0; count = p.referenceCount.Load() {
		if p.referenceCount.CompareAndSwap(count, count+1) {
			return true
		}
	}
	return false
}

func (p *Pool) releaseReference() {
	if p.referenceCount.Add(-1) == 0 {
		close(p.terminated)
	}
}
