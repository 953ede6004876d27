package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/engine"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/resultfile"
)

// sampleFiles holds the samples of BASE and of HEAD, in memory and on disk.
type sampleFiles struct {
	directory string
	runs      [2]resultfile.Run
	writers   []*resultfile.Writer
}

func (f *sampleFiles) create(ctx context.Context, options Options, programOptions ProgramOptions, targets []*Target) error {
	header := model.RunHeader{
		GOOS: runtime.GOOS, GOARCH: runtime.GOARCH, CPU: options.Engine.Machine.CPU,
		Seed: programOptions.Seed, Cold: programOptions.Cold, Rounds: analysis.MinRoundCount,
		CellTime: cmp.Or(options.Engine.CellTime, engine.DefaultCellTime), Started: time.Now().UTC().Truncate(time.Second),
	}
	var topologyNames []string
	for _, target := range targets {
		header.Matrix = append(header.Matrix, target.Cell)
		if !slices.Contains(topologyNames, target.Cell.Topology) {
			topologyNames = append(topologyNames, target.Cell.Topology)
		}
	}
	topologies, err := options.Engine.Machine.Select(topologyNames)
	if err != nil {
		return err
	}
	header.Machine, f.directory = options.Engine.Machine.GetInfo(topologies), options.OutputDirectory
	for side, program := range targets[0].listSides() {
		if header.Build, err = program.describeBuild(ctx); err != nil {
			return err
		}
		writer, err := f.createWriter([...]string{"base.txt", "head.txt"}[side], header)
		if err != nil {
			return err
		}
		f.runs[side].RunHeader, f.writers = header, append(f.writers, writer)
	}
	return nil
}

func (f *sampleFiles) createWriter(name string, header model.RunHeader) (*resultfile.Writer, error) {
	if f.directory == "" {
		return resultfile.NewWriter(io.Discard, header)
	}
	if err := os.MkdirAll(f.directory, 0o777); err != nil {
		return nil, fmt.Errorf("%w; name a writable directory with --out", err)
	}
	path := filepath.Join(f.directory, name)
	writer, err := resultfile.Create(path, header)
	if errors.Is(err, fs.ErrExist) {
		err = fmt.Errorf("%s exists, and a result file is never replaced; name another directory with --out", path)
	}
	return writer, err
}

func (f *sampleFiles) describePaths() string {
	if f.directory == "" {
		return ""
	}
	return "; base.txt and head.txt go to " + f.directory
}

func (f *sampleFiles) appendBatch(batch model.Batch) error {
	for side, sample := range batch.Samples {
		sample.Speedup = 0 // the engine's is relative to BASE, and a file's to sequential code
		sideBatch := batch
		sideBatch.Samples = []model.Sample{sample}
		if err := f.writers[side].Append(sideBatch); err != nil {
			return err
		}
		f.runs[side].Batches = append(f.runs[side].Batches, sideBatch)
	}
	return nil
}

// finish records in both files that they are complete, or why they are not.
func (f *sampleFiles) finish(targets []*Target) error {
	var errs []error
	isComplete := true
	for _, target := range targets {
		if target.failure != nil {
			errs = append(errs, f.writers[0].FailCell(target.Cell, target.failure.Error()), f.writers[1].FailCell(target.Cell, target.failure.Error()))
		}
		isComplete = isComplete && !target.isPending(analysis.MinRoundCount)
	}
	if !isComplete {
		return errors.Join(append(errs, f.fail(errors.New("the comparison ended before it had measured every cell")))...)
	}
	return errors.Join(append(errs, f.writers[0].Finish(), f.writers[1].Finish())...)
}

func (f *sampleFiles) fail(cause error) error {
	return errors.Join(f.writers[0].Fail(cause.Error()), f.writers[1].Fail(cause.Error()))
}

func (f *sampleFiles) getFile(side int) *resultfile.File {
	return &resultfile.File{Runs: []*resultfile.Run{&f.runs[side]}}
}

func (f *sampleFiles) close() {
	for _, writer := range f.writers {
		writer.Close() // every write has been synced
	}
}
