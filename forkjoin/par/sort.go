package par

import (
	"cmp"
	"slices"
	"strings"
	"unsafe"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/kernel"
	"github.com/fjbench/fjbench/internal/keysort"
	"github.com/fjbench/fjbench/internal/ordered"
)

// Sort sorts s in ascending order, as [slices.Sort] does: NaNs come first, and
// elements that compare equal, such as -0 and +0, may end in any order.
//
// Numbers are sorted in place, with AVX-512 or AVX2 where the CPU has them.
// Strings are sorted as numbers, a few bytes at a time. No input takes quadratic
// time. Strings take extra memory: usually 24 bytes each.
func Sort[S ~[]E, E cmp.Ordered](w *forkjoin.Worker, s S) {
	switch {
	case len(s) <= maxInsertionSortLength:
		kernel.InsertionSort(s, 0)
	case ordered.IsString[E]():
		sortStrings(w, unsafe.Slice((*string)(unsafe.Pointer(&s[0])), len(s)))
	default:
		ordered.Sort(w, s, ordered.ChooseSortThreshold(w, len(s)))
	}
}

const (
	// Up to maxInsertionSortLength elements are sorted before a kernel could be selected.
	maxInsertionSortLength = 12
	// Up to maxLibrarySortLength strings, slices.Sort is done before keysort is set up.
	maxLibrarySortLength = 64
	// A quicksort of up to maxSerialStringCount strings with few distinct values does not gain from forking.
	maxSerialStringCount = 1 << 15
)

func sortStrings(w *forkjoin.Worker, s []string) {
	switch {
	case len(s) <= maxLibrarySortLength:
		slices.Sort(s)
	case ordered.SortIfNearlySorted(w, s, maxLibrarySortLength):
	case uint64(len(s)) <= keysort.MaxLength && !hasFewDistinctValues(s):
		keysort.SortStrings(w, s)
	case len(s) <= maxSerialStringCount || w.Workers() == 1:
		slices.Sort(s)
	default:
		SortFunc(w, s, strings.Compare)
	}
}

// hasFewDistinctValues reports whether at most half of a sample of s is distinct.
// A quicksort then ends after a few passes, and is faster than keysort.
func hasFewDistinctValues(s []string) bool {
	const sampleLength = 16
	distinct := make([]string, 0, sampleLength)
	for i := 0; i < sampleLength && len(distinct) <= sampleLength/2; i++ {
		if text := s[len(s)/sampleLength*i+i%4]; !slices.Contains(distinct, text) {
			distinct = append(distinct, text)
		}
	}
	return len(distinct) <= sampleLength/2
}

// SortByKey sorts s in ascending order of its elements' keys, as [cmp.Compare]
// orders them, and keeps elements with equal keys in their order. NaN keys come
// first, and -0 equals +0. It is several times as fast as [SortStableFunc].
//
// It calls key once for each element, before any element moves, so a panic in
// key leaves s unchanged. Elements of more than 32 bytes move once, in place, at
// a cost of about 12 bytes each, or 24 for string keys. A long slice of smaller
// ones takes one copy of them and their keys. It panics if s has more than 2³²
// elements.
func SortByKey[S ~[]E, E any, K cmp.Ordered](w *forkjoin.Worker, s S, key func(E) K) {
	keysort.SortByKey(w, s, key)
}
