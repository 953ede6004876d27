package forkjoin

import (
	"sync"
	"sync/atomic"

	"github.com/fjbench/fjbench/internal/goroutine"
)

// A goroutine's current worker is that of the innermost job on its stack. Only
// that worker's goroutineID is set. So one comparison detects a Worker that a
// closure has carried to another goroutine or into a nested job, and the
// current worker is used instead.

// currentWorkers maps a goroutine ID to an *atomic.Pointer[Worker]. The runtime
// reuses IDs, so the map is bounded by the peak number of goroutines.
var currentWorkers sync.Map

// getCurrentWorker returns nil if the calling goroutine is in no job.
func getCurrentWorker() *Worker {
	if current, ok := currentWorkers.Load(goroutine.GetID()); ok {
		return current.(*atomic.Pointer[Worker]).Load()
	}
	return nil
}

// bindGoroutine makes w the current worker of the calling goroutine.
func (w *Worker) bindGoroutine() {
	id := goroutine.GetID()
	if id != w.bindingID {
		current, ok := currentWorkers.Load(id)
		if !ok {
			current = new(atomic.Pointer[Worker])
			currentWorkers.Store(id, current)
		}
		w.binding, w.bindingID = current.(*atomic.Pointer[Worker]), id
	}
	if w.enclosingWorker = w.binding.Swap(w); w.enclosingWorker != nil {
		w.enclosingWorker.goroutineID.Store(0)
	}
	w.goroutineID.Store(id)
}

// unbindGoroutine reverses bindGoroutine.
func (w *Worker) unbindGoroutine() {
	w.goroutineID.Store(0)
	w.binding.Store(w.enclosingWorker)
	if w.enclosingWorker != nil {
		w.enclosingWorker.goroutineID.Store(w.bindingID)
		w.enclosingWorker = nil
	}
}

func (w *Worker) isCurrent() bool {
	return w != nil && goroutine.GetID() == w.goroutineID.Load()
}

// resolve returns the worker on which to fork for a caller that passed w, or
// nil for the common pool.
func (w *Worker) resolve() *Worker {
	if w.isCurrent() {
		return w
	}
	return w.resolveSlow()
}

func (w *Worker) resolveSlow() *Worker {
	if w == nil || w.external != nil {
		return w
	}
	current := getCurrentWorker()
	if current == nil && w.job.Load() == nil {
		panic(workerLifetimeRule)
	}
	return current
}

const workerLifetimeRule = "forkjoin: a *Worker is valid only in the call that received it; outside a job, pass nil"

// resolveJob returns the job of the task that received w. If that task has
// ended, w may have moved to an unrelated job, and the caller's job is returned.
func (w *Worker) resolveJob() *job {
	j := w.job.Load()
	if w.isCurrent() || w.external != nil {
		return j
	}
	if current := getCurrentWorker(); current != nil {
		if currentJob := current.job.Load(); !currentJob.isWithin(j) {
			return currentJob
		}
	}
	if j == nil {
		panic(workerLifetimeRule)
	}
	return j
}
