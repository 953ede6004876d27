package gate

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/engine"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/subject/gotest"
)

// ErrBudgetEnded says that the engine has no time for the rounds of a target.
var ErrBudgetEnded = errors.New("the budget ended")

// A Target is one cell that both sides have, with the evidence on it.
type Target struct {
	Pair
	analysis.SequentialTest
	// AcceptsUnchecked lets rounds without a pilot decide. The result is then a
	// heuristic, which must not be reported as a verdict.
	AcceptsUnchecked bool

	failure        error
	isOverBudget   bool
	roundTime      time.Duration // of the latest round
	requiredBudget time.Duration // the engine's estimate, if it refused the budget
}

// NewTarget returns a target that has the whole risk of a false regression.
func NewTarget(pair Pair, cell model.Cell, tolerance analysis.Tolerance) *Target {
	return &Target{Pair: pair, SequentialTest: analysis.SequentialTest{
		Cell: cell, Tolerance: tolerance, CellWeight: 1, LayoutCount: pair.Head.getLayoutCount(),
	}}
}

func (t *Target) isPending(maxRoundCount int) bool {
	return !t.IsDecided() && t.failure == nil && t.GetRoundCount() < maxRoundCount
}

// Decide measures t until its test decides or it has maxRoundCount rounds. A
// failure of the benchmark is the verdict Failed, not an error.
func (t *Target) Decide(ctx context.Context, measurer *engine.Engine, maxRoundCount int) (analysis.Change, error) {
	for t.isPending(maxRoundCount) {
		if err := t.measureRounds(ctx, measurer, min(t.GetNextAnalysisRound(), maxRoundCount), refuseUncheckedBatch); err != nil {
			return analysis.Change{}, err
		}
	}
	return t.getResult(), nil
}

// refuseUncheckedBatch ends a target for whose pilot the engine had no time.
func refuseUncheckedBatch(batch model.Batch) error {
	if batch.Unchecked {
		return ErrBudgetEnded
	}
	return nil
}

// measureRounds builds the layouts up to lastRound, and only then measures those
// rounds. onBatch, if not nil, sees each batch first.
func (t *Target) measureRounds(ctx context.Context, measurer *engine.Engine, lastRound int, onBatch func(model.Batch) error) error {
	if err := measurer.WatchPauses(func() error { return t.OpenLayouts(ctx, lastRound) }); err != nil {
		return err
	}
	group := engine.Group{
		Reference:  engine.Variant{Subject: t.Base, Cell: t.Cell},
		Candidates: []engine.Variant{{Subject: t.Head, Cell: t.Cell}},
	}
	step := &roundRange{t, lastRound, onBatch}
	err := measurer.RunExperiment(ctx, []engine.Group{group}, step, step)
	if budgetError, isRefused := errors.AsType[*engine.BudgetError](err); isRefused {
		t.requiredBudget = budgetError.Required
		return ErrBudgetEnded
	} else if err == nil && t.isPending(lastRound) {
		return ErrBudgetEnded
	}
	return err
}

// A roundRange is the engine's stop rule and sink for one call of measureRounds.
type roundRange struct {
	target    *Target
	lastRound int
	onBatch   func(model.Batch) error
}

func (r *roundRange) ListPendingRounds(int) (rounds []int) {
	for round := r.target.GetRoundCount() + 1; round <= r.lastRound && r.target.isPending(r.lastRound); round++ {
		rounds = append(rounds, round)
	}
	return rounds
}

func (r *roundRange) AddBatch(_ int, batch model.Batch) error {
	batch.Unchecked = batch.Unchecked && !r.target.AcceptsUnchecked
	if r.onBatch != nil {
		if err := r.onBatch(batch); err != nil {
			return err
		}
	}
	r.target.roundTime = batch.Disturbance.Wall
	if r.target.GetRoundCount() == 0 && r.target.roundTime > maxCheapRoundTime {
		r.target.MinPassRoundCount = 0
	}
	r.target.AddBatch(batch)
	return nil
}

func (r *roundRange) AddFailure(_ int, err error) error {
	side := sideNames[1]
	if variantError, _ := errors.AsType[*engine.VariantError](err); variantError.Variant.Subject == r.target.Base {
		side = sideNames[0]
	}
	r.target.failure = fmt.Errorf("%s: %w", side, err)
	return nil
}

// getListingError returns how the benchmark failed when HEAD listed it, or nil.
func (t *Target) getListingError() error {
	if binary, isTest := t.Head.GetFirstLayout().(*gotest.Subject); isTest {
		return binary.GetListingError(t.Cell)
	}
	return nil
}

func (t *Target) getResult() analysis.Change {
	if t.failure != nil {
		return analysis.Change{Cell: t.Cell, Verdict: analysis.Failed, Note: t.failure.Error()}
	}
	return t.GetChange()
}

// GetExcess returns the most by which an estimate exceeds its unit's tolerance.
func (t *Target) GetExcess() float64 {
	change, excess := t.GetChange(), math.Inf(-1)
	for unit, tolerance := range t.Tolerance {
		if worsening := change.GetWorsening(unit); unit == model.TimeUnit || worsening > tolerance {
			excess = max(excess, worsening-tolerance)
		}
	}
	return excess
}
