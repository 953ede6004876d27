// Package keysort sorts records by a key, and strings, with the number sort of
// package ordered. It is the work behind par.SortByKey and par.Sort of strings.
//
// Each element is represented by a word: an int64 with leading bits of its key
// in the high bits and its index in the low bits. Sorting the words orders the
// elements by those key bits, and by index where they tie, which makes the sort
// stable. Each run of tied words is then refilled with the next key bits and
// sorted again. The elements move only at the end, when no callback is left to
// run, so a panic cannot lose one.
package keysort

import (
	"math/bits"
	"sort"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/chunk"
	"github.com/fjbench/fjbench/internal/ordered"
)

// MaxLength is the most elements that can be sorted. It leaves a word at least
// 32 bits for the key.
const MaxLength = 1 << 32

// chunkLength is the most words in one task of a linear pass.
const chunkLength = 1 << 13

// maxSerialLength is the most words for which a linear pass does not fork.
const maxSerialLength = 1 << 15

// An indexMask selects the low bits of a word, which hold the element's index.
type indexMask int64

func newIndexMask(elementCount int) indexMask { return 1<<bits.Len(uint(elementCount-1)) - 1 }

func (m indexMask) getIndex(word int64) int { return int(word & int64(m)) }

// replaceKey returns word with the high bits of key.
func (m indexMask) replaceKey(word, key int64) int64 { return key&^int64(m) | word&int64(m) }

func (m indexMask) haveEqualKeys(a, b int64) bool { return uint64(a^b) <= uint64(m) }

func (m indexMask) countKeyBits() int { return bits.LeadingZeros64(uint64(m)) }

func sortWords(w *forkjoin.Worker, words []int64) {
	ordered.Sort(w, words, ordered.ChooseSortThreshold(w, len(words)))
}

// forEachChunk runs a linear pass over n words.
func forEachChunk(w *forkjoin.Worker, n int, body func(lo, hi int)) {
	chunk.ForEach(w, n, chunkLength, n > maxSerialLength, body)
}

// forEachTie calls sortRun, in parallel, on each maximal run of two or more of
// the sorted words whose key bits are equal. sortRun may overwrite its run.
// prefetch, if not nil, first receives each range of short runs.
func forEachTie(w *forkjoin.Worker, words []int64, mask indexMask, prefetch func([]int64), sortRun func(*forkjoin.Worker, []int64)) {
	const maxSerialSearchLength = 1 << 12
	if len(words) > maxSerialSearchLength {
		// Split at the nearer end of the middle word's run, before either task writes.
		mid := len(words) / 2
		start := sort.Search(mid, func(i int) bool { return mask.haveEqualKeys(words[i], words[mid]) })
		end := mid + sort.Search(len(words)-mid, func(i int) bool { return !mask.haveEqualKeys(words[mid+i], words[mid]) })
		if end-start == len(words) {
			sortRun(w, words)
			return
		}
		split := end
		if start > len(words)-end {
			split = start
		}
		forkjoin.Join(w, func(w *forkjoin.Worker, part []int64) (_ struct{}) {
			forEachTie(w, part, mask, prefetch, sortRun)
			return
		}, words[:split], words[split:])
		return
	}
	if prefetch != nil {
		prefetch(words)
	}
	for end := 1; end < len(words); end++ {
		if start := end - 1; mask.haveEqualKeys(words[start], words[end]) {
			for end++; end < len(words) && mask.haveEqualKeys(words[start], words[end]); {
				end++
			}
			sortRun(w, words[start:end])
		}
	}
}
