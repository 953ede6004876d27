package forkjoin

import "sync/atomic"

// Stats describes a pool. Its fields are read one after another, so they need
// not be consistent with each other while the pool is busy.
type Stats struct {
	Workers     int // the pool size
	Running     int // the pool's goroutines that run a task or search for one
	Idle        int // the pool's goroutines that are parked without a task
	Blocked     int // tasks inside Block that have released their permit
	WaitingJobs int // submitted and not started

	// Totals since the pool was created.
	QueuedForks uint64 // forks that were made stealable; elided ones are not counted
	Steals      uint64 // tasks taken from another worker's deque
	Parks       uint64 // times that a worker or a joiner stopped for lack of work
}

// A counterShard holds the totals of some of a pool's workers.
type counterShard struct {
	forkCount, stealCount, parkCount atomic.Uint64
	_                                cacheLine
}

func (p *Pool) assignCounterShard() *counterShard {
	return &p.counterShards[p.nextShardIndex.Add(1)%uint32(len(p.counterShards))]
}

// forkCountBatchSize saves most queued forks an atomic write.
const forkCountBatchSize = 64

func (w *Worker) publishForkCountBatch() {
	if w.unpublishedForkCount >= forkCountBatchSize {
		w.publishForkCount()
	}
}

func (w *Worker) publishForkCount() {
	if w.unpublishedForkCount > 0 {
		w.counters.forkCount.Add(w.unpublishedForkCount)
		w.unpublishedForkCount = 0
	}
}

// Stats returns the state of p. QueuedForks is exact for jobs that have ended,
// and may lack the latest forks of each running worker.
func (p *Pool) Stats() Stats {
	p = p.resolve()
	stats := Stats{
		Workers:     int(p.size.Load()),
		Running:     int(p.runningCount.Load()),
		Idle:        int(p.idleCount.Load()),
		Blocked:     int(p.blockedCount.Load()),
		WaitingJobs: int(max(p.waitingJobCount.Load(), 0)),
	}
	for i := range p.counterShards {
		shard := &p.counterShards[i]
		stats.QueuedForks += shard.forkCount.Load()
		stats.Steals += shard.stealCount.Load()
		stats.Parks += shard.parkCount.Load()
	}
	return stats
}
