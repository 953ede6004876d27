package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/workloads"
)

// newGatedWorkload divides a dependent chain of multiplications, whose time is linear in
// its size in every code layout. The planted change leaves the baseline alone.
func newGatedWorkload() workloads.Workload {
	return workloads.Workload{
		Name: "gated", Sizes: []int{320_000}, Thresholds: []int{8_000},
		New: func(size int, _ string, _ uint64) (workloads.Instance, error) {
			path, err := os.Executable()
			change, suffix, _ := strings.Cut(filepath.Base(filepath.Dir(path)), "-")
			argument, _ := strconv.Atoi(suffix)
			g := &gated{size: size, parallelSize: size, isSerial: change == "serial"}
			switch change {
			case "slower":
				g.parallelSize += size * argument / 100
			case "periodic":
				g.period = argument
			}
			return g, err
		},
	}
}

type gated struct {
	size, parallelSize, stepCount int
	isSerial                      bool
	period, iterationCount        int
}

func (g *gated) Reset()      { g.stepCount = 0 }
func (g *gated) Sequential() { burnCPU(g.size); g.stepCount = g.size }

func (g *gated) Check() error {
	if g.stepCount != g.size && g.stepCount != g.parallelSize {
		return fmt.Errorf("took %d steps, expected %d or %d", g.stepCount, g.size, g.parallelSize)
	}
	return nil
}

func (g *gated) Parallel(w *forkjoin.Worker, threshold int) {
	if g.isSerial {
		g.Sequential()
		return
	}
	repeatCount := 1
	if g.iterationCount++; g.iterationCount == g.period {
		g.iterationCount, repeatCount = 0, 1+g.period/5
	}
	for range repeatCount {
		g.stepCount = burnInParallel(w, stepRange{g.parallelSize, threshold})
	}
}

type stepRange struct{ stepCount, threshold int }

func burnInParallel(w *forkjoin.Worker, r stepRange) (stepCount int) {
	if r.stepCount <= r.threshold {
		burnCPU(r.stepCount)
		return r.stepCount
	}
	left, right := forkjoin.Join(w, burnInParallel, stepRange{r.stepCount / 2, r.threshold}, stepRange{r.stepCount - r.stepCount/2, r.threshold})
	return left + right
}

// newTwinWorkload runs the same machine code on both sides, so its speedup is
// 1. An iteration takes milliseconds, which makes the start of a job negligible.
func newTwinWorkload() workloads.Workload {
	fibonacci := findWorkload(workloads.All(), "fibonacci")
	return workloads.Workload{
		Name: "twin", Sizes: []int{29}, Thresholds: []int{1},
		New: func(n int, input string, seed uint64) (workloads.Instance, error) {
			instance, err := fibonacci.New(n, input, seed)
			return twin{instance}, err
		},
	}
}

type twin struct{ workloads.Instance }

func (t twin) Parallel(*forkjoin.Worker, int) { t.Sequential() }
