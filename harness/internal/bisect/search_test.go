package bisect

import (
	"context"
	"slices"
	"strconv"
	"testing"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/gate"
)

// A fakeMeter knows each commit's share of the regression. A hash is an index.
type fakeMeter struct {
	levels           []level // negative for a commit that is not usable
	wrongAnswerCount int     // its first estimates are inverted
	needsPilot       bool    // short measurements miss the regression
	remainingCount   int     // of estimates, until the budget ends
}

func (m *fakeMeter) getLevel(hash string) level {
	index, _ := strconv.Atoi(hash)
	return m.levels[index]
}

func (m *fakeMeter) isUsable(_ context.Context, hash string) (bool, error) {
	return m.getLevel(hash) >= 0, nil
}

func (m *fakeMeter) exceedsLevel(_ context.Context, base, head string, probe probe) (bool, error) {
	if m.remainingCount--; m.remainingCount < 0 {
		return false, gate.ErrBudgetEnded
	}
	m.wrongAnswerCount--
	isAbove := m.getLevel(head)-m.getLevel(base) > probe.level && !(m.needsPilot && probe.skipsPilot)
	return isAbove != (m.wrongAnswerCount >= 0), nil
}

func (m *fakeMeter) confirmStep(_ context.Context, base, head string) (analysis.Change, error) {
	if m.getLevel(head)-m.getLevel(base) > halfLevel {
		return analysis.Change{Verdict: analysis.Regression}, nil
	}
	return analysis.Change{Verdict: analysis.Pass}, nil
}

func checkRange(t *testing.T, meter fakeMeter, expectedFirst, expectedLast int) {
	t.Helper()
	s := search{meter: &meter}
	for index := range meter.levels {
		s.history = append(s.history, analysis.Commit{Hash: strconv.Itoa(index)})
	}
	found, err := s.findRange(t.Context(), analysis.Change{})
	if expected := s.history[expectedFirst : expectedLast+1]; err != nil || !slices.Equal(found.commits[1:], expected) {
		t.Errorf("%v: found %v, %v; expected %v", meter.levels, found.commits, err, expected)
	}
}

func newStep(stepIndex int) []level {
	return append(make([]level, stepIndex), slices.Repeat([]level{1}, 31-stepIndex)...)
}

func TestEveryStepIsFoundInFiveEstimates(t *testing.T) {
	for stepIndex := 1; stepIndex <= 30; stepIndex++ {
		checkRange(t, fakeMeter{levels: newStep(stepIndex), remainingCount: 5}, stepIndex, stepIndex)
	}
}

func TestConfirmationRejectsAWrongEstimate(t *testing.T) {
	for stepIndex := 1; stepIndex <= 30; stepIndex++ {
		checkRange(t, fakeMeter{levels: newStep(stepIndex), wrongAnswerCount: 1, remainingCount: 10}, stepIndex, stepIndex)
		checkRange(t, fakeMeter{levels: newStep(stepIndex), needsPilot: true, remainingCount: 10}, stepIndex, stepIndex)
	}
}

func TestRanges(t *testing.T) {
	checkRange(t, fakeMeter{levels: []level{0, -1, -1, -1, 0, 1, -1, 1}, remainingCount: 99}, 5, 5)
	checkRange(t, fakeMeter{levels: []level{0, 0, -1, -1, 1, 1}, remainingCount: 99}, 2, 4)
	checkRange(t, fakeMeter{levels: []level{0, 0, 0, 0.2, 0.4, 0.6, 0.8, 1, 1, 1}, remainingCount: 99}, 3, 7)
	checkRange(t, fakeMeter{levels: []level{0, 0, 0.5, 0.5, 0.5, 1, 1}, remainingCount: 99}, 2, 5)
	checkRange(t, fakeMeter{levels: newStep(7), remainingCount: 2}, 1, 30)
}
