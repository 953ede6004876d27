package par_test

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"unsafe"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/forkjoin/par"
)

type number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~float32 | ~float64 |
		~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

func asNumber[E number](x int64) E { return E(x) }

// asString keeps the order of x.
func asString[E ~string](x int64) E { return E(fmt.Sprintf("%016x", uint64(x)^1<<63)) }

// A sortShape gives element i of n. All but the first fit an int32.
type sortShape struct {
	name    string
	element func(r *rand.Rand, i, n int) int64
}

var sortShapes = []sortShape{
	{"random", func(r *rand.Rand, _, _ int) int64 { return int64(r.Uint64()) }},
	{"below-1e8", func(r *rand.Rand, _, _ int) int64 { return r.Int64N(1e8) }},
	{"sorted", func(_ *rand.Rand, i, _ int) int64 { return int64(i) }},
	{"reversed", func(_ *rand.Rand, i, n int) int64 { return int64(n - i) }},
	{"all-equal", func(*rand.Rand, int, int) int64 { return 7 }},
	{"few-distinct", func(r *rand.Rand, _, _ int) int64 { return r.Int64N(16) * 1_000_003 }},
	{"skewed", func(r *rand.Rand, _, _ int) int64 { return int64(r.Int32() >> r.UintN(31)) }},
	{"organ-pipe", func(_ *rand.Rand, i, n int) int64 { return int64(min(i, n-i)) }},
	{"outlier-in-random", func(r *rand.Rand, i, n int) int64 { return withOutlier(r.Int64N(1000), i, n) }},
	{"outlier-in-sorted", func(_ *rand.Rand, i, n int) int64 { return withOutlier(int64(i), i, n) }},
	{"outlier-in-equal", func(_ *rand.Rand, i, n int) int64 { return withOutlier(7, i, n) }},
}

func withOutlier(x int64, i, n int) int64 {
	if i == n/3 {
		return math.MaxInt32
	}
	return x
}

// shaped returns copies inputs of n elements each, back to back.
func shaped[E cmp.Ordered](shape sortShape, n, copies int, convert func(int64) E) []E {
	r, s := rand.New(rand.NewPCG(1, uint64(n))), make([]E, 0, n*copies)
	for range copies {
		for i := range n {
			s = append(s, convert(shape.element(r, i, n)))
		}
	}
	return s
}

type (
	celsius  float32
	userID   uint64
	userName string
	readings []celsius
)

func TestSortAndExtremesOfEveryKind(t *testing.T) {
	matchSlices(t, asNumber[int])
	matchSlices(t, asNumber[int8])
	matchSlices(t, asNumber[int16])
	matchSlices(t, asNumber[int32])
	matchSlices(t, asNumber[int64])
	matchSlices(t, asNumber[uint])
	matchSlices(t, asNumber[uint8])
	matchSlices(t, asNumber[uint16])
	matchSlices(t, asNumber[uint32])
	matchSlices(t, asNumber[uintptr])
	matchSlices(t, asNumber[float64])
	matchSlices(t, asNumber[celsius])
	matchSlices(t, asNumber[userID])
	matchSlices(t, asString[userName])
}

func matchSlices[E cmp.Ordered](t *testing.T, convert func(int64) E) {
	for i, shape := range sortShapes {
		sizes := []int{1, 2, 12, 13, 20, 33, 300, 4200}
		if i == 0 {
			sizes = append(sizes, 20_000)
		}
		for _, n := range sizes {
			s := shaped(shape, n, 1, convert)
			expected := slices.Sorted(slices.Values(s))
			if lo, hi := par.Min(nil, s), par.Max(nil, s); lo != expected[0] || hi != expected[n-1] {
				t.Errorf("%d %s %T: Min and Max are %v and %v, expected %v and %v", n, shape.name, s, lo, hi, expected[0], expected[n-1])
			}
			if par.Sort(nil, s); !slices.Equal(s, expected) {
				t.Errorf("%d %s %T: sorted wrongly", n, shape.name, s)
			}
		}
	}
}

func TestNaNAndSignedZeros(t *testing.T) {
	nan, minusZero := celsius(math.NaN()), celsius(math.Copysign(0, -1))
	for _, n := range []int{2, 40, 300_000} {
		for _, c := range []struct{ usual, odd celsius }{{0, minusZero}, {minusZero, 0}, {1, nan}, {1, -nan}, {nan, 1}} {
			for _, at := range []int{0, n / 2, n - 1} {
				s := slices.Repeat(readings{c.usual}, n)
				s[at] = c.odd
				pair := readings{c.usual, c.odd}
				if got, expected := fmt.Sprint(par.Min(nil, s), par.Max(nil, s)), fmt.Sprint(slices.Min(pair), slices.Max(pair)); got != expected {
					t.Errorf("%v at %d of %d: Min and Max are %s, expected %s", pair, at, n, got, expected)
				}
				if par.Sort(nil, s); !slices.IsSorted(s) {
					t.Errorf("%v at %d of %d: not sorted", pair, at, n)
				}
			}
		}
	}
}

func TestEmptyInput(t *testing.T) {
	var none []int
	par.Sort(nil, none)
	if !panics(func() { par.Max(nil, none) }) || !panics(func() { par.Min(nil, none) }) {
		t.Error("Max or Min of nothing does not panic")
	}
}

func TestCancelledSortAndMaxDoAllTheirWork(t *testing.T) {
	s := shaped(sortShapes[0], 200_000, 1, asNumber[int64])
	expected, got := slices.Max(s), int64(0)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := forkjoin.Invoke(ctx, nil, func(w *forkjoin.Worker, s []int64) (_ struct{}) {
		for cancel(); !w.Cancelled(); {
			runtime.Gosched()
		}
		got = par.Max(w, s)
		par.Sort(w, s)
		return
	}, s)
	if err == nil || got != expected || !slices.IsSorted(s) {
		t.Errorf("error %v, Max %d for %d, sorted %v", err, got, expected, slices.IsSorted(s))
	}
}

func TestSortAllocatesLessThanOneCopy(t *testing.T) {
	allocatesLessThanOneCopy(t, asNumber[uint8])
	allocatesLessThanOneCopy(t, asNumber[int16])
	allocatesLessThanOneCopy(t, asNumber[float64])
}

func allocatesLessThanOneCopy[E number](t *testing.T, convert func(int64) E) {
	s := shaped(sortShapes[0], 600_000, 1, convert)
	var before, after runtime.MemStats
	onPool(t, 4, func(w *forkjoin.Worker) {
		runtime.ReadMemStats(&before)
		par.Sort(w, s)
		runtime.ReadMemStats(&after)
	})
	if got, limit := after.TotalAlloc-before.TotalAlloc, uint64(len(s))*uint64(unsafe.Sizeof(s[0])); got > limit {
		t.Errorf("sorting %d bytes of %T allocated %d", limit, s, got)
	}
}

func ExampleSort() {
	s := []float64{2.5, math.Inf(-1), math.NaN(), 1}
	par.Sort(nil, s)
	fmt.Println(s)
	// Output: [NaN -Inf 1 2.5]
}

func ExampleMax() {
	s := []int{3, 9, -4}
	fmt.Println(par.Max(nil, s), par.Min(nil, s))
	// Output: 9 -4
}
