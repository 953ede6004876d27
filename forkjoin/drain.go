package forkjoin

import "slices"

// A worker runs every task in its own deque that is not stolen. So nothing that
// a parked joiner waits for depends on a thief, and the joiner may hold a lock
// on which every other worker is blocked.

// executeStolen runs a task that w has stolen, and then whatever that leaves in
// w's deque, unless the optional event fires first.
func (w *Worker) executeStolen(t *task, until *event) {
	defer w.setMinDequeIndex(w.setMinDequeIndex(w.deque.bottom.Load()))
	w.executeDequeued(t)
	if len(w.readyWorkers) > 0 && w.readyWorkers[0].job.Load() == w.job.Load() {
		// The task's joiner is about to get w's permit, so it takes over these tasks.
		joiner := w.readyWorkers[0]
		for t := w.popTask(w.minDequeIndex); t != nil; t = w.popTask(w.minDequeIndex) {
			joiner.inheritedTasks = append(joiner.inheritedTasks, t)
		}
	}
	w.drainDeque(w.minDequeIndex, until)
}

// setMinDequeIndex keeps the deque from being compacted below index, so that a
// drain from there misses no task that is pushed meanwhile.
func (w *Worker) setMinDequeIndex(index uint64) (previous uint64) {
	previous, w.minDequeIndex = w.minDequeIndex, index
	return previous
}

// drainDeque runs the tasks in w's deque from minIndex on, unless the optional
// event fires first. The workers that the last task made ready are left to the
// caller, which may hand its permit to one.
func (w *Worker) drainDeque(minIndex uint64, until *event) {
	for until == nil || !until.hasFired() {
		t := w.takeOwnTask(minIndex)
		if t == nil {
			break
		}
		if t.isClaimed.Load() {
			continue
		}
		if t.latch != w.credit.latch {
			// The flush may end the awaited scope, and t must not run on its stack.
			if w.flushCredit(); until != nil && until.hasFired() {
				w.pushTask(t)
				break
			}
		}
		w.resumeReadyWorkers()
		w.stopEliding()
		w.yieldIfRequested()
		w.executeDequeued(t)
	}
	w.flushCredit()
}

// takeOwnTask removes one of w's tasks whose index is at least minIndex.
func (w *Worker) takeOwnTask(minIndex uint64) *task {
	d := &w.deque
	for w.pool.isFIFO {
		index, ok := d.getOldestIndex()
		if !ok || getDistance(minIndex, index) < 0 {
			break
		}
		if t := d.steal(index); t != nil {
			return t
		}
	}
	return w.popTask(minIndex)
}

// popTask removes w's newest task, if its index is at least minIndex.
func (w *Worker) popTask(minIndex uint64) *task {
	if w.deque.isEmpty() || getDistance(minIndex, w.deque.bottom.Load()) <= 0 {
		return nil
	}
	return w.deque.pop()
}

// requeueTask pushes a task that was in a deque before, unless it is stale.
func (w *Worker) requeueTask(t *task) {
	if !t.isClaimed.Load() {
		w.pushTask(t)
	}
}

// minCompactionCount is the number of stale entries below which the deque is
// not compacted.
const minCompactionCount = 64

// discardClaimedTask follows w's claim of t, which may still be queued.
func (w *Worker) discardClaimedTask(t *task) {
	d := &w.deque
	index := d.bottom.Load() - 1
	slot := d.ownerRing.getSlot(index)
	if slot.Load() == t && w.staleEntryCount == 0 && getDistance(w.minDequeIndex, index) >= 0 && d.tryRemoveNewest(index) {
		storeTaskRelease(slot, nil)
	} else {
		w.discardStaleEntries()
	}
	w.stopEliding()
}

// discardStaleEntries keeps a long job's deque from retaining the results of
// finished tasks.
func (w *Worker) discardStaleEntries() {
	d := &w.deque
	isStale := func(index uint64) bool {
		t := d.ownerRing.getSlot(index).Load()
		return t != nil && t.isClaimed.Load()
	}
	w.staleEntryCount++
	for isStale(d.bottom.Load()-1) && w.popTask(w.minDequeIndex) != nil {
		w.staleEntryCount--
	}
	for index, ok := d.getOldestIndex(); ok && isStale(index); index, ok = d.getOldestIndex() {
		d.steal(index)
		w.staleEntryCount--
	}
	w.staleEntryCount = max(w.staleEntryCount, 0)
	if w.staleEntryCount >= minCompactionCount && 2*w.staleEntryCount >= d.getSize() {
		w.compactDeque()
	}
}

// compactDeque removes the stale entries above the newest frame, whose index
// must not change.
func (w *Worker) compactDeque() {
	var tasks []*task
	for {
		newest := w.deque.peek(w.deque.bottom.Load() - 1)
		if newest == nil || newest.kind == frameTask || w.popTask(w.minDequeIndex) == nil {
			break
		}
		tasks = append(tasks, newest)
	}
	for _, t := range slices.Backward(tasks) {
		w.requeueTask(t)
	}
	w.staleEntryCount = 0
}
