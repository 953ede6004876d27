package par_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/forkjoin/par"
)

// onPool runs root as a job on a new pool.
func onPool(t testing.TB, workers int, root func(*forkjoin.Worker)) {
	pool := forkjoin.NewPool(forkjoin.Config{Workers: workers})
	defer pool.Close()
	if _, err := forkjoin.Invoke(context.Background(), pool, func(w *forkjoin.Worker, _ int) int { root(w); return 0 }, 0); err != nil {
		t.Fatal(err)
	}
}

// atEveryLength calls test with 0, 1, ... n-1 for lengths around each change in
// how a loop is split, from outside any job and on pools of several sizes.
func atEveryLength(t *testing.T, test func(w *forkjoin.Worker, s []int)) {
	for _, n := range []int{0, 1, 2, 3, 10, 64, 65, 257, 4097, 16_385, 40_001} {
		s := make([]int, n)
		for i := range s {
			s[i] = i
		}
		test(nil, s)
		for _, workers := range []int{1, 2, 5} {
			onPool(t, workers, func(w *forkjoin.Worker) { test(w, s) })
		}
	}
}

func panics(f func()) (panicked bool) {
	defer func() { panicked = recover() != nil }()
	f()
	return
}

func TestForVisitsEachIndexOnce(t *testing.T) {
	atEveryLength(t, func(w *forkjoin.Worker, s []int) {
		visits := make([]int, len(s))
		par.For(w, len(s), func(_ *forkjoin.Worker, lo, hi int) {
			if lo >= hi {
				t.Errorf("n = %d: empty range [%d, %d)", len(s), lo, hi)
			}
			for i := lo; i < hi; i++ {
				visits[i]++
			}
		})
		if i := slices.IndexFunc(visits, func(v int) bool { return v != 1 }); i >= 0 {
			t.Errorf("n = %d: index %d was visited %d times", len(s), i, visits[i])
		}
	})
}

func TestForAtTheLimitsOfInt(t *testing.T) {
	for n, expected := range map[int]int64{math.MinInt: 0, -1: 0, math.MaxInt: math.MaxInt} {
		var covered atomic.Int64
		par.For(nil, n, func(_ *forkjoin.Worker, lo, hi int) { covered.Add(int64(hi - lo)) })
		if covered.Load() != expected {
			t.Errorf("n = %d: covered %d indexes, expected %d", n, covered.Load(), expected)
		}
	}
}

// Each call waits for the other, so the test ends only if two run at once.
func TestTwoSlowElementsRunInParallel(t *testing.T) {
	for _, call := range []func(w *forkjoin.Worker, meet func()){
		func(w *forkjoin.Worker, meet func()) { par.For(w, 2, func(*forkjoin.Worker, int, int) { meet() }) },
		func(w *forkjoin.Worker, meet func()) { par.Map(w, []int{1, 2}, func(int) int { meet(); return 0 }) },
		func(w *forkjoin.Worker, meet func()) {
			par.Filter(w, []int{1, 2}, func(int) bool { meet(); return true })
		},
	} {
		var barrier sync.WaitGroup
		barrier.Add(2)
		onPool(t, 2, func(w *forkjoin.Worker) { call(w, func() { barrier.Done(); barrier.Wait() }) })
	}
}

func TestMapKeepsOrder(t *testing.T) {
	atEveryLength(t, func(w *forkjoin.Worker, s []int) {
		got := par.Map(w, s, func(i int) int64 { return -int64(i) })
		if !slices.EqualFunc(got, s, func(g int64, i int) bool { return g == -int64(i) }) {
			t.Errorf("n = %d: wrong result", len(s))
		}
	})
}

func TestFilterKeepsOrderAndAsksOnce(t *testing.T) {
	atEveryLength(t, func(w *forkjoin.Worker, s []int) {
		for name, keep := range map[string]func(int) bool{
			"all":       func(int) bool { return true },
			"none":      func(int) bool { return false },
			"last":      func(i int) bool { return i == len(s)-1 },
			"scattered": func(i int) bool { return i*i%7 < 2 },
		} {
			input, asked := slices.Clone(s), make([]int, len(s))
			got := par.Filter(w, input, func(i int) bool { asked[i]++; return keep(i) })
			if !slices.Equal(got, slices.DeleteFunc(slices.Clone(s), func(i int) bool { return !keep(i) })) {
				t.Errorf("%s of %d: wrong result", name, len(s))
			}
			clear(got)
			if !slices.Equal(input, s) || slices.ContainsFunc(asked, func(times int) bool { return times != 1 }) {
				t.Errorf("%s of %d: the input changed, or keep was not called once for each element", name, len(s))
			}
		}
	})
}

func TestReduceKeepsOperandsInOrder(t *testing.T) {
	concat := func(a, b string) string { return a + b }
	atEveryLength(t, func(w *forkjoin.Worker, s []int) {
		words := par.Map(w, s, strconv.Itoa)
		expected := strings.Join(words, "")
		if par.Reduce(w, words, "", concat) != expected || par.MapReduce(w, s, strconv.Itoa, "", concat) != expected {
			t.Errorf("n = %d: wrong result", len(s))
		}
	})
	if got := par.Reduce(nil, []int(nil), 1, func(a, b int) int { return a * b }); got != 1 {
		t.Errorf("the empty product is %d, expected 1", got)
	}
}

func TestReduceGivesTheSameBitsAtEveryPoolSize(t *testing.T) {
	sums := map[int]float64{}
	atEveryLength(t, func(w *forkjoin.Worker, s []int) {
		r := rand.New(rand.NewPCG(1, 1))
		floats := make([]float64, len(s))
		for i := range floats {
			floats[i] = math.Ldexp(r.NormFloat64(), r.IntN(40))
		}
		sum := par.Reduce(w, floats, 0, func(a, b float64) float64 { return a + b })
		if first, seen := sums[len(s)]; seen && first != sum {
			t.Errorf("n = %d: %x on %d workers, but %x before", len(s), sum, w.Workers(), first)
		}
		sums[len(s)] = sum
	})
}

func TestCancelledCallsDoAllTheirWork(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	const n = 20_000
	_, err := forkjoin.Invoke(ctx, nil, func(w *forkjoin.Worker, input []keyed) int {
		cancel()
		for name, sort := range funcSorts {
			s := slices.Clone(input)
			if sort(w, s, byKey); !slices.IsSortedFunc(s, byKey) {
				t.Errorf("%s stopped early", name)
			}
		}
		ones := par.Filter(w, par.Map(w, input, func(keyed) int { return 1 }), func(i int) bool { return i == 1 })
		if sum := par.Reduce(w, ones, 0, func(a, b int) int { return a + b }); sum != n {
			t.Errorf("Map, Filter and Reduce saw %d elements, expected %d", sum, n)
		}
		return 0
	}, keyedInput("random", n))
	if !errors.Is(err, context.Canceled) {
		t.Errorf("the job ended with %v, so it was not cancelled", err)
	}
}
