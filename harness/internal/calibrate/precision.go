package main

import (
	"fmt"
	"math"
	"slices"
	"time"
)

func init() {
	registerExperiment(experiment{"precision", "Error of a ratio on identical code", 4, runPrecision})
}

// precisionBudget is the wall time of one comparison by any method. It must hold
// the pilot and six rounds beside the load.
const precisionBudget = 30 * time.Second

// A comparisonMethod returns HEAD ÷ BASE, and the wall time that it took.
type comparisonMethod struct {
	label   string
	compare func() (ratio float64, elapsed time.Duration, err error)
}

func runPrecision(c *calibration, trialCount int) error {
	subject, err := c.buildSubject(0)
	if err != nil {
		return err
	}
	testBinary, err := c.buildExecutable("subject.test", subjectPackage, "test", "-c", "-vet=off")
	if err != nil {
		return err
	}
	// With a tolerance of 0, identical code stays undecided until the budget ends.
	compareWithItself := func(executable string, flags ...string) (float64, time.Duration, error) {
		comparison, err := c.compareSides(processOptions{}, executable, executable, append(flags, "--tolerance", "0%", "--budget", precisionBudget.String())...)
		if err != nil {
			return 0, 0, err
		}
		return comparison.rows[0].getNumber("ratio"), comparison.elapsed, nil
	}
	methods := []comparisonMethod{
		{"benchstat, alternating", func() (float64, time.Duration, error) {
			return c.compareMedians(testBinary, func(runIndex int, _ time.Duration) bool { return runIndex%2 == 1 })
		}},
		{"benchstat, BASE then HEAD", func() (float64, time.Duration, error) {
			return c.compareMedians(testBinary, func(_ int, elapsed time.Duration) bool { return elapsed > precisionBudget/2 })
		}},
		{"`compare`, test binaries", func() (float64, time.Duration, error) { return compareWithItself(testBinary) }},
		{"`compare`, harness binaries", func() (float64, time.Duration, error) {
			return compareWithItself(subject, c.buildMatrixFlags("twin", "1")...)
		}},
	}
	c.printHeader("machine", "method", "mean time", "RMS error", "worst error", "RMS ÷ alternating", "RMS ÷ BASE then HEAD")
	if err := c.printErrors("quiet", methods, trialCount); err != nil {
		return err
	}
	defer c.startBackgroundLoad()()
	return c.printErrors("background load", methods, trialCount)
}

// printErrors prints a row per method. The first two methods are the baselines.
func (c *calibration) printErrors(condition string, methods []comparisonMethod, trialCount int) error {
	percentErrors, totalTimes := make([][]float64, len(methods)), make([]time.Duration, len(methods))
	for trial := range trialCount {
		for i, method := range methods {
			ratio, elapsed, err := method.compare()
			if err != nil {
				return err
			}
			percentErrors[i], totalTimes[i] = append(percentErrors[i], 100*math.Abs(ratio-1)), totalTimes[i]+elapsed
			fmt.Fprintf(c.log, "%s %d/%d: %s: %.5f in %.1f s\n", condition, trial+1, trialCount, method.label, ratio, elapsed.Seconds())
		}
	}
	for i, method := range methods {
		rms := computeRMS(percentErrors[i])
		c.printRow("%s | %s | %.1f s | %.2f%% | %.2f%% | %.2f | %.2f", condition, method.label, totalTimes[i].Seconds()/float64(trialCount),
			rms, slices.Max(percentErrors[i]), rms/computeRMS(percentErrors[0]), rms/computeRMS(percentErrors[1]))
	}
	return nil
}

// compareMedians does what a shell loop with benchstat does: it starts
// testBinary repeatedly until precisionBudget ends, assigns each result to a
// side, and divides the medians. benchstat itself would round that ratio.
func (c *calibration) compareMedians(testBinary string, isHead func(runIndex int, elapsed time.Duration) bool) (float64, time.Duration, error) {
	secondsBySide := map[bool][]float64{}
	start := time.Now()
	for runIndex := 0; time.Since(start) < precisionBudget; runIndex++ {
		side := isHead(runIndex, time.Since(start))
		result, err := c.runCommand("", testBinary, "-test.run=^$", "-test.bench=.", "-test.benchtime=100ms")
		if err != nil {
			return 0, 0, err
		}
		secondsByName, err := parseBenchmarks(result.stdout, "sec/op")
		if err != nil {
			return 0, 0, err
		}
		for _, seconds := range secondsByName {
			secondsBySide[side] = append(secondsBySide[side], seconds...)
		}
	}
	return computeMedian(secondsBySide[true]) / computeMedian(secondsBySide[false]), time.Since(start), nil
}
