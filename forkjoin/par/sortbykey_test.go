package par_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"weak"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/forkjoin/par"
	"github.com/fjbench/fjbench/internal/keysort"
)

// checkSortByKey sorts the indexes of keys, wrapped by newRecord. Indexes that
// ascend strictly by key and then index are the one stable order.
func checkSortByKey[K cmp.Ordered, E any](t *testing.T, w *forkjoin.Worker, name string, keys []K, newRecord func(int) E, getIndex func(E) int) {
	t.Helper()
	records, callCounts := make([]E, len(keys)), make([]byte, len(keys))
	for i := range records {
		records[i] = newRecord(i)
	}
	par.SortByKey(w, records, func(record E) K { callCounts[getIndex(record)]++; return keys[getIndex(record)] })
	for i := range records {
		if callCounts[i] != 1 {
			t.Fatalf("%s: key was called %d times for element %d", describeCall(w, name, len(keys)), callCounts[i], i)
		}
		if a, b := getIndex(records[max(i-1, 0)]), getIndex(records[i]); i > 0 && cmp.Or(cmp.Compare(keys[a], keys[b]), a-b) >= 0 {
			t.Fatalf("%s, %T: element %d (key %#v) precedes element %d (key %#v)", describeCall(w, name, len(keys)), keys, a, keys[a], b, keys[b])
		}
	}
}

func checkSortIndexes[K cmp.Ordered](t *testing.T, name string, keys []K) {
	t.Helper()
	getSelf := func(index int) int { return index }
	checkSortByKey(t, nil, name, keys, getSelf, getSelf)
}

var keyBitGenerators = map[string]func(r *rand.Rand, index int) uint64{
	"random":         func(r *rand.Rand, _ int) uint64 { return r.Uint64() },
	"around zero":    func(r *rand.Rand, _ int) uint64 { return r.Uint64N(200) - 100 },
	"low bits tie":   func(r *rand.Rand, _ int) uint64 { return r.Uint64() & 0xc000_0000_0000_0fff },
	"every width":    func(r *rand.Rand, _ int) uint64 { return r.Uint64() >> r.UintN(64) },
	"ascending":      func(_ *rand.Rand, index int) uint64 { return uint64(index / 3) },
	"descending":     func(_ *rand.Rand, index int) uint64 { return -uint64(index / 3) },
	"special values": generateSpecialBits,
}

// generateSpecialBits returns the limits of the integer types, and both zeros,
// infinities and NaNs of the float types.
func generateSpecialBits(r *rand.Rand, _ int) uint64 {
	values := []uint64{0, 1 << 7, 1 << 15, 1 << 31, 1 << 63, 0x7f8 << 20, 0xff8 << 20, 0x7ff << 52, 0xfff << 52}
	return values[r.IntN(len(values))] + r.Uint64N(3) - 1
}

func checkNumberKeys[K cmp.Ordered](t *testing.T, convert func(uint64) K, lengths ...int) {
	for name, generate := range keyBitGenerators {
		for _, length := range append(lengths, 0, 1, 2, 9, 16, 17, 100, 1025) {
			checkSortIndexes(t, name, generateSlice(length, func(r *rand.Rand, i int) K { return convert(generate(r, i)) }))
		}
	}
}

func convertBits[K number](bits uint64) K { return K(bits) }

func TestSortByKeyOrdersNumberKeysStably(t *testing.T) {
	forEachKernelSet(t, func(t *testing.T) {
		checkNumberKeys(t, convertBits[int8])
		checkNumberKeys(t, convertBits[uint8])
		checkNumberKeys(t, convertBits[int16])
		checkNumberKeys(t, convertBits[uint16])
		checkNumberKeys(t, convertBits[int32])
		checkNumberKeys(t, convertBits[uint32])
		checkNumberKeys(t, convertBits[userID])
		checkNumberKeys(t, convertBits[int64], 40_000)
		checkNumberKeys(t, math.Float64frombits)
		checkNumberKeys(t, func(bits uint64) celsius { return celsius(math.Float32frombits(uint32(bits))) })
	})
}

// The key range decides whether key and index fit one word.
func TestSortByKeyAtEveryKeyWidth(t *testing.T) {
	for width := range 64 {
		checkSortIndexes(t, fmt.Sprint(width+1, " bits"), generateSlice(300, func(r *rand.Rand, _ int) uint64 {
			return r.Uint64()>>(63-width)&^0xff0 | r.Uint64N(2)
		}))
	}
}

var stringGenerators = map[string]func(r *rand.Rand, index int) string{
	"random":     func(r *rand.Rand, _ int) string { return strconv.FormatUint(r.Uint64()>>r.UintN(64), 36) },
	"duplicates": func(r *rand.Rand, _ int) string { return strings.Repeat("ab", r.IntN(12)) },
	"equal":      func(*rand.Rand, int) string { return "the same string" },
	"descending": func(_ *rand.Rand, index int) string { return strconv.Itoa(1e8 - index/2) },
	"only NUL":   func(r *rand.Rand, _ int) string { return strings.Repeat("\x00", r.IntN(20)) },
	"NUL and high bytes": func(r *rand.Rand, _ int) string {
		text := make([]byte, r.IntN(20))
		for i := range text {
			text[i] = "\x00\x00\x00\x00\x01\xff"[r.IntN(6)]
		}
		return string(text)
	},
	"shared prefix": func(r *rand.Rand, _ int) string {
		return fmt.Sprint("https://example.com/", r.IntN(3), "/a/long/shared/path/", r.IntN(5000))
	},
	"prefix shared except by one late string": func(r *rand.Rand, index int) string {
		if index == 35_000 {
			return "shared/z"
		}
		return "shared/prefix/" + strconv.Itoa(r.IntN(1e6))
	},
	"nested prefixes": func(r *rand.Rand, _ int) string { return strings.Repeat("a", r.IntN(200)) + "b" },
}

func TestStringsSortAsInPackageSlices(t *testing.T) {
	for name, generate := range stringGenerators {
		for _, length := range []int{0, 1, 11, 65, 300, 3000, 36_000} {
			input := generateSlice(length, func(r *rand.Rand, i int) userName { return userName(generate(r, i)) })
			expected := slices.Sorted(slices.Values(input))
			forEachKernelSet(t, func(t *testing.T) {
				sorted := slices.Clone(input)
				if par.Sort(nil, sorted); !slices.Equal(sorted, expected) {
					t.Errorf("%s: Sort differs from slices.Sort", describeCall(nil, name, length))
				}
				if length <= 3000 {
					checkSortIndexes(t, name, input)
				}
			})
		}
	}
}

// useBuckets makes slices of a few thousand elements take the path of long ones.
func useBuckets(t *testing.T) {
	original := keysort.MinBucketSortLength
	t.Cleanup(func() { keysort.MinBucketSortLength = original })
	keysort.MinBucketSortLength = 0
}

func TestSortByKeyWithBuckets(t *testing.T) {
	useBuckets(t)
	forEachKernelSet(t, func(t *testing.T) {
		checkNumberKeys(t, convertBits[int64], 1100, 20_000)
		checkNumberKeys(t, convertBits[uint32], 20_000)
	})
	checkNumberKeys(t, convertBits[int8], 20_000)
	checkNumberKeys(t, math.Float64frombits, 20_000)
	checkNumberKeys(t, func(bits uint64) float32 { return math.Float32frombits(uint32(bits)) }, 20_000)
	// Nearly all keys share one bucket, which exceeds the cache.
	keys := generateSlice(80_000, func(r *rand.Rand, _ int) int64 { return r.Int64N(1000) | r.Int64N(20)/19<<60 })
	forEachPool(t, func(w *forkjoin.Worker) {
		checkSortByKey(t, w, "one large bucket", keys, func(i int) *int { return &i }, func(record *int) int { return *record })
	})
	TestPanicInKeyLeavesSliceUnchanged(t)
}

func TestStringsSortWithBuckets(t *testing.T) {
	useBuckets(t)
	for name, generate := range stringGenerators {
		input := generateSlice(36_000, generate)
		if name == "nested prefixes" || name == "only NUL" { // their large buckets are divided again
			input = generateSlice(90_000, generate)
		}
		expected := slices.Sorted(slices.Values(input))
		if par.Sort(nil, input); !slices.Equal(input, expected) {
			t.Errorf("%s: Sort differs from slices.Sort", describeCall(nil, name, len(input)))
		}
	}
}

func TestPooledBuffersKeepNoElementAlive(t *testing.T) {
	useBuckets(t)
	records := generateSlice(5000, func(r *rand.Rand, _ int) *[4]int { return &[4]int{r.Int()} })
	reference := weak.Make(records[0])
	par.SortByKey(nil, records, func(record *[4]int) int { return record[0] })
	clear(records)
	if runtime.GC(); reference.Value() != nil {
		t.Error("an element is still reachable after the slice was cleared")
	}
}

func TestSortByKeyMovesEveryRecordType(t *testing.T) {
	const length = 34_000
	for name, generate := range map[string]func(r *rand.Rand, index int) int{
		"random":       func(r *rand.Rand, _ int) int { return r.IntN(length) },
		"rotation":     func(_ *rand.Rand, index int) int { return (index + 1) % length },
		"short cycles": func(_ *rand.Rand, index int) int { return index ^ 2 },
	} {
		keys := generateSlice(length, generate)
		forEachPool(t, func(w *forkjoin.Worker) {
			checkSortByKey(t, w, name, keys, func(i int) uint16 { return uint16(i) }, func(record uint16) int { return int(record) })
			checkSortByKey(t, w, name, keys, func(i int) keyed { return keyed{index: int32(i)} }, func(record keyed) int { return int(record.index) })
			checkSortByKey(t, w, name, keys, func(i int) *int { return &i }, func(record *int) int { return *record })
			checkSortByKey(t, w, name, keys, func(i int) [8]int { return [8]int{0: i, 7: i} }, func(record [8]int) int { return record[0] & record[7] })
		})
	}
	par.SortByKey(nil, make([]struct{}, 2000), func(struct{}) int { return rand.Int() })
}

func TestPanicInKeyLeavesSliceUnchanged(t *testing.T) {
	for _, length := range []int{5, 50_000} {
		input := generateSlice(length, func(r *rand.Rand, _ int) int { return r.Int() })
		s := slices.Clone(input)
		var callCount atomic.Int64
		getKey := func(element int) int {
			if callCount.Add(1) == int64(length) {
				panic("the last key")
			}
			return element
		}
		if !panics(func() { par.SortByKey(nil, s, getKey) }) || !slices.Equal(s, input) {
			t.Errorf("%d elements: expected a panic and an unchanged slice", length)
		}
	}
}

func TestSortByKeyDoesNotCopyLargeRecords(t *testing.T) {
	const length = 100_000
	records := generateSlice(length, func(r *rand.Rand, _ int) [16]int64 { return [16]int64{r.Int64()} })
	byteCount := measureAllocatedBytes(t, 1, func(w *forkjoin.Worker) {
		par.SortByKey(w, records, func(record [16]int64) int64 { return record[0] })
	})
	// 12 bytes for the key, 2 for the saved records, and at most 16 for radix buffers.
	if byteCount > 31*length {
		t.Errorf("sorting 128-byte records allocated %d bytes for each, expected at most 31", byteCount/length)
	}
}

func ExampleSortByKey() {
	type city struct {
		name       string
		population int
	}
	cities := []city{{"Lyon", 520}, {"Bern", 140}, {"Graz", 300}, {"Bonn", 300}}
	par.SortByKey(nil, cities, func(c city) int { return c.population })
	fmt.Println(cities)
	// Output: [{Bern 140} {Graz 300} {Bonn 300} {Lyon 520}]
}
