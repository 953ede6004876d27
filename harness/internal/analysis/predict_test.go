package analysis

import (
	"math"
	"testing"
	"time"

	"github.com/fjbench/fjbench/harness/internal/model"
)

// newPrediction models a problem whose baseline takes a second, at threshold 10 of 1,000.
func newPrediction(p model.Profile, costs model.SchedulerCosts, oneWorker Estimate) Prediction {
	r := &Result{Cell: model.NewWorkloadCell("", 1000, "", "", 10, "", 1), Seconds: newExactEstimate(1 / oneWorker.Value)}
	r.setSpeedup(Paired, oneWorker)
	return PredictSpeedups([]*Result{r}, map[int]TaskTrees{10: {256: p}}, costs, nil)
}

func TestModelBounds(t *testing.T) {
	const ms, µs = time.Millisecond, time.Microsecond
	tree := model.Profile{Work: 500 * ms, Span: 50 * ms, Forks: 99, Depth: 7} // recorded while the machine was twice as fast
	flat := model.Profile{Work: 1000 * ms, Span: 25 * µs, Forks: 99, Depth: 10}
	costs := model.SchedulerCosts{Fork: 100 * µs, Steal: 900 * µs, Wake: 10 * ms}
	for _, test := range []struct {
		name                string
		profile             model.Profile
		costs               model.SchedulerCosts
		oneWorker           Estimate
		workers             int
		parallelism, lo, hi float64
	}{
		{"one worker", tree, costs, newExactEstimate(0.8), 1, 10, 0.8, 0.8},
		{"bound by work", tree, model.SchedulerCosts{}, newExactEstimate(1), 2, 10, 1 / 0.55, 2},
		{"bound by span", tree, model.SchedulerCosts{}, newExactEstimate(1), 100, 10, 1 / 0.109, 10},
		{"forks that double the work", tree, model.SchedulerCosts{}, newExactEstimate(0.5), 2, 10, 1 / 1.1, 1},
		{"an uncertain scale", tree, model.SchedulerCosts{}, Estimate{1, 0.9, 1.1}, 2, 10, 0.9 / 0.55, 2.2},
		{"a wake for each doubling", tree, costs, newExactEstimate(1), 4, 10, 1 / (0.25 + 0.75*(0.1+0.007+0.03) + 0.01), 4},
		{"no time to park", flat, costs, newExactEstimate(1), 4, 40_000, 1 / (0.25 + 0.75*(25e-6+0.01+0.015) + 0.01), 4},
		{"tasks too short for the clock", model.Profile{Work: 3 * ms, Overhead: 900 * ms, Span: ms, Forks: 1e7}, model.SchedulerCosts{}, newExactEstimate(1), 2, 1000, 1 / 0.5005, 2},
		{"waits that overlap", model.Profile{Blocked: 1000 * ms, Span: 100 * ms, Forks: 9}, model.SchedulerCosts{}, newExactEstimate(10), 4, 10, 1 / (0.1 + 1.0/260), 10},
	} {
		m := newPrediction(test.profile, test.costs, test.oneWorker).Models[0]
		lo, hi := m.ComputeBounds(test.workers)
		for _, pair := range [][2]float64{{m.ComputeParallelism(), test.parallelism}, {lo, test.lo}, {hi, test.hi}} {
			if !(math.Abs(pair[0]/pair[1]-1) < 1e-9) {
				t.Errorf("%s: parallelism %v, bounds %v to %v; expected %v, %v to %v", test.name, m.ComputeParallelism(), lo, hi, test.parallelism, test.lo, test.hi)
				break
			}
		}
	}
}

func TestMeasurementOutsideTheBoundsWithholdsThePrediction(t *testing.T) {
	for speedup, isExpectedWithheld := range map[float64]bool{0.91: true, 1.95: false, 2.5: true} {
		oneWorker := newPrediction(model.Profile{Work: time.Second}, model.SchedulerCosts{}, Estimate{1, 1, 1}).Models[0].Measured[0]
		twoWorkers := *oneWorker
		twoWorkers.WorkerCount, twoWorkers.Speedup = 2, Estimate{speedup, 0.98 * speedup, 1.02 * speedup}
		trees := map[int]TaskTrees{10: {256: {Work: time.Second, Span: time.Millisecond, Forks: 999, Depth: 10}}}
		m := PredictSpeedups([]*Result{oneWorker, &twoWorkers}, trees, model.SchedulerCosts{}, nil).Models[0]
		if _, hi := m.PredictBounds(64); math.IsNaN(hi) != isExpectedWithheld {
			t.Errorf("with a speedup of %v on 2 workers, the upper bound on 64 is %v", speedup, hi)
		}
	}
}

func TestNoBoundsForForksThatAreNotSeen(t *testing.T) {
	p := newPrediction(model.Profile{Work: time.Second, Span: time.Second}, model.SchedulerCosts{}, newExactEstimate(1))
	if lo, hi := p.Models[0].ComputeBounds(2); !p.HasNoForks || !math.IsNaN(lo) || !math.IsNaN(hi) {
		t.Errorf("HasNoForks: %v, bounds %v to %v", p.HasNoForks, lo, hi)
	}
}

func TestSerialFractionInvertsAmdahl(t *testing.T) {
	for _, algorithm := range []float64{1, 30} { // how much faster than the baseline it is on one worker
		m := newPrediction(model.Profile{}, model.SchedulerCosts{}, newExactEstimate(algorithm)).Models[0]
		r := &Result{Cell: model.NewWorkloadCell("", 0, "", "", 0, "", 8), Speedup: newExactEstimate(algorithm / (0.2 + 0.8/8))}
		if actual := m.ComputeSerialFraction(r); math.Abs(actual-0.2) > 1e-12 {
			t.Errorf("actual %v, expected 0.2", actual)
		}
	}
}

func TestEachPoolIsBoundByItsOwnTree(t *testing.T) {
	oneWorker := newPrediction(model.Profile{}, model.SchedulerCosts{}, newExactEstimate(1)).Models[0].Measured
	trees := TaskTrees{
		2:   {Work: time.Second, Span: 800 * time.Millisecond, Forks: 1},
		256: {Work: time.Second, Span: 10 * time.Millisecond, Forks: 255},
	}
	m := PredictSpeedups(oneWorker, map[int]TaskTrees{10: trees}, model.SchedulerCosts{}, nil).Models[0]
	_, small := m.ComputeBounds(2)
	_, large := m.ComputeBounds(256)
	if small != 1.25 || large != 100 {
		t.Errorf("at most %v on 2 workers and %v on 256, expected 1.25 and 100", small, large)
	}
}
