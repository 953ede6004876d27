package forkjoin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/fjbench/fjbench/internal/goroutine"
)

// Config describes a pool. The zero Config is ready to use.
type Config struct {
	// Workers bounds how many goroutines run one job's tasks at a time, its
	// caller included, and how many of the pool's own goroutines run at a time.
	// Zero means GOMAXPROCS. The limit is 65,536.
	//
	// It is exceeded where waiting could deadlock: by a task that returns from
	// [Worker.Block], and by one that has waited 100 ms to resume.
	Workers int

	// MaxSpareWorkers bounds the extra goroutines that replace tasks inside
	// [Worker.Block]. They retire when they run out of work. Zero means 256.
	MaxSpareWorkers int

	// MaxWaitingJobs bounds the submitted jobs that have not started. When it is
	// reached, [Submit] and [Go] block. Zero means no bound.
	MaxWaitingJobs int

	// FIFO makes a worker run tasks that nobody joins, those of a [Scope] among
	// them, oldest first. The default, newest first, is faster and keeps fewer
	// tasks queued.
	FIFO bool

	// WrapWorker is called on each goroutine that the pool starts, and must call
	// work once; that returns when the worker retires. Use it to lock,
	// pin, renice or label a worker. The caller of [Invoke] is not wrapped.
	WrapWorker func(work func())

	// OnPanic receives the panics that nobody waits for: that of a job given to
	// [Go], and that of a [Future] which is collected without a call to Wait,
	// Join or Done. If it is nil, such a panic crashes the process.
	OnPanic func(*PanicError)
}

const (
	maxWorkerCount       = 1 << 16
	defaultMaxSpareCount = 256
)

// ErrClosed is the error of a job that a closed pool refused.
var ErrClosed = errors.New("forkjoin: the pool is closed")

// A Pool runs jobs. It starts workers when there is work for them, and an idle
// pool uses no CPU. Its methods may be called from any goroutine.
//
// A nil *Pool is the common pool. It has the zero [Config], is resized to
// GOMAXPROCS whenever a job is given to it, keeps no idle goroutines and is
// never closed. Each testing/synctest bubble has its own.
type Pool struct {
	size           atomic.Int32
	cpuCount       atomic.Int32 // GOMAXPROCS when size was set
	maxSpareCount  int32
	maxIdleCount   int32
	isFIFO         bool
	isInBubble     bool // the clock does not advance during a spin
	canYield       bool // false in a bubble, whose clock stops while a goroutine waits for a mutex
	wrapWorker     func(func())
	onPanic        func(*PanicError)
	queueSemaphore chan struct{} // holds a token for each waiting job; nil if there is no bound
	workerCache    sync.Pool     // of *Worker
	counterShards  []counterShard

	closing, terminated chan struct{}
	abortContext        context.Context // done once isAborted is set
	cancelAbortContext  context.CancelFunc
	isAborted           atomic.Bool
	isStopped           atomic.Bool // closed, and every job has ended
	preemption          preemption
	_                   cacheLine

	runningCount   atomic.Int32 // permits held; see permit.go
	_              cacheLine
	searchingCount atomic.Int32 // permit holders that are looking for a task
	_              cacheLine
	jobCount       atomic.Int64 // accepted and not ended, plus closedFlag
	_              cacheLine

	waitingJobs     queue[job]
	waitingJobCount atomic.Int32 // incremented after a push, decremented after a claim
	_               cacheLine

	waitingWorkers     queue[Worker] // they have a job slot, and need a permit
	waitingWorkerCount atomic.Int32
	resumeCount        atomic.Uint64
	_                  cacheLine

	idleWorkers    stack[Worker]
	idleCount      atomic.Int32
	blockedCount   atomic.Int32
	referenceCount atomic.Int32 // goroutines and calls that may start one, plus 1 until isStopped
	nextShardIndex atomic.Uint32
	_              cacheLine

	registry registrySegment
}

const closedFlag = 1 << 62

// NewPool returns a pool, which should be closed after use. It panics if a
// number in config is out of range.
func NewPool(config Config) *Pool {
	switch {
	case config.Workers < 0 || config.Workers > maxWorkerCount:
		panic(fmt.Sprintf("forkjoin: Config.Workers is %d; it must be from 1 to %d, or 0 for GOMAXPROCS", config.Workers, maxWorkerCount))
	case config.MaxSpareWorkers < 0:
		panic(fmt.Sprintf("forkjoin: Config.MaxSpareWorkers is %d; it must be positive, or 0 for %d", config.MaxSpareWorkers, defaultMaxSpareCount))
	case config.MaxWaitingJobs < 0:
		panic(fmt.Sprintf("forkjoin: Config.MaxWaitingJobs is %d; it must be positive, or 0 for no bound", config.MaxWaitingJobs))
	}
	cpuCount := runtime.GOMAXPROCS(0)
	size := cmp.Or(config.Workers, cpuCount)
	p := &Pool{
		maxSpareCount: int32(min(cmp.Or(config.MaxSpareWorkers, defaultMaxSpareCount), math.MaxInt32)),
		maxIdleCount:  int32(size),
		isFIFO:        config.FIFO,
		isInBubble:    goroutine.IsInBubble(),
		wrapWorker:    config.WrapWorker,
		onPanic:       config.OnPanic,
		counterShards: make([]counterShard, min(size, runtime.NumCPU())),
		closing:       make(chan struct{}),
		terminated:    make(chan struct{}),
	}
	p.canYield = !p.isInBubble
	p.size.Store(int32(size))
	p.cpuCount.Store(int32(cpuCount))
	p.referenceCount.Store(1)
	p.waitingJobs.init()
	p.waitingWorkers.init()
	p.abortContext, p.cancelAbortContext = context.WithCancel(context.Background())
	p.workerCache.New = func() any { return newWorker(p) }
	if p.wrapWorker == nil {
		p.wrapWorker = func(work func()) { work() }
	}
	if p.onPanic == nil {
		p.onPanic = func(err *PanicError) { panic(err) }
	}
	if config.MaxWaitingJobs > 0 {
		p.queueSemaphore = make(chan struct{}, config.MaxWaitingJobs)
	}
	return p
}
