package forkjoin

import (
	"sync"
	"sync/atomic"
	"testing"
)

func TestQueueDeliversEachValueOnceAndInOrder(t *testing.T) {
	const goroutineCount, valuesPerGoroutine = 4, 20_000
	type message struct{ producer, sequence int }
	var q queue[message]
	q.init()
	var deliveryCount atomic.Int64
	var group sync.WaitGroup
	for producer := range goroutineCount {
		group.Go(func() {
			var lastSequences [goroutineCount]int
			for sequence := 1; sequence <= valuesPerGoroutine; sequence++ {
				entry := newQueueEntry(&message{producer, sequence})
				if q.push(entry); sequence%3 == 0 && entry.claim() != nil {
					deliveryCount.Add(1)
				} else if m := q.pop(); m != nil {
					if deliveryCount.Add(1); m.sequence <= lastSequences[m.producer] {
						t.Errorf("sequence %d followed %d", m.sequence, lastSequences[m.producer])
					}
					lastSequences[m.producer] = m.sequence
				}
			}
		})
	}
	group.Wait()
	for q.pop() != nil {
		deliveryCount.Add(1)
	}
	if deliveryCount.Load() != goroutineCount*valuesPerGoroutine {
		t.Errorf("%d of %d values were delivered", deliveryCount.Load(), goroutineCount*valuesPerGoroutine)
	}
}

func TestRegistryScanVisitsEachWorkerOnce(t *testing.T) {
	p := NewPool(Config{})
	defer p.Close()
	workers := make([]*Worker, 200)
	for i := range workers {
		workers[i] = newWorker(p)
		workers[i].register()
	}
	for _, w := range workers[30:150] {
		w.unregisterIfEmpty()
	}
	for seed := range uint32(len(workers)) {
		visitCounts := map[*Worker]int{}
		p.findWorker(seed, func(w *Worker) bool { visitCounts[w]++; return false })
		for i, w := range workers {
			if isRegistered := i < 30 || i >= 150; visitCounts[w] > 1 || (visitCounts[w] == 1) != isRegistered {
				t.Fatalf("seed %d: worker %d was visited %d times", seed, i, visitCounts[w])
			}
		}
	}
}
