package ordered

import (
	"cmp"
	"math/bits"
	"unsafe"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/chunk"
	"github.com/fjbench/fjbench/internal/kernel"
)

// Sort sorts the numbers in s as slices.Sort does. It does not fork for a part
// of threshold elements or fewer.
func Sort[E cmp.Ordered](w *forkjoin.Worker, s []E, threshold int) {
	if SortIfNearlySorted(w, s, threshold) {
		return
	}
	switch unsafe.Sizeof(s[0]) {
	case 1:
		sortKeys(w, kernel.Sets8[0], asKeys[int8](s), codeOf[int8, E](), threshold)
	case 2:
		sortKeys(w, kernel.Sets16[0], asKeys[int16](s), codeOf[int16, E](), threshold)
	case 4:
		sortKeys(w, kernel.Sets32[0], asKeys[int32](s), codeOf[int32, E](), threshold)
	default:
		sortKeys(w, kernel.Sets64[0], asKeys[int64](s), codeOf[int64, E](), threshold)
	}
}

// ChooseSortThreshold returns the most of n numbers that Sort should sort without
// a fork: enough to pay for waking a worker, or more while each worker still
// gets several parts, up to the size that suits a radix leaf best.
func ChooseSortThreshold(w *forkjoin.Worker, n int) int {
	const minThreshold, maxThreshold = 1 << 14, 1 << 17
	if n <= minThreshold {
		return minThreshold
	}
	return min(max(minThreshold, n/(4*w.Workers())), maxThreshold)
}

// sortKeys sorts numbers by turning them into keys and back.
func sortKeys[K kernel.Key](w *forkjoin.Worker, set *kernel.Set[K], s []K, code kernel.Code[K], threshold int) {
	if isWorthCounting(s) {
		countingSort(w, s, code, threshold)
		return
	}
	q := quicksort[K]{set: set, code: code, threshold: threshold}
	if len(s) <= threshold {
		q.recode(w, s, encode)
		q.sortAndDecode(w, wholeInput(s))
		return
	}
	shared := q // only a sort that forks pays for an allocation
	shared.task = shared.sortAndDecode
	forkjoin.Do(w, func(w *forkjoin.Worker) {
		shared.share = len(s) / w.Workers()
		shared.recode(w, s, encode)
		shared.sortAndDecode(w, wholeInput(s))
	})
}

// A quicksort is the state of one sort.
type quicksort[K kernel.Key] struct {
	set       *kernel.Set[K]
	code      kernel.Code[K]
	threshold int

	// Set only in a sort that forks.
	share int                                      // of the input, for each worker
	task  func(*forkjoin.Worker, part[K]) struct{} // sortAndDecode, whose method value allocates
}

// A part is a range of keys whose position in the result is known.
type part[K kernel.Key] struct {
	keys           []K
	interval[K]         // holds all the keys, and maybe more
	even           bool // the keys seem to spread evenly over the interval
	remainingDepth int  // splits until the worst case is assumed
}

func wholeInput[K kernel.Key](s []K) part[K] {
	lo, hi := keyRange[K]()
	return part[K]{keys: s, interval: interval[K]{lo, hi}, remainingDepth: 2 * bits.Len(uint(len(s)))}
}

// sortAndDecode splits p until its parts need no fork and fit the cache, where
// decoding them is nearly free.
func (q *quicksort[K]) sortAndDecode(w *forkjoin.Worker, p part[K]) (_ struct{}) {
	fork := len(p.keys) > max(q.threshold, q.set.MinPartition)
	if p.lo == p.hi || !fork && len(p.keys) <= max(blockSize[K](), q.set.LeafSize) {
		q.sort(w, p)
		q.recode(w, p.keys, decode)
		return
	}
	high := q.split(w, &p)
	if fork {
		forkjoin.Join(w, q.task, p, high)
	} else {
		q.sortAndDecode(w, p)
		q.sortAndDecode(w, high)
	}
	return
}

// sort sorts p, and forks only within a split.
func (q *quicksort[K]) sort(w *forkjoin.Worker, p part[K]) {
	for p.lo < p.hi && len(p.keys) > 1 {
		if len(p.keys) <= q.set.LeafSize {
			q.set.SortLeaf(p.keys)
			return
		}
		q.sort(w, q.split(w, &p))
	}
}

// split leaves the lower keys in p and returns the higher ones, if any. The
// interval of p always shrinks or its keys get fewer.
func (q *quicksort[K]) split(w *forkjoin.Worker, p *part[K]) (high part[K]) {
	pivot, expected := q.choosePivot(w, p)
	if p.lo == p.hi {
		return part[K]{}
	}
	n := len(p.keys)
	lows := q.partition(w, p.keys, pivot)
	p.even = p.even && max(lows-expected, expected-lows) < n/6
	p.remainingDepth--
	high = *p
	high.keys, high.lo = p.keys[lows:], pivot+1
	p.keys, p.hi = p.keys[:lows], pivot
	return high
}

type direction bool

const encode, decode direction = true, false

func (q *quicksort[K]) recode(w *forkjoin.Worker, s []K, d direction) {
	set, code := q.set, q.code
	switch {
	case code == kernel.Code[K]{}:
	case len(s) > blockSize[K]():
		q := *q // or the closure would move every quicksort to the heap
		chunk.ForEach(w, len(s), blockSize[K](), len(s) > q.threshold, func(lo, hi int) { q.recode(nil, s[lo:hi], d) })
	case d == encode:
		set.Encode(s, code)
	default:
		set.Decode(s, code)
	}
}
