package par_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/forkjoin/par"
)

// An affineMap is x ↦ scale·x + shift. Composition is associative and not commutative.
type affineMap struct{ scale, shift uint64 }

func newAffineMap(index int) affineMap {
	return affineMap{uint64(index)*2 + 3, uint64(index) * uint64(index)}
}

func composeMaps(a, b affineMap) affineMap {
	return affineMap{a.scale * b.scale, a.shift*b.scale + b.shift}
}

// newStealBarrier returns a function for a callback to call with its element's
// index. On several workers it forces a loop of length elements to fork, and to
// have more than one segment: element 8 waits for one in the last quarter.
func newStealBarrier(w *forkjoin.Worker, length int) func(index int) {
	if w.Workers() == 1 || length < 17 {
		return func(int) {}
	}
	reachedEnd := make(chan struct{})
	signalEnd := sync.OnceFunc(func() { close(reachedEnd) })
	return func(index int) {
		switch {
		case index == 1:
			time.Sleep(2 * time.Millisecond) // the measured cost of the first 8 elements decides whether to fork
		case index == 8:
			select {
			case <-reachedEnd:
			case <-time.After(time.Second): // the scheduler does not guarantee a steal
			}
		case index >= length*3/4:
			signalEnd()
		}
	}
}

func listIndexes(length int) []int {
	return generateSlice(length, func(_ *rand.Rand, index int) int { return index })
}

func checkKeyedReductions[K comparable](t *testing.T, name string, length int, generate func(r *rand.Rand, index int) K) {
	keys, indexes := generateSlice(length, generate), listIndexes(length)
	var expectedKeys []K
	var expectedValues []affineMap
	var expectedGroups [][]int
	groupByKey := map[K]int{}
	for i, key := range keys {
		group, found := groupByKey[key]
		if !found {
			group, groupByKey[key] = len(expectedKeys), len(expectedKeys)
			expectedKeys, expectedValues, expectedGroups = append(expectedKeys, key), append(expectedValues, affineMap{scale: 1}), append(expectedGroups, nil)
		}
		expectedValues[group], expectedGroups[group] = composeMaps(expectedValues[group], newAffineMap(i)), append(expectedGroups[group], i)
	}
	areSameKey := func(a, b K) bool { return a == b || a != a && b != b }
	forEachPool(t, func(w *forkjoin.Worker) {
		wait := newStealBarrier(w, length)
		actualKeys, values := par.ReduceByKey(w, indexes, func(i int) (K, affineMap) { wait(i); return keys[i], newAffineMap(i) }, composeMaps)
		if !slices.EqualFunc(actualKeys, expectedKeys, areSameKey) || !slices.Equal(values, expectedValues) {
			t.Errorf("%s: ReduceByKey differs from the serial loop", describeCall(w, name, length))
		}
		wait = newStealBarrier(w, length)
		actualKeys, groups := par.GroupByKey(w, indexes, func(i int) K { wait(i); return keys[i] })
		if !slices.EqualFunc(actualKeys, expectedKeys, areSameKey) || !slices.EqualFunc(groups, expectedGroups, slices.Equal) {
			t.Errorf("%s: GroupByKey differs from the serial loop", describeCall(w, name, length))
		}
		if slices.ContainsFunc(groups, func(group []int) bool { return cap(group) > len(group) }) {
			t.Errorf("%s: a group has spare capacity", describeCall(w, name, length))
		}
	})
}

func TestKeyedReductionsMatchSerialLoop(t *testing.T) {
	floats := []float64{0, math.Copysign(0, -1), math.NaN(), 1.5}
	for _, length := range []int{0, 1, 8, 9, 17, 129, 3000, 30_000} {
		checkKeyedReductions(t, "two keys", length, func(r *rand.Rand, _ int) bool { return r.IntN(2) == 0 })
		checkKeyedReductions(t, "distinct keys", length, func(_ *rand.Rand, i int) int64 { return int64(i) << 32 })
		checkKeyedReductions(t, "negative keys", length, func(r *rand.Rand, _ int) int32 { return -r.Int32N(1000) })
		checkKeyedReductions(t, "repeated keys", length, func(r *rand.Rand, _ int) uint16 { return uint16(r.IntN(length/2 + 1)) })
		checkKeyedReductions(t, "skewed strings", length, func(r *rand.Rand, _ int) userName { return userName(strconv.Itoa(r.IntN(1 << r.IntN(18)))) })
		checkKeyedReductions(t, "strings that differ in one byte", length, func(r *rand.Rand, _ int) string {
			text := make([]byte, r.IntN(11)+1)
			text[r.IntN(len(text))] = byte(r.IntN(3))
			return string(text[1:])
		})
		checkKeyedReductions(t, "NaN and zeros", length, func(r *rand.Rand, _ int) float64 { return floats[r.IntN(len(floats))] })
		checkKeyedReductions(t, "interfaces", length, func(r *rand.Rand, _ int) any { return []any{nil, r.IntN(50), [2]string{"a", "b"}}[r.IntN(3)] })
	}
}

// Among 400,000 keys, about 18 pairs share a 32-bit hash.
func TestKeysWithEqualHashesStayDistinct(t *testing.T) {
	const length = 400_000
	onPool(t, 2, func(w *forkjoin.Worker) {
		wait := newStealBarrier(w, length)
		keys, _ := par.ReduceByKey(w, listIndexes(length), func(i int) (int, bool) { wait(i); return i * i, true }, func(a, _ bool) bool { return a })
		if len(keys) < length && strconv.IntSize == 64 {
			t.Errorf("got %d keys, expected %d", len(keys), length)
		}
	})
}

func TestFoldSliceAndScanInclusiveMatchSerialLoop(t *testing.T) {
	type indexedMap struct {
		affineMap
		index int
	}
	for _, length := range []int{0, 1, 2, 10, 17, 641, 20_000} {
		input := generateSlice(length, func(_ *rand.Rand, i int) indexedMap { return indexedMap{newAffineMap(i), i} })
		expected := slices.Clone(input)
		for i := 1; i < length; i++ {
			expected[i].affineMap = composeMaps(expected[i-1].affineMap, input[i].affineMap)
		}
		forEachPool(t, func(w *forkjoin.Worker) {
			scanned, wait := slices.Clone(input), newStealBarrier(w, length)
			par.ScanInclusive(w, scanned, func(a, b indexedMap) indexedMap {
				wait(b.index)
				return indexedMap{composeMaps(a.affineMap, b.affineMap), b.index}
			})
			if !slices.Equal(scanned, expected) {
				t.Errorf("%s: ScanInclusive differs from the serial loop", describeCall(w, "affine maps", length))
			}
		})
		forEachPool(t, func(w *forkjoin.Worker) {
			wait := newStealBarrier(w, length)
			folded := par.FoldSlice(w, listIndexes(length), func() *[]int { return new([]int) },
				func(state *[]int, i int) *[]int { wait(i); *state = append(*state, i); return state },
				func(a, b *[]int) *[]int { *a, *b = append(*a, *b...), nil; return a })
			if !slices.Equal(*folded, listIndexes(length)) {
				t.Errorf("%s: FoldSlice differs from the serial loop", describeCall(w, "indexes", length))
			}
		})
	}
}

func TestFoldSliceCreatesOneStatePerSteal(t *testing.T) {
	pool := forkjoin.NewPool(forkjoin.Config{Workers: 3})
	defer pool.Close()
	stateCount, err := forkjoin.Invoke(t.Context(), pool, func(w *forkjoin.Worker, s []byte) int {
		return par.FoldSlice(w, s, func() int { return 1 }, func(count int, _ byte) int { return count }, func(a, b int) int { return a + b })
	}, make([]byte, 1<<21))
	// A steal starts one segment in the thief, and at most one in the victim after the stolen range.
	if stealCount := int(pool.Stats().Steals); err != nil || stateCount > 1+2*stealCount {
		t.Errorf("%d states for %d steals, error %v", stateCount, stealCount, err)
	}
}

func TestSumValuesMatchesSerialLoopAtEveryPoolSize(t *testing.T) {
	for _, length := range []int{0, 1, 8, 9, 4097, 300_001} {
		integers := generateSlice(length, func(r *rand.Rand, _ int) userID { return userID(r.Uint64()) })
		floats := generateSlice(length, func(r *rand.Rand, _ int) float64 { return r.NormFloat64() })
		var expected userID
		var serialFloatSum float64
		for i := range length {
			expected, serialFloatSum = expected+integers[i], serialFloatSum+floats[i]
		}
		floatSum := par.SumValues(nil, floats)
		forEachPool(t, func(w *forkjoin.Worker) {
			if sum := par.SumValues(w, integers); sum != expected {
				t.Errorf("%s: sum is %d, expected %d", describeCall(w, "integers", length), sum, expected)
			}
			if sum := par.SumValues(w, floats); sum != floatSum || math.Abs(sum-serialFloatSum) > 1e-8 {
				t.Errorf("%s: sum is %v, expected %v, near %v", describeCall(w, "floats", length), sum, floatSum, serialFloatSum)
			}
		})
	}
}

func ExampleGroupByKey() {
	fmt.Println(par.GroupByKey(nil, []string{"steal", "join", "queue", "fork"}, func(word string) int { return len(word) }))
	// Output: [5 4] [[steal queue] [join fork]]
}

func ExampleReduceByKey() {
	words := strings.Fields("to be or not to be")
	fmt.Println(par.ReduceByKey(nil, words, func(word string) (string, int) { return word, 1 }, func(a, b int) int { return a + b }))
	// Output: [to be or not] [2 2 1 1]
}

func ExampleFoldSlice() {
	histogram := par.FoldSlice(nil, []int{3, 1, 3, 0, 3},
		func() []int { return make([]int, 4) },
		func(counts []int, value int) []int { counts[value]++; return counts },
		func(a, b []int) []int {
			for i := range a {
				a[i] += b[i]
			}
			return a
		})
	fmt.Println(histogram)
	// Output: [1 1 0 3]
}

func ExampleScanInclusive() {
	offsets := []int{4, 1, 3, 2}
	par.ScanInclusive(nil, offsets, func(a, b int) int { return a + b })
	fmt.Println(offsets)
	// Output: [4 5 8 10]
}

func ExampleSumValues() {
	fmt.Println(par.SumValues(nil, []float64{0.5, 1.25, 2}))
	// Output: 3.75
}
