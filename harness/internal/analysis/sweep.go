package analysis

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/resultfile"
)

// A sweep is the output of go test on one machine.
type sweep struct {
	machine    *Machine
	benchmarks []*resultfile.Benchmark
	byKey      map[benchmarkKey]*resultfile.Benchmark // filled when a second file has this origin
}

type benchmarkKey struct {
	packagePath, name string
	settings          model.Parameters
}

// poolSweeps joins files with the same CPU while they hold different
// benchmarks, as the parts of a sweep do. go test records neither machine nor
// build, so two files with one benchmark may be before and after a change, and
// stay separate.
func (r *Report) poolSweeps(files []*resultfile.File) (sweeps []*sweep) {
	sweepsByOrigin := make(map[resultfile.Origin][]*sweep)
	for _, file := range files {
		for _, part := range model.GroupBy(file.Benchmarks, func(b *resultfile.Benchmark) resultfile.Origin { return b.Origin }) {
			origin := part[0].Origin
			candidates := sweepsByOrigin[origin]
			if index := slices.IndexFunc(candidates, func(s *sweep) bool { return s.hasCopyOf(part) }); index >= 0 {
				r.addProblem(duplicateProblem, file.Name, strings.Join(candidates[index].machine.Files, " and "))
				continue
			}
			index := slices.IndexFunc(candidates, func(s *sweep) bool {
				return !slices.ContainsFunc(part, func(b *resultfile.Benchmark) bool { return s.findBenchmark(b) != nil })
			})
			if index < 0 {
				header := model.RunHeader{GOOS: origin.GOOS, GOARCH: origin.GOARCH, CPU: origin.CPU, Build: model.Build{Commit: origin.Commit}}
				s := &sweep{machine: &Machine{Header: header, IsGoTestOutput: true, source: origin.Source}, byKey: map[benchmarkKey]*resultfile.Benchmark{}}
				index, sweepsByOrigin[origin], sweeps = len(candidates), append(candidates, s), append(sweeps, s)
			}
			s := sweepsByOrigin[origin][index]
			s.machine.addFile(file.Name)
			s.benchmarks = append(s.benchmarks, part...)
		}
	}
	return sweeps
}

func (s *sweep) findBenchmark(b *resultfile.Benchmark) *resultfile.Benchmark {
	for _, related := range s.benchmarks[len(s.byKey):] {
		s.byKey[benchmarkKey{related.Package, related.Name, related.Settings}] = related
	}
	return s.byKey[benchmarkKey{b.Package, b.Name, b.Settings}]
}

func (s *sweep) hasCopyOf(part []*resultfile.Benchmark) bool {
	return !slices.ContainsFunc(part, func(b *resultfile.Benchmark) bool {
		related := s.findBenchmark(b)
		return related == nil || !slices.Equal(related.Seconds, b.Seconds) || !maps.EqualFunc(related.Metrics, b.Metrics, slices.Equal)
	})
}

func (s *sweep) summarizeBenchmarks() (results []*Result) {
	if len(s.machine.Files) > 1 {
		resultfile.ResolveNames(s.benchmarks)
	}
	resultByBenchmark := make(map[*resultfile.Benchmark]*Result, len(s.benchmarks))
	for _, b := range s.benchmarks {
		resultByBenchmark[b] = newSweepResult(s.machine, b)
		results = append(results, resultByBenchmark[b])
	}
	// These have a time that a speedup can be computed from.
	benchmarks := slices.DeleteFunc(slices.Clone(s.benchmarks), func(b *resultfile.Benchmark) bool {
		return b.Seconds == nil || slices.Contains(resultByBenchmark[b].Warnings, warnOverriddenProcs)
	})
	for _, function := range model.GroupBy(benchmarks, func(b *resultfile.Benchmark) [2]string { return [2]string{b.Package, b.Benchmark} }) {
		families := model.GroupBy(function, func(b *resultfile.Benchmark) string { return b.Stem })
		var functionResults []*Result
		for _, family := range families {
			correctLoopSample(family, resultByBenchmark)
		}
		parameter := resultfile.SuggestWorkersParameter(function)
		for _, b := range function {
			r := resultByBenchmark[b]
			if functionResults = append(functionResults, r); parameter != "" {
				r.Warnings = append(r.Warnings, Warning{"workers-parameter", "The names seem to hold a worker count: for speedups by it, add --workers-parameter " + parameter + "."})
			}
		}
		compareWithSiblings(functionResults)
		for _, family := range families {
			compareWithOneWorker(family, resultByBenchmark)
		}
	}
	for _, r := range results {
		if r.SampleCount == 1 || !slices.Contains(r.Warnings, warnLoopSample) {
			r.Warnings = append(listPrecisionWarnings(r), r.Warnings...)
		}
	}
	return results
}

func newSweepResult(machine *Machine, b *resultfile.Benchmark) *Result {
	r := &Result{Cell: b.Cell, Machine: machine, Name: b.Stem, TestName: b.GetTestName(), SampleCount: len(b.Seconds), Seconds: estimateMedian(b.Seconds)}
	r.Metrics = make(map[string]float64, len(b.Metrics))
	for unit, values := range b.Metrics {
		r.Metrics[unit], r.SampleCount = estimateMedian(values).Value, max(r.SampleCount, len(values))
	}
	r.setSpeedup(NoBaseline, newPointEstimate(math.NaN()))
	warnings := (*warningList)(&r.Warnings)
	warnings.addIf(b.HasAmbiguousSuffix, warnAmbiguousSuffix)
	warnings.addIf(b.OverriddenGOMAXPROCS > 0 && !b.HasWorkersParameter, warnOverriddenProcs)
	warnings.addIf(b.HasWorkersParameter && b.WorkerCount > cmp.Or(b.OverriddenGOMAXPROCS, b.GOMAXPROCS), warnOversubscribed)
	return r
}

// correctLoopSample takes the results of one name under a -cpu list, in order. It
// drops a first sample that matches the last result and not the rest of its own.
func correctLoopSample(family []*resultfile.Benchmark, resultByBenchmark map[*resultfile.Benchmark]*Result) {
	const maxFactor = 1.25
	first, last := family[0], family[len(family)-1]
	isNear := func(seconds float64) bool { return math.Abs(math.Log(first.Seconds[0]/seconds)) < math.Log(maxFactor) }
	if first.HasWorkersParameter || first == last || !isNear(resultByBenchmark[last].Seconds.Value) || slices.ContainsFunc(first.Seconds[1:], isNear) {
		return
	}
	if r := resultByBenchmark[first]; len(first.Seconds) > 1 {
		r.Seconds, r.SampleCount = estimateMedian(first.Seconds[1:]), r.SampleCount-1
	}
	for _, b := range family {
		resultByBenchmark[b].Warnings = append(resultByBenchmark[b].Warnings, warnLoopSample)
	}
}

// compareWithSiblings prefers the sequential benchmark with the same topology and
// worker count, and then the one with the fewest workers.
func compareWithSiblings(results []*Result) {
	const anyTopology, anyNumber = "\x00", -1
	type siblingKey struct {
		Problem
		topology               string
		workerCount, threshold int
	}
	listKeys := func(r *Result) []siblingKey {
		problem := r.GetProblem()
		return []siblingKey{
			{problem, r.Topology, r.WorkerCount, r.GetThreshold()},
			{problem, r.Topology, r.WorkerCount, anyNumber},
			{problem, r.Topology, anyNumber, anyNumber},
			{problem, anyTopology, anyNumber, anyNumber},
		}
	}
	baselines := make(map[siblingKey]*Result)
	for _, r := range results {
		if r.GetStrategy() == model.Sequential {
			for _, key := range listKeys(r) {
				if previous := baselines[key]; previous == nil || r.WorkerCount < previous.WorkerCount {
					baselines[key] = r
				}
			}
		}
	}
	if len(baselines) == 0 {
		return
	}
	for _, r := range results {
		keys := listKeys(r)
		if index := slices.IndexFunc(keys, func(key siblingKey) bool { return baselines[key] != nil }); index >= 0 {
			r.compareWith(baselines[keys[index]], Sibling, "the strategy=sequential benchmark")
		}
	}
}

// compareWithOneWorker takes benchmarks that differ only in their worker count.
func compareWithOneWorker(family []*resultfile.Benchmark, resultByBenchmark map[*resultfile.Benchmark]*Result) {
	index := slices.IndexFunc(family, func(b *resultfile.Benchmark) bool { return b.WorkerCount == 1 })
	if index < 0 || len(family) == 1 || resultByBenchmark[family[index]].Baseline != NoBaseline {
		return
	}
	name := oneCPUBaselineName
	if family[index].GOMAXPROCS > 1 {
		name = "the same benchmark with one worker"
	}
	for _, b := range family {
		resultByBenchmark[b].compareWith(resultByBenchmark[family[index]], OneCPU, name)
	}
}

func (r *Result) compareWith(baseline *Result, kind Baseline, name string) {
	if r.BaselineName = name; r == baseline {
		r.setSpeedup(kind, newExactEstimate(1))
	} else {
		r.setSpeedup(kind, divideEstimates(baseline.Seconds, r.Seconds))
	}
}
