// Subject is the harness binary that calibration measures.
//
//	subject run|compare|...                     the harness
//	subject loop WORKLOAD sequential|parallel   seconds and bytes per iteration of a plain loop
//
// The name of the executable's directory plants a change in the parallel code
// of the workload "gated", so one set of builds serves as every BASE and HEAD:
//
//	slower-N    N percent more elements
//	periodic-N  after every N iterations, the work of N/5 more
//	serial      no forks
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/harness"
	"github.com/fjbench/fjbench/workloads"
)

func main() {
	all := append(listSteadyStateWorkloads(), newGatedWorkload(), newTwinWorkload())
	if len(os.Args) == 4 && os.Args[1] == "loop" {
		if err := printPlainLoop(findWorkload(all, os.Args[2]), os.Args[3] == "parallel"); err != nil {
			log.Fatal(err)
		}
		return
	}
	harness.Main(all...)
}

func findWorkload(all []workloads.Workload, name string) workloads.Workload {
	index := slices.IndexFunc(all, func(w workloads.Workload) bool { return w.Name == name })
	if index < 0 {
		log.Fatalf("no workload is named %q", name)
	}
	return all[index]
}

// printPlainLoop shares no code with the harness. It calls Reset and Check only
// once, because no workload here consumes its input.
func printPlainLoop(workload workloads.Workload, isParallel bool) error {
	instance, err := workload.New(workload.Sizes[0], "", 1)
	if err != nil {
		return err
	}
	iterate := instance.Sequential
	if isParallel {
		root := func(w *forkjoin.Worker, threshold int) bool { instance.Parallel(w, threshold); return true }
		iterate = func() { forkjoin.Invoke(context.Background(), nil, root, workload.Thresholds[0]) }
	}
	instance.Reset()
	runLoop(iterate, 200*time.Millisecond)
	fmt.Println(runLoop(iterate, time.Second))
	return instance.Check()
}

func runLoop(iterate func(), duration time.Duration) (secondsPerOp, bytesPerOp float64) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start, iterationCount := time.Now(), 0.0
	for ; time.Since(start) < duration; iterationCount++ {
		iterate()
	}
	elapsed := time.Since(start)
	runtime.ReadMemStats(&after)
	return elapsed.Seconds() / iterationCount, float64(after.TotalAlloc-before.TotalAlloc) / iterationCount
}
