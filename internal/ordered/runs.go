package ordered

import (
	"cmp"
	"sync/atomic"
	"unsafe"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/chunk"
	"github.com/fjbench/fjbench/internal/kernel"
)

const (
	// A scan of up to maxSerialScanBytes is so brief that waking workers, and
	// moving the elements to their caches, can cost more than it saves.
	maxSerialScanBytes = 2 << 20
	// scanChunkLength is the most elements in one task or kernel call of a scan.
	scanChunkLength = 1 << 15
	// A run must reach minVectorLength elements before a kernel is selected.
	minVectorLength = 64
)

func getMaxSerialScanLength[E cmp.Ordered]() int {
	var zero E
	return maxSerialScanBytes / int(unsafe.Sizeof(zero))
}

// A runOrder is the direction of a run. Equal adjacent elements continue either kind.
type runOrder bool

const ascending, descending runOrder = true, false

// measureRun returns the length of the longest prefix of s that is in the given
// order. It forks only if s is longer than threshold and its first chunk is a run.
func measureRun[E cmp.Ordered](w *forkjoin.Worker, s []E, order runOrder, threshold int) int {
	if n := measureRunScalar(s[:min(len(s), minVectorLength)], order); n < minVectorLength {
		return n
	}
	if n := measureChunkRun(s[:min(len(s), scanChunkLength)], order); n < scanChunkLength {
		return n
	}
	var firstBreak atomic.Int64
	firstBreak.Store(int64(len(s)))
	chunk.ForEach(w, len(s)-scanChunkLength, scanChunkLength, len(s) > threshold, func(lo, hi int) {
		lo, hi = lo+scanChunkLength-1, hi+scanChunkLength // including the preceding element
		if int64(lo) >= firstBreak.Load() {
			return
		}
		if end := lo + measureChunkRun(s[lo:hi], order); end < hi {
			chunk.StoreMinimum(&firstBreak, int64(end))
		}
	})
	return int(firstBreak.Load())
}

// measureChunkRun is measureRun for one kernel call. s must not be empty.
func measureChunkRun[E cmp.Ordered](s []E, order runOrder) int {
	n := 1
	switch size := unsafe.Sizeof(s[0]); {
	case IsString[E]():
	case size == 4:
		n = measureKeyRun(kernel.Sets32[0], s, order)
	case size == 8:
		n = measureKeyRun(kernel.Sets64[0], s, order)
	}
	// Keys distinguish -0 from +0 and one NaN from another, so a run of keys
	// can end before the run of numbers does.
	return n - 1 + measureRunScalar(s[n-1:], order)
}

func measureKeyRun[K kernel.Key, E cmp.Ordered](set *kernel.Set[K], s []E, order runOrder) int {
	keys := asKeys[K](s)
	lower, higher := keys[:len(keys)-1], keys[1:]
	if order == descending {
		lower, higher = higher, lower
	}
	return 1 + set.CountOrdered(lower, higher, codeOf[K, E]())
}

func measureRunScalar[E cmp.Ordered](s []E, order runOrder) int {
	// The plain comparison decides in one step unless an operand is NaN.
	if order == ascending {
		for i := 1; i < len(s); i++ {
			if !(s[i-1] <= s[i]) && cmp.Less(s[i], s[i-1]) {
				return i
			}
		}
	} else {
		for i := 1; i < len(s); i++ {
			if !(s[i-1] >= s[i]) && cmp.Less(s[i-1], s[i]) {
				return i
			}
		}
	}
	return len(s)
}

// reverseElements is slices.Reverse. It does not fork for threshold elements or fewer.
func reverseElements[E cmp.Ordered](w *forkjoin.Worker, s []E, threshold int) {
	if half := len(s) / 2; half <= scanChunkLength { // spares short input the closure's allocation
		swapReversed(s[:half], s[len(s)-half:])
		return
	}
	chunk.ForEach(w, len(s)/2, scanChunkLength, len(s) > threshold, func(lo, hi int) {
		swapReversed(s[lo:hi], s[len(s)-hi:len(s)-lo])
	})
}

func swapReversed[E cmp.Ordered](a, b []E) {
	switch size := unsafe.Sizeof(a[0]); {
	case len(a) < minVectorLength || size < 4 || IsString[E]():
		kernel.SwapReversed(a, b)
	case size == 4:
		kernel.Sets32[0].SwapReversed(asKeys[int32](a), asKeys[int32](b))
	default:
		kernel.Sets64[0].SwapReversed(asKeys[int64](a), asKeys[int64](b))
	}
}
