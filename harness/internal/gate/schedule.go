package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/engine"
	"github.com/fjbench/fjbench/harness/internal/model"
)

const (
	// After so many rounds, a target that looks slower yields to other changed ones.
	maxPriorityRoundCount = 48

	progressInterval = 10 * time.Second
)

var errAlreadyFailed = errors.New("the comparison has a regression")

// selectTarget returns the target to measure next, or nil: one that looks slower,
// or else the next of the queue, or else one with the fewest rounds.
func (c *comparer) selectTarget(ctx context.Context) (*Target, error) {
	started := slices.DeleteFunc(slices.Clone(c.queue.started), func(t *Target) bool { return t.isOverBudget || !t.isPending(c.maxRoundCount) })
	priorityRoundCount := maxPriorityRoundCount
	if len(c.queue.changed) == 0 {
		priorityRoundCount = defaultMaxRoundCount
	}
	for _, target := range started {
		if target.GetRoundCount() < priorityRoundCount && target.GetExcess() > 0 {
			return target, nil
		}
	}
	if len(c.queue.changed) > 0 || len(c.queue.unchanged) > 0 && !c.hasFailedEarly {
		return c.queue.startNext(ctx)
	}
	if len(started) == 0 {
		return nil, nil
	}
	return slices.MinFunc(started, func(a, b *Target) int { return cmp.Compare(a.GetRoundCount(), b.GetRoundCount()) }), nil
}

// measureTargets returns errAlreadyFailed if it stops at the FailureTimeLimit.
func (c *comparer) measureTargets(ctx context.Context, measurer *engine.Engine) error {
	c.lastLogTime, c.queue.logProgress = time.Now(), c.logProgress
	if err := measurer.WatchPauses(func() error { return c.queue.fill(ctx, c.targets, c.Engine, c.budget) }); err != nil {
		return err
	}
	if len(c.queue.unchanged) > 0 {
		fmt.Fprintf(c.Log, "cells that call a changed function, and come first: %d\n", len(c.queue.changed))
	}
	saveBatch := func(batch model.Batch) error {
		if err := cmp.Or(refuseUncheckedBatch(batch), c.checkFailureTimeLimit()); err != nil {
			return err
		}
		c.logProgress()
		return c.files.appendBatch(batch)
	}
	for c.checkFailureTimeLimit() == nil {
		var target *Target
		err := measurer.WatchPauses(func() (err error) {
			target, err = c.selectTarget(ctx)
			return err
		})
		if target == nil || err != nil {
			return err
		}
		err = target.measureRounds(ctx, measurer, min(target.GetNextAnalysisRound(), c.maxRoundCount), saveBatch)
		if target.isOverBudget = errors.Is(err, ErrBudgetEnded); target.isOverBudget {
			if time.Since(c.StartTime)-measurer.GetPausedTime() > c.budget*4/5 { // otherwise a faster cell may fit
				return nil
			}
		} else if err != nil {
			return err
		}
		if target.IsDecided() && target.getResult().Verdict == analysis.Regression {
			fmt.Fprintf(c.Log, "regression in %s\n", target.Cell.GetName())
			c.hasFailedEarly = c.FailureTimeLimit != NoTimeLimit
		}
	}
	return errAlreadyFailed
}

func (c *comparer) logProgress() {
	if time.Since(c.lastLogTime) < progressInterval {
		return
	}
	doneCount := len(slices.DeleteFunc(slices.Clone(c.targets), func(t *Target) bool { return t.isPending(c.maxRoundCount) }))
	fmt.Fprintf(c.Log, "after %.0f s, of %d cells: started %d, done %d\n", time.Since(c.StartTime).Seconds(), len(c.targets), len(c.queue.started), doneCount)
	c.lastLogTime = time.Now()
}

func (c *comparer) checkFailureTimeLimit() error {
	if c.hasFailedEarly && time.Since(c.StartTime) > c.FailureTimeLimit {
		return errAlreadyFailed
	}
	return nil
}

// estimateBudget predicts a budget that would decide the inconclusive targets
// that more rounds can decide.
func (c *comparer) estimateBudget() time.Duration {
	const (
		// In plain loops: two of the pilot, with their warm-ups and trials.
		pilotLoopCount = 5
		margin         = 1.5
	)
	loopTime := max(cmp.Or(c.Engine.LoopTime, engine.DefaultLoopTime), c.Engine.CellTime)
	total := time.Since(c.StartTime)
	for _, target := range c.targets {
		change := target.getResult()
		if change.Verdict != analysis.Inconclusive {
			continue
		}
		roundTime := cmp.Or(target.roundTime, 4*cmp.Or(c.Engine.CellTime, engine.DefaultCellTime)+time.Duration(4*change.Base.Seconds*float64(time.Second)))
		total += roundTime * time.Duration(max(change.RequiredSampleCount, target.GetNextAnalysisRound())-target.GetRoundCount())
		if target.GetRoundCount() == 0 {
			total += pilotLoopCount * loopTime
		}
		total = max(total, target.requiredBudget)
	}
	return time.Duration(margin*float64(total)).Truncate(10*time.Second) + 10*time.Second
}
