package resultfile

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fjbench/fjbench/harness/internal/model"
)

// getDashSuffix returns the "-N" that ends name, or "".
func getDashSuffix(name string) string {
	if i := strings.LastIndexByte(name, '-'); i >= 0 && model.ParsePositive(name[i+1:]) > 0 {
		return name[i:]
	}
	return ""
}

func parseGOMAXPROCS(suffix string) int {
	return max(1, model.ParsePositive(strings.TrimPrefix(suffix, "-")))
}

// splitName fills the Benchmark, Parameters and Topology of a cell.
func splitName(name string) model.Cell {
	function, parts, _ := strings.Cut(name, "/")
	cell := model.Cell{Benchmark: function, Parameters: model.Parameters(parts)}
	if cell.Topology = cell.Parameters.Get(topologyKey); cell.Topology != "" {
		cell.Parameters = cell.Parameters.Set(topologyKey, "")
	}
	return cell
}

// A workersParameter finds the worker count in a benchmark's name. The groups of
// its pattern are the separator before, the count in either position, and the
// separator after.
type workersParameter struct{ pattern *regexp.Regexp }

var defaultWorkersParameter = &workersParameter{regexp.MustCompile(`(/)workers=(\d+)()(/|$)`)}

// SetWorkersParameter takes worker counts from "NAME=4", "NAME-4", "NAME4", "4_NAME"
// and the like, instead of "workers=4". It reports whether any benchmark has one.
func (f *File) SetWorkersParameter(name string) bool {
	parameter := compileWorkersParameter(regexp.QuoteMeta(strings.Trim(name, "/=_-: ")))
	for _, b := range f.Benchmarks {
		b.workersParameter = parameter
	}
	ResolveNames(f.Benchmarks)
	return slices.ContainsFunc(f.Benchmarks, func(b *Benchmark) bool { return b.HasWorkersParameter })
}

func compileWorkersParameter(namePattern string) *workersParameter {
	return &workersParameter{regexp.MustCompile(`(?i)([/_,-])(?:` + namePattern + `[=_:-]?(\d+)|(\d+)[_-]?` + namePattern + `)([/_,-]|$)`)}
}

// cutWorkerCount returns name without the parameter, and its value or else 0.
func (w *workersParameter) cutWorkerCount(name string) (stem string, workerCount int) {
	match := w.pattern.FindStringSubmatch(name)
	if match == nil || model.ParsePositive(match[2]+match[3]) == 0 {
		return name, 0
	}
	separator := match[4]
	if match[1] == "/" && separator != "" {
		separator = "/"
	}
	location := w.pattern.FindStringIndex(name)
	return name[:location[0]] + separator + name[location[1]:], model.ParsePositive(match[2] + match[3])
}

var likelyWorkersParameter = compileWorkersParameter(`(?:workers?|goroutines?|threads?|(?:gomax)?procs|cpus?|cores?|concurrency|parallelism|jobs)`)

// SuggestWorkersParameter returns the name of a parameter that seems to hold the
// worker count of some benchmarks and was not read as such, or "".
func SuggestWorkersParameter(benchmarks []*Benchmark) string {
	firstCountByStem := make(map[string]int)
	for _, b := range benchmarks {
		if b.HasWorkersParameter || !strings.ContainsAny(b.Stem, "0123456789") {
			continue
		}
		name := b.getNameWithoutSuffix()
		stem, workerCount := likelyWorkersParameter.cutWorkerCount(name)
		if firstCount := firstCountByStem[stem]; firstCount == 0 && workerCount > 0 {
			firstCountByStem[stem] = workerCount
		} else if workerCount > 0 && workerCount != firstCount {
			return strings.Trim(likelyWorkersParameter.pattern.FindString(name), "0123456789/_,-=:")
		}
	}
	return ""
}

// ResolveNames derives the Cell, Stem and GOMAXPROCS of each benchmark from its
// Name and those of the others, so call it again on a sweep that was split over
// files.
func ResolveNames(benchmarks []*Benchmark) {
	for _, group := range model.GroupBy(benchmarks, func(b *Benchmark) Origin { return b.Origin }) {
		evidence := collectSuffixEvidence(group)
		for _, b := range group {
			parameter := cmp.Or(b.workersParameter, defaultWorkersParameter)
			b.suffix, b.HasAmbiguousSuffix = evidence.findSuffix(b, parameter)
			b.fillCell(parameter)
		}
		separateByGOMAXPROCS(group)
	}
}

func (b *Benchmark) getNameWithoutSuffix() string { return strings.TrimSuffix(b.Name, b.suffix) }

// GetTestName returns the name that `go test -bench` matches.
func (b *Benchmark) GetTestName() string { return "Benchmark" + b.getNameWithoutSuffix() }

func (b *Benchmark) fillCell(parameter *workersParameter) {
	stem, workerCount := parameter.cutWorkerCount(b.getNameWithoutSuffix())
	if stem == "" { // func Benchmark(b *testing.B)
		stem = "Benchmark"
	}
	if b.Settings != "" {
		stem += "/" + string(b.Settings)
	}
	cell := splitName(stem)
	b.Stem, b.GOMAXPROCS, b.HasWorkersParameter = stem, parseGOMAXPROCS(b.suffix), workerCount > 0
	if cell.Package, cell.WorkerCount = b.Package, workerCount; workerCount == 0 {
		cell.WorkerCount = b.GOMAXPROCS
	}
	b.Cell = cell
}

// separateByGOMAXPROCS adds a procs parameter to the benchmarks of a function
// that ran with one worker count under several values of GOMAXPROCS.
func separateByGOMAXPROCS(benchmarks []*Benchmark) {
	isSeen, hasCollision := make(map[model.Cell]bool), make(map[qualifiedName]bool)
	for _, b := range benchmarks {
		if b.HasWorkersParameter {
			if isSeen[b.Cell] {
				hasCollision[qualifiedName{b.Package, b.Benchmark}] = true
			}
			isSeen[b.Cell] = true
		}
	}
	for _, b := range benchmarks {
		if b.HasWorkersParameter && hasCollision[qualifiedName{b.Package, b.Benchmark}] {
			b.Stem += "/procs=" + strconv.Itoa(b.GOMAXPROCS)
			b.Parameters = splitName(b.Stem).Parameters
		}
	}
}
