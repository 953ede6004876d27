package forkjoin

// Join returns f(w, left) and f(w, right), which it may compute in parallel.
// It may as well compute one after the other, so they must not wait for each
// other.
//
// Join allocates nothing, though a closure that is passed as f may be allocated.
// When forks come faster than about one in a few microseconds and other tasks
// are already stealable, it makes two plain calls.
func Join[A, R any](w *Worker, f func(*Worker, A) R, left, right A) (a, b R) {
	callInline(func() {
		if w != nil && w.isEliding.Load() {
			a = f(w, left)
			b = f(w, right)
		} else {
			a, b = joinQueued(w, f, left, right)
		}
	})
	return a, b
}

// callInline gets Join inlined into its callers, where f is a known function
// and the calls of it are direct. Three calls are far over the compiler's
// inlining budget, but a closure's body does not count against that, and a
// closure that is called once has ten times the budget.
func callInline(body func()) { body() }

// JoinPair is [Join] for two functions, whose result types may differ. It
// allocates once unless the fork is elided.
func JoinPair[A, B any](w *Worker, left func(*Worker) A, right func(*Worker) B) (A, B) {
	if w != nil && w.isEliding.Load() {
		return left(w), right(w)
	}
	pair := &struct {
		left  pairHalf[A]
		right pairHalf[B]
	}{pairHalf[A]{f: left}, pairHalf[B]{f: right}}
	joinQueued[body](w, runBody, &pair.left, &pair.right)
	return pair.left.result, pair.right.result
}

type pairHalf[R any] struct {
	f      func(*Worker) R
	result R
}

func (h *pairHalf[R]) run(w *Worker) { h.result = h.f(w) }

func runBody(w *Worker, b body) struct{} {
	b.run(w)
	return struct{}{}
}

// Do calls every function, in parallel where it can, and returns when all have
// returned. As with [Join], they must not wait for each other.
func Do(w *Worker, fs ...func(*Worker)) {
	switch {
	case len(fs) == 0:
	case w == nil:
		invokeCommon(runActions, fs)
	default:
		runActions(w, fs)
	}
}

func runActions(w *Worker, fs []func(*Worker)) struct{} {
	if len(fs) == 1 {
		fs[0](w)
	} else {
		Join(w, runActions, fs[:len(fs)/2], fs[len(fs)/2:])
	}
	return struct{}{}
}

// joinQueued has the deque's push and pop written out: for a fork that is not
// stolen, each call would add about a tenth to its cost.
func joinQueued[A, R any](w *Worker, f func(*Worker, A) R, left, right A) (a, b R) {
	if !w.isCurrent() {
		return joinOnCurrentWorker(w, f, left, right)
	}
	if w.throttle.remainingTokens <= 0 || w.pool.preemption.isYieldRequested.Load() {
		if !w.shouldQueue() {
			return f(w, left), f(w, right)
		}
	}
	var fr *frame[A, R]
	if uint(w.joinDepth) < uint(len(w.frameCaches)) {
		fr, _ = w.frameCaches[w.joinDepth].latest.(*frame[A, R])
	}
	if fr == nil {
		fr = loadFrame[A, R](w)
	}
	w.joinDepth++
	w.unpublishedForkCount++
	d := &w.deque
	index := d.bottom.Load()
	fr.call, fr.index = call[A, R]{f, right}, index
	if index-d.top.Load()-1 < w.maxUnfencedSize && d.ownerRing.getSlot(index).Load() == &fr.task {
		storeIndexRelease(&d.bottom, index+1) // see permit.go
		if d.top.Load() == index {
			w.signalQueuedTask() // thieves emptied the deque meanwhile, and may have parked
		}
	} else {
		w.pushTask(&fr.task)
	}

	outstanding := fr
	defer func() {
		if outstanding == nil {
			return
		}
		// Only the innermost Join recovers. If all did, a deep recursion would
		// accumulate a panic for each level.
		var recovered any
		if j := outstanding.owner.job.Load(); j.panicError.Load() == nil {
			recovered = recover()
			j.recordPanic(recovered)
		}
		outstanding.abandon()
		if recovered != nil {
			panic(recovered)
		}
	}()

	a = f(w, left)
	if d.bottom.Load() == index+1 {
		if d.bottom.Store(index); getDistance(d.top.Load(), index) > 0 {
			goto reclaimed
		}
		storeIndexRelease(&d.bottom, index+1)
	}
	if !fr.tryReclaim() {
		w.await(&fr.done, &fr.task)
		outstanding = nil
		return a, fr.finishStolen()
	}
reclaimed:
	outstanding = nil
	fr.call = call[A, R]{}
	w.joinDepth--
	w.recordUnstolenFork()
	b = f(w, right)
	w.recordJoin()
	return a, b
}

// joinOnCurrentWorker is not inlined, to keep its caller's stack frame small.
//
//go:noinline
func joinOnCurrentWorker[A, R any](w *Worker, f func(*Worker, A) R, left, right A) (R, R) {
	switch w = w.resolveSlow(); {
	case w == nil:
		return joinOnCommonPool(f, left, right)
	case w.external != nil:
		return joinExternal(w, f, left, right)
	}
	return joinQueued(w, f, left, right)
}

//go:noinline
func joinOnCommonPool[A, R any](f func(*Worker, A) R, left, right A) (a, b R) {
	invokeCommon(runAction, func(w *Worker) { a, b = Join(w, f, left, right) })
	return a, b
}
