package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fjbench/fjbench/harness/internal/machine"
	"github.com/fjbench/fjbench/harness/internal/model"
)

// formatBenchmarkGroups returns a line for each group of the sub-benchmarks of one function.
func formatBenchmarkGroups(request BenchmarkRequest, quota float64, names ...model.Parameters) ([]string, error) {
	axes, err := NewBenchmarkAxes(request, &machine.Machine{Pinned: true, Quota: quota, Topologies: []machine.Topology{
		{Name: "all", CPUs: []int{0, 1, 2, 3, 4, 5}}, {Name: "one", CPUs: []int{0}}, {Name: "cores", CPUs: []int{0, 1, 2}},
	}})
	if err != nil {
		return nil, err
	}
	var benchmarks []model.BenchmarkInfo
	for _, name := range names {
		benchmarks = append(benchmarks, model.BenchmarkInfo{Package: "p", Name: "Sum", Parameters: name})
	}
	groups, err := axes.GroupCells(benchmarks)
	var lines []string
	for _, group := range groups {
		var cells []string
		for _, cell := range group {
			cells = append(cells, fmt.Sprintf("%s@%s:%d", cell.Parameters, cell.Topology, cell.WorkerCount))
		}
		lines = append(lines, strings.Join(cells, " "))
	}
	return lines, err
}

func TestBenchmarkGroups(t *testing.T) {
	for _, test := range []struct {
		request  BenchmarkRequest
		quota    float64
		names    []model.Parameters
		expected []string
	}{
		{BenchmarkRequest{}, 0, []model.Parameters{""}, []string{"@all:1 @all:2 @all:4 @all:6"}},
		{BenchmarkRequest{}, 2.5, []model.Parameters{"a", "b"}, []string{"a@all:1 a@all:2", "b@all:1 b@all:2"}},
		{BenchmarkRequest{Workers: []string{"8", "1"}}, 0, []model.Parameters{""}, []string{"@all:1 @all:8"}},
		{BenchmarkRequest{Topologies: []string{"one", "cores"}}, 0, []model.Parameters{""}, []string{"@one:1 @cores:3"}},
		{BenchmarkRequest{Baseline: "impl=serial"}, 2,
			[]model.Parameters{"impl=par/n=1/t=9", "impl=serial/n=1", "impl=par/n=2"},
			[]string{"impl=serial/n=1@all:1 impl=par/n=1/t=9@all:1", "impl=serial/n=1@all:2 impl=par/n=1/t=9@all:2", "impl=par/n=2@all:1 impl=par/n=2@all:2"}},
		{BenchmarkRequest{Baseline: "serial", Workers: []string{"2"}}, 0,
			[]model.Parameters{"serial", "serial/1/2", "serial/2/1", "par/2/1", "par/3"},
			[]string{"serial@all:2 par/3@all:2", "serial/1/2@all:2", "serial/2/1@all:2 par/2/1@all:2"}},
	} {
		if groups, err := formatBenchmarkGroups(test.request, test.quota, test.names...); err != nil || !slices.Equal(groups, test.expected) {
			t.Errorf("%+v: %q, %v; expected %q", test.request, groups, err, test.expected)
		}
	}
}

func TestBenchmarkRequestErrorsNameTheFlag(t *testing.T) {
	for expected, request := range map[string]BenchmarkRequest{
		"--baseline impl=x": {Baseline: "impl=x"},
		"--topologies smt":  {Topologies: []string{"smt"}},
		"--workers 0":       {Workers: []string{"0"}},
	} {
		if _, err := formatBenchmarkGroups(request, 0, "impl=xy"); err == nil || !strings.HasPrefix(err.Error(), expected) {
			t.Errorf("error = %v, expected the prefix %q", err, expected)
		}
	}
}
