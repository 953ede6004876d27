package bisect

import (
	"context"
	"errors"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/gate"
)

// A level is a share of the regression between the good and the bad revision.
type level float64

const (
	// A range is confirmed if it alone exceeds halfLevel.
	halfLevel level = 0.5
	// A gradual slowdown lies between the commits that exceed these levels.
	lowLevel, highLevel level = 0.125, 0.875
)

// A probe is the question that a search asks of each commit.
type probe struct {
	level level
	// skipsPilot saves most of the time, but misses what only a plain loop shows.
	skipsPilot bool
}

// attempts holds the probes for the start and the end of a range, cheapest first.
var attempts = [][2]probe{
	{{halfLevel, true}, {halfLevel, true}},
	{{halfLevel, false}, {halfLevel, false}},
	{{lowLevel, false}, {highLevel, false}},
}

// A meter compares commits by their hashes. It returns gate.ErrBudgetEnded.
type meter interface {
	// isUsable reports whether a commit builds and its benchmark runs, as far as is known.
	isUsable(ctx context.Context, hash string) (bool, error)
	// exceedsLevel returns its best estimate, and may reuse samples. It may find
	// that head is not usable.
	exceedsLevel(ctx context.Context, base, head string, probe probe) (bool, error)
	// confirmStep tests on fresh samples whether head exceeds base by halfLevel.
	confirmStep(ctx context.Context, base, head string) (analysis.Change, error)
}

// A commitRange is an answer. Its first commit is the last good one.
type commitRange struct {
	commits         []analysis.Commit
	change          analysis.Change // from the first commit to the last
	isBudgetLimited bool
}

// A search covers a history whose last commit is slower than its first.
type search struct {
	meter   meter
	history []analysis.Commit
}

// findRange returns the narrowest range that fresh samples confirm, or else the
// whole history, whose change is total.
func (s search) findRange(ctx context.Context, total analysis.Change) (commitRange, error) {
	isTested := map[[2]int]bool{{0, len(s.history) - 1}: true}
	for _, probes := range attempts {
		first, last, err := s.findCrossing(ctx, 0, probes[0])
		if err == nil && probes[1] != probes[0] {
			_, last, err = s.findCrossing(ctx, first, probes[1])
		}
		if err == nil && isTested[[2]int{first, last}] {
			continue
		}
		isTested[[2]int{first, last}] = true
		var change analysis.Change
		if err == nil {
			change, err = s.meter.confirmStep(ctx, s.history[first].Hash, s.history[last].Hash)
		}
		switch {
		case errors.Is(err, gate.ErrBudgetEnded):
			return commitRange{s.history, total, true}, nil
		case err != nil || change.Verdict == analysis.Regression:
			return commitRange{commits: s.history[first : last+1], change: change}, err
		}
	}
	return commitRange{commits: s.history, change: total}, nil
}

// findRangeIfSlower is findRange for a history whose ends have not been compared.
func (s search) findRangeIfSlower(ctx context.Context) (found commitRange, isSlower bool, err error) {
	first, last := s.history[0].Hash, s.history[len(s.history)-1].Hash
	for _, hash := range []string{first, last} {
		if isUsable, err := s.meter.isUsable(ctx, hash); !isUsable {
			return found, false, err
		}
	}
	total, err := s.meter.confirmStep(ctx, first, last)
	if errors.Is(err, gate.ErrBudgetEnded) {
		return found, false, nil
	} else if err != nil || total.Verdict != analysis.Regression {
		return found, false, err
	}
	found, err = s.findRange(ctx, total)
	return found, err == nil, err
}

// findCrossing returns the indices of a commit below probe's level and of a later
// one above it, between which no commit is usable. The commit at first is below it.
func (s search) findCrossing(ctx context.Context, first int, probe probe) (below, above int, err error) {
	below, above = first, len(s.history)-1
	for {
		middle, err := s.findUsableMiddle(ctx, below, above)
		if err != nil || middle < 0 {
			return below, above, err
		}
		isAbove, err := s.meter.exceedsLevel(ctx, s.history[0].Hash, s.history[middle].Hash, probe)
		if err != nil {
			return below, above, err
		}
		switch isUsable, err := s.meter.isUsable(ctx, s.history[middle].Hash); {
		case err != nil:
			return below, above, err
		case isUsable && isAbove:
			above = middle
		case isUsable:
			below = middle
		}
	}
}

// findUsableMiddle returns the usable index nearest to the middle of an open
// interval, or -1.
func (s search) findUsableMiddle(ctx context.Context, below, above int) (int, error) {
	middle := (below + above) / 2
	for distance := range above - below {
		for _, index := range []int{middle - distance, middle + 1 + distance} {
			if index <= below || index >= above {
				continue
			}
			if isUsable, err := s.meter.isUsable(ctx, s.history[index].Hash); isUsable || err != nil {
				return index, err
			}
		}
	}
	return -1, nil
}
