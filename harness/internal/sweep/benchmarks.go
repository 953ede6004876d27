package sweep

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/fjbench/fjbench/harness/internal/engine"
	"github.com/fjbench/fjbench/harness/internal/machine"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/plan"
	"github.com/fjbench/fjbench/harness/internal/resultfile"
	"github.com/fjbench/fjbench/harness/internal/subject/gotest"
)

// A BenchmarkSource is the go test benchmarks of a [PackageSet].
type BenchmarkSource struct {
	*PackageSet
	Baseline string    // the value of --baseline
	Log      io.Writer // receives benchmarks that skip while they are measured
}

func (s *BenchmarkSource) PlanMatrix(request plan.Request, recorded *model.RunHeader, m *machine.Machine) (plan.Plan, error) {
	benchmarkRequest := plan.BenchmarkRequest{Topologies: request.Topologies, Workers: request.Workers, Baseline: s.Baseline}
	if recorded != nil {
		if s.Baseline = cmp.Or(s.Baseline, recorded.Baseline); s.Baseline != recorded.Baseline {
			return plan.Plan{}, errors.New("it was measured with another --baseline; leave the flag out")
		}
		return plan.SelectRecordedCells(*recorded, benchmarkRequest, s.Benchmarks, m)
	}
	axes, err := plan.NewBenchmarkAxes(benchmarkRequest, m)
	if err != nil {
		return plan.Plan{}, err
	}
	groups, err := axes.GroupCells(s.Benchmarks)
	return plan.Plan{Cells: slices.Concat(groups...), Topologies: axes.Topologies, CellTime: engine.DefaultCellTime}, err
}

func (s *BenchmarkSource) DescribeRun(header *model.RunHeader) {
	hash := sha256.New()
	for _, importPath := range slices.Sorted(maps.Keys(s.subjectByPackage)) {
		executable := s.subjectByPackage[importPath].Executable
		fmt.Fprintln(hash, importPath, executable.Hash)
		header.Build.GoVersion, header.Build.Race = executable.ReadToolchain()
	}
	header.Baseline, header.Build.Binary = s.Baseline, fmt.Sprintf("%x", hash.Sum(nil)[:8])
	header.Build.GOGC, header.Build.GOMEMLIMIT = os.Getenv("GOGC"), os.Getenv("GOMEMLIMIT")
}

func (s *BenchmarkSource) ListGroups(header model.RunHeader) (groups []engine.Group) {
	for _, cells := range plan.SplitBenchmarkGroups(header.Matrix, header.Baseline) {
		groups = append(groups, engine.NewGroup(s.GetSubject(cells[0]), cells))
	}
	return groups
}

// HandleFailure adds err to Failures, unless the benchmark was skipped, and lets
// the run continue.
func (s *BenchmarkSource) HandleFailure(writer *resultfile.Writer, failure *engine.VariantError) error {
	if _, isSkipped := errors.AsType[*gotest.SkipError](failure); isSkipped {
		fmt.Fprintln(s.Log, failure)
	} else {
		s.Failures = append(s.Failures, failure)
	}
	return wrapWriteError(writer.FailCell(failure.Variant.Cell, failure.Err.Error()))
}
