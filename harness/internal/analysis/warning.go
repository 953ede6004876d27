package analysis

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/resultfile"
)

const (
	maxIntervalFactor   = 1.10 // between a value and a bound of its interval
	maxDisturbanceShare = 0.05 // of the CPU time that a cell's processes had
	minOutlierFactor    = 3    // between the longest sample and the next
)

// These hold no figure of a cell, so that one footnote serves every cell.
var (
	warnWide           = Warning{"wide", "The interval is wider than ±10%: measure more rounds, or on a quieter machine."}
	warnOutlier        = Warning{"wide", "One sample took over 3 times as long as any other, and distorts the mean; the interval allows for that. Measure again."}
	warnFewProcesses   = Warning{"few-samples", "Too few samples for an interval: it takes --rounds 3 or more."}
	warnFewSamples     = Warning{"few-samples", "Too few samples for an interval: it takes go test -count 6 or more."}
	warnOversubscribed = Warning{"oversubscribed", "Oversubscribed: there are more workers than CPUs."}
	warnOverQuota      = Warning{"over-quota", "There are more workers than the CPU quota pays for: short runs show a speedup that the container cannot sustain."}
	warnThrottled      = Warning{"throttled", "The CPU quota throttled the processes that measured this."}
	warnStolen         = Warning{"steal", "The hypervisor took over 5% of the CPUs' time from the processes that measured this."}
	warnLoad           = Warning{"load", "Other processes used over 5% of the CPUs' time while this was measured."}
	warnExcluded       = Warning{"excluded", "Over 5% of the measuring time was left out, because something else held the CPUs."}
	warnUnchecked      = Warning{"unchecked", "Unchecked: there was no time to compare these short measurements with a plain loop, so they may miss periodic costs and cache effects. Raise --budget."}
	warnFailedCell     = Warning{"failed", "This cell failed in a later round, and these are its earlier samples."}

	warnOverriddenProcs = Warning{"procs-overridden", "The benchmark set GOMAXPROCS itself, so -cpu had no effect and it has no speedup."}
	warnAmbiguousSuffix = Warning{"ambiguous-name", "The name's last -N was read as GOMAXPROCS, but may be part of the name: go test writes no suffix on one CPU. The output of go test -v is unambiguous."}
	warnLoopSample      = Warning{"loop-first-sample", "With b.Loop and a -cpu list, go test takes the first sample at the list's last value (golang/go#49980). " +
		"This benchmark's looks so, and was left out unless it is the only one. Use fjbench run PACKAGE, or one go test for each GOMAXPROCS."}
)

// A warningList collects distinct warnings.
type warningList []Warning

func (l *warningList) addIf(applies bool, warning Warning) {
	if applies && !slices.Contains(*l, warning) {
		*l = append(*l, warning)
	}
}

// listPrecisionWarnings judges the figure that a table shows: the speedup if
// there is one. averagedSeries are the samples of each mean in that figure.
func listPrecisionWarnings(r *Result, averagedSeries ...[]float64) []Warning {
	estimate := r.Speedup
	if !estimate.IsKnown() {
		estimate = r.Seconds
	}
	switch {
	case !estimate.IsKnown():
		return nil
	case !estimate.HasInterval() && r.Machine.IsGoTestOutput:
		return []Warning{warnFewSamples}
	case !estimate.HasInterval():
		return []Warning{warnFewProcesses}
	case estimate.Hi <= estimate.Value*maxIntervalFactor && estimate.Lo >= estimate.Value/maxIntervalFactor:
		return nil
	case slices.ContainsFunc(averagedSeries, hasOutlier):
		return []Warning{warnOutlier}
	}
	return []Warning{warnWide}
}

func hasOutlier(values []float64) bool {
	sorted := slices.Sorted(slices.Values(values))
	return sorted[len(sorted)-1] > minOutlierFactor*sorted[len(sorted)-2]
}

func listConditionWarnings(r *Result, samples []runSample) (warnings warningList) {
	var capacity, throttled, stolen, load, wall, excluded float64
	for _, sample := range samples {
		d := sample.batch.Disturbance
		wall += d.Wall.Seconds()
		excluded += (sample.batch.Excluded.OffCPUTime + sample.batch.Excluded.DiscardedTime).Seconds()
		capacity += d.Wall.Seconds() * float64(d.CPUs)
		throttled += d.Throttled.Seconds()
		stolen += d.Stolen.Seconds()
		load += d.OtherLoad.Seconds()
		warnings.addIf(sample.batch.Unchecked, warnUnchecked)
		warnings.addIf(slices.ContainsFunc(sample.run.FailedCells, func(failed resultfile.FailedCell) bool { return failed.Cell == r.Cell }), warnFailedCell)
	}
	if machine := &samples[0].run.Machine; !r.IsReference {
		cpuCount := len(findCPUs(machine, r.Topology))
		warnings.addIf(cpuCount > 0 && r.WorkerCount > cpuCount, warnOversubscribed)
		warnings.addIf(machine.Quota > 0 && float64(r.WorkerCount) > machine.Quota, warnOverQuota)
	}
	warnings.addIf(throttled > 0, warnThrottled)
	warnings.addIf(stolen > maxDisturbanceShare*capacity, warnStolen)
	warnings.addIf(load > maxDisturbanceShare*capacity, warnLoad)
	warnings.addIf(excluded > maxDisturbanceShare*wall, warnExcluded)
	return warnings
}

// listMachineWarnings takes the runs of one Machine, and all runs of the report.
func listMachineWarnings(pool, allRuns []fileRun) (warnings warningList) {
	first := pool[0]
	for _, run := range pool {
		warnings.addIf(run.Failure != "", Warning{"failed", "The run failed: " + run.Failure})
		warnings.addIf(!run.Complete, Warning{"incomplete", fmt.Sprintf("Incomplete: %s ends after %d samples. To finish it, repeat its run with --resume.", run.fileName, run.countSamples())})
		warnings.addIf(run.Machine.ID != first.Machine.ID, Warning{"several-hosts", "The shards ran on several machines of this type, so cells of different shards are less comparable."})
	}
	// Runs with one matrix have the same shards missing.
	for _, group := range mergeGroups(slices.Collect(slices.Chunk(pool, 1)), isSameStudy) {
		if group[0].Shard.Count > 1 {
			warnings.addShardWarnings(group, allRuns)
		}
	}
	m := first.Machine
	warnings.addIf(first.Build.Race, Warning{"race", "Built with the race detector, which slows code several times over and changes its scaling."})
	warnings.addIf(!m.Pinned, Warning{"unpinned", "Unpinned: the operating system chose the CPUs."})
	warnings.addIf(m.Quota > 0, Warning{"quota", fmt.Sprintf("Run under a quota of %.3g CPUs.", m.Quota)})
	warnings.addIf(m.Scaling != "", Warning{"scaling", "Frequency scaling (" + m.Scaling + ") may run one busy core faster than several, which lowers speedups."})
	return warnings
}

// addShardWarnings takes the pooled shards of one study.
func (l *warningList) addShardWarnings(shards, allRuns []fileRun) {
	const maxListedCount = 10
	first := shards[0]
	var missing []string
	explanation := ""
	for index := 1; index <= first.Shard.Count && len(missing) <= maxListedCount; index++ {
		hasIndex := func(run fileRun) bool { return run.Shard == model.Shard{Index: index, Count: first.Shard.Count} }
		if slices.ContainsFunc(shards, hasIndex) {
			continue
		}
		if missing = append(missing, strconv.Itoa(index)); len(missing) > maxListedCount {
			missing[maxListedCount] = "and more"
		}
		if other := slices.IndexFunc(allRuns, hasIndex); other >= 0 && explanation == "" {
			explanation = fmt.Sprintf(" Shard %d in %s is not merged with these; it differs in its ", index, allRuns[other].fileName)
			if difference := describeDifference(first, allRuns[other]); difference != "" {
				explanation += difference + "."
			} else {
				explanation += "matrix or machine."
			}
		}
	}
	l.addIf(missing != nil, Warning{"missing-shards", fmt.Sprintf("Incomplete: of %d shards, these are missing: %s.%s", first.Shard.Count, strings.Join(missing, ", "), explanation)})

	other := slices.IndexFunc(shards, func(run fileRun) bool { return !slices.Equal(run.Matrix, first.Matrix) })
	if other < 0 {
		return
	}
	unmeasured := make(map[model.Cell]bool)
	for _, run := range shards {
		for _, cell := range run.Matrix {
			unmeasured[cell] = true
		}
	}
	for _, run := range shards {
		for _, batch := range run.Batches {
			for _, sample := range batch.Samples {
				delete(unmeasured, sample.Cell)
			}
		}
	}
	*l = append(*l, Warning{"unequal-cpu-sets", fmt.Sprintf("The shards had different CPU sets, so %s planned %d cells and %s %d; %d of their cells are in no shard. "+
		"To plan one matrix, give --topologies that every CPU set has.", first.fileName, len(first.Matrix), shards[other].fileName, len(shards[other].Matrix), len(unmeasured))})
}

// IsOversubscribed reports whether r had more workers than its CPUs, or its quota, could run.
func (r *Result) IsOversubscribed() bool {
	return slices.Contains(r.Warnings, warnOversubscribed) || slices.Contains(r.Warnings, warnOverQuota)
}
