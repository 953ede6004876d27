package chunk

import "time"

const (
	// A duration below minSampleTime is dominated by clock reads and cache misses.
	minSampleTime = 4 * time.Microsecond
	// minParallelTime is the least serial work that gains from waking a parked
	// worker, moving data to its cache and merging its state.
	minParallelTime = 200 * time.Microsecond
)

// clockOrigin lets time.Since read the monotonic clock alone; time.Now also
// reads the wall clock.
var clockOrigin = time.Now()

// A Probe runs the start of a loop over [0, Length) serially, in growing steps,
// and measures whether the remainder is worth running in parallel.
type Probe struct {
	Length int
	// Speedup is the most that the parallel loop can gain. At 1 or below, the
	// whole loop is one step.
	Speedup float64
	// ExtraTime is what each index costs more in the parallel loop.
	ExtraTime time.Duration

	Start, End int // the range of the current step
	startTime  time.Duration
}

// Advance selects the next step and returns true. It returns false if End has
// reached Length, or if the indexes from End on should run in parallel.
//
// A step covers at most a quarter of a long loop, so that cost which starts late
// is detected too.
func (p *Probe) Advance() bool {
	p.Start = p.End
	switch {
	case p.End == p.Length:
		return false
	case p.Speedup <= 1:
		p.End = p.Length
	case p.End == 0:
		p.startTime, p.End = time.Since(clockOrigin), 1
	case p.isWorthForking(time.Since(clockOrigin) - p.startTime):
		return false
	default:
		p.End += min(7*p.End, max(p.Length/4, 16), p.Length-p.End)
	}
	return true
}

func (p *Probe) isWorthForking(elapsed time.Duration) bool {
	// An interrupt or a cold cache can dominate a short sample. So all that was
	// measured beyond minSampleTime must justify the fork alone.
	timePerIndex := float64(elapsed-minSampleTime) / float64(p.End)
	return timePerIndex*float64(p.Length-p.End) >= float64(minParallelTime) &&
		timePerIndex*p.Speedup > timePerIndex+float64(p.ExtraTime)
}
