package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// publicModule has 57 benchmarks of parallel image operations.
const publicModule = "github.com/disintegration/imaging@v1.6.2"

// A sourceEdit replaces text in a file of publicModule.
type sourceEdit struct{ file, old, new string }

const blurStatement = "return blurVertical(blurHorizontal(img, kernel), kernel)"

var (
	slowerBlurEdit = sourceEdit{"effects.go", blurStatement,
		"blurVertical(blurHorizontal(Crop(img, image.Rect(0, 0, img.Bounds().Dx(), img.Bounds().Dy()/10)), kernel), kernel)\n" + blurStatement}

	moduleScenarios = []struct {
		name, label string
		trialCount  int
		edits       []sourceEdit
	}{
		{"unchanged", "none", 3, nil},
		{"comment", "a comment", 20, []sourceEdit{{"effects.go", blurStatement, "// A comment.\n" + blurStatement}}},
		{"slower10", "Blur processes 10% more rows", 20, []sourceEdit{slowerBlurEdit}},
		{"sleep", "Blur sleeps for 2 ms", 20, []sourceEdit{
			{"effects.go", "import (", "import (\n\"time\""}, {"effects.go", blurStatement, "time.Sleep(2 * time.Millisecond)\n" + blurStatement}}},
		{"serial", "a `go` statement is removed", 20, []sourceEdit{{"utils.go", "go func() {", "func() {"}}},
	}
)

func init() {
	for _, scenario := range moduleScenarios {
		registerExperiment(experiment{"module-" + scenario.name, "`compare --base` on " + publicModule, scenario.trialCount,
			func(c *calibration, trialCount int) error {
				return c.compareModule(scenario.label, scenario.edits, trialCount)
			}})
	}
}

// A moduleRepository is a git repository whose first commit is publicModule.
type moduleRepository struct {
	*calibration
	directory string
}

func (c *calibration) createModuleRepository() (r moduleRepository, err error) {
	r.calibration = c
	if r.directory, err = os.MkdirTemp(c.tempDirectory, "module"); err != nil {
		return r, err
	}
	download, err := c.runCommand(r.directory, "go", "mod", "download", "-json", publicModule)
	if err != nil {
		return r, err
	}
	var module struct{ Dir string }
	if err := json.Unmarshal(download.stdout, &module); err != nil {
		return r, err
	}
	if err := os.CopyFS(r.directory, os.DirFS(module.Dir)); err != nil {
		return r, err
	}
	for _, command := range [][]string{{"go", "mod", "tidy"}, {"git", "init", "--initial-branch=main"}} {
		if _, err := c.runCommand(r.directory, command[0], command[1:]...); err != nil {
			return r, err
		}
	}
	_, err = r.commitChanges()
	return r, err
}

func (r moduleRepository) applyEdits(edits ...sourceEdit) error {
	for _, edit := range edits {
		path := filepath.Join(r.directory, edit.file)
		source, err := os.ReadFile(path)
		if err != nil {
			return err
		} else if !strings.Contains(string(source), edit.old) {
			return fmt.Errorf("%s lacks %q", path, edit.old)
		}
		if err := os.WriteFile(path, []byte(strings.Replace(string(source), edit.old, edit.new, 1)), 0o666); err != nil {
			return err
		}
	}
	return nil
}

func (r moduleRepository) commitChanges() (hash string, err error) {
	var result commandResult
	for _, arguments := range [][]string{{"add", "--all"},
		{"-c", "user.name=calibrate", "-c", "user.email=calibrate@example.invalid", "-c", "commit.gpgsign=false", "commit", "--message=change"},
		{"rev-parse", "HEAD"}} {
		if result, err = r.runCommand(r.directory, "git", arguments...); err != nil {
			return "", err
		}
	}
	return strings.TrimSpace(string(result.stdout)), nil
}

// compareModule gives each trial a new directory, so that it compiles the module anew.
func (c *calibration) compareModule(label string, edits []sourceEdit, trialCount int) error {
	fjbench, err := c.buildFjbench()
	if err != nil {
		return err
	}
	countsByExitCode := map[int]int{}
	var seconds []float64
	for trial := range trialCount {
		repository, err := c.createModuleRepository()
		if err == nil {
			err = repository.applyEdits(edits...)
		}
		if err != nil {
			return err
		}
		result, err := c.runVerdictCommand(repository.directory, fjbench, "compare", "--base", "main", "--out", repository.directory+"-samples")
		if err != nil {
			return err
		}
		countsByExitCode[result.exitCode]++
		seconds = append(seconds, result.elapsed.Seconds())
		fmt.Fprintf(c.log, "%s %d/%d: %.1f s\n%s", label, trial+1, trialCount, seconds[trial], result.stdout)
	}
	c.printHeader("change in HEAD", "regression", "inconclusive", "pass", "median time", "longest")
	c.printRow("%s | %d | %d | %d | %.1f s | %.1f s", label, countsByExitCode[exitRegression], countsByExitCode[exitInconclusive],
		countsByExitCode[exitPass], computeMedian(seconds), slices.Max(seconds))
	return nil
}
