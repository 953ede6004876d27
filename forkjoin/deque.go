package forkjoin

import "sync/atomic"

// cacheLine separates fields that different CPUs write. It covers the pairs of
// 64-byte lines that x86 prefetches together, and Apple's 128-byte lines.
type cacheLine [128]byte

const initialRingSize = 256

// A deque is a Chase-Lev queue of tasks. Its owner alone pushes, pops and
// resizes; any goroutine may read and steal.
//
// The tasks have the indices from top up to bottom. Indices wrap, so they are
// compared by their signed difference. The owner takes any task but the last by
// decrementing bottom. The oldest task belongs to whoever moves top past it, so
// while top is unchanged, so is the task at top.
type deque struct {
	top       atomic.Uint64
	_         cacheLine
	bottom    atomic.Uint64
	ring      atomic.Pointer[ring]
	ownerRing ring // *ring, without the indirection
}

// A ring's length is a power of two.
type ring []atomic.Pointer[task]

func (r ring) getSlot(index uint64) *atomic.Pointer[task] {
	return &r[index&uint64(len(r)-1)]
}

// getDistance returns to - from, for indices that may have wrapped.
func getDistance(from, to uint64) int { return int(int64(to - from)) }

func (d *deque) setRing(r ring) {
	d.ownerRing = r
	d.ring.Store(&r)
}

// getOldestIndex returns the index of the oldest task, if there is one.
func (d *deque) getOldestIndex() (index uint64, ok bool) {
	top := d.top.Load()
	return top, getDistance(top, d.bottom.Load()) > 0
}

// getSize may return -1 during a pop.
func (d *deque) getSize() int { return getDistance(d.top.Load(), d.bottom.Load()) }

func (d *deque) isEmpty() bool { return d.getSize() <= 0 }

// peek returns the task with the given index if it is still queued, and
// otherwise nil or an arbitrary task.
func (d *deque) peek(index uint64) *task { return d.ring.Load().getSlot(index).Load() }

// push adds t at the newest end. It is a full fence.
func (d *deque) push(t *task) {
	bottom := d.bottom.Load()
	if d.getSize() == len(d.ownerRing) {
		d.grow()
	}
	storeTaskRelease(d.ownerRing.getSlot(bottom), t)
	d.bottom.Store(bottom + 1)
}

func (d *deque) grow() {
	grown := make(ring, 2*len(d.ownerRing))
	for i, bottom := d.top.Load(), d.bottom.Load(); i != bottom; i++ {
		storeTaskRelease(grown.getSlot(i), d.ownerRing.getSlot(i).Load())
	}
	d.setRing(grown)
}

// shrink releases a grown ring, and with it any task that was stolen while it
// was being copied. The deque must be empty.
func (d *deque) shrink() {
	if len(d.ownerRing) > initialRingSize {
		d.setRing(make(ring, initialRingSize))
	}
}

// pop removes the newest task. It returns nil if there is none.
func (d *deque) pop() *task {
	index := d.bottom.Load() - 1
	if !d.tryRemoveNewest(index) {
		return nil
	}
	slot := d.ownerRing.getSlot(index)
	t := slot.Load()
	storeTaskRelease(slot, nil)
	return t
}

// tryRemoveNewest takes index, which must be bottom-1, unless a thief does.
func (d *deque) tryRemoveNewest(index uint64) bool {
	if getDistance(d.top.Load(), index) > 0 {
		d.bottom.Store(index)
		if getDistance(d.top.Load(), index) > 0 {
			return true
		}
		d.bottom.Store(index + 1)
	}
	return d.top.CompareAndSwap(index, index+1)
}

// steal removes the task whose index getOldestIndex returned. It returns nil if
// another goroutine took it first.
func (d *deque) steal(index uint64) *task {
	slot := d.ring.Load().getSlot(index)
	t := slot.Load()
	if !d.top.CompareAndSwap(index, index+1) {
		return nil
	}
	if t.kind != frameTask {
		slot.CompareAndSwap(t, nil) // the owner may have filled the slot again
	}
	return t
}
