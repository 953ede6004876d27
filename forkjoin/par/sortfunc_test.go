package par_test

import (
	"cmp"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/forkjoin/par"
)

type keyed struct{ key, index int32 }

func byKey(a, b keyed) int { return cmp.Compare(a.key, b.key) }

var keyShapes = map[string]func(r *rand.Rand, i, n int) int{
	"random":    func(r *rand.Rand, _, _ int) int { return int(int32(r.Uint32())) },
	"sorted":    func(_ *rand.Rand, i, _ int) int { return i },
	"reversed":  func(_ *rand.Rand, i, _ int) int { return -i },
	"equal":     func(_ *rand.Rand, _, _ int) int { return 7 },
	"few":       func(r *rand.Rand, _, _ int) int { return r.IntN(8) },
	"organpipe": func(_ *rand.Rand, i, n int) int { return min(i, n-i) },
	"outlier":   func(_ *rand.Rand, i, n int) int { return (i + 1) % n },
}

func keyedInput(shape string, n int) []keyed {
	r := rand.New(rand.NewPCG(1, uint64(n)))
	s := make([]keyed, n)
	for i := range s {
		s[i] = keyed{int32(keyShapes[shape](r, i, n)), int32(i)}
	}
	return s
}

// holdsAll reports whether s is a permutation of input, which keyedInput made.
func holdsAll(s, input []keyed) bool {
	restored := make([]keyed, len(s))
	for _, element := range s {
		restored[element.index] = element
	}
	return slices.Equal(restored, input)
}

var funcSorts = map[string]func(*forkjoin.Worker, []keyed, func(a, b keyed) int){
	"SortFunc":       par.SortFunc[[]keyed],
	"SortStableFunc": par.SortStableFunc[[]keyed],
}

// partitionedInParallel is long enough for SortFunc to fork its first partition.
const partitionedInParallel = 70_001

func TestFuncSortsOrder(t *testing.T) {
	keyThenIndex := func(a, b keyed) int { return cmp.Or(byKey(a, b), cmp.Compare(a.index, b.index)) }
	for shape := range keyShapes {
		for n, workers := range map[int]int{0: 2, 1: 2, 21: 2, 257: 2, 3000: 1, 5000: 2, partitionedInParallel: 3} {
			input := keyedInput(shape, n)
			stable, unstable := slices.Clone(input), slices.Clone(input)
			onPool(t, workers, func(w *forkjoin.Worker) {
				par.SortStableFunc(w, stable, byKey)
				par.SortFunc(w, unstable, byKey)
			})
			if !holdsAll(stable, input) || !slices.IsSortedFunc(stable, keyThenIndex) {
				t.Errorf("SortStableFunc: %s, %d elements: wrong result", shape, n)
			}
			if !holdsAll(unstable, input) || !slices.IsSortedFunc(unstable, byKey) {
				t.Errorf("SortFunc: %s, %d elements: wrong result", shape, n)
			}
		}
	}
}

func TestFuncSortsKeepElementsAfterPanic(t *testing.T) {
	input := keyedInput("random", partitionedInParallel)
	for name, sort := range funcSorts {
		for _, at := range []int64{1, 30_000, 200_000, 1_000_000} {
			s := slices.Clone(input)
			var calls atomic.Int64
			panicked := panics(func() {
				sort(nil, s, func(a, b keyed) int {
					if calls.Add(1) == at {
						panic("comparison failed")
					}
					return byKey(a, b)
				})
			})
			if !panicked || !holdsAll(s, input) {
				t.Errorf("%s, comparison %d: panicked %t, kept all elements %t", name, at, panicked, holdsAll(s, input))
			}
		}
	}
}

func TestFuncSortsKeepElementsUnderInconsistentOrder(t *testing.T) {
	input := keyedInput("random", partitionedInParallel)
	for name, sort := range funcSorts {
		for fault, order := range map[string]func(a, b keyed) int{
			"overflows":  func(a, b keyed) int { return int(a.key - b.key) },
			"ignores b":  func(a, _ keyed) int { return int(a.key) },
			"never ties": func(a, b keyed) int { return byKey(keyed{key: a.key % 3}, keyed{key: b.key % 3})*2 - 1 },
		} {
			s := slices.Clone(input)
			if sort(nil, s, order); !holdsAll(s, input) {
				t.Errorf("%s lost elements to a comparison that %s", name, fault)
			}
		}
	}
}

// The comparison decides the keys as it goes, so that every pivot turns out to
// be among the least elements (McIlroy's adversary).
func TestSortFuncIsNeverQuadratic(t *testing.T) {
	const n, undecided = 10_000, 10_000
	keys, s := slices.Repeat([]int{undecided}, n), rand.New(rand.NewPCG(1, 1)).Perm(n)
	decided, candidate, calls := 0, 0, 0
	// Rises and falls among the first samples keep the input from the merge sort.
	for i := 0; i < n; i += 2 * ((n - 1) / 32) {
		keys[s[i]] = decided
		decided++
	}
	onPool(t, 1, func(w *forkjoin.Worker) {
		par.SortFunc(w, s, func(a, b int) int {
			calls++
			if keys[a] == undecided && keys[b] == undecided {
				if a != candidate {
					candidate = b
				}
				keys[candidate] = decided
				decided++
			}
			if keys[a] == undecided {
				candidate = a
			} else if keys[b] == undecided {
				candidate = b
			}
			return keys[a] - keys[b]
		})
	})
	if limit := 6 * n * bits.Len(n); calls > limit {
		t.Errorf("%d comparisons, expected at most %d", calls, limit)
	}
}
