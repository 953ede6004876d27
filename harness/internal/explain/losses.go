package explain

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/model"
)

// An observation is one variant, measured without profiling and then with it.
type observation struct {
	speedup         float64 // over the reference, without profiling
	profiledSeconds float64 // per iteration
	*usage
}

// computeCPUSeconds returns the CPU time of the benchmark's own code in a profiled iteration.
func (o observation) computeCPUSeconds() float64 {
	return o.workers[computing].computeTotal() * o.onCPUShare * o.profiledSeconds
}

// computeLosses divides workerCount − parallel.speedup among the causes. single
// is the same code on one worker, and reference is single or the sequential code.
//
// An iteration takes T on P workers and T1 on one. An activity that occupies w
// workers on average, and w1 on one worker, grows by w·T − w1·T1 per iteration,
// which is w − w1·T1/T in units of speedup. Summed over all activities, this is
// P − T1/T. The rest of the gap, T1/T − speedup, is overhead.
func computeLosses(workerCount int, reference, single, parallel observation) []analysis.Loss {
	selfSpeedup := parallel.speedup / single.speedup
	var losses []analysis.Loss
	remainder := float64(workerCount) - parallel.speedup
	for _, cause := range analysis.Causes {
		growth := subtractScaled(parallel.workers[cause], single.workers[cause], selfSpeedup)
		lostSpeedup := growth.computeTotal()
		switch cause {
		case analysis.CauseUnexplained:
			continue
		case analysis.CauseOverhead:
			lostSpeedup = selfSpeedup - parallel.speedup
			growth = subtractScaled(sumCauses(single.workers), sumCauses(reference.workers), single.speedup)
		case analysis.CauseInflation:
			// With selfSpeedup alone, inflation would absorb every error of the other
			// causes, and the time that other processes took. It counts only as far as the
			// profiled runs' own CPU times confirm it.
			confirmed := parallel.computeCPUSeconds() - single.computeCPUSeconds()
			confirmed /= parallel.profiledSeconds
			lostSpeedup = min(max(confirmed, min(0, lostSpeedup)), max(0, lostSpeedup))
		}
		remainder -= lostSpeedup
		loss := analysis.Loss{Cause: cause, LostSpeedup: lostSpeedup}
		if lostSpeedup > 0 {
			loss.Locations = rankLocations(growth)
		}
		losses = append(losses, loss)
	}
	slices.SortStableFunc(losses, func(a, b analysis.Loss) int { return cmp.Compare(b.LostSpeedup, a.LostSpeedup) })
	return append(losses, analysis.Loss{Cause: analysis.CauseUnexplained, LostSpeedup: remainder})
}

// subtractScaled returns minuend − factor × subtrahend.
func subtractScaled(minuend, subtrahend locationTimes, factor float64) locationTimes {
	difference := locationTimes{}
	maps.Copy(difference, minuend)
	for location, time := range subtrahend {
		difference[location] -= factor * time
	}
	return difference
}

func sumCauses(times causeTimes) locationTimes {
	sum := locationTimes{}
	for _, locations := range times {
		for location, time := range locations {
			sum[location] += time
		}
	}
	return sum
}

// sortLocations returns the keys of times, largest time first.
func sortLocations(times locationTimes) []analysis.Location {
	return slices.SortedFunc(maps.Keys(times), func(a, b analysis.Location) int {
		return cmp.Or(cmp.Compare(times[b], times[a]), cmp.Compare(a.Function, b.Function), a.Line-b.Line, cmp.Compare(a.Caller, b.Caller))
	})
}

func getFunctionKey(location analysis.Location) [2]string {
	return [2]string{location.File, location.Function}
}

// mergeByFunction moves the time of each function to its location with the most time.
func mergeByFunction(times locationTimes) locationTimes {
	merged := locationTimes{}
	for _, locations := range model.GroupBy(sortLocations(times), getFunctionKey) {
		for _, location := range locations {
			merged[locations[0]] += times[location]
		}
	}
	return merged
}

// rankLocations returns the functions that grew most.
func rankLocations(growth locationTimes) []analysis.Location {
	const maxLocationCount, minShareOfLargest = 5, 0.1
	growth = mergeByFunction(growth)
	delete(growth, analysis.Location{})
	var ranked []analysis.Location
	for _, location := range sortLocations(growth) {
		if growth[location] <= 0 || len(ranked) == maxLocationCount || len(ranked) > 0 && growth[location] < minShareOfLargest*growth[ranked[0]] {
			break
		}
		ranked = append(ranked, location)
	}
	return ranked
}
