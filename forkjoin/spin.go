package forkjoin

import "time"

var clockOrigin = time.Now()

// readClock reads the monotonic clock alone, at half the cost of time.Now. In a
// testing/synctest bubble the result is negative.
func readClock() time.Duration { return time.Since(clockOrigin) }

const (
	// spinTimeout is of the order of the time to park a goroutine and wake it.
	spinTimeout = 50 * time.Microsecond
	// pollInterval separates reads of other workers' deques: each read costs
	// the owner a cache miss.
	pollInterval = 200 * time.Nanosecond
	// maxClockReadCount ends the spin where the clock is too coarse to.
	maxClockReadCount = 10_000
)

// A spinner bounds one period of busy waiting. The zero spinner allows none.
type spinner struct {
	remainingReadCount int
	start, elapsed     time.Duration
}

// newSpinner disables spinning where it would keep a CPU from the awaited work.
func (p *Pool) newSpinner() spinner {
	if cpuCount := p.cpuCount.Load(); cpuCount == 1 || p.runningCount.Load() > cpuCount || p.isInBubble {
		return spinner{}
	}
	return spinner{remainingReadCount: maxClockReadCount}
}

func (s *spinner) disable() { s.remainingReadCount = 0 }

func (s *spinner) isEnabled() bool { return s.remainingReadCount > 0 }

// spinOnce busy-waits for pollInterval. It reports false when it is time to park.
func (s *spinner) spinOnce() bool {
	if s.remainingReadCount == maxClockReadCount {
		s.start = readClock()
	}
	next := s.elapsed + pollInterval
	for range 32 {
		if s.remainingReadCount == 0 {
			return false
		}
		s.remainingReadCount--
		if s.elapsed = readClock() - s.start; s.elapsed >= next {
			break
		}
	}
	return s.elapsed < spinTimeout
}

// A stealBackoff delays a thief whose tasks are too short to be worth stealing.
// A steal costs its victim about a microsecond in cache misses, so after each
// task that was hardly longer than that, the thief's delay doubles.
type stealBackoff struct{ taskStartTime, delay time.Duration }

const (
	minProfitableTaskTime = 2 * time.Microsecond
	maxStealDelay         = 16 * time.Microsecond
)

func (b *stealBackoff) startTask() { b.taskStartTime = readClock() }

func (b *stealBackoff) spinIfTaskWasShort() {
	endTime := readClock()
	if endTime-b.taskStartTime >= minProfitableTaskTime {
		b.delay = 0
		return
	}
	b.delay = min(max(2*b.delay, minProfitableTaskTime), maxStealDelay)
	for readCount := 0; readCount < maxClockReadCount/10 && readClock()-endTime < b.delay; readCount++ {
	}
}
