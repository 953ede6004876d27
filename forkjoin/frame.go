package forkjoin

// A frame is the queued half of a Join. Frames are reused, so that Join
// allocates nothing. An unused frame refers to no user data, so a deque need
// not clear a slot that held one.
type frame[A, R any] struct {
	task
	call[A, R]
	result R

	owner *Worker
	depth int    // its index in owner.frameCaches
	index uint64 // in owner's deque
	_     cacheLine
}

func (fr *frame[A, R]) run(w *Worker) { fr.result = fr.consume(w) }

// A frameCache holds a worker's frames for one nesting depth of queued Joins:
// one *frame[A, R] for each instantiation that has been used at that depth.
type frameCache struct {
	latest body
	others []body
}

// maxCachedDepth bounds what a deep recursion retains after its job.
const maxCachedDepth = 256

// loadFrame finds or allocates the frame for w's next Join, and makes it the
// latest of its depth.
func loadFrame[A, R any](w *Worker) *frame[A, R] {
	if w.joinDepth == len(w.frameCaches) {
		w.frameCaches = append(w.frameCaches, frameCache{})
	}
	cache := &w.frameCaches[w.joinDepth]
	for i, other := range cache.others {
		if fr, ok := other.(*frame[A, R]); ok {
			cache.latest, cache.others[i] = fr, cache.latest
			return fr
		}
	}
	fr := &frame[A, R]{owner: w, depth: w.joinDepth}
	fr.body, fr.kind = fr, frameTask
	cache.replaceLatest(fr)
	return fr
}

func (c *frameCache) replaceLatest(fr body) {
	if c.latest == nil {
		c.latest = fr
		return
	}
	for i, other := range c.others {
		if other == nil {
			c.latest, c.others[i] = fr, c.latest
			return
		}
	}
	c.latest, c.others = fr, append(c.others, c.latest)
}

// tryReclaim takes the frame's call back, unless a thief has it.
func (fr *frame[A, R]) tryReclaim() bool {
	w := fr.owner
	if w.deque.bottom.Load() == fr.index+1 {
		return w.deque.tryRemoveNewest(fr.index)
	}
	// The left half forked tasks that it did not join, and they are newer.
	if getDistance(w.deque.top.Load(), fr.index) < 0 || !fr.tryClaim() {
		return false
	}
	w.frameCaches[fr.depth].latest = nil // a stale entry still refers to fr
	return true
}

// takeResult returns the outcome of a frame that a thief has run, and resets
// the frame.
func (fr *frame[A, R]) takeResult() (result R, hasFailed bool) {
	result, fr.result = fr.result, result
	hasFailed, fr.hasFailed = fr.hasFailed, false
	fr.runner.Store(nil)
	fr.done.waiters.Store(nil)
	fr.isClaimed.Store(false)
	return result, hasFailed
}

// finishStolen ends a Join whose right half a thief has run.
func (fr *frame[A, R]) finishStolen() R {
	w := fr.owner
	w.joinDepth = fr.depth
	w.recordJoin()
	result, hasFailed := fr.takeResult()
	if hasFailed {
		panic(w.job.Load().panicError.Load())
	}
	return result
}

// abandon skips the frame's call if it has not started, and otherwise waits
// for it. It runs no task, since the goroutine is unwinding.
func (fr *frame[A, R]) abandon() {
	w := fr.owner
	if fr.tryReclaim() {
		fr.call = call[A, R]{}
	} else {
		w.await(&fr.done, nil)
		fr.takeResult()
	}
	w.joinDepth = fr.depth
	w.stopEliding()
}
