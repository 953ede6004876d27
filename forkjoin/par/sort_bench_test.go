package par_test

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/forkjoin/par"
)

// BenchmarkSort reports the speedup of Sort over slices.Sort.
func BenchmarkSort(b *testing.B) {
	upToMillion := []int{10, 13, 17, 25, 33, 100, 1000, 10_000, 100_000, 1_000_000}
	random := sortShapes[:1]
	versusSlicesSort(b, asNumber[int32], sortShapes, append(upToMillion, 20_000_000, 100_000_000)...)
	versusSlicesSort(b, asNumber[float64], sortShapes, upToMillion...)
	versusSlicesSort(b, asString[string], sortShapes, upToMillion...)
	versusSlicesSort(b, asNumber[float64], random, 20_000_000)
	versusSlicesSort(b, asNumber[int64], random, append(upToMillion, 20_000_000)...)
	versusSlicesSort(b, asNumber[int], random, 1_000_000, 20_000_000)
	versusSlicesSort(b, asNumber[uint64], random, 1_000_000)
	versusSlicesSort(b, asNumber[float32], random, 1_000_000)
	versusSlicesSort(b, asNumber[int16], random, upToMillion...)
	versusSlicesSort(b, asNumber[uint8], random, upToMillion...)
}

func versusSlicesSort[E cmp.Ordered](b *testing.B, convert func(int64) E, shapes []sortShape, sizes ...int) {
	for _, shape := range shapes {
		for _, n := range sizes {
			b.Run(fmt.Sprintf("type=%T/input=%s/size=%d", convert(0), shape.name, n), func(b *testing.B) {
				// Many short inputs, or the branch predictor would learn the one.
				copies := max(1, 100_000/n)
				input := shaped(shape, n, copies, convert)
				all := make([]E, len(input))
				var rest []E
				next := func() (s []E) {
					s, rest = rest[:n], rest[n:]
					return s
				}
				compareWithSerial(b, copies, func() { rest = all[:copy(all, input)] },
					func() { slices.Sort(next()) },
					func() { par.Sort(nil, next()) })
			})
		}
	}
}

// BenchmarkMax reports the speedup of Max over slices.Max, from inside a job.
func BenchmarkMax(b *testing.B) {
	for _, n := range []int{10, 100, 10_000, 500_000, 100_000_000} {
		b.Run(fmt.Sprintf("size=%d", n), func(b *testing.B) {
			s := shaped(sortShapes[0], n, 1, asNumber[int32])
			var expected, got int32
			onPool(b, runtime.GOMAXPROCS(0), func(w *forkjoin.Worker) {
				compareWithSerial(b, min(100_000, 500_000_000/n), func() {},
					func() { expected = slices.Max(s) },
					func() { got = par.Max(w, s) })
			})
			if got != expected {
				b.Errorf("Max = %d, expected %d", got, expected)
			}
		})
	}
}
