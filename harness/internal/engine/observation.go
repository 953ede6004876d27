package engine

import (
	"time"

	"github.com/fjbench/fjbench/harness/internal/machine"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/subject"
)

const (
	// A measurement is contended if waits for a CPU may make up this share of it.
	contendedShare = 0.05
	// Code that is always runnable has stalled if it was runnable for less than
	// stalledShare of a measurement, less stallMargin.
	stalledShare = 0.9
	stallMargin  = 500 * time.Microsecond
)

// A usageReading holds the scheduler's counts since the previous reading.
type usageReading struct {
	machine.Usage
	end time.Duration // since the measurement was requested
}

// An observation is a measurement, with what the scheduler did meanwhile.
type observation struct {
	subject.Measurement
	runner *runner

	wallTime, cpuTime, runnableTime time.Duration

	// offCPUTime is the part of Elapsed for which other processes certainly
	// delayed the only busy thread.
	offCPUTime time.Duration
	// expectedOffCPUTime also holds the timed iterations' proportional share of the
	// delays that may have hit the warm-up instead. It is right only on average.
	expectedOffCPUTime time.Duration
	// uncertainWait is the further wait for a CPU that may be part of Elapsed.
	// parallelWait is the part of that with several busy threads, whose effect on
	// Elapsed nobody can compute.
	uncertainWait, parallelWait time.Duration

	pausedTime time.Duration
	wasStopped bool
}

// newObservation assigns waits to the timed iterations, which lie at the end of
// the readings, after the subject's set-up and warm-up.
func newObservation(r *runner, measurement subject.Measurement, readings []usageReading) observation {
	o := observation{Measurement: measurement, runner: r, wallTime: readings[len(readings)-1].end}
	o.Elapsed = max(o.Elapsed, 1) // an iteration may be shorter than the clock's resolution
	windowStart := o.wallTime - o.Elapsed - o.UntimedTime
	var start, certainWait, expectedWait, possibleWait, windowCPUTime time.Duration
	for _, reading := range readings {
		o.cpuTime += reading.CPUTime
		o.runnableTime += reading.RunnableTime
		o.wasStopped = o.wasStopped || reading.WasStopped
		overlap := max(0, reading.end-max(start, windowStart))
		wait := min(reading.LongestWait, overlap)
		possibleWait += wait
		if overlap > 0 {
			windowCPUTime += reading.CPUTime
		}
		// In code that mostly sleeps, a thread may wait while the critical path sleeps on.
		if reading.IsWaitExternal && 2*reading.RunnableTime >= reading.end-start {
			if len(readings) == 1 { // then CPUTime is exact, and a thread either runs or waits
				reading.LongestWait = min(reading.LongestWait, max(0, reading.end-reading.CPUTime))
			}
			certainWait += max(0, min(wait, reading.LongestWait-(reading.end-start-overlap)))
			expectedWait += min(wait, scaleDuration(reading.LongestWait, overlap.Seconds()/max(reading.end-start, 1).Seconds()))
		} else {
			o.parallelWait += wait
		}
		start = reading.end
	}
	timedShare := o.Elapsed.Seconds() / (o.Elapsed + o.UntimedTime).Seconds()
	// The kernel books a wait when it ends, so it may have begun before the reading.
	// The CPU time bounds what such a wait can take off.
	maxOffCPUTime := max(0, o.Elapsed-max(1, scaleDuration(windowCPUTime, timedShare/maxLoopOverhead)))
	o.offCPUTime = min(max(0, certainWait-o.UntimedTime), maxOffCPUTime)
	o.expectedOffCPUTime = min(max(scaleDuration(expectedWait, timedShare), o.offCPUTime), maxOffCPUTime)
	o.uncertainWait = max(0, scaleDuration(possibleWait, timedShare)-o.offCPUTime)
	o.parallelWait = min(scaleDuration(o.parallelWait, timedShare), o.uncertainWait)
	return o
}

// isContended uses a share, not a time: a long measurement is the likeliest to
// be interrupted, so a cell's own slow iterations would be discarded first.
func (o observation) isContended() bool {
	return o.uncertainWait > scaleDuration(o.Elapsed, contendedShare)
}

// isStalled detects a pause that is too short for the pauseClock.
func (o observation) isStalled() bool {
	return o.runnableTime > 0 && o.runnableTime < scaleDuration(min(o.Elapsed, o.wallTime), stalledShare)-stallMargin
}

func scaleDuration(duration time.Duration, factor float64) time.Duration {
	return time.Duration(float64(duration) * factor)
}

// newSample summarizes observations of one cell. It uses means, so that the
// cell's own slow iterations stay in its time.
func newSample(cell model.Cell, round int, observations []observation) model.Sample {
	sample := model.Sample{Cell: cell, Round: round, Speedup: 1, Metrics: map[string]float64{}}
	var elapsed time.Duration
	weights := map[string]float64{}
	for _, o := range observations {
		sample.IterationCount += o.IterationCount
		elapsed += o.Elapsed - o.offCPUTime
		for unit, value := range o.Metrics {
			weight := float64(o.IterationCount)
			switch model.FindMetric(unit).Aggregation {
			case model.Maximum:
				sample.Metrics[unit] = max(sample.Metrics[unit], value)
				continue
			case model.MeanPerSecond:
				weight = (o.Elapsed - o.offCPUTime).Seconds()
				value *= o.Elapsed.Seconds() / weight
			}
			weights[unit] += weight
			sample.Metrics[unit] += (value - sample.Metrics[unit]) * (weight / weights[unit])
		}
	}
	sample.Seconds = elapsed.Seconds() / float64(sample.IterationCount)
	return sample
}
