package engine

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/fjbench/fjbench/harness/internal/model"
)

// An interleaving is the result of measuring some variants in fresh processes.
type interleaving struct {
	observations  [][]observation // by variant; only those that count
	hasOtherLoad  bool
	discardedTime time.Duration
	cpuTime       time.Duration
}

// measureBatch takes one round of a group. Each candidate is compared with the
// reference's measurements in its own block.
func (e *Engine) measureBatch(ctx context.Context, blocks []*block, round int) (model.Batch, error) {
	batch := model.Batch{Round: round, Samples: make([]model.Sample, 1)}
	var profiles []*profile
	for _, block := range blocks {
		profiles = append(profiles, block.profiles...)
	}
	meter, reference := e.watchLoad(joinCPUs(profiles)), profiles[0].Cell
	var referenceObservations []observation
	var cpuTime time.Duration
	for _, block := range blocks {
		began := e.clock.readActiveTime()
		result, err := e.interleave(ctx, block.profiles, block.schedules, round)
		if err != nil {
			return batch, err
		}
		block.recordRoundTime(e.clock.readActiveTime() - began)
		referenceSeconds := newSample(reference, round, result.observations[0]).Seconds
		for index, observations := range result.observations {
			for _, o := range observations {
				batch.Excluded.OffCPUTime += o.offCPUTime
			}
			if index > 0 {
				sample := newSample(block.profiles[index].Cell, round, observations)
				sample.Speedup = referenceSeconds / sample.Seconds
				batch.Samples = append(batch.Samples, sample)
			}
		}
		referenceObservations = append(referenceObservations, result.observations[0]...)
		batch.Excluded.DiscardedTime += result.discardedTime
		batch.Unchecked = batch.Unchecked || block.isUnchecked
		cpuTime += result.cpuTime
	}
	batch.Samples[0] = newSample(reference, round, referenceObservations)
	batch.Disturbance = model.Disturbance(meter.Read(cpuTime))
	return batch, nil
}

// interleave measures each variant by its schedule, and retakes what other
// processes delayed.
func (e *Engine) interleave(ctx context.Context, profiles []*profile, schedules []schedule, round int) (interleaving, error) {
	filter := interferenceFilter{meter: e.watchLoad(joinCPUs(profiles))}
	for index, profile := range profiles {
		r := &runner{engine: e, profile: profile, schedule: schedules[index], round: round}
		defer r.close()
		filter.runners = append(filter.runners, r)
	}
	random := e.newRandom(profiles, round)
	for _, index := range random.Perm(len(profiles)) {
		if r := filter.runners[index]; r.schedule.measurementCount > 1 {
			if err := r.start(ctx); err != nil {
				return interleaving{}, err
			}
		}
	}
	for order, isRetake := orderMeasurements(filter.runners, random), false; len(order) > 0; isRetake = true {
		for _, r := range order {
			began := e.clock.readActiveTime()
			o, err := r.measure(ctx)
			if err != nil {
				return interleaving{}, err
			}
			if isRetake {
				r.getRetryLimit().usedTime += e.clock.readActiveTime() - began // with any new process's start
			}
			filter.observations = append(filter.observations, o)
		}
		order = filter.listRetakes()
		random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	}

	selected, discardedTime := filter.selectObservations()
	result := interleaving{hasOtherLoad: filter.hasOtherLoad, discardedTime: discardedTime}
	for _, r := range filter.runners {
		result.observations = append(result.observations, selected[r])
		result.cpuTime += r.cpuTime
	}
	return result, nil
}

// orderMeasurements spreads each runner's measurements evenly, so that drift
// affects all alike, and randomly, so that none always follows another.
func orderMeasurements(runners []*runner, random *rand.Rand) []*runner {
	type entry struct {
		runner   *runner
		position float64
	}
	var entries []entry
	for _, r := range runners {
		for index := range r.schedule.measurementCount {
			entries = append(entries, entry{r, (float64(index) + random.Float64()) / float64(r.schedule.measurementCount)})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.position, b.position) })
	order := make([]*runner, len(entries))
	for index, entry := range entries {
		order[index] = entry.runner
	}
	return order
}

// newRandom does not depend on earlier batches, so a resumed run has the order of a whole one.
func (e *Engine) newRandom(profiles []*profile, round int) *rand.Rand {
	stream := fnv.New64a()
	fmt.Fprint(stream, profiles[len(profiles)-1].Cell, round)
	return rand.New(rand.NewPCG(e.options.Seed, stream.Sum64()))
}

func joinCPUs(profiles []*profile) (cpus []int) {
	for _, profile := range profiles {
		cpus = append(cpus, profile.cpus...)
	}
	slices.Sort(cpus)
	return slices.Compact(cpus)
}
