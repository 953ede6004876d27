package harness

import (
	"strings"
	"testing"

	"github.com/fjbench/fjbench/workloads"
)

func TestAdviceCommandsRejectBadInput(t *testing.T) {
	for line, expected := range map[string]string{
		"tune":                                    "there are: selectmax, ",
		"predict nqueens matmul":                  "one workload, and got 2",
		"tune quicksort":                          `no workload is named "quicksort"`,
		"tune fibonacci --sizes 93":               "up to 92",
		"predict fibonacci --sizes 20,30":         "--sizes: this command takes one value",
		"tune mergesort --inputs sorted,uniform":  "--inputs: this command takes one value",
		"tune matmul --strategies eager,forkjoin": "--strategies: this command takes one value",
		"tune matmul --strategies sequential":     "the baseline has no threshold",
		"predict matmul --workers 0":              "--workers 0",
		"predict matmul --format xml":             "text, markdown, csv, json",
		"tune matmul --plots advice_test.go/plot": "--plots advice_test.go/plot",
		"tune matmul --budget 1ms":                "--budget 1ms ran out",
		"predict matmul --budget 1ms":             "--budget 1ms ran out",
		"tune matmul --parameter size":            "--parameter: it applies to a package",
		"tune ./x --bench Sort":                   "--parameter is missing",
		"tune ./x --parameter cutoff --sizes 5":   "--sizes: it applies to a workload",
		"explain":                                 "usage: explain",
		"explain matmul --workers 1":              "needs two workers or more",
		"explain matmul --workers 4096":           "with a CPU for each",
		"explain ./x --base main":                 "need --cell NAME",
		"explain a b --cell Sort --workers 1,2":   "take one value each",
		"explain a b --cell Sort --bench Sort":    "--bench: --cell names one benchmark",
	} {
		var stdout, stderr strings.Builder
		a := &app{workloads: workloads.All(), stdout: &stdout, stderr: &stderr}
		code := a.execute(t.Context(), strings.Fields(line))
		if code != exitError || stdout.Len() > 0 || !strings.Contains(stderr.String(), expected) {
			t.Errorf("%s: status %d, stdout %q, stderr %q; expected an error with %q", line, code, &stdout, &stderr, expected)
		}
	}
}
