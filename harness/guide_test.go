package harness

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A guideUser follows docs/your-code.md in an empty directory. As for any new
// module, Go may fetch go.mod files that building this one does not need.
type guideUser struct {
	*testing.T
	dir, clone string
}

// runShell runs a line of shell, and returns what it printed and its exit status.
func (n guideUser) runShell(line string) (stdout, stderr string, status int) {
	n.Helper()
	var out, log bytes.Buffer
	cmd := exec.CommandContext(n.Context(), "sh", "-c", line)
	cmd.Dir, cmd.Stdout, cmd.Stderr = n.dir, &out, &log
	cmd.Env = append(os.Environ(), "FJBENCH="+n.clone, "GOSUMDB=off", "GOWORK=off")
	if err := cmd.Run(); cmd.ProcessState == nil {
		n.Fatal(err)
	}
	return out.String(), log.String(), cmd.ProcessState.ExitCode()
}

func (n guideUser) mustRunShell(line string) string {
	n.Helper()
	stdout, stderr, status := n.runShell(line)
	if status != 0 {
		n.Fatalf("%s: exit status %d\n%s", line, status, stderr)
	}
	return stdout
}

func (n guideUser) saveProgram(program string) {
	n.Helper()
	if err := os.WriteFile(filepath.Join(n.dir, "main.go"), []byte(program), 0o666); err != nil {
		n.Fatal(err)
	}
}

func TestGuideToYourOwnCode(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the guide's commands need a POSIX shell")
	}
	clone, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	guide, err := os.ReadFile(filepath.Join(clone, "docs", "your-code.md"))
	if err != nil {
		t.Fatal(err)
	}
	blocks := map[string][]string{}
	for _, m := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(strings.ReplaceAll(string(guide), "\r", ""), -1) {
		blocks[m[1]] = append(blocks[m[1]], m[2])
	}
	program, ownGoroutines := blocks["go"][0], blocks["go"][1]
	setUp, commands := strings.Split(strings.TrimSpace(blocks["sh"][0]), "\n"), strings.Split(strings.TrimSpace(blocks["sh"][1]), "\n")
	build := setUp[len(setUp)-1]
	const shortFlags = " --rounds 1 --loop-time 1ms --sizes 64"

	n := guideUser{t, t.TempDir(), clone}
	n.saveProgram(program)
	for _, line := range setUp {
		n.mustRunShell(line)
	}
	var outputs string
	for _, line := range commands {
		outputs += n.mustRunShell(line + shortFlags + " --thresholds 32")
	}
	for _, expected := range []string{"speedup by threshold", "Predicted speedup", "memory bandwidth", "serial fraction"} {
		if !strings.Contains(outputs, expected) {
			t.Errorf("the outputs lack %q:\n%s", expected, outputs)
		}
	}
	for _, name := range []string{"tune-cubes.png", "predict-cubes.png", "cubes-*.png"} {
		if found, _ := filepath.Glob(filepath.Join(n.dir, "plots", "*", name)); len(found) == 0 {
			t.Errorf("there is no chart %s", name)
		}
	}

	bounds := func() []string {
		rows, err := csv.NewReader(strings.NewReader(n.mustRunShell("./cubes predict CUBES --thresholds 16 --workers 8 --format csv" + shortFlags))).ReadAll()
		if err != nil || len(rows) != 2 || strings.Join(rows[0][:5], ",") != "threshold,workers,parallelism,speedup_lo,speedup_hi" {
			t.Fatalf("predict's CSV is %q, %v", rows, err)
		}
		return rows[1][:7]
	}
	if row := bounds(); slices.Contains(row, "") || row[0] != "16" || row[1] != "8" || row[6] != "3" {
		t.Errorf("four leaves are predicted as %q", row)
	}

	// The second program has its own goroutines, prints, and is wrong at one size.
	parallel := regexp.MustCompile(`(?s)func \(c \*cubes\) Parallel.*?\n}\n`)
	program = parallel.ReplaceAllLiteralString(program, ownGoroutines)
	n.saveProgram(strings.Replace(program, "c.got = sum(0, c.n)", `c.got = sum(0, c.n) + c.n/100; fmt.Print(".")`, 1))
	n.mustRunShell(build)
	if row := bounds(); !slices.Equal(row, []string{"16", "8", "", "", "", "", "0"}) {
		t.Errorf("forks that cannot be seen are predicted as %q", row)
	}
	var tuned struct {
		Threshold int
		Range     []int
	}
	answer := n.mustRunShell("./cubes tune cubes --rounds 1 --loop-time 1ms --sizes 4 --thresholds 2 --format json")
	if err := json.Unmarshal([]byte(answer), &tuned); err != nil || len(tuned.Range) != 2 ||
		tuned.Range[0] < 1 || tuned.Threshold < tuned.Range[0] || tuned.Threshold > tuned.Range[1] {
		t.Errorf("tune's JSON is %s: %v", answer, err)
	}
	if stdout, stderr, status := n.runShell("./cubes tune cubes --sizes 100"); status != 2 || stdout != "" || !strings.Contains(stderr, "wrong answer") {
		t.Errorf("a wrong answer gives status %d, %q and %q", status, stdout, stderr)
	}
}
