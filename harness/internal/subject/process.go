package subject

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"time"

	"github.com/fjbench/fjbench/harness/internal/machine"
)

// A Command says how to start a subject's process.
type Command struct {
	Arguments   []string // the program, then its arguments
	Environment []string // added to this process's
	Directory   string
	// Stdout, if set, is the write end of a pipe that the caller made. Otherwise
	// StartProcess makes one, and Process.Stdout reads it.
	Stdout *os.File
}

// A Process is a subject's process, pinned to a CPU set, with GOMAXPROCS set.
type Process struct {
	Stdin  io.WriteCloser
	Stdout io.Reader  // reaches its end when the process has ended; nil if Command.Stdout was set
	Output TailBuffer // receives standard error

	*machine.Child
	command *exec.Cmd
	ctx     context.Context
	cancel  context.CancelFunc
	exited  chan struct{}
}

// StartProcess starts command under config's CPU set and worker count. The
// process and its descendants are killed when ctx ends. The caller must Close it.
func StartProcess(ctx context.Context, command Command, config ProcessConfig) (*Process, error) {
	killContext, cancel := context.WithCancel(ctx)
	cmd := exec.CommandContext(killContext, command.Arguments[0], command.Arguments[1:]...)
	process := &Process{command: cmd, ctx: ctx, cancel: cancel, exited: make(chan struct{})}
	cmd.Dir = command.Directory
	cmd.Env = append(append(cmd.Environ(), command.Environment...), "GOMAXPROCS="+strconv.Itoa(config.Cell.WorkerCount))
	cmd.Stderr = &process.Output
	cmd.WaitDelay = time.Second // a descendant may hold standard error open
	if err := process.start(killContext, command.Stdout, config.CPUs); err != nil {
		cancel()
		if cause := context.Cause(ctx); cause != nil {
			return nil, cause
		}
		return nil, fmt.Errorf("cannot start %s: %w", command.Arguments[0], err)
	}
	return process, nil
}

func (p *Process) start(killContext context.Context, stdout *os.File, cpus []int) (err error) {
	var reader *os.File
	if stdout == nil {
		// Unlike exec's own pipe, this one can be read to its end after the process exits.
		if reader, stdout, err = os.Pipe(); err != nil {
			return err
		}
		defer stdout.Close()
		context.AfterFunc(killContext, func() { reader.Close() })
		p.Stdout = reader
	}
	p.command.Stdout = stdout
	if p.Stdin, err = p.command.StdinPipe(); err != nil {
		return err
	}
	if p.Child, err = machine.Start(p.command, cpus); err != nil {
		return err
	}
	go func() {
		defer close(p.exited)
		_ = p.Child.Wait() // DescribeExit reads the status
	}()
	return nil
}

// Exited is closed when the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// HasSucceeded waits until the process has ended, and reports whether its exit status is 0.
func (p *Process) HasSucceeded() bool {
	<-p.exited
	return p.command.ProcessState.Success()
}

// GetTotalCPUTime waits until the process has ended, and returns its CPU time.
func (p *Process) GetTotalCPUTime() time.Duration {
	<-p.exited
	return p.command.ProcessState.UserTime() + p.command.ProcessState.SystemTime()
}

// Close kills the process and its descendants, and waits for it.
func (p *Process) Close() error {
	p.cancel()
	<-p.exited
	return nil
}

// DescribeExit explains why the process closed its pipes: the cause with which
// its context ended, or else its exit status and last output.
func (p *Process) DescribeExit() error {
	select {
	case <-p.exited:
	case <-time.After(2 * p.command.WaitDelay):
		p.Close()
		return fmt.Errorf("the measuring process closed its standard input or output%s", p.Output.String())
	}
	if cause := context.Cause(p.ctx); cause != nil {
		return cause
	}
	status := fmt.Sprint(p.command.ProcessState)
	if status == "signal: killed" {
		status += ", as happens when memory runs out; a smaller size may fit"
	}
	return fmt.Errorf("the measuring process ended (%s)%s", status, p.Output.String())
}
