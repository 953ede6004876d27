package kernel

import (
	"cmp"
	"math/bits"
	"sync"
)

const (
	// radixLeafSize keeps a leaf and its scratch copy near the level 2 cache.
	radixLeafSize = 1 << 17
	maxDigitBits  = 11
	// Up to shortSize keys, counting digits costs more than it saves.
	shortSize = 32
)

// A radixSorter sorts leaves without vector instructions. It keeps their
// scratch memory, because fresh pages cost more than the sort.
type radixSorter[K Key] struct {
	short   func(s []K) // sorts up to shortSize keys
	scratch sync.Pool
}

func (r *radixSorter[K]) sort(s []K) {
	if len(s) <= shortSize {
		r.short(s)
		return
	}
	scratch, _ := r.scratch.Get().(*[]K)
	if scratch == nil {
		scratch = new([]K)
	}
	if len(*scratch) < len(s) {
		*scratch = make([]K, len(s))
	}
	radixSort(s, *scratch)
	r.scratch.Put(scratch)
}

// radixSort sorts by the two leading digits in which keys differ. These have a
// few more bits than it takes to number the keys, so evenly spread keys seldom
// tie, however wide they are. Keys that tie are then sorted in the same way.
func radixSort[K Key](s, scratch []K) {
	lo, hi := boundsPortable(s)
	if lo == hi {
		return
	}
	width := bits.Len64(uint64(hi) - uint64(lo))
	digitBits := min((width+1)/2, bits.Len(uint(len(s)))/2+3, maxDigitBits)
	ignored := uint(max(width-2*digitBits, 0))
	sortByTwoDigits(s, scratch[:len(s)], lo, ignored, uint(digitBits))
	if ignored == 0 {
		return
	}
	leading := func(key K) uint64 { return (uint64(key) - uint64(lo)) >> (ignored & 63) }
	for i := 1; i < len(s); i++ {
		if s[i-1] <= s[i] {
			continue
		}
		tie, start, end := leading(s[i]), i-1, i+1
		for start > 0 && leading(s[start-1]) == tie {
			start--
		}
		for end < len(s) && leading(s[end]) == tie {
			end++
		}
		if end-start <= shortSize {
			InsertionSort(s[start:end], i-start)
		} else {
			radixSort(s[start:end], scratch)
		}
		i = end
	}
}

// sortByTwoDigits sorts by the bits of key-lo above the ignored ones.
func sortByTwoDigits[K Key](s, scratch []K, lo K, ignored, digitBits uint) {
	var minor, major digitCounts
	mask := uint64(1)<<digitBits - 1
	for _, key := range s {
		digits := (uint64(key) - uint64(lo)) >> (ignored & 63)
		minor[digits&mask%uint64(len(minor))]++
		major[digits>>(digitBits&63)%uint64(len(major))]++
	}
	scatter(scratch, s, &minor, lo, ignored, mask)
	scatter(s, scratch, &major, lo, ignored+digitBits, mask)
}

type digitCounts [1 << maxDigitBits]uint32

// scatter copies src to dst in the stable order of one digit.
func scatter[K Key](dst, src []K, counts *digitCounts, lo K, shift uint, mask uint64) {
	mask %= uint64(len(counts)) // changes nothing, but proves the indices in range
	var start uint32
	for digit, count := range counts[:mask+1] {
		counts[digit] = start
		start += count
	}
	for _, key := range src {
		next := &counts[(uint64(key)-uint64(lo))>>(shift&63)&mask]
		i := *next
		*next = i + 1
		dst[i] = key
	}
}

// InsertionSort sorts a handful of elements in the order of cmp.Less.
// It starts behind s[:sorted], which must be in order already.
func InsertionSort[E cmp.Ordered](s []E, sorted int) {
	for i := max(sorted, 1); i < len(s); i++ {
		x, j := s[i], i-1
		if !cmp.Less(x, s[j]) {
			continue
		}
		for s[i] = s[j]; j > 0 && (x < s[j-1] || x != x); j-- { // a NaN goes to the front
			s[j] = s[j-1]
		}
		s[j] = x
	}
}
