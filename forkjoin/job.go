package forkjoin

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// A job is the state that all tasks of one outside call share.
type job struct {
	pool       *Pool
	parent     *job // whose task called Invoke, if any
	ctx        context.Context
	ctxDone    <-chan struct{}
	startTime  time.Duration
	slotCount  int32 // the pool size at startTime
	isEager    bool
	isStopped  atomic.Bool
	panicError atomic.Pointer[PanicError] // set before isStopped
	taskError  atomic.Pointer[error]      // from FailJob; set before isStopped

	// These cold fields separate what Cancelled reads from what steals write.
	root              task
	queueEntry        atomic.Pointer[queueEntry[job]] // while it is in pool.waitingJobs
	deriveOnce        sync.Once
	derivedContext    context.Context
	cancelDerived     func(cause error)
	hasDerivedContext atomic.Bool // publishes cancelDerived

	activeWorkerCount atomic.Int32 // slots in use; see permit.go
	latch             latch
}

func (j *job) init(ctx context.Context, p *Pool, root body) {
	j.pool, j.ctx, j.ctxDone = p, ctx, ctx.Done()
	j.root.body, j.root.latch = root, &j.latch
	j.latch.init(j)
}

// start acquires the slot of the job's first worker.
func (j *job) start() {
	j.startTime, j.slotCount = readClock(), j.pool.size.Load()
	j.activeWorkerCount.Store(1)
}

func (j *job) hasFreeSlot() bool { return j.activeWorkerCount.Load() < j.slotCount }

// isWithin reports whether j is outer, or is nested in it through Invoke.
func (j *job) isWithin(outer *job) bool {
	return j != nil && (j == outer || j.parent.isWithin(outer))
}

// isOnPool reports whether j, or a job in which it is nested, runs on p.
func (j *job) isOnPool(p *Pool) bool {
	return j != nil && (j.pool == p || j.parent.isOnPool(p))
}

// isCancelled polls the context itself. A goroutine that watched it would have
// to wait for a CPU while the job keeps them all busy.
func (j *job) isCancelled() bool {
	if j.isStopped.Load() || j.pool.isAborted.Load() {
		return true
	}
	if j.ctxDone == nil {
		return false
	}
	select {
	case <-j.ctxDone:
		return true
	default:
		return false
	}
}

// stop makes isCancelled true.
func (j *job) stop() {
	j.isStopped.Store(true)
	if j.hasDerivedContext.Load() {
		j.cancelDerivedContext()
	}
}

func (j *job) cancelDerivedContext() {
	if err := j.taskError.Load(); err != nil {
		j.cancelDerived(*err)
	} else {
		j.cancelDerived(context.Cause(j.ctx))
	}
}

// recordPanic stores what recover returned in a task that did not return,
// unless one has panicked before. It must be called before the stack unwinds.
func (j *job) recordPanic(recovered any) {
	if j.panicError.Load() == nil {
		j.panicError.CompareAndSwap(nil, newPanicError(recovered))
	}
	j.stop()
}

func (j *job) recordError(err error) {
	j.taskError.CompareAndSwap(nil, &err)
	j.stop()
}

// getContext creates the tasks' context on first use, since most jobs need none.
func (j *job) getContext() context.Context {
	j.deriveOnce.Do(func() {
		derived, cancel := context.WithCancelCause(j.ctx)
		stopWatching := context.AfterFunc(j.pool.abortContext, func() { cancel(nil) })
		j.derivedContext = derived
		j.cancelDerived = func(cause error) {
			stopWatching()
			cancel(cause)
		}
		j.hasDerivedContext.Store(true) // the mirror image of stop
		if j.isCancelled() {
			j.cancelDerivedContext()
		}
	})
	return j.derivedContext
}

// getError returns nil unless j is cancelled.
func (j *job) getError() error {
	if !j.isCancelled() {
		return nil
	}
	if err := j.panicError.Load(); err != nil {
		return err
	}
	if err := j.taskError.Load(); err != nil {
		return *err
	}
	if err := getContextError(j.ctx); err != nil {
		return err
	}
	return context.Canceled
}

// end returns the job's outcome, once none of its tasks runs. If a task could
// have seen Cancelled, that is an error.
func (j *job) end() error {
	defer j.stop()
	return j.getError()
}

// getContextError returns ctx.Err(), wrapped together with the cause if there is one.
func getContextError(ctx context.Context) error {
	err := ctx.Err()
	if err == nil {
		return nil
	}
	cause := context.Cause(ctx)
	if errors.Is(cause, err) {
		return cause
	}
	return fmt.Errorf("%w: %w", err, cause)
}
