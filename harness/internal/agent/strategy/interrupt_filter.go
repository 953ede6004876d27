package strategy

import "time"

// maxFilterSlots bounds a filter's memory, at 4 MiB.
const maxFilterSlots = 1 << 18

// An interruptFilter removes interrupts from the durations of strands.
//
// Span is a maximum, so any one interrupt inflates it, and every run of more
// than a few milliseconds has some. But serial runs of one job execute its
// strands in the same order, and an interrupt rarely hits the same strand twice.
// So each strand's duration is clamped to its result in the previous run.
// Beyond maxFilterSlots, strands share slots and are clamped to the slot's
// maximum, which never underestimates.
type interruptFilter struct {
	upperBounds  []time.Duration // from the previous run, by slot
	maxDurations []time.Duration // in this run, by slot
	strandCount  int64           // in this run

	eventHash, previousEventHash uint64 // of the sequence of events
	isDisabled                   bool   // runs differ, so their strands cannot be matched
}

func (f *interruptFilter) startRun() {
	f.strandCount, f.eventHash, f.maxDurations = 0, 0, f.maxDurations[:0]
}

// clampDuration returns the duration to record for the next strand.
func (f *interruptFilter) clampDuration(elapsed time.Duration, endEvent event) time.Duration {
	const fnvPrime = 1099511628211
	f.eventHash = (f.eventHash ^ uint64(endEvent)) * fnvPrime
	slot := int(f.strandCount % maxFilterSlots)
	f.strandCount++
	if slot < len(f.upperBounds) {
		elapsed = min(elapsed, f.upperBounds[slot])
	}
	if slot == len(f.maxDurations) {
		f.maxDurations = append(f.maxDurations, 0)
	}
	f.maxDurations[slot] = max(f.maxDurations[slot], elapsed)
	return elapsed
}

// endRun reports whether the results of clampDuration in this run are valid.
func (f *interruptFilter) endRun() bool {
	switch {
	case f.isDisabled:
		return true
	case len(f.upperBounds) > 0 && f.eventHash != f.previousEventHash:
		f.upperBounds, f.isDisabled = nil, true
		return false
	}
	f.upperBounds, f.maxDurations, f.previousEventHash = f.maxDurations, f.upperBounds, f.eventHash
	return true
}
