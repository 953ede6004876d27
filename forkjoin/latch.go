package forkjoin

import "sync/atomic"

// A latch counts the tasks of a job or a scope that have not ended.
//
// To keep forks from writing to it, a worker raises the count by a batch and
// holds the surplus as credit. So pendingCount is the unended tasks plus all
// credit, and a worker must flush its credit before it waits, or starts a task
// that the latch does not count.
type latch struct {
	job          *job
	pendingCount atomic.Int64
	hasFailed    atomic.Bool
	done         event
	onZero       func() // optional; called before done fires
}

const creditBatchSize = 64

type credit struct {
	latch *latch
	count int64
}

func (l *latch) init(j *job) {
	l.job = j
	l.pendingCount.Store(1)
}

// release subtracts count from l, and at zero appends its waiters to ready.
func (l *latch) release(count int64, ready *[]*Worker) {
	if l.pendingCount.Add(-count) != 0 {
		return
	}
	if l.onZero != nil {
		l.onZero()
	}
	l.done.fire(ready)
}

// releaseAndResume ends one task for a caller that has no permit to hand off.
func (l *latch) releaseAndResume() {
	var ready []*Worker
	l.release(1, &ready)
	resumeWorkers(ready)
}

// incrementLatch makes l count one more task.
func (w *Worker) incrementLatch(l *latch) {
	if w.credit.latch != l || w.credit.count == 0 {
		w.acquireCredit(l)
	}
	w.credit.count--
}

func (w *Worker) acquireCredit(l *latch) {
	if w.credit.latch != l {
		w.flushCredit()
	}
	l.pendingCount.Add(creditBatchSize)
	w.credit = credit{l, creditBatchSize}
}

// decrementLatch records that one of l's tasks has ended.
func (w *Worker) decrementLatch(l *latch) {
	if w.credit.latch != l {
		w.flushCredit()
		w.credit.latch = l
	}
	w.credit.count++
}

func (w *Worker) flushCredit() {
	held := w.credit
	w.credit = credit{}
	if held.count > 0 {
		w.publishForkCount()
		held.latch.release(held.count, &w.readyWorkers)
	}
}
