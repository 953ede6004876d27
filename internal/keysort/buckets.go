package keysort

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/chunk"
)

// Moving elements to their sorted indexes costs a cache miss and a TLB miss
// each, several times the cost of sorting their words. A long slice of small
// elements is therefore first divided by key into buckets that fit the cache.
const (
	// sampleStride is the number of elements for each sampled key.
	sampleStride = 1 << 9
	// bucketLength is the usual number of elements in a bucket, up to maxBucketCount buckets.
	bucketLength   = 1 << 13
	maxBucketCount = 1 << 10
	// maxBlockBytes keeps a block in the cache while it is written in random order.
	maxBlockBytes = 1 << 19
	// From minCellBits to maxCellBits of a key select its bucket.
	minCellBits, maxCellBits = 12, 16
	// maxBucketElementSize is the largest element, in bytes, that is copied to a
	// bucket. Larger ones move once, in place.
	maxBucketElementSize = 32
)

// MinBucketSortLength is the fewest elements that are divided into buckets. Tests lower it.
var MinBucketSortLength = 1 << 18

func isWorthBuckets[E any](s []E) bool {
	return len(s) >= max(MinBucketSortLength, sampleStride) && unsafe.Sizeof(s[0]) <= maxBucketElementSize
}

// getSampleIndex returns the index of the element that represents the given
// stride. Its offset in the stride is irregular, so that periodic input is sampled evenly.
func getSampleIndex(stride int) int {
	return stride*sampleStride + int(uint32(stride)*0x9e3779b9>>16%sampleStride)
}

// A classifier maps keys to buckets, and a lower key never to a higher bucket.
// It divides the range of a sample into equal cells, and gives consecutive cells
// one bucket until that has its share of the sample.
type classifier struct {
	lowest, highest int64
	shift           uint
	bucketByCell    []uint16
	bucketCount     int
}

func newClassifier(w *forkjoin.Worker, sample []int64) classifier {
	sample = slices.Clone(sample)
	sortWords(w, sample)
	// Ignoring the extremes keeps a few outliers from widening the cells.
	margin := len(sample) / maxBucketCount
	c := classifier{lowest: sample[margin], highest: sample[len(sample)-1-margin]}
	share := max(bucketLength/sampleStride, len(sample)/maxBucketCount+1)
	hasLargeCell := func() bool {
		for i := share; i < len(sample); i++ {
			if c.getCell(sample[i-share]) == c.getCell(sample[i]) {
				return true
			}
		}
		return false
	}
	// A short table stays in the level 1 cache.
	for cellBits := minCellBits; cellBits == minCellBits || cellBits <= maxCellBits && hasLargeCell(); cellBits++ {
		c.shift = uint(max(0, bits.Len64(uint64(c.highest-c.lowest))-cellBits))
	}
	c.bucketByCell = make([]uint16, c.getCell(c.highest)+1)
	firstCell := 0
	for len(sample) > 0 {
		// A cell is never split, and one that exceeds a share has a bucket to itself.
		endCell := len(c.bucketByCell)
		if len(sample) > share {
			endCell = max(c.getCell(sample[share]), c.getCell(sample[0])+1)
		}
		for len(sample) > 0 && c.getCell(sample[0]) < endCell {
			sample = sample[1:]
		}
		if len(sample) == 0 {
			endCell = len(c.bucketByCell)
		}
		for cell := firstCell; cell < endCell; cell++ {
			c.bucketByCell[cell] = uint16(c.bucketCount)
		}
		firstCell, c.bucketCount = endCell, c.bucketCount+1
	}
	return c
}

func (c *classifier) getCell(key int64) int {
	return int(uint16(uint64(min(max(key, c.lowest), c.highest)-c.lowest) >> (c.shift & 63)))
}

// countBuckets sets buckets[i] to the bucket of keys[i], and increments its count.
//
//go:noinline
func (c *classifier) countBuckets(buckets []uint16, counts []uint32, keys []int64) {
	buckets = buckets[:len(keys)]
	lowest, shift, bucketByCell := c.lowest, c.shift&63, c.bucketByCell
	for i, key := range keys {
		var bucket uint16
		if cell := uint64(key-lowest) >> shift; key >= lowest && cell < uint64(len(bucketByCell)) {
			bucket = bucketByCell[cell]
		} else if key >= lowest {
			bucket = bucketByCell[len(bucketByCell)-1]
		}
		buckets[i] = bucket
		counts[bucket]++
	}
}

// A storedKey is wide enough for every key of one sort.
type storedKey interface{ int32 | int64 }

type keyedElement[E any, K storedKey] struct {
	element E
	key     K
}

// A block is a copy of consecutive elements, ordered stably by bucket.
type block[E any, K storedKey] struct {
	entries []keyedElement[E, K]
	starts  []uint32 // bucket b is entries[starts[b]:starts[b+1]]
}

func newBlock[E any, K storedKey](c classifier, entries []keyedElement[E, K], elements []E, keys []int64, buckets []uint16) block[E, K] {
	// cursors[b] passes from the count of bucket b-1 to the start of bucket b, and then to its end.
	starts := make([]uint32, c.bucketCount+2)
	cursors := starts[1:]
	c.countBuckets(buckets, cursors[1:], keys)
	for bucket := 1; bucket < len(cursors); bucket++ {
		cursors[bucket] += cursors[bucket-1]
	}
	scatterEntries(entries, cursors, elements, keys, buckets)
	return block[E, K]{entries, starts}
}

func scatterEntries[E any, K storedKey](entries []keyedElement[E, K], cursors []uint32, elements []E, keys []int64, buckets []uint16) {
	keys, buckets = keys[:len(elements)], buckets[:len(elements)]
	for i, bucket := range buckets {
		index := cursors[bucket]
		cursors[bucket] = index + 1
		entry := &entries[index]
		entry.element, entry.key = elements[i], K(keys[i])
	}
}

// copyBucket copies a bucket's elements and keys, in their original order.
func copyBucket[E any, K storedKey](elements []E, keys []int64, blocks []block[E, K], bucket int) {
	for _, b := range blocks {
		entries := b.entries[b.starts[bucket]:b.starts[bucket+1]]
		splitEntries(elements, keys, entries)
		elements, keys = elements[len(entries):], keys[len(entries):]
	}
}

// splitEntries is not inlined, so that its loop keeps its variables in registers.
//
//go:noinline
func splitEntries[E any, K storedKey](elements []E, keys []int64, entries []keyedElement[E, K]) {
	elements, keys = elements[:len(entries)], keys[:len(entries)]
	for i := range entries {
		elements[i], keys[i] = entries[i].element, int64(entries[i].key)
	}
}

// A bucketSorter describes the keys of one sort to sortByBuckets.
type bucketSorter[E any, K storedKey] struct {
	// loadKeys fills keys with those of the elements from index lo on. It sees
	// each element once, before any moves.
	loadKeys func(keys []int64, lo int)
	// sortKeys replaces a bucket's keys with their words in sorted order, and
	// returns true, or returns false if the elements are in order.
	sortKeys func(w *forkjoin.Worker, elements []E, keys []int64) bool
	// sortLargeBucket sorts, in place, a bucket that does not fit the cache.
	sortLargeBucket func(w *forkjoin.Worker, elements []E, keys []int64)
}

// sortByBuckets sorts s stably. sample holds the key of each getSampleIndex.
//
// Each block is written by one task, and each bucket is then collected from
// all blocks by one task, so every access outside the cache is sequential.
func (b bucketSorter[E, K]) sortByBuckets(w *forkjoin.Worker, s []E, sample []int64) {
	c := newClassifier(w, sample)
	bucketPool, elementPool, entryPool := getBufferPool[uint16](), getBufferPool[E](), getBufferPool[keyedElement[E, K]]()
	blockLength := min(maxBlockBytes/int(unsafe.Sizeof(keyedElement[E, K]{})), max(len(s)/(4*w.Workers()), bucketLength))
	blocks := make([]block[E, K], (len(s)-1)/blockLength+1)
	chunk.ForEach(w, len(blocks), 1, true, func(index, _ int) {
		lo := index * blockLength
		elements := s[lo:min(lo+blockLength, len(s))]
		keys, buckets := keyPool.takeBuffer(len(elements)), bucketPool.takeBuffer(len(elements))
		b.loadKeys(keys, lo)
		blocks[index] = newBlock(c, entryPool.takeBuffer(blockLength)[:len(elements)], elements, keys, buckets)
		keyPool.returnBuffer(keys)
		bucketPool.returnBuffer(buckets)
	})

	starts := make([]int, c.bucketCount+1) // of each bucket in s
	for _, block := range blocks {
		for bucket := range starts {
			starts[bucket] += int(block.starts[bucket])
		}
	}
	maxLength := max(8*bucketLength, 8*len(s)/maxBucketCount)
	chunk.ForEachTask(w, c.bucketCount, func(w *forkjoin.Worker, bucket int) {
		target := s[starts[bucket]:starts[bucket+1]]
		if len(target) > maxLength {
			keys := keyPool.takeBuffer(len(target))
			copyLargeBucket(w, target, keys, blocks, bucket)
			b.sortLargeBucket(w, target, keys)
			keyPool.returnBuffer(keys)
			return
		}
		elements, keys := elementPool.takeBuffer(len(target)), keyPool.takeBuffer(len(target))
		copyBucket(elements, keys, blocks, bucket)
		if len(target) > 0 && b.sortKeys(w, elements, keys) {
			gatherElements(target, elements, keys)
		} else {
			copy(target, elements)
		}
		elementPool.returnBuffer(elements)
		keyPool.returnBuffer(keys)
	})
	chunk.ForEach(w, len(blocks), 1, true, func(index, _ int) { entryPool.returnBuffer(blocks[index].entries) })
}

// copyLargeBucket is copyBucket in parallel.
func copyLargeBucket[E any, K storedKey](w *forkjoin.Worker, elements []E, keys []int64, blocks []block[E, K], bucket int) {
	offsets := make([]int, len(blocks)+1)
	for i, b := range blocks {
		offsets[i+1] = offsets[i] + int(b.starts[bucket+1]-b.starts[bucket])
	}
	chunk.ForEach(w, len(blocks), 1, true, func(lo, hi int) {
		copyBucket(elements[offsets[lo]:], keys[offsets[lo]:], blocks[lo:hi], bucket)
	})
}

// gatherElements sets each target[i] to the element whose index is in words[i].
func gatherElements[E any](target, elements []E, words []int64) {
	mask := newIndexMask(len(words))
	for i, word := range words[:len(target)] {
		target[i] = elements[mask.getIndex(word)]
	}
}
