package mergesort

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/schedulerhook"
)

type pair struct{ key, index int32 }

func byKey(a, b pair) int   { return cmp.Compare(a.key, b.key) }
func byIndex(a, b pair) int { return cmp.Compare(a.index, b.index) }

var shapes = map[string]func(r *rand.Rand, i, n int) int{
	"random":             func(r *rand.Rand, _, _ int) int { return int(int32(r.Uint32())) },
	"few distinct":       func(r *rand.Rand, _, _ int) int { return r.IntN(3) },
	"sorted":             func(_ *rand.Rand, i, _ int) int { return i / 2 },
	"reversed":           func(_ *rand.Rand, i, _ int) int { return -i },
	"reversed with ties": func(_ *rand.Rand, i, _ int) int { return -i / 2 },
	"one tie, reversed":  func(_ *rand.Rand, i, n int) int { return oneIf(i >= n/2) - i },
	"organ pipe":         func(_ *rand.Rand, i, n int) int { return min(i, n-i) },
	"sawtooth":           func(_ *rand.Rand, i, n int) int { return i % (n/4 + 1) },
	"outlier":            func(_ *rand.Rand, i, n int) int { return (i + 1) % n },
}

func pairs(shape string, n int) []pair {
	r := rand.New(rand.NewPCG(1, uint64(n)))
	s := make([]pair, n)
	for i := range s {
		s[i] = pair{int32(shapes[shape](r, i, n)), int32(i)}
	}
	return s
}

func keys(s []pair) []int32 {
	out := make([]int32, len(s))
	for i, p := range s {
		out[i] = p.key
	}
	return out
}

// inJob runs root on pool with every fork queued, so that even small sorts see steals.
func inJob(t testing.TB, pool *forkjoin.Pool, root func(*forkjoin.Worker)) {
	ctx := schedulerhook.With(context.Background(), schedulerhook.Options{Eager: true})
	if _, err := forkjoin.Invoke(ctx, pool, func(w *forkjoin.Worker, _ int) int { root(w); return 0 }, 0); err != nil {
		t.Fatal(err)
	}
}

func newPool(t testing.TB, workers int) *forkjoin.Pool {
	pool := forkjoin.NewPool(forkjoin.Config{Workers: workers})
	t.Cleanup(pool.Close)
	return pool
}

func TestSortsStablyAtEveryThreshold(t *testing.T) {
	pool := newPool(t, 4)
	for shape := range shapes {
		for _, n := range []int{0, 1, 2, 3, 8, 9, 24, 25, 49, 128, 129, 257, 1000, 2051} {
			input := pairs(shape, n)
			expected := slices.Clone(input)
			slices.SortStableFunc(expected, byKey)

			ints := keys(input)
			Sequential(ints, make([]int32, n+1))
			if !slices.Equal(ints, keys(expected)) {
				t.Errorf("Sequential: %s, %d elements: wrong order", shape, n)
			}
			for _, threshold := range []int{1, 50, 700, math.MaxInt} {
				balanced, asymmetric, ints := slices.Clone(input), slices.Clone(input), keys(input)
				inJob(t, pool, func(w *forkjoin.Worker) {
					run(w, balancedKernel[pair]{byKey}, balanced, nil, threshold)
					run(w, asymmetricKernel[pair]{byKey}, asymmetric, nil, threshold)
					Parallel(w, ints, make([]int32, n), threshold)
				})
				if !slices.Equal(balanced, expected) || !slices.Equal(asymmetric, expected) || !slices.Equal(ints, keys(expected)) {
					t.Errorf("%s, %d elements, threshold %d: wrong order", shape, n, threshold)
				}
			}
		}
	}
}

func TestRunsTakeOneComparisonPerElement(t *testing.T) {
	const n = 10_000
	for _, shape := range []string{"sorted", "reversed"} {
		calls := 0
		Func(nil, pairs(shape, n), n, func(a, b pair) int { calls++; return byKey(a, b) })
		if calls != n-1 {
			t.Errorf("%s: %d comparisons, expected %d", shape, calls, n-1)
		}
	}
}

type funcSort func(w *forkjoin.Worker, s []pair, threshold int, cmp comparison[pair])

func withEachKernel(t *testing.T, test func(*testing.T, funcSort)) {
	t.Run("balanced", func(t *testing.T) {
		test(t, func(w *forkjoin.Worker, s []pair, threshold int, cmp comparison[pair]) {
			run(w, balancedKernel[pair]{cmp}, s, nil, threshold)
		})
	})
	t.Run("asymmetric", func(t *testing.T) {
		test(t, func(w *forkjoin.Worker, s []pair, threshold int, cmp comparison[pair]) {
			run(w, asymmetricKernel[pair]{cmp}, s, nil, threshold)
		})
	})
}

func TestPanicLosesNoElement(t *testing.T) { withEachKernel(t, testPanic) }

func testPanic(t *testing.T, sort funcSort) {
	pool := newPool(t, 4)
	for _, shape := range []string{"random", "organ pipe"} {
		input := pairs(shape, 600)
		for _, threshold := range []int{20, math.MaxInt} {
			for at, panicked := int64(1), true; panicked; at += 67 {
				got := slices.Clone(input)
				var calls atomic.Int64
				func() {
					defer func() { panicked = recover() != nil }()
					inJob(t, pool, func(w *forkjoin.Worker) {
						sort(w, got, threshold, func(a, b pair) int {
							if calls.Add(1) == at {
								panic("comparison failed")
							}
							return byKey(a, b)
						})
					})
				}()
				if panicked != (calls.Load() >= at) {
					t.Fatalf("%s: the panic in comparison %d was lost", shape, at)
				}
				if slices.SortFunc(got, byIndex); !slices.Equal(got, input) {
					t.Fatalf("%s, threshold %d: a panic in comparison %d lost elements", shape, threshold, at)
				}
			}
		}
	}
}

func TestInconsistentComparisonLosesNoElement(t *testing.T) { withEachKernel(t, testInconsistent) }

func testInconsistent(t *testing.T, sort funcSort) {
	pool := newPool(t, 4)
	for name, compare := range map[string]func(a, b pair) int{
		"overflowing":    func(a, b pair) int { return int(a.key - b.key) },
		"never equal":    func(a, b pair) int { return 1 - 2*oneIf(a.key%4 <= b.key%4) },
		"ignoring b":     func(a, _ pair) int { return int(a.key) },
		"always smaller": func(_, _ pair) int { return -1 },
		"changing": func() func(a, b pair) int {
			var calls atomic.Uint32
			return func(_, _ pair) int { c := calls.Add(1); return int(int32(c * c * 2654435761)) }
		}(),
	} {
		for _, n := range []int{9, 17, 100, 3001} {
			for _, threshold := range []int{7, math.MaxInt} {
				got := pairs("random", n)
				inJob(t, pool, func(w *forkjoin.Worker) { sort(w, got, threshold, compare) })
				if slices.SortFunc(got, byIndex); !slices.Equal(got, pairs("random", n)) {
					t.Errorf("%s, %d elements, threshold %d: elements were lost", name, n, threshold)
				}
			}
		}
	}
}

func BenchmarkInt32(b *testing.B) {
	input := keys(pairs("random", 20_000_000))
	s, scratch := slices.Clone(input), slices.Clone(input)
	measure := func(name string, sort func()) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				copy(s, input)
				b.StartTimer()
				sort()
			}
		})
	}
	measure("slices", func() { slices.Sort(s) })
	measure("sequential", func() { Sequential(s, scratch) })
	for _, threshold := range []int{1_000, 10_000, 100_000, 1_000_000} {
		measure(fmt.Sprint("threshold=", threshold), func() { Parallel(nil, s, scratch, threshold) })
	}
}
