// Package analysis turns samples into speedups, intervals, verdicts and
// warnings. It formats nothing.
package analysis

import (
	"math"
	"slices"

	"github.com/fjbench/fjbench/harness/internal/model"
)

// A Report is the analysis of a set of files. Every unknown float64 in it is NaN.
type Report struct {
	Machines []*Machine
	Results  []*Result // by machine, then in matrix order
	Problems []string  // input that was left out, each with its file

	ReferenceMachine *Machine // of --relative-to, or nil
}

// A Machine is one build on one machine, with warm pools or with cold ones.
// Samples are pooled within a Machine and never across two.
type Machine struct {
	Label string // unique in its Report

	// Header is that of the first run. For the output of go test it has only
	// GOOS, GOARCH, CPU and perhaps a commit.
	Header         model.RunHeader
	IsGoTestOutput bool // from `go test -bench`, not from fjbench
	Files          []string
	source         string // the pod, container or CI job that a log of go test names

	Warnings []Warning // those that hold for all its results
}

// HasWorkloads reports whether m's first run is of workloads, and not of go test benchmarks.
func (m *Machine) HasWorkloads() bool {
	return !m.IsGoTestOutput && (len(m.Header.Matrix) == 0 || m.Header.Matrix[0].Package == "")
}

// A Result summarizes the samples of one cell on one Machine.
type Result struct {
	model.Cell
	Machine *Machine
	// These are set for the output of go test.
	Name     string // as written, without its worker count
	TestName string // what go test -bench matches

	SampleCount int
	Seconds     Estimate
	Metrics     map[string]float64 // by unit, without time and speedup

	Speedup         Estimate
	Baseline        Baseline
	BaselineName    string  // such as "the same benchmark on one CPU"; empty for Paired
	BaselineSeconds float64 // Seconds × Speedup
	IsReference     bool    // it is the baseline of other cells of its fjbench run
	// OneWorkerSpeedup is the speedup of the same code on one worker, if that is
	// significantly above 1, and otherwise 0. This factor is not parallelism.
	OneWorkerSpeedup float64

	Warnings []Warning
}

// GetMetric returns the value of unit, or NaN if the samples lack it.
func (r *Result) GetMetric(unit string) float64 {
	if value, ok := r.Metrics[unit]; ok {
		return value
	}
	return math.NaN()
}

// GetMachine is a key for model.GroupBy.
func (r *Result) GetMachine() *Machine { return r.Machine }

// IsWorkload reports whether r is of a Workload, and not of a go test benchmark.
func (r *Result) IsWorkload() bool { return r.Package == "" && !r.Machine.IsGoTestOutput }

// A Baseline says what a speedup is relative to.
type Baseline string

const (
	NoBaseline   Baseline = ""           // times only
	Paired       Baseline = "paired"     // a workload's sequential code
	Sibling      Baseline = "sequential" // a strategy=sequential benchmark, measured separately
	NamedSibling Baseline = "sibling"    // the sub-benchmark that run --baseline names
	OneCPU       Baseline = "one-cpu"    // the same benchmark on one CPU, or with one worker
)

// A Warning is a reason to doubt a number, as a sentence for a footnote.
type Warning struct {
	Kind    string `json:"kind"` // a stable word for programs, such as "wide"
	Message string `json:"message"`
}

// A Problem is what two cells must share to do the same work.
type Problem struct {
	Package, Benchmark string
	Parameters         model.Parameters // without strategy and threshold
}

// GetProblem returns the problem that r solves.
func (r *Result) GetProblem() Problem {
	return Problem{r.Package, r.Benchmark, r.Parameters.Set(model.StrategyKey, "").Set(model.ThresholdKey, "")}
}

// ListWarningKinds returns the kinds of the warnings of r's machine, and of r.
func (r *Result) ListWarningKinds() (kinds []string) {
	for _, warning := range slices.Concat(r.Machine.Warnings, r.Warnings) {
		kinds = append(kinds, warning.Kind)
	}
	return kinds
}

// OmitReferences drops the baselines of fjbench runs, unless a benchmark has no other result.
func OmitReferences(results []*Result) []*Result {
	type benchmark struct {
		*Machine
		packagePath, name string
	}
	getBenchmark := func(r *Result) benchmark {
		if r.Baseline == OneCPU {
			return benchmark{r.Machine, r.Package, r.GetName()}
		}
		return benchmark{r.Machine, r.Package, r.Benchmark}
	}
	hasCandidate := make(map[benchmark]bool)
	for _, r := range results {
		hasCandidate[getBenchmark(r)] = hasCandidate[getBenchmark(r)] || !r.IsReference
	}
	return slices.DeleteFunc(slices.Clone(results), func(r *Result) bool { return r.IsReference && hasCandidate[getBenchmark(r)] })
}
