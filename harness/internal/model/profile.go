package model

import "time"

// A Profile describes a job's task tree, as serial runs of it show it. A strand
// is a stretch of one task that holds no fork, join or Block.
type Profile struct {
	Work    time.Duration // all strands together, except those in Block
	Blocked time.Duration // all strands in Block
	Span    time.Duration // the longest chain of strands that must run in order
	Forks   int64
	Depth   int64 // the most forks on any such chain

	Overhead time.Duration // the recorder's own cost, which was taken out of Work
	Unsteady bool          // the tree differed between runs, so interrupts may remain in Span
}

// SchedulerCosts are what the steps of scheduling take on a machine.
type SchedulerCosts struct {
	Fork  time.Duration // to queue a fork and take it back
	Steal time.Duration // to have a spinning worker run a fork, and join it
	Wake  time.Duration // the same, when the worker is parked
}
