package resultfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/fjbench/fjbench/harness/internal/model"
)

// A runParser is the state of reading one fjbench run.
type runParser struct {
	*Run
	batch       model.Batch
	cellsByName map[qualifiedName]model.Cell
}

func (p *parser) parseDirective(text []byte, lineNumber int) error {
	key, value, _ := bytes.Cut(text, []byte(":"))
	p.abandonPendingName("")
	if string(key) == formatKey {
		return p.startRun(string(bytes.TrimSpace(value)), lineNumber)
	}
	run := p.run
	if run == nil {
		if string(key) == roundKey {
			p.addError(lineNumber, "an fjbench batch without its run's header is read as go test output, so its speedups are not paired")
		}
		return nil
	}
	var err error
	switch string(key) {
	case seedKey:
		err = json.Unmarshal(value, &run.Seed)
	case runKey:
		err = json.Unmarshal(value, &run.RunHeader)
	case buildKey:
		err = json.Unmarshal(value, &run.Build)
	case machineKey:
		err = json.Unmarshal(value, &run.Machine)
	case topologyKey:
		var topology model.Topology
		if err = json.Unmarshal(value, &topology); err == nil {
			run.Machine.Topologies = append(run.Machine.Topologies, topology)
		}
	case cellKey:
		var record cellRecord
		if err = json.Unmarshal(value, &record); err == nil {
			cell := record.getCell()
			run.Matrix = append(run.Matrix, cell)
			run.cellsByName[qualifiedName{getPackageValue(cell), formatName(cell)}] = cell
		}
	case roundKey:
		run.endBatch()
		run.Failure, p.packagePath = "", workloadPackage
		err = json.Unmarshal(value, &run.batch.Round)
	case batchKey:
		var trailer batchTrailer
		if err = json.Unmarshal(value, &trailer); err == nil {
			p.checkBatch(trailer, lineNumber)
		}
		run.endBatch()
	case failedCellKey:
		var record failedCellRecord
		if err = json.Unmarshal(value, &record); err == nil {
			run.removeFailedCell(record.getCell())
			run.FailedCells = append(run.FailedCells, FailedCell{record.getCell(), record.Reason})
		}
	case failedKey:
		err = json.Unmarshal(value, &run.Failure)
	case completeKey:
		if err = json.Unmarshal(value, &run.Complete); err == nil {
			p.endRun()
		}
	}
	if err != nil {
		p.addError(lineNumber, "the %s line is cut or damaged (%v)", key, err)
	}
	return nil
}

func (p *parser) checkBatch(trailer batchTrailer, lineNumber int) {
	batch := &p.run.batch
	batch.Disturbance, batch.Excluded, batch.Unchecked = trailer.Disturbance, trailer.ExcludedTime, trailer.Unchecked
	if trailer.RunID != getRunID(&p.run.RunHeader) {
		batch.Samples = nil
		p.addError(lineNumber, "left out: the batch that ends here is not of the run whose header is above it; save each run's log apart")
	} else if len(batch.Samples) != trailer.SampleCount {
		p.addError(lineNumber, "the batch that ends here was written with %d samples, and has %d", trailer.SampleCount, len(batch.Samples))
	}
}

func (p *parser) startRun(versionText string, lineNumber int) error {
	switch version, err := strconv.Atoi(versionText); {
	case err != nil || version < 1:
		return fmt.Errorf("%s:%d: %.40q is not an fjbench format version; the file is damaged", p.file.Name, lineNumber, versionText)
	case version > latestFormatVersion:
		return fmt.Errorf("%s:%d: the file has fjbench format %d, and this program reads up to format %d; use a newer fjbench",
			p.file.Name, lineNumber, version, latestFormatVersion)
	}
	p.endRun()
	p.hasResults = true
	run := &Run{RunHeader: model.RunHeader{GOOS: p.origin.GOOS, GOARCH: p.origin.GOARCH, CPU: p.origin.CPU}}
	p.file.Runs = append(p.file.Runs, run)
	p.run = &runParser{Run: run, cellsByName: make(map[qualifiedName]model.Cell)}
	return nil
}

func (p *parser) endRun() {
	if p.run != nil {
		p.run.endBatch()
		p.run = nil
	}
}

// endBatch keeps the complete lines of a torn batch too: each is a valid sample.
func (r *runParser) endBatch() {
	if len(r.batch.Samples) > 0 {
		r.Batches = append(r.Batches, r.batch)
	}
	r.batch = model.Batch{Round: r.batch.Round}
}

// addSample takes ownership of result.Values.
func (r *runParser) addSample(key qualifiedName, result Result) {
	if !r.hasCell(key) {
		r.cellsByName[key] = parseUnlistedCell(key)
	}
	sample := model.Sample{
		Cell: r.cellsByName[key], Round: r.batch.Round, IterationCount: result.IterationCount,
		Seconds: result.Values[model.TimeUnit] / 1e9, Speedup: result.Values[model.SpeedupUnit],
	}
	delete(result.Values, model.TimeUnit)
	delete(result.Values, model.SpeedupUnit)
	if len(result.Values) > 0 {
		sample.Metrics = result.Values
	}
	r.batch.Samples = append(r.batch.Samples, sample)
	r.removeFailedCell(sample.Cell) // a resumed run has measured it after all
}

func (r *runParser) removeFailedCell(cell model.Cell) {
	r.FailedCells = slices.DeleteFunc(r.FailedCells, func(failed FailedCell) bool { return failed.Cell == cell })
}

// hasCell may be called on nil, outside a run.
func (r *runParser) hasCell(key qualifiedName) bool {
	if r == nil {
		return false
	}
	_, found := r.cellsByName[key]
	return found
}

// parseUnlistedCell inverts formatName, for a cell whose directive a log has lost.
func parseUnlistedCell(key qualifiedName) model.Cell {
	suffix := getDashSuffix(key.name)
	name := strings.TrimSuffix(key.name, suffix)
	isWorkload := key.packagePath == workloadPackage
	if unescaped, err := url.PathUnescape(name); isWorkload && err == nil && name != "" {
		name = strings.TrimSuffix(strings.ToLower(unescaped[:1])+unescaped[1:], "/workers="+strings.TrimPrefix(suffix, "-"))
	}
	cell := splitName(name)
	if cell.WorkerCount = parseGOMAXPROCS(suffix); !isWorkload {
		cell.Package = key.packagePath
	}
	return cell
}
