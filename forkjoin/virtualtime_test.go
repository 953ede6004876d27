package forkjoin_test

import (
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fjbench/fjbench/forkjoin"
)

// A timedTree sleeps for its duration and then runs its children in parallel.
// Under testing/synctest a sleep occupies a worker but no CPU, so the real
// scheduler runs with any worker count, and its own operations take no time.
type timedTree struct {
	duration time.Duration
	children []*timedTree
}

func buildTimedTree(leafCount int, getLeftCount func(int) int, getDuration func(leafCount int) time.Duration) *timedTree {
	tree := &timedTree{duration: getDuration(leafCount)}
	if leafCount > 1 {
		leftCount := getLeftCount(leafCount)
		tree.children = []*timedTree{
			buildTimedTree(leftCount, getLeftCount, getDuration),
			buildTimedTree(leafCount-leftCount, getLeftCount, getDuration),
		}
	}
	return tree
}

func (tree *timedTree) getWorkAndSpan() (work, span time.Duration) {
	for _, child := range tree.children {
		childWork, childSpan := child.getWorkAndSpan()
		work, span = work+childWork, max(span, childSpan)
	}
	return work + tree.duration, span + tree.duration
}

func runWithJoin(w *forkjoin.Worker, tree *timedTree) (_ none) {
	if time.Sleep(tree.duration); tree.children != nil {
		forkjoin.Join(w, runWithJoin, tree.children[0], tree.children[1])
	}
	return
}

func runWithFork(w *forkjoin.Worker, tree *timedTree) (_ none) {
	if time.Sleep(tree.duration); tree.children != nil {
		right := forkjoin.Fork(w, runWithFork, tree.children[1])
		runWithFork(w, tree.children[0])
		right.Join(w)
	}
	return
}

func runWithSpawn(w *forkjoin.Worker, tree *timedTree) (_ none) {
	forkjoin.InScope(w, func(w *forkjoin.Worker, s *forkjoin.Scope) {
		var visit func(*forkjoin.Worker, *timedTree)
		visit = func(w *forkjoin.Worker, tree *timedTree) {
			time.Sleep(tree.duration)
			for _, child := range tree.children {
				s.Spawn(w, func(w *forkjoin.Worker) { visit(w, child) })
			}
		}
		visit(w, tree)
	})
	return
}

// With -v, this logs the simulated figures of docs/library.md.
func TestMakespanInVirtualTime(t *testing.T) {
	const leafCount = 1024
	random := rand.New(rand.NewPCG(5, 6))
	halve := func(count int) int { return count / 2 }
	splitRandomly := func(count int) int { return 1 + random.IntN(count-1) }
	leavesOnly := func(count int) time.Duration { return time.Duration(1/count) * time.Millisecond }
	shapes := map[string]*timedTree{
		"balanced":    buildTimedTree(leafCount, halve, leavesOnly),
		"left chain":  buildTimedTree(leafCount, func(count int) int { return count - 1 }, leavesOnly),
		"right chain": buildTimedTree(leafCount, func(int) int { return 1 }, leavesOnly),
		"skewed":      buildTimedTree(leafCount, func(count int) int { return max(count/10, 1) }, leavesOnly),
		"quicksort":   buildTimedTree(leafCount, splitRandomly, func(count int) time.Duration { return time.Duration(count) * 100 * time.Microsecond }),
		"heavy tail":  buildTimedTree(leafCount, splitRandomly, func(int) time.Duration { return time.Second / time.Duration(1+random.IntN(1000)) }),
	}
	for _, workerCount := range []int{2, 8, 32, 128} {
		var worstRatio float64
		var parkCount, jobCount uint64
		for shapeName, tree := range shapes {
			work, span := tree.getWorkAndSpan()
			bound := work/time.Duration(workerCount) + span
			for callName, run := range map[string]func(*forkjoin.Worker, *timedTree) none{"Join": runWithJoin, "Fork": runWithFork, "Spawn": runWithSpawn} {
				synctest.Test(t, func(t *testing.T) {
					p, start := newPool(t, forkjoin.Config{Workers: workerCount}), time.Now()
					forkjoin.Submit(t.Context(), p, run, tree).Wait()
					makespan := time.Since(start)
					if makespan > bound || makespan < work/time.Duration(workerCount) {
						t.Errorf("%s with %s on %d workers: makespan %v, work %v, span %v", shapeName, callName, workerCount, makespan, work, span)
					}
					worstRatio = max(worstRatio, float64(makespan)/float64(bound))
					parkCount, jobCount = parkCount+p.Stats().Parks, jobCount+1
				})
			}
		}
		t.Logf("simulated, %d workers: makespan at most %.3f of work/workers + span; %d parks per job", workerCount, worstRatio, parkCount/jobCount)
	}
}
