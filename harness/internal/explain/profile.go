package explain

import (
	"bytes"
	"os"
	"path/filepath"
	"time"

	"github.com/google/pprof/profile"
	"golang.org/x/exp/trace"
)

const (
	// samplePeriod is the CPU time of one sample of runtime/pprof.
	samplePeriod = 10 * time.Millisecond
	// timedProfileFile holds the CPU samples of the timed iterations alone. The
	// stock profile also holds set-up and the runs that find the iteration count.
	timedProfileFile = "cpu-timed.pprof"
)

// writeTimedProfile saves the samples of usage in directory, each worth sampleTime.
func writeTimedProfile(directory string, usage *usage, sampleTime time.Duration) error {
	cpuTime := &profile.ValueType{Type: "cpu", Unit: "nanoseconds"}
	result := &profile.Profile{SampleType: []*profile.ValueType{cpuTime}, PeriodType: cpuTime, Period: int64(samplePeriod)}
	functions, locations := map[string]*profile.Function{}, map[trace.StackFrame]*profile.Location{}
	for stack, weights := range usage.samples {
		sample := &profile.Sample{Value: []int64{int64(weights.totalCount) * int64(sampleTime)}}
		for _, frame := range stack.frames {
			if functions[frame.Func] == nil {
				functions[frame.Func] = &profile.Function{ID: uint64(len(functions) + 1), Name: frame.Func, Filename: frame.File}
				result.Function = append(result.Function, functions[frame.Func])
			}
			if locations[frame] == nil {
				locations[frame] = &profile.Location{ID: uint64(len(locations) + 1), Line: []profile.Line{{Function: functions[frame.Func], Line: int64(frame.Line)}}}
				result.Location = append(result.Location, locations[frame])
			}
			sample.Location = append(sample.Location, locations[frame])
		}
		result.Sample = append(result.Sample, sample)
	}
	var file bytes.Buffer
	if err := result.Write(&file); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(directory, timedProfileFile), file.Bytes(), 0o666)
}
