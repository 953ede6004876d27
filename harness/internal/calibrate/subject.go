package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const subjectPackage = modulePath + "/harness/internal/calibrate/subject"

// buildSubject returns the path of the subject in a code layout, numbered from 0.
func (c *calibration) buildSubject(layout int) (string, error) {
	// A -randlayout of 0 disables shuffling.
	return c.buildExecutable(fmt.Sprint("subject-", layout), subjectPackage, "build", fmt.Sprint("-ldflags=-s -w -randlayout=", layout+1))
}

// linkSubjects returns a new directory of hard links to the subject's layouts.
// The directory is named change, which the subject reads and plants in itself.
func (c *calibration) linkSubjects(change string, layouts []int) (directory string, err error) {
	if directory, err = os.MkdirTemp(c.tempDirectory, "side"); err != nil {
		return "", err
	}
	directory = filepath.Join(directory, change)
	if err := os.Mkdir(directory, 0o777); err != nil {
		return "", err
	}
	for i, layout := range layouts {
		target, err := c.buildSubject(layout)
		if err != nil {
			return "", err
		}
		if err := os.Link(target, filepath.Join(directory, fmt.Sprintf("%03d-%s", i, filepath.Base(target)))); err != nil {
			return "", err
		}
	}
	return directory, nil
}

// buildMatrixFlags selects one workload of the subject, with a new seed.
func (c *calibration) buildMatrixFlags(workload, workers string) []string {
	return []string{"--workloads", workload, "--topologies", "all", "--workers", workers, "--seed", fmt.Sprint(c.random.Uint32())}
}

// A report is the outcome of one run or compare.
type report struct {
	rows     []csvRow // without the sequential baselines
	exitCode int
	elapsed  time.Duration
}

func parseReport(result commandResult) (report, error) {
	rows, err := parseCSV(result.stdout)
	if err != nil {
		return report{}, err
	}
	rows = slices.DeleteFunc(rows, func(row csvRow) bool { return row["strategy"] == "sequential" })
	if len(rows) == 0 {
		return report{}, fmt.Errorf("expected a parallel cell, got:\n%s", result.stdout)
	}
	return report{rows, result.exitCode, result.elapsed}, nil
}

// measureWorkload calls fjbench run with default settings.
func (c *calibration) measureWorkload(options processOptions, workload, workers string) (report, error) {
	subject, err := c.buildSubject(0)
	if err != nil {
		return report{}, err
	}
	path := filepath.Join(c.tempDirectory, "samples.txt")
	defer os.Remove(path)
	run, err := c.runProcess(options, subject, append([]string{"run", "--out", path}, c.buildMatrixFlags(workload, workers)...)...)
	if err != nil {
		return report{}, err
	}
	table, err := c.runCommand("", subject, "report", "--format", "csv", path)
	if err != nil {
		return report{}, err
	}
	table.elapsed = run.elapsed
	return parseReport(table)
}

// compareSides calls fjbench compare on two executables or directories.
func (c *calibration) compareSides(options processOptions, base, head string, flags ...string) (report, error) {
	subject, err := c.buildSubject(0)
	if err != nil {
		return report{}, err
	}
	outputDirectory := filepath.Join(c.tempDirectory, "comparison")
	defer os.RemoveAll(outputDirectory)
	options.allowsVerdict = true
	result, err := c.runProcess(options, subject, append([]string{"compare", base, head, "--format", "csv", "--out", outputDirectory}, flags...)...)
	if err != nil {
		return report{}, err
	}
	return parseReport(result)
}

// A cost is the mean of one iteration.
type cost struct{ seconds, bytes float64 }

// runPlainLoop measures the reference value of a workload's side, "sequential"
// or "parallel": a loop of one second, alone in a new process.
func (c *calibration) runPlainLoop(workload, side string, workerCount int) (cost, error) {
	subject, err := c.buildSubject(0)
	if err != nil {
		return cost{}, err
	}
	result, err := c.runProcess(processOptions{environment: []string{fmt.Sprint("GOMAXPROCS=", workerCount)}}, subject, "loop", workload, side)
	if err != nil {
		return cost{}, err
	}
	var mean cost
	_, err = fmt.Sscan(string(result.stdout), &mean.seconds, &mean.bytes)
	return mean, err
}
