package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fjbench/fjbench/harness/internal/machine"
	"github.com/fjbench/fjbench/harness/internal/model"
)

// Like implements --like: it returns the recorded cells as a plan for this
// program and machine, without Study and CellTime. The lists in r only filter them.
func Like(recorded []model.Cell, r Request, all []model.BenchmarkInfo, isBuiltIn bool, m *machine.Machine) (Plan, error) {
	isSelected, err := r.newCellFilter(recorded, all, isBuiltIn, m)
	if err != nil {
		return Plan{}, err
	}
	builder := matrixBuilder{machine: m, seen: map[model.Cell]bool{}}
	for _, cell := range recorded {
		topologies, err := m.Select([]string{cell.Topology})
		if err == nil {
			cell.Topology = topologies[0].Name // it may be an alias here
		}
		if !isSelected(cell) {
			continue
		}
		if err != nil {
			return Plan{}, fmt.Errorf("it uses topology %w; pick among its cells with --topologies", err)
		}
		if err := checkCell(cell, all); err != nil {
			return Plan{}, fmt.Errorf("%v: %w", cell, err)
		}
		builder.addTopology(topologies[0])
		builder.addCell(cell.GetSequentialCell())
		builder.addCell(cell)
	}
	if len(builder.cells) == 0 {
		return Plan{}, errors.New("none of its cells matches the other flags, which pick among them")
	}
	return builder.buildPlan(unnamedStudy), nil
}

// newCellFilter returns a predicate for the cells that r selects.
func (r Request) newCellFilter(recorded []model.Cell, all []model.BenchmarkInfo, isBuiltIn bool, m *machine.Machine) (func(model.Cell) bool, error) {
	// A study's topologies and worker counts depend on the machine, so they are ignored.
	clearTarget := func(c model.Cell) model.Cell {
		c.Topology, c.WorkerCount = "", 0
		return c
	}
	inStudy := map[model.Cell]bool{}
	if r.Study != "" {
		study, err := Build(Request{Study: r.Study}, all, isBuiltIn, m)
		if err != nil {
			return nil, err
		}
		for _, cell := range study.Cells {
			inStudy[clearTarget(cell)] = true
		}
	}
	present := slices.DeleteFunc(listWorkloadNames(all), func(name string) bool {
		return !slices.ContainsFunc(recorded, func(c model.Cell) bool {
			return c.Benchmark == name && (r.Study == "" || inStudy[clearTarget(c)])
		})
	})
	selectedWorkloads, err := r.selectWorkloads(all, present)
	if err != nil {
		return nil, err
	}
	c, err := r.parseOverrides(selectedWorkloads, m)
	if err != nil {
		return nil, err
	}
	var topologies []string
	for _, t := range c.topologies {
		topologies = append(topologies, t.Name)
	}
	names := listWorkloadNames(selectedWorkloads)
	return func(cell model.Cell) bool {
		return (r.Study == "" || inStudy[clearTarget(cell)]) &&
			(len(r.Workloads) == 0 || slices.Contains(names, cell.Benchmark)) &&
			matchesFilter(c.sizes[cell.Benchmark], cell.GetSize()) &&
			matchesFilter(c.inputs[cell.Benchmark], cell.GetInput()) &&
			matchesFilter(c.strategies, cell.GetStrategy()) &&
			matchesFilter(c.thresholds[cell.Benchmark], cell.GetThreshold()) &&
			matchesFilter(topologies, cell.Topology) &&
			matchesFilter(c.workerCounts, cell.WorkerCount)
	}, nil
}

func matchesFilter[E comparable](filter []E, value E) bool {
	return len(filter) == 0 || slices.Contains(filter, value)
}

// checkCell returns an error if the workloads in all cannot measure c, which is from a file.
func checkCell(c model.Cell, all []model.BenchmarkInfo) error {
	w, err := FindWorkload(all, c.Benchmark)
	switch {
	case err != nil:
		return err
	case c.GetSize() < 1 || w.MaxSize != 0 && c.GetSize() > w.MaxSize:
		return fmt.Errorf("%s does not take this size", w.Name)
	case !slices.Contains(getFirstNonEmpty(w.Inputs, []string{""}), c.GetInput()):
		return fmt.Errorf("%s has no such input", w.Name)
	case !slices.Contains(strategies, c.GetStrategy()):
		return errors.New("there is no such strategy")
	case c.GetThreshold() < 1 && c.GetStrategy() != model.Sequential:
		return errors.New("a threshold is 1 or more")
	case c.WorkerCount < 1 || c.WorkerCount > MaxWorkers:
		return fmt.Errorf("a pool has 1 to %d workers", MaxWorkers)
	}
	return nil
}
