package forkjoin_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fjbench/fjbench/forkjoin"
)

// Each job is submitted as the one before ends, when its worker is about to
// park. Nobody waits through the pool, so only a wake-up can make it run.
func TestNoSubmissionIsLostAroundParking(t *testing.T) {
	runOnEveryPool(t, func(t *testing.T, p *forkjoin.Pool) {
		random, ran := rand.New(rand.NewPCG(1, 2)), make(chan none, 1)
		for range 10_000 {
			if err := forkjoin.Go(context.Background(), p, func(*forkjoin.Worker) { ran <- none{} }); err != nil {
				t.Fatal(err)
			}
			if random.IntN(4) == 0 {
				waitUntil(t, "the job runs", func() bool { return len(ran) > 0 })
			}
			<-ran
		}
	})
}

func TestNoForkIsLostAroundParking(t *testing.T) {
	for _, workers := range poolSizes[1:] {
		random := rand.New(rand.NewPCG(3, 4))
		invoke(t, newPool(t, forkjoin.Config{Workers: workers}), func(w *forkjoin.Worker) {
			for range 3000 {
				ran := make(chan none)
				forkjoin.Fork(w, runAction, func(*forkjoin.Worker) { close(ran) })
				<-ran
				spinFor(w, time.Duration(random.IntN(100))*time.Microsecond)
			}
		})
	}
}

func TestJobReachesAFreeWorkerWhileAnotherSpins(t *testing.T) {
	runAtEverySize(t, func(t *testing.T, workers int) {
		p := newPool(t, forkjoin.Config{Workers: max(workers, 2)})
		var ran atomic.Bool
		waitForJobs(t, submit(p, func(*forkjoin.Worker) {
			submit(p, func(*forkjoin.Worker) { ran.Store(true) })
			for !ran.Load() {
			}
		}))
	})
}

func TestSmallJobPassesALongOne(t *testing.T) {
	longJobs := map[string]func(*forkjoin.Worker){
		"tree": func(w *forkjoin.Worker) { cancellableFib(w, 90) },
		"forks": func(w *forkjoin.Worker) {
			runLeaves(w, w.Workers(), func(w *forkjoin.Worker, _ int) {
				for !w.Cancelled() {
					forkjoin.Fork(w, fib, 5).Join(w)
				}
			})
		},
	}
	runOnEveryPool(t, func(t *testing.T, p *forkjoin.Pool) {
		for name, root := range longJobs {
			long := submit(p, root)
			waitUntil(t, "the pool fills", func() bool { s := p.Stats(); return s.Running == s.Workers && s.WaitingJobs == 0 })
			waitForJobs(t, submit(p, doNothing))
			long.Cancel()
			if _, err := long.Wait(); err != context.Canceled {
				t.Errorf("%s: the long job ended with %v", name, err)
			}
		}
	})
}

func TestPreemptedJobMayHoldALock(t *testing.T) {
	p := newPool(t, forkjoin.Config{Workers: 1})
	var mu sync.Mutex
	var hasSecondJobStarted atomic.Bool
	first := submit(p, func(w *forkjoin.Worker) {
		mu.Lock()
		defer mu.Unlock()
		for !hasSecondJobStarted.Load() {
			fib(w, 10)
		}
	})
	waitForJobs(t, first, submit(p, func(*forkjoin.Worker) {
		hasSecondJobStarted.Store(true)
		mu.Lock()
		defer mu.Unlock()
	}))
}

func TestSubmitKeepsToThePoolsBoundAndHook(t *testing.T) {
	runAtEverySize(t, func(t *testing.T, workers int) {
		var wrapped, running gauge
		p := newPool(t, forkjoin.Config{Workers: workers, WrapWorker: func(work func()) {
			wrapped.increment()
			defer wrapped.decrement()
			work()
		}})
		leaf := func(*forkjoin.Worker) {
			running.increment()
			runtime.Gosched()
			if running.now.Load() > wrapped.now.Load() {
				t.Error("a task ran outside the hook")
			}
			running.decrement()
		}
		var jobs []*forkjoin.Future[none]
		for range 100 {
			jobs = append(jobs, submit(p, func(w *forkjoin.Worker) {
				submit(p, leaf).Join(w)
				runLeaves(w, 20, func(w *forkjoin.Worker, _ int) { leaf(w) })
			}))
		}
		waitForJobs(t, jobs...)
		p.Close()
		if running.peak.Load() > int64(workers) || wrapped.now.Load() != 0 {
			t.Errorf("%d tasks ran at once, and %d hooks outlived Close", running.peak.Load(), wrapped.now.Load())
		}
	})
}

// occupyWorkers occupies every permit of p until the function that it returns is called.
func occupyWorkers(p *forkjoin.Pool) (release func()) {
	gate := make(chan none)
	for range p.Stats().Workers {
		started := make(chan none)
		submit(p, func(*forkjoin.Worker) { close(started); <-gate })
		<-started
	}
	return sync.OnceFunc(func() { close(gate) })
}

func TestBackPressure(t *testing.T) {
	runAtEverySize(t, func(t *testing.T, workers int) {
		p := newPool(t, forkjoin.Config{Workers: workers, MaxWaitingJobs: 2})
		release := occupyWorkers(p)
		defer release()
		first, second := submit(p, doNothing), submit(p, doNothing)

		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if err := forkjoin.Go(ctx, p, doNothing); err != context.DeadlineExceeded {
			t.Errorf("a full queue gave %v", err)
		}
		first.Cancel() // frees its queue slot at once
		third := submit(p, doNothing)

		go p.Close()
		if err := forkjoin.Go(t.Context(), p, doNothing); err != forkjoin.ErrClosed {
			t.Errorf("closing gave a waiting submitter %v", err)
		}
		release()
		waitForJobs(t, second, third)
	})
}

func TestSubmittersRaceWithClose(t *testing.T) {
	runAtEverySize(t, func(t *testing.T, workers int) {
		for round := range 50 {
			p := forkjoin.NewPool(forkjoin.Config{Workers: workers, MaxWaitingJobs: round % 3})
			var served, ran atomic.Int32
			root := func(w *forkjoin.Worker) { fib(w, 6); ran.Add(1) }
			var submitters sync.WaitGroup
			for _, start := range []func() error{
				func() error { return forkjoin.Go(t.Context(), p, root) },
				func() error { _, err := submit(p, root).Wait(); return err },
				func() error { _, err := forkjoin.Invoke(t.Context(), p, runAction, root); return err },
			} {
				submitters.Go(func() {
					err := start()
					for ; err == nil; err = start() {
						served.Add(1)
						runtime.Gosched()
					}
					if !errors.Is(err, forkjoin.ErrClosed) {
						t.Error(err)
					}
				})
			}
			waitUntil(t, "jobs run", func() bool { return ran.Load() >= int32(round) })
			p.Close()
			atClose := ran.Load()
			submitters.Wait()
			if served.Load() != atClose || ran.Load() != atClose {
				t.Fatalf("%d jobs were accepted; %d had run when Close returned, and %d in the end", served.Load(), atClose, ran.Load())
			}
		}
	})
}

func TestBlock(t *testing.T) {
	runAtEverySize(t, func(t *testing.T, workers int) {
		const tasks, spares = 10_000, 256
		var alive gauge
		p := newPool(t, forkjoin.Config{Workers: workers, WrapWorker: func(work func()) {
			alive.increment()
			defer alive.decrement()
			work()
		}})
		gate := make(chan none)
		var inside gauge
		var finished atomic.Int32
		block := func(count int) *forkjoin.Future[none] {
			return submit(p, func(w *forkjoin.Worker) {
				for range count {
					forkjoin.Fork(w, runAction, func(w *forkjoin.Worker) {
						w.Block(func() { inside.increment(); <-gate; inside.decrement() })
						finished.Add(1)
					})
				}
			})
		}

		few := block(spares)
		waitUntil(t, "the first tasks block", func() bool { return inside.now.Load() == spares })
		if got, err := forkjoin.Submit(t.Context(), p, fib, 15).Wait(); got != 610 {
			t.Errorf("computing beside blocked tasks gave %d, %v", got, err)
		}
		many := block(tasks - spares)
		waitUntil(t, "the cap is reached", func() bool { return inside.now.Load() == int64(spares+workers) })
		if got := p.Stats(); got.Blocked != spares || got.Running != workers {
			t.Errorf("at the cap: %+v", got)
		}
		close(gate)
		waitForJobs(t, few, many)
		if finished.Load() != tasks || inside.peak.Load() > int64(spares+workers) {
			t.Errorf("%d tasks finished, and %d were blocked at once", finished.Load(), inside.peak.Load())
		}
		waitUntil(t, "spare workers retire", func() bool { return alive.now.Load() <= int64(workers) })
	})
}

func TestLockHeldAcrossAFuture(t *testing.T) {
	runOnEveryPool(t, func(t *testing.T, p *forkjoin.Pool) {
		var mu sync.Mutex
		var jobs []*forkjoin.Future[none]
		release := occupyWorkers(p)
		for range 20 {
			jobs = append(jobs, submit(p, func(w *forkjoin.Worker) {
				mu.Lock()
				defer mu.Unlock()
				submit(p, doNothing).Join(w)
			}))
		}
		release()
		waitForJobs(t, jobs...)
	})
}

func TestJoinInsideBlockReleasesOnePermit(t *testing.T) {
	p, other := newPool(t, forkjoin.Config{Workers: 1}), newPool(t, forkjoin.Config{Workers: 1})
	release := occupyWorkers(other)
	awaited := submit(other, doNothing)
	job := submit(p, func(w *forkjoin.Worker) { w.Block(func() { awaited.Join(w) }) })
	// A worker that searches for tasks may hold the permit for a moment. A second
	// release would leave the count at -1.
	waitUntil(t, "the task parks with no permit held", func() bool { stats := p.Stats(); return stats.Parks > 0 && stats.Running == 0 })
	release()
	waitForJobs(t, job)
}

func TestCloseDuringTimeSlicing(t *testing.T) {
	p := forkjoin.NewPool(forkjoin.Config{Workers: 1})
	var second *forkjoin.Future[none]
	submitted := make(chan none)
	first := submit(p, func(w *forkjoin.Worker) {
		// The unjoined task is pushed above the frame, which stays in the deque as a stale entry.
		forkjoin.Do(w, func(w *forkjoin.Worker) {
			forkjoin.Fork(w, runAction, func(w *forkjoin.Worker) {
				spinFor(w, 6*time.Millisecond) // makes this a long job
				second = submit(p, doNothing)
				close(submitted)
			})
		}, doNothing)
	})
	<-submitted
	p.Close()
	waitForJobs(t, first, second)
}
