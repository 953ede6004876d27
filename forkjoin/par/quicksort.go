package par

import (
	"slices"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/ordered"
)

// A quicksort is the state of one call of SortFunc. It moves elements only by
// swapping them, so none is lost whatever cmp does.
type quicksort[E any] struct {
	cmp       func(a, b E) int
	threshold int
	task      func(*forkjoin.Worker, unsorted[E]) struct{} // the method value of sort, which allocates
}

type unsorted[E any] struct {
	s          []E
	floor      *E  // an earlier pivot, in its final index, that nothing in s is below; or nil
	splitsLeft int // bounds the time that bad pivots can waste
}

const quicksortLeaf = 8

func (q *quicksort[E]) sort(w *forkjoin.Worker, u unsorted[E]) (_ struct{}) {
	for len(u.s) > quicksortLeaf {
		s := u.s
		if u.splitsLeft == 0 {
			slices.SortFunc(s, q.cmp)
			return
		}
		u.splitsLeft--
		p := q.pivot(s, 0, len(s))
		s[0], s[p] = s[p], s[0]

		// A pivot that equals the floor is the least value here. All its copies
		// are finished in one pass, so k distinct values take n log k steps.
		if u.floor != nil && q.cmp(*u.floor, s[0]) >= 0 {
			u.s = s[1+q.partition(w, s[1:], &s[0], 1):]
			continue
		}
		mid := q.partition(w, s[1:], &s[0], 0)
		s[0], s[mid] = s[mid], s[0]
		left, right := unsorted[E]{s[:mid], u.floor, u.splitsLeft}, unsorted[E]{s[mid+1:], &s[mid], u.splitsLeft}
		if len(s) > q.threshold {
			forkjoin.Join(w, q.task, left, right)
			return
		}
		q.sort(w, left)
		u = right
	}
	// Odd-even transposition, which needs no branch on a comparison.
	s, cmp := u.s, q.cmp
	for round := range s {
		for i := round & 1; i+1 < len(s); i += 2 {
			swap := countTrue(cmp(s[i+1], s[i]) < 0)
			s[i], s[i+1] = s[i+swap], s[i+1-swap]
		}
	}
	return
}

// pivot returns the index of a median of medians of three, from the n elements
// at lo. It looks at about the square root of n of them.
func (q *quicksort[E]) pivot(s []E, lo, n int) int {
	eighth := n / 8
	at := [3]int{lo, lo + 4*eighth, lo + 7*eighth}
	if eighth >= 8 {
		for i := range at {
			at[i] = q.pivot(s, at[i], eighth)
		}
	}
	ab := countTrue(q.cmp(s[at[0]], s[at[1]]) < 0)
	ac := countTrue(q.cmp(s[at[0]], s[at[2]]) < 0)
	bc := countTrue(q.cmp(s[at[1]], s[at[2]]) < 0)
	// The first is the median if it is below exactly one of the others.
	return at[(1^ab^ac)*(1+(ab^bc))]
}

// partition moves the elements that compare with pivot below limit to the front
// of s, and returns their number. It forks only near the top of the recursion,
// where the other workers have nothing else to do.
func (q *quicksort[E]) partition(w *forkjoin.Worker, s []E, pivot *E, limit int) int {
	const parallelFrom = 32 // thresholds
	if len(s)/parallelFrom < q.threshold {
		return partitionBlock(s, *pivot, limit, q.cmp)
	}

	size := q.threshold
	blocks := make([]ordered.Block, (len(s)-1)/size+1)
	For(w, len(blocks), func(_ *forkjoin.Worker, lo, hi int) {
		for b := lo; b < hi; b++ {
			start := b * size
			end := start + min(size, len(s)-start)
			blocks[b] = ordered.Block{Start: start, Split: start + partitionBlock(s[start:end], *pivot, limit, q.cmp), End: end}
		}
	})
	return ordered.JoinBlocks(w, s, blocks, true, func(a, b []E) {
		for i := range a {
			a[i], b[i] = b[i], a[i]
		}
	})
}

// partitionBlock is Lomuto's partition. It swaps whatever the comparison says,
// so that no branch depends on that.
func partitionBlock[E any](s []E, pivot E, limit int, cmp func(a, b E) int) (low int) {
	for i := range s {
		isLow := countTrue(cmp(s[i], pivot) < limit)
		s[i], s[low] = s[low], s[i]
		low += isLow
	}
	return low
}
