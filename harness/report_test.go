package harness

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/resultfile"
	"github.com/fjbench/fjbench/workloads"
)

// createReportFile saves a run of "sum" whose baseline takes seconds, and whose
// speedup is the pool size at threshold 5k and half of it at 50.
func createReportFile(t *testing.T, machine string, seconds float64, pools ...int) string {
	t.Helper()
	h := model.RunHeader{GOOS: "linux", GOARCH: "amd64", Seed: 1, Machine: model.MachineInfo{
		Name: machine, ID: machine, Pinned: true, Topologies: []model.Topology{{Name: "all", CPUs: []int{0, 1}}},
	}}
	var samples []model.Sample
	for _, workers := range pools {
		add := func(strategy string, threshold int, speedup float64) {
			c := model.NewWorkloadCell("sum", 500_000, "", strategy, threshold, "all", workers)
			h.Matrix = append(h.Matrix, c)
			samples = append(samples, model.Sample{Cell: c, IterationCount: 1, Seconds: seconds / speedup, Speedup: speedup, Metrics: map[string]float64{model.StealsUnit: 7}})
		}
		add(model.Sequential, 0, 1)
		add(model.ForkJoin, 50, float64(workers)/2)
		add(model.ForkJoin, 5000, float64(workers))
	}
	path := filepath.Join(t.TempDir(), "a=b "+machine+".txt")
	w, err := resultfile.Create(path, h)
	if err != nil {
		t.Fatal(err)
	}
	for round := 1; round <= 6 && err == nil; round++ {
		err = w.Append(model.Batch{Round: round, Samples: samples})
	}
	if err != nil || w.Finish() != nil || w.Close() != nil {
		t.Fatal("writing the result file:", err)
	}
	return path
}

func runReport(stdin string, args ...string) (stdout, stderr string, code exitCode) {
	var out, errs strings.Builder
	a := &app{workloads: workloads.All(), stdin: strings.NewReader(stdin), stdout: &out, stderr: &errs}
	code = a.execute(context.Background(), append([]string{"report"}, args...))
	return out.String(), errs.String(), code
}

func assertInReport(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("expected\n%s\nin\n%s", part, text)
		}
	}
}

func TestReportHasTheShapeOfTable1(t *testing.T) {
	out, _, _ := runReport("", createReportFile(t, "box", 0.004, 1, 2, 4), "--format", "Markdown", "--show", "speedup,STEALS")
	assertInReport(t, out, `### sum of 500k, forkjoin: speedup by threshold, warm pools

| machine | topology | workers | 5k | 50 | baseline | best time |
| --- | --- | --- | ---:| ---:| ---:| ---:|
| box | all | 1 | **1.00** | 0.50 | 4.000 ms | 4.000 ms |
| box | all | 2 | **2.00** | 1.00 | 4.000 ms | 2.000 ms |
| box | all | 4 [1] | **4.00** | 2.00 | 4.000 ms | 1.000 ms |

- [1] Oversubscribed`, "steals per run by threshold", "| box | all | 2 | 7 | 7 |\n")
}

func TestReportOfManyMachines(t *testing.T) {
	out, _, _ := runReport("", createReportFile(t, "slow", 0.008, 1, 2, 4), createReportFile(t, "fast", 0.001, 1), "--format", "markdown")
	assertInReport(t, out, `one row per machine

| machine | topology | workers | 5k | 50 | baseline | best time |
| --- | --- | --- | ---:| ---:| ---:| ---:|
| slow | all | 2 | **2.00** | 1.00 | 8.000 ms | 4.000 ms |
| fast | all | 1 | **1.00** | 0.50 | 1.000 ms | 1.000 ms |

`, "| slow | forkjoin | all | 4 | 5k | 4.00 [1] | 8.000 ms | 2.000 ms ±0% |", "| fast | forkjoin | all | 1 | 5k | 1.00 | 1.000 ms | **1.000 ms ±0%** |")
}

func TestReportAsData(t *testing.T) {
	path := createReportFile(t, "box", 0.00123456, 2)
	out, stderr, _ := runReport("", path, path, "--format", "csv")
	assertInReport(t, out,
		"machine,workload,size,input,strategy,threshold,topology,workers,samples,seconds,speedup,speedup_lo,speedup_hi,",
		"\nbox,sum,500000,,sequential,,all,2,6,0.00123456,1,1,1,",
		"\nbox,sum,500000,,forkjoin,5000,all,2,6,0.00061728,2,2,2,0.00061728,0.00061728,paired,0.00123456,,,,,,7,,,warm,,\n")
	assertInReport(t, stderr, "counted once")
	rows, err := csv.NewReader(strings.NewReader(out)).ReadAll()
	if err != nil || len(rows) != 4 {
		t.Errorf("%d rows, %v", len(rows), err)
	}

	out, _, _ = runReport("", path, "--format", "json", "--workloads", "SUM", "--sizes", "500k", "--strategies", "forkjoin")
	var report struct {
		Machines []struct{ Machine string }
		Results  []struct{ Threshold, Speedup, Steals float64 }
	}
	if err := json.Unmarshal([]byte(out), &report); err != nil || fmt.Sprint(report) != "{[{box}] [{50 1 7} {5000 2 7}]}" {
		t.Errorf("got %v, %v", report, err)
	}
}

func TestReportOfACutFileSaysSo(t *testing.T) {
	text, err := os.ReadFile(createReportFile(t, "box", 1, 2))
	if err != nil {
		t.Fatal(err)
	}
	out, stderr, code := runReport(string(text[:strings.LastIndex(string(text), "speedup")]), "-")
	assertInReport(t, out, "box [1]", "[1] Incomplete: standard input ends after 17 samples", "*2.00")
	assertInReport(t, stderr, "standard input:42: left out")
	if code != exitOK {
		t.Errorf("exit code %d", code)
	}
}

func TestReportOfGoTestOutputNamesItsBaseline(t *testing.T) {
	out, _, _ := runReport("BenchmarkGet/size=9/a=b 1 90 ns/op\nBenchmarkGet/size=9/a=b-4 1 30 ns/op\nBenchmarkPut-4 1 5 ns/op\n"+
		"BenchmarkSum/strategy=sequential 1 8 ns/op\nBenchmarkSum/strategy=split/threshold=7-2 1 5 ns/op\n", "--format", "markdown")
	assertInReport(t, out,
		"speedup over the same benchmark on one CPU", "| Get/size=9/a=b | 1.00 | **3.00** [1] | 90.00 ns | 30.00 ns |",
		"no baseline, so no speedups", "| Put | 5.000 ns [1] |",
		"Sum, split: speedup over the strategy=sequential benchmark by threshold", "| 2 | 1.60 [1] | 8.000 ns | 5.000 ns |")
}

func TestReportSplitsAWideTableAndLosesNoCell(t *testing.T) {
	var text strings.Builder
	for workers := 1; workers <= 30; workers++ {
		fmt.Fprintf(&text, "BenchmarkA/workers=%d 1 %v ns/op\n", workers, 1000/float64(workers))
	}
	out, _, _ := runReport(text.String())
	for workers := 1; workers <= 30; workers++ {
		assertInReport(t, out, fmt.Sprintf("%d.00", workers))
	}
	if tables := strings.Count(out, "on one CPU"); tables != 3 {
		t.Errorf("%d tables", tables)
	}
}

func TestReportRefusesBadInput(t *testing.T) {
	path := createReportFile(t, "box", 1, 2)
	for expected, args := range map[string][]string{
		"--workloads sun: no result has it; they have: sum":    {path, "--workloads", "sun"},
		"they have: sequential, forkjoin":                      {path, "--strategies", "eager"},
		"there are: text, markdown, csv, json":                 {path, "--format", "xml"},
		"--show heat: no such figure; there are: speedup, tim": {path, "--show", "heat"},
		"missing.txt":                         {path, "missing.txt"},
		"standard input: no result was found": {},
	} {
		out, stderr, code := runReport("", args...)
		if out != "" || code != exitError {
			t.Errorf("%v: exit code %d, output %q", args, code, out)
		}
		assertInReport(t, stderr, expected)
	}
}

func FuzzReport(f *testing.F) {
	f.Add("pkg: p\nBenchmarkA 1 9 ns/op\nBenchmarkA-2 1 4 ns/op 1 B/op\nBenchmarkB/strategy=sequential 1 3 ns/op\nBenchmarkB/threshold=2-2 1 1e9 ns/op\n")
	f.Add("# fjbench format: 1\n# fjbench run: {\"shard\":{\"index\":1,\"count\":2}}\n# fjbench round: 1\n" +
		strings.Repeat("BenchmarkA/size=1/strategy=eager/threshold=1/workers=2-2 1 5 ns/op 2e1 speedup\n", 3))
	f.Fuzz(func(t *testing.T, text string) {
		if out, _, _ := runReport(text, "--show", "speedup,time,bytes"); strings.ContainsRune(out, '\x1b') {
			t.Errorf("an escape reaches the terminal: %q", out)
		}
		if out, _, code := runReport(text, "--format", "json"); code == exitOK && !json.Valid([]byte(out)) {
			t.Errorf("not JSON: %s", out)
		}
	})
}

func TestFiltersApplyToComparedFiles(t *testing.T) {
	formatSamples := func(name string, nanoseconds int) string {
		return strings.Repeat(fmt.Sprintf("Benchmark%s-2 100 %d ns/op\n", name, nanoseconds), 6)
	}
	files := map[string]string{
		"base.txt": formatSamples("Get/1_threads", 5) + formatSamples("Get/8_threads", 5) + formatSamples("Removed", 5),
		"head.txt": formatSamples("Get/1_threads", 5) + formatSamples("Get/8_threads", 9),
	}
	for flags, expected := range map[string]exitCode{
		"": exitRegression, "--bench Get/^1": exitOK, "--workloads removed": exitInconclusive, "--bench Put": exitError,
		"--workers-parameter threads --workers 1": exitOK, "--workers-parameter threads --workers 8": exitRegression,
	} {
		if code, stdout, stderr := runInDirectory(t, files, strings.Fields("compare base.txt head.txt "+flags)...); code != expected {
			t.Errorf("%s: exit code %d, expected %d\n%s%s", flags, code, expected, stdout, stderr)
		}
	}
}
