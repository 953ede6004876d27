package analysis

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/fjbench/fjbench/harness/internal/model"
)

// A Prediction bounds the speedups of one problem on pools of any size.
type Prediction struct {
	Problem
	Machine      *Machine
	Costs        model.SchedulerCosts
	WorkerCounts []int   // the pool sizes that were asked for
	Models       []Model // one for each threshold

	// HasNoForks is set if the code never forked through its Worker, though its
	// thresholds allow it. Its spans and bounds are then unknown.
	HasNoForks bool
}

// TaskTrees are the task trees of one threshold, by pool size. A single one stands
// for every pool; code that splits by Worker.Workers has one for each.
type TaskTrees map[int]model.Profile

// PredictSpeedups makes a model for each threshold of measured, which holds one problem
// on pools of ascending size, from 1. The trees are by threshold.
func PredictSpeedups(measured []*Result, trees map[int]TaskTrees, costs model.SchedulerCosts, workers []int) Prediction {
	p := Prediction{Problem: measured[0].GetProblem(), Machine: measured[0].Machine, Costs: costs, WorkerCounts: workers}
	for _, results := range model.GroupBy(measured, func(r *Result) int { return r.GetThreshold() }) {
		poolTrees := trees[results[0].GetThreshold()]
		m := newModel(poolTrees[slices.Max(slices.Collect(maps.Keys(poolTrees)))], costs, results)
		if len(poolTrees) > 1 {
			m.byPool = map[int]Model{}
			for workers, profile := range poolTrees {
				m.byPool[workers] = newModel(profile, costs, results)
			}
		}
		m.IsRefuted = slices.ContainsFunc(results, m.IsOutsideBounds)
		p.Models = append(p.Models, m)
	}
	p.HasNoForks = slices.ContainsFunc(p.Models, func(m Model) bool { return m.Threshold < p.Parameters.GetInt(model.SizeKey) }) &&
		!slices.ContainsFunc(p.Models, func(m Model) bool { return m.Forks > 0 })
	if p.HasNoForks {
		for i := range p.Models {
			p.Models[i].Span, p.Models[i].IsRefuted = math.NaN(), false
		}
	}
	return p
}

// A Model predicts the speedups of one threshold from its work and span. Its
// times are in seconds. If the tree varies by pool, they are the largest pool's.
type Model struct {
	Threshold           int
	Forks               int64
	Work, Blocked, Span float64

	// IsRough is set if the tasks are too short for the clock, so that Span is
	// more likely too long than too short.
	IsRough    bool
	IsUnsteady bool // as in [record.Profile]

	// IsRefuted is set if a measurement is outside the bounds. Something that the
	// model omits then limits the speedup, so it predicts nothing.
	IsRefuted bool

	Measured []*Result // on this machine, by ascending pool size, from 1

	baseline              float64
	lowFactor, highFactor float64 // factors on Work and Span for the two ends of their interval
	forkDelay             float64 // if every fork on the deepest chain is queued and stolen
	wakeDelay             float64
	byPool                map[int]Model
}

// What the model knows of a default pool.
const (
	spareWorkers = 256   // may wait in Block
	spinTime     = 50e-6 // an idle worker parks after it
)

// newModel joins a task tree's profile to the measurements of the same
// threshold, the first of which is on one worker.
//
// The profile gives the tree's proportions, and the run on one worker its scale:
// that run is paired with the baseline, and pays for forks and garbage as the
// library really does.
func newModel(p model.Profile, costs model.SchedulerCosts, measured []*Result) Model {
	oneWorker := measured[0]
	m := Model{
		Threshold: oneWorker.GetThreshold(), Forks: p.Forks, IsUnsteady: p.Unsteady, Measured: measured,
		Work: oneWorker.Seconds.Value, Blocked: p.Blocked.Seconds(), Span: p.Span.Seconds(),
		baseline:  oneWorker.BaselineSeconds,
		lowFactor: 1, highFactor: 1,
		forkDelay: float64(p.Depth) * (costs.Fork + costs.Steal).Seconds(),
		wakeDelay: costs.Wake.Seconds(),
	}
	if oneWorker.Speedup.HasInterval() {
		m.lowFactor, m.highFactor = oneWorker.Speedup.Value/oneWorker.Speedup.Hi, oneWorker.Speedup.Value/oneWorker.Speedup.Lo
	}
	switch {
	case p.Blocked > 0:
		// One worker already overlaps the waits, so its time is no scale for them.
		m.Work = min(m.Work, p.Work.Seconds())
	case p.Forks == 0:
		m.Span, m.wakeDelay = m.Work, 0
	case p.Work < 2*p.Overhead:
		m.IsRough = true
		m.Span = min(max(m.Span, 1e-9), m.Work)
	default:
		m.Span = m.Work * float64(p.Span) / float64(p.Work)
		// Up to half of what was taken out of the longest chain may be wrong.
		m.IsRough = p.Span < 3*p.Overhead/time.Duration(p.Forks)*time.Duration(p.Depth)
	}
	return m
}

// VariesByPool reports whether each pool size has a task tree of its own.
func (m Model) VariesByPool() bool { return m.byPool != nil }

// SelectPool returns the model of the task tree on a pool of a size.
func (m Model) SelectPool(workers int) Model {
	if poolModel, ok := m.byPool[workers]; ok {
		return poolModel
	}
	return m
}

// ComputeParallelism returns how many tasks run at once, on average, given workers without limit.
func (m Model) ComputeParallelism() float64 { return (m.Work + m.Blocked) / m.Span }

// ComputeBounds returns the least and the most speedup that the model allows.
//
// No schedule beats an even share of the work, or the span. A greedy one needs
// at most their sum (Brent's theorem), here with a span that bears the costs of
// scheduling: its forks are stolen, and it waits for a worker to wake. The pool is
// warm, so more wakes follow only where the span leaves workers the time to park,
// up to one for each doubling of the busy workers. At the end, the caller may have
// parked in its last join, and nothing overlaps that wake.
func (m Model) ComputeBounds(workers int) (lo, hi float64) {
	m = m.SelectPool(workers)
	p := float64(workers)
	waiting := m.Blocked / (p + spareWorkers)
	shortest := max(m.Work/p, waiting, m.Span)

	wakes := 1 + min(math.Log2(p), m.Span/spinTime)
	burdened := m.Span + m.forkDelay + wakes*m.wakeDelay
	if m.Blocked == 0 {
		burdened *= 1 - 1/p // the rest of the span is in the share of the work
	}
	longest := m.Work/p + waiting + burdened
	if workers > 1 {
		longest += m.wakeDelay
	}
	return m.baseline / (longest * m.highFactor), m.baseline / (shortest * m.lowFactor)
}

// PredictBounds is ComputeBounds, or NaN if the model is refuted.
func (m Model) PredictBounds(workers int) (lo, hi float64) {
	if m.IsRefuted {
		return math.NaN(), math.NaN()
	}
	return m.ComputeBounds(workers)
}

// IsOutsideBounds reports whether r's whole interval is more than 5% outside the
// bounds, or its value more than 25%: a wide interval does not support a prediction.
// The result on one worker is the model's input, so it cannot refute it.
func (m Model) IsOutsideBounds(r *Result) bool {
	const intervalMargin, valueMargin = 1.05, 1.25
	lo, hi := m.ComputeBounds(r.WorkerCount)
	return r.WorkerCount > 1 && (r.Speedup.Hi < lo/intervalMargin || r.Speedup.Lo > hi*intervalMargin ||
		r.Speedup.Value < lo/valueMargin || r.Speedup.Value > hi*valueMargin)
}

// ComputeSerialFraction returns the Karp-Flatt metric: the share of a job that would have to
// be sequential for Amdahl's law to give r's speedup. It is NaN on one worker.
// What the parallel code gains on one worker is no parallelism, and is left out.
func (m Model) ComputeSerialFraction(r *Result) float64 {
	if r.WorkerCount == 1 {
		return math.NaN()
	}
	p := float64(r.WorkerCount)
	return (max(1, m.Measured[0].Speedup.Value)/r.Speedup.Value - 1/p) / (1 - 1/p)
}
