package forkjoin

import (
	"math"
	"time"
)

// A queued fork costs several times as much as two direct calls, and an elided
// fork can never be stolen. So Join queues a fork unless recent forks have been
// both dense and unstolen:
//
//   - Only reclaiming an unstolen fork consumes a token. A descent of any depth
//     is therefore queued whole.
//   - The tokens refill with time, so sparse forks are all queued.
//   - They refill when a thief takes a task, and when the deque becomes empty.
//   - A queued Join that returns leaves a token for one more descent, because
//     the task's next forks may be unlike its last ones.
//   - minStealableCount tasks are always kept stealable.
//
// Otherwise the worker elides forks: Join makes two plain calls and writes
// nothing, until the worker reclaims a queued fork or isEliding is cleared.
const (
	maxTokenCount     = 8
	refillPeriod      = 50 * time.Microsecond
	minStealableCount = 2
)

type forkThrottle struct {
	remainingTokens int64
	lastTop         uint64 // of the deque
	refillTime      time.Duration
}

func (t *forkThrottle) reset(j *job, top uint64) {
	t.remainingTokens, t.lastTop = maxTokenCount, top
	if j.isEager {
		t.remainingTokens = math.MaxInt64
	}
}

// shouldQueue decides on one fork, and may make w elide those that follow.
func (w *Worker) shouldQueue() bool {
	w.yieldIfRequested()
	w.publishForkCountBatch()
	throttle, top := &w.throttle, w.deque.top.Load()
	if throttle.remainingTokens > 0 {
		return true
	}
	if top != throttle.lastTop {
		throttle.lastTop, throttle.remainingTokens = top, maxTokenCount
		return true
	}
	if getDistance(top, w.deque.bottom.Load()) < minStealableCount {
		return true
	}
	if now := readClock(); now-throttle.refillTime >= refillPeriod {
		throttle.refillTime, throttle.remainingTokens = now, maxTokenCount
		return true
	}
	// A thief moves top and then reads the flag, so one of the two sees the other.
	w.isEliding.Store(true)
	if w.deque.top.Load() != top {
		w.isEliding.Store(false)
		return true
	}
	// A free job slot may mean that a thief is still waking. Queue this fork for
	// it, the largest of those about to be elided.
	return w.job.Load().hasFreeSlot()
}

// stopEliding sends w's next Join through the throttle. Any goroutine may call it.
func (w *Worker) stopEliding() {
	if w.isEliding.Load() {
		w.isEliding.Store(false)
	}
}

func (w *Worker) recordUnstolenFork() {
	w.throttle.remainingTokens--
	w.stopEliding()
}

// recordJoin is called when a Join whose fork was queued is about to return.
func (w *Worker) recordJoin() {
	if w.throttle.remainingTokens < 1 {
		w.throttle.remainingTokens = 1
	}
	w.stopEliding()
}
