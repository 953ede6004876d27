package analysis

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/montanaflynn/stats"
)

// SetReferenceMachine selects the machine that has the label name, or else the
// file name, or else name in its label, in any letter case.
func (r *Report) SetReferenceMachine(name string) error {
	if len(r.Machines) < 2 {
		return errors.New("the files hold one machine; add another machine's file, or name each run with run --label")
	}
	for _, isMatch := range []func(*Machine) bool{
		func(m *Machine) bool { return strings.EqualFold(m.Label, name) },
		func(m *Machine) bool { return slices.Contains(m.Files, name) },
		func(m *Machine) bool { return strings.Contains(strings.ToLower(m.Label), strings.ToLower(name)) },
	} {
		if index := slices.IndexFunc(r.Machines, isMatch); index >= 0 && !slices.ContainsFunc(r.Machines[index+1:], isMatch) {
			r.ReferenceMachine = r.Machines[index]
			return nil
		}
	}
	var labels []string
	for _, m := range r.Machines {
		labels = append(labels, m.Label)
	}
	return fmt.Errorf("it must name exactly one machine or its file; the machines are %q", labels)
}

// A RelativeRow compares the machines on one problem.
type RelativeRow struct {
	Reference *Result
	// Results and Ratios have an entry for each machine that measured the problem.
	Results map[*Machine]*Result
	Ratios  map[*Machine]Estimate // of its time to Reference's
}

// CompareMachines compares each machine's fastest result in each group with the
// reference machine's, and omits a group that the reference lacks.
func (r *Report) CompareMachines(groups [][]*Result) (rows []RelativeRow) {
	for _, group := range groups {
		row := RelativeRow{Results: map[*Machine]*Result{}, Ratios: map[*Machine]Estimate{}}
		for _, result := range group {
			if fastest := row.Results[result.Machine]; result.Seconds.IsKnown() && (fastest == nil || result.Seconds.Value < fastest.Seconds.Value) {
				row.Results[result.Machine] = result
			}
		}
		if row.Reference = row.Results[r.ReferenceMachine]; row.Reference != nil {
			for machine, result := range row.Results {
				row.Ratios[machine] = divideEstimates(result.Seconds, row.Reference.Seconds)
			}
			row.Ratios[r.ReferenceMachine] = newExactEstimate(1)
			rows = append(rows, row)
		}
	}
	return rows
}

// ComputeGeometricMean averages machine's ratios over the rows that every machine
// has, so that the means of two machines are comparable.
func (r *Report) ComputeGeometricMean(rows []RelativeRow, machine *Machine) (mean float64, rowCount int) {
	var logarithms []float64
	for _, row := range rows {
		if len(row.Ratios) == len(r.Machines) {
			logarithms = append(logarithms, math.Log(row.Ratios[machine].Value))
		}
	}
	mean, _ = stats.Mean(logarithms) // NaN if there are none
	return math.Exp(mean), len(logarithms)
}
