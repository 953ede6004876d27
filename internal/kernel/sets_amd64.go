//go:build !purego

package kernel

import "github.com/klauspost/cpuid/v2"

// cpuid reports a vector extension only if the OS saves its registers.
var (
	hasAVX2   = cpuid.CPU.Supports(cpuid.AVX, cpuid.AVX2, cpuid.BMI2, cpuid.POPCNT)
	hasAVX512 = hasAVX2 && cpuid.CPU.Supports(cpuid.AVX512F, cpuid.AVX512DQ, cpuid.AVX512VL)
)

// A leaf fills half of the vector registers, as do the keys that a partition
// sets aside.
const (
	leafVectorsAVX2   = 8
	leafVectorsAVX512 = 16
)

func vectorSets8() []*Set[int8]   { return narrowSets(32, bounds8AVX2, codedBounds8AVX2) }
func vectorSets16() []*Set[int16] { return narrowSets(16, bounds16AVX2, codedBounds16AVX2) }

// narrowSets use vectors only for bounds, since long inputs are sorted by counting.
func narrowSets[K Key](lanes int, bounds func([]K) (K, K), codedBounds func([]K, K, K) (K, K)) []*Set[K] {
	if !hasAVX2 {
		return nil
	}
	set := portable[K]()
	set.Name, set.lanes, set.bounds, set.codedBounds = "avx2", lanes, bounds, codedBounds
	return []*Set[K]{set}
}

func vectorSets32() (sets []*Set[int32]) {
	if hasAVX512 {
		sets = append(sets, &Set[int32]{
			Name: "avx512", lanes: 16,
			SortLeaf: sortLeaf32AVX512, LeafSize: 16 * leafVectorsAVX512,
			Partition: partition32AVX512, MinPartition: 16 * leafVectorsAVX512,
			bounds: bounds32AVX512, codedBounds: codedBounds32AVX512,
			recode: recode32AVX512, swap: swap32AVX512,
			countOrdered: countOrdered32AVX2, codedCountOrdered: codedCountOrdered32AVX2,
			swapReversed: swapReversed32AVX2,
		})
	}
	if hasAVX2 {
		sets = append(sets, &Set[int32]{
			Name: "avx2", lanes: 8,
			SortLeaf: sortLeaf32AVX2, LeafSize: 8 * leafVectorsAVX2,
			Partition: partition32AVX2, MinPartition: 8 * leafVectorsAVX2,
			bounds: bounds32AVX2, codedBounds: codedBounds32AVX2,
			recode: recode32AVX2, swap: swap32AVX2,
			countOrdered: countOrdered32AVX2, codedCountOrdered: codedCountOrdered32AVX2,
			swapReversed: swapReversed32AVX2,
		})
	}
	return sets
}

func vectorSets64() (sets []*Set[int64]) {
	if hasAVX512 {
		sets = append(sets, &Set[int64]{
			Name: "avx512", lanes: 8,
			SortLeaf: sortLeaf64AVX512, LeafSize: 8 * leafVectorsAVX512,
			Partition: partition64AVX512, MinPartition: 8 * leafVectorsAVX512,
			bounds: bounds64AVX512, codedBounds: codedBounds64AVX512,
			recode: recode64AVX512, swap: swap64AVX512,
			countOrdered: countOrdered64AVX2, codedCountOrdered: codedCountOrdered64AVX2,
			swapReversed: swapReversed64AVX2,
		})
	}
	if hasAVX2 {
		sets = append(sets, &Set[int64]{
			Name: "avx2", lanes: 4,
			// Four lanes without a minimum instruction lose to radix passes,
			// except on as few keys as one network holds.
			SortLeaf: (&radixSorter[int64]{short: sortLeaf64AVX2}).sort, LeafSize: radixLeafSize,
			Partition: partition64AVX2, MinPartition: 4 * leafVectorsAVX2,
			bounds: bounds64AVX2, codedBounds: codedBounds64AVX2,
			recode: recode64AVX2, swap: swap64AVX2,
			countOrdered: countOrdered64AVX2, codedCountOrdered: codedCountOrdered64AVX2,
			swapReversed: swapReversed64AVX2,
		})
	}
	return sets
}
