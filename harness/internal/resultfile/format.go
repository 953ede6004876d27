// Package resultfile converts samples to and from the Go benchmark format. It
// reads the files that fjbench writes and the plain output of `go test -bench`.
package resultfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/perf/benchfmt"

	"github.com/fjbench/fjbench/harness/internal/model"
)

// The format version changes only when an older reader would misread a file.
// New directives, JSON fields and units do not change it, since readers skip them.
const (
	workloadFormatVersion = 1 // every cell has only a workload's parameters
	latestFormatVersion   = 2 // a cell may have a package and any parameters
)

// A directive is a line "# fjbench KEY: VALUE" with a JSON value. To benchstat
// it is a comment, so it may differ between two runs that are compared.
const (
	directivePrefix = "# fjbench "

	formatKey     = "format" // starts a run
	seedKey       = "seed"
	runKey        = "run"
	buildKey      = "build"
	machineKey    = "machine"
	topologyKey   = "topology" // one per line, like cells: benchstat stops at a line of 64 KiB
	cellKey       = "cell"
	roundKey      = "round" // starts a batch
	batchKey      = "batch" // ends it
	failedKey     = "failed"
	failedCellKey = "failed-cell"
	completeKey   = "complete"

	headerEnd = "Unit speedup better=higher\n"

	workloadPackage = "fjbench" // the value of "pkg:" above a workload's results
)

// A batchTrailer names the batch's run and counts its samples, so that a line
// which a log lost, or took from another run, is detected.
type batchTrailer struct {
	RunID       string `json:"run"`
	SampleCount int    `json:"samples"`
	model.Disturbance
	model.ExcludedTime
	Unchecked bool `json:"unchecked,omitempty"`
}

// getRunID is part of the format: a change to it needs a new version.
func getRunID(header *model.RunHeader) string {
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE(fmt.Append(nil, header.Started.UnixNano(), header.Machine.ID, header.Shard.Index)))
}

// A cellRecord is the value of a cell directive. It has either Parameters or
// the four fields of format version 1 that precede it.
type cellRecord struct {
	Package     string           `json:"package,omitempty"`
	Benchmark   string           `json:"workload"`
	Size        int              `json:"size,omitempty"`
	Input       string           `json:"input,omitempty"`
	Strategy    string           `json:"strategy,omitempty"`
	Threshold   int              `json:"threshold,omitempty"`
	Parameters  model.Parameters `json:"parameters,omitempty"`
	Topology    string           `json:"topology"`
	WorkerCount int              `json:"workers"`
}

type failedCellRecord struct {
	cellRecord
	Reason string `json:"reason"`
}

func newCellRecord(c model.Cell) cellRecord {
	record := cellRecord{"", c.Benchmark, c.GetSize(), c.GetInput(), c.GetStrategy(), c.GetThreshold(), "", c.Topology, c.WorkerCount}
	if record.getCell() == c {
		return record
	}
	return cellRecord{Package: c.Package, Benchmark: c.Benchmark, Parameters: c.Parameters, Topology: c.Topology, WorkerCount: c.WorkerCount}
}

func (r cellRecord) getCell() model.Cell {
	cell := model.NewWorkloadCell(r.Benchmark, r.Size, r.Input, r.Strategy, r.Threshold, r.Topology, r.WorkerCount)
	if cell.Package = r.Package; r.Parameters != "" {
		cell.Parameters = r.Parameters
	}
	return cell
}

// An encoder builds the text of one write and keeps its first error.
type encoder struct {
	bytes.Buffer
	err error
}

func writeDirective[T any](e *encoder, key string, value T) {
	text, err := json.Marshal(value)
	if err != nil && e.err == nil {
		e.err = fmt.Errorf("encoding the %s directive: %w", key, err)
	}
	fmt.Fprintf(e, "%s%s: %s\n", directivePrefix, key, text)
}

func (e *encoder) writeHeader(header model.RunHeader) {
	version := workloadFormatVersion
	if slices.ContainsFunc(header.Matrix, func(c model.Cell) bool { return c.Package != "" || newCellRecord(c).Parameters != "" }) {
		version = latestFormatVersion
	}
	fmt.Fprintf(e, "goos: %s\ngoarch: %s\npkg: %s\n", header.GOOS, header.GOARCH, workloadPackage)
	if cpu := strings.Join(strings.Fields(header.CPU), " "); cpu != "" {
		fmt.Fprintf(e, "cpu: %s\n", cpu)
	}
	writeDirective(e, formatKey, version)
	writeDirective(e, seedKey, header.Seed)
	writeDirective(e, runKey, header)
	writeDirective(e, buildKey, header.Build)
	writeDirective(e, machineKey, header.Machine)
	for _, topology := range header.Machine.Topologies {
		writeDirective(e, topologyKey, topology)
	}
	for _, cell := range header.Matrix {
		writeDirective(e, cellKey, newCellRecord(cell))
	}
	e.WriteString(headerEnd)
}

func (e *encoder) writeBatch(batch model.Batch, runID string) {
	writeDirective(e, roundKey, batch.Round)
	hasPackage := slices.ContainsFunc(batch.Samples, func(sample model.Sample) bool { return sample.Package != "" })
	writer := benchfmt.NewWriter(e)
	for _, sample := range batch.Samples {
		result, err := newBenchfmtResult(sample)
		if hasPackage {
			result.Config = []benchfmt.Config{{Key: "pkg", Value: []byte(getPackageValue(sample.Cell)), File: true}}
		}
		e.err = cmp.Or(e.err, err, writer.Write(result))
	}
	writeDirective(e, batchKey, batchTrailer{runID, len(batch.Samples), batch.Disturbance, batch.Excluded, batch.Unchecked})
}

// newBenchfmtResult validates sample, since benchfmt.Writer validates nothing.
func newBenchfmtResult(sample model.Sample) (result *benchfmt.Result, err error) {
	result = &benchfmt.Result{Name: benchfmt.Name(formatName(sample.Cell)), Iters: sample.IterationCount}
	if sample.Seconds == 0 || sample.IterationCount < 1 {
		err = fmt.Errorf("%s: %d iterations of %v s are not a measurement", result.Name, sample.IterationCount, sample.Seconds)
	}
	addValue := func(value float64, unit string) {
		if !isValidValue(value, unit) {
			err = fmt.Errorf("%s: %v %s is not a measurement", result.Name, value, unit)
		}
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 9, 64), 64)
		result.Values = append(result.Values, benchfmt.Value{Value: rounded, Unit: unit})
	}
	addValue(sample.Seconds*1e9, model.TimeUnit)
	if sample.Speedup != 0 {
		addValue(sample.Speedup, model.SpeedupUnit)
	}
	for _, unit := range model.SortUnits(sample.Metrics) {
		switch value := sample.Metrics[unit]; {
		case math.IsNaN(value) || math.IsInf(value, 0):
			// b.ReportMetric accepts these, but benchstat does not terminate on them.
		case unit == model.SpeedupUnit || unit == model.TimeUnit:
			addValue(value, "reported-"+unit)
		default:
			addValue(value, unit)
		}
	}
	return result, err
}

// isValidValue accepts a negative value only in a unit that a benchmark defines.
func isValidValue(value float64, unit string) bool {
	isBuiltIn := unit == model.TimeUnit || unit == model.SpeedupUnit || model.IsKnownUnit(unit)
	return !math.IsNaN(value) && !math.IsInf(value, 0) && (value >= 0 || !isBuiltIn)
}

func getPackageValue(c model.Cell) string {
	if c.Package == "" {
		return workloadPackage
	}
	return strings.Join(strings.Fields(c.Package), " ")
}

// formatName returns the name on a cell's result lines, without "Benchmark".
// A go test benchmark keeps its own name, which testing has already escaped,
// and may have a workers key of its own.
func formatName(c model.Cell) string {
	if c.Package != "" {
		return fmt.Sprintf("%s/topology=%s-%d", strings.Join(strings.Fields(c.GetName()), "_"), url.PathEscape(c.Topology), c.WorkerCount)
	}
	segments := strings.Split(c.GetName()+"/topology="+c.Topology, "/")
	for i, segment := range segments {
		segments[i] = url.PathEscape(segment)
	}
	name := strings.Join(segments, "/")
	return fmt.Sprintf("%s%s/workers=%d-%[3]d", strings.ToUpper(name[:1]), name[1:], c.WorkerCount)
}
