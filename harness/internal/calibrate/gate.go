package main

import (
	"fmt"
	"time"
)

func init() {
	registerExperiment(experiment{"identical", "Gate: identical code", 40, gateScenario{label: "none", change: "none", workers: "2"}.runAlone})
	registerExperiment(experiment{"slower10", "Gate: 10% slower", 40, gateScenario{label: "10% more elements", change: "slower-10", workers: "2"}.runAlone})
	registerExperiment(experiment{"serial", "Gate: parallelism removed", 3, gateScenario{label: "no forks", change: "serial", workers: "2"}.runAlone})
	registerExperiment(experiment{"periodic", "Gate: a periodic cost of 20%", 3, runPeriodic})
}

// layoutsPerSide is the number of code layouts of BASE, and of HEAD.
const layoutsPerSide = 8

// A gateScenario compares the subject with a changed copy of itself, under the
// default tolerance and budget.
type gateScenario struct {
	label   string
	change  string // see the subject's package comment
	workers string
	options processOptions
}

func (s gateScenario) runAlone(c *calibration, trialCount int) error {
	c.printGateHeader()
	return s.printVerdicts(c, trialCount)
}

func runPeriodic(c *calibration, trialCount int) error {
	iteration, err := c.runPlainLoop("gated", "parallel", 1)
	if err != nil {
		return err
	}
	c.printGateHeader()
	for _, period := range []time.Duration{50 * time.Millisecond, 500 * time.Millisecond} {
		scenario := gateScenario{label: fmt.Sprint("every ", period), change: fmt.Sprint("periodic-", int(period.Seconds()/iteration.seconds)), workers: "1"}
		if err := scenario.printVerdicts(c, trialCount); err != nil {
			return err
		}
	}
	return nil
}

func (c *calibration) printGateHeader() {
	c.printHeader("change in HEAD", "regression", "inconclusive", "pass", "HEAD ÷ BASE: median (range)", "mean time")
}

func (s gateScenario) printVerdicts(c *calibration, trialCount int) error {
	countsByExitCode := map[int]int{}
	var ratios []float64
	var totalTime time.Duration
	for trial := range trialCount {
		layouts := c.random.Perm(2 * layoutsPerSide)
		base, err := c.linkSubjects("none", layouts[:layoutsPerSide])
		if err != nil {
			return err
		}
		head, err := c.linkSubjects(s.change, layouts[layoutsPerSide:])
		if err != nil {
			return err
		}
		comparison, err := c.compareSides(s.options, base, head, c.buildMatrixFlags("gated", s.workers)...)
		if err != nil {
			return err
		}
		countsByExitCode[comparison.exitCode]++
		ratios, totalTime = append(ratios, comparison.rows[0].getNumber("ratio")), totalTime+comparison.elapsed
		fmt.Fprintf(c.log, "%s %d/%d: exit code %d, ratio %.4f, %.1f s\n",
			s.change, trial+1, trialCount, comparison.exitCode, ratios[trial], comparison.elapsed.Seconds())
	}
	c.printRow("%s | %d | %d | %d | %s | %.1f s", s.label, countsByExitCode[exitRegression], countsByExitCode[exitInconclusive],
		countsByExitCode[exitPass], formatRange(ratios), totalTime.Seconds()/float64(trialCount))
	return nil
}
