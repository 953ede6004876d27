package sweep

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fjbench/fjbench/harness/internal/resultfile"
)

const (
	// StandardOutput is the value of --out that streams the result file.
	StandardOutput = "-"
	// PlotsDirectory holds a directory of charts for each run.
	PlotsDirectory = "plots"

	resultsDirectory = "results"
	samplesFile      = "samples.txt"
)

// An output is where a run's results go.
type output struct {
	file                            string // empty until open has chosen a default
	tablesDirectory, plotsDirectory string // both are empty with --out
	resume                          bool

	writer  *resultfile.Writer
	created []string // in order
}

func chooseOutput(file string, resume bool) (*output, error) {
	out := &output{file: file, resume: resume}
	if !resume || file != "" {
		return out, nil
	}
	files, _ := filepath.Glob(filepath.Join(resultsDirectory, "*", samplesFile)) // the pattern is valid
	var latest time.Time
	for _, file := range files {
		if run, err := resultfile.ReadRun(file); err == nil && !run.Complete && !run.Started.Before(latest) {
			latest = run.Started
			out.useDirectories(filepath.Base(filepath.Dir(file)))
		}
	}
	if out.file == "" {
		return nil, fmt.Errorf("--resume: there is no unfinished run under %s; name its result file with --out", resultsDirectory)
	}
	return out, nil
}

func (o *output) useDirectories(name string) {
	o.tablesDirectory, o.plotsDirectory = filepath.Join(resultsDirectory, name), filepath.Join(PlotsDirectory, name)
	o.file = filepath.Join(o.tablesDirectory, samplesFile)
}

// open makes sure, before anything is measured, that the results can be kept.
// For a resumed run it reads the batches again, now that the file is locked.
func (o *output) open(run *resultfile.Run, stdout io.Writer) (err error) {
	switch {
	case o.resume:
		var locked *resultfile.Run
		if o.writer, locked, err = resultfile.Resume(o.file); err == nil {
			*run = *locked
		}
		return err
	case o.file == StandardOutput:
		o.writer, err = resultfile.NewWriter(stdout, run.RunHeader)
		return err
	case o.file == "":
		if err := o.makeDirectories(run.Machine.Name + run.Started.Format("-20060102-150405")); err != nil {
			return errors.Join(fmt.Errorf("%w; run in a directory that can be written to, or use --out", err), o.discard())
		}
	}
	if o.writer, err = resultfile.Create(o.file, run.RunHeader); err != nil {
		if _, isPathError := errors.AsType[*fs.PathError](err); isPathError {
			err = fmt.Errorf("cannot write the result file: %w; give --out a new file in a directory that can be written to", err)
		}
		return errors.Join(err, o.discard())
	}
	o.created = append(o.created, o.file)
	return nil
}

// makeDirectories claims a name that no other run has, even one of the same second.
func (o *output) makeDirectories(name string) error {
	for _, parent := range []string{resultsDirectory, PlotsDirectory} {
		if err := o.makeDirectory(parent); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	o.useDirectories(name)
	for n := 2; ; n++ {
		err := o.makeDirectory(o.tablesDirectory)
		if err == nil {
			return o.makeDirectory(o.plotsDirectory)
		}
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
		o.useDirectories(fmt.Sprintf("%s-%d", name, n))
	}
}

func (o *output) makeDirectory(path string) error {
	err := os.Mkdir(path, 0o777)
	if err == nil {
		o.created = append(o.created, path)
	}
	return err
}

// discard takes back what open made, when a run is refused before its first
// sample, so that the corrected command can use the same name.
func (o *output) discard() error {
	o.close()
	for _, path := range slices.Backward(o.created) {
		if err := os.Remove(path); err != nil && path == o.file {
			return err // a directory may stay: another run may be using it by now
		}
	}
	return nil
}

func (o *output) close() {
	if o.writer != nil {
		o.writer.Close() // every write was synced
		o.writer = nil
	}
}

func (o *output) describe() string {
	if o.tablesDirectory == "" {
		return "Samples: " + o.file
	}
	return "Samples and tables: " + o.tablesDirectory
}
