package forkjoin

import "cmp"

// Block calls wait and releases the worker's run permit until wait returns, so
// that a spare worker can run. If [Config.MaxSpareWorkers] calls are already
// blocked, it keeps the permit.
//
// When wait returns the task continues at once, even if the pool is full. The
// pool's excess ends when its workers reach queued forks; that of one job under
// [Invoke], when a worker finishes its task.
func (w *Worker) Block(wait func()) {
	if w == nil {
		w = getCurrentWorker()
	}
	switch w = w.resolve(); {
	case w == nil:
	case w.external != nil:
		w.external.scheduler.Block(wait)
		return
	case w.beginBlock():
		defer w.endBlock()
	}
	wait()
}

type blockState struct {
	isActive     bool
	releasedPool *Pool // the worker's permitPool before the call
}

// beginBlock releases the goroutine's permit and job slots. It reports false if
// they are already released, or too many calls are blocked.
func (w *Worker) beginBlock() bool {
	p := cmp.Or(w.permitPool, w.pool)
	if w.block.isActive || !tryIncrement(&p.blockedCount, p.maxSpareCount) {
		return false
	}
	w.block, w.permitPool = blockState{true, w.permitPool}, nil
	w.unregisterIfEmpty()
	w.clearWitness()
	if w.block.releasedPool != nil {
		p.runningCount.Add(-1)
	}
	w.addToJobSlots(-1)
	return true
}

func (w *Worker) endBlock() {
	if !w.block.isActive {
		return // it parked inside Block, and beginBlock failed afterwards
	}
	w.block, w.permitPool = blockState{}, w.block.releasedPool
	cmp.Or(w.permitPool, w.pool).blockedCount.Add(-1)
	if w.permitPool != nil {
		w.permitPool.forceAcquirePermit()
	}
	w.addToJobSlots(1)
	w.stopEliding()
}

// addToJobSlots acquires or releases a slot in each job on the goroutine's
// stack, up to an enclosing Block. Those jobs include one of permitPool.
func (w *Worker) addToJobSlots(delta int32) {
	for {
		w.job.Load().activeWorkerCount.Add(delta)
		if delta < 0 {
			w.pool.dispatchPermits()
		}
		if w = w.enclosingWorker; w == nil || w.block.isActive {
			return
		}
	}
}
