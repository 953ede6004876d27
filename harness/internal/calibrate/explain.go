package main

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

func init() {
	registerExperiment(experiment{"explain", "Explain: planted causes on two workers", 3, runExplain})
}

const plantedPackage = modulePath + "/harness/internal/explain/testdata/planted"

// A plantedExample is a benchmark of plantedPackage. Without a cause, it scales.
type plantedExample struct {
	benchmark, cause, function string
	lossByCause                map[string]float64 // if they are known exactly
	flags                      []string
}

var plantedExamples = []plantedExample{
	{benchmark: "Scales"},
	{benchmark: "Serial", cause: "serial", function: "prepareInput"},
	{benchmark: "Lock", cause: "lock", function: "(*Store).Add"},
	{benchmark: "Blocked", cause: "blocked", function: "waitForDevice"},
	{benchmark: "GC", cause: "gc", function: "allocateBuffer"},
	{benchmark: "Scheduling", cause: "scheduling", function: "startGoroutines"},
	{benchmark: "Inflation", cause: "inflation", function: "incrementCounter"},
	{benchmark: "Overhead", cause: "overhead", function: "recomputeBoundary", flags: []string{"--baseline", "mode=sequential"}},
	{benchmark: "MostlyLock", cause: "lock", function: "(*Store).Add", lossByCause: map[string]float64{"serial": 2.0 / 6, "lock": 4.0 / 6}},
	{benchmark: "MostlySerial", cause: "serial", function: "prepareInput", lossByCause: map[string]float64{"serial": 3.0 / 6, "lock": 1.0 / 6}},
}

type explainedLoss struct {
	Cause       string
	LostSpeedup float64 `json:"lost_speedup"`
	Locations   []string
}

// isExplainedBy takes the losses largest first, and "unexplained" last.
func (e plantedExample) isExplainedBy(losses []explainedLoss) bool {
	const maxLossIfScaling, maxShareError = 0.15, 0.1
	first, unexplained := losses[0], losses[len(losses)-1]
	if e.cause == "" {
		return max(first.LostSpeedup, unexplained.LostSpeedup) <= maxLossIfScaling
	}
	for _, loss := range losses {
		if expected, isKnown := e.lossByCause[loss.Cause]; isKnown && math.Abs(loss.LostSpeedup-expected) > maxShareError {
			return false
		}
	}
	return first.Cause == e.cause && slices.ContainsFunc(first.Locations[:min(2, len(first.Locations))],
		func(location string) bool { return strings.HasPrefix(location, e.function+" ") })
}

func runExplain(c *calibration, trialCount int) error {
	fjbench, err := c.buildFjbench()
	if err != nil {
		return err
	}
	c.printHeader("benchmark", "planted", "correct", "speedup: median (range)", "largest loss", "unexplained", "longest run")
	for _, example := range plantedExamples {
		var speedups, largestLosses, unexplainedLosses []float64
		var correctCount int
		var longestTime time.Duration
		for range trialCount {
			result, err := c.runCommand("", fjbench, append([]string{"explain", plantedPackage, "--bench", "^Benchmark" + example.benchmark + "$",
				"--workers", "2", "--format", "json", "--out", filepath.Join(c.tempDirectory, "profiles")}, example.flags...)...)
			if err != nil {
				return err
			}
			var answer struct {
				Speedup float64
				Losses  []explainedLoss
			}
			if err := json.Unmarshal(result.stdout, &answer); err != nil {
				return err
			}
			if example.isExplainedBy(answer.Losses) {
				correctCount++
			} else {
				fmt.Fprintf(c.log, "%s is not explained by %v\n", example.benchmark, answer)
			}
			speedups, largestLosses = append(speedups, answer.Speedup), append(largestLosses, answer.Losses[0].LostSpeedup)
			unexplainedLosses = append(unexplainedLosses, answer.Losses[len(answer.Losses)-1].LostSpeedup)
			longestTime = max(longestTime, result.elapsed)
		}
		planted := example.cause
		if example.lossByCause != nil {
			planted = fmt.Sprintf("serial %.2f, lock %.2f", example.lossByCause["serial"], example.lossByCause["lock"])
		}
		c.printRow("%s | %s | %d of %d | %s | %s | %s | %.0f s", example.benchmark, planted, correctCount, trialCount,
			formatRange(speedups), formatRange(largestLosses), formatRange(unexplainedLosses), longestTime.Seconds())
	}
	return nil
}
