package harness

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fjbench/fjbench/workloads"
)

// runInDirectory runs a command line in a new directory that holds the given files.
func runInDirectory(t *testing.T, files map[string]string, args ...string) (code exitCode, stdout, stderr string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	var out, errs strings.Builder
	code = (&app{workloads: workloads.All(), stdout: &out, stderr: &errs}).execute(t.Context(), args)
	return code, out.String(), errs.String()
}

const scanSweepOutput = "cpu: Example\nBenchmarkScan 10 400 ns/op\nBenchmarkScan-2 10 200 ns/op\nBenchmarkScan-4 10 125 ns/op\n"

func TestReportWritesChartsAndReplacesItsPage(t *testing.T) {
	files := map[string]string{"a.txt": scanSweepOutput, "page.html": "<!DOCTYPE html>old"}
	if code, _, stderr := runInDirectory(t, files, "report", "a.txt", "--plots", "new/plots", "--html", "page.html"); code != exitOK {
		t.Fatal(stderr)
	}
	for name, expected := range map[string]string{
		"page.html":                          "3.20",
		"new/plots/scan-workers-example.png": "PNG",
		"new/plots/scan-workers-example.svg": "the same benchmark on one CPU",
	} {
		if data, err := os.ReadFile(name); !strings.Contains(string(data), expected) {
			t.Errorf("%s lacks %q (%v)", name, expected, err)
		}
	}
}

func TestPageNeverReplacesAResultFile(t *testing.T) {
	code, _, stderr := runInDirectory(t, map[string]string{"a.txt": scanSweepOutput, "b.txt": scanSweepOutput}, "report", "--html", "a.txt", "b.txt")
	if kept, _ := os.ReadFile("a.txt"); code != exitError || string(kept) != scanSweepOutput || !strings.Contains(stderr, "--html a.txt: it exists") {
		t.Errorf("exit %d, said %q, and left %.20q", code, stderr, kept)
	}
}

func TestTopologyOfASavedMachine(t *testing.T) {
	files := map[string]string{"m/sys/devices/system/cpu/online": "2-4\n"}
	_, stdout, stderr := runInDirectory(t, files, "topology", "--sysroot", "m", "--format", "JSON")
	var got struct {
		Sockets, Cores, Threads int
		Topologies              []struct {
			Name string
			CPUs []int
		}
	}
	if err := json.Unmarshal([]byte(stdout), &got); err != nil {
		t.Fatal(err, stderr)
	}
	if one := got.Topologies[1]; got.Sockets != 1 || got.Cores != 3 || got.Threads != 3 || one.Name != "one" || one.CPUs[0] != 2 {
		t.Errorf("got %+v", got)
	}
	if code, _, stderr := runInDirectory(t, files, "topology", "--sysroot", "m/sys"); code != exitError || !strings.Contains(stderr, "--sysroot m/sys: ") {
		t.Errorf("the wrong directory gave exit %d and %q", code, stderr)
	}
}
