package mergesort

import "github.com/fjbench/fjbench/forkjoin"

// runs are two sorted slices, and the output of their merge, which overlaps
// neither. Of two equal elements, the one from left comes first.
type runs[E any] struct{ dst, left, right []E }

const (
	// stride is how far a kernel advances before the merge looks for a streak.
	stride = 256
	// streak is how many elements from one run are copied on one comparison.
	streak = 32
)

func (s *sorter[E]) merge(w *forkjoin.Worker, r runs[E]) (_ struct{}) {
	if len(r.dst) > s.threshold {
		half := len(r.dst) / 2
		i := s.fromLeft(r, half)
		forkjoin.Join(w, s.mergeTask,
			runs[E]{r.dst[:half], r.left[:i], r.right[:half-i]},
			runs[E]{r.dst[half:], r.left[i:], r.right[half-i:]})
		return
	}

	dst, left, right := r.dst, r.left, r.right
	for len(left) > 0 && len(right) > 0 {
		if len(dst) > scanSize {
			if len(left) >= streak && !s.kernel.less(&right[0], &left[streak-1]) {
				dst, left = dst[copy(dst, left[:streak]):], left[streak:]
				continue
			}
			if len(right) >= streak && s.kernel.less(&right[streak-1], &left[0]) {
				dst, right = dst[copy(dst, right[:streak]):], right[streak:]
				continue
			}
		}
		l, r := s.kernel.advance(dst, left, right)
		if l.front+l.back > len(left) || r.front+r.back > len(right) {
			// Both ends took the same element, so the comparison contradicts
			// itself. There is no right order; keep every element.
			break
		}
		dst = dst[l.front+r.front : len(dst)-l.back-r.back]
		left, right = left[l.front:len(left)-l.back], right[r.front:len(right)-r.back]
	}
	if len(dst) == 1 { // what halves of an odd length leave; this spares a call and a misprediction
		dst[0] = [2][]E{left, right}[len(right)][0]
		return
	}
	copy(dst[copy(dst, left):], right)
	return
}

// fromLeft returns how many of the first n elements of the merge come from the
// left run. Whatever the comparison says, both runs hold their share.
func (s *sorter[E]) fromLeft(r runs[E], n int) int {
	lo, hi := max(0, n-len(r.right)), min(n, len(r.left))
	for lo < hi {
		i := lo + (hi-lo)/2
		if s.kernel.less(&r.right[n-i-1], &r.left[i]) {
			hi = i
		} else {
			lo = i + 1
		}
	}
	return lo
}
