package forkjoin

import "context"

// submitJob queues j, unless it returns an error. Exactly one goroutine then
// dequeues j, to run or to drop it, and either leads to one call of finish.
func (p *Pool) submitJob(ctx context.Context, j *job, root body, finish func(error)) error {
	if err := p.acquireQueueSlot(requireContext(ctx)); err != nil {
		return err
	}
	if err := p.acceptJob(ctx); err != nil {
		p.releaseQueueSlot()
		return err
	}
	j.init(ctx, p, root)
	stopWatching := func() bool { return false }
	if j.ctxDone != nil {
		stopWatching = context.AfterFunc(ctx, j.cancelSubmitted)
	}
	j.latch.onZero = func() {
		defer p.releaseJob()
		stopWatching()
		finish(j.end())
	}

	entry := newQueueEntry(j)
	j.queueEntry.Store(entry)
	p.waitingJobs.push(entry)
	p.waitingJobCount.Add(1)
	p.dispatchPermits()
	if j.isCancelled() {
		j.cancelSubmitted() // the cancellation may have preceded the push
	}
	return nil
}

func (p *Pool) acquireQueueSlot(ctx context.Context) error {
	if p.queueSemaphore == nil {
		return nil
	}
	select {
	case p.queueSemaphore <- struct{}{}:
		return nil
	default:
	}
	var err error
	getCurrentWorker().Block(func() {
		select {
		case p.queueSemaphore <- struct{}{}:
		case <-ctx.Done():
			err = getContextError(ctx)
		case <-p.closing:
			err = ErrClosed
		}
	})
	return err
}

func (p *Pool) releaseQueueSlot() {
	if p.queueSemaphore != nil {
		<-p.queueSemaphore
	}
}

// dequeueOldestJob returns nil if no job waits.
func (p *Pool) dequeueOldestJob() *job {
	j := p.waitingJobs.pop()
	if j != nil {
		j.finishDequeue()
	}
	return j
}

// tryDequeue removes j from the queue. It reports false if j is not waiting.
func (j *job) tryDequeue() bool {
	if entry := j.queueEntry.Load(); entry == nil || entry.claim() == nil {
		return false
	}
	j.finishDequeue()
	j.pool.waitingJobs.peek() // unlinks the entry if it was the oldest
	return true
}

func (j *job) finishDequeue() {
	j.queueEntry.Store(nil) // or a Future would retain every later entry
	j.pool.waitingJobCount.Add(-1)
	j.pool.releaseQueueSlot()
}

// startOldestJob enters the oldest waiting job that is not cancelled, and
// returns its root task, or nil.
func (w *Worker) startOldestJob() *task {
	p := w.pool
	for j := p.dequeueOldestJob(); j != nil; j = p.dequeueOldestJob() {
		if j.isCancelled() {
			j.drop()
			continue
		}
		if p.preemption.isSliceExpired.Load() {
			p.preemption.isSliceExpired.Store(false) // the queue advances without preemption
		}
		j.start()
		w.enterJob(j)
		return &j.root
	}
	return nil
}

// tryStartJob starts j on another worker, if j is waiting in the pool whose
// permit w holds; w must then park. If the permit went to the oldest job
// instead, that one might block on a lock that w holds.
func (w *Worker) tryStartJob(j *job) bool {
	p := w.permitPool
	if p == nil || p != j.pool || !j.tryDequeue() {
		return false
	}
	if j.isCancelled() {
		j.drop()
		return false
	}
	j.start()
	p.runningCount.Add(1)
	p.startWorker(func(other *Worker) {
		other.enterJob(j)
		other.deque.push(&j.root)
	})
	return true
}

func (j *job) cancelSubmitted() {
	j.stop()
	if j.tryDequeue() {
		j.drop()
	}
}

// drop ends a cancelled job that has been dequeued.
func (j *job) drop() { j.latch.releaseAndResume() }
