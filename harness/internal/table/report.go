package table

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/model"
)

// WriteReport renders a report: as tables of metrics, or, in CSV and JSON, as a
// row for each cell with every figure.
func WriteReport(w io.Writer, report *analysis.Report, format Format, metrics []Metric) error {
	switch format {
	case CSV:
		names, rows := listResultRows(report)
		return writeCSV(w, names, rows)
	case JSON:
		return writeReportJSON(w, report)
	}
	for index, grid := range BuildGrids(report, metrics) {
		if index > 0 {
			if _, err := io.WriteString(w, "\n"); err != nil {
				return err
			}
		}
		if err := grid.Write(w, format); err != nil {
			return err
		}
	}
	return nil
}

// listResultRows yields one slice repeatedly, since there may be a million rows.
func listResultRows(report *analysis.Report) (names []string, rows iter.Seq[[]Cell]) {
	names = strings.Fields("machine workload size input strategy threshold topology workers samples seconds speedup speedup_lo speedup_hi seconds_lo seconds_hi baseline baseline_seconds")
	builtInMetrics, customMetrics := listBuiltInMetrics(), listCustomMetrics(report)
	for _, metric := range builtInMetrics {
		names = append(names, metric.Column)
	}
	names = append(names, "package", "pools", "warnings", "one_worker_speedup")
	ratioByResult := make(map[*analysis.Result]analysis.Estimate)
	if report.ReferenceMachine != nil {
		names = append(names, "time_ratio", "time_ratio_lo", "time_ratio_hi")
		for _, row := range report.CompareMachines(model.GroupBy(report.Results, func(r *analysis.Result) model.Cell { return r.Cell })) {
			for machine, r := range row.Results {
				ratioByResult[r] = row.Ratios[machine]
			}
		}
	}
	for _, metric := range customMetrics {
		for slices.Contains(names, metric.Column) {
			metric.Column = "reported-" + metric.Column
		}
		names = append(names, metric.Column)
	}
	return names, func(yield func([]Cell) bool) {
		var row []Cell
		addNumbers := func(values ...float64) { // each is positive if it is known
			for _, value := range values {
				row = append(row, NewNumberCell("", cmp.Or(value, math.NaN())))
			}
		}
		addLabels := func(texts ...string) {
			for _, text := range texts {
				row = append(row, NewLabelCell(text))
			}
		}
		addMetrics := func(r *analysis.Result, metrics []Metric) {
			for _, metric := range metrics {
				row = append(row, metric.newCell(r))
			}
		}
		for _, r := range report.Results {
			row = row[:0]
			addLabels(r.Machine.Label, r.GetWorkloadName())
			addNumbers(float64(r.GetSize()))
			addLabels(r.GetInput(), r.GetStrategy())
			addNumbers(float64(r.GetThreshold()))
			addLabels(r.Topology)
			addNumbers(float64(r.WorkerCount), float64(r.SampleCount), r.Seconds.Value, r.Speedup.Value, r.Speedup.Lo, r.Speedup.Hi, r.Seconds.Lo, r.Seconds.Hi)
			addLabels(string(r.Baseline))
			addNumbers(r.BaselineSeconds)
			addMetrics(r, builtInMetrics)
			addLabels(r.Package, getPoolState(r), formatWarningKinds(r))
			addNumbers(r.OneWorkerSpeedup)
			if ratio := ratioByResult[r]; report.ReferenceMachine != nil {
				addNumbers(ratio.Value, ratio.Lo, ratio.Hi)
			}
			if addMetrics(r, customMetrics); !yield(row) {
				return
			}
		}
	}
}

func formatWarningKinds(r *analysis.Result) string { return strings.Join(r.ListWarningKinds(), " ") }

type machineJSON struct {
	Machine  string             `json:"machine"`
	CPU      string             `json:"cpu"`
	GOOS     string             `json:"goos"`
	GOARCH   string             `json:"goarch"`
	Hardware model.MachineInfo  `json:"hardware,omitzero"`
	Build    model.Build        `json:"build,omitzero"`
	Warnings []analysis.Warning `json:"warnings"`
}

func writeReportJSON(w io.Writer, report *analysis.Report) error {
	machines := make([]machineJSON, len(report.Machines))
	for i, m := range report.Machines {
		h := &m.Header
		machines[i] = machineJSON{m.Label, h.CPU, h.GOOS, h.GOARCH, h.Machine, h.Build, append([]analysis.Warning{}, m.Warnings...)}
	}
	machineList, err := json.MarshalIndent(machines, "", "  ")
	if err != nil {
		return err
	}
	problemList, err := json.MarshalIndent(append([]string{}, report.Problems...), "", "  ")
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(w, "{\n\"machines\": %s,\n\"problems\": %s,\n\"results\": ", machineList, problemList); err != nil {
		return err
	}
	names, rows := listResultRows(report)
	if err := writeJSON(w, names, rows); err != nil {
		return err
	}
	_, err = io.WriteString(w, "}\n")
	return err
}
