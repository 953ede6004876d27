// Package explain accounts for the gap between the worker count and the speedup.
//
// The engine measures the speedup without profiling. Then each variant runs once
// under Go's execution tracer and CPU profiler. The trace gives the exact time
// for which workers ran or were idle, and for what they waited; the CPU samples
// in it divide the running time among functions.
package explain

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/engine"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/sampling"
	"github.com/fjbench/fjbench/harness/internal/subject"
)

// The losses are no more exact than the profiles, so few unprofiled rounds do.
var roundLimits = sampling.RoundLimits{MinCount: 3, MaxTime: 3 * time.Second}

// ExplainScaling measures and profiles request. The sampler's subjects must be
// profilers. directory receives a subdirectory of profiles per variant.
func ExplainScaling(ctx context.Context, sampler *sampling.Sampler, request Request, directory string) (analysis.Explanation, error) {
	explanation := analysis.Explanation{Name: formatName(request.single), Baseline: "the benchmark on one worker"}
	group := []model.Cell{request.reference}
	if request.reference != request.single {
		group = append(group, request.single)
		explanation.Baseline = formatName(request.reference)
	}
	singleIndex := len(group) - 1
	for _, pool := range request.pools {
		group = append(group, pool.AssignCell(request.single))
	}
	if err := os.MkdirAll(directory, 0o777); err != nil {
		return explanation, fmt.Errorf("%w; name a writable directory with --out", err)
	}
	sampler.LogProgress("measuring %s", explanation.Name)
	results, err := sampler.MeasureGroups(ctx, [][]model.Cell{group}, roundLimits)
	if err != nil {
		return explanation, err
	}
	observations := make([]observation, len(group))
	for index, cell := range group {
		cellDirectory := filepath.Join(directory, fmt.Sprint("workers-", cell.WorkerCount))
		if index < singleIndex {
			cellDirectory = filepath.Join(directory, "sequential")
		}
		observed, err := recordUsage(ctx, sampler, sampler.GetSubject(cell), cell, cellDirectory, 1)
		if err == nil {
			err = writeTimedProfile(cellDirectory, observed.usage, samplePeriod)
		}
		if err != nil {
			return explanation, err
		}
		if observed.speedup = 1; index > 0 {
			observed.speedup = results[index-1].Speedup.Value
		}
		if observations[index] = observed; index > singleIndex {
			losses := computeLosses(cell.WorkerCount, observations[0], observations[singleIndex], observed)
			explanation.Breakdowns = append(explanation.Breakdowns, analysis.Breakdown{Result: results[index-1], Losses: losses, ProfileDirectory: cellDirectory})
		}
	}
	return explanation, nil
}

func formatName(cell model.Cell) string {
	if cell.Package != "" {
		return "Benchmark" + cell.GetName()
	}
	return cell.GetName()
}

// recordUsage runs cell under the profilers for loopFactor × the engine's
// LoopTime, and saves the profiles in directory. It leaves the speedup unset.
// The CPU profiler takes 100 samples per second and busy worker.
func recordUsage(ctx context.Context, sampler *sampling.Sampler, program subject.Subject, cell model.Cell, directory string, loopFactor float64) (observation, error) {
	sampler.LogProgress("profiling %v", cell)
	directory, err := filepath.Abs(directory)
	if err != nil {
		return observation{}, err
	}
	if err := os.MkdirAll(directory, 0o777); err != nil {
		return observation{}, err
	}
	const loopTimeoutFactor = 5 // go test approaches the loop's length in several runs
	loopTime := time.Duration(loopFactor * float64(cmp.Or(sampler.Options.LoopTime, engine.DefaultLoopTime)))
	var measurement subject.Measurement
	err = sampler.RunProcess(ctx, cell, loopTimeoutFactor*loopTime, func(ctx context.Context, config subject.ProcessConfig) (err error) {
		config.LoopTime = loopTime
		measurement, err = program.(subject.Profiler).RecordProfiles(ctx, config, directory)
		return err
	})
	if err != nil {
		return observation{}, err
	}
	usage, err := readUsage(ctx, filepath.Join(directory, subject.TraceFile), cell.WorkerCount)
	return observation{profiledSeconds: measurement.Elapsed.Seconds() / float64(measurement.IterationCount), usage: usage}, err
}
