//go:build unix

package forkjoin_test

import (
	"syscall"
	"testing"
	"time"

	"github.com/fjbench/fjbench/forkjoin"
)

// BenchmarkIdle reports what the whole process spends per second on a pool
// that has been used and left open. Its own sleep accounts for a few wake-ups.
func BenchmarkIdle(b *testing.B) {
	p := newPool(b, forkjoin.Config{Workers: 8})
	forkjoin.Submit(b.Context(), p, fib, 30).Wait()
	waitUntil(b, "the workers park", func() bool { return p.Stats().Running == 0 })
	var before, after syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &before)
	for b.Loop() {
		time.Sleep(time.Second)
	}
	syscall.Getrusage(syscall.RUSAGE_SELF, &after)
	cpu := after.Utime.Nano() + after.Stime.Nano() - before.Utime.Nano() - before.Stime.Nano()
	b.ReportMetric(float64(cpu)/float64(b.N), "cpu-ns/op")
	b.ReportMetric(float64(after.Nvcsw-before.Nvcsw)/float64(b.N), "wake-ups/op")
}
