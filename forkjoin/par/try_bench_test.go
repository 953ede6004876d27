package par_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/sourcegraph/conc/iter"
	"golang.org/x/sync/errgroup"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/forkjoin/par"
)

// iterateMultiplication takes about 1 ns per iteration.
//
//go:noinline
func iterateMultiplication(x, iterationCount int) int {
	for range iterationCount {
		x = x*1664525 + 1013904223
	}
	return x
}

// reportTimeRatios alternates ours with each reference, and reports the
// reference's time as a multiple of ours.
func reportTimeRatios(b *testing.B, ours func(), references map[string]func()) {
	totals := map[string]time.Duration{}
	measure := func(name string, run func()) {
		start := time.Now()
		run()
		totals[name] += time.Since(start)
	}
	for b.Loop() {
		for name, run := range references {
			measure(name, run)
			measure("", ours)
		}
	}
	oursTotal := float64(totals[""]) / float64(len(references))
	b.ReportMetric(oursTotal/float64(b.N), "ns/op")
	for name := range references {
		b.ReportMetric(float64(totals[name])/oursTotal, name+"/ours")
	}
}

func BenchmarkFallibleLoops(b *testing.B) {
	for _, size := range []struct{ length, iterationCount int }{{50_000, 100}, {40, 1_000_000}} {
		s := makeIndexSlice(size.length)
		compute := func(x int) (int, error) { return iterateMultiplication(x, size.iterationCount), nil }
		runErrgroup := func(f func(i int) error) {
			var group errgroup.Group
			group.SetLimit(runtime.GOMAXPROCS(0))
			for i := range s {
				group.Go(func() error { return f(i) })
			}
			group.Wait()
		}
		b.Run(fmt.Sprintf("call=TryForEach/element-ns=%d", size.iterationCount), func(b *testing.B) {
			reportTimeRatios(b, func() {
				par.TryForEach(nil, s, func(_ *forkjoin.Worker, x int) error { _, err := compute(x); return err })
			}, map[string]func(){
				"errgroup": func() { runErrgroup(func(i int) error { _, err := compute(s[i]); return err }) },
				"conc":     func() { iter.ForEach(s, func(x *int) { compute(*x) }) },
				"serial": func() {
					for _, x := range s {
						compute(x)
					}
				},
			})
		})
		b.Run(fmt.Sprintf("call=TryMap/element-ns=%d", size.iterationCount), func(b *testing.B) {
			reportTimeRatios(b, func() {
				par.TryMap(nil, s, func(_ *forkjoin.Worker, x int) (int, error) { return compute(x) })
			}, map[string]func(){
				"errgroup": func() {
					results := make([]int, len(s))
					runErrgroup(func(i int) (err error) { results[i], err = compute(s[i]); return err })
				},
				"conc": func() { iter.MapErr(s, func(x *int) (int, error) { return compute(*x) }) },
			})
		})
	}
}

// BenchmarkSkewedMap maps 60,000 cheap elements, of which slowCount adjacent
// ones take 100 µs each.
func BenchmarkSkewedMap(b *testing.B) {
	s := makeIndexSlice(60_000)
	for _, slowCount := range []int{0, 80} {
		f := func(i int) int {
			if 30_010 <= i && i < 30_010+slowCount {
				return iterateMultiplication(i, 100_000)
			}
			return i
		}
		b.Run(fmt.Sprintf("slow=%d", slowCount), func(b *testing.B) {
			reportTimeRatios(b, func() { par.Map(nil, s, f) }, map[string]func(){"serial": func() {
				results := make([]int, len(s))
				for i, element := range s {
					results[i] = f(element)
				}
			}})
		})
	}
}
