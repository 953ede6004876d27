package explain

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/sampling"
)

// A Request names one benchmark.
type Request struct {
	reference model.Cell      // the sequential code, or else equal to single
	single    model.Cell      // the parallel code on one worker
	pools     []sampling.Pool // by ascending worker count, from 2
}

// PlanBenchmarks returns a request for each benchmark but those that baseline
// names. hasWorkersFlag says that the user chose the worker counts.
func PlanBenchmarks(sampler *sampling.Sampler, packages *sampling.Packages, baseline string, hasWorkersFlag bool) (requests []Request, err error) {
	pools, err := selectPools(sampler, packages.Pools, hasWorkersFlag)
	if err != nil {
		return nil, err
	}
	// The CPU set stays the same, because a benchmark may size its work by runtime.NumCPU.
	oneWorker := sampling.Pool{Topology: pools[0].Topology, WorkerCount: 1}
	for _, cell := range packages.Cells {
		reference, hasSibling := model.FindBaselineSibling(cell, packages.Cells, baseline)
		if !hasSibling {
			reference = cell
		} else if reference == cell {
			continue
		}
		requests = append(requests, Request{oneWorker.AssignCell(reference), oneWorker.AssignCell(cell), pools})
	}
	if len(requests) == 0 {
		return nil, fmt.Errorf("--baseline %s: it names every selected benchmark; widen --bench to their siblings", baseline)
	}
	return requests, nil
}

// PlanWorkload returns the request for the threshold that is fastest on the largest pool.
func PlanWorkload(ctx context.Context, sampler *sampling.Sampler, axes sampling.WorkloadAxes, hasWorkersFlag bool) ([]Request, error) {
	pools, err := selectPools(sampler, axes.Pools, hasWorkersFlag)
	if err != nil {
		return nil, err
	}
	cell := axes.Problem
	// At a threshold of the whole size nothing forks, so there is nothing to explain.
	if axes.Thresholds[0] < cell.GetSize() {
		axes.Thresholds = slices.DeleteFunc(axes.Thresholds, func(threshold int) bool { return threshold >= cell.GetSize() })
	}
	cell.Parameters = cell.Parameters.SetInt(model.ThresholdKey, axes.Thresholds[0])
	if len(axes.Thresholds) > 1 {
		sampler.LogProgress("selecting the fastest of the thresholds %v", axes.Thresholds)
		axes.Pools = pools[len(pools)-1:]
		results, err := sampler.ScreenGroups(ctx, axes.ListGroups())
		if err != nil {
			return nil, err
		}
		cell = analysis.FindBestResult(results).Cell
	}
	cell.WorkerCount = 1
	return []Request{{cell.GetSequentialCell(), cell, pools}}, nil
}

func selectPools(sampler *sampling.Sampler, pools []sampling.Pool, hasWorkersFlag bool) ([]sampling.Pool, error) {
	const maxDefaultPoolCount = 3
	topology, largestCount := pools[0].Topology, pools[len(pools)-1].WorkerCount
	if pools[len(pools)-1].Topology != topology {
		return nil, errors.New("--topologies: explain takes one topology; run it once for each")
	}
	topologies, err := sampler.Options.Machine.Select([]string{topology})
	if err != nil {
		return nil, err
	}
	// The trace shows a thread that waits for a CPU as running, which would read as inflation.
	if cpuCount := len(topologies[0].CPUs); largestCount < 2 || largestCount > cpuCount {
		return nil, fmt.Errorf("explain needs two workers or more, with a CPU for each; --workers is %d, and the CPU count of the topology %s is %d", largestCount, topology, cpuCount)
	}
	pools = slices.DeleteFunc(slices.Clone(pools), func(pool sampling.Pool) bool { return pool.WorkerCount < 2 })
	if hasWorkersFlag {
		return pools, nil
	}
	return sampling.ThinPools(pools, maxDefaultPoolCount), nil
}
