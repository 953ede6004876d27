package gotest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/subject"
)

const fixtureDirectory = "testdata/fixture"

var fixturePath string

func TestMain(m *testing.M) {
	directory, err := os.MkdirTemp("", "fixture")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(directory)
	fixturePath = filepath.Join(directory, "fixture.exe")
	if output, err := exec.Command("go", "test", "-C", fixtureDirectory, "-c", "-vet=off", "-o", fixturePath).CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v: %s", err, output))
	}
	m.Run()
}

func openFixture(t *testing.T, config Config) *Subject {
	t.Helper()
	config.Path, config.Directory = fixturePath, fixtureDirectory
	fixture, err := Open(config)
	if err != nil {
		t.Fatal(err)
	}
	return fixture
}

func listNames(t *testing.T, fixture *Subject) (names []string) {
	t.Helper()
	benchmarks, err := fixture.ListBenchmarks(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, info := range benchmarks {
		names = append(names, NewCell(info, "", 1).GetName())
	}
	return names
}

func newTestCell(name string, workerCount int) model.Cell {
	benchmark, parameters, _ := strings.Cut(name, "/")
	return model.Cell{Benchmark: benchmark, Parameters: model.Parameters(parameters), WorkerCount: workerCount}
}

func measureOnce(ctx context.Context, fixture *Subject, config subject.ProcessConfig, cell model.Cell) (subject.Measurement, error) {
	config.Cell = cell
	session, err := fixture.StartSession(ctx, config)
	if err != nil {
		return subject.Measurement{}, err
	}
	defer session.Close()
	return session.Measure()
}

func runInBothModes(t *testing.T, test func(*testing.T, subject.ProcessConfig)) {
	t.Run("stepped", func(t *testing.T) { test(t, subject.ProcessConfig{Round: 1, IterationCount: 20}) })
	t.Run("whole", func(t *testing.T) { test(t, subject.ProcessConfig{Round: 1, LoopTime: 20 * time.Millisecond}) })
}

// openEventLog returns a function that counts the fixture's logged events of one kind.
func openEventLog(t *testing.T) (countEvents func(event string) int) {
	path := filepath.Join(t.TempDir(), "log")
	t.Setenv("FIXTURE_LOG", path)
	return func(event string) int {
		text, _ := os.ReadFile(path)
		return strings.Count(string(text), event+"\n")
	}
}

func expectError(t *testing.T, err error, expectedText string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), expectedText) {
		t.Errorf("error = %v, expected one with %q", err, expectedText)
	}
}

func TestEachNameSelectsOneBenchmark(t *testing.T) {
	fixture := openFixture(t, Config{Pattern: "^Benchmark$|Names|Duplicate|Prints|External"})
	timeByName := map[string]int{"": 100, "NamesLonger": 101, "Duplicate": 102, "Prints": 103, "External": 105}
	for index, name := range []string{"a", "a#01", "a/b", "ab", "a-2", "a_b", "(x|y)*[", `$^\.`, "#00", "x/", "size=5", `é\x00`} {
		timeByName["Names/"+name] = index + 1
	}
	names := listNames(t, fixture)
	if len(names) != len(timeByName) {
		t.Errorf("listed %q, expected %d names", names, len(timeByName))
	}
	if skipped := fixture.ListSkipped(); len(skipped) != 1 || !strings.Contains(skipped[0].Name, "BenchmarkDuplicate") {
		t.Errorf("skipped %v, expected the second BenchmarkDuplicate", skipped)
	}
	runInBothModes(t, func(t *testing.T, config subject.ProcessConfig) {
		for _, name := range names {
			measurement, err := measureOnce(t.Context(), fixture, config, newTestCell(name, 2))
			if expected := time.Duration(timeByName[name] * measurement.IterationCount); err != nil || measurement.Elapsed != expected {
				t.Errorf("%q: %+v, %v; expected %d ns/op", name, measurement, err, timeByName[name])
			}
		}
	})
}

func TestRunFlagsExcludeSiblingsWithLongerNames(t *testing.T) {
	flags := formatRunFlags(subject.ProcessConfig{Cell: newTestCell("Names/a", 1), IterationCount: 1}, 1)
	output, err := exec.Command(fixturePath, append(flags, "-test.run=^$")...).Output()
	if err != nil || strings.Count(string(output), "BenchmarkNames") != 1 {
		t.Errorf("%v: expected one benchmark in:\n%s", err, output)
	}
}

func TestPatternSelectsByLevel(t *testing.T) {
	for pattern, expected := range map[string][]string{
		"Names/size=":       {"Names/size=5"},
		"Names/^a$":         {"Names/a", "Names/a/b"},
		"Bad/good|External": {"Bad/good", "External"},
		"Absent":            nil,
	} {
		if names := listNames(t, openFixture(t, Config{Pattern: pattern})); !slices.Equal(names, expected) {
			t.Errorf("%q selects %q, expected %q", pattern, names, expected)
		}
	}
	_, err := openFixture(t, Config{Pattern: "a("}).ListBenchmarks(t.Context())
	expectError(t, err, "invalid regexp")
}

func TestEveryUnitIsReported(t *testing.T) {
	fixture := openFixture(t, Config{})
	runInBothModes(t, func(t *testing.T, config subject.ProcessConfig) {
		measurement, err := measureOnce(t.Context(), fixture, config, newTestCell("Metrics", 3))
		metrics := measurement.Metrics
		if err != nil || len(metrics) != 5 || metrics["procs"] != 3 || metrics["input-B"] < 3 || metrics["B/op"] < 1<<20 || metrics["allocs/op"] < 1 {
			t.Fatalf("%+v, %v", measurement, err)
		}
		if ratio := metrics["MB/s"] * 1e6 * measurement.Elapsed.Seconds() / float64(measurement.IterationCount<<20); ratio < 0.99 || ratio > 1.01 {
			t.Errorf("MB/s and Elapsed disagree: %+v", measurement)
		}
		if _, err := measureOnce(t.Context(), fixture, config, newTestCell("Parallel", 2)); err != nil {
			t.Error(err)
		}
	})
}

func TestListingNamesFailuresAndContinues(t *testing.T) {
	fixture := openFixture(t, Config{Pattern: "Prints|Bad|External", Timeout: 2 * time.Second})
	expected := []string{"Prints", "Bad/fails", "Bad/panics", "Bad/hangs", "Bad/good", "External"}
	if names := listNames(t, fixture); !slices.Equal(names, expected) {
		t.Fatalf("listed %q, expected %q", names, expected)
	}
	for name, expectedText := range map[string]string{
		"Bad/fails": "wrong checksum", "Bad/panics": "panic: nil index", "Bad/skips": "needs a GPU",
		"Bad/hangs": "within 2s; raise --timeout if it is only slow\n    waiting for a lock",
	} {
		_, err := fixture.StartSession(t.Context(), subject.ProcessConfig{Cell: newTestCell(name, 1), LoopTime: time.Second})
		expectError(t, err, expectedText)
	}
	if skipped := fixture.ListSkipped(); len(skipped) != 1 || skipped[0].Name != "BenchmarkBad/skips" {
		t.Errorf("skipped %v, expected BenchmarkBad/skips", skipped)
	}
}

func TestTestMainThatRunsNothingIsReported(t *testing.T) {
	t.Setenv("FIXTURE_MAIN", "fail")
	_, err := openFixture(t, Config{}).ListBenchmarks(t.Context())
	expectError(t, err, "no database")

	t.Setenv("FIXTURE_MAIN", "skip")
	fixture := openFixture(t, Config{})
	if names := listNames(t, fixture); names != nil || len(fixture.ListSkipped()) != 1 {
		t.Fatalf("listed %q and skipped %v", names, fixture.ListSkipped())
	}
	expectError(t, fixture.ListSkipped()[0], "no database")
}

func TestFailuresDuringMeasurementHaveTheirOutput(t *testing.T) {
	fixture := openFixture(t, Config{})
	runInBothModes(t, func(t *testing.T, config subject.ProcessConfig) {
		for _, test := range []struct {
			name, expectedText string
			isSkip             bool
		}{
			{"Late/fails", "wrong checksum", false},
			{"Late/panics", "panic: nil index", false},
			{"Late/absent", "printed no result with GOMAXPROCS=1", false},
			{"Late/skips", "BenchmarkLate/skips was skipped", true},
			{"Late/untimed", "no ns/op", true},
			{"NeedsTwo", "needs two CPUs", true},
		} {
			_, err := measureOnce(t.Context(), fixture, config, newTestCell(test.name, 1))
			expectError(t, err, test.expectedText)
			if _, isSkip := errors.AsType[*SkipError](err); isSkip != test.isSkip {
				t.Errorf("%s: isSkip = %v for %v", test.name, isSkip, err)
			}
		}
	})
}

func TestTimeoutKeepsCause(t *testing.T) {
	runInBothModes(t, func(t *testing.T, config subject.ProcessConfig) {
		countEvents, cause := openEventLog(t), errors.New("timeout")
		ctx, cancel := context.WithCancelCause(t.Context())
		go func() {
			for countEvents("hanging") == 0 && ctx.Err() == nil {
				time.Sleep(time.Millisecond)
			}
			cancel(cause)
		}()
		if _, err := measureOnce(ctx, openFixture(t, Config{}), config, newTestCell("Late/hangs", 1)); !errors.Is(err, cause) {
			t.Errorf("error = %v, expected %v", err, cause)
		}
	})
}

func TestRequireWorkerCountRejectsChangedGOMAXPROCS(t *testing.T) {
	config := subject.ProcessConfig{Cell: newTestCell("Late/procs", 2), LoopTime: time.Millisecond}
	if _, err := openFixture(t, Config{}).RunBenchmark(t.Context(), config); err != nil {
		t.Error(err)
	}
	_, err := openFixture(t, Config{RequireWorkerCount: true}).RunBenchmark(t.Context(), config)
	expectError(t, err, "sets GOMAXPROCS to 5")
}

func TestRunBenchmarkPassesFlags(t *testing.T) {
	path := filepath.Join(t.TempDir(), "profile")
	config := subject.ProcessConfig{Cell: newTestCell("Metrics", 1), IterationCount: 7}
	measurement, err := openFixture(t, Config{}).RunBenchmark(t.Context(), config, "-test.memprofile="+path)
	if info, statErr := os.Stat(path); err != nil || statErr != nil || info.Size() == 0 || measurement.IterationCount != 7 {
		t.Errorf("%+v, %v, %v", measurement, err, statErr)
	}
}

func TestSteppedProcessRunsOnlyDuringMeasureAndExitsNormally(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("stepping needs a packet pipe")
	}
	for _, test := range []struct{ callCount, expectedProcessCount int }{{1, 1}, {4, 1}, {6, 2}} {
		countEvents := openEventLog(t)
		config := subject.ProcessConfig{Cell: newTestCell("Logged/loop", 2), IterationCount: 1000, MeasurementCount: 4}
		session, err := openFixture(t, Config{}).StartSession(t.Context(), config)
		if err != nil {
			t.Fatal(err)
		}
		for index := range test.callCount {
			if measurement, err := session.Measure(); err != nil || measurement.IterationCount != 1000 {
				t.Fatalf("%+v, %v", measurement, err)
			}
			time.Sleep(10 * time.Millisecond) // an unblocked process would start its next run
			warmUpCount := 1 + index/config.MeasurementCount
			if runCount := countEvents("run"); runCount != warmUpCount+index+1 {
				t.Errorf("%d runs after %d measurements and %d warm-ups", runCount, index+1, warmUpCount)
			}
		}
		session.Suspend()
		session.Close()
		for _, event := range []string{"parent teardown", "main teardown"} {
			if count := countEvents(event); count != test.expectedProcessCount {
				t.Errorf("%d measurements: %s ran %d times, expected %d", test.callCount, event, count, test.expectedProcessCount)
			}
		}
	}
}
