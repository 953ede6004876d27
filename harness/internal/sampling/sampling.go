// Package sampling runs the engine for the commands that answer one question
// and keep their samples in memory: tune, predict and explain.
package sampling

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/engine"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/plan"
	"github.com/fjbench/fjbench/harness/internal/resultfile"
	"github.com/fjbench/fjbench/harness/internal/subject"
)

// A Sampler measures groups of cells. The first cell of a group is the reference of the others.
type Sampler struct {
	Options    engine.Options  // Budget covers all calls, and is counted from Header.Started
	Header     model.RunHeader // describes the results
	RoundCount int             // of MeasureGroups; 0 continues until the speedups are precise
	GetSubject func(model.Cell) subject.Subject
}

// ScreenGroups takes two short samples without a pilot. They can rank many cells
// quickly, but no figure that is reported with an interval may rest on them.
func (s *Sampler) ScreenGroups(ctx context.Context, groups [][]model.Cell) ([]*analysis.Result, error) {
	const roundCount, cellTime = 2, 25 * time.Millisecond
	options := s.Options
	options.SkipPilot, options.CellTime, options.Log = true, cellTime, nil
	return s.runExperiment(ctx, options, s.listEngineGroups(groups), &collector{minRoundCount: roundCount, maxRoundCount: roundCount})
}

// RoundLimits bound the rounds that follow the pilots, unless Sampler.RoundCount is set.
type RoundLimits struct {
	MinCount int
	MaxTime  time.Duration // no round after the first MinCount starts later than this
}

// MeasureGroups takes samples until every speedup is known to 2%, within limits.
// It returns the results of the candidates, in the order of groups.
func (s *Sampler) MeasureGroups(ctx context.Context, groups [][]model.Cell, limits RoundLimits) ([]*analysis.Result, error) {
	return s.MeasureVariants(ctx, s.listEngineGroups(groups), limits)
}

// MeasureVariants is MeasureGroups for cells whose subjects are given.
func (s *Sampler) MeasureVariants(ctx context.Context, groups []engine.Group, limits RoundLimits) ([]*analysis.Result, error) {
	const minRoundCountInBudget, maxRoundCount = 3, 30
	c := &collector{minRoundCount: limits.MinCount, maxRoundCount: maxRoundCount, maxRoundTime: limits.MaxTime}
	if s.RoundCount > 0 {
		c.minRoundCount, c.maxRoundCount = s.RoundCount, s.RoundCount
	} else if s.Options.Budget > 0 {
		c.minRoundCount = minRoundCountInBudget
	}
	return s.runExperiment(ctx, s.Options, groups, c)
}

// GetUsedBudget returns the share of the budget that has elapsed, or 0 without a budget.
func (s *Sampler) GetUsedBudget() float64 {
	if s.Options.Budget == 0 {
		return 0
	}
	return float64(time.Since(s.Header.Started)) / float64(s.Options.Budget)
}

// newBudgetError says that the budget ended before there was a result.
func (s *Sampler) newBudgetError() error {
	return fmt.Errorf("--budget %v ran out before there was an answer; raise it, or use a smaller size or fewer values", s.Options.Budget)
}

// LogProgress writes one line to the log, if there is one.
func (s *Sampler) LogProgress(format string, arguments ...any) {
	if s.Options.Log != nil {
		fmt.Fprintf(s.Options.Log, format+"\n", arguments...)
	}
}

// LimitToBudget returns a context for work outside the engine, which ends with the budget.
func (s *Sampler) LimitToBudget(ctx context.Context) (context.Context, context.CancelFunc) {
	if s.Options.Budget == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithDeadlineCause(ctx, s.Header.Started.Add(s.Options.Budget), s.newBudgetError())
}

// RunProcess calls run with the configuration of a process for cell outside the
// engine. The context ends with the budget, or the timeout after expectedTime.
func (s *Sampler) RunProcess(ctx context.Context, cell model.Cell, expectedTime time.Duration, run func(context.Context, subject.ProcessConfig) error) error {
	config := subject.ProcessConfig{Cell: cell, Round: 1}
	topologies, err := s.Options.Machine.Select([]string{cell.Topology})
	if err != nil {
		return err
	}
	if s.Options.Machine.Pinned {
		config.CPUs = topologies[0].CPUs
	}
	ctx, cancelBudget := s.LimitToBudget(ctx)
	defer cancelBudget()
	timeout := cmp.Or(s.Options.Timeout, engine.DefaultTimeout)
	processContext, cancel := context.WithTimeoutCause(ctx, expectedTime+timeout,
		fmt.Errorf("stopped after %v without an answer; if it is slow and not stuck, raise --timeout", timeout))
	defer cancel()
	if err := run(processContext, config); err != nil {
		return cmp.Or(context.Cause(ctx), fmt.Errorf("%v: %w", cell, err))
	}
	return nil
}

func (s *Sampler) listEngineGroups(cellGroups [][]model.Cell) []engine.Group {
	var groups []engine.Group
	for _, cells := range cellGroups {
		var variants []engine.Variant
		for _, cell := range cells {
			variants = append(variants, engine.Variant{Subject: s.GetSubject(cell), Cell: cell})
		}
		groups = append(groups, engine.Group{Reference: variants[0], Candidates: variants[1:]})
	}
	return groups
}

func (s *Sampler) runExperiment(ctx context.Context, options engine.Options, groups []engine.Group, c *collector) ([]*analysis.Result, error) {
	if options.Budget > 0 {
		// The rest is for printing the answer and drawing its chart.
		const maxReserve = 500 * time.Millisecond
		if options.Budget -= time.Since(s.Header.Started) + min(maxReserve, options.Budget/10); options.Budget <= 0 {
			return nil, s.newBudgetError()
		}
	}
	c.header, c.batches = s.Header, make([][]model.Batch, len(groups))
	if err := engine.New(options).RunExperiment(ctx, groups, c, c); err != nil {
		return nil, err
	}
	var results []*analysis.Result
	for groupIndex, batches := range c.batches {
		if len(batches) < c.minRoundCount {
			return nil, s.newBudgetError()
		}
		results = append(results, c.summarizeGroup(groupIndex)...)
	}
	return results, nil
}

// A collector is the engine's stop rule and sink.
type collector struct {
	minRoundCount, maxRoundCount int
	maxRoundTime                 time.Duration

	header         model.RunHeader
	batches        [][]model.Batch // by group index
	firstBatchTime time.Time
	roundCount     int // that every group gets; raised by one while a speedup is imprecise
}

func (c *collector) ListPendingRounds(groupIndex int) []int {
	var rounds []int
	for round := len(c.batches[groupIndex]) + 1; round <= max(c.minRoundCount, c.roundCount); round++ {
		rounds = append(rounds, round)
	}
	return rounds
}

func (c *collector) AddBatch(groupIndex int, batch model.Batch) error {
	if c.firstBatchTime.IsZero() {
		c.firstBatchTime = time.Now()
	}
	c.batches[groupIndex] = append(c.batches[groupIndex], batch)
	isRoundComplete := !slices.ContainsFunc(c.batches, func(batches []model.Batch) bool { return len(batches) < batch.Round })
	if !isRoundComplete || batch.Round >= c.maxRoundCount || time.Since(c.firstBatchTime) >= c.maxRoundTime {
		return nil
	}
	for index := range c.batches {
		if slices.ContainsFunc(c.summarizeGroup(index), isImprecise) {
			c.roundCount = batch.Round + 1
		}
	}
	return nil
}

func (*collector) AddFailure(_ int, err error) error { return err }

// summarizeGroup returns the results of a group's candidates, in their order.
func (c *collector) summarizeGroup(groupIndex int) []*analysis.Result {
	run := &resultfile.Run{RunHeader: c.header, Complete: true}
	for _, batch := range c.batches[groupIndex] {
		// The reference is omitted: a candidate may have the same cell.
		batch.Samples = batch.Samples[1:]
		run.Batches = append(run.Batches, batch)
	}
	for _, sample := range run.Batches[0].Samples {
		run.Matrix = append(run.Matrix, sample.Cell)
	}
	results := analysis.Summarize(&resultfile.File{Runs: []*resultfile.Run{run}}).Results
	// Summarize fixes the speedup of a sequential cell at 1, but here its reference may be another build.
	for index, result := range results {
		var referenceSeconds, seconds []float64
		for _, batch := range run.Batches {
			sample := batch.Samples[index]
			referenceSeconds, seconds = append(referenceSeconds, sample.Seconds*sample.Speedup), append(seconds, sample.Seconds)
		}
		result.Speedup = analysis.EstimateRatioOfSums(referenceSeconds, seconds)
	}
	return results
}

// isImprecise reports whether more samples could still change a comparison at a tolerance of 5%.
func isImprecise(result *analysis.Result) bool {
	const maxIntervalFactor = 1.02
	return result.SampleCount < plan.MinRounds || result.Speedup.Hi > result.Speedup.Value*maxIntervalFactor
}
