package forkjoin

import "sync/atomic"

// An event fires once, and workers can park until it has.
type event struct {
	// waiters is a stack linked through Worker.nextWaiter, and then firedSentinel.
	waiters atomic.Pointer[Worker]
}

var firedSentinel = new(Worker)

func (e *event) hasFired() bool { return e.waiters.Load() == firedSentinel }

// addWaiter reports false if e has already fired.
func (e *event) addWaiter(w *Worker) bool {
	for {
		head := e.waiters.Load()
		if head == firedSentinel {
			w.nextWaiter = nil
			return false
		}
		w.nextWaiter = head
		if e.waiters.CompareAndSwap(head, w) {
			return true
		}
	}
}

// fire appends e's waiters to ready, which the caller must then resume. It
// reacquires each waiter's job slot before the caller can release its own, so
// that no thief takes the slot in between.
func (e *event) fire(ready *[]*Worker) {
	for w := e.waiters.Swap(firedSentinel); w != nil; w, w.nextWaiter = w.nextWaiter, nil {
		w.job.Load().activeWorkerCount.Add(1)
		*ready = append(*ready, w)
	}
}
