package tune

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/sampling"
)

// A ParameterRequest names the sub-benchmarks to choose among.
type ParameterRequest struct {
	Benchmarks []model.Cell // their topologies and worker counts are ignored
	Parameter  string
	Baseline   string // a part of a sibling's name; may be empty
	Pools      []sampling.Pool
}

// TuneBenchmarks returns a tuning for each set of sub-benchmarks that differ only in request.Parameter.
func TuneBenchmarks(ctx context.Context, sampler *sampling.Sampler, request ParameterRequest) ([]analysis.Tuning, error) {
	families, err := listFamilies(request)
	if err != nil {
		return nil, err
	}
	var tunings []analysis.Tuning
	for _, family := range families {
		// All values need one reference. Each value's own time on one worker would favor the slowest.
		reference, hasSibling := model.FindBaselineSibling(family[0], request.Benchmarks, request.Baseline)
		if !hasSibling {
			reference = family[len(family)/2]
		}
		reference = sampling.Pool{Topology: request.Pools[0].Topology, WorkerCount: 1}.AssignCell(reference)
		var values []string
		for _, cell := range family {
			values = append(values, cell.Parameters.Get(request.Parameter))
		}
		tuning, err := analysis.TuneParameter(familySampler{ctx, sampler, reference, family, request.Pools}, request.Parameter, values)
		if err != nil {
			return nil, err
		}
		tuning.Baseline = string(reference.Parameters) + " on one worker"
		tunings = append(tunings, tuning)
	}
	return tunings, nil
}

// listFamilies sorts each family by its values if all are numbers.
func listFamilies(request ParameterRequest) ([][]model.Cell, error) {
	key := request.Parameter
	cells := slices.DeleteFunc(slices.Clone(request.Benchmarks), func(cell model.Cell) bool { return cell.Parameters.Get(key) == "" })
	families := model.GroupBy(cells, func(cell model.Cell) model.Cell {
		cell.Parameters = cell.Parameters.Set(key, "")
		return cell
	})
	families = slices.DeleteFunc(families, func(family []model.Cell) bool { return len(family) < 2 })
	if len(families) == 0 {
		return nil, fmt.Errorf("--parameter %s: no two selected sub-benchmarks differ only in a part %[1]s=VALUE of their names; the first benchmark is Benchmark%s",
			key, request.Benchmarks[0].GetName())
	}
	for _, family := range families {
		numbers := map[model.Cell]float64{}
		for _, cell := range family {
			if number, err := strconv.ParseFloat(cell.Parameters.Get(key), 64); err == nil {
				numbers[cell] = number
			}
		}
		if len(numbers) == len(family) {
			slices.SortStableFunc(family, func(a, b model.Cell) int { return cmp.Compare(numbers[a], numbers[b]) })
		}
	}
	return families, nil
}

// A familySampler's thresholds are indices of family.
type familySampler struct {
	ctx context.Context
	*sampling.Sampler
	reference model.Cell
	family    []model.Cell
	pools     []sampling.Pool
}

func (s familySampler) listGroups(indices []int) [][]model.Cell {
	var groups [][]model.Cell
	for _, pool := range s.pools {
		group := []model.Cell{s.reference}
		for _, index := range indices {
			group = append(group, pool.AssignCell(s.family[index]))
		}
		groups = append(groups, group)
	}
	return groups
}

func (s familySampler) ScreenThresholds(indices []int) ([]*analysis.Result, error) {
	s.LogProgress("screening %d values of Benchmark%s", len(indices), s.reference.Benchmark)
	return s.ScreenGroups(s.ctx, s.listGroups(indices))
}

func (s familySampler) ConfirmThresholds(indices []int) ([]*analysis.Result, error) {
	s.LogProgress("measuring %d values of Benchmark%s", len(indices), s.reference.Benchmark)
	return s.MeasureGroups(s.ctx, s.listGroups(indices), roundLimits)
}
