package forkjoin

// Two counters bound concurrency, and no lock guards either.
//
// A pool has Workers run permits. One of its goroutines needs a permit to run a
// task or to search for one; Pool.runningCount counts those held. A job has
// Workers slots. Any goroutine needs a slot to run one of the job's tasks, so
// the caller of Invoke, which needs no permit, still counts against its own job.
//
// No wake-up is lost, because two sequences mirror each other. A goroutine that
// adds work
//
//  1. publishes it: a task in a registered deque, a job in waitingJobs, or a
//     worker in waitingWorkers;
//  2. reads runningCount, searchingCount and the job's activeWorkerCount;
//  3. if there is capacity and too few workers search, acquires a permit for it.
//
// A goroutine that releases a permit or a slot, or stops searching,
//
//  1. decrements the counter;
//  2. reads both queues and every registered deque (dispatchPermits), or
//     continues as a searcher and so repeats this sequence later;
//  3. if there are work and capacity and nobody searches, acquires a permit for it.
//
// Go's atomics are sequentially consistent, so at least one side sees the
// other's first step. That includes a permit acquired in vain: its release is
// followed by step 2 again.
//
// Join alone skips the fence of step 1, if its deque is not empty and its
// last signal found no idle capacity. To miss that task, a thief must empty
// the deque and end its search while the store is still buffered. The cost would be
// parallelism, never progress, since the owner runs the task itself.

func (p *Pool) hasFreePermit() bool { return p.runningCount.Load() < p.size.Load() }

func (p *Pool) isOversubscribed() bool { return p.runningCount.Load() > p.size.Load() }

// forceAcquirePermit is for a goroutine that must not wait, because it may hold
// a lock on which every permit holder is blocked.
func (p *Pool) forceAcquirePermit() {
	if p.runningCount.Add(1) > p.size.Load() {
		p.preemption.isYieldRequested.Store(true)
		p.startTimeSlicing()
	}
}

func (p *Pool) releasePermit() {
	p.runningCount.Add(-1)
	p.dispatchPermits()
}

// hasIdleCapacity reports whether another worker could join w's job.
func (w *Worker) hasIdleCapacity() bool {
	return w.job.Load().hasFreeSlot() && w.pool.hasFreePermit()
}

// wakeWorkerIfNeeded starts a searcher if w's tasks could occupy one more.
// Searchers are limited to half of the CPUs, since more would only contend. One
// that finds a task starts its successor.
func (w *Worker) wakeWorkerIfNeeded() {
	p, j := w.pool, w.job.Load()
	searchingCount := p.searchingCount.Load()
	if searchingCount >= max(p.cpuCount.Load()/2, 1) ||
		searchingCount >= j.slotCount-j.activeWorkerCount.Load() ||
		int(searchingCount) >= w.deque.getSize() ||
		!tryIncrement(&p.runningCount, p.size.Load()) {
		return
	}
	p.startWorker((*Worker).startSearching)
	// The runtime reserves the goroutine readied last for this thread, which is
	// busy, and another thread sleeps for a timer tick before it takes that one.
	// A second goroutine displaces the searcher into the stealable run queue,
	// which cuts its delay to about a fifth.
	go func() {}()
}

// hasUnservedJob reports whether more jobs wait than workers search.
func (p *Pool) hasUnservedJob() bool { return p.waitingJobCount.Load() > p.searchingCount.Load() }

// dispatchPermits assigns the free permits to waiting workers, waiting jobs and
// stealable tasks. Any number of goroutines may call it concurrently.
func (p *Pool) dispatchPermits() {
	for p.hasFreePermit() {
		hasJob := p.hasUnservedJob()
		shouldResume := !p.waitingWorkers.isEmpty() && !(hasJob && p.preemption.prefersJobs.Load())
		if !shouldResume && !hasJob && (p.searchingCount.Load() > 0 || !p.hasStealableTask()) {
			return
		}
		if !p.tryAddReference() {
			return // the pool has terminated since the work was seen
		}
		switch {
		case !tryIncrement(&p.runningCount, p.size.Load()):
		case !shouldResume:
			p.startWorker((*Worker).startSearching)
		case !p.resumeWaitingWorker():
			p.runningCount.Add(-1)
		}
		p.releaseReference()
	}
	p.startTimeSlicing()
}

// startWorker passes a permit that the caller has acquired to an idle or new
// worker, and calls assign on that worker before it runs.
func (p *Pool) startWorker(assign func(*Worker)) {
	if w := p.popIdleWorker(); w != nil { // the one whose cache is warmest
		assign(w)
		w.wake <- struct{}{}
		return
	}
	w := p.workerCache.Get().(*Worker)
	w.permitPool = p
	assign(w)
	p.startGoroutine(w)
}

func (p *Pool) enqueueWaitingWorker(w *Worker) {
	p.waitingWorkerCount.Add(1)
	p.waitingWorkers.push(newQueueEntry(w))
}

// resumeWaitingWorker passes a permit that the caller has acquired to the
// worker that has waited longest. It reports false if none waits.
func (p *Pool) resumeWaitingWorker() bool {
	w := p.waitingWorkers.pop()
	if w == nil {
		return false
	}
	p.waitingWorkerCount.Add(-1)
	p.resumeCount.Add(1)
	p.preemption.isSliceExpired.Store(false)
	w.wake <- struct{}{}
	return true
}
