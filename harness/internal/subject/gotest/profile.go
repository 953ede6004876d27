package gotest

import (
	"context"
	"fmt"

	"github.com/fjbench/fjbench/harness/internal/subject"
)

// RecordProfiles implements [subject.Profiler] with the stock flags of package testing.
func (s *Subject) RecordProfiles(ctx context.Context, config subject.ProcessConfig, directory string) (subject.Measurement, error) {
	return s.RunBenchmark(ctx, config, "-test.outputdir="+directory,
		"-test.cpuprofile="+subject.CPUProfileFile, "-test.trace="+subject.TraceFile,
		"-test.mutexprofile="+subject.MutexProfileFile, fmt.Sprint("-test.mutexprofilefraction=", subject.MutexProfileFraction),
		"-test.blockprofile="+subject.BlockProfileFile, fmt.Sprint("-test.blockprofilerate=", subject.BlockProfileRate))
}
