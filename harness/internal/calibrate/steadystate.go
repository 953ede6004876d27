package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

func init() {
	registerExperiment(experiment{"steadystate", "Default results against plain loops", 1, runSteadyState})
	registerExperiment(experiment{"allocation", "An allocating cell on two workers, beside the background load", 3, runAllocation})
}

var steadyStateWorkloadNames = []string{
	"eviction", "burstalloc", "periodic", "syncpool", "background", "bimodal",
	"growing", "latecost", "largeheap", "slowcheck", "sleeping", "warming",
}

const (
	accuracyTolerance = 0.10
	// byteResolution is the difference in B/op that counts as none: starting a
	// job allocates, and the runtime does so in the background.
	byteResolution = 512
)

// An accuracyCheck holds one quantity of one cell.
type accuracyCheck struct{ reported, expected []float64 }

// isAccurate reports whether the median reported value is within
// accuracyTolerance, plus resolution, of the range of the expected values.
func (a accuracyCheck) isAccurate(resolution float64) bool {
	reported := computeMedian(a.reported)
	return reported >= (1-accuracyTolerance)*slices.Min(a.expected)-resolution &&
		reported <= (1+accuracyTolerance)*slices.Max(a.expected)+resolution
}

// formatCells returns the table cells "reported" and "loops".
func (a accuracyCheck) formatCells(scale float64, decimalCount int) string {
	return fmt.Sprintf("%.[1]*[2]f | %.[1]*[3]f to %.[1]*[4]f", decimalCount,
		scale*computeMedian(a.reported), scale*slices.Min(a.expected), scale*slices.Max(a.expected))
}

// A cellAccuracy holds the quantities of a workload at one worker count.
type cellAccuracy struct{ seconds, speedup, bytes accuracyCheck }

func (a cellAccuracy) listMisses() string {
	var misses []string
	if !a.seconds.isAccurate(0) {
		misses = append(misses, "time")
	}
	if !a.speedup.isAccurate(0) {
		misses = append(misses, "speedup")
	}
	if !a.bytes.isAccurate(byteResolution) {
		misses = append(misses, "B/op")
	}
	return strings.Join(misses, ", ")
}

func runSteadyState(c *calibration, trialCount int) error {
	c.printHeader("workload", "workers", "µs/op", "loops", "speedup", "loops", "B/op", "loops", "off by over 10%")
	for _, workload := range c.workloadNames {
		var cells [2]cellAccuracy // by worker count - 1
		// Loops bracket each run, because the machine's speed drifts.
		if err := c.addExpectedValues(workload, &cells); err != nil {
			return err
		}
		for range trialCount {
			if err := c.addReportedValues(workload, &cells); err != nil {
				return err
			}
			if err := c.addExpectedValues(workload, &cells); err != nil {
				return err
			}
		}
		for i, cell := range cells {
			c.printRow("%s | %d | %s | %s | %s | %s", workload, i+1,
				cell.seconds.formatCells(1e6, 0), cell.speedup.formatCells(1, 2), cell.bytes.formatCells(1, 0), cell.listMisses())
		}
	}
	return nil
}

func (c *calibration) addExpectedValues(workload string, cells *[2]cellAccuracy) error {
	sequential, err := c.runPlainLoop(workload, "sequential", 1)
	if err != nil {
		return err
	}
	for i := range cells {
		parallel, err := c.runPlainLoop(workload, "parallel", i+1)
		if err != nil {
			return err
		}
		cell := &cells[i]
		cell.seconds.expected = append(cell.seconds.expected, parallel.seconds)
		cell.speedup.expected = append(cell.speedup.expected, sequential.seconds/parallel.seconds)
		cell.bytes.expected = append(cell.bytes.expected, parallel.bytes)
	}
	return nil
}

func (c *calibration) addReportedValues(workload string, cells *[2]cellAccuracy) error {
	run, err := c.measureWorkload(processOptions{}, workload, "1,2")
	if err != nil {
		return err
	}
	fmt.Fprintf(c.log, "%s: run took %.0f s\n", workload, run.elapsed.Seconds())
	for i := range cells {
		rowIndex := slices.IndexFunc(run.rows, func(row csvRow) bool { return row.getNumber("workers") == float64(i+1) })
		if rowIndex < 0 || math.IsNaN(run.rows[rowIndex].getNumber("seconds")) {
			return fmt.Errorf("%s: expected a time on %d workers, got %v", workload, i+1, run.rows)
		}
		cell, row := &cells[i], run.rows[rowIndex]
		cell.seconds.reported = append(cell.seconds.reported, row.getNumber("seconds"))
		cell.speedup.reported = append(cell.speedup.reported, row.getNumber("speedup"))
		cell.bytes.reported = append(cell.bytes.reported, row.getNumber("bytes"))
	}
	return nil
}

// runAllocation divides the time that run reports beside the background load
// by the mean of the plain loops before and after it, which run without load.
func runAllocation(c *calibration, trialCount int) error {
	before, err := c.runPlainLoop("garbage", "parallel", 2)
	if err != nil {
		return err
	}
	var ratios, loopSeconds []float64
	for range trialCount {
		stopLoad := c.startBackgroundLoad()
		run, err := c.measureWorkload(processOptions{}, "garbage", "2")
		stopLoad()
		if err != nil {
			return err
		}
		after, err := c.runPlainLoop("garbage", "parallel", 2)
		if err != nil {
			return err
		}
		expected := (before.seconds + after.seconds) / 2
		ratios, loopSeconds, before = append(ratios, run.rows[0].getNumber("seconds")/expected), append(loopSeconds, expected), after
	}
	c.printHeader("plain loop, quiet", "`run` beside the load ÷ loop: median (range)")
	c.printRow("%.0f µs | %s", 1e6*computeMedian(loopSeconds), formatRange(ratios))
	return nil
}
