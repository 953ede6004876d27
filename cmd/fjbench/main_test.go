package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/harness"
	"github.com/fjbench/fjbench/workloads"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"fjbench": main,
		"sleeper": func() { harness.Main(sleeperWorkload) },
		"toy":     func() { harness.Main(toyWorkload) },
	})
}

func TestScripts(t *testing.T) {
	benchstat, err := exec.Command("go", "tool", "-n", "benchstat").Output()
	if err != nil {
		t.Fatalf("building benchstat: %v", err)
	}
	buildCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Condition: func(name string) (bool, error) {
			if name != "multicpu" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return runtime.NumCPU() > 1, nil
		},
		Setup: func(env *testscript.Env) error {
			env.Setenv("BENCHSTAT", strings.TrimSpace(string(benchstat)))
			env.Setenv("GOCACHE", strings.TrimSpace(string(buildCache)))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// refused PROGRAM ARG... expects exit status 2.
			"refused": func(ts *testscript.TestScript, _ bool, args []string) {
				err := ts.Exec(args[0], args[1:]...)
				if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 2 {
					ts.Fatalf("got %v, expected exit status 2", err)
				}
			},
			// exits STATUS PROGRAM ARG... expects that exit status, which is not 0.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				if err := ts.Exec(args[1], args[2:]...); fmt.Sprint(err) != "exit status "+args[0] {
					ts.Fatalf("got %v, expected exit status %s", err, args[0])
				}
			},
			// stalled waits until a toy has stalled.
			"stalled": func(ts *testscript.TestScript, _ bool, _ []string) {
				waitUntil(ts, func() bool {
					pid, _ := os.ReadFile(ts.MkAbs("stalled"))
					return len(pid) > 0
				})
			},
			// gone waits until the process of the toy that stalled has ended.
			"gone": func(ts *testscript.TestScript, _ bool, _ []string) {
				waitUntil(ts, func() bool {
					stat, err := os.ReadFile("/proc/" + ts.ReadFile("stalled") + "/stat")
					return err != nil || strings.Contains(string(stat), ") Z ")
				})
				ts.Check(os.Remove(ts.MkAbs("stalled")))
			},
		},
	})
}

func waitUntil(ts *testscript.TestScript, isDone func() bool) {
	for start := time.Now(); !isDone(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			ts.Fatalf("timed out after 1 minute")
		}
	}
}

// toyWorkload is a user's own. Its input says how it misbehaves.
var toyWorkload = workloads.Workload{
	Name:       "toy",
	Sizes:      []int{10},
	Thresholds: []int{5},
	Inputs:     []string{"fine", "wrong", "racy", "panic", "crash", "hang", "stall", "refuse", "closer"},
	New: func(_ int, input string, _ uint64) (workloads.Instance, error) {
		fmt.Println("BenchmarkStray 1 1 ns/op")
		if input == "refuse" {
			return nil, errors.New("too odd a size")
		}
		return &toy{input: input}, nil
	},
}

type toy struct {
	input  string
	solved bool
}

func (t *toy) Reset()      { t.solved = false }
func (t *toy) Sequential() { t.solved = true }

func (t *toy) Parallel(*forkjoin.Worker, int) {
	t.solved = t.input != "wrong" && (t.input != "racy" || runtime.GOMAXPROCS(0) == 1)
	switch t.input {
	case "panic":
		panic("out of cheese")
	case "crash":
		go panic("out of cheese")
		time.Sleep(time.Hour)
	case "hang":
		time.Sleep(time.Hour)
	case "stall": // in the second batch, until the script lets it pass
		if samples, _ := os.ReadFile("a.txt"); bytes.Contains(samples, []byte("\nBenchmark")) && os.Getenv("PASS") == "" {
			os.WriteFile("stalled", []byte(strconv.Itoa(os.Getpid())), 0o666)
			time.Sleep(time.Hour)
		}
	}
}

func (t *toy) Close() error {
	if t.input != "closer" {
		return nil
	}
	return os.WriteFile("closed", nil, 0o666)
}

func (t *toy) Check() error {
	if !t.solved {
		return errors.New("unsolved")
	}
	return nil
}
