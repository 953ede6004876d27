package mergesort

// A kernel holds the loops that compare elements.
type kernel[E any] interface {
	layout() layout
	less(a, b *E) bool

	// scan says whether s, of two elements or more, is ascending or descending.
	// If it is neither, scan returns placed.
	scan(s []E) shape

	// sortLeaf sorts up to leafSize elements, by exchanging adjacent elements.
	sortLeaf(s []E)

	// advance merges some elements of two runs that are not empty into the ends
	// of dst, and says how many it took from each run.
	advance(dst, left, right []E) (fromLeft, fromRight taken)
}

// A layout is the recursion that suits a kernel.
type layout struct {
	leafSize   int
	splitShift uint8 // the left run gets n>>splitShift of n elements
}

// taken counts the elements that were consumed at each end of a run.
type taken struct{ front, back int }

// oneIf compiles to a flag read, not to a branch. It is generic because only
// then is it inlined into generic code that another package instantiates.
func oneIf[B ~bool](b B) int {
	if b {
		return 1
	}
	return 0
}

// int32Kernel does arithmetic with the outcome of a comparison, because a branch
// on it would be mispredicted half the time. Each step of a merge then waits for
// the one before it, so it merges from both ends, which the processor overlaps.
type int32Kernel struct{}

func (int32Kernel) less(a, b *int32) bool { return *a < *b }

func (int32Kernel) scan(s []int32) shape {
	falls := s[1] < s[0]
	for i := 2; i < len(s); i++ {
		if s[i] < s[i-1] != falls {
			return placed
		}
	}
	return ascending + shape(oneIf(falls))
}

func (int32Kernel) layout() layout { return layout{leafSize: 24, splitShift: 1} }

func (int32Kernel) sortLeaf(s []int32) {
	for i := 1; i < len(s); i++ {
		sinking := s[i]
		for j := i; j > 0; j-- {
			above := s[j-1]
			s[j], sinking = max(above, sinking), min(above, sinking)
		}
		s[0] = sinking
	}
}

func (int32Kernel) advance(dst, left, right []int32) (fromLeft, fromRight taken) {
	steps := min(len(left), len(right), stride)
	i, j := 0, len(left)-1
	for k, last := 0, len(dst)-1; k < steps; k, last = k+1, last-1 {
		a, b := left[i], right[k-i]
		dst[k] = min(a, b)
		i += oneIf(a <= b)

		a, b = left[j], right[last-1-j]
		dst[last] = max(a, b)
		j -= oneIf(a > b)
	}
	back := len(left) - 1 - j
	return taken{i, back}, taken{steps - i, steps - back}
}
