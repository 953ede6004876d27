package keysort

import (
	"math"
	"math/bits"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/ordered"
)

// maxBucketDepth is how often strings may be divided into buckets. Each level
// goes by the next 8 bytes in which a large bucket's strings differ.
const maxBucketDepth = 3

// SortStrings sorts s, which must have from 1 to MaxLength elements.
func SortStrings(w *forkjoin.Worker, s []string) {
	if isWorthBuckets(s) {
		sortStringsByBuckets(w, s, 0, maxBucketDepth)
	} else {
		permuteElements(w, s, sortStringKeys(w, s, 0))
	}
}

// sortStringsByBuckets sorts strings that, when padded, share their first offset bytes.
func sortStringsByBuckets(w *forkjoin.Worker, texts []string, offset, remainingDepth int) {
	if remainingDepth == 0 {
		permuteElements(w, texts, sortStringKeys(w, texts, offset))
		return
	}
	if offset = skipLongPrefix(w, texts, offset); offset == math.MaxInt {
		return
	}
	sample := make([]int64, len(texts)/sampleStride)
	for stride := range sample {
		sample[stride] = readKeyBytes(texts[getSampleIndex(stride)], offset)
	}
	bucketSorter[string, int64]{
		loadKeys: func(keys []int64, lo int) {
			texts, offset := texts[lo:][:len(keys)], offset
			for i := range texts {
				keys[i] = readKeyBytes(texts[i], offset)
			}
		},
		sortKeys: func(w *forkjoin.Worker, texts []string, keys []int64) bool {
			stringSorter{texts, newIndexMask(len(texts))}.sortLoadedKeys(w, keys, offset)
			return true
		},
		sortLargeBucket: func(w *forkjoin.Worker, texts []string, keys []int64) {
			sortStringsByBuckets(w, texts, offset+countSharedBits(w, keys)/8, remainingDepth-1)
		},
	}.sortByBuckets(w, texts, sample)
}

// skipLongPrefix advances offset past the bytes that all strings share, unless a
// sample shows that they are too few to pay for a pass. It returns math.MaxInt if
// the strings are all equal.
func skipLongPrefix(w *forkjoin.Worker, texts []string, offset int) int {
	const minPrefixLength = 3
	reference, sampleEnd := texts[0], math.MaxInt
	for stride := range len(texts) / sampleStride {
		sampleEnd = findFirstDifference(texts[getSampleIndex(stride)], reference, offset, sampleEnd)
		if sampleEnd-offset < minPrefixLength {
			return offset
		}
	}
	return findCommonPrefix(w, len(texts), offset, func(lo, hi, limit int) int {
		limit = min(limit, sampleEnd)
		for i := lo; i < hi && limit > offset; i++ {
			limit = findFirstDifference(texts[i], reference, offset, limit)
		}
		return limit
	})
}

// sortLoadedKeys replaces keys, which hold each string's 8 bytes from offset, with
// their words in sorted order.
func (s stringSorter) sortLoadedKeys(w *forkjoin.Worker, keys []int64, offset int) {
	sharedBits := uint(countSharedBits(w, keys))
	for i, key := range keys {
		keys[i] = s.mask.replaceKey(int64(i), (key^math.MinInt64)<<sharedBits^math.MinInt64)
	}
	sortWords(w, keys)
	s.sortTies(w, keys, offset+min(8, (int(sharedBits)+s.mask.countKeyBits())/8), math.MaxInt)
}

// countSharedBits returns the number of leading bits that all keys share.
func countSharedBits(w *forkjoin.Worker, keys []int64) int {
	lowest, highest := ordered.Bounds(w, keys, 4*maxSerialLength)
	return bits.LeadingZeros64(uint64(lowest ^ highest))
}
