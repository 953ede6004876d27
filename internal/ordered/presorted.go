package ordered

import (
	"cmp"
	"slices"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/kernel"
)

const (
	// maxBreakCount is the most indexes at which nearly sorted input may be out of order.
	maxBreakCount = 8
	// Up to maxInsertionLength elements, inserting half of them beats a sorting network.
	maxInsertionLength = 26
)

// SortIfNearlySorted sorts s in linear time if it ascends or descends
// throughout, except for a few misplaced elements, and reports whether it did.
// It rejects random input within a few dozen comparisons. Either way s keeps
// its elements. It does not fork for threshold elements or fewer.
func SortIfNearlySorted[E cmp.Ordered](w *forkjoin.Worker, s []E, threshold int) bool {
	if len(s) <= maxInsertionLength {
		if n := measureRunScalar(s, ascending); n >= len(s)/2 {
			kernel.InsertionSort(s, n)
			return true
		}
	}
	if isConstant(w, s) {
		return true
	}
	threshold = max(threshold, getMaxSerialScanLength[E]())
	breakLimit := min(1+len(s)/64, maxBreakCount)
	var breaks [maxBreakCount + 1]int
	n := findBreaks(w, s, ascending, breaks[:breakLimit+1], threshold)
	if n > breakLimit {
		if n = findBreaks(w, s, descending, breaks[:breakLimit+1], threshold); n > breakLimit {
			return false
		}
		reverseElements(w, s, threshold)
		slices.Reverse(breaks[:n])
		for i := range n {
			breaks[i] = len(s) - breaks[i]
		}
	}
	breaks[n] = len(s)
	for i := range n {
		if !moveMisplacedElement(s[:breaks[i+1]], breaks[i]) {
			return false
		}
	}
	return true
}

// isConstant reports whether s is a long slice of equal numbers. Finding their
// bounds takes half the loads of comparing adjacent ones, so it forks later.
func isConstant[E cmp.Ordered](w *forkjoin.Worker, s []E) bool {
	if len(s) < minVectorLength || IsString[E]() || s[0] != s[len(s)/2] || s[0] != s[len(s)-1] {
		return false
	}
	lowest, highest := Bounds(w, s, 4*getMaxSerialScanLength[E]())
	return lowest == highest
}

// IsSorted is slices.IsSorted, in parallel if s is long.
func IsSorted[E cmp.Ordered](w *forkjoin.Worker, s []E) bool {
	return measureRun(w, s, ascending, getMaxSerialScanLength[E]()) == len(s)
}

// findBreaks fills breaks with the first indexes at which a run in the given
// order ends, and returns their number.
func findBreaks[E cmp.Ordered](w *forkjoin.Worker, s []E, order runOrder, breaks []int, threshold int) int {
	i := 0
	for n := range breaks {
		if i += measureRun(w, s[i:], order, threshold); i == len(s) {
			return n
		}
		breaks[n] = i
	}
	return len(breaks)
}

// moveMisplacedElement sorts s, whose parts s[:i] and s[i:] are sorted, if
// moving one element is enough, and reports whether it is.
func moveMisplacedElement[E cmp.Ordered](s []E, i int) bool {
	before, after := s[i-1], s[i]
	switch {
	case i+1 == len(s) || !cmp.Less(s[i+1], before):
		target, _ := slices.BinarySearch(s[:i], after)
		copy(s[target+1:i+1], s[target:i])
		s[target] = after
	case i == 1 || !cmp.Less(after, s[i-2]):
		distance, _ := slices.BinarySearch(s[i:], before)
		copy(s[i-1:], s[i:i+distance])
		s[i-1+distance] = before
	default:
		return false
	}
	return true
}
