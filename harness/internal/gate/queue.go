package gate

import (
	"cmp"
	"context"
	"errors"
	"math"
	"os"
	"slices"
	"time"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/engine"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/subject"
)

const (
	// Ordering fewer targets costs more time than it saves.
	minOrderedCount = 4
	// Ordering ends after one part in so many of the budget.
	orderingBudgetDivisor = 4

	// A target that may have changed passes on no fewer rounds, unless a round takes
	// longer than maxCheapRoundTime. A slowdown in one process of five escapes 6
	// rounds with a probability of 26%, and 12 with 7%.
	changedPassRoundCount = 12
	maxCheapRoundTime     = time.Second

	screeningCellTime = 30 * time.Millisecond
	// screeningError is the assumed error of a ratio from one screening round.
	screeningError = 0.1
	// A target's screening ends after analysis.MinRoundCount rounds, or this long.
	maxScreeningTime = 1500 * time.Millisecond
)

// A targetQueue orders the targets so that a regression is found early. Checking
// a cell against its plain loop takes seconds, and these heuristics take far less.
// They decide no verdict.
type targetQueue struct {
	// changed holds the targets that may call a changed function.
	changed, unchanged, started []*Target

	logProgress func()
	screener    *engine.Engine // takes unchecked rounds; nil after its budget
	screenings  map[*Target]*screening
}

// A screening holds the unchecked rounds of one target.
type screening struct {
	*Target
	excess float64 // caches GetExcess
}

func (q *targetQueue) fill(ctx context.Context, targets []*Target, options engine.Options, budget time.Duration) error {
	if len(targets) < minOrderedCount {
		q.changed = slices.Clone(targets)
		return nil
	}
	options.SkipPilot, options.CellTime, options.Budget = true, screeningCellTime, budget/orderingBudgetDivisor
	q.screener, q.screenings = engine.New(options), map[*Target]*screening{}
	traceContext, cancel := context.WithTimeout(ctx, options.Budget/2)
	defer cancel()
	for _, group := range model.GroupBy(targets, func(t *Target) Pair { return t.Pair }) {
		changed, unchanged := splitByChangedFunctions(traceContext, group)
		q.changed, q.unchanged = append(q.changed, changed...), append(q.unchanged, unchanged...)
	}
	for _, target := range q.changed {
		q.screenings[target] = &screening{NewTarget(target.Pair, target.Cell, target.Tolerance), target.GetExcess()}
	}
	return context.Cause(ctx)
}

// splitByChangedFunctions runs one iteration of each target of one package in an
// instrumented binary. What it cannot run counts as changed, and so does every
// target if none calls a changed function: the change is then elsewhere.
func splitByChangedFunctions(ctx context.Context, targets []*Target) (changed, unchanged []*Target) {
	base, head := targets[0].Base, targets[0].Head
	if head.source == nil {
		return targets, nil
	}
	binaryPath, markerPath, err := head.source.BuildInstrumentedBinary(ctx, base.source)
	if err != nil || binaryPath == "" {
		return targets, nil
	}
	instrumented, err := head.openSubject(binaryPath)
	if err != nil {
		return targets, nil
	}
	for _, target := range targets {
		err := target.getListingError()
		if err == nil {
			err = runOneIteration(ctx, instrumented, target.Cell)
		}
		if hasMarker := os.Remove(markerPath) == nil; hasMarker || err != nil {
			changed = append(changed, target)
		} else {
			unchanged = append(unchanged, target)
		}
	}
	if changed == nil {
		return targets, nil
	}
	return changed, unchanged
}

func runOneIteration(ctx context.Context, program subject.Subject, cell model.Cell) error {
	session, err := program.StartSession(ctx, subject.ProcessConfig{Cell: cell, LoopTime: time.Nanosecond})
	if err != nil {
		return err
	}
	_, err = session.Measure()
	return errors.Join(err, session.Close())
}

// startNext removes the likeliest regression from the queue, and gives it its
// weight. The weight depends on no sample that the target's verdict will use.
func (q *targetQueue) startNext(ctx context.Context) (*Target, error) {
	cellCount, list, index := len(q.changed)+len(q.unchanged)+len(q.started), &q.unchanged, 0
	if len(q.changed) > 0 {
		var err error
		if index, err = q.screenTargets(ctx); err != nil {
			return nil, err
		}
		list = &q.changed
	}
	target := (*list)[index]
	if list == &q.changed {
		target.MinPassRoundCount = changedPassRoundCount
	}
	*list, q.started = slices.Delete(*list, index, index+1), append(q.started, target)
	target.CellWeight = analysis.GetCellWeight(len(q.started), cellCount)
	return target, nil
}

// screenTargets gives rounds to the target of q.changed with the highest upper
// confidence bound, until that is one whose screening has ended. It returns its index.
func (q *targetQueue) screenTargets(ctx context.Context) (int, error) {
	if len(q.screenings) < minOrderedCount {
		return 0, nil
	}
	for {
		target := slices.MaxFunc(q.changed, func(a, b *Target) int { return cmp.Compare(q.getUpperBound(a), q.getUpperBound(b)) })
		screening := q.screenings[target]
		roundCount := screening.GetRoundCount()
		if q.screener == nil || len(q.changed) == 1 || !screening.isPending(analysis.MinRoundCount) || time.Duration(roundCount)*screening.roundTime > maxScreeningTime {
			return slices.Index(q.changed, target), nil
		}
		if err := screening.measureRounds(ctx, q.screener, roundCount+1, nil); errors.Is(err, ErrBudgetEnded) {
			q.screener = nil
		} else if err != nil {
			return 0, err
		}
		q.logProgress()
		// A failure is left to the pilot, which handles sides that cannot be live together.
		screening.excess = screening.GetExcess()
	}
}

func (q *targetQueue) getUpperBound(target *Target) float64 {
	screening := q.screenings[target]
	return screening.excess + screeningError/math.Sqrt(max(1, float64(screening.GetRoundCount())))
}
