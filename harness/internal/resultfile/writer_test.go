package resultfile

import (
	"bytes"
	"errors"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/fjbench/fjbench/harness/internal/model"
)

var (
	baselineCell = model.NewWorkloadCell("selectmax", 500_000, "uniform", model.Sequential, 0, "all", 2)
	forkingCell  = model.NewWorkloadCell("selectmax", 500_000, "uniform", model.ForkJoin, 5000, "all", 2)
)

// newExampleRun is what testdata/version1.txt holds.
func newExampleRun() *Run {
	run := &Run{Complete: true, RunHeader: model.RunHeader{
		GOOS: "linux", GOARCH: "amd64", CPU: "Example CPU",
		Study: "table1", Seed: 7, Rounds: 6, Matrix: []model.Cell{baselineCell, forkingCell},
		Shard: model.Shard{Index: 1, Count: 1}, Started: time.Date(2027, 1, 2, 3, 4, 5, 6, time.UTC), Cold: true, CellTime: 30 * time.Millisecond,
		Build: model.Build{Binary: "0123abcd", Commit: "4567ef01", GoVersion: "go1.26.0", Race: true, GOGC: "100", GOMEMLIMIT: "1GiB"},
		Machine: model.MachineInfo{
			Name: "example-2t", ID: "89ab", Sockets: 1, Cores: 1, Threads: 2, L1D: 1 << 15, L2: 1 << 20, L3: 1 << 25, Memory: 1 << 32,
			Virtual: true, Topologies: []model.Topology{{Name: "all", CPUs: []int{0, 1}}}, Pinned: true, Quota: 1.5, Scaling: "powersave",
		},
	}}
	for round := 1; round <= run.Rounds; round++ {
		run.Batches = append(run.Batches, model.Batch{
			Round: round,
			Samples: []model.Sample{
				{Cell: baselineCell, Round: round, IterationCount: 60, Seconds: float64(430_000+round) / 1e9, Speedup: 1, Metrics: map[string]float64{"B/op": 0, "allocs/op": 0, "cpu-ns/op": 431_000, "peak-B": 9 << 20}},
				{
					Cell: forkingCell, Round: round, IterationCount: 120, Seconds: float64(231_207+round) / 1e9, Speedup: 1.87314,
					Metrics: map[string]float64{"B/op": 96, "allocs/op": 1.5, "cpu-ns/op": 455_000, "peak-B": 9 << 20, "queued-forks/op": 14.25, "steals/op": 2.5, "parks/op": 0.125},
				},
			},
			Disturbance: model.Disturbance{Wall: time.Second, Throttled: 1, Stolen: 2, OtherLoad: 3, CPUs: 2},
		})
	}
	return run
}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func assertError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got error %v, expected one with %q", err, words)
	}
}

func finishRun(t testing.TB, w *Writer, batches []model.Batch) {
	t.Helper()
	for _, b := range batches {
		requireNoError(t, w.Append(b))
	}
	requireNoError(t, w.Finish())
	requireNoError(t, w.Close())
}

func formatRun(t testing.TB, run *Run) string {
	t.Helper()
	var text strings.Builder
	w, err := NewWriter(&text, run.RunHeader)
	requireNoError(t, err)
	finishRun(t, w, run.Batches)
	return text.String()
}

func saveFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "run.txt")
	requireNoError(t, os.WriteFile(path, []byte(text), 0o666))
	return path
}

func readText(t testing.TB, path string) string {
	text, err := os.ReadFile(path)
	requireNoError(t, err)
	return string(text)
}

func assertRuns(t *testing.T, file *File, expected ...*Run) {
	t.Helper()
	if len(file.Problems) > 0 || len(file.Benchmarks) > 0 || !reflect.DeepEqual(file.Runs, expected) {
		t.Errorf("got %+v, first run\n%+v, expected\n%+v", file, file.Runs[0], expected[0])
	}
}

// The fixture is never written again: every later reader must open it whole.
func TestVersion1FileOpensWhole(t *testing.T) {
	file, err := ReadFile("testdata/version1.txt")
	requireNoError(t, err)
	assertRuns(t, file, newExampleRun())
}

func TestWhatIsWrittenIsRead(t *testing.T) {
	assertRuns(t, parseText(t, formatRun(t, newExampleRun())), newExampleRun())
}

func TestExcludedTimeSurvivesTheFile(t *testing.T) {
	run := newExampleRun()
	run.Batches[1].Excluded = model.ExcludedTime{OffCPUTime: 4, DiscardedTime: 5}
	file, err := ReadFile(saveFile(t, formatRun(t, run)))
	requireNoError(t, err)
	assertRuns(t, file, run)
}

func TestAnyNameSurvivesTheFile(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		name := rapid.OneOf(rapid.StringN(1, 20, -1), rapid.SampledFrom([]string{"a b/c=d-4", "myBenchmarkSort", "x=BenchmarkY", "ns/op", "Sort"}))
		run := newExampleRun()
		cell := forkingCell
		cell.Benchmark, cell.Parameters, cell.Topology = name.Draw(r, "workload"), model.Parameters(name.Draw(r, "parameters")), name.Draw(r, "topology")
		run.Matrix, run.Batches = []model.Cell{cell}, []model.Batch{{Round: 1, Samples: []model.Sample{{Cell: cell, Round: 1, IterationCount: 1, Seconds: 1}}}}
		file, err := Read(strings.NewReader(formatRun(t, run)), "in")
		if err != nil || !reflect.DeepEqual(file.Runs, []*Run{run}) {
			r.Fatalf("got %+v, %v", file, err)
		}
	})
}

func TestSamplesAreWrittenInMatrixOrder(t *testing.T) {
	run := newExampleRun()
	samples := run.Batches[0].Samples
	samples[0], samples[1] = samples[1], samples[0]
	if formatRun(t, run) != formatRun(t, newExampleRun()) {
		t.Error("the order of measuring shows in the file")
	}
}

func TestImpossibleSampleIsNotWritten(t *testing.T) {
	for _, seconds := range []float64{0, -1, math.NaN(), math.Inf(1)} {
		var text bytes.Buffer
		w, err := NewWriter(&text, newExampleRun().RunHeader)
		requireNoError(t, err)
		header := text.Len()
		assertError(t, w.Append(model.Batch{Samples: []model.Sample{{Cell: forkingCell, IterationCount: 1, Seconds: seconds}}}), "not a measurement")
		if text.Len() != header {
			t.Errorf("%v s: part of the batch was written", seconds)
		}
	}
}

func TestExistingFileIsNeverReplaced(t *testing.T) {
	path := saveFile(t, "existing data")
	if _, err := Create(path, newExampleRun().RunHeader); !errors.Is(err, fs.ErrExist) {
		t.Errorf("Create: %v", err)
	}
	_, _, err := Resume(path)
	assertError(t, err, "nothing to resume")
	if got := readText(t, path); got != "existing data" {
		t.Errorf("the file now holds %q", got)
	}
}

func TestSecondWriterIsRefusedButAReaderIsNot(t *testing.T) {
	path, run := filepath.Join(t.TempDir(), "run.txt"), newExampleRun()
	w, err := Create(path, run.RunHeader)
	requireNoError(t, err)
	requireNoError(t, w.Append(run.Batches[0]))
	_, _, err = Resume(path)
	assertError(t, err, "another run is writing")
	if got, err := ReadRun(path); err != nil || len(got.Batches) != 1 || got.Complete {
		t.Errorf("while it is written: %+v, %v", got, err)
	}
	requireNoError(t, w.Close())
	w, _, err = Resume(path)
	requireNoError(t, err)
	requireNoError(t, w.Close())
}

// A kill or a full disk can end the file at any byte.
func TestResumeAfterACutLosesAndDoublesNothing(t *testing.T) {
	run := newExampleRun()
	run.Batches = run.Batches[:2]
	whole := formatRun(t, run)
	path := saveFile(t, "")
	for cut := strings.Index(whole, headerEnd) + len(headerEnd); cut < len(whole); cut++ {
		if nearLineEnd := strings.Contains(whole[cut-1:cut+1], "\n"); !nearLineEnd && cut%23 != 0 {
			continue
		}
		requireNoError(t, os.WriteFile(path, []byte(whole[:cut]), 0o666))
		w, got, err := Resume(path)
		requireNoError(t, err)
		if readText(t, path) != whole[:cut] {
			t.Fatalf("cut at %d: Resume changed the file before a write", cut)
		}
		if expected := strings.Count(whole[:cut], "\"cpus\":2}\n"); len(got.Batches) != expected || got.Complete {
			t.Fatalf("cut at %d: %d batches, expected %d; complete: %v", cut, len(got.Batches), expected, got.Complete)
		}
		finishRun(t, w, run.Batches[len(got.Batches):])
		if readText(t, path) != whole {
			t.Fatalf("cut at %d: resumed to\n%s", cut, readText(t, path))
		}
	}
}

type fullDisk struct{ file *os.File }

func (d fullDisk) Write(p []byte) (int, error) {
	n, _ := d.file.Write(p[:len(p)/2])
	return n, errors.New("no space left")
}

func TestFailedWriteLeavesWholeBatchesAndAReason(t *testing.T) {
	path, run := filepath.Join(t.TempDir(), "run.txt"), newExampleRun()
	w, err := Create(path, run.RunHeader)
	requireNoError(t, err)
	requireNoError(t, w.Append(run.Batches[0]))
	before := readText(t, path)
	w.output = fullDisk{w.file}
	assertError(t, w.Append(run.Batches[1]), "no space left")
	if readText(t, path) != before {
		t.Error("half a batch stayed in the file")
	}
	w.output = w.file
	requireNoError(t, w.Fail("two\nlines"))
	requireNoError(t, w.Close())
	if got, err := ReadRun(path); err != nil || got.Failure != "two\nlines" {
		t.Errorf("got %+v, %v", got, err)
	}
	w, _, err = Resume(path)
	requireNoError(t, err)
	finishRun(t, w, run.Batches[1:])
	if readText(t, path) != formatRun(t, run) {
		t.Errorf("resumed to\n%s", readText(t, path))
	}
}

func TestNewerFormatIsRefusedByName(t *testing.T) {
	path := saveFile(t, strings.Replace(formatRun(t, newExampleRun()), "format: 1", "format: 3", 1))
	_, err := ReadFile(path)
	assertError(t, err, "run.txt:5: the file has fjbench format 3")
	_, _, err = Resume(path)
	assertError(t, err, "fjbench format 3")
}

// benchstat exits 0 whatever it meets, so its output is what counts.
func TestBenchstatComparesTwoRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("builds benchstat")
	}
	later := newExampleRun()
	later.Seed, later.Started, later.Build.Commit = 8, later.Started.Add(time.Hour), "other"
	for _, b := range later.Batches {
		b.Samples[1].Seconds *= 2
	}
	out, err := exec.Command("go", "tool", "benchstat", saveFile(t, formatRun(t, newExampleRun())), saveFile(t, formatRun(t, later))).CombinedOutput()
	requireNoError(t, err)
	text := string(out)
	if !strings.Contains(text, "+100.00% (p=0.002 n=6)") || strings.Count(text, "goos:") != 1 {
		t.Errorf("no comparison in\n%s", text)
	}
	for _, warning := range []string{"need >", "differs", "run.txt:", "∞"} {
		if strings.Contains(text, warning) {
			t.Errorf("%q in\n%s", warning, text)
		}
	}
}
