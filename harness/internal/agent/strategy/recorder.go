package strategy

import (
	"context"
	"time"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/internal/schedulerhook"
)

// A Recorder is a scheduler that runs every task at once on the goroutine that
// forks it, and times the strands. It needs memory for the tasks that have
// started and not ended, and a fixed amount for its filter.
type Recorder struct {
	now             func() time.Duration
	runner          *Runner
	overheadByEvent [eventCount]time.Duration // the measured duration of an empty strand, by its end event
	filter          interruptFilter
	best            model.Profile
	runCount        int

	// The run in progress.
	profile        model.Profile
	path           pathLength // the longest that ends at the running strand
	strandStart    time.Duration
	isBlocking     bool
	elapsedByEvent [eventCount]time.Duration // by the end event of the strands
}

// A pathLength measures a path through the task tree. Its two measures are maximized separately.
type pathLength struct {
	time      time.Duration
	forkCount int64
}

func (c pathLength) getMaximum(other pathLength) pathLength {
	return pathLength{max(c.time, other.time), max(c.forkCount, other.forkCount)}
}

// NewRecorder returns a recorder for one job, whose tasks see a pool of the
// given size. It reads the time from now, and must be closed.
func NewRecorder(now func() time.Duration, workerCount int) (*Recorder, error) {
	const depth, runCount = 8, 10
	r := &Recorder{now: now}
	r.runner = &Runner{
		ctx:  schedulerhook.With(context.Background(), schedulerhook.Options{Scheduler: r}),
		pool: forkjoin.NewPool(forkjoin.Config{Workers: workerCount}),
	}
	for range runCount {
		if err := r.Run(func(w *forkjoin.Worker) { forkEmptyTree(w, depth) }); err != nil {
			r.Close()
			return nil, err
		}
	}
	// Each fork of the tree brings one event of each of these three kinds. Before a
	// fork the library allocates; the other events cost what the end of a task does.
	var overheadByEvent [eventCount]time.Duration
	for e := range eventCount {
		proxyEvent := taskEndEvent
		if e == forkEvent || e == joinEvent {
			proxyEvent = e
		}
		overheadByEvent[e] = r.elapsedByEvent[proxyEvent] / time.Duration(r.profile.Forks)
	}
	*r = Recorder{now: now, runner: r.runner, overheadByEvent: overheadByEvent}
	return r, nil
}

func forkEmptyTree(w *forkjoin.Worker, depth int) struct{} {
	if depth > 0 {
		forkjoin.Join(w, forkEmptyTree, depth-1, depth-1)
	}
	return struct{}{}
}

// Close releases the recorder's pool.
func (r *Recorder) Close() { r.runner.Close() }

// Profile returns the profile with the shortest span among the runs so far.
func (r *Recorder) Profile() model.Profile { return r.best }

// Run runs the job once more. Each run removes more interrupts from the profile.
// A panic in the job is returned as an error.
func (r *Recorder) Run(root func(*forkjoin.Worker)) error {
	r.profile, r.path, r.elapsedByEvent = model.Profile{}, pathLength{}, [eventCount]time.Duration{}
	r.filter.startRun()
	if err := r.runner.Run(func(w *forkjoin.Worker) {
		r.strandStart = r.now()
		root(w)
		r.endStrand(rootEndEvent)
		r.strandStart = r.now() // unjoined forks are joined next
	}); err != nil {
		return err
	}
	r.updateBestProfile(r.filter.endRun())
	return nil
}

// updateBestProfile merges the run that has just ended into the best profile.
func (r *Recorder) updateBestProfile(isSameTree bool) {
	p := r.profile
	p.Span, p.Depth = r.path.time, r.path.forkCount
	p.Work = max(p.Work, p.Span-p.Blocked, 0)
	switch {
	case !isSameTree:
		// The filter clamped this run to another tree's durations.
		r.best.Unsteady = true
	case r.runCount == 0 || p.Span <= r.best.Span:
		p.Unsteady = r.best.Unsteady
		r.best = p
	}
	r.runCount++
}

// An event is what ends a strand.
type event uint8

const (
	forkEvent event = iota + 1
	taskEndEvent
	joinEvent
	blockEvent
	unblockEvent
	rootEndEvent
	eventCount
)

// endStrand records the running strand. The caller restarts the clock when its own work is done.
func (r *Recorder) endStrand(endEvent event) {
	elapsed := r.filter.clampDuration(r.now()-r.strandStart, endEvent) - r.overheadByEvent[endEvent]
	r.elapsedByEvent[endEvent] += elapsed
	// An empty strand is as often under the overhead as over it. The errors cancel in
	// a sum, so only the path, which is a maximum, drops the negative ones.
	r.path.time += max(elapsed, 0)
	if r.isBlocking {
		r.profile.Blocked += max(elapsed, 0)
	} else {
		r.profile.Work += elapsed
	}
	r.profile.Overhead += r.overheadByEvent[endEvent]
}

// NewGroup implements [schedulerhook.Scheduler].
func (r *Recorder) NewGroup() schedulerhook.Group { return &recordedGroup{Recorder: r} }

// Block implements [schedulerhook.Scheduler].
func (r *Recorder) Block(wait func()) {
	r.endStrand(blockEvent)
	wasBlocking := r.isBlocking
	defer func() { // a task may recover from a panic in wait
		r.endStrand(unblockEvent)
		r.isBlocking = wasBlocking
		r.strandStart = r.now()
	}()
	r.isBlocking = true
	r.strandStart = r.now()
	wait()
}

type recordedGroup struct {
	*Recorder
	end pathLength // the longest that ends with one of the group's tasks
}

func (g *recordedGroup) Fork(task func()) {
	g.endStrand(forkEvent)
	g.profile.Forks++
	g.path.forkCount++
	parent, wasBlocking := g.path, g.isBlocking
	g.isBlocking = false
	g.strandStart = g.now()
	task()
	g.endStrand(taskEndEvent)
	g.end = g.end.getMaximum(g.path)
	g.path, g.isBlocking = parent, wasBlocking
	g.strandStart = g.now()
}

func (g *recordedGroup) Join() {
	g.endStrand(joinEvent)
	g.path = g.path.getMaximum(g.end)
	g.strandStart = g.now()
}
