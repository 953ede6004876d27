// Package mergesort is the stable merge sort behind par.SortStableFunc and the
// mergesort workload.
//
// The recursion, the merges and the use of the scratch buffer are written once,
// here and in merge.go. Only the innermost loops exist once for each kernel,
// because Go does not inline a comparison that is passed as a value.
package mergesort

import (
	"math"
	"sync"

	"github.com/fjbench/fjbench/forkjoin"
)

// Sequential sorts s. It overwrites scratch, which must be at least as long.
func Sequential(s, scratch []int32) {
	Parallel(nil, s, scratch, math.MaxInt)
}

// Parallel is Sequential, but forks every sort and merge of more than
// threshold elements. A sort of 24 elements or fewer has no halves to fork.
func Parallel(w *forkjoin.Worker, s, scratch []int32, threshold int) {
	run(w, int32Kernel{}, s, scratch[:len(s)], threshold)
}

// Func is Parallel for any element type, in the order of cmp. It allocates its
// scratch buffer, unless s is one run. Whether cmp panics or contradicts
// itself, s ends up with the elements that it began with.
func Func[E any](w *forkjoin.Worker, s []E, threshold int, cmp func(a, b E) int) {
	run(w, kernelFor(s, cmp), s, nil, threshold)
}

// A sorter is one call's state, which all its tasks share.
//
// Levels of the recursion merge from data to scratch and back in turn. A merge
// leaves its source intact, so data lacks elements only during a merge into it,
// and mergeBack repairs that if it is cut short.
type sorter[E any] struct {
	kernel        kernel[E]
	data, scratch []E
	scratchOnce   sync.Once // a task passes it before it, or a task that joins it, uses scratch
	layout
	threshold int

	// Method values allocate, so those that are forked are made once.
	sortTask  func(*forkjoin.Worker, part) shape
	mergeTask func(*forkjoin.Worker, runs[E]) struct{}
	moveTask  func(*forkjoin.Worker, move[E]) struct{}
}

// A part is a range to be sorted.
type part struct {
	lo, hi    int
	toScratch bool // the buffer in which the parent expects the result
	scanned   bool // it lies within a range that was found not to be a run
}

// A shape says what sorting did with a part. A part that is already in order,
// or in reverse order, stays where it is for as long as its adjacent elements continue
// the run. Such input therefore takes linear time.
type shape uint8

const (
	placed     shape = iota // sorted, in the buffer that was asked for
	ascending               // untouched in data
	descending              // untouched in data; no ties, so reversing it is stable
)

// scanSize is the largest part that is scanned for being a run. On random input
// a scan ends after about three comparisons.
const scanSize = 128

func run[E any](w *forkjoin.Worker, k kernel[E], data, scratch []E, threshold int) {
	if len(data) < 2 {
		return
	}
	s := &sorter[E]{kernel: k, data: data, scratch: scratch, layout: k.layout(), threshold: max(threshold, 1)}
	if len(data) > s.threshold {
		s.sortTask, s.mergeTask, s.moveTask = s.sort, s.merge, s.move
	}
	whole := part{hi: len(data)}
	s.movePart(w, whole, s.sort(w, whole))
}

func (s *sorter[E]) sort(w *forkjoin.Worker, p part) shape {
	n := p.hi - p.lo
	if n <= scanSize && !p.scanned {
		if found := s.kernel.scan(s.data[p.lo:p.hi]); found != placed {
			return found
		}
		p.scanned = true
		s.needScratch()
	}
	if n <= s.leafSize {
		s.kernel.sortLeaf(s.data[p.lo:p.hi])
		if p.toScratch {
			copy(s.scratch[p.lo:p.hi], s.data[p.lo:p.hi])
		}
		return placed
	}

	mid := p.lo + n>>s.splitShift
	left, right := part{p.lo, mid, !p.toScratch, p.scanned}, part{mid, p.hi, !p.toScratch, p.scanned}
	var leftShape, rightShape shape
	if n > s.threshold {
		leftShape, rightShape = forkjoin.Join(w, s.sortTask, left, right)
	} else {
		leftShape, rightShape = s.sort(w, left), s.sort(w, right)
	}
	if leftShape != placed || rightShape != placed {
		if leftShape == rightShape && leftShape == s.kernel.scan(s.data[mid-1:mid+1]) {
			return leftShape
		}
		s.needScratch()
		s.movePart(w, left, leftShape)
		s.movePart(w, right, rightShape)
	}

	if p.toScratch {
		s.merge(w, runs[E]{s.scratch[p.lo:p.hi], s.data[p.lo:mid], s.data[mid:p.hi]})
	} else {
		s.mergeBack(w, p.lo, mid, p.hi)
	}
	return placed
}

func (s *sorter[E]) needScratch() {
	s.scratchOnce.Do(func() {
		if s.scratch == nil {
			s.scratch = make([]E, len(s.data))
		}
	})
}

// mergeBack merges two adjacent runs from scratch into data. A join that
// panics first waits for its other half, so no task still writes when the
// deferred copy runs.
func (s *sorter[E]) mergeBack(w *forkjoin.Worker, lo, mid, hi int) {
	merged := false
	defer func() {
		if !merged {
			copy(s.data[lo:hi], s.scratch[lo:hi])
		}
	}()
	s.merge(w, runs[E]{s.data[lo:hi], s.scratch[lo:mid], s.scratch[mid:hi]})
	merged = true
}

// movePart puts a part that sort left untouched where its parent expects it.
func (s *sorter[E]) movePart(w *forkjoin.Worker, p part, found shape) {
	run := s.data[p.lo:p.hi]
	if found == descending {
		half := len(run) / 2
		s.move(w, move[E]{run[:half], run[len(run)-half:], true})
	}
	if found != placed && p.toScratch {
		s.move(w, move[E]{s.scratch[p.lo:p.hi], run, false})
	}
}

// A move copies src to dst, which is as long. A mirrored one instead swaps the
// first element of each with the last of the other, and so on inwards.
type move[E any] struct {
	dst, src []E
	mirrored bool
}

func (s *sorter[E]) move(w *forkjoin.Worker, m move[E]) (_ struct{}) {
	n := len(m.dst)
	switch half := n / 2; {
	case n > s.threshold && m.mirrored:
		forkjoin.Join(w, s.moveTask, move[E]{m.dst[:half], m.src[n-half:], true}, move[E]{m.dst[half:], m.src[:n-half], true})
	case n > s.threshold:
		forkjoin.Join(w, s.moveTask, move[E]{m.dst[:half], m.src[:half], false}, move[E]{m.dst[half:], m.src[half:], false})
	case m.mirrored:
		for i := range m.dst {
			m.dst[i], m.src[n-1-i] = m.src[n-1-i], m.dst[i]
		}
	default:
		copy(m.dst, m.src)
	}
	return
}
