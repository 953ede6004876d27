package forkjoin_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/forkjoin/par"
	"github.com/fjbench/fjbench/internal/schedulerhook"
)

var (
	stressTime = flag.Duration("stress", 0, "how long TestStress runs, beyond its first rounds")
	stressSeed = flag.Uint64("seed", 1, "the seed of TestStress's first round")
)

// A node of a random task tree. Its seed decides what it does and its children's seeds.
type node struct {
	seed  uint64
	depth int
}

type nodeKind int

const (
	kindLeaf nodeKind = iota
	kindJoin
	kindForks
	kindSharedFork
	kindUnjoined
	kindScope
	kindBlock
	kindInvoke
	kindSubmit
	kindLock
	kindPair
	kindOuterWorker
	kindTryMap
	kindTryForEach
	kindFindIndex
	kindWideScope
	kindCount
)

func (n node) child(i int) node {
	return node{rand.NewPCG(n.seed, uint64(i)).Uint64(), n.depth - 1}
}

func (n node) kind() nodeKind {
	switch {
	case n.depth == 0:
		return kindLeaf
	case n.seed>>8%3 != 0:
		return kindJoin
	}
	return nodeKind(n.seed >> 16 % uint64(kindCount))
}

// serial returns the tree's value, which depends on its shape, and the sum of
// its seeds, which shows that each node ran once.
func (n node) serial(seeds *uint64) uint64 {
	*seeds += n.seed
	if n.kind() == kindLeaf {
		return n.seed
	}
	left, right := n.child(0).serial(seeds), n.child(1).serial(seeds)
	if n.kind() == kindUnjoined {
		right = 0
	}
	return 3*left + right
}

var errInjected = errors.New("planted")

const firstErrorIndex = 150

var stressErrors = append(make([]error, firstErrorIndex), errInjected, nil, errInjected)

// forwardError passes a nested job's FailJob on to w's job.
func forwardError(w *forkjoin.Worker, err error) {
	if err == errInjected {
		w.FailJob(err)
	}
}

// A treeRun computes one tree in parallel.
type treeRun struct {
	pools      []*forkjoin.Pool
	faultIndex int64 // the node, in order of arrival, that calls fault
	fault      func(*forkjoin.Worker)
	arrived    atomic.Int64
	inside     atomic.Int64
	seeds      atomic.Uint64
	lock       sync.Mutex
}

func (r *treeRun) visit(w *forkjoin.Worker, n node) uint64 {
	r.inside.Add(1)
	defer r.inside.Add(-1)
	r.seeds.Add(n.seed)
	if r.arrived.Add(1) == r.faultIndex {
		r.fault(w)
	}
	if n.seed%64 == 0 {
		runtime.Gosched()
	}
	if n.kind() == kindLeaf || n.seed%2 == 0 && w.Cancelled() {
		return n.seed
	}
	left, right := r.children(w, n)
	return 3*left + right
}

func (r *treeRun) children(w *forkjoin.Worker, n node) (a, b uint64) {
	left, right, pool := n.child(0), n.child(1), r.pools[n.seed>>32%3]
	switch n.kind() {
	case kindForks:
		first, second := forkjoin.Fork(w, r.visit, left), forkjoin.Fork(w, r.visit, right)
		return first.Join(w), second.Join(w)
	case kindSharedFork:
		shared := forkjoin.Fork(w, r.visit, left)
		forkjoin.Do(w,
			func(w *forkjoin.Worker) { b = r.visit(w, right); shared.Join(w) },
			func(w *forkjoin.Worker) { a = shared.Join(w) })
		return a, b
	case kindUnjoined:
		forkjoin.Fork(w, r.visit, right)
		return r.visit(w, left), 0
	case kindScope:
		forkjoin.InScope(w, func(w *forkjoin.Worker, s *forkjoin.Scope) {
			s.Spawn(w, func(w *forkjoin.Worker) {
				s.Spawn(w, func(w *forkjoin.Worker) { b = r.visit(w, right) })
				a = r.visit(w, left)
			})
		})
		return a, b
	case kindInvoke:
		a, err := forkjoin.Invoke(w.Context(), pool, r.visit, left)
		forwardError(w, err)
		return a, r.visit(w, right)
	case kindSubmit:
		b = r.visit(w, right)
		a, err := forkjoin.Submit(w.Context(), pool, r.visit, left).Join(w)
		if failure, ok := err.(*forkjoin.PanicError); ok {
			panic(failure)
		}
		forwardError(w, err)
		return a, b
	case kindPair:
		return forkjoin.JoinPair(w,
			func(w *forkjoin.Worker) uint64 { return r.visit(w, left) },
			func(w *forkjoin.Worker) uint64 { return r.visit(w, right) })
	case kindOuterWorker:
		results := par.Map(w, []node{left, right}, func(child node) uint64 { return r.visit(w, child) })
		return results[0], results[1]
	case kindTryMap:
		results, err := par.TryMap(w, []node{left, right}, func(w *forkjoin.Worker, child node) (uint64, error) { return r.visit(w, child), nil })
		if err != nil {
			return 0, 0 // the job is cancelled
		}
		return results[0], results[1]
	case kindTryForEach:
		if par.TryForEach(w, stressErrors, func(_ *forkjoin.Worker, err error) error { return err }) == nil {
			panic("TryForEach lost the error")
		}
	case kindFindIndex:
		if index := par.FindIndex(w, stressErrors, func(err error) bool { return err != nil }); index != firstErrorIndex && !w.Cancelled() {
			panic(fmt.Sprint("FindIndex returned ", index))
		}
	case kindWideScope: // thieves take these tasks in batches
		var count atomic.Int32
		forkjoin.InScope(w, func(w *forkjoin.Worker, s *forkjoin.Scope) {
			for range 40 {
				s.Spawn(w, func(w *forkjoin.Worker) { count.Add(int32(fib(w, 2))) })
			}
		})
		if count.Load() != 40 {
			panic(fmt.Sprint("the scope ran ", count.Load(), " of 40 tasks"))
		}
	case kindBlock:
		w.Block(func() {
			if n.seed>>40%16 == 0 {
				time.Sleep(100 * time.Microsecond)
			}
		})
	case kindLock:
		r.waitUnderLock(w, n.seed>>40)
	}
	return forkjoin.Join(w, r.visit, left, right)
}

// waitUnderLock waits for tasks, in one of several ways, while it holds a lock that
// other tasks of the job need.
func (r *treeRun) waitUnderLock(w *forkjoin.Worker, way uint64) {
	r.lock.Lock()
	defer r.lock.Unlock()
	work := func(w *forkjoin.Worker) { runtime.Gosched(); fib(w, 8) }
	switch way % 3 {
	case 0:
		forkjoin.Do(w, work, work)
	case 1:
		task := forkjoin.Fork(w, runAction, work)
		work(w)
		task.Join(w)
	case 2:
		task := forkjoin.Fork(w, runAction, work)
		forkjoin.InScope(w, func(w *forkjoin.Worker, s *forkjoin.Scope) {
			task.Join(w)
			runLeaves(w, 4, func(w *forkjoin.Worker, _ int) { work(w); s.Spawn(w, work) })
		})
	}
}

// runStressJob runs one random tree, and says how the outcome differs from serial execution.
func runStressJob(random *rand.Rand, pools []*forkjoin.Pool) error {
	root := node{random.Uint64(), 1 + random.IntN(11)}
	var expectedSeeds uint64
	expected := root.serial(&expectedSeeds)

	ctx, cancel := context.WithCancel(schedulerhook.With(context.Background(), schedulerhook.Options{Eager: random.IntN(4) == 0}))
	defer cancel()
	run := &treeRun{pools: pools, faultIndex: 1 + random.Int64N(1<<root.depth)}
	var expectedError error
	switch random.IntN(8) {
	case 0:
		run.fault, expectedError = func(*forkjoin.Worker) { cancel() }, context.Canceled
	case 1:
		run.fault, expectedError = func(*forkjoin.Worker) { panic(errInjected) }, errInjected
	case 2:
		run.fault, expectedError = func(*forkjoin.Worker) { runtime.Goexit() }, forkjoin.ErrGoexit
	case 3:
		run.fault, expectedError = func(w *forkjoin.Worker) { w.FailJob(errInjected) }, errInjected
	case 4:
		cpuCount := 1 + random.IntN(4)
		run.fault = func(*forkjoin.Worker) { runtime.GOMAXPROCS(cpuCount) }
	default:
		run.fault = doNothing
	}

	pool := pools[2*(random.IntN(4)/3)]
	var got uint64
	var err error
	if random.IntN(2) == 0 {
		got, err = forkjoin.Submit(ctx, pool, run.visit, root).Wait()
	} else {
		err = forkjoin.ErrGoexit // stays if the caller itself exits
		var caller sync.WaitGroup
		caller.Go(func() {
			if failure := capturePanic(func() { got, err = forkjoin.Invoke(ctx, pool, run.visit, root) }); failure != nil {
				err = failure.(error)
			}
		})
		caller.Wait()
	}

	switch {
	case run.inside.Load() != 0:
		return fmt.Errorf("tree %v: %d tasks outlived their job", root, run.inside.Load())
	case expectedError != nil && run.arrived.Load() >= run.faultIndex:
		if got != 0 || !errors.Is(err, expectedError) {
			return fmt.Errorf("tree %v: got %d, %v; expected %v", root, got, err, expectedError)
		}
	case got != expected || err != nil || run.seeds.Load() != expectedSeeds:
		return fmt.Errorf("tree %v: got %d, %v, seeds %d; expected %d, seeds %d", root, got, err, run.seeds.Load(), expected, expectedSeeds)
	}
	return nil
}

// runStressRound runs concurrent jobs on two random pools and the common one, and returns their number.
func runStressRound(t *testing.T, seed uint64) int {
	const jobsPerClient = 10
	random := rand.New(rand.NewPCG(seed, 0))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS([]int{1, 2, 4, runtime.NumCPU()}[random.IntN(4)]))
	watchdog := time.AfterFunc(5*time.Minute, func() {
		stacks := make([]byte, 1<<24)
		panic(fmt.Sprintf("seed %d hangs:\n%s", seed, stacks[:runtime.Stack(stacks, true)]))
	})
	defer watchdog.Stop()

	pools := make([]*forkjoin.Pool, 3) // the last is the common pool
	for i := range pools[:2] {
		pools[i] = forkjoin.NewPool(forkjoin.Config{
			Workers:         []int{1, 2, 3, 8}[random.IntN(4)],
			MaxSpareWorkers: random.IntN(3),
			FIFO:            random.IntN(4) == 0,
		})
	}
	clients := 1 + random.IntN(4)
	var group sync.WaitGroup
	for client := range clients {
		group.Go(func() {
			random := rand.New(rand.NewPCG(seed, uint64(1+client)))
			for range jobsPerClient {
				if err := runStressJob(random, pools); err != nil {
					t.Errorf("seed %d: %v", seed, err)
				}
			}
		})
	}
	group.Wait()
	for _, p := range pools[:2] {
		p.Close()
		if s := p.Stats(); s.Running != 0 || s.Blocked != 0 || s.WaitingJobs != 0 {
			t.Errorf("seed %d: after Close: %+v", seed, s)
		}
	}
	return clients * jobsPerClient
}

func TestStress(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	const firstRounds = 30
	jobs, seed, start := 0, *stressSeed, time.Now()
	for ; !t.Failed() && (seed-*stressSeed < firstRounds || time.Since(start) < *stressTime); seed++ {
		jobs += runStressRound(t, seed)
	}
	t.Logf("seeds %d to %d: %d jobs in %v", *stressSeed, seed-1, jobs, time.Since(start).Round(time.Second))
}
