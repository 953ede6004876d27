package par

import (
	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/chunk"
)

// FoldSlice accumulates the elements of s into a state. It is the parallel form of
//
//	state := newState()
//	for _, element := range s {
//		state = add(state, element)
//	}
//
// It folds a few consecutive parts of s, about one for each steal, into states
// of their own, and merges adjacent states with the earlier one first. The
// result is the loop's if merging the states of two parts gives the state of
// their concatenation. The parts differ between runs.
//
// No state is used by two calls at once, or after it was passed to merge, so
// add and merge may modify and return their first argument. That suits a state
// that is costly to create, such as a histogram.
func FoldSlice[S ~[]E, E, A any](w *forkjoin.Worker, s S, newState func() A, add func(A, E) A, merge func(A, A) A) (result A) {
	callInlined(func() {
		state := newState()
		probe := chunk.Probe{Length: len(s), Speedup: float64(w.Workers()), ExtraTime: indirectCallTime}
		for probe.Advance() {
			for _, element := range s[probe.Start:probe.End] {
				state = add(state, element)
			}
		}
		if result = state; probe.End < len(s) {
			result = foldInParallel(w, s, &chunk.Segment[A]{End: probe.End, State: state}, newState, add, merge)
		}
	})
	return result
}

// foldInParallel folds the elements that follow first.
func foldInParallel[E, A any](w *forkjoin.Worker, s []E, first *chunk.Segment[A], newState func() A, add func(A, E) A, merge func(A, A) A) A {
	segments := chunk.FoldInParallel(w, first, len(s), func(segment *chunk.Segment[A], end int) {
		state := segment.State
		if segment.End == segment.Start {
			state = newState()
		}
		for _, element := range s[segment.End:end] {
			state = add(state, element)
		}
		segment.State = state
	})
	var unusedIdentity A
	return MapReduce(w, segments, func(segment *chunk.Segment[A]) A { return segment.State }, unusedIdentity, merge)
}
