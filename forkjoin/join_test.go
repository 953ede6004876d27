package forkjoin_test

import (
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/schedulerhook"
)

func TestEachLeafRunsOnce(t *testing.T) {
	runOnEveryPool(t, func(t *testing.T, p *forkjoin.Pool) {
		runs := make([]int, 50_000)
		invoke(t, p, func(w *forkjoin.Worker) {
			runLeaves(w, len(runs), func(_ *forkjoin.Worker, i int) { runs[i]++ })
		})
		if slices.Min(runs) != 1 || slices.Max(runs) != 1 {
			t.Errorf("leaves ran from %d to %d times", slices.Min(runs), slices.Max(runs))
		}
	})
}

func TestJoinAllocatesNothing(t *testing.T) {
	p := newPool(t, forkjoin.Config{Workers: 1})
	for _, eager := range []bool{false, true} {
		forkjoin.Invoke(schedulerhook.With(t.Context(), schedulerhook.Options{Eager: eager}), p, runAction, func(w *forkjoin.Worker) {
			if allocs := testing.AllocsPerRun(10, func() { fib(w, 15) }); allocs != 0 {
				t.Errorf("eager=%v: %v allocations", eager, allocs)
			}
		})
	}
}

// Half of Join's speed hangs on this, and a new compiler could undo it silently.
func TestJoinIsInlined(t *testing.T) {
	if testing.CoverMode() != "" {
		t.Skip("coverage counters change what is inlined")
	}
	stack := make([]uintptr, 32)
	invoke(t, newPool(t, forkjoin.Config{Workers: 1}), func(w *forkjoin.Worker) {
		forkjoin.Join(w, func(*forkjoin.Worker, int) int { return runtime.Callers(0, stack) }, 0, 0)
	})
	found := 0
	frames := runtime.CallersFrames(stack)
	for frame, more := frames.Next(); more; frame, more = frames.Next() {
		if strings.HasSuffix(frame.File, "/join.go") && !strings.Contains(frame.Function, "forkjoin.join") {
			found++
			if frame.Func != nil {
				t.Errorf("%s has a frame of its own", frame.Function)
			}
		}
	}
	if found == 0 {
		t.Error("Join is not in the stack")
	}
}

func TestEagerQueuesEveryFork(t *testing.T) {
	runOnEveryPool(t, func(t *testing.T, p *forkjoin.Pool) {
		forkjoin.Invoke(schedulerhook.With(t.Context(), schedulerhook.Options{Eager: true}), p, fib, 18)
		if got, expected := p.Stats().QueuedForks, uint64(plainFib(19)-1); got != expected {
			t.Errorf("%d queued forks, expected %d", got, expected)
		}
	})
}

func TestMillionForksBeforeAnyJoin(t *testing.T) {
	forkCount := 1_000_000
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		forkCount /= 20 // make test also runs this package without the race detector
	}
	runOnEveryPool(t, func(t *testing.T, p *forkjoin.Pool) {
		invoke(t, p, func(w *forkjoin.Worker) {
			tasks := make([]*forkjoin.Task[int], forkCount)
			for i := range tasks {
				tasks[i] = forkjoin.Fork(w, func(_ *forkjoin.Worker, i int) int { return i }, i)
			}
			for i, task := range tasks {
				if got := task.Join(w); got != i {
					t.Errorf("task %d returned %d", i, got)
					return
				}
			}
		})
	})
}

func TestDeepChains(t *testing.T) {
	const depth = 100_000
	var forked func(*forkjoin.Worker, int) int
	forked = func(w *forkjoin.Worker, n int) int {
		if n == 0 {
			return 0
		}
		return 1 + forkjoin.Fork(w, forked, n-1).Join(w)
	}
	runOnEveryPool(t, func(t *testing.T, p *forkjoin.Pool) {
		bottoms := 0
		invoke(t, p, func(w *forkjoin.Worker) { runChain(w, depth, func(*forkjoin.Worker) { bottoms++ }) })
		if got, err := forkjoin.Invoke(t.Context(), p, forked, depth); got != depth || err != nil || bottoms != 1 {
			t.Errorf("Fork chain: %d, %v; the Join chain reached its bottom %d times", got, err, bottoms)
		}
	})
}

func TestUnjoinedForksEndBeforeTheirJob(t *testing.T) {
	runOnEveryPool(t, func(t *testing.T, p *forkjoin.Pool) {
		var ran atomic.Int32
		forkWithoutJoin := func(w *forkjoin.Worker) {
			for range 10 {
				forkjoin.Fork(w, runAction, func(*forkjoin.Worker) { ran.Add(1) })
			}
		}
		root := func(w *forkjoin.Worker) {
			runLeaves(w, 100, func(w *forkjoin.Worker, _ int) { stealRight(w, forkWithoutJoin, forkWithoutJoin) })
		}
		invoke(t, p, root)
		waitForJobs(t, submit(p, root))
		if ran.Load() != 4000 {
			t.Errorf("%d of 4000 tasks had run", ran.Load())
		}
	})
}

func TestManyTasksJoinOne(t *testing.T) {
	runOnEveryPool(t, func(t *testing.T, p *forkjoin.Pool) {
		const joiners = 50
		var arrived sync.WaitGroup
		arrived.Add(joiners)
		var sum atomic.Int64
		invoke(t, p, func(w *forkjoin.Worker) {
			shared := forkjoin.Fork(w, func(w *forkjoin.Worker, n int) int { w.Block(arrived.Wait); return n }, 3)
			for range joiners {
				forkjoin.Fork(w, runAction, func(w *forkjoin.Worker) {
					arrived.Done()
					sum.Add(int64(shared.Join(w)))
				})
			}
		})
		if sum.Load() != 3*joiners {
			t.Errorf("the sum is %d", sum.Load())
		}
	})
}

func TestMutexHeldAcrossInnerJoins(t *testing.T) {
	runOnEveryPool(t, func(t *testing.T, p *forkjoin.Pool) {
		var mu sync.Mutex
		total := 0
		locked := func(w *forkjoin.Worker) {
			mu.Lock()
			defer mu.Unlock()
			total += fib(w, 16)
		}
		invoke(t, p, func(w *forkjoin.Worker) { runLeaves(w, 100, func(w *forkjoin.Worker, _ int) { locked(w) }) })
		var jobs []*forkjoin.Future[none]
		for range 100 {
			jobs = append(jobs, submit(p, locked))
		}
		waitForJobs(t, jobs...)
		if total != 200*987 {
			t.Errorf("the total is %d", total)
		}
	})
}

func getStackDepth() int { return runtime.Callers(0, make([]uintptr, 1000)) }

func TestStackFollowsTheDepthOfTheTree(t *testing.T) {
	runOnEveryPool(t, func(t *testing.T, p *forkjoin.Pool) {
		const levels = 12
		depths := make([]int, 1<<levels)
		invoke(t, p, func(w *forkjoin.Worker) {
			runLeaves(w, len(depths), func(_ *forkjoin.Worker, i int) {
				runtime.Gosched() // invites steals
				depths[i] = getStackDepth()
			})
		})
		if deepest := slices.Max(depths); deepest > 20+10*levels {
			t.Errorf("%d frames for a tree of %d levels", deepest, levels)
		}
	})
}

func TestJoinReturnsWhileAnUnrelatedTaskIsBlocked(t *testing.T) {
	runOnEveryPool(t, func(t *testing.T, p *forkjoin.Pool) {
		gate := make(chan none)
		blocked := func(w *forkjoin.Worker) { w.Block(func() { <-gate }) }
		var other *forkjoin.Future[none]
		invoke(t, p, func(w *forkjoin.Worker) {
			waiting := make(chan none)
			stealRight(w, func(w *forkjoin.Worker) {
				// The joiner must run neither, since it would never return.
				forkjoin.Fork(w, runAction, blocked)
				other = submit(p, blocked)
				close(waiting)
			}, func(w *forkjoin.Worker) {
				w.Block(func() {
					<-waiting
					waitUntil(t, "both block", func() bool { return p.Stats().Blocked == 3 })
				})
			})
			close(gate)
		})
		waitForJobs(t, other)
	})
}

func TestParkedJoinerIsNotLost(t *testing.T) {
	runAtEverySize(t, func(t *testing.T, workers int) {
		p := newPool(t, forkjoin.Config{Workers: workers})
		var overlap sync.WaitGroup
		overlap.Add(workers)
		invoke(t, p, func(w *forkjoin.Worker) {
			parks := make(chan uint64, 1)
			stealRight(w, func(*forkjoin.Worker) { parks <- p.Stats().Parks }, func(w *forkjoin.Worker) {
				w.Block(func() {
					before := <-parks
					waitUntil(t, "the joiner parks", func() bool { s := p.Stats(); return s.Parks > before && s.Running == 0 })
				})
				// These return only if all of the pool's size run at once.
				runLeaves(w, workers, func(*forkjoin.Worker, int) { overlap.Done(); overlap.Wait() })
			})
		})
	})
}

func TestWorkersBoundsAJob(t *testing.T) {
	runAtEverySize(t, func(t *testing.T, workers int) {
		p := newPool(t, forkjoin.Config{Workers: workers})
		var callers sync.WaitGroup
		for range 3 {
			callers.Go(func() {
				var running gauge
				invoke(t, p, func(w *forkjoin.Worker) {
					runLeaves(w, 2000, func(*forkjoin.Worker, int) { running.increment(); runtime.Gosched(); running.decrement() })
				})
				if peak := running.peak.Load(); peak > int64(workers) {
					t.Errorf("%d goroutines ran one job at once", peak)
				}
			})
		}
		callers.Wait()
	})
}

func TestInvokeInsideATask(t *testing.T) {
	runAtEverySize(t, func(t *testing.T, workers int) {
		a, b := newPool(t, forkjoin.Config{Workers: workers}), newPool(t, forkjoin.Config{Workers: workers})
		for _, route := range [][]*forkjoin.Pool{{a, a, a}, {a, b, a}} {
			var leaves atomic.Int32
			var level func(int) func(*forkjoin.Worker)
			level = func(i int) func(*forkjoin.Worker) {
				return func(w *forkjoin.Worker) {
					runLeaves(w, 8, func(*forkjoin.Worker, int) {
						if i == len(route) {
							leaves.Add(1)
						} else {
							invoke(t, route[i], level(i+1))
						}
					})
				}
			}
			waitForJobs(t, submit(route[0], level(1)))
			if leaves.Load() != 512 {
				t.Errorf("%d of 512 leaves ran", leaves.Load())
			}
		}
	})
}

func TestNestedJobThatWaitsReleasesItsPermit(t *testing.T) {
	runAtEverySize(t, func(t *testing.T, workers int) {
		a, b := newPool(t, forkjoin.Config{Workers: workers}), newPool(t, forkjoin.Config{Workers: workers})
		for _, inner := range []*forkjoin.Pool{a, b} {
			var all sync.WaitGroup
			all.Add(workers)
			var jobs []*forkjoin.Future[none]
			for range workers {
				jobs = append(jobs, submit(a, func(*forkjoin.Worker) {
					all.Done()
					all.Wait() // every permit is now held
					invoke(t, inner, func(w *forkjoin.Worker) {
						stealRight(w, doNothing, doNothing)
						submit(a, doNothing).Join(w)
					})
				}))
			}
			waitForJobs(t, jobs...)
		}
	})
}

func TestNilWorkerIsAcceptedEverywhere(t *testing.T) {
	var w *forkjoin.Worker
	if got := forkjoin.Fork(w, fib, 10).Join(w); got != 55 {
		t.Errorf("Fork gave %d", got)
	}
	var ran atomic.Int32
	count := func(*forkjoin.Worker) { ran.Add(1) }
	w.Block(func() { count(w) })
	forkjoin.Do(w)
	forkjoin.InScope(w, func(_ *forkjoin.Worker, s *forkjoin.Scope) {
		s.Spawn(w, func(inner *forkjoin.Worker) { s.Spawn(inner, count) })
	})
	invoke(t, nil, func(inner *forkjoin.Worker) {
		task := forkjoin.Fork(inner, runAction, count)
		inner.Block(func() { task.Join(w) })
		if ran.Load() != 3 {
			t.Errorf("%d of 3 calls were made", ran.Load())
		}
	})
	if w.Cancelled() || w.Context().Err() != nil || w.Workers() < 1 {
		t.Error("a nil Worker should be an uncancelled caller of the common pool")
	}
}
