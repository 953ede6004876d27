package main

import "fmt"

func init() {
	registerExperiment(experiment{"coverage", "Coverage of the 95% interval", 20, runCoverage})
}

// runCoverage counts the default runs whose interval contains the true speedup of 1.
func runCoverage(c *calibration, trialCount int) error {
	coveredCount := 0
	var halfWidths []float64
	for trial := range trialCount {
		run, err := c.measureWorkload(processOptions{}, "twin", fmt.Sprint(1+trial%2))
		if err != nil {
			return err
		}
		low, high := run.rows[0].getNumber("speedup_lo"), run.rows[0].getNumber("speedup_hi")
		if low <= 1 && 1 <= high {
			coveredCount++
		}
		halfWidths = append(halfWidths, (high-low)/2)
		fmt.Fprintf(c.log, "coverage %d/%d: %.4f to %.4f\n", trial+1, trialCount, low, high)
	}
	c.printHeader("runs", "intervals that contain 1", "median half-width")
	c.printRow("%d | %d | %.2f%%", trialCount, coveredCount, 100*computeMedian(halfWidths))
	return nil
}
