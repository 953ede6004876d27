package keysort

import (
	"encoding/binary"
	"math"
	"math/bits"
	"runtime"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/chunk"
	"github.com/fjbench/fjbench/internal/mergesort"
)

// sortStringKeys returns the words of keys in sorted order. The keys share their
// first offset bytes when padded.
func sortStringKeys(w *forkjoin.Worker, keys []string, offset int) []int64 {
	words := make([]int64, len(keys))
	forEachChunk(w, len(words), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			words[i] = int64(i)
		}
	})
	stringSorter{keys, newIndexMask(len(keys))}.sortRun(w, words, offset, math.MaxInt)
	return words
}

// A stringSorter sorts words by the strings that they index. It treats a string
// as padded with zero bytes, so that only a comparison of lengths can order
// strings that differ in trailing NUL bytes alone.
type stringSorter struct {
	keys []string
	mask indexMask
}

// maxInsertionLength is the longest run that is sorted by insertion.
const maxInsertionLength = 10

// sortRun sorts words that are in index order, and whose padded strings share
// their first offset bytes. Each round sorts by the next few bytes in which
// they differ. After roundLimit rounds it compares whole strings, so input that
// loses only a few strings in each round still takes n log n comparisons.
func (s stringSorter) sortRun(w *forkjoin.Worker, words []int64, offset, roundLimit int) {
	if len(words) <= maxInsertionLength {
		s.sortByInsertion(words, offset)
		return
	}
	if offset = s.skipCommonPrefix(w, words, offset); offset == math.MaxInt {
		return
	}
	if roundLimit = min(roundLimit, bits.Len(uint(len(words)))/2+2); roundLimit == 0 {
		s.sortByComparison(w, words, offset)
		return
	}
	if len(words) <= maxSerialLength { // spares a short run the closure's allocation
		s.loadKeyBytes(words, offset)
	} else {
		forEachChunk(w, len(words), func(lo, hi int) { s.loadKeyBytes(words[lo:hi], offset) })
	}
	sortWords(w, words)
	nextOffset, nextLimit := offset+s.mask.countKeyBits()/8, roundLimit-1
	if s.mask.haveEqualKeys(words[0], words[len(words)-1]) {
		nextLimit = 0 // only NUL bytes follow the end of the shortest string
	}
	s.sortTies(w, words, nextOffset, nextLimit)
}

// sortTies finishes sorted words, whose runs of equal key bits share offset bytes.
func (s stringSorter) sortTies(w *forkjoin.Worker, words []int64, offset, roundLimit int) {
	var prefetch func([]int64)
	if len(s.keys) > maxCachedLength {
		prefetch = func(words []int64) { s.prefetchTies(words, offset) }
	}
	forEachTie(w, words, s.mask, prefetch, func(w *forkjoin.Worker, run []int64) { s.sortRun(w, run, offset, roundLimit) })
}

// prefetchTies loads the bytes at offset of the strings in short runs. The cache
// misses of this loop overlap, which those of a comparison cannot.
func (s stringSorter) prefetchTies(words []int64, offset int) {
	var sum byte
	for i := 1; i < len(words); i++ {
		if s.mask.haveEqualKeys(words[i-1], words[i]) {
			if a, b := s.getKey(words[i-1]), s.getKey(words[i]); offset < min(len(a), len(b)) {
				sum += a[offset] + b[offset]
			}
		}
	}
	runtime.KeepAlive(sum)
}

func (s stringSorter) getKey(word int64) string { return s.keys[s.mask.getIndex(word)] }

// loadKeyBytes sets the key bits of each word to its string's bytes from offset.
func (s stringSorter) loadKeyBytes(words []int64, offset int) {
	for i, word := range words {
		words[i] = s.mask.replaceKey(word, readKeyBytes(s.getKey(word), offset))
	}
}

// readKeyBytes returns an int64 that orders the 8 bytes of the padded text from offset.
func readKeyBytes(text string, offset int) int64 {
	var keyBytes uint64
	if len(text) >= 8 {
		// A load that would pass the end is moved back, and shifted to match.
		start := min(offset, len(text)-8)
		keyBytes = loadBigEndian(text[start:]) << (8 * uint64(offset-start))
	} else {
		for j := offset; j < len(text); j++ {
			keyBytes |= uint64(text[j]) << ((56 - 8*(j-offset)) & 63)
		}
	}
	return int64(keyBytes) ^ math.MinInt64
}

// loadBigEndian returns the first 8 bytes of s.
func loadBigEndian(s string) uint64 {
	return binary.BigEndian.Uint64(unsafe.Slice(unsafe.StringData(s), len(s)))
}

// skipCommonPrefix advances offset past the bytes that all strings share. It
// returns math.MaxInt if the strings are all equal.
func (s stringSorter) skipCommonPrefix(w *forkjoin.Worker, words []int64, offset int) int {
	if len(words) <= maxSerialLength { // spares a short run the closure's allocation
		return s.narrowPrefix(words, s.getKey(words[0]), offset, math.MaxInt)
	}
	return findCommonPrefix(w, len(words), offset, func(lo, hi, limit int) int {
		return s.narrowPrefix(words[lo:hi], s.getKey(words[0]), offset, limit)
	})
}

func (s stringSorter) narrowPrefix(words []int64, reference string, offset, limit int) int {
	for i := 0; i < len(words) && limit > offset; i++ {
		limit = findFirstDifference(s.getKey(words[i]), reference, offset, limit)
	}
	return limit
}

// findCommonPrefix returns the lowest result of narrow over ranges that cover
// [0, n). narrow receives the lowest so far as limit, and returns at least offset.
func findCommonPrefix(w *forkjoin.Worker, n, offset int, narrow func(lo, hi, limit int) int) int {
	first := min(n, chunkLength)
	var limit atomic.Int64
	if limit.Store(int64(narrow(0, first, math.MaxInt))); limit.Load() > int64(offset) {
		forEachChunk(w, n-first, func(lo, hi int) {
			chunk.StoreMinimum(&limit, int64(narrow(first+lo, first+hi, int(limit.Load()))))
		})
	}
	return int(limit.Load())
}

// findFirstDifference returns the lowest index in [offset, limit) at which text
// differs from reference or only one of the two has ended, or else limit.
func findFirstDifference(text, reference string, offset, limit int) int {
	end := min(len(text), len(reference), limit)
	i := min(offset, end)
	if text[i:end] != reference[i:end] {
		for text[i] == reference[i] {
			i++
		}
		return i
	}
	if len(text) != len(reference) {
		return max(end, offset)
	}
	return limit
}

// compareFrom compares two strings that share their first offset bytes when padded.
func compareFrom(a, b string, offset int) int {
	offset = min(offset, len(a), len(b))
	return strings.Compare(a[offset:], b[offset:])
}

func (s stringSorter) sortByInsertion(words []int64, offset int) {
	for i := 1; i < len(words); i++ {
		word, j := words[i], i
		for key := s.getKey(word); j > 0 && compareFrom(key, s.getKey(words[j-1]), offset) < 0; j-- {
			words[j] = words[j-1]
		}
		words[j] = word
	}
}

func (s stringSorter) sortByComparison(w *forkjoin.Worker, words []int64, offset int) {
	const forkThreshold = 2048
	mergesort.Func(w, words, forkThreshold, func(a, b int64) int { return compareFrom(s.getKey(a), s.getKey(b), offset) })
}
