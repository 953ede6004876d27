package forkjoin

import (
	"reflect"
	"unsafe"
)

// A taskAllocator amortizes the allocation of one worker's tasks, which is
// otherwise half the cost of Fork and Spawn. It is reset when the worker leaves
// its job, since tasks refer to the job.
type taskAllocator struct {
	forkSlabs  []forkSlabEntry // one for each instantiation of Fork
	spawnSlab  []task
	spareTasks []*task // ended tasks of one scope
}

// slabSize is the size of the largest object that Go allocates without a header.
const slabSize = 512

type forkSlabEntry interface{ isForkSlab() }

type forkSlab[A, R any] struct {
	unused []forkedCall[A, R]
	length int
}

func (*forkSlab[A, R]) isForkSlab() {}

func allocateForkedCall[A, R any](allocator *taskAllocator) *forkedCall[A, R] {
	var slab *forkSlab[A, R]
	for _, entry := range allocator.forkSlabs {
		if slab, _ = entry.(*forkSlab[A, R]); slab != nil {
			break
		}
	}
	if slab == nil {
		// A live task retains its whole slab, so only results that cannot refer to
		// other memory share one.
		slab = &forkSlab[A, R]{length: 1}
		if result := reflect.TypeFor[R](); result.Kind() <= reflect.Complex128 || result.Size() == 0 {
			slab.length = max(slabSize/int(unsafe.Sizeof(forkedCall[A, R]{})), 1)
		}
		allocator.forkSlabs = append(allocator.forkSlabs, slab)
	}
	if slab.length == 1 {
		return new(forkedCall[A, R])
	}
	if len(slab.unused) == 0 {
		slab.unused = make([]forkedCall[A, R], slab.length)
	}
	last := len(slab.unused) - 1
	c := &slab.unused[last]
	slab.unused = slab.unused[:last]
	return c
}

// allocateDetachedTask reuses a task only for the same latch, because a thief
// may still read that field through a stale deque slot.
func (a *taskAllocator) allocateDetachedTask(l *latch) *task {
	if last := len(a.spareTasks) - 1; last >= 0 && a.spareTasks[last].latch == l {
		t := a.spareTasks[last]
		a.spareTasks = a.spareTasks[:last]
		return t
	}
	if len(a.spawnSlab) == 0 {
		a.spawnSlab = make([]task, slabSize/unsafe.Sizeof(task{}))
	}
	last := len(a.spawnSlab) - 1
	t := &a.spawnSlab[last]
	a.spawnSlab = a.spawnSlab[:last]
	t.latch = l
	return t
}

const maxSpareTaskCount = 32

// recycleDetachedTask keeps t for reuse if the worker has spawned tasks itself.
func (a *taskAllocator) recycleDetachedTask(t *task) {
	t.body = nil // its slab may outlive it
	if len(a.spareTasks) > 0 && a.spareTasks[0].latch != t.latch {
		a.spareTasks = a.spareTasks[:0]
	}
	if a.spawnSlab != nil && len(a.spareTasks) < maxSpareTaskCount {
		a.spareTasks = append(a.spareTasks, t)
	}
}
