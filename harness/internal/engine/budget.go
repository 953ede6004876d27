package engine

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// plannedBudgetShare of the remaining budget is planned for. The rest is for
	// rounds that are slower than estimated.
	plannedBudgetShare = 0.85
	// A subject's warm-up and lead-in iterations add about this share to its measurements.
	warmUpShare = 0.25
)

var errBudgetEnded = errors.New("the budget ended")

// A BudgetError says that the pending rounds do not fit in Options.Budget.
type BudgetError struct {
	Required time.Duration // a budget that would also hold the pilots
}

func (e *BudgetError) Error() string {
	return fmt.Sprintf("--budget is too small: these cells need about %v; raise it, or measure fewer cells or rounds", roundUpToSeconds(e.Required))
}

func ignoreBudgetEnd(err error) error {
	if errors.Is(err, errBudgetEnded) {
		return nil
	}
	return err
}

// EstimateDuration probes the groups, and returns the time that their pilots and
// pending rounds would take. It assumes that short measurements will do.
func (e *Engine) EstimateDuration(ctx context.Context, groups []Group, stop StopRule) (time.Duration, error) {
	x := e.newExperiment(groups, stop, func(_ int, err error) error { return err })
	if err := x.probeGroups(ctx); err != nil {
		return 0, err
	}
	return x.estimatePilots(e.options.CellTime) + x.estimateRounds(e.options.CellTime), nil
}

func (e *Engine) hasBudgetEnded() bool {
	return e.options.Budget > 0 && e.clock.readActiveTime() >= e.options.Budget
}

func (e *Engine) fitsBudget(duration time.Duration) bool {
	return e.options.Budget == 0 || duration <= scaleDuration(e.options.Budget-e.clock.readActiveTime(), plannedBudgetShare)
}

// checkBudget returns an error if rounds of the given duration cannot end in time.
func (x *experiment) checkBudget(duration time.Duration) error {
	usedTime := x.clock.readActiveTime()
	if x.options.Budget == 0 || usedTime+duration <= x.options.Budget {
		return nil
	}
	required := x.estimatePilots(x.options.CellTime) + x.estimateRounds(x.options.CellTime)
	return &BudgetError{usedTime + scaleDuration(required, 1/plannedBudgetShare)}
}

// fitCellTime shortens the rounds until they fit in the budget, with the pilots
// if possible. It drops no round: the intervals rest on their number.
func (x *experiment) fitCellTime() (time.Duration, error) {
	estimate := func(cellTime time.Duration) time.Duration {
		return x.estimatePilots(cellTime) + x.estimateRounds(cellTime)
	}
	if !x.fitsBudget(estimate(shortMeasurement)) {
		estimate = x.estimateRounds
	}
	cellTime := x.options.CellTime
	for cellTime > shortMeasurement && !x.fitsBudget(estimate(cellTime)) {
		cellTime -= cellTime / 8
	}
	return cellTime, x.checkBudget(x.estimateRounds(cellTime))
}

// sumOverBlocks adds estimate's results for the blocks with pending rounds.
func (x *experiment) sumOverBlocks(estimate func(b *block, roundCount int) time.Duration) (total time.Duration) {
	for groupIndex, blocks := range x.groupBlocks {
		if roundCount := len(x.listPendingRounds(groupIndex)); roundCount > 0 {
			for _, b := range blocks {
				total += estimate(b, roundCount)
			}
		}
	}
	return total
}

func (x *experiment) estimateRounds(cellTime time.Duration) time.Duration {
	return x.sumOverBlocks(func(b *block, roundCount int) time.Duration {
		return time.Duration(roundCount) * b.estimateRound(cellTime, x.options.LoopTime)
	})
}

func (x *experiment) estimatePilots(cellTime time.Duration) time.Duration {
	return x.sumOverBlocks(func(b *block, _ int) time.Duration { return b.estimatePilot(cellTime, x.options.LoopTime) })
}

func (b *block) estimateRound(cellTime, loopTime time.Duration) (total time.Duration) {
	if len(b.roundTimes) > 0 {
		return b.roundTimes[len(b.roundTimes)/2]
	}
	schedules := b.schedules
	if schedules == nil {
		schedules = b.listSchedules(cellTime)
	}
	for index, p := range b.profiles {
		total += p.estimateSchedule(schedules[index], loopTime)
	}
	return total
}

// estimatePilot is 0 only for a block that has its schedules.
func (b *block) estimatePilot(cellTime, loopTime time.Duration) (total time.Duration) {
	if b.schedules != nil {
		return 0
	}
	for _, p := range b.profiles {
		if p.loopCount == 0 {
			total += p.estimateSchedule(plainLoopSchedule, loopTime)
		}
	}
	return total + b.estimateRound(cellTime, loopTime) + 1
}

func (p *profile) estimateSchedule(s schedule, loopTime time.Duration) time.Duration {
	if s.isPlainLoop() {
		warmUpTime := max(p.iterationTime, scaleDuration(loopTime, warmUpShare))
		return p.startTime + p.measurementOverhead + warmUpTime + max(p.iterationTime, loopTime)
	}
	iterationCount := s.iterationCount + int(warmUpShare*float64(s.iterationCount))
	return p.startTime + time.Duration(s.getCallCount())*(p.measurementOverhead+time.Duration(iterationCount)*p.iterationTime)
}
