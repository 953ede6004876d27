package report

import (
	"compress/gzip"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/resultfile"
	"github.com/fjbench/fjbench/harness/internal/table"
)

func readReleasedFile(t *testing.T, name string) string {
	file, err := os.Open("testdata/released/" + name + ".gz")
	requireNoError(t, err)
	defer file.Close()
	reader, err := gzip.NewReader(file)
	requireNoError(t, err)
	text, err := io.ReadAll(reader)
	requireNoError(t, err)
	return string(text)
}

// testdata/released holds the first release's published files, and its reports of them.
func TestReleasedFilesGiveTheSameTables(t *testing.T) {
	var texts []string
	for name := range strings.FieldsSeq("full full-zen3 table1-cold table1-repeat peers") {
		texts = append(texts, readReleasedFile(t, name+".txt"))
	}
	stdout, stderr, err := runReport(t, Options{Metrics: strings.Fields("speedup time cpu bytes allocs memory forks steals parks")}, texts[:4]...)
	if err != nil || stderr != "" {
		t.Fatal(err, stderr)
	}
	assertContains(t, stdout, "by up to 20.01 times (selectmax-vector/size=500000/input=uniform/strategy=forkjoin/threshold=500000). That part of a speedup is not parallelism.")
	actual := strings.Split(regexp.MustCompile(`(?m)^ On one worker .*\n`).ReplaceAllString(stdout, ""), "\n")
	for index, expected := range strings.Split(readReleasedFile(t, "tables.txt"), "\n") {
		if index >= len(actual) || actual[index] != expected {
			t.Fatalf("line %d: got %q, expected %q", index+1, actual[min(index, len(actual)-1)], expected)
		}
	}

	stdout, _, err = runReport(t, Options{Format: table.CSV}, texts...)
	requireNoError(t, err)
	// The last digit may round differently, and that release dropped some units of go test.
	isEqual := func(a, b string) bool {
		x, err := strconv.ParseFloat(a, 64)
		y, _ := strconv.ParseFloat(b, 64)
		return a == b || err == nil && (b == "" || math.Abs(x/y-1) < 2e-8)
	}
	actual = strings.Split(stdout, "\n")
	for index, line := range strings.Split(readReleasedFile(t, "cells.csv"), "\n") {
		if expected := strings.Split(line, ","); !slices.EqualFunc(strings.Split(actual[index], ",")[:len(expected)], expected, isEqual) {
			t.Fatalf("got %s, expected %s", actual[index], line)
		}
	}
}

// A testRun has six rounds in which each cell has the speedup of its worker count.
type testRun struct {
	model.RunHeader
	baselineSeconds float64
	editBatch       func(*model.Batch)
	failedCell      *model.Cell
}

func newTestRun(cells ...model.Cell) testRun {
	return testRun{baselineSeconds: 8e-3, RunHeader: model.RunHeader{Rounds: 6, Matrix: cells, Machine: model.MachineInfo{
		Name: "box", ID: "1", Cores: 4, Threads: 4, Pinned: true, Topologies: []model.Topology{{Name: "all", CPUs: []int{0, 1, 2, 3}}},
	}}}
}

func newSumCell(strategy, topology string, workerCount int) model.Cell {
	threshold := map[string]int{model.ForkJoin: 50}[strategy]
	return model.NewWorkloadCell("sum", 100, "", strategy, threshold, topology, workerCount)
}

func newSumRun() testRun {
	return newTestRun(newSumCell(model.Sequential, "all", 1), newSumCell(model.ForkJoin, "all", 1), newSumCell(model.ForkJoin, "all", 2))
}

func (r testRun) formatText(t *testing.T) string {
	var text strings.Builder
	writer, err := resultfile.NewWriter(&text, r.RunHeader)
	requireNoError(t, err)
	for round := 1; round <= r.Rounds; round++ {
		batch := model.Batch{Round: round}
		for _, cell := range r.Matrix {
			speedup := float64(cell.WorkerCount)
			batch.Samples = append(batch.Samples, model.Sample{Cell: cell, IterationCount: 1, Seconds: r.baselineSeconds / speedup, Speedup: speedup})
		}
		if r.editBatch != nil {
			r.editBatch(&batch)
		}
		requireNoError(t, writer.Append(batch))
	}
	if r.failedCell != nil {
		requireNoError(t, writer.FailCell(*r.failedCell, "no database\nexit status 1"))
	}
	requireNoError(t, writer.Finish())
	return text.String()
}

func TestFilesWithoutResultsAreNamedAndTheRestIsReported(t *testing.T) {
	first, second := newSumRun(), newSumRun()
	first.Shard, second.Shard = model.Shard{Index: 1, Count: 2}, model.Shard{Index: 2, Count: 2}
	header, _, _ := strings.Cut(second.formatText(t), "# fjbench round")
	stdout, stderr, err := runReport(t, Options{}, first.formatText(t), "", "# log: out of memory\n", header)
	assertContains(t, stdout, "box [1] all 2 2.00", "of 2 shards, these are missing: 2.")
	for _, output := range []string{stdout, stderr} {
		assertContains(t, output, "b.txt: no result was found", "c.txt: no result was found", "d.txt: shard 2/2 stopped before its first sample")
	}
	assertContains(t, fmt.Sprint(err), "no result in 3 of 4 files")
}

func TestShardsWithUnequalCPUSets(t *testing.T) {
	first, second := newSumRun(), newSumRun()
	first.Shard, second.Shard = model.Shard{Index: 1, Count: 2}, model.Shard{Index: 2, Count: 2}
	second.Machine.Topologies = []model.Topology{{Name: "all", CPUs: []int{6, 7, 8, 9}}, {Name: "l3", CPUs: []int{6, 7}}}
	second.Matrix = append(second.Matrix, newSumCell(model.ForkJoin, "l3", 2), newSumCell(model.ForkJoin, "l3", 1))
	second.editBatch = func(batch *model.Batch) { batch.Samples = batch.Samples[3:4] }
	stdout, _, err := runReport(t, Options{}, first.formatText(t), second.formatText(t))
	requireNoError(t, err)
	assertContains(t, stdout, "box [1] all 2 2.00", "box [1] l3 2 2.00", "[1] The shards had different CPU sets, so a.txt planned 3 cells and b.txt 5; 1 of their cells are in no shard")

	second.Machine.Cores = 2
	stdout, _, err = runReport(t, Options{}, first.formatText(t), second.formatText(t))
	requireNoError(t, err)
	assertContains(t, stdout, "box (b.txt)", `Shard 2 in b.txt is not merged with these; it differs in its CPU set: "4 threads of 4 cores in 0 sockets" here, and "4 threads of 2 cores`)
}

func TestLabelsAndRelativeTimes(t *testing.T) {
	newRun := func(label string, sumSeconds, maxSeconds float64) string {
		run := newSumRun()
		run.Label, run.baselineSeconds = label, sumSeconds
		run.Matrix = append(run.Matrix, model.NewWorkloadCell("max", 100, "", model.ForkJoin, 50, "all", 1))
		run.editBatch = func(batch *model.Batch) { batch.Samples[3].Seconds = maxSeconds }
		return run.formatText(t)
	}
	texts := []string{newRun("old", 1, 1), newRun("new", 0.5, 0.125)}
	stdout, _, err := runReport(t, Options{RelativeTo: "OLD"}, texts...)
	requireNoError(t, err)
	assertContains(t, stdout, "as a ratio to old", "sum of 100 500.0 ms 0.50 max of 100 1.000 s 0.12 geometric mean 0.25", "new: box,")
	stdout, _, err = runReport(t, Options{RelativeTo: "new", Format: table.CSV}, texts...)
	requireNoError(t, err)
	assertContains(t, stdout, ",time_ratio,time_ratio_lo,time_ratio_hi ", ",8,8,8 new,")
	_, _, err = runReport(t, Options{RelativeTo: "arm"}, texts...)
	assertContains(t, fmt.Sprint(err), `--relative-to arm: it must name exactly one machine or its file; the machines are ["old" "new"]`)
}

func TestRunOfGoTestBenchmarks(t *testing.T) {
	newCell := func(name, topology string, workerCount int) model.Cell {
		benchmark, parameters, _ := strings.Cut(name, "/")
		return model.Cell{Package: "example.com/tiles", Benchmark: benchmark, Parameters: model.Parameters(parameters), Topology: topology, WorkerCount: workerCount}
	}
	// The parameters of a workload have no meaning in a benchmark's name.
	const name = "Scan/strategy=sequential"
	run := newTestRun(newCell(name, "all", 1), newCell(name, "all", 2), newCell(name, "all", 4),
		newCell("Hash/impl=serial", "all", 1), newCell("Hash/impl=tree", "all", 1))
	failedCell := newCell("Query", "all", 2)
	run.Baseline, run.failedCell = "impl=serial", &failedCell
	run.editBatch = func(batch *model.Batch) {
		batch.Samples[2].Metrics, batch.Samples[4].Speedup = map[string]float64{"MB/s": 640, "workers": -3}, 1.5
	}
	directory := t.TempDir()
	stdout, _, err := runReport(t, Options{PlotsDirectory: directory, TablesDirectory: directory}, run.formatText(t))
	requireNoError(t, err)
	assertContains(t, stdout,
		"tiles: speedup over the same benchmark on one CPU benchmark 2 workers 4 workers baseline best time", name+" 2.00 *4.00 8.000 ms 2.000 ms example.com",
		"tiles: speedup over the impl=serial sub-benchmark", "- Hash/impl=tree 1.50 12.00 ms 8.000 ms On one worker this code already beats its baseline, by up to 1.50 times",
		"tiles: MB/s benchmark 4 workers", name+" 640", `a.txt: example.com/tiles.Query/topology=all/workers=2 failed: no database\nexit status 1`)
	for file, expected := range map[string][]string{
		"cells.csv":   {",MB/s,reported-workers ", ",640,-3 box,Hash/impl=serial,", ",sibling,"},
		"report.html": {"fjbench run example.com/tiles --bench &#39;^Benchmark(Scan|Hash)$&#39; --topologies all --workers 1,2,4 --rounds 6 --seed 0 --baseline impl=serial"},
		"scan-strategy-sequential-workers-box.svg": {"speedup over the same benchmark on one CPU", ">1<"},
		"tiles-benchmark-box.svg":                  {"Hash/impl=tree", "1.50×", "parallelism"},
	} {
		text, err := os.ReadFile(directory + "/" + file)
		requireNoError(t, err)
		assertContains(t, string(text), expected...)
	}
}

func TestUncheckedSamplesHaveAFootnote(t *testing.T) {
	run := newSumRun()
	run.editBatch = func(batch *model.Batch) { batch.Unchecked = batch.Round == 3 }
	stdout, _, err := runReport(t, Options{}, run.formatText(t))
	requireNoError(t, err)
	assertContains(t, stdout, "2.00 [1]", "[1] Unchecked: ")
}

func TestOutlierWidensTheIntervalAndIsNamed(t *testing.T) {
	run := newSumRun()
	run.editBatch = func(batch *model.Batch) {
		if sample := &batch.Samples[2]; batch.Round == 4 {
			sample.Seconds, sample.Speedup = sample.Seconds*300, sample.Speedup/300
		}
	}
	var lower, upper float64
	_, err := fmt.Sscan(listCells(t, Filter{Workers: []string{"2"}}, "speedup_lo speedup_hi", run.formatText(t)), &lower, &upper)
	if err != nil || lower > 0.039 || upper < 2 {
		t.Errorf("the interval is %v to %v (%v)", lower, upper, err)
	}
	stdout, _, _ := runReport(t, Options{}, run.formatText(t))
	assertContains(t, stdout, "One sample took over 3 times as long")
}
