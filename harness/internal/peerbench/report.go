package main

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/chart"
	"github.com/fjbench/fjbench/harness/internal/table"
	"github.com/fjbench/fjbench/workloads/peers"
)

func writeTables(w io.Writer, r *results, f table.Format) error {
	if f == table.CSV || f == table.JSON {
		return newDataGrid(r).Write(w, f)
	}
	if err := newSummaryGrid(r).Write(w, f); err != nil {
		return err
	}
	for _, cases := range r.groupCases() {
		if _, err := fmt.Fprintln(w); err != nil {
			return err
		}
		if err := newGroupGrid(r, cases).Write(w, f); err != nil {
			return err
		}
	}
	return nil
}

func formatWorkerCount(n int) string {
	if n == 1 {
		return "1 worker"
	}
	return strconv.Itoa(n) + " workers"
}

func (s comparison) newTimeCell() table.Cell {
	cell := table.NewNumberCell(table.FormatSeconds(s.seconds.Value), s.seconds.Value)
	if s.usesFewerWorkers {
		cell.Notes = []string{"On one thread, which is all that it uses."}
	}
	return cell
}

func (s comparison) newRatioCell() table.Cell {
	return table.NewNumberCell(table.FormatSpeedup(s.ratio), s.ratio.Value)
}

func (r *results) formatVersions() string {
	parts := []string{r.facts["go"]}
	for _, name := range peers.ListDriverNames() {
		if version, ok := r.facts[name]; ok {
			parts = append(parts, name+" "+version)
		}
	}
	return strings.Join(parts, ", ")
}

func newSummaryGrid(r *results) table.Grid {
	g := table.Grid{
		Title:   "fjbench against its fastest peer, on " + r.facts["machine"],
		Columns: []string{"case", "workers", "fjbench", "fastest peer", "its time", "peer ÷ fjbench", "verdict", "remark"},
		Notes: []string{
			"Times are means. A ratio above 1 is in fjbench's favour; its 95% interval is over the rounds of this run. A tie is an interval that holds 1.",
			"Versions: " + r.formatVersions() + ".",
		},
	}
	if r.facts["complete"] == "" {
		g.Notes = append(g.Notes, "The run did not finish.")
	}
	for _, c := range slices.Concat(r.groupCases()...) {
		for _, workerCount := range r.workerCounts {
			all := r.listComparisons(c, workerCount)
			if all == nil {
				continue
			}
			peerCells := []table.Cell{table.NewLabelCell("none measured"), {}, {}, {}}
			if peer, ok := findFastest(all, peers.Peer); ok {
				peerCells = []table.Cell{table.NewLabelCell(peer.Name), peer.newTimeCell(), peer.newRatioCell(), table.NewLabelCell(peer.getVerdict())}
			}
			if missing := r.listMissing(c); missing != nil {
				peerCells[0].Notes = []string{"Missing: " + strings.Join(missing, ", ") + "."}
			}
			g.Rows = append(g.Rows, slices.Concat(
				[]table.Cell{table.NewLabelCell(c.Name), table.NewNumberCell(strconv.Itoa(workerCount), float64(workerCount)), all[0].newTimeCell()},
				peerCells, []table.Cell{table.NewLabelCell(formatRemark(c, all))}))
		}
	}
	return g
}

// formatRemark returns the context that fjbench's time needs.
func formatRemark(c peers.Case, all []comparison) string {
	reference := all[0]
	if eager, ok := findComparison(all, peers.Eager); ok && eager.queuedForks > 0 {
		return fmt.Sprintf("%.2g%% of forks queued; eager %s", 100*reference.queuedForks/eager.queuedForks, table.FormatSeconds(eager.seconds.Value))
	}
	if serial, ok := findComparison(all, peers.Sequential); ok && c.Group == peers.Counts {
		return table.FormatSpeedup(serial.ratio) + " × Go's serial map loop"
	}
	if c.Group != peers.Maximum {
		return ""
	}
	text := fmt.Sprintf("%.0f GB/s", float64(c.Size*4)/reference.seconds.Value/1e9)
	if read, ok := findFastest(all, peers.Bandwidth); ok {
		text += fmt.Sprintf(", %.0f%% of a bare read", 100*read.ratio.Value)
	}
	return text
}

var noteByImplementation = map[string]string{
	"eager":        "eager is forkjoin with every fork queued, as in the peers.",
	"par-int":      "par-int sorts the same numbers as []int.",
	"par-subtract": "par compares keys with cmp.Compare, and par-subtract by subtracting them.",
	"rayon-cached": "rayon is par_sort_by_key, and rayon-cached is par_sort_by_cached_key.",
	"sequential":   "sequential is plain recursion, package slices, or a loop over a map.",
	"goroutines":   "goroutines is that code below a cutoff that was tuned on this machine, and a goroutine for each fork above it.",
	"read":         "read only loads the array, with vector instructions: the bandwidth of the cache or memory that holds it.",
}

func newGroupGrid(r *results, cases []peers.Case) table.Grid {
	g := table.Grid{Title: "Every implementation: " + string(cases[0].Group), Columns: []string{"case", "implementation"}}
	workerCounts := slices.DeleteFunc(slices.Clone(r.workerCounts), func(workerCount int) bool { return r.listComparisons(cases[0], workerCount) == nil })
	for _, workerCount := range workerCounts {
		g.Columns = append(g.Columns, formatWorkerCount(workerCount), "÷ fjbench")
	}
	g.Columns = append(g.Columns, "faster than fjbench on")
	for _, c := range cases {
		for _, k := range r.listComparisons(c, workerCounts[len(workerCounts)-1]) {
			row := []table.Cell{table.NewLabelCell(c.Name), table.NewLabelCell(k.Name)}
			var wins []string
			for _, workerCount := range workerCounts {
				s, ok := findComparison(r.listComparisons(c, workerCount), k.Name)
				switch {
				case !ok:
					row = append(row, table.Cell{}, table.Cell{})
				case s.Role == peers.Reference:
					row = append(row, s.newTimeCell(), table.Cell{})
				default:
					row = append(row, s.newTimeCell(), s.newRatioCell())
					if s.ratio.Hi < 1 {
						wins = append(wins, formatWorkerCount(workerCount))
					}
				}
			}
			g.Rows = append(g.Rows, append(row, table.NewLabelCell(strings.Join(wins, ", "))))
			if note := noteByImplementation[k.Name]; note != "" && !slices.Contains(g.Notes, note) {
				g.Notes = append(g.Notes, note)
			}
		}
		for _, name := range r.listMissing(c) {
			row := make([]table.Cell, len(g.Columns))
			row[0], row[1], row[2] = table.NewLabelCell(c.Name), table.NewLabelCell(name), table.NewLabelCell(missingVersion)
			g.Rows = append(g.Rows, row)
		}
	}
	return g
}

func newDataGrid(r *results) table.Grid {
	g := table.Grid{Columns: []string{"case", "contender", "workers", "seconds", "ratio", "ratio_lo", "ratio_hi"}}
	for _, c := range slices.Concat(r.groupCases()...) {
		for _, workerCount := range r.workerCounts {
			for _, s := range r.listComparisons(c, workerCount) {
				row := []table.Cell{table.NewLabelCell(c.Name), table.NewLabelCell(s.Name)}
				for _, v := range []float64{float64(workerCount), s.seconds.Value, s.ratio.Value, s.ratio.Lo, s.ratio.Hi} {
					row = append(row, table.NewNumberCell("", v))
				}
				g.Rows = append(g.Rows, row)
			}
		}
	}
	return g
}

// listCharts draws each group on the most workers.
func listCharts(r *results) (all []chart.Chart) {
	workerCount := r.workerCounts[len(r.workerCounts)-1]
	for _, cases := range r.groupCases() {
		var races []chart.BarGroup
		for _, c := range cases {
			race := chart.BarGroup{Name: c.Name}
			comparisons := r.listComparisons(c, workerCount)
			for _, s := range comparisons {
				runner := chart.Bar{Name: s.Name, Seconds: s.seconds, ColorIndex: int(s.Role), Note: table.FormatSeconds(s.seconds.Value)}
				if s.usesFewerWorkers {
					runner.Name += ", 1 thread"
				}
				if s.Role != peers.Reference {
					runner.Note += ", " + table.FormatSpeedup(analysis.Estimate{Value: s.ratio.Value}) + "×"
				} else if remark := formatRemark(c, comparisons); remark != "" {
					runner.Note += ", " + strings.Split(remark, ";")[0]
				}
				race.Bars = append(race.Bars, runner)
			}
			for _, name := range r.listMissing(c) {
				race.Bars = append(race.Bars, chart.Bar{Name: name, Note: missingVersion})
			}
			races = append(races, race)
		}
		title := fmt.Sprintf("fjbench and its peers: %s, on %s", cases[0].Group, formatWorkerCount(workerCount))
		all = append(all, chart.NewBarGroupChart("peers "+string(cases[0].Group), title, r.facts["machine"]+"; "+r.formatVersions(), races))
	}
	return all
}
