package forkjoin

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"
)

// A Worker is a task's handle on its job. It is valid until the call that
// received it returns.
//
// A task should use the Worker that it receives. A closure that uses the Worker
// of an enclosing task gets the same result, at the cost of a lookup in each
// call. On a goroutine that the task starts itself, the work goes to the common
// pool as a job of its own, which is not cancelled with this one.
//
// A nil *Worker stands for a caller outside any job, whose work goes to the
// common pool. Only [Worker.FailJob] rejects it.
type Worker struct {
	// isEliding tells Join to queue nothing. Only the owner sets it. Any
	// goroutine may clear it, to make the owner decide again at its next fork.
	isEliding   atomic.Bool
	goroutineID atomic.Uintptr // see current.go
	// job is the job of every task in the deque. It changes only while the
	// deque is empty.
	job      atomic.Pointer[job]
	pool     *Pool
	external *externalScheduler // if set, the worker has no other state than job
	wake     chan struct{}      // receives one token for each time that the worker parks
	_        cacheLine

	deque deque
	_     cacheLine

	// Only the owner uses these fields, or whoever resumes it while it is parked.
	throttle             forkThrottle
	joinDepth            int // queued Joins whose frames are in use
	frameCaches          []frameCache
	unpublishedForkCount uint64
	maxUnfencedSize      uint64 // Join bypasses pushTask if the deque holds from 1 to this many tasks
	credit               credit
	allocator            taskAllocator
	counters             *counterShard
	readyWorkers         []*Worker // their events have fired, and this worker must resume them
	inheritedTasks       []*task   // newest first; see executeStolen
	minDequeIndex        uint64    // see setMinDequeIndex
	staleEntryCount      int       // an estimate
	lastGoschedTime      time.Duration
	registrySegment      *registrySegment // nil if the worker is not registered
	registryIndex        int
	permitPool           *Pool // whose permit the goroutine holds; nil if none
	block                blockState
	enclosingWorker      *Worker // the goroutine's current worker before this one
	binding              *atomic.Pointer[Worker]
	bindingID            uintptr // the key of binding in currentWorkers
	isSearching          bool

	nextWaiter *Worker // belongs to the event that the worker waits for
	_          cacheLine
}

func newWorker(p *Pool) *Worker {
	w := &Worker{pool: p, wake: make(chan struct{}, 1), counters: p.assignCounterShard()}
	w.deque.setRing(make(ring, initialRingSize))
	return w
}

// Cancelled reports whether the job's result will be discarded: its context is
// done, it was cancelled, or one of its tasks has panicked or called
// [Worker.FailJob]. It costs a few nanoseconds.
func (w *Worker) Cancelled() bool { return w != nil && w.resolveJob().isCancelled() }

// Err returns nil until [Worker.Cancelled] is true, and then the job's error.
func (w *Worker) Err() error {
	if w == nil {
		return nil
	}
	return w.resolveJob().getError()
}

// Context returns a context, derived from the job's, that is cancelled when
// [Worker.Cancelled] turns true or the job ends.
func (w *Worker) Context() context.Context {
	if w == nil {
		return context.Background()
	}
	return w.resolveJob().getContext()
}

// FailJob cancels the job, unless err is nil. [Invoke] and [Future.Wait] return
// the first such error, which is also the cause of [Worker.Context]; [Go]
// discards it. FailJob returns, and the task continues.
//
// A call that was given a nil *Worker and has no error result panics if one of
// its tasks calls FailJob.
func (w *Worker) FailJob(err error) {
	switch {
	case err == nil:
	case w == nil:
		panic(newUnreturnableError(err))
	default:
		w.resolveJob().recordError(err)
	}
}

// Workers returns the size of the pool when the job started.
func (w *Worker) Workers() int {
	if w == nil {
		return runtime.GOMAXPROCS(0)
	}
	return int(w.resolveJob().slotCount)
}

// HasQueuedTasks reports whether w has a task that an idle worker could steal.
// A loop that forks the rest of its range whenever this is false balances
// uneven iterations with few forks. It costs two loads.
func (w *Worker) HasQueuedTasks() bool { return w != nil && !w.deque.isEmpty() }

// enterJob makes j, in which w has a slot, its job.
func (w *Worker) enterJob(j *job) {
	w.job.Store(j)
	w.minDequeIndex = w.deque.bottom.Load()
	w.throttle.reset(j, w.minDequeIndex)
}

// leaveJob does not release the job slot. The deque must be empty.
func (w *Worker) leaveJob() {
	w.stopEliding()
	w.clearWitness()
	w.job.Store(nil)
	w.deque.shrink()
	w.allocator = taskAllocator{}
	if len(w.frameCaches) > maxCachedDepth {
		w.frameCaches = append([]frameCache(nil), w.frameCaches[:maxCachedDepth]...)
	}
}

// pushTask makes t stealable, and wakes a thief if one is needed.
func (w *Worker) pushTask(t *task) {
	if w.registrySegment == nil {
		w.register()
	}
	w.deque.push(t)
	w.publishForkCountBatch()
	w.signalQueuedTask()
}

func (w *Worker) signalQueuedTask() {
	w.maxUnfencedSize = uint64(len(w.deque.ownerRing) - 1)
	if w.hasIdleCapacity() {
		w.maxUnfencedSize = 0
		w.wakeWorkerIfNeeded()
	}
}
