package engine

import (
	"context"
	"errors"
	"math"
	"sync"
	"testing"
	"time"

	"github.com/fjbench/fjbench/harness/internal/machine"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/subject"
)

// A fakeMachine runs fake processes in the virtual time of a synctest bubble.
type fakeMachine struct {
	engine *Engine
	began  time.Time
	// getSlowdown is the machine's drift. getLoadWait is the time that another
	// process adds to an iteration. Either may be nil.
	getSlowdown func(now time.Duration) float64
	getLoadWait func(now, iterationTime time.Duration) time.Duration

	mutex                         sync.Mutex // guards pausedTime and the sessions' usage, which the engine polls
	pausedTime, loadTime          time.Duration
	liveCount, maxLiveCount       int
	resumedCount, maxResumedCount int
	plainLoopCount                int // in rounds, not in the pilot
}

func newFakeMachine(options Options) *fakeMachine {
	m := &fakeMachine{began: time.Now()}
	options.Machine = &machine.Machine{Threads: 2, Memory: 8 << 30, Topologies: []machine.Topology{{Name: "all", CPUs: []int{0, 1}}}}
	m.engine = New(options)
	m.engine.clock = newPauseClock(m.getTime, false)
	m.engine.watchLoad = func([]int) loadMeter { return fakeMeter{m, m.loadTime} }
	return m
}

func (m *fakeMachine) getTime() time.Time {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return time.Now().Add(m.pausedTime)
}

type fakeMeter struct {
	machine *fakeMachine
	before  time.Duration
}

func (f fakeMeter) Sustains(int) bool { return true }
func (f fakeMeter) Read(time.Duration) machine.Disturbance {
	return machine.Disturbance{OtherLoad: f.machine.loadTime - f.before}
}

// A fakeSubject has one benchmark. Only getCost is required.
type fakeSubject struct {
	machine     *fakeMachine
	getCost     func(*fakeSession) time.Duration // of the next iteration
	getBytes    func(*fakeSession) float64
	peakMemory  float64
	isParallel  bool // its waits cannot be subtracted
	isSleeping  bool
	leadInCount int           // untimed iterations before each measurement
	stopDelay   time.Duration // the wait for a CPU on its way to being suspended
	// isExclusive refuses a second live process, as a benchmark with a fixed port does.
	isExclusive bool
}

type fakeSession struct {
	*fakeSubject
	ctx    context.Context
	config subject.ProcessConfig

	iterationIndex int // in this process
	sinceResume    int // iterations
	isResumed      bool
	usage          machine.Usage
	notRunnable    time.Duration // the part of the next iteration that the scheduler does not count
}

func (s *fakeSubject) ListBenchmarks(context.Context) ([]model.BenchmarkInfo, error) { return nil, nil }

func (s *fakeSubject) StartSession(ctx context.Context, config subject.ProcessConfig) (subject.Session, error) {
	if s.isExclusive && s.machine.liveCount > 0 {
		return nil, errors.New("address already in use")
	}
	s.machine.liveCount++
	s.machine.maxLiveCount = max(s.machine.maxLiveCount, s.machine.liveCount)
	session := &fakeSession{fakeSubject: s, ctx: ctx, config: config}
	session.Resume()
	return session, nil
}

func (s *fakeSession) Measure() (subject.Measurement, error) {
	m := s.machine
	m.maxResumedCount = max(m.maxResumedCount, m.resumedCount)
	if s.config.Round > 0 && s.config.LoopTime > 0 {
		m.plainLoopCount++
	}
	result := subject.Measurement{Metrics: map[string]float64{model.PeakMemoryUnit: s.peakMemory}}
	for range s.leadInCount {
		time.Sleep(s.startIteration())
	}
	var bytes float64
	for result.IterationCount < s.config.IterationCount || result.Elapsed < s.config.LoopTime {
		if s.getBytes != nil {
			bytes += s.getBytes(s)
		}
		start := m.getTime()
		select {
		case <-time.After(s.startIteration()):
		case <-s.ctx.Done():
			return result, context.Cause(s.ctx)
		}
		result.Elapsed += m.getTime().Sub(start)
		result.IterationCount++
	}
	result.Metrics[model.BytesUnit] = bytes / float64(result.IterationCount)
	return result, nil
}

// startIteration returns the iteration's duration.
func (s *fakeSession) startIteration() time.Duration {
	m := s.machine
	m.mutex.Lock()
	defer m.mutex.Unlock()
	s.notRunnable = 0
	now, cost, wait := time.Since(m.began), s.getCost(s), time.Duration(0)
	if m.getSlowdown != nil {
		cost = scaleDuration(cost, m.getSlowdown(now))
	}
	if m.getLoadWait != nil {
		wait = m.getLoadWait(now, cost)
	}
	if !s.isSleeping {
		s.usage.CPUTime += cost
		s.usage.RunnableTime += cost + wait
	}
	s.usage.LongestWait += wait
	m.loadTime += wait
	s.iterationIndex++
	s.sinceResume++
	return cost + wait + s.notRunnable
}

func (s *fakeSession) ReadUsage() (usage machine.Usage) {
	s.machine.mutex.Lock()
	defer s.machine.mutex.Unlock()
	usage, s.usage = s.usage, machine.Usage{}
	usage.IsWaitExternal = !s.isParallel
	if !s.isResumed && usage.CPUTime > 0 { // this reading ends a measurement
		s.usage.LongestWait = s.stopDelay
	}
	return usage
}

func (s *fakeSession) Suspend() {
	s.machine.mutex.Lock()
	defer s.machine.mutex.Unlock()
	if s.isResumed {
		s.isResumed = false
		s.machine.resumedCount--
	}
}

func (s *fakeSession) Resume() {
	if !s.isResumed {
		s.isResumed, s.sinceResume = true, 0
		s.machine.resumedCount++
	}
}

func (s *fakeSession) Close() error {
	s.Suspend()
	s.machine.liveCount--
	return nil
}

func newConstantCost(cost time.Duration) func(*fakeSession) time.Duration {
	return func(*fakeSession) time.Duration { return cost }
}

// newGroup returns a group of distinct benchmarks, whose first is the reference.
func (m *fakeMachine) newGroup(subjects ...fakeSubject) (group Group) {
	for index, s := range subjects {
		s.machine = m
		variant := Variant{&s, model.Cell{Benchmark: string(rune('A' + index)), Topology: "all", WorkerCount: 2}}
		if index == 0 {
			group.Reference = variant
		} else {
			group.Candidates = append(group.Candidates, variant)
		}
	}
	return group
}

const testRoundCount = 6

// A recorder stops each group after testRoundCount rounds.
type recorder struct {
	batches  map[int][]model.Batch // by group index
	failures map[int]error
}

func (r *recorder) ListPendingRounds(groupIndex int) (rounds []int) {
	for round := len(r.batches[groupIndex]) + 1; round <= testRoundCount; round++ {
		rounds = append(rounds, round)
	}
	return rounds
}

func (r *recorder) AddBatch(groupIndex int, batch model.Batch) error {
	r.batches[groupIndex] = append(r.batches[groupIndex], batch)
	return nil
}

func (r *recorder) AddFailure(groupIndex int, err error) error {
	r.failures[groupIndex] = err
	return nil
}

func (m *fakeMachine) runGroups(groups ...Group) (*recorder, error) {
	r := &recorder{map[int][]model.Batch{}, map[int]error{}}
	return r, m.engine.RunExperiment(context.Background(), groups, r, r)
}

// measureGroup returns the samples of the group's last variant, one a round.
func (m *fakeMachine) measureGroup(t *testing.T, group Group) (samples []model.Sample) {
	t.Helper()
	r, err := m.runGroups(group)
	if err != nil || len(r.batches[0]) != testRoundCount || m.liveCount != 0 {
		t.Fatalf("got %d batches, %d live processes, error %v and failures %v", len(r.batches[0]), m.liveCount, err, r.failures)
	}
	for _, batch := range r.batches[0] {
		samples = append(samples, batch.Samples[len(batch.Samples)-1])
	}
	return samples
}

func checkClose(t *testing.T, name string, actual, expected, tolerance float64) {
	t.Helper()
	if !(math.Abs(actual-expected) <= tolerance*expected) {
		t.Errorf("%s is %.5g, expected %.5g within %g%%", name, actual, expected, 100*tolerance)
	}
}
