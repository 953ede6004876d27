package analysis

import (
	"fmt"
	"math"
	"slices"

	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/resultfile"
)

// A Verdict is the gate's result for one cell, or for a whole comparison.
type Verdict int

// The verdicts, in the order of a table.
const (
	Regression   Verdict = iota + 1 // the interval is wholly above the tolerance
	Failed                          // the benchmark failed, panicked or timed out
	Lost                            // only BASE has the cell
	Inconclusive                    // the interval contains the tolerance, or there is none
	Pass                            // the interval is wholly at or below the tolerance
	Added                           // only HEAD has the cell
	Unjudged                        // no unit of the cell has a tolerance
)

func (v Verdict) String() string {
	return [...]string{"", "regression", "failed", "lost", "inconclusive", "pass", "new", "not judged"}[v]
}

// A Tolerance gives, by unit, how much worse HEAD may be, as a fraction of BASE.
// It always has model.TimeUnit.
type Tolerance map[string]float64

// A Ratio is HEAD's mean time divided by BASE's. What is unknown is 0.
type Ratio struct{ Value, Lo, Hi float64 }

// A Side is what BASE or HEAD measured of one cell. What is unknown is 0.
type Side struct {
	SampleCount      int
	Seconds, Speedup float64 // means
}

// A MetricChange compares the means of a unit other than time.
type MetricChange struct {
	Unit       string
	Base, Head float64
	Verdict    Verdict // Unjudged if Unit has no tolerance
}

func (m MetricChange) getWorsening() float64 {
	if model.FindMetric(m.Unit).Aggregation == model.MeanPerSecond {
		return m.Base - m.Head
	}
	return m.Head - m.Base
}

// A Change is one cell of a comparison. For an identical package, Cell holds
// only the package.
type Change struct {
	Cell       model.Cell
	Base, Head Side
	Ratio      Ratio
	Metrics    []MetricChange // those that changed or did not pass
	Verdict    Verdict        // the worst of all units
	Note       string         // why the cell has its verdict, and what would decide it

	// RequiredSampleCount predicts the samples of each side that would decide an
	// inconclusive time. It is 0 if no practical number would.
	RequiredSampleCount int
}

// GetWorsening returns how much worse HEAD's estimate is in unit, as a fraction of
// BASE's. It is 0 without a change, and infinite for an increase from 0.
func (c Change) GetWorsening(unit string) float64 {
	if unit == model.TimeUnit && c.Ratio.Value > 0 {
		return c.Ratio.Value - 1
	}
	for _, metric := range c.Metrics {
		if worsening := metric.getWorsening(); metric.Unit == unit && math.Abs(worsening) > 0 {
			return worsening / math.Abs(metric.Base)
		}
	}
	return 0
}

// A Comparison is the gate's result.
type Comparison struct {
	Tolerance   Tolerance
	LayoutCount int // the most code layouts in which a cell ran; 0 if none ran
	IsUnpaired  bool
	Changes     []Change

	BlockingIssues []string // reasons, other than those in Changes, why it cannot pass
	Warnings       []string // these weaken the numbers without deciding the verdict
	ProfileCommand string   // shows which functions grew in the worst regression
}

// NewUnmatchedChange returns the change of a cell that is Lost or Added.
func NewUnmatchedChange(cell model.Cell, verdict Verdict) Change {
	if verdict == Added {
		return Change{Cell: cell, Verdict: Added}
	}
	return Change{Cell: cell, Verdict: Lost,
		Note: "HEAD lacks this cell, so the comparison cannot pass. If that is intended, select the other cells with --bench or --workloads."}
}

// CountCells returns how many cells have the verdict.
func (c Comparison) CountCells(verdict Verdict) int {
	count := 0
	for _, change := range c.Changes {
		if change.Verdict == verdict {
			count++
		}
	}
	return count
}

// GetVerdict returns Regression, Failed, Inconclusive or Pass. A pass needs at
// least one cell that passed, and none that is undecided or lost.
func (c Comparison) GetVerdict() Verdict {
	switch {
	case c.CountCells(Regression) > 0:
		return Regression
	case c.CountCells(Failed) > 0:
		return Failed
	case c.CountCells(Pass) == 0, c.CountCells(Inconclusive) > 0, c.CountCells(Lost) > 0, len(c.BlockingIssues) > 0:
		return Inconclusive
	}
	return Pass
}

// CheckSamples adds what the samples of both sides show about the comparison as
// a whole: a report's warnings on the conditions of measurement, and each unit
// with a tolerance that no sample has, which may be misspelled.
func (c *Comparison) CheckSamples(base, head *resultfile.File) {
	var warnings []Warning
	units := map[string]bool{model.TimeUnit: true}
	for _, file := range []*resultfile.File{base, head} {
		report := Summarize(file)
		for _, machine := range report.Machines {
			warnings = append(warnings, machine.Warnings...)
		}
		for _, result := range report.Results {
			warnings = append(warnings, result.Warnings...)
		}
		for _, samples := range groupSamples(file).seriesByCell {
			for unit := range samples {
				units[unit] = true
			}
		}
	}
	for _, warning := range warnings {
		// The verdict itself says whether a run is complete, and how precise a figure is.
		isRedundant := slices.Contains([]string{"failed", "incomplete", warnWide.Kind, warnFewSamples.Kind}, warning.Kind)
		if !isRedundant && !slices.Contains(c.Warnings, warning.Message) {
			c.Warnings = append(c.Warnings, warning.Message)
		}
	}
	for _, unit := range model.SortUnits(c.Tolerance) {
		if !units[unit] {
			c.BlockingIssues = append(c.BlockingIssues,
				fmt.Sprintf("--tolerance names %s, which no result has; the units are %q.", unit, model.SortUnits(units)))
		}
	}
}
