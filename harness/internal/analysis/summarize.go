package analysis

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/montanaflynn/stats"

	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/resultfile"
)

const oneCPUBaselineName = "the same benchmark on one CPU"

// Summarize gives one Result for each cell of each machine in the files.
func Summarize(files ...*resultfile.File) *Report {
	report := &Report{}
	runs := report.listDistinctRuns(files)
	for _, file := range files {
		for _, problem := range file.Problems {
			report.addProblem("%v", problem)
		}
	}
	for _, pool := range poolRuns(runs) {
		machine := &Machine{Header: pool[0].RunHeader, Warnings: listMachineWarnings(pool, runs)}
		for _, run := range pool {
			machine.addFile(run.fileName)
		}
		report.addMachine(machine, summarizeRuns(machine, pool))
	}
	for _, s := range report.poolSweeps(files) {
		report.addMachine(s.machine, s.summarizeBenchmarks())
	}
	assignLabels(report.Machines)
	return report
}

func (r *Report) addProblem(format string, args ...any) {
	r.Problems = append(r.Problems, fmt.Sprintf(format, args...))
}

func (r *Report) addMachine(machine *Machine, results []*Result) {
	setOneWorkerSpeedups(results)
	r.Machines, r.Results = append(r.Machines, machine), append(r.Results, results...)
}

func (m *Machine) addFile(name string) {
	if !slices.Contains(m.Files, name) {
		m.Files = append(m.Files, name)
	}
}

// KeepResults drops the results that are not selected, and the machines left with none.
func (r *Report) KeepResults(isSelected func(*Result) bool) {
	r.Results = slices.DeleteFunc(r.Results, func(result *Result) bool { return !isSelected(result) })
	r.Machines = nil
	for _, results := range model.GroupBy(r.Results, (*Result).GetMachine) {
		r.Machines = append(r.Machines, results[0].Machine)
	}
}

// FindBestResult returns the result with the highest speedup, or nil if none has one.
func FindBestResult(results []*Result) *Result {
	var best *Result
	for _, r := range results {
		if r != nil && r.Speedup.IsKnown() && (best == nil || r.Speedup.Value > best.Speedup.Value) {
			best = r
		}
	}
	return best
}

// A runSample is a sample with the batch and run that hold it.
type runSample struct {
	*model.Sample
	batch *model.Batch
	run   *resultfile.Run
}

func summarizeRuns(machine *Machine, runs []fileRun) []*Result {
	var cells []model.Cell
	samplesByCell := make(map[model.Cell][]runSample)
	for _, run := range runs {
		cells = append(cells, run.Matrix...)
	}
	for _, run := range runs {
		for batchIndex := range run.Batches {
			batch := &run.Batches[batchIndex]
			for index, sample := range batch.Samples {
				if samplesByCell[sample.Cell] == nil {
					cells = append(cells, sample.Cell) // a log may have lost its line of the matrix
				}
				samplesByCell[sample.Cell] = append(samplesByCell[sample.Cell], runSample{&batch.Samples[index], batch, run.Run})
			}
		}
	}
	cellsByFunction := make(map[model.Cell][]model.Cell)
	getFunction := func(cell model.Cell) model.Cell {
		cell.Parameters = ""
		return cell
	}
	for _, cell := range cells {
		cellsByFunction[getFunction(cell)] = append(cellsByFunction[getFunction(cell)], cell)
	}
	var results []*Result
	for _, cell := range cells {
		if samples := samplesByCell[cell]; samples != nil {
			results = append(results, summarizeCell(machine, samples, cellsByFunction[getFunction(cell)]))
			delete(samplesByCell, cell)
		}
	}
	return results
}

// summarizeCell takes as siblings the cells that differ from the samples' only in their parameters.
func summarizeCell(machine *Machine, samples []runSample, siblings []model.Cell) *Result {
	var seconds, baselineSeconds []float64
	valuesByUnit := make(map[string][]float64)
	for _, sample := range samples {
		seconds, baselineSeconds = append(seconds, sample.Seconds), append(baselineSeconds, sample.Seconds*sample.Speedup)
		for unit, value := range sample.Metrics {
			valuesByUnit[unit] = append(valuesByUnit[unit], value)
		}
	}
	r := &Result{Cell: samples[0].Cell, Machine: machine, SampleCount: len(samples), Seconds: EstimateMean(seconds), Metrics: map[string]float64{}}
	for unit, values := range valuesByUnit {
		if r.Metrics[unit], _ = stats.Mean(values); model.FindMetric(unit).Aggregation == model.Maximum {
			r.Metrics[unit] = slices.Max(values)
		}
	}
	sibling, hasSibling := model.FindBaselineSibling(r.Cell, siblings, machine.Header.Baseline)
	switch {
	case r.IsWorkload() && r.GetStrategy() == model.Sequential:
		r.IsReference = true
		for _, unit := range []string{model.QueuedForksUnit, model.StealsUnit, model.ParksUnit} {
			r.Metrics[unit] = 0 // a file omits them, since sequential code has no scheduler
		}
		r.setSpeedup(Paired, newExactEstimate(1))
	case slices.Contains(baselineSeconds, 0):
		r.setSpeedup(NoBaseline, newPointEstimate(math.NaN()))
	case r.IsWorkload():
		r.setSpeedup(Paired, EstimateRatioOfSums(baselineSeconds, seconds))
	case hasSibling:
		r.IsReference, r.BaselineName = sibling == r.Cell, "the "+machine.Header.Baseline+" sub-benchmark"
		r.setSpeedup(NamedSibling, EstimateRatioOfSums(baselineSeconds, seconds))
	default:
		r.IsReference, r.BaselineName = r.WorkerCount == 1 && slices.Equal(baselineSeconds, seconds), oneCPUBaselineName
		r.setSpeedup(OneCPU, EstimateRatioOfSums(baselineSeconds, seconds))
	}
	if r.IsReference {
		r.Speedup = newExactEstimate(1)
	}
	r.Warnings = append(listPrecisionWarnings(r, seconds, baselineSeconds), listConditionWarnings(r, samples)...)
	return r
}

func (r *Result) setSpeedup(baseline Baseline, speedup Estimate) {
	r.Baseline, r.Speedup, r.BaselineSeconds = baseline, speedup, r.Seconds.Value*speedup.Value
}

// setOneWorkerSpeedups takes the results of one machine.
func setOneWorkerSpeedups(results []*Result) {
	const minSpeedup = 1.05
	getCode := func(r *Result) model.Cell {
		return model.Cell{Package: r.Package, Benchmark: r.Benchmark, Parameters: r.Parameters}
	}
	speedupByCode := make(map[model.Cell]float64)
	for _, r := range results {
		if r.WorkerCount == 1 && r.Baseline != OneCPU && r.Speedup.Value > minSpeedup && r.Speedup.Lo > 1 {
			speedupByCode[getCode(r)] = cmp.Or(speedupByCode[getCode(r)], r.Speedup.Value)
		}
	}
	for _, r := range results {
		r.OneWorkerSpeedup = speedupByCode[getCode(r)]
	}
}
