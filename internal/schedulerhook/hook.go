// Package schedulerhook lets the harness run code that is written for package forkjoin
// under another scheduler. The choice travels in the context that is given to
// forkjoin.Invoke, so it adds nothing to the public API or to the fast path of
// a fork.
package schedulerhook

import "context"

// A Scheduler stands in for the pool behind every kind of fork. Its methods
// are called from whichever goroutines it runs tasks on.
type Scheduler interface {
	// NewGroup returns an empty group.
	NewGroup() Group
	// Block calls wait, which may block.
	Block(wait func())
}

// A Group is a set of tasks that are waited for together. A Join or a Fork
// makes a group of one task; a scope makes one of many.
type Group interface {
	// Fork runs task, now or later. The group's own tasks may call it.
	// A task does not panic.
	Fork(task func())
	// Join returns when every task of the group has ended. It may be called
	// more than once, and from several tasks.
	Join()
}

// Options say how the forks of one job are scheduled.
type Options struct {
	// Eager makes the pool queue every fork.
	Eager bool
	// Scheduler, if set, runs the forks in place of the pool.
	Scheduler Scheduler
}

type key struct{}

// With returns a context that carries options.
func With(ctx context.Context, options Options) context.Context {
	return context.WithValue(ctx, key{}, options)
}

// From returns the options in ctx, or the zero Options.
func From(ctx context.Context) Options {
	options, _ := ctx.Value(key{}).(Options)
	return options
}
