// Package tune recommends a workload's threshold, or one of the sub-benchmarks
// of a go test benchmark. Package analysis decides what is measured next.
package tune

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/sampling"
	"github.com/fjbench/fjbench/harness/internal/subject"
)

var roundLimits = sampling.RoundLimits{MinCount: 6, MaxTime: 8 * time.Second}

// TuneWorkload searches the thresholds of a problem, starting from those of axes.
func TuneWorkload(ctx context.Context, sampler *sampling.Sampler, axes sampling.WorkloadAxes) (analysis.Tuning, error) {
	return analysis.TuneThreshold(workloadSampler{ctx, sampler, axes}, axes.Problem.GetSize(), axes.Thresholds)
}

type workloadSampler struct {
	ctx context.Context
	*sampling.Sampler
	axes sampling.WorkloadAxes
}

func (s workloadSampler) ScreenThresholds(thresholds []int) ([]*analysis.Result, error) {
	s.LogProgress("screening thresholds %v", thresholds)
	s.axes.Thresholds = thresholds
	return s.ScreenGroups(s.ctx, s.axes.ListGroups())
}

func (s workloadSampler) ScreenSize(size int, thresholds []int) ([]*analysis.Result, error) {
	s.LogProgress("screening size %d", size)
	s.axes.Problem.Parameters = s.axes.Problem.Parameters.SetInt(model.SizeKey, size)
	s.axes.Thresholds = thresholds
	s.axes.Pools = []sampling.Pool{slices.MaxFunc(s.axes.Pools, func(a, b sampling.Pool) int { return a.WorkerCount - b.WorkerCount })}
	results, err := s.ScreenGroups(s.ctx, s.axes.ListGroups())
	if _, isRejected := errors.AsType[subject.SetupError](err); isRejected {
		return nil, analysis.ErrSizeRejected
	}
	return results, err
}

func (s workloadSampler) ConfirmThresholds(thresholds []int) ([]*analysis.Result, error) {
	s.LogProgress("confirming thresholds %v", thresholds)
	s.axes.Thresholds = thresholds
	return s.MeasureGroups(s.ctx, s.axes.ListGroups(), roundLimits)
}
