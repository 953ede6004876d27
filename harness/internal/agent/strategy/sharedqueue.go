package strategy

import (
	"sync"

	"github.com/fjbench/fjbench/internal/schedulerhook"
)

// sharedQueue is a classic pool: a fixed set of goroutines that take the oldest
// task from one queue under one lock.
//
// If its joins only waited, it would deadlock as soon as every worker blocked in
// one. So a joiner takes its own tasks out of the queue and runs them, and
// waits only for those that another worker has started.
type sharedQueue struct {
	mu             sync.Mutex
	nonEmpty       sync.Cond
	sentinel       queuedTask // of a circular list; sentinel.next is the oldest task
	parkedCount    int
	goroutineCount int // the workers other than the job's caller
	closed         bool
	counts         Counts
	goroutines     sync.WaitGroup
}

type queuedTask struct {
	run             func()
	group           *sharedGroup
	prev, next      *queuedTask // nil once it has left the queue
	previousInGroup *queuedTask
}

// A sharedGroup is guarded by its queue's lock.
type sharedGroup struct {
	queue        *sharedQueue
	latest       *queuedTask // the top of the stack of tasks that Join has not visited
	pendingCount int
	changed      sync.Cond
}

func newSharedQueue(workerCount int) *sharedQueue {
	q := &sharedQueue{goroutineCount: workerCount - 1}
	q.nonEmpty.L = &q.mu
	q.sentinel.prev, q.sentinel.next = &q.sentinel, &q.sentinel
	for range q.goroutineCount {
		q.goroutines.Go(q.runWorkerLoop)
	}
	return q
}

func (q *sharedQueue) runWorkerLoop() {
	q.mu.Lock()
	defer func() {
		if !q.closed { // a task called Goexit
			q.goroutines.Go(q.runWorkerLoop)
		}
		q.mu.Unlock()
	}()
	for !q.closed {
		if oldest := q.sentinel.next; oldest != &q.sentinel {
			q.runLocked(oldest)
			continue
		}
		q.parkedCount++
		q.counts.Parks++
		q.nonEmpty.Wait()
	}
}

// runLocked takes t out of the queue, and runs it with the lock released.
func (q *sharedQueue) runLocked(t *queuedTask) {
	t.prev.next, t.next.prev = t.next, t.prev
	t.prev, t.next = nil, nil
	q.mu.Unlock()
	defer func() { // even after a Goexit
		q.mu.Lock()
		if t.group.pendingCount--; t.group.pendingCount == 0 {
			t.group.changed.Broadcast()
		}
	}()
	t.run()
}

func (q *sharedQueue) NewGroup() schedulerhook.Group {
	g := &sharedGroup{queue: q}
	g.changed.L = &q.mu
	return g
}

// Block only calls wait: a classic pool does not compensate for blocked workers.
func (q *sharedQueue) Block(wait func()) { wait() }

func (g *sharedGroup) Fork(task func()) {
	q := g.queue
	t := &queuedTask{run: task, group: g}
	q.mu.Lock()
	defer q.mu.Unlock()
	t.prev, t.next = q.sentinel.prev, &q.sentinel
	t.prev.next, q.sentinel.prev = t, t
	t.previousInGroup, g.latest = g.latest, t
	g.pendingCount++
	q.counts.QueuedForks++
	g.changed.Signal()
	if q.parkedCount > 0 {
		q.parkedCount--
		q.nonEmpty.Signal()
	}
}

func (g *sharedGroup) Join() {
	q := g.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	for g.pendingCount > 0 {
		t := g.latest
		if t == nil {
			q.counts.Parks++
			g.changed.Wait()
			continue
		}
		g.latest = t.previousInGroup
		if t.next != nil {
			q.runLocked(t)
		}
	}
}

func (q *sharedQueue) getCounts() Counts {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.counts
}

func (q *sharedQueue) isParked() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.parkedCount == q.goroutineCount
}

func (q *sharedQueue) close() {
	q.mu.Lock()
	q.closed = true
	q.nonEmpty.Broadcast()
	q.mu.Unlock()
	q.goroutines.Wait()
}
