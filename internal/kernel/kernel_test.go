package kernel

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"
)

func randomKeys[K Key](r *rand.Rand, n int) []K {
	s := make([]K, n)
	shift := r.UintN(64) * r.UintN(2) // half of the inputs span the whole type
	for i := range s {
		s[i] = K(int64(r.Uint64()) >> shift)
	}
	return s
}

func TestKernels(t *testing.T) {
	testSets(t, Sets8)
	testSets(t, Sets16)
	testSets(t, Sets32)
	testSets(t, Sets64)
}

// testSets tries every length that takes a path of its own through a vector
// kernel, at changing alignments and between keys that must stay untouched.
func testSets[K Key](t *testing.T, sets []*Set[K]) {
	for _, k := range sets {
		t.Run(fmt.Sprintf("%T/%s", K(0), k.Name), func(t *testing.T) {
			r := rand.New(rand.NewPCG(1, 2))
			for n := range 600 {
				for _, check := range checks[K]() {
					const margin = 32
					start := margin + r.IntN(margin)
					all := randomKeys[K](r, start+n+margin)
					before := slices.Clone(all)
					check(t, k, r, all[start:start+n])
					if !slices.Equal(all[:start], before[:start]) || !slices.Equal(all[start+n:], before[start+n:]) {
						t.Fatalf("a kernel wrote outside its %d keys", n)
					}
				}
			}
		})
	}
}

// A check runs one kernel on s and compares the result with plain code's.
type check[K Key] func(t *testing.T, k *Set[K], r *rand.Rand, s []K)

func checks[K Key]() []check[K] {
	return []check[K]{checkSortLeaf[K], checkPartition[K], checkCode[K], checkSwap[K], checkSwapReversed[K], checkCountOrdered[K]}
}

func sorted[K Key](s []K) []K {
	s = slices.Clone(s)
	slices.Sort(s)
	return s
}

func checkSortLeaf[K Key](t *testing.T, k *Set[K], _ *rand.Rand, s []K) {
	s = s[:len(s)%(k.LeafSize+1)]
	expected := sorted(s)
	if k.SortLeaf(s); !slices.Equal(s, expected) {
		t.Fatalf("SortLeaf gave %v, expected %v", s, expected)
	}
}

func checkPartition[K Key](t *testing.T, k *Set[K], r *rand.Rand, s []K) {
	if len(s) < k.MinPartition {
		return
	}
	expected := sorted(s)
	for _, pivot := range []K{s[r.IntN(len(s))], expected[0], expected[0] - 1, expected[len(s)-1], expected[len(s)/2]} {
		lows := k.Partition(s, pivot)
		for i, key := range s {
			if (key <= pivot) != (i < lows) {
				t.Fatalf("Partition of %d keys at %d returned %d, but key %d is %d", len(s), pivot, lows, i, key)
			}
		}
	}
	if !slices.Equal(sorted(s), expected) {
		t.Fatalf("Partition of %d keys changed them", len(s))
	}
}

func checkCode[K Key](t *testing.T, k *Set[K], r *rand.Rand, s []K) {
	if len(s) == 0 {
		return
	}
	sign := K(1) << (8*unsafe.Sizeof(s[0]) - 1)
	codes := []Code[K]{{}, {Offset: K(r.Uint64())}}
	if unsafe.Sizeof(sign) >= 4 {
		codes = append(codes, Code[K]{Flip: K(r.Uint64()) &^ sign, Offset: K(r.Uint64())})
	}
	for _, c := range codes {
		values := slices.Clone(s)
		lo, hi := k.Bounds(s, c)
		k.Encode(s, c)
		if lo != slices.Min(s) || hi != slices.Max(s) {
			t.Fatalf("Bounds of %d keys = %d, %d, expected %d, %d", len(s), lo, hi, slices.Min(s), slices.Max(s))
		}
		for i, key := range s {
			if c.Value(key) != values[i] {
				t.Fatalf("%+v encodes %d as %d, whose value is %d", c, values[i], key, c.Value(key))
			}
		}
		if k.Decode(s, c); !slices.Equal(s, values) {
			t.Fatalf("Decode of %d keys does not undo Encode", len(s))
		}
	}
}

func checkSwap[K Key](t *testing.T, k *Set[K], _ *rand.Rand, s []K) {
	half := len(s) / 2
	expected := slices.Concat(s[half:2*half], s[:half], s[2*half:])
	if k.Swap(s[:half], s[half:]); !slices.Equal(s, expected) {
		t.Fatalf("Swap gave %v, expected %v", s, expected)
	}
}

func checkSwapReversed[K Key](t *testing.T, k *Set[K], _ *rand.Rand, s []K) {
	expected := slices.Clone(s)
	slices.Reverse(expected)
	if k.SwapReversed(s[:len(s)/2], s[len(s)-len(s)/2:]); !slices.Equal(s, expected) {
		t.Fatalf("SwapReversed gave %v, expected %v", s, expected)
	}
}

func checkCountOrdered[K Key](t *testing.T, k *Set[K], r *rand.Rand, s []K) {
	if len(s) == 0 {
		return
	}
	codes := []Code[K]{{}, {Offset: K(r.Uint64())}}
	if unsafe.Sizeof(s[0]) >= 4 {
		codes = append(codes, Code[K]{Flip: K(r.Uint64()) &^ (K(1) << (8*unsafe.Sizeof(s[0]) - 1))})
	}
	for _, code := range codes {
		slices.Sort(s[:min(len(s), r.IntN(len(s)*5/4+1))])
		expected := 0
		for expected+1 < len(s) && s[expected] <= s[expected+1] {
			expected++
		}
		k.Decode(s, code)
		if count := k.CountOrdered(s[:len(s)-1], s[1:], code); count != expected {
			t.Fatalf("CountOrdered of %d keys under %+v = %d, expected %d", len(s), code, count, expected)
		}
	}
}

func TestBoundsSeeEveryKey(t *testing.T) {
	boundsSeeEveryKey(t, Sets8)
	boundsSeeEveryKey(t, Sets16)
	boundsSeeEveryKey(t, Sets32)
	boundsSeeEveryKey(t, Sets64)
}

func boundsSeeEveryKey[K Key](t *testing.T, sets []*Set[K]) {
	s := make([]K, 400)[3:]
	for _, k := range sets {
		for at := range len(s) - 1 {
			s[at], s[at+1] = 5, -5
			for _, offset := range []K{0, 1} {
				if lo, hi := k.Bounds(s, Code[K]{Offset: offset}); lo != offset-5 || hi != offset+5 {
					t.Fatalf("%s missed the %T at %d or the next: got %d, %d", k.Name, lo, at, lo, hi)
				}
			}
			s[at], s[at+1] = 0, 0
		}
	}
}

func BenchmarkKernels(b *testing.B) {
	benchmarkSets(b, Sets32)
	benchmarkSets(b, Sets64)
}

func benchmarkSets[K Key](b *testing.B, sets []*Set[K]) {
	for _, k := range sets {
		run := func(name string, n int, kernel func(s []K)) {
			b.Run(fmt.Sprintf("type=%T/set=%s/kernel=%s/size=%d", K(0), k.Name, name, n), func(b *testing.B) {
				input, s := make([]K, n), make([]K, n)
				for i := range input {
					input[i] = K(rand.Uint64())
				}
				for b.Loop() {
					copy(s, input)
					kernel(s)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(n), "ns/key")
			})
		}
		run("copy", 4096, func([]K) {})
		run("leaf", k.LeafSize, k.SortLeaf)
		for _, n := range []int{400, 4096, 1 << 16} {
			run("partition", n, func(s []K) { k.Partition(s, 0) })
		}
	}
}
