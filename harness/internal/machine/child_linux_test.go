package machine

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

const roleVariable = "MACHINE_TEST_ROLE"

// TestMain lets the test binary act as the processes that the tests start.
func TestMain(m *testing.M) {
	switch role := os.Getenv(roleVariable); role {
	case "":
		m.Run()
	case "parent":
		cmd := newHelperCommand("sleeper")
		cmd.Stdout = os.Stdout
		if child, err := Start(cmd, nil); err == nil {
			child.Wait()
		}
	case "sleeper":
		fmt.Println("ready")
		time.Sleep(30 * time.Second)
		fmt.Println("outlived its parent")
	default:
		cpus, _ := parseCPUList(role, "+")
		fmt.Print(CheckMask(cpus))
	}
}

func newHelperCommand(role string) *exec.Cmd {
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), roleVariable+"="+role, "GORACE=atexit_sleep_ms=0")
	return cmd
}

func TestChildRunsUnderItsMask(t *testing.T) {
	m, err := Describe()
	if err != nil {
		t.Fatal(err)
	}
	if !m.Pinned {
		t.Skip("this system cannot pin")
	}
	all := m.Topologies[0].CPUs
	last := all[len(all)-1]
	trimmed := fmt.Sprintf("asked for CPUs %d+%d but got %[1]d:", last, maxCPUs-1)
	for expected, cpus := range map[string][]int{"<nil>": {last}, trimmed: {last, maxCPUs - 1}} {
		var out strings.Builder
		cmd := newHelperCommand(FormatCPUs(cpus))
		cmd.Stdout = &out
		child, err := Start(cmd, cpus)
		if err != nil {
			t.Fatal(err)
		}
		if err := child.Wait(); err != nil || !strings.HasPrefix(out.String(), expected) {
			t.Errorf("on %v the child printed %q, %v; expected %q", cpus, &out, err, expected)
		}
	}
	if after, _ := getAffinity(); !slices.Equal(after, all) {
		t.Errorf("the parent's mask went from %v to %v", all, after)
	}
}

func TestChildDiesWithItsParent(t *testing.T) {
	parent := newHelperCommand("parent")
	pipe, err := parent.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	defer parent.Wait()
	out := bufio.NewReader(pipe)
	if line, err := out.ReadString('\n'); line != "ready\n" {
		t.Errorf("the child printed %q, %v", line, err)
	}
	parent.Process.Kill()
	// The pipe ends when both processes have.
	if rest, _ := io.ReadAll(out); len(rest) > 0 {
		t.Errorf("the child %s", rest)
	}
}
