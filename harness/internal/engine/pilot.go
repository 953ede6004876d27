package engine

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"
)

const (
	maxTrialCount = 3 // at each level
	maxLoopCount  = 3
	// Two plain loops within repeatTolerance of each other were not disturbed.
	repeatTolerance = 0.02
	// maxRatioBias bounds what short measurements may take off HEAD ÷ BASE.
	maxRatioBias = 0.07
)

// runPilot finds the lowest level at which every variant of a block reproduces its
// plain loop, beside the others. A level's own bias then cancels in their ratios.
// Those that no level suits take plain loops.
func (e *Engine) runPilot(ctx context.Context, b *block, cellTime time.Duration) error {
	var indices []int // of the variants in b.profiles that need trials
	for index, p := range b.profiles {
		if b.levels[index] == plainLoopLevel {
			continue
		}
		if p.loopCount == 0 {
			if err := e.measurePlainLoop(ctx, p); err != nil {
				return err
			}
		}
		if p.iterationTime < longIteration {
			indices = append(indices, index)
		} else if p.plainLoop.checkTrials([]estimate{p.firstIteration}) != reproduced { // the probe is its only trial
			b.levels[index] = plainLoopLevel
		}
	}
	failed, err := e.runTrials(ctx, b, indices, cellTime, maxLoopCount-1)
	if len(failed) > 0 {
		for index := range b.levels {
			b.levels[index] = max(b.levels[index], mediumLevel)
		}
		failed, err = e.runTrials(ctx, b, indices, cellTime, maxLoopCount)
	}
	if err != nil {
		return err
	}
	reference := b.profiles[0]
	for index, p := range b.profiles {
		if slices.Contains(failed, index) || p.Cell == reference.Cell && p.hasBiasedRatio(reference) {
			b.levels[index] = plainLoopLevel
		}
	}
	if !slices.ContainsFunc(b.profiles, func(p *profile) bool { return p.Cell.GetName() != reference.Cell.GetName() }) {
		b.levels = slices.Repeat([]level{slices.Max(b.levels)}, len(b.levels)) // one benchmark: no exceptions
	}
	b.schedules = b.listSchedules(cellTime)
	return nil
}

// hasBiasedRatio detects a periodic cost of HEAD alone, which could otherwise hide
// in the sum of both sides' tolerances.
func (head *profile) hasBiasedRatio(base *profile) bool {
	if len(head.trials) == 0 || len(base.trials) == 0 {
		return false
	}
	loopRatio, trialRatio := head.plainLoop.seconds/base.plainLoop.seconds, findFastest(head.trials).seconds/findFastest(base.trials).seconds
	return math.Log(loopRatio/trialRatio) > maxRatioBias+head.plainLoop.relativeError+base.plainLoop.relativeError
}

// runTrials takes rounds at the block's present levels, and returns those of indices
// that do not reproduce their plain loops. Noise only adds time, so it repeats
// whichever is slower: the trial, or the plain loop up to loopLimit times.
func (e *Engine) runTrials(ctx context.Context, b *block, indices []int, cellTime time.Duration, loopLimit int) (failed []int, err error) {
	var profiles []*profile
	var schedules []schedule
	for index, schedule := range b.listSchedules(cellTime) {
		// A long measurement interrupts the others only once in a round.
		if p := b.profiles[index]; !schedule.isPlainLoop() && p.iterationTime < longIteration {
			profiles, schedules, p.trials = append(profiles, p), append(schedules, schedule), nil
		}
	}
	for trial, needsTrial := 0, len(indices) > 0; trial < maxTrialCount && needsTrial; trial++ {
		result, err := e.interleave(ctx, profiles, schedules, 0)
		if _, isStartError := errors.AsType[startError](err); isStartError {
			// Each started alone, so they cannot be live together: they share a port or a lock.
			b.levels = slices.Repeat([]level{plainLoopLevel}, len(b.levels))
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		for index, p := range profiles {
			p.trials = append(p.trials, newEstimate(result.observations[index], result.hasOtherLoad))
		}
		failed, needsTrial = nil, false
		for _, index := range indices {
			p := b.profiles[index]
			if p.plainLoop.checkTrials(p.trials) == tooFast && p.loopCount < loopLimit && !p.isLoopRepeatable {
				if err := e.measurePlainLoop(ctx, p); err != nil {
					return nil, err
				}
			}
			if outcome := p.plainLoop.checkTrials(p.trials); outcome != reproduced {
				failed, needsTrial = append(failed, index), needsTrial || outcome != tooFast
			}
		}
	}
	return failed, nil
}
