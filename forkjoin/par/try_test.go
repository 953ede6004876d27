package par_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/forkjoin/par"
)

func ExampleTryForEach() {
	ports := []int{80, 443, 70000}
	err := par.TryForEach(nil, ports, func(_ *forkjoin.Worker, port int) error {
		if port > 65535 {
			return fmt.Errorf("port %d is out of range", port)
		}
		return nil
	})
	fmt.Println(err)
	// Output: port 70000 is out of range
}

func ExampleTryMap() {
	parse := func(_ *forkjoin.Worker, text string) (int, error) { return strconv.Atoi(text) }
	fmt.Println(par.TryMap(nil, []string{"1", "2", "3"}, parse))
	fmt.Println(par.TryMap(nil, []string{"1", "two", "3"}, parse))
	// Output:
	// [1 2 3] <nil>
	// [] strconv.Atoi: parsing "two": invalid syntax
}

func ExampleFindIndex() {
	fmt.Println(par.FindIndex(nil, []int{3, 5, 8, 9, 10}, func(n int) bool { return n%2 == 0 }))
	// Output: 2
}

var errInjected = errors.New("injected")

func makeIndexSlice(length int) []int {
	s := make([]int, length)
	for i := range s {
		s[i] = i
	}
	return s
}

// fallibleLoops adapts TryMap to the signature of TryForEach.
var fallibleLoops = map[string]func(*forkjoin.Worker, []int, func(*forkjoin.Worker, int) error) error{
	"TryForEach": par.TryForEach[[]int],
	"TryMap": func(w *forkjoin.Worker, s []int, f func(*forkjoin.Worker, int) error) error {
		results, err := par.TryMap(w, s, func(w *forkjoin.Worker, i int) (int, error) { return i, f(w, i) })
		if err == nil && !slices.Equal(results, s) || err != nil && results != nil {
			return errors.New("TryMap returned wrong results")
		}
		return err
	},
}

func TestFallibleLoopsVisitEachElementOnceOrReturnTheError(t *testing.T) {
	atEveryLength(t, func(w *forkjoin.Worker, s []int) {
		for name, loop := range fallibleLoops {
			visitCounts := make([]int, len(s))
			err := loop(w, s, func(_ *forkjoin.Worker, i int) error { visitCounts[i]++; return nil })
			if err != nil || slices.ContainsFunc(visitCounts, func(count int) bool { return count != 1 }) {
				t.Errorf("%s, length %d: error %v, or an element was not visited once", name, len(s), err)
			}
			err = loop(w, s, func(_ *forkjoin.Worker, i int) error {
				if i == len(s)-1 {
					return errInjected
				}
				return nil
			})
			if len(s) > 0 && err != errInjected || w.Cancelled() {
				t.Errorf("%s, length %d: error %v, Cancelled %v", name, len(s), err, w.Cancelled())
			}
		}
	})
}

// In virtual time, no other callback runs between the failing one's return and
// the recording of its error.
func TestNoCallbackStartsAfterAnErrorOrCancellation(t *testing.T) {
	for name, loop := range fallibleLoops {
		for _, usesFailJob := range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				pool := forkjoin.NewPool(forkjoin.Config{Workers: 4})
				defer pool.Close()
				var hasFailed atomic.Bool
				var loopError error
				forkjoin.Invoke(t.Context(), pool, func(w *forkjoin.Worker, s []int) (_ struct{}) {
					loopError = loop(w, s, func(w *forkjoin.Worker, i int) error {
						if hasFailed.Load() {
							t.Errorf("%s: element %d started after the error", name, i)
						}
						if time.Sleep(2 * time.Second); i != 10 {
							return nil
						}
						time.Sleep(time.Second)
						if hasFailed.Store(true); usesFailJob {
							w.FailJob(errInjected)
							return nil
						}
						return errInjected
					})
					return
				}, makeIndexSlice(10_000))
				if loopError != errInjected {
					t.Errorf("%s returned %v", name, loopError)
				}
			})
		}
		if err := loop(nil, []int{0}, func(w *forkjoin.Worker, _ int) error { w.FailJob(errInjected); return nil }); err != errInjected {
			t.Errorf("%s with a nil Worker returned %v after FailJob", name, err)
		}
	}
}

func TestFindIndexReturnsTheLowestMatchAndStopsEarly(t *testing.T) {
	atEveryLength(t, func(w *forkjoin.Worker, s []int) {
		for _, first := range []int{0, 1, len(s) / 7, len(s) / 2, max(len(s)-1, 0), len(s)} {
			var callCount atomic.Int64
			index := par.FindIndex(w, s, func(i int) bool { callCount.Add(1); return i >= first })
			if expected := slices.Index(s, first); index != expected || int(callCount.Load()) > 2*first+32*w.Workers() {
				t.Errorf("length %d: index %d after %d calls; expected %d", len(s), index, callCount.Load(), expected)
			}
		}
	})
}

func TestFindIndexStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	forkjoin.Invoke(ctx, nil, func(w *forkjoin.Worker, s []int) (_ struct{}) {
		var callCount atomic.Int64
		index := par.FindIndex(w, s, func(int) bool { callCount.Add(1); cancel(); return false })
		if index != -1 || int(callCount.Load()) > w.Workers() {
			t.Errorf("index %d after %d calls", index, callCount.Load())
		}
		return
	}, makeIndexSlice(10_000))
}

func TestAdjacentSlowElementsAreShared(t *testing.T) {
	const slowCount = 80
	s := makeIndexSlice(60_000)
	for name, loop := range map[string]func(*forkjoin.Worker, func(int) bool){
		"Map":       func(w *forkjoin.Worker, f func(int) bool) { par.Map(w, s, f) },
		"Filter":    func(w *forkjoin.Worker, f func(int) bool) { par.Filter(w, s, f) },
		"FindIndex": func(w *forkjoin.Worker, f func(int) bool) { par.FindIndex(w, s, f) },
		"TryForEach": func(w *forkjoin.Worker, f func(int) bool) {
			par.TryForEach(w, s, func(_ *forkjoin.Worker, i int) error { f(i); return nil })
		},
	} {
		for _, first := range []int{0, 30_010, len(s) - slowCount} {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				onPool(t, 2, func(w *forkjoin.Worker) {
					loop(w, func(i int) bool {
						if first <= i && i < first+slowCount {
							time.Sleep(time.Second)
						}
						return false
					})
				})
				if speedup := slowCount / time.Since(start).Seconds(); speedup < 1.8 {
					t.Errorf("%s, slow from index %d: the speedup in virtual time is %.2f", name, first, speedup)
				}
			})
		}
	}
}

func TestOuterWorkerInACallback(t *testing.T) {
	rows := slices.Repeat([][]int{makeIndexSlice(300)}, 200)
	for _, workerCount := range []int{2, 8} {
		onPool(t, workerCount, func(w *forkjoin.Worker) {
			var barrier sync.WaitGroup // forces callbacks onto two goroutines
			var arrivalCount atomic.Int32
			barrier.Add(2)
			kept := par.Filter(w, rows, func(row []int) bool {
				if arrivalCount.Add(1) <= 2 {
					barrier.Done()
					barrier.Wait()
				}
				return slices.Equal(par.Map(w, row, func(i int) int { return i }), row)
			})
			if len(kept) != len(rows) {
				t.Errorf("%d of %d rows were mapped correctly", len(kept), len(rows))
			}
		})
	}
}
