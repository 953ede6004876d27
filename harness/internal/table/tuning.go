package table

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/model"
)

// WriteTunings renders recommendations and their samples. JSON has one object per tuning.
func WriteTunings(w io.Writer, tunings []analysis.Tuning, f Format) error {
	var grids []Grid
	var data Grid
	for _, t := range tunings {
		switch f {
		case CSV:
			tuningData := newTuningData(t)
			data.Columns, data.Rows = tuningData.Columns, append(data.Rows, tuningData.Rows...)
		case JSON:
			if err := writeTuningJSON(w, t); err != nil {
				return err
			}
		default:
			grids = append(grids, newTuningGrid(t), Grid{Title: formatRecommendation(t), Notes: listTuningNotes(t)})
		}
	}
	if f == CSV {
		return data.Write(w, f)
	}
	return writeGrids(w, f, grids...)
}

func formatRecommendation(t analysis.Tuning) string {
	switch {
	case t.HasNoEffect && t.Values == nil:
		return "The threshold makes no measurable difference"
	case t.HasNoEffect:
		return fmt.Sprintf("The parameter %s makes no measurable difference", t.Parameter)
	}
	return fmt.Sprintf("Recommended %s: %s", cmp.Or(t.Parameter, "threshold"), t.GetValue(t.Recommended))
}

func newValueCell(t analysis.Tuning, c analysis.Candidate) Cell {
	if t.Values != nil {
		return NewLabelCell(t.GetValue(c))
	}
	return newCountCell(c.Threshold)
}

func writeGrids(w io.Writer, f Format, grids ...Grid) error {
	for i, g := range grids {
		if i > 0 {
			if _, err := io.WriteString(w, "\n"); err != nil {
				return err
			}
		}
		if err := g.Write(w, f); err != nil {
			return err
		}
	}
	return nil
}

func newTuningGrid(t analysis.Tuning) Grid {
	pools := t.Recommended.Results
	first := pools[0]
	g := Grid{
		Title:   fmt.Sprintf("%s under %s: speedup by threshold", formatProblemName(first.GetProblem()), first.GetStrategy()),
		Columns: []string{cmp.Or(t.Parameter, "threshold")},
		Notes: append([]string{
			fmt.Sprintf("The finalists of %d values, each on %d fresh samples, with 95%% intervals. A pool's best is marked.", t.TriedCount, first.SampleCount),
			describeMachine(first.Machine),
		}, listMessages(first.Machine.Warnings, nil)...),
	}
	if t.Values != nil {
		g.Title = fmt.Sprintf("%s: speedup by %s, relative to %s", t.GetName(), t.Parameter, t.Baseline)
	}
	for _, r := range pools {
		heading := formatWorkerCount(r.WorkerCount)
		if len(model.GroupBy(pools, func(r *analysis.Result) string { return r.Topology })) > 1 {
			heading += " on " + r.Topology
		}
		g.Columns = append(g.Columns, heading)
	}
	g.Columns = append(g.Columns, "worst loss")
	for _, c := range t.Sweep {
		row := []Cell{newValueCell(t, c)}
		for pool, r := range c.Results {
			cell := newSpeedupCell(r)
			cell.IsBest = r == t.GetBestResult(pool)
			row = append(row, cell)
		}
		g.Rows = append(g.Rows, append(row, NewNumberCell(formatPercent(c.Loss), c.Loss)))
	}
	return g
}

func newCountCell(n int) Cell { return NewNumberCell(FormatCount(n), float64(n)) }

func newDataCell(v float64) Cell { return NewNumberCell("", v) }

func newSpeedupCell(r *analysis.Result) Cell {
	cell := NewNumberCell(FormatSpeedup(r.Speedup), r.Speedup.Value)
	cell.Notes = listMessages(r.Warnings, nil)
	return cell
}

func formatPercent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

func listTuningNotes(t analysis.Tuning) []string {
	var notes []string
	addNote := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	const tolerance = 100 * analysis.TuneTolerance
	size, isGood := t.Recommended.Results[0].GetSize(), t.Recommended.Loss <= analysis.TuneTolerance
	if t.HasNoEffect {
		addNote(true, "No value from %s to %s is measurably slower than another, on any pool: the code ignores it, or its effect is within the intervals.",
			t.GetValue(t.Sweep[0]), t.GetValue(t.Sweep[len(t.Sweep)-1]))
	} else {
		addNote(true, "It loses at most %s against the best value of any pool.", formatPercent(t.Recommended.Loss))
		addNote(!isGood, "No value is within %g%% of the best on every pool; if you know your pool size, name it with --workers.", tolerance)
	}
	if t.Values != nil {
		addNote(isGood && !t.HasNoEffect, "Within %g%% of the best on every pool: %s.", tolerance, strings.Join(listGoodValues(t), ", "))
		return notes
	}
	addNote(isGood && !t.HasNoEffect && t.Low < t.High, "Thresholds from %d to %d are within %g%% of the best on every pool.", t.Low, t.High, tolerance)
	addNote(isGood && t.Low == t.High, "No other threshold that was tried is within %g%% of the best on every pool.", tolerance)
	addNote(!t.HasNoEffect && t.IsOpenEnded(), "The range may be wider: the samples do not exclude the thresholds next to it.")
	addNote(t.High >= size && analysis.ExceedsBaseline(t.Sweep[len(t.Sweep)-1].Results),
		"It beats the baseline even at a threshold of its whole size: the code ignores its threshold, or its leaves are not the baseline's code.")

	switch {
	case !slices.ContainsFunc(t.Recommended.Results, func(r *analysis.Result) bool { return r.WorkerCount > 1 }):
		addNote(true, "Only one worker was measured, which shows what forks cost and not what they gain. Tune on two CPUs or more.")
	case t.ForkingSize == 0:
		addNote(true, "Use the sequential code at size %d: no threshold gains more than %g%%. Try a larger one with --sizes.", size, tolerance)
	case t.SequentialSize == 0:
		addNote(true, "Forking gains at size %d, the smallest that was tried.", t.ForkingSize)
	default:
		addNote(true, "Use the sequential code up to about size %d. From about %d, forking gains more than %g%% on the largest pool (rough: two samples a size).", t.SequentialSize, t.ForkingSize, tolerance)
	}
	addNote(t.IsTruncated, "The budget ended the search early; a larger --budget gives a finer answer.")
	return notes
}

func listGoodValues(t analysis.Tuning) []string {
	values := []string{}
	for _, c := range t.Sweep {
		if t.HasNoEffect || c.Loss <= analysis.TuneTolerance {
			values = append(values, t.GetValue(c))
		}
	}
	return values
}

func newTuningData(t analysis.Tuning) Grid {
	g := Grid{Columns: []string{"threshold", "topology", "workers", "samples", "speedup", "speedup_lo", "speedup_hi", "worst_loss", "verdict", "warnings"}}
	for _, c := range t.Sweep {
		verdict := ""
		switch {
		case t.HasNoEffect:
			verdict = "no-difference"
		case c.Threshold == t.Recommended.Threshold:
			verdict = "recommended"
		case t.Values == nil && t.Low <= c.Threshold && c.Threshold <= t.High, t.Values != nil && c.Loss <= analysis.TuneTolerance:
			verdict = "in-range"
		}
		for _, r := range c.Results {
			g.Rows = append(g.Rows, []Cell{
				newValueCell(t, c), NewLabelCell(r.Topology), newCountCell(r.WorkerCount), newCountCell(r.SampleCount),
				newDataCell(r.Speedup.Value), newDataCell(r.Speedup.Lo), newDataCell(r.Speedup.Hi),
				newDataCell(c.Loss), NewLabelCell(verdict), NewLabelCell(formatWarningKinds(r)),
			})
		}
	}
	if t.Values != nil {
		g.Columns[0] = "value"
		g.Columns = append(g.Columns, "package", "benchmark")
		for index, row := range g.Rows {
			g.Rows[index] = append(row, NewLabelCell(t.Recommended.Results[0].Package), NewLabelCell(t.GetName()))
		}
	}
	return g
}

func writeTuningJSON(w io.Writer, t analysis.Tuning) error {
	var cells bytes.Buffer
	if err := newTuningData(t).Write(&cells, JSON); err != nil {
		return err
	}
	getOptionalSize := func(size int) *int {
		if size == 0 {
			return nil
		}
		return &size
	}
	r := t.Recommended.Results[0]
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	notes := append(listTuningNotes(t), listMessages(r.Machine.Warnings, nil)...)
	if t.Values != nil {
		return encoder.Encode(struct {
			Machine    string          `json:"machine"`
			Package    string          `json:"package"`
			Benchmark  string          `json:"benchmark"`
			Parameter  string          `json:"parameter"`
			Value      string          `json:"value"`
			HasEffect  bool            `json:"measurable_difference"`
			GoodValues []string        `json:"good_values"`
			WorstLoss  float64         `json:"worst_loss"`
			Notes      []string        `json:"notes"`
			Cells      json.RawMessage `json:"cells"`
		}{r.Machine.Label, r.Package, t.GetName(), t.Parameter, t.GetValue(t.Recommended), !t.HasNoEffect, listGoodValues(t), t.Recommended.Loss, notes, cells.Bytes()})
	}
	return encoder.Encode(struct {
		Machine        string          `json:"machine"`
		Workload       string          `json:"workload"`
		Size           int             `json:"size"`
		Input          string          `json:"input,omitempty"`
		Strategy       string          `json:"strategy"`
		Threshold      int             `json:"threshold"`
		HasEffect      bool            `json:"measurable_difference"`
		Range          [2]int          `json:"range"`
		WorstLoss      float64         `json:"worst_loss"`
		SequentialSize *int            `json:"sequential_up_to"`
		ForkingSize    *int            `json:"forking_from"`
		Notes          []string        `json:"notes"`
		Cells          json.RawMessage `json:"cells"`
	}{
		r.Machine.Label, r.Benchmark, r.GetSize(), r.GetInput(), r.GetStrategy(),
		t.Recommended.Threshold, !t.HasNoEffect, [2]int{t.Low, t.High}, t.Recommended.Loss, getOptionalSize(t.SequentialSize), getOptionalSize(t.ForkingSize),
		notes, cells.Bytes(),
	})
}
