package main

import "testing"

// BenchmarkTwin is the workload twin as an ordinary benchmark.
func BenchmarkTwin(b *testing.B) {
	workload := newTwinWorkload()
	instance, err := workload.New(workload.Sizes[0], "", 1)
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		instance.Sequential()
	}
}
