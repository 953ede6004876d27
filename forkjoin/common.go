package forkjoin

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"weak"

	"github.com/fjbench/fjbench/internal/goroutine"
)

// processCommonPool is created at initialization, which is outside any bubble.
var processCommonPool = newCommonPool()

// bubbleCommonPools maps the ID of a testing/synctest bubble to a
// weak.Pointer[Pool]. Bubbles cannot share goroutines or channels.
var bubbleCommonPools sync.Map

// newCommonPool returns a pool that needs no Close: a worker that finds no task
// exits instead of parking. Starting a goroutine costs about as much as waking one.
func newCommonPool() *Pool {
	p := NewPool(Config{})
	p.maxIdleCount, p.abortContext = 0, context.Background()
	return p
}

// resolve returns p, or the caller's common pool if p is nil.
func (p *Pool) resolve() *Pool {
	if p != nil {
		if p.size.Load() == 0 {
			panic("forkjoin: a Pool must come from NewPool")
		}
		return p
	}
	if p = processCommonPool; goroutine.IsInBubble() {
		p = getBubbleCommonPool()
	}
	if size := int32(runtime.GOMAXPROCS(0)); size != p.size.Load() || size != p.cpuCount.Load() {
		p.cpuCount.Store(size)
		p.size.Store(size)
		p.dispatchPermits()
	}
	return p
}

func getBubbleCommonPool() *Pool {
	id := goroutine.GetBubbleID()
	for {
		if entry, ok := bubbleCommonPools.Load(id); ok {
			if p := entry.(weak.Pointer[Pool]).Value(); p != nil {
				return p
			}
			bubbleCommonPools.CompareAndDelete(id, entry)
		}
		p := newCommonPool()
		entry := weak.Make(p)
		if _, isLoaded := bubbleCommonPools.LoadOrStore(id, entry); !isLoaded {
			runtime.AddCleanup(p, func(id string) { bubbleCommonPools.CompareAndDelete(id, entry) }, id)
			return p
		}
	}
}

// invokeCommon serves the calls that were given a nil *Worker.
func invokeCommon[A any](f func(*Worker, A) struct{}, arg A) {
	// The job is never refused, and only FailJob can cancel it.
	if _, err := Invoke(context.Background(), nil, f, arg); err != nil {
		panic(newUnreturnableError(err))
	}
}

func newUnreturnableError(err error) error {
	return fmt.Errorf("forkjoin: FailJob was called under a nil *Worker, which has no job to return the error; use Invoke or Submit: %w", err)
}
