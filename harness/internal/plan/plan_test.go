package plan

import (
	"slices"
	"strings"
	"testing"

	"github.com/fjbench/fjbench/harness/internal/machine"
	"github.com/fjbench/fjbench/harness/internal/model"
)

var testWorkloads = []model.BenchmarkInfo{
	{Name: "selectmax", Sizes: []int{100}, Thresholds: []int{10, 1}, Inputs: []string{"uniform"}},
	{Name: "fibonacci", Sizes: []int{20}, MaxSize: 92, Thresholds: []int{5}},
	{Name: "mergesort", Sizes: []int{100}, Thresholds: []int{10}, Inputs: []string{"uniform", "sorted"}},
}

func newSixThreadMachine(quota float64) *machine.Machine {
	all := []int{0, 1, 2, 3, 4, 5}
	return &machine.Machine{Pinned: true, Quota: quota, Topologies: []machine.Topology{
		{Name: "all", CPUs: all},
		{Name: "one", CPUs: []int{0}},
		{Name: "cores", CPUs: []int{0, 1, 2}},
		{Name: "l3", CPUs: all, AliasOf: "all"},
	}}
}

func mustBuild(t *testing.T, r Request, m *machine.Machine) []model.Cell {
	t.Helper()
	p, err := Build(r, testWorkloads, true, m)
	if err != nil {
		t.Fatal(err)
	}
	return p.Cells
}

type target struct {
	topology    string
	workerCount int
}

func listTargets(cells []model.Cell) (targets []target) {
	getTarget := func(cell model.Cell) target { return target{cell.Topology, cell.WorkerCount} }
	for _, group := range model.GroupBy(cells, getTarget) {
		targets = append(targets, getTarget(group[0]))
	}
	return targets
}

func TestParseNumber(t *testing.T) {
	for text, expected := range map[string]int{"500k": 500_000, "20M": 2e7, "20m": 2e7, "2e7": 2e7, "2E+07": 2e7, "500_000": 500_000, "1.5k": 1500, "0.5M": 500_000, " 7 ": 7} {
		if actual, err := ParseNumber(text); actual != expected || err != nil {
			t.Errorf("%q: got %d, %v; expected %d", text, actual, err, expected)
		}
	}
	for _, text := range []string{"", "0", "-1", "000", "1.5", "500.000", "1e30", "0x10", "5 k", "1__0", "NaN", "20MB", "0.0"} {
		if actual, err := ParseNumber(text); err == nil {
			t.Errorf("%q: got %d, expected an error", text, actual)
		}
	}
}

func TestDefaultPoolSizes(t *testing.T) {
	for quota, expected := range map[float64][]target{
		0:   {{"all", 1}, {"all", 2}, {"all", 4}, {"all", 6}, {"one", 1}, {"cores", 3}},
		2.9: {{"all", 1}, {"all", 2}, {"one", 1}, {"cores", 2}},
		0.5: {{"all", 1}, {"one", 1}, {"cores", 1}},
	} {
		if actual := listTargets(mustBuild(t, Request{Study: "Table1"}, newSixThreadMachine(quota))); !slices.Equal(actual, expected) {
			t.Errorf("quota %v: got %v, expected %v", quota, actual, expected)
		}
	}
}

func TestNoOversubscriptionUnderAQuota(t *testing.T) {
	m := newSixThreadMachine(2)
	if actual := oversubscribeWorkers.listCounts(m, m.Topologies[0]); !slices.Equal(actual, []int{2}) {
		t.Errorf("got %v, expected [2]", actual)
	}
}

func TestFlagsAsTyped(t *testing.T) {
	cells := mustBuild(t, Request{
		Workloads:  []string{"MergeSort", "fibonacci", "mergesort"},
		Sizes:      []string{"mergesort=1k", "1000", "FIBONACCI=9"},
		Inputs:     []string{"Sorted"},
		Strategies: []string{"EAGER", "sequential"},
		Topologies: []string{"L3", "all"},
		Workers:    []string{"2", "2"},
	}, newSixThreadMachine(0))
	expected := []model.Cell{
		model.NewWorkloadCell("mergesort", 1000, "sorted", model.Sequential, 0, "all", 2),
		model.NewWorkloadCell("mergesort", 1000, "sorted", model.Eager, 10, "all", 2),
		model.NewWorkloadCell("fibonacci", 9, "", model.Sequential, 0, "all", 2),
		model.NewWorkloadCell("fibonacci", 9, "", model.Eager, 5, "all", 2),
	}
	if !slices.Equal(cells, expected) {
		t.Errorf("got %v\nwant %v", cells, expected)
	}
}

func TestBadRequests(t *testing.T) {
	fib := []string{"fibonacci"}
	for expected, r := range map[string]Request{
		"--study big: no study":        {Study: "big"},
		"there are: selectmax, fib":    {Workloads: []string{"fib"}},
		"write selectmax=5":            {Sizes: []string{"5"}},
		"takes sizes up to 92":         {Workloads: fib, Sizes: []string{"93"}},
		"group digits as in 500_000":   {Workloads: fib, Thresholds: []string{"500", "000"}},
		`"mergesort" is not in this`:   {Workloads: fib, Sizes: []string{"mergesort=5"}},
		"fibonacci has: none":          {Workloads: fib, Inputs: []string{"sorted"}},
		"--strategies fast: no":        {Strategies: []string{"fast"}},
		"--topologies smt: ":           {Topologies: []string{"smt"}},
		"a pool has at most 4096":      {Workers: []string{"5k"}},
		"not a whole number of 1 or m": {Workers: []string{"0"}},
	} {
		if _, err := Build(r, testWorkloads, true, newSixThreadMachine(0)); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%+v: got %v, expected %q", r, err, expected)
		}
	}
}

func TestShardsSplitAStudyAndKeepBaselines(t *testing.T) {
	cells := mustBuild(t, Request{}, newSixThreadMachine(0))
	for count := 1; count <= 7; count++ {
		shardCountByCell := map[model.Cell]int{}
		for index := 1; index <= count; index++ {
			groups, err := SelectShard(model.GroupBy(cells, model.Cell.GetSequentialCell), model.Shard{Index: index, Count: count})
			if err != nil {
				t.Fatal(err)
			}
			shardCells := slices.Concat(groups...)
			for _, cell := range shardCells {
				shardCountByCell[cell]++
				if !slices.Contains(shardCells, cell.GetSequentialCell()) {
					t.Fatalf("shard %d/%d has %v without its baseline", index, count, cell)
				}
			}
		}
		for _, cell := range cells {
			if shardCountByCell[cell] != 1 {
				t.Fatalf("%v is in %d of %d shards", cell, shardCountByCell[cell], count)
			}
		}
	}
}

func TestLike(t *testing.T) {
	m := newSixThreadMachine(0)
	standard := mustBuild(t, Request{}, m)
	for _, r := range []Request{{}, {Study: "table1", Strategies: []string{"forkjoin"}}, {Study: "table1", Strategies: []string{"forkjoin"}, Thresholds: []string{"50"}}} {
		p, err := Like(standard, r, testWorkloads, true, m)
		if expected := mustBuild(t, r, m); err != nil || !slices.Equal(p.Cells, expected) {
			t.Errorf("%+v: got %d cells, %v; expected %d", r, len(p.Cells), err, len(expected))
		}
	}
	m.Topologies = m.Topologies[:2]
	if _, err := Like(standard, Request{}, testWorkloads, true, m); err == nil || !strings.Contains(err.Error(), "topology cores") {
		t.Errorf("on a machine without a recorded topology: %v", err)
	}
	if _, err := Like(standard, Request{Topologies: []string{"all"}}, testWorkloads, true, m); err != nil {
		t.Errorf("with that topology omitted: %v", err)
	}
}

func TestCheckWorkloads(t *testing.T) {
	one := []int{1}
	for expected, all := range map[string][]model.BenchmarkInfo{
		"no workloads":         nil,
		"starts with a letter": {{Name: "my sort", Sizes: one, Thresholds: one}},
		"Sizes are empty":      {{Name: "a", Thresholds: one}},
		"Thresholds are empty": {{Name: "a", Sizes: one}},
		`input "x/y"`:          {{Name: "a", Sizes: one, Thresholds: one, Inputs: []string{"x/y"}}},
		"two workloads":        {{Name: "a", Sizes: one, Thresholds: one}, {Name: "A", Sizes: one, Thresholds: one}},
	} {
		if err := CheckWorkloads(all); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}
