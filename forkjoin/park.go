package forkjoin

import (
	"slices"
	"time"
)

// joinSpinTimeout is how long a joiner spins although other work needs its
// permit. It is about the cost of handing the permit off and back.
const joinSpinTimeout = 2 * time.Microsecond

// await returns when e has fired. Meanwhile w runs descendants of awaited, the
// task that fires e, if one is given. It never runs any other task: that one
// might need a lock that w's stack holds, outlast the wait, or deepen the stack
// without bound.
func (w *Worker) await(e *event, awaited *task) {
	spinner := w.pool.newSpinner()
	for w.flushCredit(); !e.hasFired(); w.flushCredit() {
		if len(w.readyWorkers) == 0 {
			if t := w.stealDescendant(awaited); t != nil {
				w.executeStolen(t, e)
				spinner = w.pool.newSpinner()
				continue
			}
			if spinner.spinOnce() && (spinner.elapsed < joinSpinTimeout || !w.pool.hasUnservedWork()) {
				continue
			}
		}
		w.parkUntil(e)
	}
	w.resumeReadyWorkers()
}

// hasUnservedWork reports whether there seems to be work that no searcher will
// take, so that a joiner should release its permit and job slot.
func (p *Pool) hasUnservedWork() bool {
	return !p.waitingWorkers.isEmpty() || p.hasUnservedJob() ||
		p.searchingCount.Load() == 0 && p.findWorker(0, (*Worker).HasQueuedTasks)
}

// parkUntil releases w's permit and job slot, and returns when e has fired and
// w has both again.
func (w *Worker) parkUntil(e *event) {
	if w.block.isActive { // it cannot release them twice
		w.endBlock()
		defer w.beginBlock()
	}
	if outerPool := w.permitPool; outerPool != nil && outerPool != w.pool {
		// A task of outerPool has invoked w's pool, whose tasks may wait for outerPool.
		w.permitPool = nil
		outerPool.releasePermit()
		defer func() {
			outerPool.forceAcquirePermit()
			w.permitPool = outerPool
		}()
	}
	if !e.addWaiter(w) {
		return
	}
	w.job.Load().activeWorkerCount.Add(-1)
	w.unregisterIfEmpty()
	w.clearWitness()
	w.counters.parkCount.Add(1)
	w.pool.handOffPermit(w.permitPool != nil, w.takeHandoffTarget())
	<-w.wake
	for _, t := range slices.Backward(w.inheritedTasks) {
		w.requeueTask(t)
	}
	w.inheritedTasks = nil
}

// takeHandoffTarget picks the ready worker that gets w's permit, if there is
// one, and resumes the others.
func (w *Worker) takeHandoffTarget() (target *Worker) {
	for _, ready := range w.readyWorkers {
		if target == nil && ready.pool == w.pool {
			target = ready
		} else {
			ready.resume()
		}
	}
	clear(w.readyWorkers)
	w.readyWorkers = w.readyWorkers[:0]
	return target
}

// handOffPermit is the last step before a worker sleeps. Its permit passes to
// the optional target without ever being free, so that a job which needs a lock
// that target holds cannot take it. The runtime then runs target next, on the
// same thread.
func (p *Pool) handOffPermit(hasPermit bool, target *Worker) {
	switch needsPermit := target != nil && target.permitPool != nil; {
	case hasPermit && !needsPermit:
		p.runningCount.Add(-1)
	case !hasPermit && needsPermit:
		p.forceAcquirePermit()
	}
	p.dispatchPermits()
	if target != nil {
		target.wake <- struct{}{}
	}
}

// resumeReadyWorkers is for a worker that keeps its own permit.
func (w *Worker) resumeReadyWorkers() {
	if len(w.readyWorkers) > 0 {
		resumeWorkers(w.readyWorkers)
		w.readyWorkers = nil
	}
}

func resumeWorkers(workers []*Worker) {
	for _, w := range workers {
		w.resume()
	}
}

// resume continues a parked joiner as soon as there is a permit for it.
func (w *Worker) resume() {
	if w.permitPool == nil {
		w.wake <- struct{}{}
		return
	}
	w.pool.enqueueWaitingWorker(w)
	w.pool.dispatchPermits()
}
