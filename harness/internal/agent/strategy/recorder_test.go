package strategy

import (
	"strings"
	"testing"
	"time"

	"github.com/fjbench/fjbench/forkjoin"
)

// A fakeClock advances only in now and advance.
type fakeClock struct {
	time time.Duration
	// Every interruptPeriod-th call of advance adds an interrupt; 0 means none.
	interruptPeriod, callCount int
}

func (c *fakeClock) now() time.Duration {
	c.time += 30 // reading a clock is not free
	return c.time
}

func (c *fakeClock) advance(d time.Duration) {
	c.time += d
	if c.callCount++; c.interruptPeriod > 0 && c.callCount%c.interruptPeriod == 0 {
		c.time += time.Millisecond
	}
}

// newTree returns a job that takes leaf in each of 2^depth leaves, and merge after each join.
func (c *fakeClock) newTree(depth int, leaf, merge time.Duration) func(*forkjoin.Worker) {
	var node func(w *forkjoin.Worker, depth int) int
	node = func(w *forkjoin.Worker, depth int) int {
		if depth == 0 {
			c.advance(leaf)
			return 0
		}
		forkjoin.Join(w, node, depth-1, depth-1)
		c.advance(merge)
		return 0
	}
	return func(w *forkjoin.Worker) { node(w, depth) }
}

func recordRuns(t *testing.T, now func() time.Duration, runs int, root func(*forkjoin.Worker)) *Recorder {
	t.Helper()
	r, err := NewRecorder(now, 4)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	for range runs {
		if err := r.Run(root); err != nil {
			t.Fatal(err)
		}
	}
	return r
}

func TestRecorderIsExactForEveryKindOfFork(t *testing.T) {
	var c fakeClock
	doWork := func(_ *forkjoin.Worker, d time.Duration) int { c.advance(d); return 0 }
	task := func(d time.Duration) func(*forkjoin.Worker) { return func(*forkjoin.Worker) { c.advance(d) } }
	for _, test := range []struct {
		name                string
		root                func(*forkjoin.Worker)
		work, blocked, span time.Duration
	}{
		{"no fork", task(700), 700, 0, 700},
		{"Join", c.newTree(6, 1000, 10), 64*1000 + 63*10, 0, 1000 + 6*10},
		{"Do", func(w *forkjoin.Worker) { forkjoin.Do(w, task(100), task(500), task(200)); c.advance(7) }, 807, 0, 507},
		{"Fork, joined out of order", func(w *forkjoin.Worker) {
			first := forkjoin.Fork(w, doWork, 100)
			c.advance(20)
			second := forkjoin.Fork(w, doWork, 300)
			first.Join(w)
			c.advance(250)
			second.Join(w)
		}, 670, 0, 350},
		{"Fork, never joined", func(w *forkjoin.Worker) { c.advance(5); forkjoin.Fork(w, doWork, 900); c.advance(50) }, 955, 0, 905},
		{"Spawn", func(w *forkjoin.Worker) {
			forkjoin.InScope(w, func(w *forkjoin.Worker, s *forkjoin.Scope) {
				s.Spawn(w, func(w *forkjoin.Worker) { c.advance(100); s.Spawn(w, task(400)); c.advance(100) })
				c.advance(300)
			})
			c.advance(1)
		}, 901, 0, 501},
		{"Block", func(w *forkjoin.Worker) {
			forkjoin.Do(w, task(300), func(w *forkjoin.Worker) { c.advance(10); w.Block(func() { c.advance(800) }) })
		}, 310, 800, 810},
	} {
		actual := recordRuns(t, c.now, 2, test.root).Profile()
		if actual.Work != test.work || actual.Blocked != test.blocked || actual.Span != test.span || actual.Unsteady {
			t.Errorf("%s: got %+v, expected work %v, blocked %v, span %v", test.name, actual, test.work, test.blocked, test.span)
		}
	}
}

func TestRecorderCountsForks(t *testing.T) {
	var c fakeClock
	if actual := recordRuns(t, c.now, 1, c.newTree(6, 1000, 10)).Profile(); actual.Forks != 63 || actual.Depth != 6 {
		t.Errorf("got %d forks, %d deep; expected 63, 6 deep", actual.Forks, actual.Depth)
	}
}

func TestRecorderRemovesInterruptsThatHitEveryRun(t *testing.T) {
	c := fakeClock{interruptPeriod: 10}
	actual := recordRuns(t, c.now, 2, c.newTree(6, 1000, 10)).Profile()
	if actual.Work != 64*1000+63*10 || actual.Span != 1060 {
		t.Errorf("got %+v", actual)
	}
}

func TestRecorderKeepsALongStrandInAHugeTree(t *testing.T) {
	c := fakeClock{interruptPeriod: 50_021}
	tree := c.newTree(17, 100, 0)
	r := recordRuns(t, c.now, 3, func(w *forkjoin.Worker) {
		forkjoin.Do(w, tree, func(*forkjoin.Worker) { c.advance(5000) })
	})
	if actual := r.Profile(); actual.Span != 5000 || actual.Work != 100<<17+5000 {
		t.Errorf("got %+v", actual)
	}
	if f := r.filter; f.strandCount <= maxFilterSlots || len(f.upperBounds) != maxFilterSlots {
		t.Errorf("%d strands took %d slots, expected more than and exactly %d", f.strandCount, len(f.upperBounds), maxFilterSlots)
	}
}

func TestRecorderDoesNotMixDifferentTrees(t *testing.T) {
	var c fakeClock
	depth := 2
	actual := recordRuns(t, c.now, 4, func(w *forkjoin.Worker) {
		depth++
		c.newTree(depth, 1000, 0)(w)
	}).Profile()
	if !actual.Unsteady || actual.Span != 1000 || actual.Work != time.Duration(actual.Forks+1)*1000 {
		t.Errorf("got %+v", actual)
	}
}

func TestRecorderReturnsAPanic(t *testing.T) {
	var c fakeClock
	err := recordRuns(t, c.now, 0, nil).Run(func(w *forkjoin.Worker) {
		forkjoin.Do(w, func(*forkjoin.Worker) {}, func(*forkjoin.Worker) { panic("out of range") })
	})
	if err == nil || !strings.Contains(err.Error(), "out of range") {
		t.Errorf("Run() = %v", err)
	}
}

// BenchmarkRecorder reports, on the real clock, the recorded parallelism of
// trees of known work and span as a fraction of the exact one.
func BenchmarkRecorder(b *testing.B) {
	const unit = 500 // steps of a dependent chain: about half a microsecond
	var state uint64
	doWork := func(units int) {
		x := state
		for range units * unit {
			x = x*x + 1
		}
		state = x
	}
	var tree, forkLoop func(*forkjoin.Worker, [3]int) int
	tree = func(w *forkjoin.Worker, p [3]int) int { // depth, leaf, merge per leaf
		if p[0] == 0 {
			doWork(p[1])
			return 0
		}
		half := [3]int{p[0] - 1, p[1], p[2]}
		forkjoin.Join(w, tree, half, half)
		doWork(p[2] << p[0])
		return 0
	}
	forkLoop = func(w *forkjoin.Worker, p [3]int) int { // fork count, task time, serial time between forks
		for range p[0] {
			doWork(p[2])
			forkjoin.Fork(w, tree, [3]int{0, p[1], 0})
		}
		return 0
	}
	for _, test := range []struct {
		name       string
		root       func(*forkjoin.Worker, [3]int) int
		shape      [3]int
		work, span float64
	}{
		{"leaves=64", tree, [3]int{6, 200, 0}, 64, 1},
		{"leaves=4096", tree, [3]int{12, 10, 0}, 4096, 1},
		{"serial-merge", tree, [3]int{10, 4, 2}, 1024 * (4 + 10*2), 4 + 2*2046},
		{"fork-loop", forkLoop, [3]int{100, 200, 4}, 100 * 204, 100*4 + 200},
	} {
		b.Run(test.name, func(b *testing.B) {
			start := time.Now()
			r, err := NewRecorder(func() time.Duration { return time.Since(start) }, 4)
			if err != nil {
				b.Fatal(err)
			}
			defer r.Close()
			for b.Loop() {
				if err := r.Run(func(w *forkjoin.Worker) { test.root(w, test.shape) }); err != nil {
					b.Fatal(err)
				}
			}
			p := r.Profile()
			b.ReportMetric(float64(p.Work)/float64(p.Span)/(test.work/test.span), "of-exact")
		})
	}
}
