package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/fjbench/fjbench/harness/internal/machine"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/workloads/peers"
)

// TestMain lets the test binary act as the Go driver, and as a faulty one.
func TestMain(m *testing.M) {
	switch append(os.Args, "")[1] {
	case "serve":
		main()
	case "wrong":
		for requests := bufio.NewScanner(os.Stdin); requests.Scan(); {
			fmt.Println(int(time.Second), 54)
		}
	default:
		os.Setenv("GORACE", "atexit_sleep_ms=0") // or each driver takes a second to end
		m.Run()
	}
}

func runPeerbench(args ...string) (string, error) {
	var out strings.Builder
	cmd := newCommand()
	cmd.SetArgs(args)
	cmd.SetOut(&out)
	cmd.SetErr(io.Discard)
	err := cmd.Execute()
	return out.String(), err
}

func expectMatches(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("no match for %s in:\n%s", pattern, text)
		}
	}
}

func TestRunWithoutToolchainsAndRebuildItsReport(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("PATH", "")
	t.Setenv("PEERS_TOOLCHAINS", "")
	tables, err := runPeerbench("--cases", "MAX-500k", "--workers", "2", "--rounds", "2", "--out", "run.txt")
	if err != nil {
		t.Fatal(err)
	}
	expectMatches(t, tables, `Missing: rayon, jdk, tbb, read`, `max-500k\W+jdk\W+missing`, `max-500k\W+goroutines\W+\d`)

	again, err := runPeerbench("--from", "run.txt", "--plots", "charts")
	if err != nil || again != tables {
		t.Errorf("the report from the file differs (error %v):\n%s", err, again)
	}
	if _, err := os.Stat(filepath.Join("charts", "peers-maximum.png")); err != nil {
		t.Error(err)
	}
	if _, err := runPeerbench("--cases", "max-500k", "--out", "run.txt"); err == nil {
		t.Error("a result file was replaced")
	}
}

func TestWrongAnswerFailsTheRun(t *testing.T) {
	executable, err := os.Executable()
	host, hostErr := machine.Describe()
	if err != nil || hostErr != nil {
		t.Fatal(err, hostErr)
	}
	run := &benchmarkRun{options: &options{workerCount: 1, roundCount: 1}, drivers: map[string]peers.Driver{
		"": {Command: []string{executable, "serve"}}, "rayon": {Command: []string{executable, "wrong"}},
	}}
	_, err = run.measureCase(t.Context(), host, peers.Case{Name: "fibonacci-10", Group: peers.Forks, Task: "fibonacci", Size: 10})
	expectMatches(t, fmt.Sprint(err), `^fibonacci-10`, `rayon gave (the answer )?54`, `gave (the answer )?55`)
}

func newSample(implementationName string, workerCount int, seconds, queuedForks float64) model.Sample {
	return model.Sample{Cell: newCell("", implementationName, workerCount), IterationCount: 1, Seconds: seconds, Metrics: map[string]float64{model.QueuedForksUnit: queuedForks}}
}

func TestOnlySlowPeersAndPlainGoSkipLaterRounds(t *testing.T) {
	samples := []model.Sample{
		newSample("par", 2, 9, 0), newSample("eager", 2, 9, 0), newSample("rayon", 2, 1, 0), newSample("tbb", 2, 1.9, 0),
		newSample("jdk", 2, 2.1, 0), newSample("goroutines", 2, 3, 0), newSample("sequential", 1, 9, 0), newSample("vqsort", 1, 9, 0),
	}
	var names []string
	for _, sample := range samples {
		if !canChangeVerdict(peers.Case{}, sample.Cell, samples) {
			names = append(names, sample.Parameters.Get(implementationKey))
		}
	}
	expectMatches(t, fmt.Sprint(names), `^\[jdk goroutines sequential\]$`)
}

func writeResultFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "run.txt")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTablesGiveRatiosAndWinners(t *testing.T) {
	var file strings.Builder
	file.WriteString("# peers jdk: missing\n")
	for round := range 6 {
		drift := float64(1 + round)
		add := func(name string, group peers.Group, samples ...model.Sample) {
			for i := range samples {
				samples[i].Seconds *= drift
			}
			if err := writeSamples(&file, peers.Case{Name: name, Group: group}, samples); err != nil {
				t.Fatal(err)
			}
		}
		add("fibonacci-35", peers.Forks, newSample("forkjoin", 2, 1, 5), newSample("eager", 2, 2, 1000), newSample("rayon", 2, 4, 0), newSample("tbb", 2, 9, 0))
		add("sort-int32-1M", peers.Sorts, newSample("par", 2, 2, 0), newSample("vqsort", 1, 1, 0), newSample("rayon", 2, 3, 0))
		add("max-100M", peers.Maximum, newSample("par", 2, 1, 0), newSample("tbb", 2, 0.9+0.2*float64(round%2), 0), newSample("read", 2, 0.8, 0))
	}
	tables, err := runPeerbench("--from", writeResultFile(t, file.String()), "--format", "markdown")
	if err != nil {
		t.Fatal(err)
	}
	expectMatches(t, tables,
		`fibonacci-35.*3\.500 s.*rayon.*14\.00 s.* 4\.00.*fjbench wins.*0\.5% of forks queued; eager 7\.000 s`,
		`sort-int32-1M.*vqsort.* 0\.50.*vqsort wins`,
		`max-100M.*tbb.*tie.*80% of a bare read`,
		`Missing: jdk`, `did not finish`)
}

func TestBadInputIsRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	const line = "BenchmarkPeers/case=max-500k/by=par/workers=1-1 1 "
	for expected, args := range map[string][]string{
		"there are: fibonacci-35": {"--cases", "quicksort"},
		"there are: rayon":        {"--peers", "lace"},
		"--workers 0":             {"--workers", "0"},
		"--rounds 0":              {"--rounds", "0"},
		"holds no results":        {"--from", writeResultFile(t, "")},
		"positive time":           {"--from", writeResultFile(t, line+"NaN ns/op\n")},
		"use fjbench report":      {"--from", writeResultFile(t, "BenchmarkOther 1 5 ns/op\n")},
		"several runs":            {"--from", writeResultFile(t, strings.Repeat("# peers seed: 1\n"+line+"5 ns/op\n", 2))},
	} {
		_, err := runPeerbench(args...)
		expectMatches(t, fmt.Sprint(err), expected)
	}
	if left, _ := os.ReadDir("."); len(left) > 0 {
		t.Errorf("a refused run left %v", left)
	}
}
