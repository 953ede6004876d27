package main

import (
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/perf/benchfmt"

	"github.com/fjbench/fjbench/harness/internal/machine"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/workloads/peers"
)

// What may differ between comparable runs stands in comments, which benchstat skips.
const (
	factPrefix     = "# peers "
	completeMark   = factPrefix + "complete: yes"
	missingVersion = "missing"
)

func writeHeader(w io.Writer, host *machine.Machine, seed uint64, versions map[string]string) error {
	facts := maps.Clone(versions)
	facts["go"], facts["seed"] = runtime.Version(), strconv.FormatUint(seed, 10)
	facts["machine"] = fmt.Sprintf("%s, %d CPUs", host.CPU, host.Threads)
	facts["started"] = time.Now().UTC().Format(time.RFC3339)
	if host.Quota > 0 {
		facts["machine"] += fmt.Sprintf(" under a quota of %g", host.Quota)
	}
	text := fmt.Sprintf("goos: %s\ngoarch: %s\npkg: fjbench/peers\ncpu: %s\n", runtime.GOOS, runtime.GOARCH, host.CPU)
	for _, key := range slices.Sorted(maps.Keys(facts)) {
		text += factPrefix + key + ": " + facts[key] + "\n"
	}
	_, err := io.WriteString(w, text)
	return err
}

// writeSamples writes a whole case at once, so that a run that is stopped leaves whole cases.
func writeSamples(w io.Writer, c peers.Case, samples []model.Sample) error {
	var text strings.Builder
	for _, s := range samples {
		fmt.Fprintf(&text, "BenchmarkPeers/case=%s/by=%s/workers=%d-%[3]d %d %.1f ns/op", c.Name, s.Parameters.Get(implementationKey), s.WorkerCount, s.IterationCount, s.Seconds*1e9)
		if queuedForks := s.Metrics[model.QueuedForksUnit]; c.Group == peers.Forks && queuedForks > 0 {
			fmt.Fprintf(&text, " %.1f %s", queuedForks, model.QueuedForksUnit)
		}
		text.WriteByte('\n')
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// results are what a file holds. The values of a cell are in order of rounds.
type results struct {
	facts                map[string]string
	seconds, queuedForks map[model.Cell][]float64
	workerCounts         []int // ascending
}

var (
	factPattern = regexp.MustCompile(`(?m)^` + factPrefix + `(\w+): (.*?)\r?$`)
	namePattern = regexp.MustCompile(`^Peers/case=([^/]+)/by=([^/]+)/workers=([1-9]\d{0,5})-\d+$`)
)

func readResults(path string) (*results, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text := string(data)
	r := &results{facts: map[string]string{}, seconds: map[model.Cell][]float64{}, queuedForks: map[model.Cell][]float64{}}
	for _, fact := range factPattern.FindAllStringSubmatch(text, -1) {
		if _, isRepeated := r.facts[fact[1]]; isRepeated {
			return nil, fmt.Errorf("%s holds several runs, but ratios hold only within one; give each a file of its own", path)
		}
		r.facts[fact[1]] = fact[2]
	}

	cases := peers.ListCases()
	isKnown := func(caseName, implementationName string) bool {
		_, found := findImplementation(implementationName)
		return found && slices.ContainsFunc(cases, func(c peers.Case) bool { return c.Name == caseName })
	}
	lines := benchfmt.NewReader(strings.NewReader(text), path)
	for lines.Scan() {
		switch line := lines.Result().(type) {
		case *benchfmt.SyntaxError:
			return nil, line
		case *benchfmt.Result:
			_, number := line.Pos()
			name := namePattern.FindStringSubmatch(line.Name.String())
			if name == nil || !isKnown(name[1], name[2]) {
				return nil, fmt.Errorf("%s:%d: %q is no case and implementation of peerbench; for other benchmarks use fjbench report", path, number, line.Name)
			}
			seconds, _ := line.Value("sec/op")
			if !(seconds > 0) || math.IsInf(seconds, 0) {
				return nil, fmt.Errorf("%s:%d: a result needs a positive time in ns/op", path, number)
			}
			workerCount, _ := strconv.Atoi(name[3]) // the pattern admits only numbers
			cell := newCell(name[1], name[2], workerCount)
			queued, _ := line.Value(model.QueuedForksUnit)
			r.seconds[cell], r.queuedForks[cell] = append(r.seconds[cell], seconds), append(r.queuedForks[cell], queued)
			r.workerCounts = append(r.workerCounts, workerCount)
		}
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	if len(r.seconds) == 0 {
		return nil, fmt.Errorf("%s holds no results; give a file that peerbench wrote", path)
	}
	slices.Sort(r.workerCounts)
	r.workerCounts = slices.Compact(r.workerCounts)
	return r, nil
}
