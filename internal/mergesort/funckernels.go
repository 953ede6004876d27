package mergesort

import (
	"math"
	"time"
)

// kernelFor picks the kernel for sorting s with cmp. Both give the same result,
// but either can be much the faster, by how cmp was compiled and what it costs.
// Only timing tells, so a long input has a few samples sorted with each.
func kernelFor[E any](s []E, cmp comparison[E]) kernel[E] {
	const sampleSize, samples, worthTiming = 512, 4, 1 << 15
	kernels := [2]kernel[E]{asymmetricKernel[E]{cmp}, balancedKernel[E]{cmp}}
	if len(s) < worthTiming {
		return kernels[0]
	}
	sample, scratch := make([]E, sampleSize), make([]E, sampleSize)
	best := [2]time.Duration{math.MaxInt64, math.MaxInt64}
	for i := range samples {
		copy(sample, s[len(s)/samples*i:])
		start := time.Now()
		run(nil, kernels[i%2], sample, scratch, sampleSize)
		best[i%2] = min(best[i%2], time.Since(start))
	}
	// A near tie goes to the balanced kernel, which moves elements less often.
	return kernels[oneIf(best[1] < best[0]+best[0]/10)]
}

// A comparison has the methods that both of its kernels use.
type comparison[E any] func(a, b E) int

func (cmp comparison[E]) less(a, b *E) bool { return cmp(*a, *b) < 0 }

func (cmp comparison[E]) scan(s []E) shape {
	falls := cmp(s[1], s[0]) < 0
	for i := 2; i < len(s); i++ {
		if cmp(s[i], s[i-1]) < 0 != falls {
			return placed
		}
	}
	return ascending + shape(oneIf(falls))
}

// balancedKernel is int32Kernel's method with a call for each comparison. It
// makes the fewest calls, and adds no misprediction to those of the callee.
type balancedKernel[E any] struct{ comparison[E] }

func (balancedKernel[E]) layout() layout { return layout{leafSize: 8, splitShift: 1} }

// sortLeaf is odd-even transposition sort, whose comparisons within a round do
// not wait for each other.
func (k balancedKernel[E]) sortLeaf(s []E) {
	cmp := k.comparison
	for round := range s {
		for i := round & 1; i+1 < len(s); i += 2 {
			swap := oneIf(cmp(s[i+1], s[i]) < 0)
			s[i], s[i+1] = s[i+swap], s[i+1-swap]
		}
	}
}

func (k balancedKernel[E]) advance(dst, left, right []E) (fromLeft, fromRight taken) {
	cmp, steps := k.comparison, min(len(left), len(right), stride)
	i, j := 0, len(left)-1
	for first := range steps {
		heads := [2]*E{&right[first-i], &left[i]}
		isLeft := oneIf(cmp(*heads[0], *heads[1]) >= 0)
		dst[first] = *heads[isLeft]
		i += isLeft

		last := len(dst) - 1 - first
		tails := [2]*E{&right[last-1-j], &left[j]}
		isLeft = oneIf(cmp(*tails[0], *tails[1]) < 0)
		dst[last] = *tails[isLeft]
		j -= isLeft
	}
	back := len(left) - 1 - j
	return taken{i, back}, taken{steps - i, steps - back}
}

// asymmetricKernel is for a cheap comparison that branches on its outcome, as
// cmp.Compare does, so that mispredictions take most of the time. It merges each
// run with one three times as long. That takes a quarter more comparisons, but
// only one in four is a surprise.
type asymmetricKernel[E any] struct{ comparison[E] }

func (asymmetricKernel[E]) layout() layout { return layout{leafSize: 24, splitShift: 2} }

func (k asymmetricKernel[E]) sortLeaf(s []E) {
	cmp := k.comparison
	for i := 1; i < len(s); i++ {
		for j := i; j > 0 && cmp(s[j], s[j-1]) < 0; j-- {
			s[j], s[j-1] = s[j-1], s[j]
		}
	}
}

func (k asymmetricKernel[E]) advance(dst, left, right []E) (fromLeft, fromRight taken) {
	left, right = left[:min(len(left), stride)], right[:min(len(right), 3*stride)]
	cmp, j := k.comparison, 0
	for i, l := range left {
		out := dst[i:][:len(right)]
		for ; ; j++ {
			if uint(j) >= uint(len(right)) {
				return taken{front: i}, taken{front: j}
			}
			r := right[j]
			if out[j] = r; cmp(r, l) >= 0 {
				break
			}
		}
		out[j] = l
	}
	return taken{front: len(left)}, taken{front: j}
}
