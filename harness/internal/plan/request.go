package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fjbench/fjbench/harness/internal/machine"
	"github.com/fjbench/fjbench/harness/internal/model"
)

// MaxWorkers is the largest pool size that --workers accepts.
const MaxWorkers = 4096

var strategies = []string{model.Sequential, model.ForkJoin, model.Eager, model.SharedQueue, model.Goroutines}

// A Request holds the matrix flags unparsed, one element for each list item.
// An empty list leaves that axis to the study or to the workload's defaults.
type Request struct {
	Study      string
	Workloads  []string
	Sizes      []string // an item may start with "workload=", which holds for the items after it too
	Inputs     []string // likewise; without a prefix, an input goes to each workload that has it
	Thresholds []string // as Sizes
	Strategies []string
	Topologies []string
	Workers    []string

	// IsSharded says that other processes plan this matrix too, and must get the
	// same cells. On a machine that IsCPUSubset, such as a pod under the static CPU
	// manager, they may have other CPUs, so a study uses only shardTopologies.
	IsSharded bool
}

// axisOverrides are the axes that a Request fixes, validated and in canonical
// spelling. The maps are keyed by workload name.
type axisOverrides struct {
	sizes, thresholds map[string][]int
	inputs            map[string][]string
	strategies        []string
	topologies        []machine.Topology
	workerCounts      []int
}

func wrapFlagError(flag, value string, err error) error {
	return fmt.Errorf("--%s %s: %w", flag, value, err)
}

// selectWorkloads returns the workloads that r names, or else those in defaultNames.
func (r Request) selectWorkloads(all []model.BenchmarkInfo, defaultNames []string) ([]model.BenchmarkInfo, error) {
	names := r.Workloads
	if len(names) == 0 {
		names = defaultNames
	}
	var selectedWorkloads []model.BenchmarkInfo
	for _, name := range names {
		w, err := FindWorkload(all, name)
		if err != nil {
			return nil, wrapFlagError("workloads", name, err)
		}
		if !slices.Contains(listWorkloadNames(selectedWorkloads), w.Name) {
			selectedWorkloads = append(selectedWorkloads, w)
		}
	}
	return selectedWorkloads, nil
}

func (r Request) parseOverrides(selectedWorkloads []model.BenchmarkInfo, m *machine.Machine) (c axisOverrides, err error) {
	if c.sizes, err = parseNumbersByWorkload("sizes", r.Sizes, selectedWorkloads); err != nil {
		return c, err
	}
	for _, w := range selectedWorkloads {
		for _, size := range c.sizes[w.Name] {
			if w.MaxSize != 0 && size > w.MaxSize {
				return c, fmt.Errorf("--sizes %d: %s takes sizes up to %d", size, w.Name, w.MaxSize)
			}
		}
	}
	if c.thresholds, err = parseNumbersByWorkload("thresholds", r.Thresholds, selectedWorkloads); err != nil {
		return c, err
	}
	if c.inputs, err = parseInputsByWorkload(r.Inputs, selectedWorkloads); err != nil {
		return c, err
	}
	for _, name := range r.Strategies {
		i := findIndexIgnoringCase(strategies, name)
		if i < 0 {
			return c, fmt.Errorf("--strategies %s: no strategy has this name; there are: %s", name, strings.Join(strategies, ", "))
		}
		c.strategies = append(c.strategies, strategies[i])
	}
	if len(r.Topologies) > 0 {
		if c.topologies, err = m.Select(r.Topologies); err != nil {
			return c, fmt.Errorf("--topologies %w", err)
		}
	}
	c.workerCounts, err = ParseWorkers(r.Workers)
	return c, err
}

// ParseWorkers reads the items of --workers, and returns them ascending.
func ParseWorkers(items []string) ([]int, error) {
	var workers []int
	for _, item := range items {
		n, err := ParseNumber(item)
		if err != nil {
			return nil, wrapFlagError("workers", strings.Join(items, ","), err)
		}
		if n > MaxWorkers {
			return nil, fmt.Errorf("--workers %s: a pool has at most %d workers", item, MaxWorkers)
		}
		workers = append(workers, n)
	}
	slices.Sort(workers)
	return slices.Compact(workers), nil
}

// visitPrefixedItems calls visit with each item's value and the workloads that
// it applies to: the one that the last prefix named, or else all of selectedWorkloads.
func visitPrefixedItems(flag string, items []string, selectedWorkloads []model.BenchmarkInfo, visit func(targetWorkloads []model.BenchmarkInfo, value string) error) error {
	targetWorkloads := selectedWorkloads
	for _, value := range items {
		if name, rest, prefixed := strings.Cut(value, "="); prefixed {
			i := findIndexIgnoringCase(listWorkloadNames(selectedWorkloads), strings.TrimSpace(name))
			if i < 0 {
				return fmt.Errorf("--%s %s: %q is not in this run, which has: %s; choose workloads with --workloads",
					flag, value, name, strings.Join(listWorkloadNames(selectedWorkloads), ", "))
			}
			targetWorkloads, value = selectedWorkloads[i:i+1], strings.TrimSpace(rest)
		}
		if err := visit(targetWorkloads, value); err != nil {
			return wrapFlagError(flag, strings.Join(items, ","), err)
		}
	}
	return nil
}

func parseNumbersByWorkload(flag string, items []string, selectedWorkloads []model.BenchmarkInfo) (map[string][]int, error) {
	numbers := map[string][]int{}
	return numbers, visitPrefixedItems(flag, items, selectedWorkloads, func(targetWorkloads []model.BenchmarkInfo, value string) error {
		n, err := ParseNumber(value)
		if err != nil {
			return err
		}
		if len(targetWorkloads) > 1 {
			return fmt.Errorf("%s are in a workload's own unit, and this run has %s; write %s=%s, or choose one with --workloads",
				flag, strings.Join(listWorkloadNames(targetWorkloads), ", "), targetWorkloads[0].Name, value)
		}
		numbers[targetWorkloads[0].Name] = append(numbers[targetWorkloads[0].Name], n)
		return nil
	})
}

func parseInputsByWorkload(items []string, selectedWorkloads []model.BenchmarkInfo) (map[string][]string, error) {
	inputs := map[string][]string{}
	return inputs, visitPrefixedItems("inputs", items, selectedWorkloads, func(targetWorkloads []model.BenchmarkInfo, value string) error {
		var descriptions []string
		found := false
		for _, w := range targetWorkloads {
			if i := findIndexIgnoringCase(w.Inputs, value); i >= 0 {
				inputs[w.Name], found = append(inputs[w.Name], w.Inputs[i]), true
			}
			descriptions = append(descriptions, w.Name+" has: "+strings.Join(getFirstNonEmpty(w.Inputs, []string{"none"}), ", "))
		}
		if !found {
			return fmt.Errorf("no input is named %q; %s", value, strings.Join(descriptions, "; "))
		}
		return nil
	})
}

// getFirstNonEmpty returns the first of lists that is not empty.
func getFirstNonEmpty[E any](lists ...[]E) []E {
	for _, list := range lists {
		if len(list) > 0 {
			return list
		}
	}
	return nil
}
