package engine

import (
	"time"

	"github.com/fjbench/fjbench/harness/internal/machine"
)

const (
	// Uncontended measurements stand for a variant if they are one in
	// minKeptDivisor of those scheduled. Retakes aim for one in targetKeptDivisor.
	minKeptDivisor    = 4
	targetKeptDivisor = 2
	// Consecutive retakes that yield nothing may last as long as maxRetryLoops plain
	// loops, so a load that never ends costs this much once.
	maxRetryLoops = 3
	// Each kept measurement pays for retakes of this many times its length.
	retryRefundFactor = 2
)

// A loadMeter reports what other processes do on a CPU set.
type loadMeter interface {
	Read(ownCPUTime time.Duration) machine.Disturbance
	Sustains(threadCount int) bool
}

// A retryLimit bounds the time spent on retakes.
type retryLimit struct{ usedTime time.Duration }

func (l *retryLimit) refundTime(keptTime time.Duration) {
	l.usedTime = max(0, l.usedTime-retryRefundFactor*keptTime)
}

// getRetryLimit keeps long measurements, which an intermittent load always
// hits, from using up the retakes of short ones.
func (r *runner) getRetryLimit() *retryLimit {
	if r.schedule.measurementCount == 1 {
		return &r.engine.loopRetries
	}
	return &r.engine.shortRetries
}

// An interferenceFilter holds the observations of one block and round, in the
// order of time, and selects those that other processes did not delay.
type interferenceFilter struct {
	runners      []*runner
	observations []observation
	meter        loadMeter
	hasOtherLoad bool
}

// detectOtherLoad reports whether other processes ran for long enough to cause
// the waits. A variant's threads also wait for each other, which is its own cost.
func (f *interferenceFilter) detectOtherLoad() bool {
	var wait, ownCPUTime time.Duration
	for _, o := range f.observations {
		if f.isContended(o) {
			wait += o.uncertainWait
		}
	}
	for _, r := range f.runners {
		ownCPUTime += r.cpuTime
	}
	f.hasOtherLoad = f.hasOtherLoad || wait > 0 && f.meter.Read(ownCPUTime).OtherLoad >= wait/2
	return f.hasOtherLoad
}

// isContended is false for a variant with more threads than CPUs, which always waits.
func (f *interferenceFilter) isContended(o observation) bool {
	threadCount := o.runner.profile.Cell.WorkerCount
	return o.isContended() && threadCount <= len(o.runner.profile.cpus) && f.meter.Sustains(threadCount)
}

// splitUncontended returns each runner's observations that are uncontended. A
// short one must also have uncontended adjacent ones: between two contended
// measurements it escaped by chance, probably because it was fast.
func (f *interferenceFilter) splitUncontended() map[*runner][]observation {
	kept := map[*runner][]observation{}
	for index, o := range f.observations {
		isKept := !f.isContended(o)
		if o.runner.schedule.measurementCount > 1 {
			for _, adjacent := range f.observations[max(0, index-1):min(index+2, len(f.observations))] {
				isKept = isKept && !f.isContended(adjacent)
			}
		}
		if isKept {
			kept[o.runner] = append(kept[o.runner], o)
		}
	}
	return kept
}

// listRetakes returns the runners that should take one more measurement. Those
// with short measurements go together, to stay paired.
func (f *interferenceFilter) listRetakes() (retakes []*runner) {
	if !f.detectOtherLoad() {
		return nil
	}
	kept, isAnyLacking := f.splitUncontended(), false
	for _, r := range f.runners {
		isLacking := targetKeptDivisor*len(kept[r]) < r.schedule.measurementCount && r.getRetryLimit().usedTime < maxRetryLoops*r.engine.options.LoopTime
		if isLacking || r.schedule.measurementCount > 1 {
			retakes = append(retakes, r)
		}
		isAnyLacking = isAnyLacking || isLacking
	}
	if !isAnyLacking {
		return nil
	}
	return retakes
}

// selectObservations returns the observations that count, by runner, and the
// time of the others. All runners are treated alike, so that a load cannot tip
// the comparison.
func (f *interferenceFilter) selectObservations() (selected map[*runner][]observation, discardedTime time.Duration) {
	selected = f.splitUncontended()
	isEnough := f.detectOtherLoad()
	for _, r := range f.runners {
		isEnough = isEnough && minKeptDivisor*len(selected[r]) >= r.schedule.measurementCount
		for _, o := range selected[r] {
			r.getRetryLimit().refundTime(o.wallTime)
			discardedTime -= o.wallTime
		}
	}
	var elapsed, parallelWait time.Duration
	for _, o := range f.observations {
		discardedTime += o.wallTime
		elapsed, parallelWait = elapsed+o.Elapsed, parallelWait+o.parallelWait
	}
	if isEnough {
		return selected, discardedTime
	}
	clear(selected)
	for _, o := range f.observations {
		if f.hasOtherLoad && parallelWait > scaleDuration(elapsed, contendedShare) {
			o.uncertainWait, o.offCPUTime = o.uncertainWait+o.offCPUTime, 0
		} else if f.hasOtherLoad && o.runner.schedule.measurementCount > 1 {
			o.uncertainWait, o.offCPUTime = max(0, o.uncertainWait+o.offCPUTime-o.expectedOffCPUTime), o.expectedOffCPUTime
		}
		selected[o.runner] = append(selected[o.runner], o)
	}
	return selected, 0
}
