package analysis

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/resultfile"
)

// newCleanRun has six rounds of one problem on 2 workers: the baseline, and a
// speedup of 2 at threshold 50 and 1.6 at threshold 5.
func newCleanRun(changes ...func(*resultfile.Run)) *resultfile.Run {
	cell := func(strategy string, threshold int) model.Cell {
		return model.NewWorkloadCell("sum", 100, "", strategy, threshold, "all", 2)
	}
	run := &resultfile.Run{Complete: true, RunHeader: model.RunHeader{
		CPU: "Example CPU", Rounds: 6, Started: time.Unix(1, 0), Build: model.Build{Binary: "bin1"},
		Matrix:  []model.Cell{cell(model.Sequential, 0), cell(model.ForkJoin, 50), cell(model.ForkJoin, 5)},
		Machine: model.MachineInfo{Name: "box", ID: "id1", Pinned: true, Topologies: []model.Topology{{Name: "all", CPUs: []int{0, 1}}}},
	}}
	for round := 1; round <= run.Rounds; round++ {
		b := model.Batch{Round: round, Disturbance: model.Disturbance{Wall: time.Second, CPUs: 2}}
		for i, speedup := range []float64{1, 2, 1.6} {
			b.Samples = append(b.Samples, model.Sample{
				Cell: run.Matrix[i], Round: round, IterationCount: 1, Seconds: 8 / speedup, Speedup: speedup,
				Metrics: map[string]float64{model.BytesUnit: float64(round), model.PeakMemoryUnit: float64(round)},
			})
		}
		run.Batches = append(run.Batches, b)
	}
	for _, change := range changes {
		change(run)
	}
	return run
}

func summarizeTestRuns(runs ...*resultfile.Run) *Report {
	var files []*resultfile.File
	for i, run := range runs {
		files = append(files, &resultfile.File{Name: fmt.Sprint("f", i), Runs: []*resultfile.Run{run}})
	}
	return Summarize(files...)
}

func delayStart(r *resultfile.Run)      { r.Started = r.Started.Add(time.Hour) }
func changeMachineID(r *resultfile.Run) { r.Machine.ID = "id2" }

// selectShardOf2 keeps the baseline and one of the two other cells.
func selectShardOf2(index int) func(*resultfile.Run) {
	return func(r *resultfile.Run) {
		r.Shard = model.Shard{Index: index, Count: 2}
		for i, b := range r.Batches {
			r.Batches[i].Samples = []model.Sample{b.Samples[0], b.Samples[index]}
		}
	}
}

func TestCellSummary(t *testing.T) {
	r := summarizeTestRuns(newCleanRun()).Results[1]
	assertEstimate(t, r.Speedup, newExactEstimate(2))
	assertEstimate(t, r.Seconds, newExactEstimate(4))
	if r.SampleCount != 6 || r.Baseline != Paired || r.BaselineSeconds != 8 || r.Metrics[model.BytesUnit] != 3.5 || r.Metrics[model.PeakMemoryUnit] != 6 {
		t.Errorf("got %+v", r)
	}
}

// formatRows spells each machine's label and its cells' numbers of samples.
func formatRows(report *Report) string {
	var rows []string
	for _, related := range model.GroupBy(report.Results, func(r *Result) *Machine { return r.Machine }) {
		row := related[0].Machine.Label + ":"
		for _, r := range related {
			row += fmt.Sprint(" ", r.SampleCount)
		}
		rows = append(rows, row)
	}
	return strings.Join(rows, "; ")
}

func TestWhatIsPooled(t *testing.T) {
	type run = resultfile.Run
	one, two := selectShardOf2(1), selectShardOf2(2)
	early := func(r *run) { r.Batches, r.Complete = r.Batches[:2], false }
	for name, c := range map[string]struct {
		runs     []*run
		expected string
	}{
		"a repeat":        {[]*run{newCleanRun(), newCleanRun(delayStart)}, "box: 12 12 12"},
		"a copy":          {[]*run{newCleanRun(), newCleanRun()}, "box: 6 6 6"},
		"an early copy":   {[]*run{newCleanRun(early), newCleanRun()}, "box: 6 6 6"},
		"another machine": {[]*run{newCleanRun(), newCleanRun(changeMachineID)}, "box (id1): 6 6 6; box (id2): 6 6 6"},
		"another build":   {[]*run{newCleanRun(), newCleanRun(func(r *run) { r.Build.Binary = "bin2" })}, "box (build bin1): 6 6 6; box (build bin2): 6 6 6"},
		"another GOGC":    {[]*run{newCleanRun(), newCleanRun(func(r *run) { r.Build.GOGC = "off" })}, "box (f0): 6 6 6; box (f1): 6 6 6"},
		"another seed":    {[]*run{newCleanRun(), newCleanRun(func(r *run) { r.Seed = 2 })}, "box (seed 0): 6 6 6; box (seed 2): 6 6 6"},
		"cold pools":      {[]*run{newCleanRun(), newCleanRun(func(r *run) { r.Cold = true })}, "box: 6 6 6; box cold: 6 6 6"},
		"other CPUs": {
			[]*run{newCleanRun(), newCleanRun(delayStart, func(r *run) { r.Machine.Topologies[0].CPUs[1] = 2 })}, "box (f0): 6 6 6; box (f1): 6 6 6",
		},
		"shards":              {[]*run{newCleanRun(two), newCleanRun(one)}, "box: 12 6 6"},
		"shards on two nodes": {[]*run{newCleanRun(one), newCleanRun(two, changeMachineID)}, "box: 12 6 6"},
		"shards on two types": {[]*run{newCleanRun(one), newCleanRun(two, changeMachineID, func(r *run) { r.Machine.Name = "arm" })}, "box: 6 6; arm: 6 6"},
		"all shards on each": {
			[]*run{newCleanRun(one), newCleanRun(two, changeMachineID), newCleanRun(two), newCleanRun(one, changeMachineID)}, "box (id1): 12 6 6; box (id2): 12 6 6",
		},
	} {
		if got := formatRows(summarizeTestRuns(c.runs...)); got != c.expected {
			t.Errorf("%s: got %q, expected %q", name, got, c.expected)
		}
	}
	if got := summarizeTestRuns(newCleanRun(two), newCleanRun(one)).Results; got[1].GetThreshold() != 50 || len(got[0].Machine.Warnings) > 0 {
		t.Errorf("shards are out of matrix order, or warned of: %+v", got[1].Machine)
	}
}

func TestWarnings(t *testing.T) {
	type run = resultfile.Run
	// Six processes of a second on two CPUs had 12 s, of which 5% is 600 ms.
	for _, c := range []struct {
		expected string
		change   func(*run)
	}{
		{"", func(*run) {}},
		{"wide", func(r *run) { r.Batches[0].Samples[1].Speedup = 3 }},
		{"few-samples", func(r *run) { r.Batches = r.Batches[:2] }},
		{"oversubscribed", func(r *run) { r.Machine.Topologies[0].CPUs = []int{0} }},
		{"quota", func(r *run) { r.Machine.Quota = 2 }},
		{"quota over-quota", func(r *run) { r.Machine.Quota = 1.5 }},
		{"throttled", func(r *run) { r.Batches[0].Disturbance.Throttled = time.Millisecond }},
		{"", func(r *run) { r.Batches[0].Disturbance.Stolen = 590 * time.Millisecond }},
		{"steal", func(r *run) { r.Batches[0].Disturbance.Stolen = 610 * time.Millisecond }},
		{"load", func(r *run) { r.Batches[0].Disturbance.OtherLoad = 610 * time.Millisecond }},
		// Excluded time is a share of the 6 s on the clock.
		{"", func(r *run) { r.Batches[0].Excluded.OffCPUTime = 290 * time.Millisecond }},
		{"excluded", func(r *run) { r.Batches[0].Excluded.OffCPUTime = 310 * time.Millisecond }},
		{"excluded", func(r *run) { r.Batches[0].Excluded.DiscardedTime = 310 * time.Millisecond }},
		{"scaling", func(r *run) { r.Machine.Scaling = "boost" }},
		{"unpinned", func(r *run) { r.Machine.Pinned = false }},
		{"race", func(r *run) { r.Build.Race = true }},
		{"incomplete", func(r *run) { r.Complete = false }},
		{"failed incomplete", func(r *run) { r.Complete, r.Failure = false, "wrong answer" }},
		{"missing-shards", selectShardOf2(1)},
	} {
		r := summarizeTestRuns(newCleanRun(c.change)).Results[1]
		var kinds []string
		for _, w := range slices.Concat(r.Machine.Warnings, r.Warnings) {
			kinds = append(kinds, w.Kind)
		}
		if got := strings.Join(kinds, " "); got != c.expected {
			t.Errorf("got %q, expected %q", got, c.expected)
		}
	}
}

func summarizeTexts(t *testing.T, texts ...string) *Report {
	t.Helper()
	var files []*resultfile.File
	for i, text := range texts {
		f, err := resultfile.Read(strings.NewReader(text), fmt.Sprint("f", i))
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, f)
	}
	return Summarize(files...)
}

func TestBaselinesOfGoTestOutput(t *testing.T) {
	report := summarizeTexts(t, `pkg: a
BenchmarkSum/strategy=sequential 1 100 ns/op
BenchmarkSum/strategy=sequential-2 1 120 ns/op
BenchmarkSum/strategy=split/threshold=9 1 200 ns/op
BenchmarkSum/strategy=split/threshold=9-2 1 60 ns/op
BenchmarkSum/strategy=split/threshold=0-4 1 25 ns/op
BenchmarkGet 1 90 ns/op
BenchmarkGet-4 1 30 ns/op
BenchmarkGet-4 1 10 ns/op
BenchmarkGet-4 1 900 ns/op
BenchmarkAlone 1 5 ns/op
pkg: b
BenchmarkGet-4 1 30 ns/op
`)
	expected := []struct {
		Baseline
		speedup float64
	}{{Sibling, 1}, {Sibling, 1}, {Sibling, 0.5}, {Sibling, 2}, {Sibling, 4}, {OneCPU, 1}, {OneCPU, 3}, {NoBaseline, math.NaN()}, {NoBaseline, math.NaN()}}
	if len(report.Results) != len(expected) {
		t.Fatalf("%d results", len(report.Results))
	}
	for i, r := range report.Results {
		if r.Baseline != expected[i].Baseline || fmt.Sprintf("%.6g", r.Speedup.Value) != fmt.Sprintf("%.6g", expected[i].speedup) {
			t.Errorf("%s on %d: got %v %v, expected %v", r.Name, r.WorkerCount, r.Baseline, r.Speedup, expected[i])
		}
	}
}

func TestWhichGoTestFilesArePooled(t *testing.T) {
	const one, four, fourAgain = "cpu: X\nBenchmarkA/n-5 1 8 ns/op\n", "cpu: X\nBenchmarkA/n-5-4 1 2 ns/op\n", "cpu: X\nBenchmarkA/n-5-4 1 3 ns/op\n"
	for expected, texts := range map[string][]string{
		"X: 1 1":               {one, four},
		"X: 1":                 {four, four},
		"X (f0): 1; X (f1): 1": {four, fourAgain},
		"X: 1; Y: 1":           {one, strings.Replace(four, "X", "Y", 1)},
		"X: 1; arm64: 1":       {one + "goos: linux\ngoarch: arm64\nBenchmarkA/n-5 1 8 ns/op\n"},
	} {
		if got := formatRows(summarizeTexts(t, texts...)); got != expected {
			t.Errorf("got %q, expected %q", got, expected)
		}
	}
	assertEstimate(t, summarizeTexts(t, one, four).Results[1].Speedup, newPointEstimate(4))
}
