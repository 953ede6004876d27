package par_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/forkjoin/par"
)

// benchmarkSizes compares serial and parallel at each size up to maxSize. Each
// timing covers many different short inputs, which a branch predictor cannot memorize.
func benchmarkSizes[E any](b *testing.B, name string, maxSize int, generate func(r *rand.Rand, index int) E, serial func([]E), parallel func(*forkjoin.Worker, []E)) {
	for _, size := range []int{10, 30, 100, 1000, 10_000, 100_000, 1_000_000, 20_000_000} {
		if size > maxSize {
			return
		}
		b.Run(fmt.Sprintf("op=%s/size=%d", name, size), func(b *testing.B) {
			inputCount := max(1, 100_000/size)
			input := generateSlice(size*inputCount, generate)
			buffer := slices.Clone(input)
			var remaining []E
			takeInput := func() (s []E) {
				s, remaining = remaining[:size], remaining[size:]
				return s
			}
			for _, pool := range []string{"common", "one-worker"} {
				b.Run("pool="+pool, func(b *testing.B) {
					measure := func(w *forkjoin.Worker) {
						compareWithSerial(b, inputCount, func() { remaining = buffer[:copy(buffer, input)] },
							func() { serial(takeInput()) }, func() { parallel(w, takeInput()) })
					}
					if pool == "common" {
						measure(nil)
					} else {
						onPool(b, 1, measure)
					}
				})
			}
		})
	}
}

type benchRecord[K cmp.Ordered] struct {
	key K
	_   [2]int32 // the payload
}

// benchmarkSortByKey compares with slices.SortFunc, which is faster than the stable sort.
func benchmarkSortByKey[K cmp.Ordered](b *testing.B, input string, maxSize int, generate func(r *rand.Rand, index int) K) {
	benchmarkSizes(b, "SortByKey/input="+input, maxSize,
		func(r *rand.Rand, i int) benchRecord[K] { return benchRecord[K]{key: generate(r, i)} },
		func(s []benchRecord[K]) {
			slices.SortFunc(s, func(x, y benchRecord[K]) int { return cmp.Compare(x.key, y.key) })
		},
		func(w *forkjoin.Worker, s []benchRecord[K]) {
			par.SortByKey(w, s, func(record benchRecord[K]) K { return record.key })
		})
}

func benchmarkKeyedReductions[K comparable](b *testing.B, input string, maxSize int, generate func(r *rand.Rand, index int) K) {
	benchmarkSizes(b, "ReduceByKey/input="+input, maxSize, generate, func(s []K) {
		counts := map[K]int{}
		for _, key := range s {
			counts[key]++
		}
		benchSink = len(counts)
	}, func(w *forkjoin.Worker, s []K) {
		keys, _ := par.ReduceByKey(w, s, func(key K) (K, int) { return key, 1 }, func(x, y int) int { return x + y })
		benchSink = len(keys)
	})
	benchmarkSizes(b, "GroupByKey/input="+input, maxSize, generate, func(s []K) {
		groups := map[K][]K{}
		for _, key := range s {
			groups[key] = append(groups[key], key)
		}
		benchSink = len(groups)
	}, func(w *forkjoin.Worker, s []K) {
		keys, _ := par.GroupByKey(w, s, func(key K) K { return key })
		benchSink = len(keys)
	})
}

// BenchmarkVersusSerial reports the speedup of the keyed calls, folds and scans
// over the plain serial code: called from outside any job, and on one worker.
func BenchmarkVersusSerial(b *testing.B) {
	const million = 1_000_000
	generateInt := func(r *rand.Rand, _ int) int { return r.Int() }
	generatePath := func(r *rand.Rand, _ int) string {
		return fmt.Sprintf("/var/log/service-%d/2026/%02d/%x.log", r.IntN(20), r.IntN(12), r.Uint32())
	}
	generateWord := func(r *rand.Rand, _ int) string { return strconv.FormatUint(r.Uint64N(1<<r.IntN(20))*7919, 36) }

	benchmarkSortByKey(b, "int", 20*million, generateInt)
	benchmarkSortByKey(b, "float", million, func(r *rand.Rand, _ int) float64 { return r.ExpFloat64() })
	benchmarkSortByKey(b, "4-keys", million, func(r *rand.Rand, _ int) int { return r.IntN(4) })
	benchmarkSortByKey(b, "sorted", million, func(_ *rand.Rand, i int) int { return i })
	benchmarkSortByKey(b, "reversed", million, func(_ *rand.Rand, i int) int { return -i })
	benchmarkSortByKey(b, "paths", million, generatePath)
	for input, generate := range map[string]func(*rand.Rand, int) string{
		"paths": generatePath, "words": generateWord, "4-keys": func(r *rand.Rand, _ int) string { return []string{"GET", "PUT", "POST", "DELETE"}[r.IntN(4)] },
	} {
		benchmarkSizes(b, "Sort/input="+input, million, generate, slices.Sort, func(w *forkjoin.Worker, s []string) { par.Sort(w, s) })
	}

	benchmarkKeyedReductions(b, "4-keys", 20*million, func(r *rand.Rand, _ int) int { return r.IntN(4) })
	benchmarkKeyedReductions(b, "distinct", million, generateInt)
	benchmarkKeyedReductions(b, "words", million, generateWord)
	benchmarkKeyedReductions(b, "structs", million, func(r *rand.Rand, _ int) keyed { return keyed{r.Int32N(30), r.Int32N(30)} })

	benchmarkSizes(b, "FoldSlice", 20*million, generateInt, func(s []int) {
		counts := new([64]int)
		for _, value := range s {
			counts[value&63]++
		}
		benchSink = counts[0]
	}, func(w *forkjoin.Worker, s []int) {
		benchSink = par.FoldSlice(w, s, func() *[64]int { return new([64]int) },
			func(counts *[64]int, value int) *[64]int { counts[value&63]++; return counts },
			func(x, y *[64]int) *[64]int {
				for i := range x {
					x[i] += y[i]
				}
				return x
			})[0]
	})
	benchmarkSizes(b, "ScanInclusive", 20*million, generateInt, func(s []int) {
		total := 0
		for i, value := range s {
			total += value
			s[i] = total
		}
	}, func(w *forkjoin.Worker, s []int) { par.ScanInclusive(w, s, func(x, y int) int { return x + y }) })
	benchmarkSizes(b, "SumValues", 20*million, generateInt, func(s []int) {
		total := 0
		for _, value := range s {
			total += value
		}
		benchSink = total
	}, func(w *forkjoin.Worker, s []int) { benchSink = par.SumValues(w, s) })
}
