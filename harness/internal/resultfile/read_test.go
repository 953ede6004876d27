package resultfile

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/fjbench/fjbench/harness/internal/model"
)

const goTestOutput = `goos: linux
goarch: amd64
pkg: example.com/cache
cpu: Example CPU
BenchmarkGet/size=100     	 1000	 80.0 ns/op	 16 B/op	 1 allocs/op
BenchmarkGet/size=100-4   	 4000	 25.0 ns/op	 16 B/op	 1 allocs/op
BenchmarkGet/size=100-4   	 4000	 20.0 ns/op	 16 B/op	 1 allocs/op
`

func parseText(t *testing.T, text string) *File {
	t.Helper()
	file, err := Read(strings.NewReader(text), "in")
	requireNoError(t, err)
	return file
}

func mapLines(change func(string) string) func(string) string {
	return func(text string) string {
		var b strings.Builder
		for line := range strings.Lines(text) {
			b.WriteString(change(line))
		}
		return b.String()
	}
}

func addPrefix(prefix string) func(string) string {
	return mapLines(func(line string) string { return prefix + line })
}

func encodeAsEvents(line string) string {
	event := func(output string) string {
		text, _ := json.Marshal(map[string]string{"Action": "output", "Output": output})
		return string(text) + "\n"
	}
	return event(line[:len(line)/2]) + event(line[len(line)/2:])
}

var savedForms = map[string]func(string) string{
	"CRLF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
	"CR":               func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
	"byte order mark":  func(s string) string { return "\ufeff" + s },
	"no final newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
	"UTF-16": func(s string) string {
		text, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
		return text
	},
	"go test -json":  mapLines(encodeAsEvents),
	"indented":       addPrefix("    "),
	"coloured":       addPrefix("\x1b[0;32m"),
	"GitHub Actions": addPrefix("2027-01-02T03:04:05.1234567Z "),
	"gh run view":    addPrefix("bench\tRun make bench\t2027-01-02T03:04:05.1234567Z "),
	"Jenkins":        addPrefix("[2027-01-02T03:04:05.123Z] "),
	"time of day":    addPrefix("03:04:05  "),
	"package log":    addPrefix("2027/01/02 03:04:05 "),
	"ts":             addPrefix("Jan 02 03:04:05 "),
	"GitLab":         addPrefix("2027-01-02T03:04:05.123456Z 01O "),
	"containerd":     addPrefix("2027-01-02T03:04:05.1+01:00 stdout F "),
	"kubectl":        addPrefix("[pod/bench-0-x/bench] "),
	"Compose":        addPrefix("bench-1  | "),
	"log lines": mapLines(func(line string) string {
		return line + "# log: BenchmarkX 1 2 ns/op\nwarning: disk is slow\nBenchmarking on\nBenchmark results:\n"
	}),
	"long log line": func(s string) string { return strings.Repeat("x", 70_000) + "\n" + s },
}

func TestEverySavedFormGivesTheSameResult(t *testing.T) {
	origin := Origin{GOOS: "linux", GOARCH: "amd64", CPU: "Example CPU"}
	getCell := func(workerCount int) model.Cell {
		return model.Cell{Package: "example.com/cache", Benchmark: "Get", Parameters: "size=100", WorkerCount: workerCount}
	}
	expected := []*Benchmark{
		{Origin: origin, Cell: getCell(1), Name: "Get/size=100", Stem: "Get/size=100", GOMAXPROCS: 1,
			Seconds: []float64{80e-9}, Metrics: map[string][]float64{"B/op": {16}, "allocs/op": {1}}},
		{Origin: origin, Cell: getCell(4), Name: "Get/size=100-4", Stem: "Get/size=100", GOMAXPROCS: 4, suffix: "-4",
			Seconds: []float64{25e-9, 20e-9}, Metrics: map[string][]float64{"B/op": {16, 16}, "allocs/op": {1, 1}}},
	}
	for name, save := range savedForms {
		t.Run(name, func(t *testing.T) {
			assertRuns(t, parseText(t, save(formatRun(t, newExampleRun()))), newExampleRun())
			file := parseText(t, save(goTestOutput))
			for _, b := range file.Benchmarks {
				b.Source = ""
			}
			if len(file.Problems) > 0 || !reflect.DeepEqual(file.Benchmarks, expected) {
				t.Errorf("got %+v, first %+v", file, file.Benchmarks[0])
			}
		})
	}
}

func TestBadLinesAreNamedAndLeftOut(t *testing.T) {
	for text, expected := range map[string]string{
		"BenchmarkPut-4 100 12 ns/o\n":                                  "cut",
		"BenchmarkPut-4 100 1\n":                                        "has no result",
		"BenchmarkPut-4\n":                                              "has no result",
		"BenchmarkPu":                                                   "has no result",
		"BenchmarkPut-4 100 12 ns/op 1\n":                               "cut",
		"BenchmarkPut-4 100 12 ns/op 16 B/o\n":                          "cut",
		"BenchmarkPut-4 100 12 ns/op 16 B/op 1 allo":                    "cut",
		"BenchmarkPut-4 100 12,5 ns/op\n":                               "damaged",
		"BenchmarkPut-4 100 12 ns/opBenchmarkPut-4 100 13 ns/op\n":      "fused",
		"BenchmarkPut-4 100 12 ns/op BenchmarkPut-4 100 13 ns/op\n":     "fused",
		"BenchmarkPut-4 100 12 ns/op 100 13 ns/op\n":                    "damaged",
		"BenchmarkPut-4 100 12 nBenchmarkPut-4 100 ns/op\n":             "fused",
		"BenchmarkPut-4BenchmarkGet-4 100 13 ns/op\n":                   "fused",
		"BenchmarkPut-4 100 NaN ns/op\n":                                "NaN ns/op",
		"BenchmarkPut-4 100 +Inf ns/op\n":                               "+Inf ns/op",
		"BenchmarkPut-4 100 -5 ns/op\n":                                 "-5 ns/op",
		"BenchmarkPut-4 100 0 ns/op\n":                                  "0 ns/op",
		"BenchmarkPut-4 0 5 ns/op\n":                                    "iteration count",
		"enchmarkPut-4 100 5 ns/op\n":                                   "does not start",
		"--- FAIL: BenchmarkPut\n":                                      "failed",
		"BenchmarkPut-4 --- FAIL: BenchmarkPut-4\n":                     "failed",
		"panic: index out of range\n":                                   "failed",
		`{"Action":"output","Output":"BenchmarkPut-4 10`:                "cut",
		"BenchmarkPut 1 5 ns/op" + strings.Repeat(" 1 u", 1<<14) + "\n": "64 KiB",
	} {
		file := parseText(t, goTestOutput+text)
		if len(file.Benchmarks) != 2 || len(file.Problems) != 1 || file.Problems[0].Line != 8 || !strings.Contains(file.Problems[0].Message, expected) {
			t.Errorf("%.70q: %d benchmarks and %v, expected %q on line 8", text, len(file.Benchmarks), file.Problems, expected)
		}
	}
}

func TestBenchmarkThatPrintsKeepsItsResult(t *testing.T) {
	file := parseText(t, "BenchmarkPut\nBenchmarkPut-4 \tconnecting\nconnected\n    100\t 12 ns/op\n")
	if len(file.Problems) > 0 || len(file.Benchmarks) != 1 || file.Benchmarks[0].Name != "Put-4" || file.Benchmarks[0].Seconds[0] != 12e-9 {
		t.Errorf("got %+v", file)
	}
}

func TestNoResultIsAnError(t *testing.T) {
	header, _, _ := strings.Cut(formatRun(t, newExampleRun()), directivePrefix+roundKey)
	for text, expected := range map[string]string{
		"":                                   "in: no result was found",
		"PASS\nok  \tcache\t0.1s\n":          "in: no result was found",
		"BenchmarkA\n--- FAIL: BenchmarkA\n": "failed or their lines are damaged, and no result was found\n  in:2: ",
		header:                               "before its first sample",
	} {
		_, err := Read(strings.NewReader(text), "in")
		assertError(t, err, expected)
	}
}

func TestNamesFillCells(t *testing.T) {
	names := map[string]model.Cell{
		"A":                       model.NewWorkloadCell("A", 0, "", "", 0, "", 1),
		"A-8":                     model.NewWorkloadCell("A", 0, "", "", 0, "", 8),
		"B/workers=4/mix=r90-16":  {Benchmark: "B", Parameters: "mix=r90", WorkerCount: 4},
		"C/size=1k/threshold=0-2": {Benchmark: "C", Parameters: "size=1k/threshold=0", WorkerCount: 2},
		"D/n-100":                 {Benchmark: "D", Parameters: "n-100", WorkerCount: 1},
		"D/n-100-4":               {Benchmark: "D", Parameters: "n-100", WorkerCount: 4},
		"E/workers=2":             {Benchmark: "E", Parameters: "procs=1", WorkerCount: 2},
		"E/workers=2-4":           {Benchmark: "E", Parameters: "procs=4", WorkerCount: 2},

		"F/size=9/input=i/strategy=s/threshold=3/topology=t-2": model.NewWorkloadCell("F", 9, "i", "s", 3, "t", 2),
	}
	var text strings.Builder
	for name := range names {
		fmt.Fprintf(&text, "Benchmark%s 1 5 ns/op\n", name)
	}
	benchmarks := parseText(t, text.String()).Benchmarks
	if len(benchmarks) != len(names) {
		t.Errorf("%d benchmarks", len(benchmarks))
	}
	for _, b := range benchmarks {
		if b.Cell != names[b.Name] {
			t.Errorf("%s: got %+v, expected %+v", b.Name, b.Cell, names[b.Name])
		}
	}
}

func TestCutRunIsIncompleteAndNeverMisread(t *testing.T) {
	run := newExampleRun()
	run.Batches = run.Batches[:2]
	whole, all := formatRun(t, run), slices.Concat(run.Batches[0].Samples, run.Batches[1].Samples)
	for cut := strings.Index(whole, "round: 2"); cut < len(whole)-1; cut++ {
		got := parseText(t, whole[:cut]).Runs[0]
		var samples []model.Sample
		for _, b := range got.Batches {
			samples = append(samples, b.Samples...)
		}
		if expected := strings.Count(whole[:cut], "peak-B\n") + strings.Count(whole[:cut], "parks/op\n"); got.Complete || !reflect.DeepEqual(samples, all[:expected]) {
			t.Fatalf("cut at %d: got %+v", cut, got)
		}
	}
}

func TestLostLineIsNoticed(t *testing.T) {
	lines := slices.Collect(strings.Lines(formatRun(t, newExampleRun())))
	i := slices.IndexFunc(lines, func(l string) bool { return strings.HasPrefix(l, "Benchmark") })
	file := parseText(t, strings.Join(slices.Delete(lines, i, i+1), ""))
	if len(file.Problems) != 1 || !strings.Contains(file.Problems[0].Message, "written with 2 samples, and has 1") {
		t.Errorf("got %v", file.Problems)
	}
}

func TestRunsInOneLogStayApart(t *testing.T) {
	a, b := newExampleRun(), newExampleRun()
	b.Machine.ID, b.Batches[0].Samples[0].Seconds = "other", 1
	textA, textB := formatRun(t, a), formatRun(t, b)
	assertRuns(t, parseText(t, textA+textB), a, b)

	var interleaved strings.Builder
	linesB := slices.Collect(strings.Lines(textB))
	for i, line := range slices.Collect(strings.Lines(textA)) {
		interleaved.WriteString("[pod/a/c] " + line + "[pod/b/c] " + linesB[i])
	}
	assertRuns(t, parseText(t, interleaved.String()), a, b)

	headerA, batchesA, _ := strings.Cut(textA, headerEnd)
	headerB, batchesB, _ := strings.Cut(textB, headerEnd)
	batchesA, _, _ = strings.Cut(batchesA, directivePrefix+completeKey)
	file := parseText(t, headerA+headerB+batchesA+batchesB)
	if len(file.Problems) != len(a.Batches) || !reflect.DeepEqual(file.Runs[1], b) {
		t.Errorf("with nothing to tell the lines apart: %v", file.Problems)
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range []string{goTestOutput, readText(f, "testdata/version1.txt")[:1900]} {
		f.Add(text)
		f.Add(mapLines(encodeAsEvents)(text))
		f.Add(savedForms["gh run view"](text))
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Read(strings.NewReader(text), "in")
		if err != nil {
			return
		}
		var times []float64
		for _, b := range file.Benchmarks {
			times = append(times, b.Seconds...)
		}
		for _, run := range file.Runs {
			for _, b := range run.Batches {
				for _, s := range b.Samples {
					times = append(times, s.Seconds)
				}
			}
		}
		if len(times) == 0 || !(slices.Min(times) > 0) || math.IsInf(slices.Max(times), 0) {
			t.Errorf("times: %v", times)
		}
	})
}
