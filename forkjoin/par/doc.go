// Package par sorts, searches and transforms slices in parallel. It is shaped
// like package slices, and orders and compares as that does. No function takes
// a threshold.
//
// The first argument of each function is the [forkjoin.Worker] of the calling
// task. Outside a task pass nil, and the work goes to the common pool:
//
//	par.Sort(nil, numbers)
//
// # Callbacks
//
// A callback is called from several goroutines at once, in no set order, and
// its calls must not wait for each other. It may itself call this package.
//
// # Cancellation
//
// [TryForEach], [TryMap] and [FindIndex] stop early in a cancelled job. Any other
// call that returns has done all its work.
//
// # Panics
//
// A panic in a callback reaches the caller after every other running callback
// has ended. If the call had forked, the value may arrive wrapped in a
// [forkjoin.PanicError]. A slice that was being sorted still holds all its
// elements, in some order.
package par
