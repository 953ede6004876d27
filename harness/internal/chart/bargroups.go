package chart

import "github.com/fjbench/fjbench/harness/internal/analysis"

// A BarGroup is the times of several programs on one problem.
type BarGroup struct {
	Name string
	Bars []Bar
}

// A Bar without a time shows only its name and note.
type Bar struct {
	Name, Note string
	Seconds    analysis.Estimate
	ColorIndex int // bars with one index share a colour
}

// NewBarGroupChart draws each group under its name, all on one logarithmic axis of time.
func NewBarGroupChart(name, title, subtitle string, groups []BarGroup) Chart {
	f := bars{axis: axis{label: "time of one run, with its 95% interval", isLogarithmic: true, format: formatSeconds}}
	for _, group := range groups {
		f.bars = append(f.bars, bar{name: "— " + group.Name + " —"})
		for _, r := range group.Bars {
			f.bars = append(f.bars, bar{name: r.Name, value: r.Seconds.Value, lo: r.Seconds.Lo, hi: r.Seconds.Hi, note: r.Note, colorIndex: r.ColorIndex})
		}
	}
	return newChart(name, title, subtitle, f)
}
