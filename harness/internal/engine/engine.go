// Package engine holds the only measuring loop.
//
// The reference for every figure is the same code alone in a fresh process, in
// a plain loop. So each variant has a process of its own, which is suspended
// while another is measured. Short interleaved measurements cancel the
// machine's drift, and are used where a pilot shows that they reproduce the
// plain loop. Elsewhere every round repeats the plain loop.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/fjbench/fjbench/harness/internal/machine"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/subject"
)

// The defaults of [Options].
const (
	DefaultCellTime = 100 * time.Millisecond
	DefaultLoopTime = time.Second
	DefaultTimeout  = 5 * time.Minute
)

// A Variant is one cell of one subject. The subject must be comparable.
type Variant struct {
	Subject subject.Subject
	Cell    model.Cell
}

// A Group is a set of variants whose measurements are interleaved.
type Group struct {
	Reference  Variant
	Candidates []Variant
}

// NewGroup returns the group of one subject's cells, whose first is the reference.
func NewGroup(s subject.Subject, cells []model.Cell) Group {
	group := Group{Reference: Variant{s, cells[0]}}
	for _, cell := range cells[1:] {
		group.Candidates = append(group.Candidates, Variant{s, cell})
	}
	return group
}

// A StopRule decides how many rounds each group gets.
type StopRule interface {
	// ListPendingRounds returns the rounds, counted from 1 and ascending, that a
	// group still needs. It is called again after each batch.
	ListPendingRounds(groupIndex int) []int
}

// A SampleSink receives the results. An error from it ends the experiment.
type SampleSink interface {
	AddBatch(groupIndex int, batch model.Batch) error
	// AddFailure receives a [*VariantError]. If it returns nil, the experiment
	// continues without the group.
	AddFailure(groupIndex int, err error) error
}

// Options configure an [Engine]. A zero duration selects its default.
type Options struct {
	Machine  *machine.Machine
	Seed     uint64        // decides the order of measurements
	CellTime time.Duration // of a variant's short measurements in one round
	LoopTime time.Duration // of a plain loop; raised to CellTime
	Timeout  time.Duration // of one set-up or measurement
	Budget   time.Duration // counted from New, without pauses; 0 is unlimited
	Log      io.Writer     // receives progress; may be nil
	// SkipPilot takes short measurements at once, and marks their batches Unchecked.
	SkipPilot bool
	// PlainLoopsOnly makes every sample a plain loop in a fresh process. That
	// needs no probe and no pilot, and so gives no estimate for a Budget.
	PlainLoopsOnly bool
}

// A VariantError says that a variant failed, panicked or timed out.
type VariantError struct {
	Variant Variant
	Err     error
}

func (e *VariantError) Error() string { return fmt.Sprintf("%v: %v", e.Variant.Cell, e.Err) }
func (e *VariantError) Unwrap() error { return e.Err }

// An Engine measures variants, and remembers their pilots. It is not safe for
// concurrent use.
type Engine struct {
	options   Options
	clock     *pauseClock
	watchLoad func(cpus []int) loadMeter
	progress  *progress

	profiles map[Variant]*profile
	blocks   map[string]*block // by getBlockKey

	shortRetries, loopRetries retryLimit
}

// New returns an Engine, and starts its budget.
func New(options Options) *Engine {
	options.CellTime = cmp.Or(options.CellTime, DefaultCellTime)
	options.LoopTime = max(cmp.Or(options.LoopTime, DefaultLoopTime), options.CellTime)
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	return &Engine{
		options:   options,
		clock:     newPauseClock(time.Now, options.Machine.Quota > 0),
		watchLoad: func(cpus []int) loadMeter { return options.Machine.Watch(cpus) },
		progress:  newProgress(options.Log),
		profiles:  map[Variant]*profile{},
		blocks:    map[string]*block{},
	}
}

// WatchPauses calls action, such as a build between two experiments. Its time
// counts towards the budget, but a pause during it does not. action must not use e.
func (e *Engine) WatchPauses(action func() error) error {
	e.clock.resume()
	result, ticker := make(chan error), time.NewTicker(pollInterval)
	defer ticker.Stop()
	go func() { result <- action() }()
	for {
		select {
		case <-ticker.C:
			e.clock.readActiveTime()
		case err := <-result:
			e.clock.readActiveTime()
			return err
		}
	}
}

// GetPausedTime returns the length of all pauses since New.
func (e *Engine) GetPausedTime() time.Duration { return e.clock.pausedTime }

// An experiment is the state of one call of RunExperiment.
type experiment struct {
	*Engine
	groups    []Group
	stop      StopRule
	onFailure func(groupIndex int, err error) error

	groupBlocks [][]*block // by group index; nil for a group that is not prepared
	hasFailed   []bool
}

// RunExperiment measures the groups until stop lists no pending round, or the
// budget ends; neither is an error. It returns a [*BudgetError] if the pending
// rounds cannot fit in the budget.
func (e *Engine) RunExperiment(ctx context.Context, groups []Group, stop StopRule, sink SampleSink) error {
	defer e.progress.clear()
	x := e.newExperiment(groups, stop, sink.AddFailure)
	for {
		groupIndex, round := x.findNextBatch()
		if round == 0 {
			return nil
		}
		if x.groupBlocks[groupIndex] == nil {
			if err := x.prepareGroups(ctx); err != nil {
				return ignoreBudgetEnd(err)
			}
			continue
		}
		e.progress.startPhase(fmt.Sprintf("round %d", round), x.estimateRounds(e.options.CellTime))
		batch, err := e.measureBatch(ctx, x.groupBlocks[groupIndex], round)
		if err == nil {
			err = sink.AddBatch(groupIndex, batch)
		} else {
			err = x.handleFailure(groupIndex, err)
		}
		if err != nil {
			return ignoreBudgetEnd(err)
		}
	}
}

func (e *Engine) newExperiment(groups []Group, stop StopRule, onFailure func(int, error) error) *experiment {
	e.clock.resume()
	return &experiment{e, groups, stop, onFailure, make([][]*block, len(groups)), make([]bool, len(groups))}
}

func (x *experiment) listPendingRounds(groupIndex int) []int {
	if x.hasFailed[groupIndex] {
		return nil
	}
	return x.stop.ListPendingRounds(groupIndex)
}

// findNextBatch returns round 0 if none is pending. Taking the smallest round
// first spreads each group's samples over the whole experiment.
func (x *experiment) findNextBatch() (groupIndex, round int) {
	for index := range x.groups {
		if pending := x.listPendingRounds(index); len(pending) > 0 && (round == 0 || pending[0] < round) {
			groupIndex, round = index, pending[0]
		}
	}
	return groupIndex, round
}

// handleFailure reports a variant's failure, and returns any other error.
func (x *experiment) handleFailure(groupIndex int, err error) error {
	if _, isVariantError := errors.AsType[*VariantError](err); !isVariantError {
		return err
	}
	x.hasFailed[groupIndex] = true
	x.progress.clear()
	return x.onFailure(groupIndex, err)
}

// forEachPendingGroup calls action for the groups that still need a round.
func (x *experiment) forEachPendingGroup(action func(groupIndex int) error) error {
	for index := range x.groups {
		if len(x.listPendingRounds(index)) > 0 {
			if err := x.handleFailure(index, action(index)); err != nil {
				return err
			}
		}
	}
	return nil
}

// prepareGroups runs the probes and pilots that the pending groups lack.
func (x *experiment) prepareGroups(ctx context.Context) error {
	if err := x.probeGroups(ctx); err != nil {
		return err
	}
	cellTime, err := x.fitCellTime()
	if err != nil || x.estimatePilots(cellTime) == 0 {
		return err
	}
	err = x.forEachPendingGroup(func(groupIndex int) error {
		for _, block := range x.groupBlocks[groupIndex] {
			if block.schedules != nil {
				continue
			}
			x.progress.startPhase("pilot", x.estimatePilots(cellTime))
			if x.options.SkipPilot || !x.fitsBudget(block.estimatePilot(cellTime, x.options.LoopTime)+x.estimateRounds(cellTime)) {
				block.schedules, block.isUnchecked = block.listSchedules(cellTime), true
			} else if err := x.runPilot(ctx, block, cellTime); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	x.announceRounds()
	return x.checkBudget(x.estimateRounds(cellTime))
}

func (x *experiment) probeGroups(ctx context.Context) error {
	return x.forEachPendingGroup(func(groupIndex int) (err error) {
		x.groupBlocks[groupIndex], err = x.splitGroup(ctx, x.groups[groupIndex])
		return err
	})
}
