package explain

import (
	"maps"

	"github.com/fjbench/fjbench/harness/internal/analysis"
)

// locationTimes holds time by location. The zero Location holds the time that has none.
type locationTimes map[analysis.Location]float64

func (l locationTimes) computeTotal() (total float64) {
	for _, time := range l {
		total += time
	}
	return total
}

type causeTimes map[analysis.Cause]locationTimes

func (c causeTimes) addTime(cause analysis.Cause, location analysis.Location, time float64) {
	if c[cause] == nil {
		c[cause] = locationTimes{}
	}
	c[cause][location] += time
}

// addInProportion adds time to c, divided as weights are. Without weights, it
// goes to defaultCause.
func (c causeTimes) addInProportion(time float64, weights causeTimes, defaultCause analysis.Cause) {
	var totalWeight float64
	for _, locations := range weights {
		totalWeight += locations.computeTotal()
	}
	if totalWeight == 0 {
		c.addTime(defaultCause, analysis.Location{}, time)
		return
	}
	for cause, locations := range weights {
		for location, weight := range locations {
			c.addTime(cause, location, time*weight/totalWeight)
		}
	}
}

// sampleWeights counts the CPU samples of one stack.
type sampleWeights struct {
	totalCount   int
	runningCount int     // of a goroutine in stateRunning
	serialCount  int     // of those, while a worker was idle for lack of work
	callerCount  int     // of those, on the benchmark's own goroutine
	idleWorkers  float64 // summed over the serialCount samples
}

// An account sums worker time while the timer runs. Its totals come from state
// transitions and are exact; CPU samples only divide them.
type account struct {
	elapsed           float64
	runningSeconds    float64
	serialSeconds     float64
	collectingSeconds float64
	waits             causeTimes
	samples           map[*callStack]sampleWeights
}

func newAccount() *account {
	return &account{waits: causeTimes{}, samples: map[*callStack]sampleWeights{}}
}

// A usage says what the workers did during a timed loop.
type usage struct {
	// workers is the mean number of workers in each activity. The sum is the worker
	// count, less the profiler's own time and the idle time that has no cause.
	workers causeTimes
	elapsed float64
	// onCPUShare is the part of the running time in which the OS ran the threads.
	onCPUShare float64
	samples    map[*callStack]sampleWeights
}

func (a *account) computeUsage(workerCount int) *usage {
	running, serial := causeTimes{}, causeTimes{}
	serialShares := a.computeSerialShares()
	var sampledSeconds float64
	for stack, weights := range a.samples {
		sampledSeconds += float64(weights.totalCount) * samplePeriod.Seconds()
		running.addTime(stack.activity, stack.getLeafLocation(), float64(weights.runningCount))
		switch stack.activity {
		case spinning:
		case analysis.CauseScheduling: // the idle workers wait for the scheduler, not for serial code
			serial.addTime(analysis.CauseScheduling, stack.getLeafLocation(), weights.idleWorkers)
		default:
			serial.addTime(analysis.CauseSerial, findSerialLocation(stack, serialShares), weights.idleWorkers)
		}
	}
	seconds := a.waits
	seconds.addTime(analysis.CauseGC, analysis.Location{}, a.collectingSeconds)
	seconds.addInProportion(a.runningSeconds, running, computing)
	seconds.addInProportion(a.serialSeconds, serial, analysis.CauseSerial)
	seconds.addInProportion(seconds[spinning].computeTotal(), a.computeCallerExcess(workerCount), analysis.CauseSerial)
	delete(seconds, spinning)
	for _, locations := range seconds {
		for location := range locations {
			locations[location] /= a.elapsed
		}
	}
	result := &usage{workers: seconds, elapsed: a.elapsed, onCPUShare: 1, samples: a.samples}
	const minSampledShare = 0.9 // a smaller deficit may be sampling error
	if sampledSeconds < minSampledShare*a.runningSeconds {
		result.onCPUShare = sampledSeconds / a.runningSeconds
	}
	return result
}

// computeSerialShares returns, by function, the share of the samples under it
// during which a worker was idle.
func (a *account) computeSerialShares() map[string]float64 {
	shares, runningCounts := map[string]float64{}, map[string]float64{}
	for stack, weights := range a.samples {
		isCounted := map[string]bool{}
		for _, location := range stack.locations {
			if !isCounted[location.Function] {
				isCounted[location.Function] = true
				shares[location.Function] += float64(weights.serialCount)
				runningCounts[location.Function] += float64(weights.runningCount)
			}
		}
	}
	for function := range shares {
		shares[function] /= max(1, runningCounts[function])
	}
	return shares
}

// findSerialLocation returns the innermost frame that is specific to the serial
// phase: a helper that the parallel phase calls too is not the code to change.
func findSerialLocation(stack *callStack, serialShares map[string]float64) analysis.Location {
	const minShare, minShareIncrease = 0.8, 0.1
	best := stack.getLeafLocation()
	for _, location := range stack.locations {
		if serialShares[location.Function] > max(minShare, serialShares[best.Function]+minShareIncrease) {
			best = location
		}
	}
	return best
}

// computeCallerExcess locates the serial code beside spinning workers, which the
// trace shows as running. It returns the functions that have more samples on the
// benchmark's goroutine than on the average other worker.
func (a *account) computeCallerExcess(workerCount int) causeTimes {
	excess := locationTimes{}
	for stack, weights := range a.samples {
		if stack.activity != spinning {
			otherCount := float64(weights.runningCount-weights.callerCount) / float64(max(1, workerCount-1))
			excess[stack.getLeafLocation()] += float64(weights.callerCount) - otherCount
		}
	}
	excess = mergeByFunction(excess)
	maps.DeleteFunc(excess, func(_ analysis.Location, count float64) bool { return count <= 0 })
	return causeTimes{analysis.CauseSerial: excess}
}
