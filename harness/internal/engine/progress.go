package engine

import (
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const (
	barStepCount = 1000
	// A terminal needs a CPU to draw on, so the bar moves seldom.
	redrawInterval = time.Second
	// logInterval is the least time between two progress lines in a log.
	logInterval = 10 * time.Second
)

// progress shows a bar on a terminal, and occasional lines in a log. It has no
// goroutine: it writes only between measurements.
type progress struct {
	log        io.Writer
	isTerminal bool
	bar        *progressbar.ProgressBar // nil unless one is on the screen

	phase                     string
	began, end, lastWriteTime time.Time
}

func newProgress(log io.Writer) *progress {
	if log == nil {
		log = io.Discard
	}
	file, isFile := log.(*os.File)
	return &progress{log: log, isTerminal: isFile && term.IsTerminal(int(file.Fd())), began: time.Now()}
}

// startPhase names what is being measured, and how long its kind will go on.
func (p *progress) startPhase(phase string, remainingTime time.Duration) {
	p.phase, p.end = phase, time.Now().Add(remainingTime)
	p.redraw()
}

func (p *progress) redraw() {
	interval := logInterval
	if p.isTerminal {
		interval = redrawInterval
	}
	if p.phase == "" || time.Since(p.lastWriteTime) < interval {
		return
	}
	p.lastWriteTime = time.Now()
	status := fmt.Sprintf("%s, about %v left", p.phase, roundUpToSeconds(time.Until(p.end)))
	if !p.isTerminal {
		fmt.Fprintln(p.log, status)
		return
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions(barStepCount,
			progressbar.OptionSetWriter(p.log),
			progressbar.OptionSetWidth(30),
			progressbar.OptionSetPredictTime(false), // it would assume equal batches
			progressbar.OptionSetElapsedTime(false))
	}
	p.bar.Describe(status)
	doneShare := time.Since(p.began).Seconds() / p.end.Sub(p.began).Seconds()
	_ = p.bar.Set(min(int(doneShare*barStepCount), barStepCount-1)) // a run must not fail for its bar
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	p.bar, p.phase = nil, ""
}

// announceRounds reports what the pilots found, and how long the rounds will take.
func (x *experiment) announceRounds() {
	needsPlainLoops, note := map[*profile]bool{}, ""
	for _, b := range slices.Concat(x.groupBlocks...) {
		for index, p := range b.profiles {
			if b.levels[index] == plainLoopLevel {
				needsPlainLoops[p] = true
			}
		}
		if b.isUnchecked {
			note = "; --budget leaves no time to check every cell"
		}
	}
	finding := fmt.Sprintf("cells that need plain loops: %d%s", len(needsPlainLoops), note)
	x.progress.clear()
	fmt.Fprintf(x.progress.log, "pilot done (%s); the rounds take about %v\n", finding, roundUpToSeconds(x.estimateRounds(x.options.CellTime)))
	x.progress.lastWriteTime = time.Now()
}

func roundUpToSeconds(duration time.Duration) time.Duration {
	return max(duration, 0).Truncate(time.Second) + time.Second
}
