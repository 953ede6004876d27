package explain

import (
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"golang.org/x/exp/trace"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/subject"
	"github.com/fjbench/fjbench/harness/internal/subject/gotest"
)

func TestUsageOfTestBinary(t *testing.T) {
	path := filepath.Join(t.TempDir(), "planted.exe")
	if output, err := exec.Command("go", "test", "-c", "-o", path, "./testdata/planted").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	binary, err := gotest.Open(gotest.Config{Path: path})
	if err != nil {
		t.Fatal(err)
	}
	recordBenchmark := func(name string) (*usage, subject.Measurement) {
		directory := t.TempDir()
		config := subject.ProcessConfig{Cell: model.Cell{Benchmark: name, WorkerCount: 2}, LoopTime: 100 * time.Millisecond}
		measurement, err := binary.RecordProfiles(t.Context(), config, directory)
		if err != nil {
			t.Fatal(err)
		}
		result, err := readUsage(t.Context(), filepath.Join(directory, subject.TraceFile), 2)
		if err != nil {
			t.Fatal(err)
		}
		return result, measurement
	}
	for _, expected := range []struct {
		benchmark string
		cause     analysis.Cause
		function  string
	}{{"Lock", analysis.CauseLock, "(*Store).Add"}, {"Blocked", analysis.CauseBlocked, "waitForDevice"}} {
		result, _ := recordBenchmark(expected.benchmark)
		if locations := rankLocations(result.workers[expected.cause]); len(locations) == 0 || locations[0].Function != expected.function {
			t.Errorf("%s: %s is at %v, expected %s", expected.benchmark, expected.cause, locations, expected.function)
		}
	}
	if result, _ := recordBenchmark("BackgroundSleep"); result.workers[analysis.CauseBlocked].computeTotal() > 0.1 {
		t.Errorf("a background goroutine's sleep counts as blocked: %v", result.workers)
	}
	// With the untimed code, the accounted time would be about four times as long.
	if result, measurement := recordBenchmark("UntimedSetup"); math.Abs(result.elapsed/measurement.Elapsed.Seconds()-1) > 0.4 {
		t.Errorf("the trace accounts for %.3f s, and the timer ran for %v", result.elapsed, measurement.Elapsed)
	}
}

func newStack(functions ...string) *callStack {
	var frames []trace.StackFrame
	for _, function := range functions {
		frames = append(frames, trace.StackFrame{Func: function, File: "/src/a.go", Line: 1})
	}
	return newCallStack(frames)
}

func TestSpinningWorkerIsIdle(t *testing.T) {
	a := newAccount()
	a.elapsed, a.runningSeconds = 1, 2
	a.samples[newStack("example.com/a.mergeHalves")] = sampleWeights{totalCount: 100, runningCount: 100, callerCount: 100}
	a.samples[newStack("runtime.nanotime", "github.com/fjbench/fjbench/forkjoin.(*Worker).searchForTask")] = sampleWeights{totalCount: 100, runningCount: 100}
	workers := a.computeUsage(2).workers
	if serial := workers[analysis.CauseSerial]; serial.computeTotal() != 1 || rankLocations(serial)[0].Function != "mergeHalves" || workers[computing].computeTotal() != 1 {
		t.Errorf("got %v, expected one worker computing and one idle beside mergeHalves", workers)
	}
}

func TestLosses(t *testing.T) {
	// busyCount workers compute, and the OS runs them for onCPUShare of that time.
	newObservation := func(speedup, seconds, busyCount, serialCount, onCPUShare float64) observation {
		a := newAccount()
		a.elapsed, a.runningSeconds, a.serialSeconds = 1, busyCount, serialCount
		sampleCount := int(100 * busyCount * onCPUShare)
		a.samples[newStack("example.com/a.compute")] = sampleWeights{totalCount: sampleCount, runningCount: sampleCount}
		return observation{speedup, seconds, a.computeUsage(int(busyCount + serialCount))}
	}
	reference := newObservation(1, 6, 1, 0, 1)
	for _, test := range []struct {
		name             string
		single, parallel observation
		expected         map[analysis.Cause]float64
	}{
		{"half of the time is serial", reference, newObservation(1.5, 4, 1.5, 0.5, 1), map[analysis.Cause]float64{analysis.CauseSerial: 0.5}},
		{"CPU time doubles", reference, newObservation(1, 6, 2, 0, 1), map[analysis.Cause]float64{analysis.CauseInflation: 1}},
		{"one worker is slow", newObservation(0.5, 12, 1, 0, 1), newObservation(1, 6, 2, 0, 1), map[analysis.Cause]float64{analysis.CauseOverhead: 1}},
		{"the profiled run scales", reference, newObservation(1, 3, 2, 0, 1), map[analysis.Cause]float64{analysis.CauseUnexplained: 1}},
		{"another process takes a CPU", reference, newObservation(1, 6, 2, 0, 0.5), map[analysis.Cause]float64{analysis.CauseUnexplained: 1}},
	} {
		losses := computeLosses(2, reference, test.single, test.parallel)
		if len(losses) != len(analysis.Causes) || slices.ContainsFunc(losses, func(loss analysis.Loss) bool { return math.Abs(loss.LostSpeedup-test.expected[loss.Cause]) > 1e-9 }) {
			t.Errorf("%s: got %v, expected %v", test.name, losses, test.expected)
		}
	}
}
