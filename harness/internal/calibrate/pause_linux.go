package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

func init() {
	registerExperiment(experiment{"pause", "Pauses of 2 s", 2, runPause})
}

func runPause(c *calibration, trialCount int) error {
	options := processOptions{disturb: c.startPausing}
	var speedups []float64
	for range trialCount {
		run, err := c.measureWorkload(options, "twin", "1")
		if err != nil {
			return err
		}
		speedups = append(speedups, run.rows[0].getNumber("speedup"))
	}
	c.printHeader("true speedup", "`run`: median (range)")
	c.printRow("1 | %s", formatRange(speedups))
	fmt.Fprintln(c.output)

	c.printGateHeader()
	for _, scenario := range []gateScenario{{"none", "none", "1", options}, {"10% more elements", "slower-10", "1", options}} {
		if err := scenario.printVerdicts(c, trialCount); err != nil {
			return err
		}
	}
	return nil
}

// startPausing stops a process and its children for 2 s after every 1 to 4 s
// of running, as pausing their container would.
func (c *calibration) startPausing(pid int) (stop func()) {
	return c.repeatInBackground(func(ctx context.Context, random *rand.Rand) {
		sleepUnlessCanceled(ctx, drawDuration(random, time.Second, 4*time.Second))
		if ctx.Err() != nil {
			return
		}
		// Kill fails only for a process that has exited.
		_ = syscall.Kill(pid, syscall.SIGSTOP)
		defer syscall.Kill(pid, syscall.SIGCONT)
		processes, _ := procfs.AllProcs()
		for _, process := range processes {
			// A child that the engine has stopped must stay stopped after the pause.
			if stat, err := process.Stat(); err == nil && stat.PPID == pid && stat.State != "T" {
				_ = syscall.Kill(process.PID, syscall.SIGSTOP)
				defer syscall.Kill(process.PID, syscall.SIGCONT)
			}
		}
		sleepUnlessCanceled(ctx, 2*time.Second)
	})
}
