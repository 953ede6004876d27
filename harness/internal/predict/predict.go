// Package predict records a workload's task trees, and measures the speedups
// that scale and check the model of package analysis.
package predict

import (
	"context"
	"slices"
	"time"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/sampling"
	"github.com/fjbench/fjbench/harness/internal/subject"
	"github.com/fjbench/fjbench/harness/internal/subject/workload"
)

const (
	recordingTime = 400 * time.Millisecond // of one threshold, unless single runs are longer
	maxPoolCount  = 4                      // of the measured pools
)

var roundLimits = sampling.RoundLimits{MinCount: 6, MaxTime: 4 * time.Second}

// PredictWorkload bounds the speedup of each threshold of axes on pools of
// workerCounts, which are ascending. Their default is 2, 4, … 256.
func PredictWorkload(ctx context.Context, sampler *sampling.Sampler, program *workload.Subject, axes sampling.WorkloadAxes, workerCounts []int) (prediction analysis.Prediction, err error) {
	if len(workerCounts) == 0 {
		workerCounts = []int{2, 4, 8, 16, 32, 64, 128, 256}
	}
	// A steal needs two workers.
	cell := axes.Pools[min(1, len(axes.Pools)-1)].AssignCell(axes.Problem)
	axes.Pools = sampling.ThinPools(axes.Pools, maxPoolCount)
	recordedCounts := slices.Clone(workerCounts)
	for _, pool := range axes.Pools[1:] {
		recordedCounts = append(recordedCounts, pool.WorkerCount)
	}
	slices.Sort(recordedCounts)
	recordedCounts = slices.Compact(recordedCounts)

	var costs model.SchedulerCosts
	err = sampler.RunProcess(ctx, cell, 0, func(ctx context.Context, config subject.ProcessConfig) (err error) {
		costs, err = program.MeasureSchedulerCosts(ctx, config)
		return err
	})
	if err != nil {
		return prediction, err
	}
	duration := recordingTime
	if budget := sampler.Options.Budget; budget > 0 {
		duration = min(duration, budget/time.Duration(4*len(axes.Thresholds)))
	}
	treesByThreshold := map[int]analysis.TaskTrees{}
	for _, threshold := range axes.Thresholds {
		sampler.LogProgress("recording threshold %d", threshold)
		cell.Parameters = cell.Parameters.SetInt(model.ThresholdKey, threshold)
		err := sampler.RunProcess(ctx, cell, 2*duration, func(ctx context.Context, config subject.ProcessConfig) error {
			session, err := program.SetUpCell(ctx, config)
			if err != nil {
				return err
			}
			defer session.Close()
			treesByThreshold[threshold], err = recordTrees(session, recordedCounts, duration)
			return err
		})
		if err != nil {
			return prediction, err
		}
	}
	sampler.LogProgress("measuring on this machine")
	measured, err := sampler.MeasureGroups(ctx, axes.ListGroups(), roundLimits)
	if err != nil {
		return prediction, err
	}
	return analysis.PredictSpeedups(measured, treesByThreshold, costs, workerCounts), nil
}

// recordTrees records the tree for the largest of the ascending workerCounts, and
// for the others too if the smallest has a different tree.
func recordTrees(session *workload.Session, workerCounts []int, duration time.Duration) (analysis.TaskTrees, error) {
	smallerCounts, largestCount := workerCounts[:len(workerCounts)-1], workerCounts[len(workerCounts)-1]
	tree, err := session.RecordProfile(largestCount, duration)
	trees := analysis.TaskTrees{largestCount: tree}
	if err != nil || len(smallerCounts) == 0 {
		return trees, err
	}
	smallestTree, err := session.RecordProfile(smallerCounts[0], 0)
	if err != nil || smallestTree.Forks == tree.Forks && smallestTree.Depth == tree.Depth {
		return trees, err
	}
	for _, workerCount := range smallerCounts {
		if trees[workerCount], err = session.RecordProfile(workerCount, duration/time.Duration(len(smallerCounts))); err != nil {
			return nil, err
		}
	}
	return trees, nil
}
