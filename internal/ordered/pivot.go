package ordered

import (
	"math/bits"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/kernel"
)

// From alwaysSample keys up, a sample costs little beside a wasted partition.
const alwaysSample = 1 << 13

// choosePivot returns a pivot in [p.lo, p.hi), and how many keys it should not
// be below. If it finds that all keys are equal, it narrows p's interval instead.
//
// A pivot computed from the interval costs nothing, and splits evenly spread keys
// better than a sample does. It also bounds the worst case: whatever the input,
// an interval can be halved only once for each bit of a key.
func (q *quicksort[K]) choosePivot(w *forkjoin.Worker, p *part[K]) (pivot K, lows int) {
	n := len(p.keys)
	switch {
	case p.remainingDepth <= 0:
		return p.middle(), n / 2
	case p.even && n < alwaysSample:
		lows = lowsForFullLeaves(n, q.set.LeafSize)
		return p.interpolate(lows, n), lows
	}
	sample := drawSample(p.keys, p.remainingDepth)
	q.sort(w, part[K]{keys: sample, interval: p.interval, remainingDepth: p.remainingDepth / 2})
	median := sample[len(sample)/2]
	if sample[0] == sample[len(sample)-1] {
		// Reading is cheaper than the two partitions that would fence the key in.
		p.interval = keyBounds(w, q.set, p.keys, kernel.Code[K]{}, max(q.threshold, blockSize[K]()))
	}
	// In a sample of evenly spread keys, the middle is rarely further than this
	// from the median's index.
	slack := 1 << (bits.Len(uint(len(sample)))/2 - 1) * 3 / 2
	middle := p.middle()
	p.even = sample[len(sample)/2-slack] < middle && middle < sample[len(sample)/2+slack]
	switch {
	case p.even:
		return middle, n / 2
	case median == p.hi:
		return median - 1, n / 2
	}
	return median, n / 2
}

// middle rounds down, and does not overflow.
func (a interval[K]) middle() K { return a.lo&a.hi + (a.lo^a.hi)>>1 }

// interpolate returns the key that lies lows/n of the way through the interval.
func (a interval[K]) interpolate(lows, n int) K {
	const fractionBits = 16
	fraction := uint64(uint32(lows)<<fractionBits/uint32(n)) << (64 - fractionBits)
	offset, _ := bits.Mul64(uint64(a.hi)-uint64(a.lo), fraction)
	return a.lo + K(offset)
}

// lowsForFullLeaves returns where to split n keys. A sorting network takes as
// long half empty as full, so the last splits aim at leaves that chance will
// seldom overfill, and leave the rest to one smaller network.
func lowsForFullLeaves(n, leafSize int) int {
	if n <= leafSize || n > 8*leafSize {
		return n / 2
	}
	aim, most := leafSize*7/8, leafSize*15/16
	leaves := int(uint32(n+most-1) / uint32(most))
	if leaves == 2 && n < leafSize*11/8 {
		return n * 21 / 32 // under half a leaf is left
	}
	return max(leaves/2*aim, int(uint32(n*(leaves/2))/uint32(leaves)))
}

// drawSample swaps a sample of s to its front, and returns it. It takes one key
// from each of equal ranges, at an offset that no simple pattern follows.
func drawSample[K kernel.Key](s []K, seed int) []K {
	size := 16
	for size < 1024 && size*size*16 < len(s) {
		size *= 2
	}
	stride := len(s) / size
	random := uint64(len(s) + seed)
	for i := range size {
		random = random*6364136223846793005 + 1442695040888963407 // Knuth's generator
		offset, _ := bits.Mul64(random, uint64(stride))
		j := i*stride + int(offset)
		s[i], s[j] = s[j], s[i]
	}
	return s[:size]
}
