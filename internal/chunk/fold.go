package chunk

import (
	"sync/atomic"

	"github.com/fjbench/fjbench/forkjoin"
)

// A Segment is a range [Start, End) of indexes that was folded into one State.
type Segment[A any] struct {
	Start, End int
	State      A
}

// Fold covers [0, n) with segments and returns them in ascending order: at
// least one, and about one more for each steal. For each segment it calls
// extend on consecutive, non-empty ranges, one call at a time. On entry to
// extend, the range is [segment.End, end) and the first call has the zero State.
//
// Fold does not fork until it has measured that the remaining work is worth it,
// so segment boundaries differ between runs. n must be positive.
func Fold[A any](w *forkjoin.Worker, n int, extend func(segment *Segment[A], end int)) []*Segment[A] {
	first := &struct {
		Segment[A]
		list [1]*Segment[A] // the result of a serial fold, in the same allocation
	}{}
	first.list[0] = &first.Segment
	for probe := (Probe{Length: n, Speedup: float64(w.Workers())}); probe.Advance(); first.End = probe.End {
		extend(&first.Segment, probe.End)
	}
	if first.End == n {
		return first.list[:]
	}
	return FoldInParallel(w, &first.Segment, n, extend)
}

// FoldInParallel is the part of [Fold] that forks. It divides [first.End, n),
// which must not be empty, into blocks. A block extends its predecessor's segment
// if that block has finished, which is the case unless a steal separated them,
// and otherwise starts a new segment.
func FoldInParallel[A any](w *forkjoin.Worker, first *Segment[A], n int, extend func(*Segment[A], int)) []*Segment[A] {
	const blocksPerWorker = 64
	maxBlockCount := blocksPerWorker * w.Workers()
	offset := first.End
	blockLength := (n-offset-1)/maxBlockCount + 1
	blockCount := (n-offset-1)/blockLength + 1
	// Storing to finished[b+1] hands the segment of block b over to block b+1.
	finished := make([]atomic.Pointer[Segment[A]], blockCount+1)
	finished[0].Store(first)
	ForEach(w, blockCount, 1, true, func(block, _ int) {
		start := offset + block*blockLength
		end := start + min(blockLength, n-start)
		segment := finished[block].Load()
		if segment == nil {
			segment = &Segment[A]{Start: start, End: start}
		}
		extend(segment, end)
		segment.End = end
		finished[block+1].Store(segment)
	})
	segments := []*Segment[A]{first}
	for i := range finished {
		if segment := finished[i].Load(); segment != segments[len(segments)-1] {
			segments = append(segments, segment)
		}
	}
	return segments
}
