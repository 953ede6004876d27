package harness

import (
	"testing"

	"github.com/fjbench/fjbench/harness/internal/agent"
	"github.com/fjbench/fjbench/harness/internal/machine"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/plan"
	"github.com/fjbench/fjbench/workloads"
)

func TestStudiesFitTheBuiltInWorkloads(t *testing.T) {
	m, err := machine.Describe()
	if err != nil {
		t.Fatal(err)
	}
	all := agent.DescribeWorkloads(workloads.All())
	for _, name := range plan.StudyNames() {
		p, err := plan.Build(plan.Request{Study: name}, all, true, m)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		// Like checks every cell against its workload's limits.
		if _, err := plan.Like(p.Cells, plan.Request{}, all, true, m); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		measured := model.GroupBy(p.Cells, func(c model.Cell) string { return c.Benchmark })
		if name == "full" && len(measured) != len(all) {
			t.Errorf("full holds %d of the %d workloads", len(measured), len(all))
		}
	}
}
