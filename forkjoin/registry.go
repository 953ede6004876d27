package forkjoin

import (
	"math"
	"math/bits"
	"sync/atomic"
)

// The registry lists the workers whose deques may hold tasks. A worker
// unregisters when it parks with an empty deque, so the cost of a search does
// not depend on how many are parked.
//
// It is a linked list of segments that only grows. A worker owns a slot from
// setting its bit in usedMask until clearing it, and never moves, so a scan
// misses no worker that is registered throughout.
type registrySegment struct {
	usedMask atomic.Uint64
	next     atomic.Pointer[registrySegment]
	slots    [64]atomic.Pointer[Worker]
}

func (w *Worker) register() {
	for segment := &w.pool.registry; ; segment = segment.next.Load() {
		for mask := segment.usedMask.Load(); mask != math.MaxUint64; mask = segment.usedMask.Load() {
			if index := bits.TrailingZeros64(^mask); segment.usedMask.CompareAndSwap(mask, mask|1<<index) {
				segment.slots[index].Store(w)
				w.registrySegment, w.registryIndex = segment, index
				return
			}
		}
		if segment.next.Load() == nil {
			segment.next.CompareAndSwap(nil, new(registrySegment))
		}
	}
}

func (w *Worker) unregisterIfEmpty() {
	if segment := w.registrySegment; segment != nil && w.deque.isEmpty() {
		segment.slots[w.registryIndex].Store(nil)
		segment.usedMask.And(^(1 << w.registryIndex))
		w.registrySegment = nil
	}
}

// findWorker calls match on each registered worker until it returns true, and
// reports whether it did. A random seed makes the first worker a random one.
func (p *Pool) findWorker(seed uint32, match func(*Worker) bool) bool {
	var segmentCount, usedSlotCount uint32
	for segment := &p.registry; segment != nil; segment = segment.next.Load() {
		segmentCount++
		if mask := segment.usedMask.Load(); mask != 0 {
			usedSlotCount = 64*(segmentCount-1) + uint32(bits.Len64(mask))
		}
	}
	if usedSlotCount == 0 {
		return false
	}
	start, segment := seed%usedSlotCount, &p.registry
	for range start / 64 {
		segment = segment.next.Load()
	}
	first, rotation := segment, int(start%64)
	for {
		for mask := bits.RotateLeft64(segment.usedMask.Load(), -rotation); mask != 0; mask &= mask - 1 {
			if w := segment.slots[(bits.TrailingZeros64(mask)+rotation)%64].Load(); w != nil && match(w) {
				return true
			}
		}
		if segment = segment.next.Load(); segment == nil {
			segment = &p.registry
		}
		if segment == first {
			return false
		}
	}
}
