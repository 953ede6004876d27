package par_test

import (
	"cmp"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/forkjoin/par"
)

// compareWithSerial times serial and parallel in turn, so that drift in the machine's speed
// cancels, and reports their ratio and difference. Each timing covers calls
// calls. Reset runs, untimed, before each timing.
func compareWithSerial(b *testing.B, calls int, reset, serial, parallel func()) {
	var total [2]time.Duration
	for b.Loop() {
		for side, f := range []func(){serial, parallel} {
			reset()
			start := time.Now()
			for range calls {
				f()
			}
			total[side] += time.Since(start)
		}
	}
	runs := float64(b.N * calls)
	b.ReportMetric(float64(total[1])/runs, "ns/op")
	b.ReportMetric(float64(total[1]-total[0])/runs, "extra-ns/op")
	b.ReportMetric(float64(total[0])/float64(total[1]), "speedup")
}

// spinForSteps takes time in proportion to steps, without its lowest bit. It returns 0 or 1.
//
//go:noinline
func spinForSteps(steps int) int {
	x := uint64(steps)
	for range steps &^ 1 {
		x = (x ^ x>>29) * 0x9e3779b97f4a7c15
	}
	return int(x >> 63)
}

// calibrateSteps returns the argument for which spinForSteps takes about d. Short calls
// overlap in the processor, so they are timed back to back, as they will run.
func calibrateSteps(d time.Duration) int {
	steps := int(d)
	for range 4 {
		calls := max(1, int(5*time.Millisecond/d))
		start := time.Now()
		for range calls {
			benchSink = spinForSteps(steps)
		}
		steps = max(1, int(float64(steps)*float64(d)*float64(calls)/float64(time.Since(start))))
	}
	return steps
}

var benchSink int

func BenchmarkLoops(b *testing.B) {
	const million = 1_000_000
	skewed := make([]int, million)
	copy(skewed[3*million/10:], slices.Repeat([]int{calibrateSteps(200 * time.Nanosecond)}, million/10))
	loads := []struct {
		name  string
		steps []int
		calls int
	}{
		{"1Mx20ns", slices.Repeat([]int{calibrateSteps(20 * time.Nanosecond)}, million), 1},
		{"1Mx20ns-in-a-tenth", skewed, 1},
		{"8x10ms", slices.Repeat([]int{calibrateSteps(10 * time.Millisecond)}, 8), 1},
		{"10-cheap", make([]int, 10), 1000},
		{"1000-cheap", make([]int, 1000), 100},
	}
	// The lowest bit of an element is a coin toss, which keepHalf goes by.
	r := rand.New(rand.NewPCG(1, 1))
	for _, load := range loads {
		for i := range load.steps {
			load.steps[i] = load.steps[i]&^1 | r.IntN(2)
		}
	}
	keepAll := func(steps int) bool { return spinForSteps(steps) < 2 }
	keepHalf := func(steps int) bool { return spinForSteps(steps)+2*(steps&1) >= 2 }
	// An associative operation that costs what its right operand says.
	combine := func(a, b int) int { return max(a, b, spinForSteps(b)-1) }

	for _, load := range loads {
		s, out := load.steps, make([]int, len(load.steps))
		body := func(_ *forkjoin.Worker, lo, hi int) {
			for i := lo; i < hi; i++ {
				out[i] = spinForSteps(s[i])
			}
		}
		for _, op := range []struct {
			name     string
			serial   func()
			parallel func(*forkjoin.Worker)
		}{
			{"For", func() { body(nil, 0, len(s)) }, func(w *forkjoin.Worker) { par.For(w, len(s), body) }},
			{"Map", func() {
				results := make([]int, len(s))
				for i, steps := range s {
					results[i] = spinForSteps(steps)
				}
				benchSink = results[0]
			}, func(w *forkjoin.Worker) { benchSink = par.Map(w, s, spinForSteps)[0] }},
			{"Filter-all", func() {
				results := make([]int, 0, len(s))
				for _, steps := range s {
					if keepAll(steps) {
						results = append(results, steps)
					}
				}
				benchSink = len(results)
			}, func(w *forkjoin.Worker) { benchSink = len(par.Filter(w, s, keepAll)) }},
			{"Filter-half", func() {
				results := make([]int, 0, len(s))
				for _, steps := range s {
					if keepHalf(steps) {
						results = append(results, steps)
					}
				}
				benchSink = len(results)
			}, func(w *forkjoin.Worker) { benchSink = len(par.Filter(w, s, keepHalf)) }},
			{"Reduce", func() {
				result := 0
				for _, steps := range s {
					result = combine(result, steps)
				}
				benchSink = result
			}, func(w *forkjoin.Worker) { benchSink = par.Reduce(w, s, 0, combine) }},
		} {
			name := "op=" + op.name + "/load=" + load.name
			b.Run(name+"/from=outside", func(b *testing.B) {
				compareWithSerial(b, load.calls, func() {}, op.serial, func() { op.parallel(nil) })
			})
			if load.calls > 1 { // only here does the cost of starting a job show
				b.Run(name+"/from=task", func(b *testing.B) {
					onPool(b, runtime.GOMAXPROCS(0), func(w *forkjoin.Worker) {
						compareWithSerial(b, load.calls, func() {}, op.serial, func() { op.parallel(w) })
					})
				})
			}
		}
	}
}

func benchmarkSortFunc[E any](b *testing.B, input []E, order func(a, b E) int,
	serial func([]E, func(a, b E) int), parallel func(*forkjoin.Worker, []E, func(a, b E) int)) {
	s := slices.Clone(input)
	compareWithSerial(b, 1, func() { copy(s, input) }, func() { serial(s, order) }, func() { parallel(nil, s, order) })
}

func BenchmarkComparisonSorts(b *testing.B) {
	both := func(shape string, n int) {
		name := shape + "/size=" + strconv.Itoa(n)
		b.Run("op=SortStableFunc/input="+name, func(b *testing.B) {
			benchmarkSortFunc(b, keyedInput(shape, n), byKey, slices.SortStableFunc, par.SortStableFunc)
		})
		b.Run("op=SortFunc/input="+name, func(b *testing.B) {
			benchmarkSortFunc(b, keyedInput(shape, n), byKey, slices.SortFunc, par.SortFunc)
		})
	}
	both("random", 5_000_000)
	// Unlike cmp.Compare, a subtraction has no branch to mispredict.
	b.Run("op=SortStableFunc/input=random/size=5000000/cmp=subtract", func(b *testing.B) {
		subtract := func(a, b keyed) int { return int(a.key>>1) - int(b.key>>1) }
		benchmarkSortFunc(b, keyedInput("random", 5_000_000), subtract, slices.SortStableFunc, par.SortStableFunc)
	})
	for _, shape := range []string{"sorted", "reversed", "equal", "few", "organpipe", "outlier"} {
		both(shape, 1_000_000)
	}
	b.Run("op=SortFunc/input=strings/size=1000000", func(b *testing.B) {
		r := rand.New(rand.NewPCG(1, 1))
		words := make([]string, 1_000_000)
		for i := range words {
			words[i] = strconv.FormatUint(r.Uint64(), 36)
		}
		benchmarkSortFunc(b, words, cmp.Compare, slices.SortFunc, par.SortFunc)
	})
}
