package sweep

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/fjbench/fjbench/harness/internal/agent"
	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/machine"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/plan"
	"github.com/fjbench/fjbench/harness/internal/resultfile"
	"github.com/fjbench/fjbench/harness/internal/subject/workload"
	"github.com/fjbench/fjbench/workloads"
)

// describePod describes the CPUs in cpuList of a node with two L3 groups, 0-7 and 8-15.
func describePod(t *testing.T, cpuList string) *machine.Machine {
	t.Helper()
	files := map[string]string{"sys/devices/system/cpu/online": "0-15", "proc/self/status": "Cpus_allowed_list:\t" + cpuList}
	for cpu := range 16 {
		cache := fmt.Sprintf("sys/devices/system/cpu/cpu%d/cache/index3/", cpu)
		files[cache+"level"], files[cache+"shared_cpu_list"] = "3", []string{"0-7", "8-15"}[cpu/8]
	}
	root := t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	m, err := machine.DescribeSaved(root)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func planSweep(t *testing.T, request Request) (*sweep, model.RunHeader) {
	t.Helper()
	s := &sweep{Request: request, source: WorkloadSource{Subject: new(workload.Subject), Workloads: agent.DescribeWorkloads(workloads.All()), IsBuiltIn: true}}
	header, err := s.newHeader()
	if err != nil {
		t.Fatal(err)
	}
	header.Build.Race = false // it would add a warning
	return s, header
}

func TestShardsOnUnequalCPUSetsMergeIntoOneWholeMatrix(t *testing.T) {
	cpuLists := []string{"8-15", "1-8", "4-11", "0-7"}
	var files []*resultfile.File
	for index, cpuList := range cpuLists {
		s, header := planSweep(t, Request{PlannedMachine: describePod(t, cpuList), Shard: model.Shard{Index: index + 1, Count: len(cpuLists)}})
		var err error
		if s.groups, err = plan.SelectShard(s.source.ListGroups(header), header.Shard); err != nil {
			t.Fatal(err)
		}
		batch := model.Batch{Round: 1}
		for _, cell := range s.listCells() {
			batch.Samples = append(batch.Samples, model.Sample{Cell: cell, Round: 1, IterationCount: 1, Seconds: 1, Speedup: 1})
		}
		files = append(files, &resultfile.File{Name: cpuList, Runs: []*resultfile.Run{{RunHeader: header, Batches: []model.Batch{batch}, Complete: true}}})
	}
	report := analysis.Summarize(files...)
	if len(report.Machines) != 1 || len(report.Machines[0].Warnings) > 0 {
		t.Fatalf("%d machines, the first with warnings %v; expected 1, without warnings", len(report.Machines), report.Machines[0].Warnings)
	}
	for _, file := range files {
		if cellCount := len(file.Runs[0].Matrix); cellCount != len(report.Results) {
			t.Errorf("the shard on CPUs %s planned %d cells, and the report has %d", file.Name, cellCount, len(report.Results))
		}
	}
}

func TestOnlyShardsOnCPUSubsetsOmitTopologies(t *testing.T) {
	shard := model.Shard{Index: 1, Count: 2}
	for name, request := range map[string]Request{
		"no shard":     {PlannedMachine: describePod(t, "4-11")},
		"whole node":   {PlannedMachine: describePod(t, "0-15"), Shard: shard},
		"--topologies": {PlannedMachine: describePod(t, "4-11"), Shard: shard, Matrix: plan.Request{Topologies: []string{"all", "l3"}}},
	} {
		if _, header := planSweep(t, request); !slices.ContainsFunc(header.Matrix, func(cell model.Cell) bool { return cell.Topology == "l3" }) {
			t.Errorf("%s: the matrix has no cell on topology l3", name)
		}
	}
}

func TestResumedShardPlansItsMatrixWithoutTheShardFlag(t *testing.T) {
	s, header := planSweep(t, Request{PlannedMachine: describePod(t, "4-11"), Shard: model.Shard{Index: 1, Count: 2}, Matrix: plan.Request{Study: "table1"}})
	s.Shard = model.Shard{}
	if err := s.checkSameDesign(header); err != nil {
		t.Error(err)
	}
}
