package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"
)

const modulePath = "github.com/fjbench/fjbench"

// The exit codes of compare and bisect that are verdicts.
const (
	exitPass         = 0
	exitRegression   = 1
	exitInconclusive = 3
)

type commandResult struct {
	stdout   []byte
	exitCode int
	elapsed  time.Duration
}

// runCommand runs a program in directory, or in the current directory if that
// is empty. A non-zero exit code is an error.
func (c *calibration) runCommand(directory, path string, args ...string) (commandResult, error) {
	return c.runProcess(processOptions{directory: directory}, path, args...)
}

// runVerdictCommand is runCommand for a program whose exit code is a verdict.
func (c *calibration) runVerdictCommand(directory, path string, args ...string) (commandResult, error) {
	return c.runProcess(processOptions{directory: directory, allowsVerdict: true}, path, args...)
}

type processOptions struct {
	directory     string
	environment   []string // added to this process's
	allowsVerdict bool
	// disturb, if set, is called once the process has started, and its result
	// once the process has exited.
	disturb func(pid int) (stop func())
}

func (c *calibration) runProcess(options processOptions, path string, args ...string) (commandResult, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(c.ctx, path, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = options.directory, &stdout, &stderr
	cmd.Env = append(cmd.Environ(), options.environment...)
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return commandResult{}, err
	}
	if options.disturb != nil {
		defer options.disturb(cmd.Process.Pid)()
	}
	err := cmd.Wait()
	result := commandResult{stdout.Bytes(), cmd.ProcessState.ExitCode(), time.Since(start)}
	isVerdict := options.allowsVerdict && (result.exitCode == exitRegression || result.exitCode == exitInconclusive)
	if err != nil && !isVerdict {
		return result, fmt.Errorf("%s: %w\n%s%s", cmd, cmp.Or(c.ctx.Err(), err), &stdout, &stderr)
	}
	return result, nil
}

// buildFjbench returns the path of the fjbench command.
func (c *calibration) buildFjbench() (string, error) {
	return c.buildExecutable("fjbench", modulePath+"/cmd/fjbench", "build")
}

// buildExecutable runs go with goArgs on a package, once per name, and returns
// the path of the output.
func (c *calibration) buildExecutable(name, packagePath string, goArgs ...string) (string, error) {
	path := filepath.Join(c.tempDirectory, "bin", name)
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	_, err := c.runCommand("", "go", slices.Concat(goArgs, []string{"-o", path, packagePath})...)
	return path, err
}
