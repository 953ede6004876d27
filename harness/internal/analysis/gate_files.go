package analysis

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/resultfile"
)

// CompareFiles judges two runs that were made separately. Its intervals cover the
// noise within each run, but neither drift between the runs nor code layout.
func CompareFiles(baseFile, headFile *resultfile.File, tolerance Tolerance) (Comparison, error) {
	base, head := groupSamples(baseFile), groupSamples(headFile)
	warnings, err := checkComparable(base, head)
	if err != nil {
		return Comparison{}, err
	}
	comparison := Comparison{Tolerance: tolerance, IsUnpaired: true, Warnings: warnings, BlockingIssues: append(base.issues, head.issues...)}
	addedCells := slices.DeleteFunc(slices.Clone(head.cells), func(cell model.Cell) bool { return base.seriesByCell[cell] != nil })
	for _, cell := range slices.Concat(base.cells, addedCells) {
		test := cellTest{base.seriesByCell[cell], head.seriesByCell[cell], false, tolerance, familyWiseAlpha, 1 / float64(len(head.cells)-len(addedCells))}
		var change Change
		switch {
		case test.base == nil:
			change = NewUnmatchedChange(cell, Added)
		case test.head == nil:
			change = NewUnmatchedChange(cell, Lost)
		default:
			change = test.computeChange(cell)
		}
		change.Base, change.Head = base.summarizeCell(cell), head.summarizeCell(cell)
		if change.Verdict == Inconclusive {
			if min(change.Base.SampleCount, change.Head.SampleCount) < minObservationCount {
				return Comparison{}, fmt.Errorf("%q has %d samples in %s and %d in %s: with fewer than %d on a side the gate could never fail; measure again with --rounds 10, or go test -count=10",
					cell.GetName(), change.Base.SampleCount, baseFile.Name, change.Head.SampleCount, headFile.Name, minObservationCount)
			}
			change.Note = describeUndecidedSeries(test, change.RequiredSampleCount)
		}
		comparison.Changes = append(comparison.Changes, change)
	}
	comparison.CheckSamples(baseFile, headFile)
	return comparison, nil
}

func describeUndecidedSeries(test cellTest, requiredSampleCount int) string {
	for index, seconds := range [][]float64{test.base[model.TimeUnit], test.head[model.TimeUnit]} {
		side := [...]string{"BASE", "HEAD"}[index]
		if len(seconds) < minObservationCount {
			return side + " lacks ns/op in its samples."
		}
		if sorted := slices.Sorted(slices.Values(seconds)); floats.Max(seconds) > 2*sorted[len(sorted)-2] {
			return fmt.Sprintf("One sample of %s took %.3g times as long as any other, and distorts its mean; measure %s again.",
				side, floats.Max(seconds)/sorted[len(sorted)-2], side)
		}
	}
	if requiredSampleCount == 0 {
		return "The interval contains the tolerance; choose a --tolerance outside it, or take many more samples."
	}
	return fmt.Sprintf("The interval contains the tolerance; about %d samples of each side would decide it.", requiredSampleCount)
}

// A provenance is what all samples of one side must share.
type provenance struct{ hardware, machineID, build, settings string }

// A fileSide is the samples of one file, by cell.
type fileSide struct {
	*resultfile.File
	cells          []model.Cell
	seriesByCell   map[model.Cell]series
	speedupsByCell map[model.Cell][]float64
	procsByCell    map[model.Cell]int // GOMAXPROCS of go test
	issues         []string
}

func groupSamples(file *resultfile.File) *fileSide {
	side := &fileSide{File: file, seriesByCell: map[model.Cell]series{}, speedupsByCell: map[model.Cell][]float64{}, procsByCell: map[model.Cell]int{}}
	for index, run := range file.Runs {
		// A second copy of a run is no further evidence.
		if !slices.ContainsFunc(file.Runs[:index], func(earlier *resultfile.Run) bool { return reflect.DeepEqual(earlier, run) }) {
			side.addRun(run)
		}
	}
	for _, benchmark := range file.Benchmarks {
		samples := side.getSeries(benchmark.Cell)
		samples[model.TimeUnit] = append(samples[model.TimeUnit], benchmark.Seconds...)
		for unit, values := range benchmark.Metrics {
			samples[unit] = append(samples[unit], values...)
		}
		side.procsByCell[benchmark.Cell] = benchmark.GOMAXPROCS
	}
	if len(file.Problems) > 0 {
		side.issues = append(side.issues, fmt.Sprintf("%v (failed or damaged lines in all: %d).", file.Problems[0], len(file.Problems)))
	}
	return side
}

func (f *fileSide) addRun(run *resultfile.Run) {
	switch {
	case run.Failure != "":
		f.issues = append(f.issues, fmt.Sprintf("%s: the run failed: %s", f.Name, run.Failure))
	case !run.Complete:
		f.issues = append(f.issues, f.Name+": the run is incomplete; finish it with run --resume.")
	}
	for _, failed := range run.FailedCells {
		f.issues = append(f.issues, fmt.Sprintf("%s: %v failed: %.300s", f.Name, failed.Cell, failed.Reason))
	}
	if slices.ContainsFunc(run.Batches, func(batch model.Batch) bool { return batch.Unchecked }) {
		f.issues = append(f.issues, f.Name+": some samples were not checked against a plain loop; measure again with a larger --budget.")
	}
	for _, batch := range run.Batches {
		for _, sample := range batch.Samples {
			f.getSeries(sample.Cell).addSample(sample)
			f.speedupsByCell[sample.Cell] = append(f.speedupsByCell[sample.Cell], sample.Speedup)
		}
	}
}

func (f *fileSide) getSeries(cell model.Cell) series {
	if f.seriesByCell[cell] == nil {
		f.cells, f.seriesByCell[cell] = append(f.cells, cell), series{}
	}
	return f.seriesByCell[cell]
}

func (f *fileSide) summarizeCell(cell model.Cell) Side {
	side := f.seriesByCell[cell].summarize()
	if speedups := f.speedupsByCell[cell]; speedups != nil {
		side.Speedup = stat.Mean(speedups, nil)
	}
	return side
}

// getProvenance also returns the machine, which is zero for go test's output.
func (f *fileSide) getProvenance() (source provenance, machine model.MachineInfo, err error) {
	sources := map[provenance]bool{}
	addSource := func(goos, goarch, cpu, machineID, build, settings string) {
		source = provenance{strings.TrimSpace(goos + " " + goarch + " " + cpu), machineID, build, settings}
		sources[source] = true
	}
	for _, run := range f.Runs {
		if machine = f.Runs[0].Machine; !machine.HasSameCPU(run.Machine) {
			return source, machine, fmt.Errorf("%s: holds results of several kinds of CPU, and a side must be one; give each a file of its own", f.Name)
		}
		addSource(run.GOOS, run.GOARCH, run.CPU, run.Machine.ID, run.Build.Binary,
			fmt.Sprintf("seed=%d cold=%t race=%t GOGC=%q GOMEMLIMIT=%q threads=%d quota=%.3g",
				run.Seed, run.Cold, run.Build.Race, run.Build.GOGC, run.Build.GOMEMLIMIT, run.Machine.Threads, run.Machine.Quota))
	}
	for _, benchmark := range f.Benchmarks {
		addSource(benchmark.GOOS, benchmark.GOARCH, benchmark.CPU, "", benchmark.Commit, "go test")
	}
	if len(sources) > 1 {
		err = fmt.Errorf("%s: holds results of %d builds, machines or settings, and a side must be one; give each a file of its own", f.Name, len(sources))
	}
	return source, machine, err
}

// checkComparable refuses two sides that differ in more than their code.
func checkComparable(base, head *fileSide) (warnings []string, err error) {
	baseSource, baseMachine, err := base.getProvenance()
	if err != nil {
		return nil, err
	}
	headSource, headMachine, err := head.getProvenance()
	if err != nil {
		return nil, err
	}
	const hardwareMessage = "%s is from %q, and %s from %q: times from different hardware say nothing about the code; measure both on one machine"
	const settingsMessage = "%s was measured with %s, and %s with %s; measure both the same way"
	switch baseProcs, headProcs := findDifferentProcs(base, head); {
	case len(base.cells) == 0 || len(head.cells) == 0:
		return nil, nil // a filter selected cells of one side only
	case baseSource.hardware != headSource.hardware:
		return nil, fmt.Errorf(hardwareMessage, base.Name, baseSource.hardware, head.Name, headSource.hardware)
	case baseSource.settings != headSource.settings:
		return nil, fmt.Errorf(settingsMessage, base.Name, baseSource.settings, head.Name, headSource.settings)
	case !baseMachine.HasSameCPU(headMachine):
		return nil, fmt.Errorf(hardwareMessage, base.Name, baseMachine.DescribeCPU(), head.Name, headMachine.DescribeCPU())
	case baseProcs != headProcs:
		return nil, fmt.Errorf(settingsMessage, base.Name, fmt.Sprint("GOMAXPROCS=", baseProcs), head.Name, fmt.Sprint("GOMAXPROCS=", headProcs))
	case baseSource.machineID != headSource.machineID:
		return []string{"The files are from two machines with the same kind of CPU."}, nil
	}
	return nil, nil
}

// findDifferentProcs returns the GOMAXPROCS of each side if they differ in one
// cell, or if the files have no value in common. Otherwise it returns zeros.
func findDifferentProcs(base, head *fileSide) (baseProcs, headProcs int) {
	baseValues, headValues := slices.Sorted(maps.Values(base.procsByCell)), slices.Sorted(maps.Values(head.procsByCell))
	if len(baseValues) == 0 || len(headValues) == 0 {
		return 0, 0
	}
	for _, cell := range base.cells {
		if procs, isShared := head.procsByCell[cell]; isShared && procs != base.procsByCell[cell] {
			return base.procsByCell[cell], procs
		}
	}
	if !slices.ContainsFunc(slices.Compact(baseValues), func(procs int) bool { return slices.Contains(headValues, procs) }) {
		return baseValues[0], headValues[0]
	}
	return 0, 0
}
