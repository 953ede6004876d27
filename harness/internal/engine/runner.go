package engine

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/fjbench/fjbench/harness/internal/subject"
)

const (
	// A measurement with a shorter pause than longPause is retaken at most
	// maxPauseRetakes times: an overloaded machine looks like endless short pauses.
	longPause       = time.Second
	maxPauseRetakes = 3
	// A variant fails after maxRetakes pauses in a row, as under a tool that limits its CPU time by signals.
	maxRetakes = 20
	// A plain loop may take this many times LoopTime on top of the timeout.
	loopTimeoutFactor = 5
)

// A startError is the failure of a subject's StartSession.
type startError struct{ error }

func (e startError) Unwrap() error { return e.error }

// A runner takes one variant's measurements in one round.
type runner struct {
	engine   *Engine
	profile  *profile
	schedule schedule
	round    int

	session subject.Session // nil if no process is live
	cancel  context.CancelCauseFunc

	startTime time.Duration // of the latest process
	cpuTime   time.Duration // of all its processes
}

// start starts a process and warms it up, unless one is live.
func (r *runner) start(ctx context.Context) error {
	if r.session != nil {
		return nil
	}
	config := subject.ProcessConfig{Cell: r.profile.Cell, Round: r.round, IterationCount: r.schedule.iterationCount, MeasurementCount: r.schedule.getCallCount()}
	if r.schedule.isPlainLoop() {
		config.LoopTime = r.engine.options.LoopTime
	}
	if r.engine.options.Machine.Pinned {
		config.CPUs = r.profile.cpus
	}
	var processContext context.Context
	processContext, r.cancel = context.WithCancelCause(ctx)
	began := r.engine.clock.readActiveTime()
	err := r.watchCall(ctx, func() {}, func() error {
		session, err := r.profile.Subject.StartSession(processContext, config)
		if err != nil {
			return startError{err}
		}
		r.session = session
		return nil
	})
	if err != nil {
		return err
	}
	r.session.Suspend()
	r.startTime = r.engine.clock.readActiveTime() - began
	if r.schedule.hasWarmUp {
		_, err = r.observe(ctx)
	}
	return err
}

func (r *runner) close() {
	if r.session != nil {
		// The measurements are complete, whatever a teardown makes of its time.
		_ = r.watchCall(context.Background(), func() {}, r.session.Close)
		r.cpuTime += r.session.ReadUsage().CPUTime
		r.session = nil
	}
	if r.cancel != nil {
		r.cancel(nil)
	}
}

// measure returns the next measurement that no pause has hit. A process that
// takes a single measurement lives only that long.
func (r *runner) measure(ctx context.Context) (observation, error) {
	for retakeCount := range maxRetakes {
		if r.engine.hasBudgetEnded() {
			return observation{}, errBudgetEnded
		}
		if err := r.start(ctx); err != nil {
			return observation{}, err
		}
		result, err := r.observe(ctx)
		isPaused := result.wasStopped || result.pausedTime >= longPause ||
			retakeCount < maxPauseRetakes && (result.pausedTime > 0 || r.profile.isAlwaysRunnable && result.isStalled())
		if r.schedule.measurementCount == 1 {
			r.close()
		}
		if err != nil || !isPaused {
			return result, err
		}
	}
	return observation{}, &VariantError{r.profile.Variant, fmt.Errorf("%d measurements in a row were paused; end whatever stops this process, such as cpulimit", maxRetakes)}
}

// observe takes one measurement, with the scheduler's counts during it.
func (r *runner) observe(ctx context.Context) (observation, error) {
	// The threads may have waited for a CPU on their way to being suspended.
	r.cpuTime += r.session.ReadUsage().CPUTime
	clock := r.engine.clock
	began := clock.readActiveTime()
	pausedBefore := clock.pausedTime
	var readings []usageReading
	readUsage := func() {
		end := clock.readActiveTime() - began
		readings = append(readings, usageReading{r.session.ReadUsage(), end})
	}
	var measurement subject.Measurement
	r.session.Resume()
	err := r.watchCall(ctx, readUsage, func() (err error) {
		measurement, err = r.session.Measure()
		r.session.Suspend()
		return err
	})
	if err != nil {
		return observation{}, err
	}
	readUsage()
	result := newObservation(r, measurement, readings)
	result.pausedTime = clock.pausedTime - pausedBefore
	r.cpuTime += result.cpuTime
	r.engine.progress.redraw()
	return result, nil
}

// watchCall runs call, and meanwhile calls poll every pollInterval and enforces
// the timeout and the budget. Neither counts pauses.
func (r *runner) watchCall(ctx context.Context, poll func(), call func() error) error {
	engine := r.engine
	deadline := engine.clock.readActiveTime() + engine.options.Timeout
	if r.schedule.isPlainLoop() {
		deadline += loopTimeoutFactor * engine.options.LoopTime
	}
	var (
		mutex       sync.Mutex // guards these, and the engine until call returns
		timer       *time.Timer
		hasReturned bool
		cause       error
	)
	mutex.Lock()
	timer = time.AfterFunc(pollInterval, func() {
		mutex.Lock()
		defer mutex.Unlock()
		if hasReturned {
			return
		}
		poll()
		switch {
		case engine.hasBudgetEnded():
			cause = errBudgetEnded
		case engine.clock.readActiveTime() > deadline:
			cause = fmt.Errorf("stopped after %v without an answer; if it is slow and not stuck, raise --timeout", engine.options.Timeout)
		default:
			timer.Reset(pollInterval)
			return
		}
		r.cancel(cause)
	})
	mutex.Unlock()

	err := call()
	mutex.Lock()
	defer mutex.Unlock()
	hasReturned = true
	timer.Stop()
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case cause == errBudgetEnded:
		return cause
	case err != nil || cause != nil: // after a timeout, err holds cause and the process's output
		return &VariantError{r.profile.Variant, cmp.Or(err, cause)}
	}
	return nil
}
