package forkjoin

import (
	"container/list"
	"context"
	"sync"

	"github.com/fjbench/fjbench/internal/schedulerhook"
)

// A Scope is a set of tasks that are not joined one by one. See [InScope].
type Scope struct {
	job      *job
	external *externalScheduler
	group    schedulerhook.Group // set with external
	_        cacheLine
	latch    latch

	// Under Config.FIFO each queued task runs the oldest of fifoActions, since
	// a scope's owner cannot reach the oldest end of a shared deque.
	fifoMutex   sync.Mutex
	fifoActions list.List // of func(*Worker)
}

// InScope calls body, and returns when body and every task spawned into the
// scope have ended. A spawned task does not run on top of the one that spawned
// it, so a chain of any length needs no more stack than its longest link.
// If one of them panics, so does InScope, after all have ended.
func InScope(w *Worker, body func(*Worker, *Scope)) {
	if w = w.resolve(); w == nil {
		invokeCommon(runAction, func(w *Worker) { InScope(w, body) })
		return
	}
	s := &Scope{job: w.job.Load(), external: w.external}
	s.latch.init(s.job)
	s.runTasks(w, &task{latch: &s.latch, body: action(func(w *Worker) { body(w, s) })})
	if s.latch.hasFailed.Load() {
		panic(s.job.panicError.Load())
	}
}

func (s *Scope) runTasks(w *Worker, first *task) {
	if s.external != nil {
		s.group = s.external.scheduler.NewGroup()
		defer s.latch.releaseAndResume()
		defer s.group.Join()
		s.external.runTask(first)
		return
	}
	defer w.await(&s.latch.done, nil)
	defer w.setMinDequeIndex(w.setMinDequeIndex(w.deque.bottom.Load()))
	w.execute(first)
	w.drainDeque(w.minDequeIndex, &s.latch.done)
}

// Spawn queues f as a task of the scope, and returns at once. It may be called
// by the scope's body, by its tasks, and by whatever those wait for.
func (s *Scope) Spawn(w *Worker, f func(*Worker)) {
	if s.latch.done.hasFired() {
		panic("forkjoin: Spawn must be called before its scope ends")
	}
	if s.external != nil {
		t := &task{latch: &s.latch, body: action(f)}
		s.group.Fork(func() { s.external.runTask(t) })
		return
	}
	if !w.isCurrent() {
		// A job that the caller did not name must not cancel f.
		if w = getCurrentWorker(); w != nil && w.job.Load() != s.job {
			w = nil
		}
	}
	if w == nil || w.job.Load() != s.job {
		s.spawnFromOutside(w, f)
		return
	}
	if w.pool.isFIFO {
		s.fifoMutex.Lock()
		s.fifoActions.PushBack(f)
		s.fifoMutex.Unlock()
		f = s.runOldestAction
	}
	t := w.allocator.allocateDetachedTask(&s.latch)
	t.body = action(f)
	w.incrementLatch(&s.latch)
	w.unpublishedForkCount++
	w.pushTask(t)
}

func (s *Scope) runOldestAction(w *Worker) {
	s.fifoMutex.Lock()
	f := s.fifoActions.Remove(s.fifoActions.Front()).(func(*Worker))
	s.fifoMutex.Unlock()
	f(w)
}

// spawnFromOutside runs a task of the scope in the caller's own job, or on the
// common pool, since a deque holds the tasks of one job only.
func (s *Scope) spawnFromOutside(w *Worker, f func(*Worker)) {
	s.latch.pendingCount.Add(1)
	runTask := func(w *Worker) {
		hasReturned := false
		defer func() {
			if !hasReturned {
				s.job.recordPanic(recover())
				s.latch.hasFailed.Store(true)
			}
			if err := w.job.Load().taskError.Load(); err != nil {
				s.job.recordError(*err)
			}
			s.latch.releaseAndResume()
		}()
		f(w)
		hasReturned = true
	}
	if w != nil {
		Fork(w, runAction, runTask)
	} else {
		Submit(context.Background(), nil, runAction, runTask).Done() // the scope reports its panic
	}
}
