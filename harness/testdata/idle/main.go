// Idle is the harness binary of compare's tests. The name of the executable's
// directory selects its variant: slow, wrong, grown, or any other for the default.
package main

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/harness"
	"github.com/fjbench/fjbench/workloads"
)

var variant = filepath.Base(filepath.Dir(os.Args[0]))

func main() {
	all := []workloads.Workload{newWorkload("idle")}
	if variant == "grown" {
		all = append(all, newWorkload("extra"))
	}
	harness.Main(all...)
}

func newWorkload(name string) workloads.Workload {
	return workloads.Workload{Name: name, Sizes: []int{1}, Thresholds: []int{1},
		New: func(int, string, uint64) (workloads.Instance, error) { return idle{}, nil }}
}

// An idle takes about a microsecond, or thousands of times that in the slow
// variant. At a tolerance of 1000%, noise can delay a verdict but not change it.
type idle struct{}

func (idle) Reset()      {}
func (idle) Sequential() {}

func (idle) Parallel(*forkjoin.Worker, int) {
	if variant == "slow" {
		time.Sleep(5 * time.Millisecond)
	}
}

func (idle) Check() error {
	if variant == "wrong" {
		return errors.New("off by one")
	}
	return nil
}
