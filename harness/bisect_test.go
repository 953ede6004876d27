package harness

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fjbench/fjbench/harness/internal/testrepo"
	"github.com/fjbench/fjbench/workloads"
)

// formatBenchmark returns a benchmark that reports a fixed time, so that every verdict is exact.
func formatBenchmark(name, nanoseconds string) testrepo.Files {
	return testrepo.Files{"cost_test.go": fmt.Sprintf("package cost\nimport \"testing\"\n"+
		"func Benchmark%s(b *testing.B) { for b.Loop() {}; b.ReportMetric(%s, \"ns/op\") }\n", name, nanoseconds)}
}

func TestBisectFindsTheCommitInAMergedBranch(t *testing.T) {
	repository := testrepo.New(t, t.TempDir())
	repository.WriteFiles(testrepo.Files{"go.mod": "module example.com/cost\ngo 1.24\n"})
	good := repository.CommitFiles(formatBenchmark("Cost", "1e9"))
	repository.CommitFiles(formatBenchmark("Renamed", "1e9"))
	repository.CommitFiles(formatBenchmark("Cost", "undeclared"))
	fast := repository.CommitFiles(formatBenchmark("Cost", "1e9"))
	repository.RunGit("switch", "--create", "feature")
	repository.CommitFiles(formatBenchmark("Renamed", "1e9"))
	repository.CommitFiles(formatBenchmark("Cost", "1e9"))
	expected := repository.CommitFiles(formatBenchmark("Cost", "1.1e9"))
	repository.RunGit("switch", "main")
	repository.RunGit("merge", "--no-ff", "--no-edit", "feature")
	repository.WriteFiles(formatBenchmark("Cost", "uncommitted"))
	t.Chdir(repository.Directory)

	runBisect := func(expectedCode exitCode, arguments ...string) (commits []string, log string) {
		t.Helper()
		var stdout, stderr strings.Builder
		a := &app{workloads: workloads.All(), stdout: &stdout, stderr: &stderr}
		if code := a.execute(t.Context(), append([]string{"bisect", "--format=json", "--cell-time=1ms", "--loop-time=1ms"}, arguments...)); code != expectedCode {
			t.Fatalf("bisect %q: %v, expected %v\n%s", arguments, code, expectedCode, &stderr)
		}
		var result struct{ Commits []string }
		if err := json.Unmarshal([]byte(stdout.String()), &result); expectedCode != exitError && (err != nil || result.Commits == nil) {
			t.Fatalf("bisect %q printed %s: %v", arguments, &stdout, err)
		}
		return result.Commits, stderr.String()
	}
	commits, log := runBisect(exitRegression, "--good", good)
	if !slices.Equal(commits, []string{expected}) {
		t.Errorf("commits %v, expected %s\n%s", commits, expected, log)
	}
	for _, phrase := range []string{"does not build", "is missing or fails", "good, identical to", "confirmed", "commit against its parent", "fjbench explain --base"} {
		if !strings.Contains(log, phrase) {
			t.Errorf("the log lacks %q:\n%s", phrase, log)
		}
	}
	if status := repository.RunGit("status", "--porcelain", "--branch"); status != "## main\n M cost_test.go" {
		t.Errorf("git status is %q", status)
	}
	if commits, _ := runBisect(exitOK, "--good", good, "--bad", fast); len(commits) > 0 {
		t.Errorf("commits %v without a regression", commits)
	}
	if _, log := runBisect(exitError, "--good", "HEAD", "--bad", good); !strings.Contains(log, "not an ancestor") {
		t.Errorf("swapped revisions gave %q", log)
	}
}
