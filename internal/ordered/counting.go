package ordered

import (
	"slices"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/chunk"
	"github.com/fjbench/fjbench/internal/kernel"
)

// keysPerTable is the number of narrow keys that take as much memory as two
// tables of their counts: one to count in, and room for the bookkeeping.
func keysPerTable[K kernel.Key]() int { return 2 * 8 * keyCount[K]() / keySize[K]() }

// keyCount is the number of different keys, if those are at most 16 bits wide.
func keyCount[K kernel.Key]() int { return 1 << (8 * min(keySize[K](), 2)) }

func isWorthCounting[K kernel.Key](s []K) bool {
	return keySize[K]() <= 2 && len(s) >= keysPerTable[K]()
}

// countingSort sorts 8-bit or 16-bit numbers by counting each one.
func countingSort[K kernel.Key](w *forkjoin.Worker, s []K, code kernel.Code[K], threshold int) {
	lowest, _ := keyRange[K]()
	first := code.Value(lowest) // the smallest number; the others follow it, wrapping around
	fork := len(s) > threshold
	tables := make([][]int, 1)
	if fork {
		tables = make([][]int, min(w.Workers(), len(s)/keysPerTable[K]()))
	}
	chunk.ForEach(w, len(tables), 1, fork, func(t, _ int) {
		share := len(s) / len(tables)
		numbers := s[t*share:]
		if t < len(tables)-1 {
			numbers = numbers[:share]
		}
		tables[t] = countNumbers(numbers, first)
	})

	// The first table becomes the end of each number's range.
	ends := tables[0]
	chunk.ForEach(w, len(ends), 4096, fork, func(lo, hi int) {
		for _, counts := range tables[1:] {
			for i := lo; i < hi; i++ {
				ends[i] += counts[i]
			}
		}
	})
	for i := 1; i < len(ends); i++ {
		ends[i] += ends[i-1]
	}

	chunk.ForEach(w, len(s), blockSize[K](), fork, func(lo, hi int) {
		for i, _ := slices.BinarySearch(ends, lo+1); lo < hi; i++ {
			end := min(ends[i], hi)
			fill(s[lo:end], first+K(i))
			lo = end
		}
	})
}

// countNumbers returns how often each number occurs, from first up.
func countNumbers[K kernel.Key](s []K, first K) []int {
	counts := make([]int, keyCount[K]())
	for _, x := range s {
		counts[int(x-first)&(keyCount[K]()-1)]++
	}
	return counts
}

func fill[K kernel.Key](s []K, x K) {
	done := min(len(s), 32)
	for i := range done {
		s[i] = x
	}
	for done < len(s) {
		done += copy(s[done:], s[:done])
	}
}
