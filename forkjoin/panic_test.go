package forkjoin_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"weak"

	"github.com/fjbench/fjbench/forkjoin"
)

func panicTask(*forkjoin.Worker) { panic("first") }

// faultShapes are jobs in which fault ends a task while sibling runs.
var faultShapes = map[string]func(w *forkjoin.Worker, fault, sibling func(*forkjoin.Worker)){
	"left":  func(w *forkjoin.Worker, fault, sibling func(*forkjoin.Worker)) { stealRight(w, fault, sibling) },
	"right": func(w *forkjoin.Worker, fault, sibling func(*forkjoin.Worker)) { stealRight(w, sibling, fault) },
	"both": func(w *forkjoin.Worker, fault, sibling func(*forkjoin.Worker)) {
		stealRight(w, fault, func(w *forkjoin.Worker) { sibling(w); panic("second") })
	},
	"child never joined": func(w *forkjoin.Worker, fault, sibling func(*forkjoin.Worker)) {
		forkjoin.Fork(w, runAction, fault)
		sibling(w)
	},
	"joined child": func(w *forkjoin.Worker, fault, sibling func(*forkjoin.Worker)) {
		forkjoin.Fork(w, runAction, sibling)
		forkjoin.Fork(w, runAction, fault).Join(w)
		panic("unreachable")
	},
	"parent of a running child": func(w *forkjoin.Worker, fault, sibling func(*forkjoin.Worker)) {
		forkjoin.Fork(w, runAction, sibling)
		fault(w)
	},
	"in a scope": func(w *forkjoin.Worker, fault, sibling func(*forkjoin.Worker)) {
		forkjoin.InScope(w, func(w *forkjoin.Worker, s *forkjoin.Scope) {
			s.Spawn(w, fault)
			s.Spawn(w, sibling)
		})
	},
}

// runFault runs a shape through start, and checks what every way of failing promises.
func runFault(t *testing.T, p *forkjoin.Pool, name string, fault func(*forkjoin.Worker), start func(root func(*forkjoin.Worker))) {
	var siblingEnded atomic.Bool
	start(func(w *forkjoin.Worker) {
		faultShapes[name](w, fault, func(w *forkjoin.Worker) {
			done := w.Context().Done()
			w.Block(func() { <-done })
			runtime.Gosched()
			siblingEnded.Store(w.Cancelled())
		})
	})
	if !siblingEnded.Load() {
		t.Errorf("%s: the job ended before a running task had seen Cancelled and ended", name)
	}
	occupyWorkers(p)() // returns only if every permit can still be used
}

func TestPanicFailsItsJob(t *testing.T) {
	runOnEveryPool(t, func(t *testing.T, p *forkjoin.Pool) {
		for name := range faultShapes {
			check := func(outcome any) {
				failure, _ := outcome.(*forkjoin.PanicError)
				if failure == nil || failure.Value != "first" || !strings.Contains(string(failure.Stack), "panicTask") {
					t.Errorf("%s: got %v", name, outcome)
				}
			}
			runFault(t, p, name, panicTask, func(root func(*forkjoin.Worker)) {
				check(capturePanic(func() { invoke(t, p, root) }))
			})
			runFault(t, p, name, panicTask, func(root func(*forkjoin.Worker)) {
				_, err := submit(p, root).Wait()
				check(err)
			})
		}
	})
}

func TestGoexitHangsNothing(t *testing.T) {
	exit := func(*forkjoin.Worker) { runtime.Goexit() }
	runOnEveryPool(t, func(t *testing.T, p *forkjoin.Pool) {
		for name := range faultShapes {
			runFault(t, p, name, exit, func(root func(*forkjoin.Worker)) {
				var caller sync.WaitGroup
				caller.Go(func() { // exits too, if the task ran on it
					if err, _ := capturePanic(func() { invoke(t, p, root) }).(error); !errors.Is(err, forkjoin.ErrGoexit) {
						t.Errorf("%s: Invoke raised %v", name, err)
					}
				})
				caller.Wait()
			})
			runFault(t, p, name, exit, func(root func(*forkjoin.Worker)) {
				if _, err := submit(p, root).Wait(); !errors.Is(err, forkjoin.ErrGoexit) {
					t.Errorf("%s: Wait returned %v", name, err)
				}
			})
		}
	})
}

func TestPanicSkipsUnstartedHalvesOfADeepChain(t *testing.T) {
	p := newPool(t, forkjoin.Config{Workers: 1})
	outcome := capturePanic(func() {
		invoke(t, p, func(w *forkjoin.Worker) {
			forkjoin.Do(w,
				func(w *forkjoin.Worker) { runChain(w, 20_000, panicTask) },
				func(*forkjoin.Worker) { t.Error("the unstarted half ran") })
		})
	})
	if failure, _ := outcome.(*forkjoin.PanicError); failure == nil || failure.Value != "first" {
		t.Errorf("got %v", outcome)
	}
}

func TestTaskMayRecoverItsOwnPanic(t *testing.T) {
	runOnEveryPool(t, func(t *testing.T, p *forkjoin.Pool) {
		survive := func(w *forkjoin.Worker) { capturePanic(func() { w.Block(func() { panicTask(w) }) }) }
		invoke(t, p, func(w *forkjoin.Worker) { stealRight(w, survive, survive) })
		if blocked := p.Stats().Blocked; blocked != 0 {
			t.Errorf("%d permits are still released", blocked)
		}
	})
}

func TestPanicOfADroppedFutureReachesTheHandler(t *testing.T) {
	values := make(chan any, 2)
	p := newPool(t, forkjoin.Config{OnPanic: func(err *forkjoin.PanicError) { values <- err.Value }})
	awaited := submit(p, func(*forkjoin.Worker) { panic("awaited") })
	submit(p, panicTask)
	p.Close()
	awaited.Wait()
	waitUntil(t, "the handler is called", func() bool { runtime.GC(); return len(values) > 0 })
	if value := <-values; value != "first" || len(values) > 0 {
		t.Errorf("the handler got %v and %d more", value, len(values))
	}
}

func TestCrashes(t *testing.T) {
	const variable = "FORKJOIN_TEST_CRASH"
	crashes := map[string]forkjoin.Config{
		"panic in a task: first":                {},
		"must call its argument exactly once, ": {WrapWorker: func(func()) {}},
	}
	if message := os.Getenv(variable); message != "" {
		forkjoin.Go(context.Background(), forkjoin.NewPool(crashes[message]), panicTask)
		select {}
	}
	for message := range crashes {
		child := exec.Command(os.Args[0], "-test.run=^TestCrashes$", "-test.timeout=1m")
		child.Env = append(os.Environ(), variable+"="+message)
		if output, err := child.CombinedOutput(); err == nil || !strings.Contains(string(output), message) {
			t.Errorf("expected a crash with %q; got %v\n%s", message, err, output)
		}
	}
}

func TestMisuseStatesTheRule(t *testing.T) {
	p := newPool(t, forkjoin.Config{Workers: 1})
	var stale *forkjoin.Worker
	var task *forkjoin.Task[int]
	var scope *forkjoin.Scope
	invoke(t, newPool(t, forkjoin.Config{Workers: 1}), func(w *forkjoin.Worker) {
		stale, task = w, forkjoin.Fork(w, fib, 1)
		forkjoin.InScope(w, func(_ *forkjoin.Worker, s *forkjoin.Scope) { scope = s })
	})
	for rule, misuse := range map[string]func(){
		"Config.Workers is -1; it must":         func() { forkjoin.NewPool(forkjoin.Config{Workers: -1}) },
		"Config.Workers is 1000000; it must":    func() { forkjoin.NewPool(forkjoin.Config{Workers: 1e6}) },
		"Config.MaxSpareWorkers is -1; it must": func() { forkjoin.NewPool(forkjoin.Config{MaxSpareWorkers: -1}) },
		"Config.MaxWaitingJobs is -1; it must":  func() { forkjoin.NewPool(forkjoin.Config{MaxWaitingJobs: -1}) },
		"must come from NewPool":                func() { submit(new(forkjoin.Pool), doNothing) },
		"common pool cannot be closed":          (*forkjoin.Pool)(nil).Close,
		"context must not be nil":               func() { var ctx context.Context; forkjoin.Invoke(ctx, p, fib, 1) },
		"valid only in the call":                func() { fib(stale, 5) },
		"only within the job that forked it":    func() { invoke(t, p, func(w *forkjoin.Worker) { task.Join(w) }) },
		"one of them cannot call it": func() {
			invoke(t, p, func(*forkjoin.Worker) { forkjoin.Do(nil, func(*forkjoin.Worker) { p.Close() }) })
		},
		"no job to return the error": func() { forkjoin.Do(nil, func(w *forkjoin.Worker) { w.FailJob(errInjected) }) },
		"a goroutine that the job did not start": func() {
			invoke(t, p, func(w *forkjoin.Worker) {
				outcome := make(chan any)
				go func() { outcome <- capturePanic(func() { forkjoin.Fork(w, fib, 1) }) }()
				panic(<-outcome)
			})
		},
		"before its scope ends": func() { scope.Spawn(nil, doNothing) },
		"cannot wait for its own Future": func() {
			self := make(chan *forkjoin.Future[none], 1)
			future := submit(p, func(w *forkjoin.Worker) { (<-self).Join(w) })
			self <- future
			_, err := future.Wait()
			panic(err)
		},
	} {
		if got := fmt.Sprint(capturePanic(misuse)); !strings.Contains(got, rule) {
			t.Errorf("expected a panic with %q; got %s", rule, got)
		}
	}
}

func TestOpenPoolKeepsNoFinishedTasksData(t *testing.T) {
	type data = [64]byte
	runOnEveryPool(t, func(t *testing.T, p *forkjoin.Pool) {
		var made sync.Map
		track := func() *data {
			d := new(data)
			made.Store(weak.Make(d), nil)
			return d
		}
		replace := func(*forkjoin.Worker, *data) *data { return track() }
		busy := func(w *forkjoin.Worker, _ *data) *data {
			forkjoin.Join(w, replace, track(), track())
			stolen, arg := make(chan none), track()
			forkjoin.Join(w, func(w *forkjoin.Worker, d *data) *data {
				if d == arg {
					close(stolen)
				}
				w.Block(func() { <-stolen })
				return track()
			}, track(), arg)
			for range 300 { // enough to grow the deque
				forkjoin.Fork(w, replace, track())
			}
			return forkjoin.Fork(w, replace, track()).Join(w)
		}
		failing := func(w *forkjoin.Worker, d *data) *data {
			forkjoin.Join(w, func(*forkjoin.Worker, *data) *data { panic(track()) }, busy(w, d), track())
			return nil
		}
		for _, root := range []func(*forkjoin.Worker, *data) *data{busy, failing} {
			forkjoin.Submit(t.Context(), p, root, track()).Wait()
			capturePanic(func() { forkjoin.Invoke(t.Context(), p, root, track()) })
		}
		waitUntil(t, "all is collected", func() bool {
			runtime.GC()
			for pointer := range made.Range {
				if pointer.(weak.Pointer[data]).Value() != nil {
					return false
				}
			}
			return true
		})
	})
}
