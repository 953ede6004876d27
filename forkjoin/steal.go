package forkjoin

import "math/rand/v2"

// findStealableTask returns the index of w's oldest task and its job, or a nil
// job if there is no task or no free job slot. A successful steal at that index
// yields a task of that job: the deque cannot have been empty in between.
func (w *Worker) findStealableTask() (index uint64, j *job) {
	index, ok := w.deque.getOldestIndex()
	if !ok {
		return 0, nil
	}
	if j = w.job.Load(); j == nil || !j.hasFreeSlot() {
		return 0, nil
	}
	return index, j
}

func (p *Pool) hasStealableTask() bool {
	return p.findWorker(0, func(victim *Worker) bool {
		_, j := victim.findStealableTask()
		return j != nil
	})
}

// searchVictims tries each deque once. If it returns a task, w has entered the
// task's job.
func (w *Worker) searchVictims() (t *task) {
	w.pool.findWorker(rand.Uint32(), func(victim *Worker) bool {
		index, j := victim.findStealableTask()
		if j == nil || !tryIncrement(&j.activeWorkerCount, j.slotCount) {
			return false
		}
		if t = w.stealTask(victim, index); t == nil {
			j.activeWorkerCount.Add(-1)
			return false
		}
		w.enterJob(j)
		w.stealSiblings(victim, t)
		return true
	})
	return t
}

const maxStealBatchSize = 128

// stealSiblings moves up to half of victim's tasks to w's deque, while they
// belong to the same scope as stolen. That amortizes the cache misses of a steal
// over short tasks. Other tasks must stay: stolen may block on a lock that
// their joiner holds, whereas whoever waits for a sibling waits for stolen too.
func (w *Worker) stealSiblings(victim *Worker, stolen *task) {
	if stolen.kind != detachedTask {
		return
	}
	// Pushing is deferred, so that the victim's top stays in this CPU's cache.
	var batch [maxStealBatchSize]*task
	count := 0
	for limit := min(victim.deque.getSize()/2, len(batch)); count < limit; count++ {
		index, ok := victim.deque.getOldestIndex()
		if t := victim.deque.peek(index); !ok || t == nil || t.latch != stolen.latch {
			break
		}
		if batch[count] = victim.deque.steal(index); batch[count] == nil {
			break
		}
	}
	if count > 0 {
		victim.stopEliding()
		w.counters.stealCount.Add(uint64(count))
	}
	for _, t := range batch[:count] {
		w.pushTask(t)
	}
}

// stealDescendant returns nil unless it steals a task that awaited has forked.
func (w *Worker) stealDescendant(awaited *task) *task {
	if awaited == nil {
		return nil
	}
	victim := awaited.runner.Load()
	if victim == nil {
		return nil
	}
	// In this order: if the steal succeeds, the task was already queued at a
	// moment when awaited had not ended.
	index, ok := victim.deque.getOldestIndex()
	if !ok || getDistance(awaited.baseIndex, index) < 0 || awaited.done.hasFired() {
		return nil
	}
	return w.stealTask(victim, index)
}

func (w *Worker) stealTask(victim *Worker, index uint64) *task {
	t := victim.deque.steal(index)
	if t != nil {
		victim.stopEliding()
		w.counters.stealCount.Add(1)
	}
	return t
}
