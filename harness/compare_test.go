package harness

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fjbench/fjbench/harness/internal/resultfile"
	"github.com/fjbench/fjbench/workloads"
)

// buildIdleProgram returns a function that makes a directory of copies of
// testdata/idle, each with a hash of its own.
func buildIdleProgram(t *testing.T) (copyBuilds func(variant string, layoutCount int) string) {
	path := filepath.Join(t.TempDir(), "idle.exe")
	if output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, "./testdata/idle").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	program, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return func(variant string, layoutCount int) string {
		directory := filepath.Join(t.TempDir(), variant)
		writeTestFile(t, filepath.Join(directory, "notes.txt"), nil)
		for layout := range layoutCount {
			writeTestFile(t, filepath.Join(directory, fmt.Sprint(layout, ".exe")), append(program, make([]byte, layout)...))
		}
		return directory
	}
}

func writeTestFile(t *testing.T, path string, data []byte) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, data, 0o777)); err != nil {
		t.Fatal(err)
	}
	return path
}

// anyVerdict stands for every exit status but that of an error.
const anyVerdict exitCode = -1

func checkCompare(t *testing.T, args []string, expected exitCode, phrases ...string) {
	t.Helper()
	var out bytes.Buffer
	a := &app{workloads: workloads.All(), stdout: &out, stderr: &out}
	if got := a.execute(t.Context(), append([]string{"compare"}, args...)); got != expected && (expected != anyVerdict || got == exitError) {
		t.Errorf("compare %q: %v, expected %v\n%s", args, got, expected, &out)
	}
	for _, phrase := range phrases {
		if !strings.Contains(out.String(), phrase) {
			t.Errorf("compare %q does not say %q:\n%s", args, phrase, &out)
		}
	}
}

func TestCompareBuilds(t *testing.T) {
	copyBuilds := buildIdleProgram(t)
	plain, grown := copyBuilds("plain", 1), copyBuilds("grown", 1)
	args := func(base, head string, more ...string) []string {
		return append([]string{base, head, "--workers=1", "--topologies=all", "--tolerance=1000%", "--cell-time=1ms", "--loop-time=5ms", "--out", t.TempDir()}, more...)
	}
	saved := t.TempDir()
	base, head := filepath.Join(saved, "base.txt"), filepath.Join(saved, "head.txt")
	checkCompare(t, args(plain, copyBuilds("slow", 1), "--out", saved), exitRegression, "regression 1, pass 1", "one code layout")
	for _, path := range []string{base, head} {
		if run, err := resultfile.ReadRun(path); err != nil || !run.Complete || len(run.Batches) < 6 {
			t.Errorf("%s: saved %+v, %v", path, run, err)
		}
	}
	checkCompare(t, args(plain, plain, "--out", saved), exitError, "never replaced")

	checkCompare(t, args(filepath.Join(plain, "0.exe"), filepath.Join(grown, "0.exe")), exitOK, "pass 2, new 2")
	checkCompare(t, args(grown, plain, "--workloads=extra"), exitInconclusive, "lost 2")
	checkCompare(t, args(plain, grown, "--workloads=extra"), exitInconclusive, "new 2")
	checkCompare(t, args(plain, copyBuilds("wrong", 1)), exitError, "HEAD: idle/", "wrong answer: off by one")
	checkCompare(t, args(plain, plain, "--rounds=5"), exitError, "could never fail")
	checkCompare(t, args(plain, plain, "--budget=1s", "--cell-time=1s"), exitError, "--budget")

	three, two := copyBuilds("plain", 3), copyBuilds("plain", 2)
	checkCompare(t, []string{three, three, "--workers=1", "--topologies=all", "--rounds=7", "--cell-time=1ms", "--loop-time=5ms", "--out", t.TempDir()}, anyVerdict, "over 3 code layouts")
	checkCompare(t, []string{three, two}, exitError, "as many of each")
	checkCompare(t, []string{two, two}, exitError, "could never fail")
	checkCompare(t, []string{three, t.TempDir()}, exitError, "holds no Go program")
	checkCompare(t, []string{three, filepath.Join(two, "notes.txt")}, exitError, "holds no Go program")
	if err := os.Link(filepath.Join(two, "0.exe"), filepath.Join(two, "copy.exe")); err != nil {
		t.Fatal(err)
	}
	checkCompare(t, []string{three, two}, exitError, "the same program")
}

func TestCompareResultFiles(t *testing.T) {
	file := func(text string, nanoseconds ...int) string {
		for _, ns := range nanoseconds {
			text += fmt.Sprintf("BenchmarkA|b-2 100 %d ns/op\n", ns)
		}
		return writeTestFile(t, filepath.Join(t.TempDir(), "results.txt"), []byte(text))
	}
	base, slower := file("", 999, 1000, 1001), file("", 1099, 1100, 1101)
	checkCompare(t, []string{base, base}, exitOK, "Verdict: pass", "weaker")
	checkCompare(t, []string{slower, base}, exitOK, "-9.09%")
	checkCompare(t, []string{base, slower, "--format=markdown"}, exitRegression, "### Verdict: regression", `A\|b`, "+10.00%")
	checkCompare(t, []string{base, slower, "--format=csv", "--tolerance", "12.5 %"}, exitOK, ",ratio,ratio_lo,ratio_hi,verdict,", ",1.1,", "tolerance of 12.5%")
	checkCompare(t, []string{base, file("", 900, 1050, 1200), "--format=json"}, exitInconclusive, `"verdict":"inconclusive"`)
	checkCompare(t, []string{base, file("--- FAIL: BenchmarkC\n", 999, 1000, 1001)}, exitInconclusive, "FAIL")
	checkCompare(t, []string{base, file("")}, exitError, "no result")
	checkCompare(t, []string{base, file("", 1000)}, exitError, "could never fail")
	checkCompare(t, []string{base}, exitError, "BASE and HEAD")
	checkCompare(t, []string{base, base, "--rounds=8"}, exitError, "--rounds: it applies to measuring")
	checkCompare(t, []string{base, base, "--tolerance=0.05"}, exitError, "0.05% or 5%")
	checkCompare(t, []string{base, base, "--tolerance=NaN%"}, exitError, "give a percentage")
}
