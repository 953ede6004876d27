package chart

import (
	"bytes"
	"encoding/xml"
	"flag"
	"fmt"
	"image/png"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/model"
)

var gallery = flag.String("gallery", "", "save the tests' charts in this `directory`, to look at")

func newMachine(threads int) *analysis.Machine {
	m := &analysis.Machine{Label: fmt.Sprintf("example-%dt", threads)}
	m.Header.Machine = model.MachineInfo{Threads: threads, Pinned: true, Topologies: []model.Topology{{Name: "smt", CPUs: []int{0, 1}}}}
	return m
}

// newModelResult makes up a result that has too little parallelism at high thresholds,
// and too much overhead at low ones.
func newModelResult(m *analysis.Machine, c model.Cell) result {
	r := &analysis.Result{Cell: c, Machine: m, Baseline: analysis.Paired}
	overhead := float64(len(c.GetStrategy())-7) * 40 / float64(c.GetThreshold())
	s := min(math.Pow(getIdealSpeedup(r), 0.9), float64(c.GetSize())/float64(c.GetThreshold())) / (1 + math.Abs(overhead))
	r.Speedup = analysis.Estimate{Value: s, Lo: 0.95 * s, Hi: 1.05 * s}
	r.Seconds = analysis.Estimate{Value: 4e-4 / s, Lo: 3.8e-4 / s, Hi: 4.2e-4 / s}
	return r
}

var mainCell = model.NewWorkloadCell("selectmax", 500_000, "uniform", model.ForkJoin, 5000, "all", 1)

// newVariedResult returns mainCell with a change.
func newVariedResult(m *analysis.Machine, change func(*model.Cell)) result {
	c := mainCell
	c.WorkerCount = m.Header.Machine.Threads
	change(&c)
	return newModelResult(m, c)
}

func newSweep(m *analysis.Machine) []result {
	results := []result{newVariedResult(m, func(c *model.Cell) { c.Parameters = c.Parameters.Set(model.StrategyKey, model.Sequential) })}
	for _, strategy := range []string{model.ForkJoin, model.Eager, model.SharedQueue, model.Goroutines} {
		for workers := 1; workers <= m.Header.Machine.Threads; workers *= 2 {
			for threshold := 500_000; threshold >= 50; threshold /= 10 {
				results = append(results, newVariedResult(m, func(c *model.Cell) {
					c.Parameters = c.Parameters.Set(model.StrategyKey, strategy)
					c.WorkerCount = workers
					c.Parameters = c.Parameters.SetInt(model.ThresholdKey, threshold)
				}))
			}
		}
	}
	return results
}

func newFullSweep() []result {
	m := newMachine(128)
	return append(newSweep(m),
		newVariedResult(m, func(c *model.Cell) { c.Parameters = c.Parameters.SetInt(model.SizeKey, 5000) }),
		newVariedResult(m, func(c *model.Cell) { c.Parameters = c.Parameters.SetInt(model.SizeKey, 50_000_000) }),
		newVariedResult(m, func(c *model.Cell) { c.Parameters = c.Parameters.Set(model.InputKey, "sorted") }),
		newVariedResult(m, func(c *model.Cell) { c.WorkerCount = 1024 }),
		newVariedResult(m, func(c *model.Cell) { c.Topology, c.WorkerCount = "smt", 2 }))
}

func removeSpeedups(results []result) []result {
	for _, r := range results {
		r.Baseline, r.Speedup = analysis.NoBaseline, analysis.Estimate{Value: math.NaN(), Lo: math.NaN(), Hi: math.NaN()}
	}
	return results
}

func newGoTestResults(workers []int, names ...string) []result {
	m := &analysis.Machine{Label: "other", IsGoTestOutput: true}
	var results []result
	for i, name := range names {
		for _, n := range workers {
			s := math.Pow(float64(n), 1/float64(i+1))
			results = append(results, &analysis.Result{
				Cell: model.Cell{Benchmark: name, WorkerCount: n}, Machine: m, Baseline: analysis.OneCPU, BaselineName: "the same benchmark on one CPU",
				Speedup: analysis.Estimate{Value: s, Lo: math.NaN(), Hi: math.NaN()},
				Seconds: analysis.Estimate{Value: 1e-8 * float64(i+1) / s, Lo: math.NaN(), Hi: math.NaN()},
			})
		}
	}
	return results
}

func listTestCharts(results []result) []Chart {
	charts, _ := ListCharts(&analysis.Report{Results: results})
	return charts
}

// extractSVGText returns the texts of a chart, and fails unless its SVG is well formed.
func extractSVGText(t *testing.T, c Chart) string {
	t.Helper()
	svg, err := c.SVG()
	if err != nil {
		t.Fatal(err)
	}
	var texts []string
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if err == io.EOF {
			break
		} else if err != nil {
			t.Fatalf("%s: %v", c.Name, err)
		}
		if text, ok := token.(xml.CharData); ok {
			texts = append(texts, strings.Fields(string(text))...)
		}
	}
	if bytes.Contains(svg, []byte("NaN")) || bytes.Contains(svg, []byte("Inf")) {
		t.Errorf("%s has a coordinate that is not a number", c.Name)
	}
	return strings.Join(texts, " ")
}

func TestChartsOfEachKindOfReport(t *testing.T) {
	const twoCPUs = "selectmax-threshold-example-2t selectmax-workers-example-2t selectmax-threshold-and-workers-example-2t"
	for _, tc := range []struct {
		name     string
		results  []result
		expected string
	}{
		{"nothing", nil, ""},
		{"one cell", []result{newModelResult(newMachine(1), mainCell)}, "selectmax-cell-example-1t"},
		{"one CPU", newSweep(newMachine(1)), "selectmax-threshold-example-1t"},
		{"two CPUs", newSweep(newMachine(2)), twoCPUs},
		{"every dimension", newFullSweep(), strings.ReplaceAll(twoCPUs, "2t", "128t") +
			" selectmax-size-example-128t selectmax-input-example-128t selectmax-topology-example-128t"},
		{"no baseline", removeSpeedups(newSweep(newMachine(4))[1:]), "selectmax-threshold-example-4t selectmax-workers-example-4t"},
		{"machines", slices.Concat(newSweep(newMachine(2)), newSweep(newMachine(32))),
			"selectmax-machines-best selectmax-machines-threshold selectmax-machines-workers " +
				twoCPUs + " " + strings.ReplaceAll(twoCPUs, "2t", "32t")},
		{"swept benchmarks", newGoTestResults([]int{1, 2, 4}, "Get/a/x", "Get/b/x", "Get/c/x", "Get/a/y"), "get-x-workers-other get-y-workers-other"},
		{"benchmarks at two pool sizes", newGoTestResults([]int{1, 12}, "Get", "Put"), "benchmarks-benchmark-other"},
		{"timed benchmarks", removeSpeedups(newGoTestResults([]int{8}, "Get", "Put")), "benchmarks-benchmark-other"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			charts := listTestCharts(tc.results)
			var names []string
			for _, c := range charts {
				names = append(names, c.Name)
				if text := extractSVGText(t, c); !strings.HasPrefix(text, c.Title) {
					t.Errorf("%s does not start with its title: %s", c.Name, text)
				}
			}
			if got := strings.Join(names, " "); got != tc.expected {
				t.Errorf("charts: %s\nexpected:   %s", got, tc.expected)
			}
			if *gallery != "" {
				if _, err := Save(filepath.Join(*gallery, strings.ReplaceAll(tc.name, " ", "-")), charts); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

func TestPlottedValues(t *testing.T) {
	results := newFullSweep()
	charts := listTestCharts(results)

	if expected := "size 500k, input uniform, topology all, 128 workers; 95% intervals"; charts[0].Subtitle != expected {
		t.Errorf("subtitle %q, expected %q", charts[0].Subtitle, expected)
	}
	eager := charts[0].figure.(lines).series[1]
	e := newVariedResult(results[0].Machine, func(c *model.Cell) { c.Parameters = c.Parameters.Set(model.StrategyKey, model.Eager) }).Speedup
	if expected := (point{5000, e.Value, e.Lo, e.Hi}); eager.name != model.Eager || len(eager.points) != 5 || eager.points[2] != expected {
		t.Errorf("got %+v, expected 5 points of eager with %v in the middle", eager, expected)
	}

	workers := charts[1].figure.(lines)
	idealSeries := workers.series[slices.IndexFunc(workers.series, func(s series) bool { return s.style == idealSeriesStyle })]
	for _, p := range idealSeries.points {
		if p.y != min(p.x, 128) {
			t.Errorf("the ideal for %v workers on 128 CPUs is %v", p.x, p.y)
		}
	}

	heat := charts[2].figure.(grid)
	e = newVariedResult(results[0].Machine, func(c *model.Cell) { c.Parameters = c.Parameters.SetInt(model.ThresholdKey, 500); c.WorkerCount = 4 }).Speedup
	if expected := (tile{slices.Index(heat.columns, "500"), slices.Index(heat.rows, "4"), e.Value, e.Lo, e.Hi}); !slices.Contains(heat.tiles, expected) {
		t.Errorf("the heat map lacks %v", expected)
	}
}

func TestValuesThatAnAxisCannotHold(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	f := lines{x: axis{isLogarithmic: true}, y: axis{isLogarithmic: true}, series: []series{
		{points: []point{{1, 1, nan, nan}, {2, nan, 1, 2}, {0, 1, 1, 1}, {3, 0, 0, 0}, {1, 1, -1, 2}, {1, 1, 0.5, inf}, {4, inf, 1, 2}}},
		{style: bandSeries, points: []point{{1, 0, 1, 1}}},
		{name: "empty"},
	}}
	if got, expected := f.listShownPoints(f.series[0]), slices.Repeat(points{{1, 1, 1, 1}}, 3); !slices.Equal(got, expected) {
		t.Errorf("shown %v, expected %v", got, expected)
	}
	extractSVGText(t, newChart("lines", "", "", f))
	extractSVGText(t, newChart("bars", "", "", bars{axis: axis{isLogarithmic: true}, bars: []bar{{value: nan}, {value: 0}, {value: 1, lo: -1, hi: inf}}}))
}

func TestInputsAreComparedAtOneThreshold(t *testing.T) {
	m := newMachine(2)
	charts := listTestCharts(append(newSweep(m), newVariedResult(m, func(c *model.Cell) {
		c.Parameters = c.Parameters.Set(model.InputKey, "sorted")
		c.Parameters = c.Parameters.SetInt(model.ThresholdKey, 50)
	})))
	if b := charts[len(charts)-1].figure.(bars).bars; len(b) != 2 || b[0].value != b[1].value {
		t.Errorf("inputs that the model treats alike got the bars %+v", b)
	}
}

func TestVeryWideIntervalRunsOffThePlot(t *testing.T) {
	f := lines{series: []series{{points: []point{{1, 1, 0.9, 1.1}, {2, 2, 0.01, 400}}}}}
	if _, ys := f.getExtent(); slices.Max(ys) != 3 {
		t.Errorf("the axis reaches %v, expected 3", slices.Max(ys))
	}
}

func TestNamesStayText(t *testing.T) {
	var charts []Chart
	for _, name := range []string{"../<b>&\"\x00世", "../<b>&\"\x00界", strings.Repeat("long", 500)} {
		c := mainCell
		c.Benchmark = name
		charts = append(charts, listTestCharts([]result{newModelResult(newMachine(1), c)})...)
	}
	if text, expected := extractSVGText(t, charts[0]), `../<b>&"\u0000\u4e16`; !strings.HasPrefix(text, expected) {
		t.Errorf("the title is %q, expected %q", text, expected)
	}
	directory := t.TempDir()
	paths, err := Save(directory, charts)
	if err != nil {
		t.Fatal(err)
	}
	for i, expected := range []string{"b-cell-example-1t.png", "b-cell-example-1t-2.png", strings.Repeat("long", 25) + ".png"} {
		data, err := os.ReadFile(filepath.Join(directory, expected))
		if err == nil {
			_, err = png.Decode(bytes.NewReader(data))
		}
		if err != nil || filepath.Base(paths[i]) != expected {
			t.Errorf("saved %s, expected %s: %v", paths[i], expected, err)
		}
	}
}

func TestLimit(t *testing.T) {
	var results []result
	m := newMachine(1)
	for i := range MaxChartCount + 3 {
		results = append(results, newVariedResult(m, func(c *model.Cell) { c.Benchmark = fmt.Sprint("w", i) }))
	}
	if charts, omitted := ListCharts(&analysis.Report{Results: results}); len(charts) != MaxChartCount || omitted != 3 {
		t.Errorf("%d charts and %d omitted", len(charts), omitted)
	}
}

func TestLongNoteLosesWholeClauses(t *testing.T) {
	got := bar{note: "9.338 µs, 214 GB/s, 101% of " + strings.Repeat("a bare read ", 9)}.shortenNote()
	if got != "9.338 µs, 214 GB/s" {
		t.Errorf("got %q", got)
	}
}
