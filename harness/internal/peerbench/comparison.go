package main

import (
	"slices"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/workloads/peers"
)

// A comparison is one implementation's result on a case, at one worker count.
type comparison struct {
	peers.Implementation
	usesFewerWorkers bool // it is serial, and the worker count is above 1
	seconds          analysis.Estimate
	ratio            analysis.Estimate // its time ÷ fjbench's, in the same rounds
	queuedForks      float64
}

// listComparisons returns fjbench's result, and then every other measured
// implementation's. It returns nil if fjbench was not measured.
func (r *results) listComparisons(c peers.Case, workerCount int) (comparisons []comparison) {
	var referenceTimes []float64
	for _, implementation := range peers.ListImplementations() {
		cell := newCell(c.Name, implementation.Name, workerCount)
		if implementation.IsSerial {
			cell.WorkerCount = 1
		}
		times := r.seconds[cell]
		if implementation.Role == peers.Reference && times != nil {
			referenceTimes = times
		}
		if times == nil || referenceTimes == nil {
			continue
		}
		roundCount := min(len(times), len(referenceTimes))
		comparisons = append(comparisons, comparison{implementation, cell.WorkerCount < workerCount, analysis.EstimateMean(times),
			analysis.EstimateRatioOfSums(times[:roundCount], referenceTimes[:roundCount]), analysis.EstimateMean(r.queuedForks[cell]).Value})
	}
	return comparisons
}

func findFastest(comparisons []comparison, role peers.Role) (fastest comparison, found bool) {
	for _, c := range comparisons {
		if c.Role == role && (!found || c.seconds.Value < fastest.seconds.Value) {
			fastest, found = c, true
		}
	}
	return fastest, found
}

func findComparison(comparisons []comparison, name string) (comparison, bool) {
	if index := slices.IndexFunc(comparisons, func(c comparison) bool { return c.Name == name }); index >= 0 {
		return comparisons[index], true
	}
	return comparison{}, false
}

func findImplementation(name string) (peers.Implementation, bool) {
	for _, implementation := range peers.ListImplementations() {
		if implementation.Name == name {
			return implementation, true
		}
	}
	return peers.Implementation{}, false
}

// getVerdict names a winner only if the ratio's interval excludes 1.
func (c comparison) getVerdict() string {
	switch {
	case !c.ratio.HasInterval():
		return "too few rounds"
	case c.ratio.Hi < 1:
		return c.Name + " wins"
	case c.ratio.Lo > 1:
		return "fjbench wins"
	}
	return "tie"
}

// listMissing returns the implementations of c whose driver did not build.
func (r *results) listMissing(c peers.Case) (names []string) {
	for _, implementation := range peers.ListImplementations() {
		if r.facts[implementation.Driver] == missingVersion && implementation.Supports(c) {
			names = append(names, implementation.Name)
		}
	}
	return names
}

// groupCases returns the measured cases, by Group.
func (r *results) groupCases() [][]peers.Case {
	cases := slices.DeleteFunc(peers.ListCases(), func(c peers.Case) bool { return r.listComparisons(c, slices.Max(r.workerCounts)) == nil })
	return model.GroupBy(cases, func(c peers.Case) peers.Group { return c.Group })
}
