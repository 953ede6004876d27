package table

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/fjbench/fjbench/harness/internal/analysis"
)

// WritePrediction renders predicted bounds, with the measurements kept apart from them.
func WritePrediction(w io.Writer, p analysis.Prediction, f Format) error {
	switch {
	case f == CSV || f == JSON:
		return newPredictionData(p).Write(w, f)
	case p.HasNoForks:
		return newMeasuredGrid(p).Write(w, f)
	case !slices.ContainsFunc(p.Models, func(m analysis.Model) bool { return !m.IsRefuted && m.Forks > 0 }) && describeRefutation(p) != "":
		return writeGrids(w, f, newTreeGrid(p), newMeasuredGrid(p), Grid{Title: "No prediction", Notes: []string{describeRefutation(p)}})
	}
	return writeGrids(w, f, newTreeGrid(p), newBoundsGrid(p), newMeasuredGrid(p))
}

// describeRefutation returns "" if no model is refuted.
func describeRefutation(p analysis.Prediction) string {
	var thresholds []string
	var example *analysis.Result
	for _, m := range p.Models {
		if m.IsRefuted {
			thresholds = append(thresholds, FormatCount(m.Threshold))
			example = m.Measured[slices.IndexFunc(m.Measured, m.IsOutsideBounds)]
		}
	}
	if example == nil {
		return ""
	}
	command := fmt.Sprintf("explain %s --sizes %s", example.Benchmark, FormatCount(example.GetSize()))
	if input := example.GetInput(); input != "" {
		command += " --inputs " + input
	}
	return fmt.Sprintf("The prediction is withheld at threshold %s: a measured speedup is outside the model's bounds. To find the cause, run: %s --thresholds %s --workers %d",
		strings.Join(thresholds, ", "), command, FormatCount(example.GetThreshold()), example.WorkerCount)
}

func newTreeGrid(p analysis.Prediction) Grid {
	g := Grid{
		Title:   formatProblemName(p.Problem) + ": work and span, from serial runs",
		Columns: []string{"threshold", "forks", "work", "span", "parallelism"},
		Notes:   []string{"Span is the longest chain of steps that must run in order. Parallelism is work ÷ span: more workers than that cannot help."},
	}
	for _, m := range p.Models {
		work, span := newSecondsCell(m.Work+m.Blocked), newSecondsCell(m.Span)
		if m.Blocked > 0 {
			work.Notes = []string{"This includes waiting in Block, which needs no worker."}
		}
		if m.IsRough {
			span.Notes = append(span.Notes, "Rough: the tasks are too short for the clock, so the true span is probably shorter.")
		}
		if m.VariesByPool() {
			span.Notes = append(span.Notes, "The task tree depends on the pool size. This is the largest pool's; each pool's bounds come from its own.")
		}
		if m.IsUnsteady {
			span.Notes = append(span.Notes, "The task tree differs from run to run, so interrupts may have lengthened the span.")
		}
		g.Rows = append(g.Rows, []Cell{
			newCountCell(m.Threshold), NewNumberCell(fmt.Sprint(m.Forks), float64(m.Forks)), work, span,
			NewNumberCell(formatRate(m.ComputeParallelism()), m.ComputeParallelism()),
		})
	}
	return g
}

func newBoundsGrid(p analysis.Prediction) Grid {
	g := Grid{
		Title:   "Predicted speedup, least to most, by workers and threshold (not measured)",
		Columns: []string{"workers"},
		Notes: []string{
			fmt.Sprintf("The model gives each worker of a warm pool a core as fast as this machine's, and uses its costs: %s a queued fork, %s a steal, %s to wake a worker.",
				FormatSeconds(p.Costs.Fork.Seconds()), FormatSeconds(p.Costs.Steal.Seconds()), FormatSeconds(p.Costs.Wake.Seconds())),
			"It omits memory bandwidth, shared caches, NUMA, hardware threads, clock scaling, locks and the garbage collector's limits. All of these can lower a real speedup.",
		},
	}
	if p.Machine.Header.Machine.Threads == 1 {
		g.Notes = append(g.Notes, "This machine has one CPU, so its steal and wake are only switches between goroutines. Between cores they cost more.")
	}
	for _, m := range p.Models {
		g.Columns = append(g.Columns, FormatCount(m.Threshold))
	}
	for _, workers := range p.WorkerCounts {
		row := []Cell{newCountCell(workers)}
		for _, m := range p.Models {
			cell := newBoundsCell(m.PredictBounds(workers))
			if m.IsRefuted {
				cell = Cell{Text: "withheld", Notes: []string{describeRefutation(p)}}
			}
			row = append(row, cell)
		}
		g.Rows = append(g.Rows, row)
	}
	return g
}

func newBoundsCell(lo, hi float64) Cell {
	if math.IsNaN(hi) {
		return Cell{}
	}
	decimals := max(0, 2-int(math.Floor(math.Log10(max(lo, 1)))))
	steps := math.Pow10(decimals)
	return NewNumberCell(fmt.Sprintf("%.*f–%.*f", decimals, math.Floor(lo*steps)/steps, decimals, math.Ceil(hi*steps)/steps), hi)
}

func newMeasuredGrid(p analysis.Prediction) Grid {
	g := Grid{
		Title:   formatProblemName(p.Problem) + ": measured on this machine",
		Columns: []string{"threshold", "workers", "speedup", "predicted", "serial fraction"},
		Notes: append([]string{
			"The serial fraction (Karp-Flatt) is the share of sequential code that would explain a speedup, less any gain on one worker. If it rises with the workers, overhead is the limit.",
			describeMachine(p.Machine),
		}, listMessages(p.Machine.Warnings, nil)...),
	}
	for _, m := range p.Models {
		for _, r := range m.Measured {
			speedup, predicted, serial := newSpeedupCell(r), Cell{}, Cell{}
			if r.WorkerCount > 1 { // one worker is the model's input, not its result
				fraction := m.ComputeSerialFraction(r)
				predicted, serial = newBoundsCell(m.ComputeBounds(r.WorkerCount)), NewNumberCell(formatPercent(fraction), fraction)
			}
			if m.IsOutsideBounds(r) {
				predicted.Notes = []string{"The measurement is outside the bounds, so something that the model omits matters here."}
			}
			g.Rows = append(g.Rows, []Cell{newCountCell(m.Threshold), newCountCell(r.WorkerCount), speedup, predicted, serial})
		}
	}
	return g
}

func newPredictionData(p analysis.Prediction) Grid {
	g := Grid{Columns: []string{
		"threshold", "workers", "parallelism", "speedup_lo", "speedup_hi", "basis",
		"forks", "work_seconds", "blocked_seconds", "span_seconds", "measured_speedup", "serial_fraction",
	}}
	for _, m := range p.Models {
		for _, workers := range p.WorkerCounts {
			lo, hi := m.PredictBounds(workers)
			isRefuted := m.IsRefuted
			m, basis := m.SelectPool(workers), "predicted"
			if p.HasNoForks {
				basis = ""
			} else if isRefuted {
				basis = "withheld"
			} else if m.IsRough || m.IsUnsteady {
				basis = "predicted-roughly"
			}
			speedup, serial := math.NaN(), math.NaN()
			if i := slices.IndexFunc(m.Measured, func(r *analysis.Result) bool { return r.WorkerCount == workers }); i >= 0 {
				speedup, serial = m.Measured[i].Speedup.Value, m.ComputeSerialFraction(m.Measured[i])
			}
			g.Rows = append(g.Rows, []Cell{
				newCountCell(m.Threshold), newCountCell(workers), newDataCell(m.ComputeParallelism()), newDataCell(lo), newDataCell(hi), NewLabelCell(basis),
				newDataCell(float64(m.Forks)), newDataCell(m.Work), newDataCell(m.Blocked), newDataCell(m.Span), newDataCell(speedup), newDataCell(serial),
			})
		}
	}
	return g
}
