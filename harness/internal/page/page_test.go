package page

import (
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/resultfile"
	"github.com/fjbench/fjbench/harness/internal/table"
)

func renderPage(t *testing.T, file, name string) string {
	t.Helper()
	cell := model.NewWorkloadCell(name, 1000, "", model.ForkJoin, 10, "all", 2)
	run := &resultfile.Run{Complete: true, RunHeader: model.RunHeader{
		CPU: name, Seed: 7, Rounds: 1, Matrix: []model.Cell{cell},
		Machine: model.MachineInfo{Name: name, Threads: 2, Topologies: []model.Topology{{Name: "all", CPUs: []int{0, 1}}}},
	}}
	run.Batches = []model.Batch{{Round: 1, Samples: []model.Sample{{Cell: cell, Round: 1, IterationCount: 1, Seconds: 0.5, Speedup: 1.75}}}}
	var page strings.Builder
	report := analysis.Summarize(&resultfile.File{Name: file, Runs: []*resultfile.Run{run}})
	metrics, _ := table.ParseMetrics(nil, report)
	if err := Write(&page, report, metrics); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func TestPageHoldsTheWholeReport(t *testing.T) {
	page := html.UnescapeString(renderPage(t, "private/it's mine.txt", "scan"))
	for _, expected := range []string{
		"all = 0-1", "Unpinned", "1 of 1 cells: Too few samples", "1.75", `src="data:image/svg+xml;base64,`,
		`fjbench run --like 'it'\''s mine.txt'`,
		"fjbench run --workloads scan --sizes 1000 --strategies forkjoin --thresholds 10 --topologies all --workers 2 --rounds 1 --seed 7",
	} {
		if !strings.Contains(page, expected) {
			t.Errorf("the page lacks %s", expected)
		}
	}
	if strings.Contains(page, "private") {
		t.Error("the page names the file's directory")
	}
	for _, link := range regexp.MustCompile(`(?:src|href)="(.{5})`).FindAllStringSubmatch(page, -1) {
		if link[1] != "data:" && link[1][0] != '#' {
			t.Errorf("the page refers to %s…", link[1])
		}
	}
}

func TestNamesStayText(t *testing.T) {
	const name = `"><blink>x</blink>`
	page := renderPage(t, name, name)
	if strings.Contains(page, "<blink") || !strings.Contains(html.UnescapeString(page), name) {
		t.Errorf("the name became markup, or was lost:\n%s", page)
	}
}
