package sweep

import (
	"github.com/fjbench/fjbench/harness/internal/agent"
	"github.com/fjbench/fjbench/harness/internal/engine"
	"github.com/fjbench/fjbench/harness/internal/machine"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/plan"
	"github.com/fjbench/fjbench/harness/internal/resultfile"
	"github.com/fjbench/fjbench/harness/internal/subject/workload"
)

// A WorkloadSource is the running program's workloads.
type WorkloadSource struct {
	Subject   *workload.Subject
	Workloads []model.BenchmarkInfo
	IsBuiltIn bool // whether the named studies apply
}

func (s WorkloadSource) PlanMatrix(request plan.Request, recorded *model.RunHeader, m *machine.Machine) (plan.Plan, error) {
	if recorded != nil {
		return plan.Like(recorded.Matrix, request, s.Workloads, s.IsBuiltIn, m)
	}
	return plan.Build(request, s.Workloads, s.IsBuiltIn, m)
}

func (s WorkloadSource) DescribeRun(header *model.RunHeader) {
	header.Build = agent.DescribeBuild()
	header.Build.Binary = s.Subject.Hash
}

// ListGroups relies on the matrix order, in which each baseline precedes its cells.
func (s WorkloadSource) ListGroups(header model.RunHeader) (groups []engine.Group) {
	subject := *s.Subject
	subject.Seed, subject.Cold = header.Seed, header.Cold
	for _, cells := range model.GroupBy(header.Matrix, model.Cell.GetSequentialCell) {
		groups = append(groups, engine.NewGroup(&subject, cells))
	}
	return groups
}

// HandleFailure ends the run: a study with a wrong answer in it has no value.
func (WorkloadSource) HandleFailure(_ *resultfile.Writer, failure *engine.VariantError) error {
	return failure
}
