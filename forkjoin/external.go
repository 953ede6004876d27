package forkjoin

import (
	"maps"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/fjbench/fjbench/internal/schedulerhook"
)

// An externalScheduler is the state of a job whose forks the harness has given
// to another scheduler. All its tasks share one Worker, which never elides a
// fork and is never written to.
type externalScheduler struct {
	scheduler schedulerhook.Scheduler
	worker    *Worker

	// The tasks from Fork that nobody has joined. One lock for them all would
	// be a bottleneck that the scheduler being measured does not have.
	unjoined []forkSet
}

type forkSet struct {
	mu    sync.Mutex
	forks map[*externalFork]struct{}
	_     [48]byte // one set to a 64-byte line
}

type externalFork struct {
	group schedulerhook.Group
	set   *forkSet
}

func (j *job) runExternal(scheduler schedulerhook.Scheduler) {
	w := &Worker{pool: j.pool}
	w.external = &externalScheduler{scheduler: scheduler, worker: w, unjoined: make([]forkSet, j.slotCount)}
	w.deque.bottom.Store(1) // HasQueuedTasks is true, so that loops are not split further
	w.job.Store(j)
	defer w.external.joinRemainingForks()
	w.external.runTask(&j.root)
}

// runTask runs t's body, and turns a panic or a Goexit into the job's failure.
func (f *externalScheduler) runTask(t *task) {
	hasReturned := false
	defer func() {
		if !hasReturned {
			t.recordFailure(f.worker.job.Load(), recover())
		}
	}()
	t.body.run(f.worker)
	hasReturned = true
}

func (f *externalScheduler) forkTask(t *task) *externalFork {
	set := &f.unjoined[rand.IntN(len(f.unjoined))]
	fork := &externalFork{f.scheduler.NewGroup(), set}
	fork.group.Fork(func() { f.runTask(t) })
	set.mu.Lock()
	defer set.mu.Unlock()
	if set.forks == nil {
		set.forks = map[*externalFork]struct{}{}
	}
	set.forks[fork] = struct{}{}
	return fork
}

func (f *externalFork) join() {
	f.group.Join()
	f.set.mu.Lock()
	defer f.set.mu.Unlock()
	delete(f.set.forks, f)
}

// joinRemainingForks reads all sets at one moment: a task that still runs could otherwise
// fork into a set that has been read and be joined out of one that has not.
func (f *externalScheduler) joinRemainingForks() {
	for {
		var forks []*externalFork
		for i := range f.unjoined {
			f.unjoined[i].mu.Lock()
		}
		for i := range f.unjoined {
			if set := &f.unjoined[i]; len(set.forks) > 0 {
				forks = slices.AppendSeq(forks, maps.Keys(set.forks))
			}
			f.unjoined[i].mu.Unlock()
		}
		if len(forks) == 0 {
			return
		}
		for _, fork := range forks {
			fork.join()
		}
	}
}

// An externalHalf is the right half of a Join under another scheduler. It does
// without a task, to keep frames few and small: with a goroutine for each fork,
// growing their stacks is most of the cost, and would count against that scheduler.
type externalHalf[A, R any] struct {
	w               *Worker
	f               func(*Worker, A) R
	arg             A
	result          R
	hasReturned     bool
	hasLeftReturned bool
}

func (h *externalHalf[A, R]) run() {
	defer func() {
		if !h.hasReturned {
			h.w.job.Load().recordPanic(recover())
		}
	}()
	h.result = h.f(h.w, h.arg)
	h.hasReturned = true
}

func joinExternal[A, R any](w *Worker, f func(*Worker, A) R, left, right A) (a, b R) {
	h := &externalHalf[A, R]{w: w, f: f, arg: right}
	group := w.external.scheduler.NewGroup()
	group.Fork(h.run)
	defer func() {
		j := w.job.Load()
		if !h.hasLeftReturned { // before the wait, so that the right half sees Cancelled
			j.recordPanic(recover())
		}
		group.Join()
		if !h.hasLeftReturned || !h.hasReturned {
			panic(j.panicError.Load())
		}
		b = h.result
	}()
	a = f(w, left)
	h.hasLeftReturned = true
	return a, b
}
