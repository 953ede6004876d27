package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

func init() {
	registerExperiment(experiment{"bisect-step", "`bisect` on a 10% step, with the background load", 20,
		func(c *calibration, trialCount int) error { return c.runBisections(true, trialCount) }})
	registerExperiment(experiment{"bisect-flat", "`bisect` without a step, with the background load", 20,
		func(c *calibration, trialCount int) error { return c.runBisections(false, trialCount) }})
}

const historyLength = 30

// createHistory adds commits that each change the machine code, so that bisect
// can infer none from another. One does not build, and is neither the step nor its
// parent, where the right answer would be a range.
func (r moduleRepository) createHistory(hasStep bool) (expectedCommits []string, err error) {
	stepIndex, brokenIndex := 0, 0
	for brokenIndex == stepIndex || brokenIndex == stepIndex-1 {
		stepIndex, brokenIndex = r.random.IntN(historyLength), r.random.IntN(historyLength-1)
	}
	for index := range historyLength {
		source := fmt.Sprintf("package imaging\nimport \"os\"\nfunc init() { os.Getenv(\"REVISION_%d\") }\n", index)
		if index == brokenIndex {
			source += "var _ = undeclared\n"
		}
		if err := os.WriteFile(filepath.Join(r.directory, "revision.go"), []byte(source), 0o666); err != nil {
			return nil, err
		}
		isStep := hasStep && index == stepIndex
		if isStep {
			if err := r.applyEdits(slowerBlurEdit); err != nil {
				return nil, err
			}
		}
		hash, err := r.commitChanges()
		if err != nil {
			return nil, err
		} else if isStep {
			expectedCommits = []string{hash}
		}
	}
	return expectedCommits, nil
}

func (c *calibration) runBisections(hasStep bool, trialCount int) error {
	fjbench, err := c.buildFjbench()
	if err != nil {
		return err
	}
	defer c.startBackgroundLoad()()
	countsByOutcome := map[string]int{}
	var seconds []float64
	for trial := range trialCount {
		repository, err := c.createModuleRepository()
		if err != nil {
			return err
		}
		expectedCommits, err := repository.createHistory(hasStep)
		if err != nil {
			return err
		}
		result, err := c.runVerdictCommand(repository.directory, fjbench, "bisect", "--good", fmt.Sprint("HEAD~", historyLength), "--bench", "Blur", "--format", "json")
		if err != nil {
			return err
		}
		var answer struct{ Commits []string }
		if err := json.Unmarshal(result.stdout, &answer); err != nil {
			return err
		}
		outcome := "wrong"
		switch {
		case slices.Equal(answer.Commits, expectedCommits):
			outcome = "right"
		case len(answer.Commits) == 0:
			outcome = "missed"
		case hasStep && slices.Contains(answer.Commits, expectedCommits[0]):
			outcome = "range"
		}
		countsByOutcome[outcome]++
		seconds = append(seconds, result.elapsed.Seconds())
		fmt.Fprintf(c.log, "bisect %d/%d: %s, exit code %d, %.0f s\n", trial+1, trialCount, outcome, result.exitCode, seconds[trial])
	}
	c.printHeader("right", "a range with the step", "missed", "wrong commit", "median time", "longest")
	c.printRow("%d | %d | %d | %d | %.0f s | %.0f s", countsByOutcome["right"], countsByOutcome["range"], countsByOutcome["missed"],
		countsByOutcome["wrong"], computeMedian(seconds), slices.Max(seconds))
	return nil
}
