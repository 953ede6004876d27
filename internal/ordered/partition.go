package ordered

import (
	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/chunk"
	"github.com/fjbench/fjbench/internal/kernel"
)

// blockSize is the number of keys in a block. Two blocks fit a level 2 cache.
func blockSize[K kernel.Key]() int { return 256 << 10 / keySize[K]() }

// partition moves the keys that exceed pivot behind the others, and returns the
// number of those others. It goes by blocks if s is too long for one call, or
// so long that other workers are likely to have nothing to do.
func (q *quicksort[K]) partition(w *forkjoin.Worker, s []K, pivot K) int {
	fork := len(s) > q.threshold
	if len(s) > maxCall[K]() || fork && len(s) > max(q.share+q.share/4, 4*blockSize[K]()) {
		return partitionByBlocks(w, q.set, s, pivot, fork)
	}
	return q.set.Partition(s, pivot)
}

// partitionByBlocks partitions each block together with its mirror image, and
// swaps the high keys of the one for the low keys of the other while both are
// in the cache. With a pivot near the median, few keys need a second visit.
func partitionByBlocks[K kernel.Key](w *forkjoin.Worker, set *kernel.Set[K], s []K, pivot K, fork bool) int {
	size := blockSize[K]()
	blocks := make([]Block, len(s)/size&^1)
	for i := range blocks {
		blocks[i] = Block{Start: i * size, End: (i + 1) * size}
	}
	blocks[len(blocks)-1].End = len(s)
	chunk.ForEach(w, len(blocks)/2, 1, fork, func(i, _ int) {
		left, right := &blocks[i], &blocks[len(blocks)-1-i]
		left.Split = left.Start + set.Partition(s[left.Start:left.End], pivot)
		right.Split = right.Start + set.Partition(s[right.Start:right.End], pivot)
		swapCount := min(left.End-left.Split, right.Split-right.Start)
		right.Split -= swapCount
		set.Swap(s[left.Split:][:swapCount], s[right.Split:])
		left.Split += swapCount
	})
	return JoinBlocks(w, s, blocks, fork, set.Swap)
}

// A Block is a range of a slice that is partitioned by itself: low elements
// lie before the index Split, and high ones from there on.
type Block struct{ Start, Split, End int }

// JoinBlocks finishes the partition of s, which the blocks cover in order, and
// returns the number of low elements. It calls swap, in parallel if fork is
// set, to exchange ranges of equal length.
func JoinBlocks[E any](w *forkjoin.Worker, s []E, blocks []Block, fork bool, swap func(a, b []E)) (lows int) {
	for _, b := range blocks {
		lows += b.Split - b.Start
	}
	// As many high elements lie before the index lows as low ones lie after it.
	type rangeSwap struct{ high, low, n int }
	swaps := make([]rangeSwap, 0, len(blocks))
	var low, lowEnd int
	for _, b := range blocks {
		for high, highEnd := b.Split, min(b.End, lows); high < highEnd; {
			for low >= lowEnd {
				last := blocks[len(blocks)-1]
				low, lowEnd, blocks = max(last.Start, lows), last.Split, blocks[:len(blocks)-1]
			}
			n := min(highEnd-high, lowEnd-low)
			swaps = append(swaps, rangeSwap{high, low, n})
			high, low = high+n, low+n
		}
	}
	chunk.ForEach(w, len(swaps), 1, fork, func(first, end int) {
		for _, t := range swaps[first:end] {
			swap(s[t.high:][:t.n], s[t.low:][:t.n])
		}
	})
	return lows
}
