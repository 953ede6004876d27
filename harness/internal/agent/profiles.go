package agent

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"runtime/trace"

	"github.com/fjbench/fjbench/harness/internal/subject"
)

// measureWithProfiles takes a measurement under Go's profilers and execution
// tracer, and writes the files of [subject.Profiler] into directory.
func (l *timingLoop) measureWithProfiles(directory string) (measurement subject.Measurement, err error) {
	solve := l.solve
	defer func() { l.solve = solve }()
	l.solve = func() error {
		defer trace.StartRegion(context.Background(), subject.TimedRegion).End()
		return solve()
	}
	writers := map[string]io.Writer{}
	for _, name := range []string{subject.CPUProfileFile, subject.TraceFile, subject.MutexProfileFile, subject.BlockProfileFile} {
		file, createError := os.Create(filepath.Join(directory, name))
		if createError != nil {
			return measurement, createError
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		writers[name] = file
	}
	runtime.SetMutexProfileFraction(subject.MutexProfileFraction)
	runtime.SetBlockProfileRate(subject.BlockProfileRate)
	if err := pprof.StartCPUProfile(writers[subject.CPUProfileFile]); err != nil {
		return measurement, err
	}
	defer pprof.StopCPUProfile()
	if err := trace.Start(writers[subject.TraceFile]); err != nil {
		return measurement, err
	}
	defer trace.Stop()
	measurement, err = l.measure()
	return measurement, errors.Join(err,
		pprof.Lookup("mutex").WriteTo(writers[subject.MutexProfileFile], 0), pprof.Lookup("block").WriteTo(writers[subject.BlockProfileFile], 0))
}
