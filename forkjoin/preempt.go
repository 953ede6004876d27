package forkjoin

import (
	"runtime"
	"sync/atomic"
	"time"
)

// While a full pool keeps a job or a worker waiting, a timer ends a time slice
// periodically. A worker of a long job then yields its permit at a fork, to the
// waiting jobs and to the longest-waiting worker alternately. A new job so gets
// its own goroutine, and never runs on top of another job's stack. Workers also
// yield while the pool is oversubscribed.
//
// A worker that yields may hold a lock on which the other permit holders are
// blocked. That is not observable, so two rules bound the cost:
//
//   - A permit leaves the started jobs only if another permit holder, the
//     witness, has reached a fork in this time slice and keeps running. A job
//     older than stallTimeout needs no witness: a stall at most doubles its time.
//   - If no waiting worker has resumed for stallTimeout, one resumes without a
//     free permit, and no worker yields for stallCooldown.
const (
	timeSlice          = 5 * time.Millisecond
	stallTimeout       = 100 * time.Millisecond
	minStallSliceCount = 8 // so that a pause of the whole process is not a stall
	stallCooldown      = time.Second
	goschedPeriod      = time.Millisecond
)

type preemption struct {
	isYieldRequested atomic.Bool // read at every queued fork
	_                cacheLine

	isSliceExpired atomic.Bool // and no permit has been passed on since
	prefersJobs    atomic.Bool // in this slice, waiting jobs precede waiting workers
	wasJobsSlice   atomic.Bool // the last permit that was yielded went to waiting jobs
	witness        atomic.Pointer[Worker]
	cooldownEnd    atomic.Pointer[time.Duration]

	// The goroutine that sets isTimerArmed, and then the timer, own the rest.
	isTimerArmed     atomic.Bool
	lastExpiryTime   time.Duration
	oldestWaiter     uint64        // its ordinal among all waiting workers; 0 if none
	oldestWaiterTime time.Duration // when it was first seen at the head of the queue
	stallSliceCount  int
}

func (p *Pool) needsTimeSlicing() bool {
	return !p.waitingWorkers.isEmpty() || p.canYield && (p.hasUnservedJob() || p.isOversubscribed())
}

// startTimeSlicing arms the timer if it is needed. An idle pool has no timer.
func (p *Pool) startTimeSlicing() {
	s := &p.preemption
	if s.isTimerArmed.Load() || !p.needsTimeSlicing() || s.isTimerArmed.Swap(true) {
		return
	}
	// With every CPU busy, the runtime may fire a timer 20 ms late.
	if now := readClock(); (now - s.lastExpiryTime).Abs() >= timeSlice {
		p.expireTimeSlice(now)
	}
	time.AfterFunc(timeSlice, p.handleSliceTimer)
}

func (p *Pool) handleSliceTimer() {
	s, now := &p.preemption, readClock()
	s.prefersJobs.Store(false)
	s.stallSliceCount++
	oldest := p.resumeCount.Load() + 1
	if p.waitingWorkers.isEmpty() {
		oldest = 0
	}
	if oldest == 0 || oldest != s.oldestWaiter {
		s.oldestWaiter, s.oldestWaiterTime, s.stallSliceCount = oldest, now, 0
	} else if s.stallSliceCount >= minStallSliceCount && now-s.oldestWaiterTime >= stallTimeout && p.tryAddReference() {
		s.cooldownEnd.Store(new(now + stallCooldown))
		p.runningCount.Add(1)
		if !p.resumeWaitingWorker() {
			p.runningCount.Add(-1)
		}
		p.releaseReference()
	}
	if p.needsTimeSlicing() {
		p.expireTimeSlice(now)
	} else {
		s.isSliceExpired.Store(false)
	}
	s.isTimerArmed.Store(false)
	p.dispatchPermits() // arms the timer again if the pool is still full
}

// expireTimeSlice sends every worker to yieldPermit at its next fork.
func (p *Pool) expireTimeSlice(now time.Duration) {
	s := &p.preemption
	s.lastExpiryTime = now
	s.witness.Store(nil)
	s.isSliceExpired.Store(true)
	s.isYieldRequested.Store(true)
	p.findWorker(0, func(w *Worker) bool {
		w.stopEliding()
		return false
	})
}

// clearWitness is called when w stops running its job.
func (w *Worker) clearWitness() {
	if witness := &w.pool.preemption.witness; witness.Load() == w {
		witness.CompareAndSwap(w, nil)
	}
}

func (w *Worker) isYieldRequested() bool { return w.pool.preemption.isYieldRequested.Load() }

// yieldIfRequested is a preemption point.
func (w *Worker) yieldIfRequested() {
	if w.isYieldRequested() {
		w.yieldPermit()
	}
}

// yieldPermit suspends w until it has a permit again, if the rules above allow.
func (w *Worker) yieldPermit() {
	p, s := w.pool, &w.pool.preemption
	if !s.isSliceExpired.Load() && !p.isOversubscribed() {
		s.isYieldRequested.Store(false) // the timer repeats a request that this overwrites
		return
	}
	if w.permitPool != p || !p.canYield {
		return
	}
	// The runtime runs timers and woken goroutines only between its own time
	// slices of 10 to 20 ms, which would lengthen each of ours.
	now := readClock()
	if (now - w.lastGoschedTime).Abs() >= goschedPeriod {
		runtime.Gosched()
		w.lastGoschedTime = readClock()
	}
	if end := s.cooldownEnd.Load(); end != nil && now < *end || !w.shouldYield(now-w.job.Load().startTime) {
		return
	}
	w.unregisterIfEmpty()
	w.clearWitness()
	p.enqueueWaitingWorker(w)
	p.releasePermit()
	<-w.wake
}

// shouldYield also decides who gets the permit.
func (w *Worker) shouldYield(jobAge time.Duration) bool {
	p, s := w.pool, &w.pool.preemption
	if s.witness.Load() == nil {
		s.witness.CompareAndSwap(nil, w)
	}
	witness := s.witness.Load()
	isSafe := witness != nil && witness != w || jobAge >= stallTimeout
	if p.isOversubscribed() {
		return isSafe
	}
	// The limit keeps a backlog of long jobs from all being started at once.
	waiterCount := p.waitingWorkerCount.Load()
	isJobsSlice := isSafe && p.waitingJobCount.Load() > 0 && waiterCount < p.size.Load() &&
		(waiterCount == 0 || !s.wasJobsSlice.Load())
	if jobAge < timeSlice || !isJobsSlice && waiterCount == 0 || !s.isSliceExpired.Swap(false) {
		return false
	}
	s.wasJobsSlice.Store(isJobsSlice)
	s.prefersJobs.Store(isJobsSlice)
	return true
}
