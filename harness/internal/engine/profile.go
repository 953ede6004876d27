package engine

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/fjbench/fjbench/harness/internal/model"
)

const (
	// A first iteration of at least longIteration may count without a warm-up.
	longIteration = 250 * time.Millisecond
	// A plain loop's wall time, with its warm-up, is at most maxLoopOverhead times
	// the time of its iterations. Any more is untimed work in the iterations.
	maxLoopOverhead = 2.5
	// alwaysRunnableShare of a plain loop marks code that never sleeps.
	alwaysRunnableShare = 0.98
)

// A profile is what the probe and the plain loop have shown about a variant.
type profile struct {
	Variant
	cpus []int

	startTime           time.Duration // of a process, set-up included
	iterationTime       time.Duration // untimed work included
	measurementOverhead time.Duration // whatever the iteration count
	peakMemory          float64       // in bytes; 0 if unknown
	firstIteration      estimate

	plainLoop        estimate // the fastest of loopCount
	loopCount        int
	isLoopRepeatable bool
	trials           []estimate // at the latest level
	isAlwaysRunnable bool
}

// probeVariant runs a variant's first iterations, once. It finds a refused size
// or a wrong answer before any long measurement, and what a round will cost.
func (e *Engine) probeVariant(ctx context.Context, variant Variant) (*profile, error) {
	if known := e.profiles[variant]; known != nil {
		return known, nil
	}
	topologies, err := e.options.Machine.Select([]string{variant.Cell.Topology})
	if err != nil {
		return nil, fmt.Errorf("topology %w", err)
	}
	p := &profile{Variant: variant, cpus: topologies[0].CPUs}
	if e.options.PlainLoopsOnly {
		e.profiles[variant] = p
		return p, nil
	}
	r := &runner{engine: e, profile: p, schedule: schedule{iterationCount: 1, measurementCount: 2}}
	defer r.close()
	o, err := r.measure(ctx)
	if err != nil {
		return nil, err
	}
	p.firstIteration = newEstimate([]observation{o}, false)
	if min(o.Elapsed, o.wallTime) < longIteration {
		if o, err = r.measure(ctx); err != nil {
			return nil, err
		}
	}
	p.startTime, p.peakMemory = r.startTime, o.Metrics[model.PeakMemoryUnit]
	p.iterationTime = max(1, min(o.Elapsed+o.UntimedTime, o.wallTime)/time.Duration(o.IterationCount))
	p.measurementOverhead = max(0, o.wallTime-o.Elapsed-o.UntimedTime)
	e.profiles[variant] = p
	return p, nil
}

// measurePlainLoop takes the measurement that short ones must reproduce.
func (e *Engine) measurePlainLoop(ctx context.Context, p *profile) error {
	result, err := e.interleave(ctx, []*profile{p}, []schedule{plainLoopSchedule}, 0)
	if err != nil {
		return err
	}
	observations := result.observations[0]
	latest := newEstimate(observations, result.hasOtherLoad)
	p.isLoopRepeatable = math.Abs(latest.seconds-p.plainLoop.seconds) <= repeatTolerance*latest.seconds
	if p.loopCount++; p.loopCount == 1 || latest.seconds < p.plainLoop.seconds {
		p.plainLoop = latest
	}
	o := observations[len(observations)-1]
	iterationCount := time.Duration(o.IterationCount)
	unreported := min(p.measurementOverhead, scaleDuration(o.wallTime, 1/maxLoopOverhead)/iterationCount)
	// A benchmark may report any time as its own, so the wall time bounds it.
	p.iterationTime = max(1, min(o.Elapsed-o.offCPUTime+o.UntimedTime, o.wallTime)/iterationCount, unreported)
	p.isAlwaysRunnable = e.options.Machine.Quota == 0 && o.runnableTime >= scaleDuration(o.wallTime, alwaysRunnableShare)
	return nil
}
