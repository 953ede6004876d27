package ordered

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/kernel"
)

// shapes give the bits of element i of n. As floats, they include NaNs of both
// signs, infinities, subnormals and both zeros.
var shapes = map[string]func(r *rand.Rand, i, n int) uint64{
	"random":     func(r *rand.Rand, _, _ int) uint64 { return r.Uint64() },
	"narrow":     func(r *rand.Rand, _, n int) uint64 { return r.Uint64N(uint64(n)) - uint64(n/2) },
	"skewed":     func(r *rand.Rand, _, _ int) uint64 { return r.Uint64() >> r.UintN(64) },
	"clustered":  func(r *rand.Rand, _, _ int) uint64 { return r.Uint64() & 0xc000_0003_c000_00ff },
	"organ-pipe": func(_ *rand.Rand, i, n int) uint64 { return uint64(min(i, n-i)) },
	"descending": func(_ *rand.Rand, i, n int) uint64 { return uint64(n - i) },
	"equal":      func(*rand.Rand, int, int) uint64 { return 7 },
	"mostly-equal": func(r *rand.Rand, _, _ int) uint64 {
		if r.IntN(200) > 0 {
			return 7
		}
		return r.Uint64()
	},
	"edges": func(r *rand.Rand, _, _ int) uint64 {
		edges := []uint64{0, 1 << 7, 1 << 15, 1 << 31, 1 << 63, 0x7f8 << 20, 0xff8 << 20, 0x7ff << 52, 0xfff << 52}
		return edges[r.IntN(len(edges))] + r.Uint64N(3) - 1
	},
}

func numbers[K kernel.Key, E cmp.Ordered](shape string, n int) []E {
	r, s := rand.New(rand.NewPCG(1, uint64(n))), make([]E, n)
	next := shapes[shape]
	for i := range s {
		asKeys[K](s)[i] = K(next(r, i, n))
	}
	return s
}

// fingerprint hashes the bits of keys, whatever their order.
func fingerprint[K kernel.Key](keys []K) (sum uint64) {
	for _, key := range keys {
		hi, lo := bits.Mul64(uint64(key)^0x1234567, uint64(key)^0x9e3779b97f4a7c15)
		sum += hi ^ lo
	}
	return sum
}

func onPool(t testing.TB, root func(*forkjoin.Worker)) {
	pool := forkjoin.NewPool(forkjoin.Config{Workers: 3})
	defer pool.Close()
	if _, err := forkjoin.Invoke(t.Context(), pool, func(w *forkjoin.Worker, _ int) int { root(w); return 0 }, 0); err != nil {
		t.Fatal(err)
	}
}

func TestEveryPathAgreesWithSlices(t *testing.T) {
	agreeWithSlices[int8, int8](t, kernel.Sets8)
	agreeWithSlices[int8, uint8](t, kernel.Sets8)
	agreeWithSlices[int16, int16](t, kernel.Sets16)
	agreeWithSlices[int16, uint16](t, kernel.Sets16)
	agreeWithSlices[int32, int32](t, kernel.Sets32)
	agreeWithSlices[int32, uint32](t, kernel.Sets32)
	agreeWithSlices[int32, float32](t, kernel.Sets32)
	agreeWithSlices[int64, int64](t, kernel.Sets64)
	agreeWithSlices[int64, uint64](t, kernel.Sets64)
	agreeWithSlices[int64, float64](t, kernel.Sets64)
}

func agreeWithSlices[K kernel.Key, E cmp.Ordered](t *testing.T, sets []*kernel.Set[K]) {
	same := func(a, b E) bool { return cmp.Compare(a, b) == 0 }
	for _, shape := range slices.Sorted(maps.Keys(shapes)) {
		for _, n := range []int{1, 2, 33, 257, 1000, 9001} {
			input := numbers[K, E](shape, n)
			expected := slices.Sorted(slices.Values(input))
			for _, set := range sets {
				for _, threshold := range []int{20, n} {
					name := fmt.Sprintf("%s, %d %s %T, threshold %d", set.Name, n, shape, input, threshold)
					s := slices.Clone(input)
					lo, hi := boundsWith(set, nil, s, threshold)
					// Printing tells the zeros apart, and no NaN from another.
					if got, expected := fmt.Sprint(lo, hi), fmt.Sprint(slices.Min(s), slices.Max(s)); got != expected {
						t.Errorf("%s: bounds are %s, expected %s", name, got, expected)
					}
					sortKeys(nil, set, asKeys[K](s), codeOf[K, E](), threshold)
					if !slices.EqualFunc(s, expected, same) || fingerprint(asKeys[K](s)) != fingerprint(asKeys[K](input)) {
						t.Errorf("%s: sorted wrongly", name)
					}
				}
			}
		}
	}
}

// Long inputs are partitioned by blocks, or counted.
func TestLongInputs(t *testing.T) {
	sortLong[int8, uint8](t, kernel.Sets8, 150_001)
	sortLong[int16, int16](t, kernel.Sets16, 2*keysPerTable[int16]()+1)
	sortLong[int32, float32](t, kernel.Sets32, 5*blockSize[int32]()+1)
	sortLong[int64, uint64](t, kernel.Sets64, 7*blockSize[int64]()-1)
}

func sortLong[K kernel.Key, E cmp.Ordered](t *testing.T, sets []*kernel.Set[K], n int) {
	for _, shape := range []string{"random", "organ-pipe", "mostly-equal"} {
		input := numbers[K, E](shape, n)
		for _, set := range sets {
			s := slices.Clone(input)
			onPool(t, func(w *forkjoin.Worker) { sortKeys(w, set, asKeys[K](s), codeOf[K, E](), 5000) })
			if !slices.IsSorted(s) || fingerprint(asKeys[K](s)) != fingerprint(asKeys[K](input)) {
				t.Errorf("%s, %d %s %T: sorted wrongly", set.Name, n, shape, s)
			}
		}
	}
}

// watched returns a copy of the fastest set that reports each partition's length.
func watched(report func(n int)) *kernel.Set[int64] {
	set := *kernel.Sets64[0]
	set.Partition = func(s []int64, pivot int64) int {
		report(len(s))
		return kernel.Sets64[0].Partition(s, pivot)
	}
	return &set
}

func TestNoKernelCallIsLong(t *testing.T) {
	s := make([]int64, maxCall[int64]()+1)
	for i := range s {
		s[i] = int64(i % 2)
	}
	longest := 0
	sortKeys(nil, watched(func(n int) { longest = max(longest, n) }), s, kernel.Code[int64]{}, len(s))
	if longest == 0 || longest > maxCall[int64]() || !slices.IsSorted(s) {
		t.Errorf("the longest call had %d keys, and sorted is %v", longest, slices.IsSorted(s))
	}
}

// An input that defeats every sample leaves the sort without guesses.
func TestWorstCaseIsOnePassForEachBit(t *testing.T) {
	for shape := range shapes {
		s, visits := numbers[int64, int64](shape, 150_000), 0
		q := quicksort[int64]{set: watched(func(n int) { visits += n }), threshold: math.MaxInt}
		p := wholeInput(s)
		p.remainingDepth = 0
		if q.sort(nil, p); visits > 64*len(s) || !slices.IsSorted(s) {
			t.Errorf("%s: %d passes, and sorted is %v", shape, visits/len(s), slices.IsSorted(s))
		}
	}
}

func TestJoinBlocks(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var s []int64
		var blocks []Block
		for range r.IntN(8) {
			b := Block{Start: len(s), Split: len(s) + r.IntN(4)}
			b.End = b.Split + r.IntN(4)
			s = slices.Concat(s, make([]int64, b.Split-b.Start), slices.Repeat([]int64{1}, b.End-b.Split))
			blocks = append(blocks, b)
		}
		expected := slices.Sorted(slices.Values(s))
		lows := JoinBlocks(nil, s, blocks, false, kernel.Sets64[0].Swap)
		if expectedLowCount, _ := slices.BinarySearch(expected, 1); lows != expectedLowCount || !slices.Equal(s, expected) {
			t.Fatalf("blocks %v gave %v and %d", blocks, s, lows)
		}
	}
}

func TestSortIfNearlySorted(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		n, copies, strays := 32+r.IntN(300), 1+r.IntN(4), r.IntN(6)
		s := make([]float64, n)
		for i := range s {
			s[i] = float64(i / copies)
		}
		if r.IntN(2) == 0 {
			slices.Reverse(s)
		}
		for range strays {
			s[r.IntN(n)] = []float64{math.NaN(), -1, 1e9, float64(r.IntN(n))}[r.IntN(4)]
		}
		input := slices.Clone(s)
		done := SortIfNearlySorted(nil, s, n)
		if done && !slices.IsSorted(s) || !done && strays <= 1 ||
			fingerprint(asKeys[int64](s)) != fingerprint(asKeys[int64](input)) {
			t.Fatalf("returned %v and made %v of %v", done, s, input)
		}
	}
}

func TestMeasureRunFindsFirstBreak(t *testing.T) {
	checkFirstBreak[int8](t)
	checkFirstBreak[int32](t)
	checkFirstBreak[float64](t)
}

func checkFirstBreak[E int8 | int32 | float64](t *testing.T) {
	s := make([]E, 4*scanChunkLength+1)
	for order, outlier := range map[runOrder]E{ascending: -1, descending: 1} {
		s[len(s)-1] = outlier
		for _, boundary := range []int{2, minVectorLength, scanChunkLength, 2 * scanChunkLength, 3 * scanChunkLength} {
			for index := boundary - 1; index <= boundary+1; index++ {
				s[index] = outlier
				for _, threshold := range []int{1, len(s)} {
					if length := measureRun(nil, s, order, threshold); length != index {
						t.Errorf("%T, threshold %d: run length is %d, expected %d", s, threshold, length, index)
					}
				}
				s[index] = 0
			}
		}
	}
}

func TestLongDescendingInputIsReversed(t *testing.T) {
	length := getMaxSerialScanLength[int32]()
	s := numbers[int32, int32]("descending", length+3)
	s[77], s[length] = s[length], s[77]
	if !SortIfNearlySorted(nil, s, 1) {
		t.Fatal("two misplaced elements were too many")
	}
	for i, x := range s {
		if int(x) != i+1 {
			t.Fatalf("element %d is %d", i, x)
		}
	}
}

// BenchmarkPaths sorts random keys on each instruction set that this CPU has.
func BenchmarkPaths(b *testing.B) {
	benchmarkPaths(b, kernel.Sets32)
	benchmarkPaths(b, kernel.Sets64)
}

func benchmarkPaths[K kernel.Key](b *testing.B, sets []*kernel.Set[K]) {
	const n = 20_000_000
	for _, set := range sets {
		b.Run(fmt.Sprintf("type=%T/set=%s", K(0), set.Name), func(b *testing.B) {
			input, s := numbers[K, K]("random", n), make([]K, n)
			for b.Loop() {
				b.StopTimer()
				copy(s, input)
				b.StartTimer()
				sortKeys(nil, set, s, kernel.Code[K]{}, 1<<17)
			}
		})
	}
}
