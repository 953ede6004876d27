package goroutine

import (
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
)

func getIDAtDepth(depth int) uintptr {
	if depth == 0 {
		runtime.GC()
		return GetID()
	}
	return getIDAtDepth(depth - 1)
}

func TestIDIsUniqueAndSurvivesStackGrowth(t *testing.T) {
	const goroutineCount = 8
	var ids sync.Map
	var barrier, group sync.WaitGroup
	barrier.Add(goroutineCount)
	for range goroutineCount {
		group.Go(func() {
			id := GetID()
			if _, isDuplicate := ids.LoadOrStore(id, nil); isDuplicate || id == 0 || getIDAtDepth(10_000) != id {
				t.Errorf("ID %#x is zero, a duplicate, or not constant", id)
			}
			barrier.Done()
			barrier.Wait()
		})
	}
	group.Wait()
}

func TestBubblesAreDistinguished(t *testing.T) {
	if IsInBubble() || GetBubbleID() != "" {
		t.Error("detected a bubble outside synctest.Test")
	}
	ids := map[string]bool{"": true}
	for range 2 {
		synctest.Test(t, func(t *testing.T) {
			id, childID := GetBubbleID(), make(chan string)
			go func() { childID <- GetBubbleID() }()
			if <-childID != id || !IsInBubble() || ids[id] {
				t.Errorf("bubble ID %q is undetected, reused, or differs between goroutines", id)
			}
			ids[id] = true
		})
	}
}
