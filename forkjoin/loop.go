package forkjoin

import "runtime"

// startGoroutine requires that the caller holds a reference to p, or a job.
func (p *Pool) startGoroutine(w *Worker) {
	p.referenceCount.Add(1)
	go p.runWorkerGoroutine(w)
}

func (p *Pool) runWorkerGoroutine(w *Worker) {
	hasStarted, hasRetired := false, false
	defer func() {
		if hasRetired {
			p.workerCache.Put(w)
		} else if hasStarted {
			p.startGoroutine(w) // a task called Goexit; another goroutine continues as w
		}
		p.releaseReference()
	}()
	p.wrapWorker(func() {
		if hasStarted {
			panic(wrapWorkerRule)
		}
		hasStarted = true
		w.bindGoroutine()
		defer w.unbindGoroutine()
		w.runWorkerLoop()
		hasRetired = true
	})
	if !hasStarted {
		panic(wrapWorkerRule)
	}
}

const wrapWorkerRule = "forkjoin: Config.WrapWorker must call its argument exactly once, before it returns"

// runWorkerLoop runs tasks until w retires. It begins with a permit, and with a
// job if it was started for one or continues after a Goexit.
func (w *Worker) runWorkerLoop() {
	p := w.pool
	spinner := p.newSpinner()
	var backoff stealBackoff
	for {
		if w.job.Load() == nil {
			t := w.searchForTask(spinner)
			if t == nil {
				if !w.parkIdleWorker() {
					return
				}
				spinner, backoff = p.newSpinner(), stealBackoff{}
				continue
			}
			backoff.startTask()
			w.executeStolen(t, nil)
		}
		w.drainDeque(w.deque.top.Load(), nil)

		j := w.job.Load()
		hasEndedSubmittedJob := j.latch.onZero != nil && j.latch.done.hasFired()
		w.leaveJob()
		spinner = p.newSpinner()
		if len(w.readyWorkers) > 0 {
			j.activeWorkerCount.Add(-1)
			if !w.parkIdleWorker() {
				return
			}
			continue
		}
		if hasEndedSubmittedJob {
			// The runtime has queued the job's waiter behind this goroutine. It
			// should run before a spin, and before a preempted worker resumes.
			spinner.disable()
			if p.waitingJobCount.Load() == 0 && !p.waitingWorkers.isEmpty() {
				runtime.Gosched()
			}
		}
		w.startSearching() // first, or the free slot would wake another worker
		j.activeWorkerCount.Add(-1)
		if spinner.isEnabled() {
			backoff.spinIfTaskWasShort()
		}
	}
}

// searchForTask finds a task and enters its job. It returns nil if there is
// none, or if w must release its permit.
func (w *Worker) searchForTask(spinner spinner) *task {
	p := w.pool
	for !p.isOversubscribed() {
		hasWaitingWorker := !p.waitingWorkers.isEmpty()
		var t *task
		if !hasWaitingWorker || p.preemption.prefersJobs.Load() {
			t = w.startOldestJob()
		}
		if t == nil && !hasWaitingWorker {
			t = w.searchVictims()
		}
		if t != nil {
			w.stopSearching()
			return t
		}
		if hasWaitingWorker || !spinner.spinOnce() {
			break
		}
	}
	return nil
}

func (w *Worker) startSearching() {
	w.isSearching = true
	w.pool.searchingCount.Add(1)
}

// stopSearching is for a worker that has found a task. Other work may have been
// published on the assumption that w would find it, so w starts a successor.
func (w *Worker) stopSearching() {
	p := w.pool
	w.isSearching = false
	p.searchingCount.Add(-1)
	// During a lone Invoke, whose caller leaves a permit free, a scan is futile.
	if p.jobCount.Load() != 1 || w.job.Load().hasFreeSlot() {
		p.dispatchPermits()
	}
}

// parkIdleWorker releases w's permit, and sleeps until it has one again. It
// reports false if w must retire instead.
func (w *Worker) parkIdleWorker() bool {
	p, target := w.pool, w.takeHandoffTarget()
	w.unregisterIfEmpty()
	w.counters.parkCount.Add(1)
	if w.isSearching {
		w.isSearching = false
		p.searchingCount.Add(-1)
	}
	if !tryIncrement(&p.idleCount, p.maxIdleCount) {
		p.handOffPermit(true, target)
		return false
	}
	p.idleWorkers.push(w) // from here on another goroutine may write w's fields
	p.handOffPermit(true, target)
	if p.isStopped.Load() { // the mirror image of stop
		p.retireIdleWorkers()
	}
	<-w.wake
	return w.isSearching || w.job.Load() != nil
}

func (p *Pool) popIdleWorker() *Worker {
	w := p.idleWorkers.pop()
	if w != nil {
		p.idleCount.Add(-1)
	}
	return w
}

// retireIdleWorkers wakes the idle workers without an assignment.
func (p *Pool) retireIdleWorkers() {
	for w := p.popIdleWorker(); w != nil; w = p.popIdleWorker() {
		w.wake <- struct{}{}
	}
}
