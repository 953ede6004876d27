package forkjoin_test

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/schedulerhook"
)

func plainFib(n int) int {
	if n < 2 {
		return n
	}
	return plainFib(n-1) + plainFib(n-2)
}

func BenchmarkFib(b *testing.B) {
	const n = 35
	forks := float64(plainFib(n+1) - 1)
	b.Run("strategy=sequential", func(b *testing.B) {
		for b.Loop() {
			plainFib(n)
		}
	})
	for _, strategy := range []string{"forkjoin", "eager"} {
		for _, workers := range []int{1, 2} {
			b.Run(fmt.Sprintf("strategy=%s/workers=%d", strategy, workers), func(b *testing.B) {
				p := newPool(b, forkjoin.Config{Workers: workers})
				ctx := schedulerhook.With(b.Context(), schedulerhook.Options{Eager: strategy == "eager"})
				b.ReportAllocs()
				for b.Loop() {
					forkjoin.Invoke(ctx, p, fib, n)
				}
				stats := p.Stats()
				b.ReportMetric(100*float64(stats.QueuedForks)/float64(b.N)/forks, "%queued")
				b.ReportMetric(float64(stats.Steals)/float64(b.N), "steals/op")
			})
		}
	}
}

func spinFor(_ *forkjoin.Worker, d time.Duration) struct{} {
	for start := time.Now(); time.Since(start) < d; {
	}
	return struct{}{}
}

func leaves(w *forkjoin.Worker, count int) struct{} {
	if count == 1 {
		return spinFor(w, 5*time.Millisecond)
	}
	forkjoin.Join(w, leaves, count/2, count-count/2)
	return struct{}{}
}

// BenchmarkCoarse shows what skipping forks costs where forks are few. It
// reports the time on two workers as a multiple of the ideal.
func BenchmarkCoarse(b *testing.B) {
	const long = 100 * time.Millisecond
	pair := func(w *forkjoin.Worker) { forkjoin.Join(w, spinFor, long, long) }
	burst := func(w *forkjoin.Worker) { fib(w, 18) }
	shapes := []struct {
		name  string
		ideal time.Duration
		root  func(*forkjoin.Worker)
	}{
		{"pair", long, pair},
		{"64-leaves", 160 * time.Millisecond, func(w *forkjoin.Worker) { leaves(w, 64) }},
		{"chain", long, func(w *forkjoin.Worker) { runChain(w, 50, pair) }},
		{"burst-then-chain", long, func(w *forkjoin.Worker) { burst(w); runChain(w, 50, pair) }},
		{"burst-at-bottom", long, func(w *forkjoin.Worker) {
			runChain(w, 50, func(w *forkjoin.Worker) { burst(w); pair(w) })
		}},
		{"burst-beside-pair", long, func(w *forkjoin.Worker) {
			runChain(w, 50, func(w *forkjoin.Worker) { forkjoin.Do(w, burst, pair) })
		}},
	}
	for _, shape := range shapes {
		for _, state := range []string{"cold", "warm"} {
			b.Run(fmt.Sprintf("shape=%s/pool=%s", shape.name, state), func(b *testing.B) {
				var worst time.Duration
				for b.Loop() {
					p := forkjoin.NewPool(forkjoin.Config{Workers: 2})
					if state == "warm" {
						forkjoin.Invoke(b.Context(), p, fib, 25)
					}
					start := time.Now()
					invoke(b, p, shape.root)
					worst = max(worst, time.Since(start))
					p.Close()
				}
				b.ReportMetric(float64(worst)/float64(shape.ideal), "worst/ideal")
			})
		}
	}
}

func BenchmarkEmptyInvoke(b *testing.B) {
	p := newPool(b, forkjoin.Config{})
	b.ReportAllocs()
	for b.Loop() {
		forkjoin.Invoke(context.Background(), p, fib, 0)
	}
}

func BenchmarkEmptySubmit(b *testing.B) {
	p := newPool(b, forkjoin.Config{})
	b.ReportAllocs()
	for b.Loop() {
		forkjoin.Submit(context.Background(), p, fib, 0).Wait()
	}
}

func BenchmarkForkThenJoin(b *testing.B) {
	b.ReportAllocs()
	invoke(b, newPool(b, forkjoin.Config{Workers: 1}), func(w *forkjoin.Worker) {
		for b.Loop() {
			forkjoin.Fork(w, fib, 0).Join(w)
		}
	})
}

func BenchmarkSpawn(b *testing.B) {
	b.ReportAllocs()
	invoke(b, newPool(b, forkjoin.Config{Workers: 1}), func(w *forkjoin.Worker) {
		forkjoin.InScope(w, func(w *forkjoin.Worker, s *forkjoin.Scope) {
			var link func(*forkjoin.Worker)
			link = func(w *forkjoin.Worker) {
				if b.Loop() {
					s.Spawn(w, link)
				}
			}
			link(w)
		})
	})
}

// BenchmarkWake times a fork on a pool whose other worker is parked, up to the
// moment when that worker starts the task.
func BenchmarkWake(b *testing.B) {
	p := newPool(b, forkjoin.Config{Workers: 2})
	var delays []time.Duration
	for b.Loop() {
		time.Sleep(time.Millisecond)
		var stolen atomic.Bool
		start := time.Now()
		invoke(b, p, func(w *forkjoin.Worker) {
			forkjoin.Do(w, func(*forkjoin.Worker) {
				for !stolen.Load() {
				}
				delays = append(delays, time.Since(start))
			}, func(*forkjoin.Worker) { stolen.Store(true) })
		})
	}
	reportDelays(b, delays)
}

func reportDelays(b *testing.B, delays []time.Duration) {
	slices.Sort(delays)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(delays[len(delays)/2]), "median-ns")
	b.ReportMetric(float64(delays[len(delays)-1]), "worst-ns")
}

func BenchmarkSmallJobBehindLongOne(b *testing.B) {
	for _, workers := range poolSizes {
		b.Run(fmt.Sprintf("workers=%d", workers), func(b *testing.B) {
			p := newPool(b, forkjoin.Config{Workers: workers})
			long := forkjoin.Submit(b.Context(), p, cancellableFib, 90)
			defer long.Cancel()
			var delays []time.Duration
			for b.Loop() {
				time.Sleep(10 * time.Millisecond)
				start := time.Now()
				forkjoin.Submit(b.Context(), p, fib, 10).Wait()
				delays = append(delays, time.Since(start))
			}
			reportDelays(b, delays)
		})
	}
}

func BenchmarkCancel(b *testing.B) {
	p := newPool(b, forkjoin.Config{Workers: 2})
	var delays []time.Duration
	for b.Loop() {
		ctx, cancel := context.WithCancel(b.Context())
		cancelled := make(chan time.Time, 1)
		time.AfterFunc(5*time.Millisecond, func() {
			cancelled <- time.Now()
			cancel()
		})
		forkjoin.Invoke(ctx, p, cancellableFib, 60)
		delays = append(delays, time.Since(<-cancelled))
	}
	reportDelays(b, delays)
}
