package engine

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestBudgetWithoutTimeForThePilotMarksBatchesUnchecked(t *testing.T) {
	for budget, isUnchecked := range map[time.Duration]bool{time.Second: true, 5 * time.Second: false} {
		synctest.Test(t, func(t *testing.T) {
			m := newFakeMachine(Options{Budget: budget})
			r, err := m.runGroups(m.newGroup(steadySubject, steadySubject))
			if err != nil || len(r.batches[0]) != testRoundCount || time.Since(m.began) > budget {
				t.Fatalf("budget %v: %d batches in %v, error %v", budget, len(r.batches[0]), time.Since(m.began), err)
			}
			if r.batches[0][0].Unchecked != isUnchecked {
				t.Errorf("budget %v: expected Unchecked to be %t", budget, isUnchecked)
			}
		})
	}
}

func TestBudgetErrorNamesASufficientBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		late := fakeSubject{getCost: addCostIf(iterationTime, func(s *fakeSession) bool { return s.iterationIndex >= 2500 })}
		m := newFakeMachine(Options{Budget: 9 * time.Second})
		_, err := m.runGroups(m.newGroup(steadySubject, late))
		budgetError, isBudgetError := errors.AsType[*BudgetError](err)
		if !isBudgetError {
			t.Fatalf("got error %v, expected a BudgetError", err)
		}
		m = newFakeMachine(Options{Budget: budgetError.Required})
		m.measureGroup(t, m.newGroup(steadySubject, late))
	})
}

func TestEstimateIsCloseToTheDuration(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newFakeMachine(Options{})
		group := m.newGroup(steadySubject, steadySubject)
		estimate, err := m.engine.EstimateDuration(context.Background(), []Group{group}, &recorder{})
		if err != nil {
			t.Fatal(err)
		}
		m.measureGroup(t, group)
		checkClose(t, "the estimate", estimate.Seconds(), time.Since(m.began).Seconds(), 0.3)
	})
}

func TestTimeoutFailsOnlyItsGroup(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newFakeMachine(Options{Timeout: time.Second})
		hanging := fakeSubject{getCost: addCostIf(time.Hour, func(s *fakeSession) bool { return s.config.Round == 3 })}
		r, err := m.runGroups(m.newGroup(steadySubject, hanging), m.newGroup(steadySubject, steadySubject))
		if err != nil || len(r.batches[0]) != 2 || len(r.batches[1]) != testRoundCount || m.liveCount != 0 {
			t.Errorf("got %d and %d batches, %d live processes and error %v", len(r.batches[0]), len(r.batches[1]), m.liveCount, err)
		}
		if failure := r.failures[0]; failure == nil || !strings.Contains(failure.Error(), "B/topology=all/workers=2: stopped after 1s") {
			t.Errorf("got failure %v", failure)
		}
	})
}

func TestPauseBetweenExperimentsUsesNoBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newFakeMachine(Options{Budget: time.Minute})
		_ = m.engine.WatchPauses(func() error {
			m.mutex.Lock()
			defer m.mutex.Unlock()
			m.pausedTime += time.Hour
			return nil
		})
		m.measureGroup(t, m.newGroup(steadySubject, steadySubject))
	})
}
