package bisect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/engine"
	"github.com/fjbench/fjbench/harness/internal/gate"
	"github.com/fjbench/fjbench/harness/internal/model"
)

const (
	// A step of the search follows its estimate after so many rounds: an error there
	// costs time, but fails the confirmation and so blames no commit.
	maxSearchRoundCount       = 16
	maxConfirmationRoundCount = 96
)

// A commitMeter measures one cell in commits. Commits with identical binaries
// share one program, and so its layouts, pilot and samples.
type commitMeter struct {
	sources                 *gate.Sources
	engine, uncheckedEngine *engine.Engine
	log                     io.Writer

	ends      *gate.Target
	unit      string  // in which the ends differ
	worsening float64 // between the ends, as a fraction

	programs      []*gate.Program
	programByHash map[string]*gate.Program
	skipReasons   map[string]string
	targetByPair  map[gate.Pair]*gate.Target
}

func newCommitMeter(sources *gate.Sources, ends *gate.Target, options engine.Options, log io.Writer) *commitMeter {
	uncheckedOptions := options
	uncheckedOptions.SkipPilot = true
	m := &commitMeter{
		sources: sources, engine: engine.New(options), uncheckedEngine: engine.New(uncheckedOptions), log: log, ends: ends, unit: model.TimeUnit,
		programs:      []*gate.Program{ends.Base, ends.Head},
		programByHash: map[string]*gate.Program{sources.BaseTree.Commit: ends.Base, sources.HeadTree.Commit: ends.Head},
		skipReasons:   map[string]string{}, targetByPair: map[gate.Pair]*gate.Target{ends.Pair: ends},
	}
	change := ends.GetChange()
	// A test that stops when it is significant overestimates, so shrink towards the lower bound.
	m.worsening = math.Sqrt(change.Ratio.Value*change.Ratio.Lo) - 1
	if index := slices.IndexFunc(change.Metrics, func(metric analysis.MetricChange) bool { return metric.Verdict == analysis.Regression }); index >= 0 {
		m.unit = change.Metrics[index].Unit
		m.worsening = min(change.GetWorsening(m.unit), math.MaxFloat32) // infinite if it was 0
	}
	return m
}

// getTolerance divides a time on a logarithmic scale, as its interval does.
func (m *commitMeter) getTolerance(level level) analysis.Tolerance {
	if m.unit == model.TimeUnit {
		return analysis.Tolerance{m.unit: math.Pow(1+m.worsening, float64(level)) - 1}
	}
	return analysis.Tolerance{model.TimeUnit: math.Inf(1), m.unit: m.worsening * float64(level)}
}

func (m *commitMeter) skipCommit(hash, reason string) {
	m.skipReasons[hash] = reason
	fmt.Fprintf(m.log, "%.12s: skipped, %s\n", hash, reason)
}

func (m *commitMeter) isUsable(ctx context.Context, hash string) (bool, error) {
	if isSkipped := m.skipReasons[hash] != ""; isSkipped || m.programByHash[hash] != nil {
		return !isSkipped, nil
	}
	program, err := m.sources.OpenCommit(ctx, hash, m.ends.Head)
	if unusable, isUnusable := errors.AsType[*gate.UnusableCommitError](err); isUnusable {
		m.skipCommit(hash, unusable.Reason)
		return false, nil
	} else if err != nil {
		return false, err
	}
	for _, known := range m.programs {
		if isIdentical, err := (gate.Pair{Base: known, Head: program}).IsIdentical(ctx); isIdentical || err != nil {
			m.programByHash[hash] = known
			return isIdentical, err
		}
	}
	m.programs, m.programByHash[hash] = append(m.programs, program), program
	return true, nil
}

func (m *commitMeter) exceedsLevel(ctx context.Context, base, head string, probe probe) (bool, error) {
	pair, tolerance := gate.Pair{Base: m.programByHash[base], Head: m.programByHash[head]}, m.getTolerance(probe.level)
	if pair.Base == pair.Head {
		fmt.Fprintf(m.log, "%.12s: good, identical to %.12s\n", head, base)
		return false, nil
	}
	target, source := m.targetByPair[pair], "from earlier samples"
	if target != nil && target.AcceptsUnchecked && !probe.skipsPilot {
		target = nil
	} else if target != nil {
		target.Tolerance = tolerance
	}
	if target == nil || pair != m.ends.Pair && target.GetChange().Verdict == analysis.Inconclusive && target.IsDecided() {
		target, source = gate.NewTarget(pair, m.ends.Cell, tolerance), "measured"
		measurer := m.engine
		if probe.skipsPilot {
			measurer, target.AcceptsUnchecked, source = m.uncheckedEngine, true, "short measurements"
		}
		change, err := target.Decide(ctx, measurer, maxSearchRoundCount)
		if err != nil {
			return false, err
		} else if change.Verdict == analysis.Failed && probe.skipsPilot {
			probe.skipsPilot = false // only the pilot handles sides that cannot be live together
			return m.exceedsLevel(ctx, base, head, probe)
		} else if change.Verdict == analysis.Failed {
			m.skipCommit(head, "its benchmark is missing or fails")
			return false, nil
		}
		m.targetByPair[pair] = target
	}
	isAbove := target.GetExcess() > 0
	fmt.Fprintf(m.log, "%.12s: %s, %s (%s)\n", head, map[bool]string{false: "good", true: "bad"}[isAbove], m.formatChange(target.GetChange()), source)
	return isAbove, nil
}

func (m *commitMeter) confirmStep(ctx context.Context, base, head string) (analysis.Change, error) {
	pair := gate.Pair{Base: m.programByHash[base], Head: m.programByHash[head]}
	if pair.Base == pair.Head {
		return analysis.Change{Verdict: analysis.Pass}, nil
	}
	change, err := gate.NewTarget(pair, m.ends.Cell, m.getTolerance(halfLevel)).Decide(ctx, m.engine, maxConfirmationRoundCount)
	if err == nil {
		outcome := map[bool]string{false: "not confirmed", true: "confirmed"}[change.Verdict == analysis.Regression]
		fmt.Fprintf(m.log, "%.12s against %.12s: %s, %s\n", head, base, outcome, m.formatChange(change))
	}
	return change, err
}

func (m *commitMeter) formatChange(change analysis.Change) string {
	return fmt.Sprintf("%s %+.1f%% in %d rounds", m.unit, 100*change.GetWorsening(m.unit), change.Head.SampleCount)
}
