package engine

import (
	"context"
	"fmt"
	"slices"
	"time"
)

const (
	// maxBlockCandidates bounds the live processes, and the time between a
	// candidate's measurement and the reference's.
	maxBlockCandidates = 4
	// A block's processes may together use this share of the machine's memory.
	maxMemoryShare = 0.5
	// Variants of one cell share an iteration count if their iteration times are
	// within this factor: the cost of starting a measurement then affects both alike.
	maxSharedCountRatio = 2
)

// A level is a way to measure a variant. Levels rise in accuracy and cost.
type level int

const (
	shortLevel level = iota
	mediumLevel
	plainLoopLevel
)

const (
	shortMeasurement  = 4 * time.Millisecond
	mediumMeasurement = 40 * time.Millisecond
	minMediumCount    = 2
)

// A schedule is a variant's measurements in one round. Its counts are fixed in
// advance: stopping by the clock would cut short the rounds with a slow iteration.
type schedule struct {
	iterationCount   int // of each measurement; 0 for a plain loop
	measurementCount int
	hasWarmUp        bool // one more measurement comes first, and is discarded
}

var plainLoopSchedule = schedule{measurementCount: 1}

func (s schedule) isPlainLoop() bool { return s.iterationCount == 0 }

func (s schedule) getCallCount() int {
	if s.hasWarmUp {
		return s.measurementCount + 1
	}
	return s.measurementCount
}

// A block is a reference and the candidates that are live at the same time.
type block struct {
	profiles  []*profile // the reference first
	levels    []level
	schedules []schedule // nil before the pilot

	isUnchecked bool
	roundTimes  []time.Duration
}

// splitGroup probes a group's variants, and divides them into blocks of about equal size.
func (e *Engine) splitGroup(ctx context.Context, group Group) ([]*block, error) {
	var profiles []*profile
	var peakMemory float64
	for _, variant := range append([]Variant{group.Reference}, group.Candidates...) {
		profile, err := e.probeVariant(ctx, variant)
		if err != nil {
			return nil, err
		}
		profiles, peakMemory = append(profiles, profile), max(peakMemory, profile.peakMemory)
	}
	if e.options.PlainLoopsOnly {
		b := &block{profiles: profiles, levels: slices.Repeat([]level{plainLoopLevel}, len(profiles))}
		b.schedules = b.listSchedules(e.options.CellTime)
		return []*block{b}, nil
	}
	candidateLimit, firstLevel := maxBlockCandidates, shortLevel
	if memory := float64(e.options.Machine.Memory); memory > 0 && peakMemory > 0 {
		candidateLimit = min(candidateLimit, int(maxMemoryShare*memory/peakMemory)-1)
	}
	if candidateLimit < 1 { // a plain loop's process ends before the next one starts
		candidateLimit, firstLevel = maxBlockCandidates, plainLoopLevel
	}
	if e.options.LoopTime <= shortMeasurement { // no level is shorter
		firstLevel = plainLoopLevel
	}
	candidates := profiles[1:]
	blocks := make([]*block, max(1, (len(candidates)+candidateLimit-1)/candidateLimit))
	for index := range blocks {
		members := slices.Concat(profiles[:1], candidates[index*len(candidates)/len(blocks):(index+1)*len(candidates)/len(blocks)])
		key := getBlockKey(members)
		if e.blocks[key] == nil {
			e.blocks[key] = &block{profiles: members, levels: slices.Repeat([]level{firstLevel}, len(members))}
		}
		blocks[index] = e.blocks[key]
	}
	return blocks, nil
}

func getBlockKey(profiles []*profile) (key string) {
	for _, profile := range profiles {
		key += fmt.Sprintf("%p ", profile)
	}
	return key
}

// listSchedules returns each variant's schedule at its present level.
func (b *block) listSchedules(cellTime time.Duration) []schedule {
	schedules := make([]schedule, len(b.profiles))
	for index, p := range b.profiles {
		if reference := b.profiles[0]; p.Cell == reference.Cell &&
			max(p.iterationTime, reference.iterationTime) <= maxSharedCountRatio*min(p.iterationTime, reference.iterationTime) {
			p = reference
		}
		schedules[index] = p.newSchedule(b.levels[index], cellTime)
	}
	return schedules
}

func (p *profile) newSchedule(level level, cellTime time.Duration) schedule {
	switch {
	case level == plainLoopLevel:
		return plainLoopSchedule
	case p.iterationTime >= longIteration:
		return schedule{iterationCount: 1, measurementCount: max(1, int(cellTime/p.iterationTime))}
	}
	length, minCount := shortMeasurement, 1
	if level == mediumLevel {
		length, minCount = mediumMeasurement, minMediumCount
	}
	iterationCount := max(1, max(length, p.measurementOverhead)/p.iterationTime)
	length = iterationCount * p.iterationTime
	return schedule{int(iterationCount), max(minCount, int((cellTime+length/2)/length)), true}
}

func (b *block) recordRoundTime(roundTime time.Duration) {
	b.roundTimes = append(b.roundTimes, roundTime)
	slices.Sort(b.roundTimes)
}
