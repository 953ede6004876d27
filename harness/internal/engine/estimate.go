package engine

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/fjbench/fjbench/harness/internal/model"
)

const (
	// The fastest trial may be this much faster or slower than the fastest plain
	// loop. The limits differ because a sample is a mean, which is higher.
	maxTrialDeficit = 0.08
	maxTrialExcess  = 0.05
	// If one slow measurement adds maxSpikeShare to every trial, a round holds too few
	// of them: one more or less would bias each sample alike.
	maxSpikeShare = 0.1
	// waitErrorShare is the error of correcting a time for waits, as a share of the correction.
	waitErrorShare = 1.0 / 3
	// A difference of bytesShare plus bytesTolerance in B/op is negligible. So are
	// startUpBytes in a whole process, whose runtime and pool fill their caches.
	bytesShare     = 0.07
	bytesTolerance = 64
	startUpBytes   = 64 << 10
)

// An estimate is what an iteration costs on an otherwise idle machine.
type estimate struct {
	seconds, bytes float64
	startUpBytes   float64 // an iteration's share of the constant
	relativeError  float64 // of seconds, caused by other processes
	spikeShare     float64 // of the time: the longest measurement's excess over the median
}

func newEstimate(observations []observation, hasOtherLoad bool) estimate {
	sample := newSample(model.Cell{}, 0, observations)
	var waitShare float64
	if hasOtherLoad {
		var elapsed, wait time.Duration
		for _, o := range observations {
			elapsed, wait = elapsed+o.Elapsed-o.offCPUTime, wait+o.uncertainWait
		}
		waitShare = min(wait.Seconds()/elapsed.Seconds(), 0.9)
	}
	return estimate{sample.Seconds * (1 - waitShare), sample.Metrics[model.BytesUnit], startUpBytes / float64(sample.IterationCount), waitErrorShare * waitShare, computeSpikeShare(observations)}
}

func computeSpikeShare(observations []observation) float64 {
	var times []time.Duration
	var total time.Duration
	for _, o := range observations {
		ownTime := max(1, o.Elapsed-o.offCPUTime-o.uncertainWait)
		times, total = append(times, ownTime), total+ownTime
	}
	slices.Sort(times)
	return (times[len(times)-1] - times[len(times)/2]).Seconds() / total.Seconds()
}

func findFastest(estimates []estimate) estimate {
	return slices.MinFunc(estimates, func(a, b estimate) int { return cmp.Compare(a.seconds, b.seconds) })
}

type trialOutcome int

const (
	reproduced trialOutcome = iota
	tooFast
	tooSlow
	wrongBytes
	tooFewSpikes
)

// checkTrials compares trials with a plain loop.
func (plainLoop estimate) checkTrials(trials []estimate) trialOutcome {
	fastest := findFastest(trials)
	var meanBytes float64
	for _, trial := range trials {
		meanBytes += trial.bytes / float64(len(trials))
	}
	excess, loadError := math.Log(fastest.seconds/plainLoop.seconds), fastest.relativeError+plainLoop.relativeError
	bytesError := max(plainLoop.bytes-plainLoop.startUpBytes-meanBytes, meanBytes-fastest.startUpBytes-plainLoop.bytes)
	switch {
	case excess < -maxTrialDeficit-loadError:
		return tooFast
	case excess > maxTrialExcess+loadError:
		return tooSlow
	case bytesError > bytesShare*plainLoop.bytes+bytesTolerance:
		return wrongBytes
	case !slices.ContainsFunc(trials, func(trial estimate) bool { return trial.spikeShare <= maxSpikeShare }):
		return tooFewSpikes
	}
	return reproduced
}
