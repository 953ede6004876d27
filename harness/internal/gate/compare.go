// Package gate measures whether HEAD is slower than BASE. It is the engine's
// client for the commands compare and bisect.
package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/engine"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/plan"
)

const (
	// The default budget, which starts after the first builds.
	baseBudget    = 2 * time.Minute
	budgetPerCell = 20 * time.Second
	// Under the default budget, a cell near the tolerance stops after so many rounds.
	defaultMaxRoundCount = 128
)

// NoTimeLimit is the FailureTimeLimit that decides every cell.
const NoTimeLimit = time.Duration(math.MaxInt64)

// Options configure Compare.
type Options struct {
	Engine        engine.Options // a Budget of 0 follows the number of cells
	Matrix        plan.Request
	IsBuiltIn     func(workloads []model.BenchmarkInfo) bool // whether the named studies apply
	Tolerance     analysis.Tolerance
	MaxRoundCount int // of each cell; 0 is the default

	// StartTime is when the command began. A comparison that has found a
	// regression takes no more rounds from FailureTimeLimit after it.
	StartTime        time.Time
	FailureTimeLimit time.Duration

	OutputDirectory string // for base.txt and head.txt; empty saves nothing
	Log             io.Writer
}

// A Result is a comparison, with its worst regression if it has one.
type Result struct {
	analysis.Comparison
	Worst *Target
}

// A comparer is the state of one call of Compare.
type comparer struct {
	Options
	targets        []*Target
	unmeasured     []analysis.Change
	files          sampleFiles
	queue          targetQueue
	budget         time.Duration
	maxRoundCount  int
	lastLogTime    time.Time
	hasFailedEarly bool // it has a regression, and a FailureTimeLimit
}

// Compare judges every cell of sources.
func Compare(ctx context.Context, sources *Sources, options Options) (Result, error) {
	if 0 < options.MaxRoundCount && options.MaxRoundCount < analysis.MinRoundCount {
		return Result{}, fmt.Errorf("--rounds %d: with so few rounds the gate could never fail; give %d or more", options.MaxRoundCount, analysis.MinRoundCount)
	}
	if err := checkFlags(sources, options.Matrix); err != nil {
		return Result{}, err
	}
	c := &comparer{Options: options}
	c.Engine.Log = nil // it would announce each call of RunExperiment
	if err := c.addTargets(ctx, sources); err != nil {
		return Result{}, err
	}
	if len(c.targets) == 0 {
		result := Result{Comparison: analysis.Comparison{Tolerance: c.Tolerance, Changes: c.unmeasured}}
		if result.CountCells(analysis.Added) == len(result.Changes) {
			result.BlockingIssues = []string{"BASE has none of these cells, so nothing was compared."}
		}
		return result, nil
	}
	engineOptions := c.Engine
	if c.Engine.Budget == 0 {
		c.budget, c.maxRoundCount = baseBudget+budgetPerCell*time.Duration(len(c.targets)), cmp.Or(c.MaxRoundCount, defaultMaxRoundCount)
		engineOptions.Budget = c.budget
	} else {
		c.budget, c.maxRoundCount = c.Engine.Budget, cmp.Or(c.MaxRoundCount, math.MaxInt)
		engineOptions.Budget = max(1, c.budget-time.Since(c.StartTime))
	}
	defer c.files.close()
	if err := c.files.create(ctx, c.Options, sources.request.ProgramOptions, c.targets); err != nil {
		return Result{}, err
	}
	fmt.Fprintf(c.Log, "measuring for at most %v (cells: %d)%s\n", c.budget, len(c.targets), c.files.describePaths())
	if err := c.measureTargets(ctx, engine.New(engineOptions)); err != nil && !errors.Is(err, errAlreadyFailed) {
		return Result{}, errors.Join(err, c.files.fail(err))
	}
	result := c.buildResult()
	if result.Worst != nil {
		result.ProfileCommand = sources.formatProfileCommand(result.Worst)
	}
	if err := c.files.finish(c.targets); err != nil {
		return Result{}, err
	}
	if result.GetVerdict() != analysis.Failed && !slices.ContainsFunc(c.targets, func(t *Target) bool { return t.GetRoundCount() >= analysis.MinRoundCount }) {
		return Result{}, fmt.Errorf("--budget %v: the gate could never fail in it, because no cell reached %d checked rounds; give about %v, or compare fewer cells",
			c.budget, analysis.MinRoundCount, c.estimateBudget())
	}
	return result, nil
}

func (c *comparer) addTargets(ctx context.Context, sources *Sources) error {
	if sources.WorkingTree != nil {
		fmt.Fprintf(c.Log, "building %v and %v\n", sources.BaseTree, sources.HeadTree)
	}
	isIdentical := make([]bool, len(sources.Pairs))
	group, groupContext := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for index, pair := range sources.Pairs {
		group.Go(func() (err error) {
			isIdentical[index], err = pair.IsIdentical(groupContext)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for index, pair := range sources.Pairs {
		if isIdentical[index] {
			c.unmeasured = append(c.unmeasured, analysis.Change{Cell: model.Cell{Package: pair.GetImportPath()}, Verdict: analysis.Pass,
				Note: "Not measured: BASE and HEAD have identical code and test data."})
			continue
		}
		cells, err := c.listCells(ctx, pair)
		if err != nil {
			return err
		}
		for _, cell := range cells[0] {
			if slices.Contains(cells[1], cell) {
				c.targets = append(c.targets, NewTarget(pair, cell, c.Tolerance))
			} else {
				c.unmeasured = append(c.unmeasured, analysis.NewUnmatchedChange(cell, analysis.Lost))
			}
		}
		for _, cell := range cells[1] {
			if !slices.Contains(cells[0], cell) {
				c.unmeasured = append(c.unmeasured, analysis.NewUnmatchedChange(cell, analysis.Added))
			}
		}
	}
	if len(c.targets)+len(c.unmeasured) == 0 {
		return fmt.Errorf("--bench %q selects no benchmark that runs; go test -list Benchmark lists the functions", cmp.Or(sources.request.Bench, "."))
	}
	return nil
}

func (c *comparer) buildResult() Result {
	result := Result{Comparison: analysis.Comparison{Tolerance: c.Tolerance}}
	omittedCount := 0
	for _, target := range c.targets {
		change := target.getResult()
		isCutShort := target.isPending(c.maxRoundCount)
		if isCutShort && change.Verdict == analysis.Pass {
			change.Verdict = analysis.Inconclusive
		}
		switch {
		case change.Verdict == analysis.Regression && (result.Worst == nil || target.GetExcess() > result.Worst.GetExcess()):
			result.Worst = target
		case change.Verdict != analysis.Inconclusive || change.Note != "":
		case isCutShort && c.hasFailedEarly && change.Ratio.Hi == 0:
			omittedCount++
		default:
			change.Note = c.describeUndecidedCell(change, isCutShort)
		}
		result.Changes = append(result.Changes, change)
		result.LayoutCount = max(result.LayoutCount, min(target.LayoutCount, target.GetRoundCount()))
	}
	if omittedCount > 0 {
		result.BlockingIssues = []string{fmt.Sprintf("The gate stopped at the regression; cells left unmeasured: %d. To decide every cell, give about --budget %v.", omittedCount, c.estimateBudget())}
	}
	addSpeedups(result.Changes)
	result.Changes = append(result.Changes, c.unmeasured...)
	result.CheckSamples(c.files.getFile(0), c.files.getFile(1))
	return result
}

func (c *comparer) describeUndecidedCell(change analysis.Change, isCutShort bool) string {
	switch {
	case isCutShort && c.hasFailedEarly:
		return fmt.Sprintf("The gate stopped at the regression. To decide every cell, give about --budget %v.", c.estimateBudget())
	case isCutShort:
		return fmt.Sprintf("The budget ended first; give about --budget %v, or select fewer cells.", c.estimateBudget())
	case change.RequiredSampleCount > 0:
		return fmt.Sprintf("About %d rounds would decide it; give --budget %v and no --rounds.", change.RequiredSampleCount, c.estimateBudget())
	}
	return "The interval contains the tolerance, and no practical number of rounds would decide it; choose a --tolerance outside the interval."
}

// addSpeedups divides the mean times of a workload's sequential cell by those of
// its other cells. These were not measured together, so they are not judged.
func addSpeedups(changes []analysis.Change) {
	changeByCell := map[model.Cell]analysis.Change{}
	for _, change := range changes {
		changeByCell[change.Cell] = change
	}
	for index := range changes {
		change := &changes[index]
		if baseline := changeByCell[change.Cell.GetSequentialCell()]; change.Cell.Package == "" && change.Ratio.Hi > 0 && baseline.Ratio.Hi > 0 {
			change.Base.Speedup, change.Head.Speedup = baseline.Base.Seconds/change.Base.Seconds, baseline.Head.Seconds/change.Head.Seconds
		}
	}
}
