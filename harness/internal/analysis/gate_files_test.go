package analysis

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/resultfile"
)

var constantSeconds = []float64{1, 1, 1}

// newRunFile returns a complete run with one cell for each list of times.
func newRunFile(secondsByCell ...[]float64) *resultfile.File {
	var batch model.Batch
	for index, times := range secondsByCell {
		cell := model.NewWorkloadCell("sum", 100, "", model.ForkJoin, index+1, "all", 2)
		for _, seconds := range times {
			batch.Samples = append(batch.Samples, model.Sample{Cell: cell, Seconds: seconds, Speedup: 2})
		}
	}
	return &resultfile.File{Name: "side.txt", Runs: []*resultfile.Run{{Batches: []model.Batch{batch}, Complete: true}}}
}

func mustCompareFiles(t *testing.T, base, head *resultfile.File) Comparison {
	t.Helper()
	comparison, err := CompareFiles(base, head, fivePercent)
	if err != nil {
		t.Fatal(err)
	}
	return comparison
}

func TestUnpairedErrorRateAndPowerOverManyCells(t *testing.T) {
	const comparisonCount, cellCount = 100, 40
	random := rand.New(rand.NewPCG(5, 6))
	drawFile := func(ratio, noise float64) *resultfile.File {
		secondsByCell := make([][]float64, cellCount)
		for index := range 6 * cellCount {
			secondsByCell[index/6] = append(secondsByCell[index/6], ratio*(1+noise*random.NormFloat64()))
		}
		return newRunFile(secondsByCell...)
	}
	errorCount := 0
	for range comparisonCount {
		if mustCompareFiles(t, drawFile(1, 0.005), drawFile(1.05, 0.03)).GetVerdict() != Inconclusive {
			errorCount++
		}
	}
	// Such unequal noise leaves the interval no slack: 5 errors are expected, with a standard deviation of 2.2.
	if errorCount > 11 {
		t.Errorf("%d errors in %d comparisons", errorCount, comparisonCount)
	}
	if count := mustCompareFiles(t, drawFile(1, 0.01), drawFile(1.2, 0.01)).CountCells(Regression); count != cellCount {
		t.Errorf("six samples a side detected %d of %d cells that were 20%% slower", count, cellCount)
	}
}

func TestFlawedFilesNeverPass(t *testing.T) {
	if comparison := mustCompareFiles(t, newRunFile(constantSeconds), newRunFile(constantSeconds, []float64{9})); comparison.GetVerdict() != Pass {
		t.Errorf("a cell that only HEAD has: %+v", comparison)
	}
	if comparison := mustCompareFiles(t, newRunFile(constantSeconds, constantSeconds), newRunFile(constantSeconds)); comparison.GetVerdict() != Inconclusive {
		t.Errorf("a cell that only BASE has: %+v", comparison)
	}
	for name, corrupt := range map[string]func(*resultfile.File){
		"incomplete": func(f *resultfile.File) { f.Runs[0].Complete = false },
		"failed":     func(f *resultfile.File) { f.Runs[0].Failure = "wrong answer" },
		"unchecked":  func(f *resultfile.File) { f.Runs[0].Batches[0].Unchecked = true },
		"damaged":    func(f *resultfile.File) { f.Problems = []resultfile.ParseError{{}} },
	} {
		valid, invalid := newRunFile(constantSeconds), newRunFile(constantSeconds)
		corrupt(invalid)
		if mustCompareFiles(t, valid, invalid).GetVerdict() == Pass || mustCompareFiles(t, invalid, valid).GetVerdict() == Pass {
			t.Errorf("a file that is %s passed", name)
		}
	}
}

func TestACopyOfARunCountsOnce(t *testing.T) {
	file := newRunFile(constantSeconds)
	file.Runs = append(file.Runs, newRunFile(constantSeconds).Runs...)
	if count := mustCompareFiles(t, file, file).Changes[0].Head.SampleCount; count != 3 {
		t.Errorf("%d samples, expected 3", count)
	}
}

func TestFilesThatDifferInMoreThanCodeAreRefused(t *testing.T) {
	for name, test := range map[string]struct {
		change   func(*resultfile.Run)
		expected string // in the error; empty for none
	}{
		"another host":              {func(r *resultfile.Run) { r.Machine.ID = "another" }, ""},
		"another brand":             {func(r *resultfile.Run) { r.CPU = "another" }, "different hardware"},
		"another model":             {func(r *resultfile.Run) { r.Machine.Model = "family 23 model 49" }, "family 25 model 1"},
		"a larger L3":               {func(r *resultfile.Run) { r.Machine.L3 *= 3 }, "32768 KiB"},
		"a hybrid's other core":     {func(r *resultfile.Run) { r.Machine.L2 *= 2 }, ""},
		"no model":                  {func(r *resultfile.Run) { r.Machine.Model = "" }, ""},
		"no model and other caches": {func(r *resultfile.Run) { r.Machine.Model, r.Machine.L2 = "", 1<<20 }, "different hardware"},
		"parked workers":            {func(r *resultfile.Run) { r.Cold = true }, "cold=true"},
	} {
		base, head := newRunFile(constantSeconds), newRunFile(constantSeconds)
		base.Runs[0].Machine = model.MachineInfo{Model: "family 25 model 1", L1D: 32 << 10, L2: 512 << 10, L3: 32 << 20}
		head.Runs[0].Machine = base.Runs[0].Machine
		test.change(head.Runs[0])
		_, err := CompareFiles(base, head, fivePercent)
		if (err == nil) != (test.expected == "") || err != nil && !strings.Contains(err.Error(), test.expected) {
			t.Errorf("%s: error %v, expected %q", name, err, test.expected)
		}
		base.Runs = append(base.Runs, head.Runs...)
		if _, err := CompareFiles(base, base, fivePercent); err == nil && test.expected != "" {
			t.Errorf("%s: both runs were accepted as one side", name)
		}
	}
}
