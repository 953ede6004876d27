package main

import (
	"context"
	"math/rand/v2"
	"runtime"
	"sync"
	"time"
)

// startBackgroundLoad makes this process, which is never the one measured,
// alternate between spinning on every CPU and sleeping, for 0.1 to 1 s each.
func (c *calibration) startBackgroundLoad() (stop func()) {
	return c.repeatInBackground(func(ctx context.Context, random *rand.Rand) {
		burst, cancel := context.WithTimeout(ctx, drawDuration(random, 100*time.Millisecond, time.Second))
		defer cancel()
		var spinners sync.WaitGroup
		for range runtime.NumCPU() {
			spinners.Go(func() {
				for burst.Err() == nil {
				}
			})
		}
		spinners.Wait()
		sleepUnlessCanceled(ctx, drawDuration(random, 100*time.Millisecond, time.Second))
	})
}

// repeatInBackground calls step in a loop until stop cancels its context.
func (c *calibration) repeatInBackground(step func(context.Context, *rand.Rand)) (stop func()) {
	ctx, cancel := context.WithCancel(c.ctx)
	random := rand.New(rand.NewPCG(c.random.Uint64(), 0))
	var loop sync.WaitGroup
	loop.Go(func() {
		for ctx.Err() == nil {
			step(ctx, random)
		}
	})
	return func() { cancel(); loop.Wait() }
}

func drawDuration(random *rand.Rand, minimum, maximum time.Duration) time.Duration {
	return minimum + time.Duration(random.Int64N(int64(maximum-minimum)))
}

func sleepUnlessCanceled(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}
