package main

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

func init() {
	registerExperiment(experiment{"stock", "Other people's benchmarks against stock go test", 1, runStock})
}

// stockBenchmarks were chosen by name, before any was measured.
var stockBenchmarks = []struct {
	importPath, version string // version is empty in the standard library
	names               string // alternatives of a regular expression
	isSerial            bool   // one goroutine that allocates nothing, so the true speedup is 1
}{
	{"strings", "", "IndexHard1|CountTorture|IndexRuneLongString|MapNoChanges", true},
	{"math/rand/v2", "", "Float64|NormFloat64|ExpFloat64|IntN1000", true},
	{"sort", "", "SortInt1K|SortString1K|StableInt64K", false},
	{"encoding/json", "", "CodeEncoder|CodeDecoder|UnmarshalString|NumberIsValid", false},
	{"regexp", "", "Literal|NotLiteral|ReplaceAll|MatchParallelShared", false},
	{"sync", "", "Mutex|Pool|RWMutexWorkWrite100", false},
	{"github.com/disintegration/imaging", "v1.6.2", "Grayscale|Blur|Convolve3x3|Rotate90", false},
	{"github.com/klauspost/pgzip", "v1.2.6", "GzipL1|GunzipCopy", false},
	{"github.com/patrickmn/go-cache", "v2.1.0+incompatible", "CacheGetConcurrentNotExpiring|CacheSetNotExpiring", false},
}

// A stockResult is one benchmark at go test's own GOMAXPROCS.
type stockResult struct {
	name          string
	seconds       accuracyCheck
	speedup       float64
	relativeError float64 // against the nearest point between the two stock runs
}

func runStock(c *calibration, trialCount int) error {
	directory := filepath.Join(c.tempDirectory, "stock")
	if err := os.Mkdir(directory, 0o777); err != nil {
		return err
	}
	if _, err := c.runCommand(directory, "go", "mod", "init", "stock"); err != nil {
		return err
	}
	var results []stockResult
	var serialSpeedups []float64
	for _, set := range slices.Repeat(stockBenchmarks, trialCount) {
		if set.version != "" {
			if _, err := c.runCommand(directory, "go", "get", "-t", set.importPath+"@"+set.version); err != nil {
				return err
			}
		}
		setResults, err := c.measureStockPackage(directory, set.importPath, "^Benchmark("+set.names+")$")
		if err != nil {
			return err
		}
		for _, result := range setResults {
			fmt.Fprintf(c.log, "%s: %+.1f%%, speedup %.2f\n", result.name, 100*result.relativeError, result.speedup)
			if results = append(results, result); set.isSerial {
				serialSpeedups = append(serialSpeedups, result.speedup)
			}
		}
	}
	slices.SortFunc(results, func(a, b stockResult) int { return cmp.Compare(math.Abs(b.relativeError), math.Abs(a.relativeError)) })
	accurateCount := 0
	for _, result := range results {
		if result.seconds.isAccurate(0) {
			accurateCount++
		}
	}
	c.printHeader("benchmarks", "within 10% of `go test`", "serial ones", "their speedups: median (range)")
	c.printRow("%d | %d | %d | %s", len(results), accurateCount, len(serialSpeedups), formatRange(serialSpeedups))
	fmt.Fprintln(c.output)
	c.printHeader("the worst five", "ns/op", "`go test` before and after", "error")
	for _, result := range results[:5] {
		c.printRow("`%s` | %s | %+.1f%%", result.name, result.seconds.formatCells(1e9, 1), 100*result.relativeError)
	}
	return nil
}

// measureStockPackage runs go test, fjbench run and go test again.
func (c *calibration) measureStockPackage(directory, importPath, pattern string) (results []stockResult, err error) {
	fjbench, err := c.buildFjbench()
	if err != nil {
		return nil, err
	}
	samplesPath, workerCount := filepath.Join(directory, "samples.txt"), runtime.GOMAXPROCS(0)
	defer os.Remove(samplesPath)
	goTest := []string{"go", "test", "-vet=off", "-run=^$", "-bench", pattern, importPath}
	var outputs []commandResult
	for _, command := range [][]string{
		goTest, {fjbench, "run", importPath, "--bench", pattern, "--workers", fmt.Sprint(workerCount), "--out", samplesPath},
		goTest, {fjbench, "report", "--format", "csv", samplesPath},
	} {
		output, err := c.runCommand(directory, command[0], command[1:]...)
		if err != nil {
			return nil, err
		}
		outputs = append(outputs, output)
	}
	fmt.Fprintf(c.log, "%s: run took %.0f s\n", importPath, outputs[1].elapsed.Seconds())
	stockSeconds, err := parseBenchmarks(slices.Concat(outputs[0].stdout, outputs[2].stdout), "sec/op")
	if err != nil {
		return nil, err
	}
	rows, err := parseCSV(outputs[3].stdout)
	for _, row := range rows {
		if row.getNumber("workers") != float64(workerCount) {
			continue
		}
		name, seconds := strings.TrimPrefix(row["workload"], "Benchmark"), row.getNumber("seconds")
		expected := stockSeconds[fmt.Sprintf("%s-%d", name, workerCount)]
		if len(expected) == 0 {
			return nil, fmt.Errorf("go test printed no result for %s on %d CPUs", name, workerCount)
		}
		nearest := min(max(seconds, slices.Min(expected)), slices.Max(expected))
		results = append(results, stockResult{importPath + "." + name, accuracyCheck{[]float64{seconds}, expected}, row.getNumber("speedup"), seconds/nearest - 1})
	}
	return results, err
}
