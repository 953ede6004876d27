package explain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/engine"
	"github.com/fjbench/fjbench/harness/internal/gate"
	"github.com/fjbench/fjbench/harness/internal/machine"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/plan"
	"github.com/fjbench/fjbench/harness/internal/sampling"
	"github.com/fjbench/fjbench/harness/internal/subject"
)

// A DifferenceRequest names one cell of two builds.
type DifferenceRequest struct {
	Sides               gate.Request
	CellName            string   // as model.Cell.GetName returns it; the prefix Benchmark is optional
	Topologies, Workers []string // at most one item each
	Directory           string   // receives the subdirectories base and head
}

// newCell returns the cell without its package.
func (r DifferenceRequest) newCell(m *machine.Machine) (model.Cell, error) {
	if len(r.Topologies) > 1 || len(r.Workers) > 1 {
		return model.Cell{}, errors.New("with --cell, --topologies and --workers take one value each")
	}
	topologies, err := m.Select(append(slices.Clone(r.Topologies), plan.All)[:1])
	if err != nil {
		return model.Cell{}, fmt.Errorf("--topologies %w", err)
	}
	workerCounts, err := plan.ParseWorkers(r.Workers)
	workerCounts = append(workerCounts, min(runtime.GOMAXPROCS(0), len(topologies[0].CPUs)))
	name, parameters, _ := strings.Cut(strings.TrimPrefix(r.CellName, "Benchmark"), "/")
	return model.Cell{Benchmark: name, Parameters: model.Parameters(parameters), Topology: topologies[0].Name, WorkerCount: workerCounts[0]}, err
}

// openPair builds the one package that sources names, on both sides.
func openPair(ctx context.Context, sources *gate.Sources, cell model.Cell) (gate.Pair, error) {
	pair := sources.Pairs[0]
	switch {
	case len(sources.Pairs) > 1:
		return pair, fmt.Errorf("--cell needs one package, and %d have benchmarks; name one, such as %s", len(sources.Pairs), pair.GetImportPath())
	case pair.Base == nil || pair.Head == nil:
		return pair, fmt.Errorf("%s has benchmarks on only one side, so there is nothing to compare", pair.GetImportPath())
	case pair.Head.IsHarness && (cell.GetSize() < 1 || cell.GetStrategy() == "" || cell.GetStrategy() != model.Sequential && cell.GetThreshold() < 1):
		return pair, fmt.Errorf("--cell %s: give a workload with its parameters, such as fibonacci/size=30/strategy=forkjoin/threshold=10", cell.GetName())
	}
	return pair, pair.OpenLayouts(ctx, 1)
}

// CompareProfiles finds the functions whose CPU time per iteration differs between
// two builds of a cell.
//
// A profile gives each function's share of the elapsed time, and paired
// measurements give that time. The machine's drift between the two profiled runs
// therefore does not appear as a change.
func CompareProfiles(ctx context.Context, sampler *sampling.Sampler, request DifferenceRequest) (difference analysis.ProfileDifference, err error) {
	cell, err := request.newCell(sampler.Options.Machine)
	if err != nil {
		return difference, err
	}
	buildContext, cancel := sampler.LimitToBudget(ctx)
	defer cancel()
	sources, err := gate.OpenSources(buildContext, request.Sides)
	if err != nil {
		return difference, err
	}
	defer sources.Close()
	sampler.LogProgress("measuring %s in BASE and HEAD", cell.GetName())
	pair, err := openPair(buildContext, sources, cell)
	if err != nil {
		return difference, err
	}
	if !pair.Head.IsHarness {
		cell.Package = pair.GetImportPath()
	}
	base, head := pair.Base.GetFirstLayout(), pair.Head.GetFirstLayout()
	group := engine.Group{Reference: engine.Variant{Subject: base, Cell: cell}, Candidates: []engine.Variant{{Subject: head, Cell: cell}}}
	results, err := sampler.MeasureVariants(ctx, []engine.Group{group}, roundLimits)
	if err != nil {
		return difference, err
	}
	difference = analysis.ProfileDifference{
		Name: formatName(cell), Result: results[0],
		BaseSeconds: results[0].Seconds.Value * results[0].Speedup.Value, HeadSeconds: results[0].Seconds.Value,
		BaseProfile: filepath.Join(request.Directory, "base", timedProfileFile), HeadProfile: filepath.Join(request.Directory, "head", timedProfileFile),
	}

	profileSide := func(program subject.Subject, profilePath string, seconds float64) (locationTimes, error) {
		const loopFactor = 3 // a difference has the sampling error of both sides
		observed, err := recordUsage(ctx, sampler, program, cell, filepath.Dir(profilePath), loopFactor)
		if err != nil {
			return nil, err
		}
		secondsPerSample := samplePeriod.Seconds() / observed.elapsed * seconds
		// Both saved profiles hold as many iterations as BASE runs in a second.
		sampleTime := time.Duration(secondsPerSample / difference.BaseSeconds * float64(time.Second))
		return sumSamples(observed.usage, secondsPerSample), writeTimedProfile(filepath.Dir(profilePath), observed.usage, sampleTime)
	}
	baseTimes, err := profileSide(base, difference.BaseProfile, difference.BaseSeconds)
	if err != nil {
		return difference, err
	}
	headTimes, err := profileSide(head, difference.HeadProfile, difference.HeadSeconds)
	difference.Changes = listChanges(baseTimes, headTimes)
	return difference, err
}

// sumSamples attributes a sample without a location, such as the garbage
// collector's, to the function at the root of its stack.
func sumSamples(usage *usage, secondsPerSample float64) locationTimes {
	times := locationTimes{}
	for stack, weights := range usage.samples {
		location := stack.getLeafLocation()
		for _, frame := range slices.Backward(stack.frames) {
			if location.Function == "" && frame.Func != "runtime.goexit" {
				location = analysis.Location{Function: frame.Func, File: path.Base(frame.File), Line: int(frame.Line)}
			}
		}
		times[location] += float64(weights.totalCount) * secondsPerSample
	}
	return mergeByFunction(times)
}

// listChanges matches functions by file and name, since an edit moves their lines.
func listChanges(base, head locationTimes) []analysis.FunctionChange {
	var changes []analysis.FunctionChange
	for _, location := range sortLocations(head) {
		changes = append(changes, analysis.FunctionChange{Location: location, HeadSeconds: head[location]})
	}
	for _, location := range sortLocations(base) {
		index := slices.IndexFunc(changes, func(change analysis.FunctionChange) bool {
			return getFunctionKey(change.Location) == getFunctionKey(location)
		})
		if index < 0 {
			index, changes = len(changes), append(changes, analysis.FunctionChange{Location: location})
		}
		changes[index].BaseSeconds = base[location]
	}
	slices.SortStableFunc(changes, func(a, b analysis.FunctionChange) int {
		return cmp.Compare(b.HeadSeconds-b.BaseSeconds, a.HeadSeconds-a.BaseSeconds)
	})
	return changes
}
