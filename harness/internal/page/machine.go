package page

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	hardware "github.com/fjbench/fjbench/harness/internal/machine"
	"github.com/fjbench/fjbench/harness/internal/model"
)

type machine struct {
	Label  string
	Facts  []fact
	Repeat commands
}

type fact struct{ Name, Value string }

// commands repeat a run. Both are empty for another program's benchmarks.
type commands struct {
	Exact   string   // needs the result file
	Nearest []string // need nothing
}

func listFacts(m *analysis.Machine) []fact {
	h, hw := &m.Header, &m.Header.Machine
	var all []fact
	addFact := func(isKnown bool, name, format string, args ...any) {
		if isKnown {
			all = append(all, fact{name, fmt.Sprintf(format, args...)})
		}
	}
	var topologies, caches []string
	for _, t := range hw.Topologies {
		topologies = append(topologies, t.Name+" = "+hardware.FormatCPUs(t.CPUs))
	}
	for i, size := range []int64{hw.L1D, hw.L2, hw.L3} {
		if size > 0 {
			caches = append(caches, fmt.Sprintf("L%d %d KiB", i+1, size>>10))
		}
	}
	addFact(h.CPU != "", "CPU", "%s", h.CPU)
	addFact(hw.Model != "", "Model", "%s", hw.Model)
	addFact(hw.Threads > 0, "Sockets, cores, threads", "%d, %d, %d", hw.Sockets, hw.Cores, hw.Threads)
	addFact(len(caches) > 0, "Caches", "%s", strings.Join(caches, ", "))
	addFact(hw.Memory > 0, "Memory", "%.1f GiB", float64(hw.Memory)/(1<<30))
	addFact(len(topologies) > 0, "Topologies", "%s", strings.Join(topologies, ", "))
	addFact(h.GOOS != "", "System", "%s/%s", h.GOOS, h.GOARCH)
	addFact(hw.Virtual, "Virtual", "yes")
	addFact(h.Build.GoVersion != "", "Go", "%s", h.Build.GoVersion)
	addFact(h.Build.Commit != "", "Commit", "%s", h.Build.Commit)
	addFact(!h.Started.IsZero(), "Measured", "%s UTC", h.Started.UTC().Format(time.DateTime))
	addFact(m.IsGoTestOutput, "Source", "go test -bench")
	return all
}

func buildRepeatCommands(m *analysis.Machine) commands {
	if m.IsGoTestOutput {
		return commands{}
	}
	h := &m.Header
	// The page is for sharing, so it omits the directory.
	file := "FILE"
	if len(m.Files) > 0 && m.Files[0] != "standard input" {
		file = filepath.Base(m.Files[0])
	}
	common := fmt.Sprintf(" --rounds %d --seed %d", h.Rounds, h.Seed)
	c := commands{Exact: "fjbench run --like " + quoteShellWord(file)}
	if !m.HasWorkloads() {
		c.Exact = ""
	}
	if h.Baseline != "" {
		common += " --baseline " + quoteShellWord(h.Baseline)
	}
	if h.Cold {
		common += " --cold"
	}
	for _, flags := range formatMatrixFlags(h) {
		c.Nearest = append(c.Nearest, "fjbench run"+flags+common)
	}
	return c
}

// formatMatrixFlags gives the study's name, or else each workload's flags.
func formatMatrixFlags(h *model.RunHeader) []string {
	if h.Study != "" {
		return []string{" --study " + quoteShellWord(h.Study)}
	}
	// A reference is measured without being asked for.
	candidates := slices.DeleteFunc(slices.Clone(h.Matrix), func(c model.Cell) bool {
		return c.Package == "" && c.GetStrategy() == model.Sequential
	})
	var lines []string
	for _, cells := range model.GroupBy(candidates, func(c model.Cell) string { return cmp.Or(c.Package, c.Benchmark) }) {
		joinValues := func(separator string, getValue func(model.Cell) string) string {
			var values []string
			for _, group := range model.GroupBy(cells, getValue) {
				values = append(values, getValue(group[0]))
			}
			return strings.Join(values, separator)
		}
		getBenchmark := func(c model.Cell) string { return c.Benchmark }
		line := " " + quoteShellWord(cells[0].Package) + " --bench " + quoteShellWord("^Benchmark("+joinValues("|", getBenchmark)+")$")
		addFlag := func(name string, getValue func(model.Cell) string) {
			if getValue(cells[0]) != "" {
				line += " --" + name + " " + quoteShellWord(joinValues(",", getValue))
			}
		}
		if cells[0].Package == "" {
			line = ""
			addFlag("workloads", getBenchmark)
			for _, flag := range [][2]string{{"sizes", model.SizeKey}, {"inputs", model.InputKey}, {"strategies", model.StrategyKey}, {"thresholds", model.ThresholdKey}} {
				addFlag(flag[0], func(c model.Cell) string { return c.Parameters.Get(flag[1]) })
			}
		}
		addFlag("topologies", func(c model.Cell) string { return c.Topology })
		addFlag("workers", func(c model.Cell) string { return strconv.Itoa(c.WorkerCount) })
		lines = append(lines, line)
	}
	return lines
}

var plainWord = regexp.MustCompile(`^[\w.,:+=/-]+$`)

// quoteShellWord makes s one word of a POSIX shell's command.
func quoteShellWord(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
