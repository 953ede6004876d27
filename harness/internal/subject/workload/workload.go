// Package workload is the subject of programs whose main function is harness.Main.
package workload

import (
	"context"
	"fmt"
	"time"

	"github.com/fjbench/fjbench/harness/internal/agent"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/subject"
)

// describeTimeout is ample for a program to reach harness.Main.
const describeTimeout = 30 * time.Second

// A Subject is a harness binary. Its options must not change once it is measured.
type Subject struct {
	subject.Executable
	Launcher []string // a command that the path is appended to, such as an emulator
	Seed     uint64   // of the inputs
	Cold     bool     // park the workers before each iteration
}

// Open returns the program at path, with a Seed of 1. It does not run it.
func Open(path string) (*Subject, error) {
	executable, err := subject.OpenExecutable(path)
	if err != nil {
		return nil, err
	}
	return &Subject{Executable: executable, Seed: 1}, nil
}

// Describe returns the program's workloads and build.
func (s *Subject) Describe(ctx context.Context) ([]model.BenchmarkInfo, model.Build, error) {
	timeoutContext, cancel := context.WithTimeoutCause(ctx, describeTimeout, fmt.Errorf("it gave no answer in %v", describeTimeout))
	defer cancel()
	reply, err := s.sendSingleRequest(timeoutContext, subject.ProcessConfig{Cell: model.Cell{WorkerCount: 1}}, agent.Request{Describe: true})
	switch {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case err != nil && reply.Version == 0:
		err = fmt.Errorf("%s did not start as a program whose main function is harness.Main: %w", s.Path, err)
	}
	reply.Build.Binary = s.Hash
	return reply.Benchmarks, reply.Build, err
}

// ListBenchmarks returns the program's workloads.
func (s *Subject) ListBenchmarks(ctx context.Context) ([]model.BenchmarkInfo, error) {
	benchmarks, _, err := s.Describe(ctx)
	return benchmarks, err
}

// StartSession returns a [*Session].
func (s *Subject) StartSession(ctx context.Context, config subject.ProcessConfig) (subject.Session, error) {
	session, err := s.SetUpCell(ctx, config)
	if err != nil {
		return nil, err
	}
	return session, nil
}

// SetUpCell is StartSession with the concrete type.
func (s *Subject) SetUpCell(ctx context.Context, config subject.ProcessConfig) (*Session, error) {
	session, err := s.startProcess(ctx, config)
	if err != nil {
		return nil, err
	}
	reply, err := session.sendRequest(agent.Request{SetUp: &agent.SetUpRequest{ProcessConfig: config, Seed: s.Seed, Cold: s.Cold}})
	if err != nil {
		session.Close()
		return nil, err
	}
	session.hasCloser = reply.HasCloser
	return session, nil
}

// MeasureSchedulerCosts times a fork, a steal and a wake-up, on config's CPUs and
// with its worker count as GOMAXPROCS.
func (s *Subject) MeasureSchedulerCosts(ctx context.Context, config subject.ProcessConfig) (model.SchedulerCosts, error) {
	reply, err := s.sendSingleRequest(ctx, config, agent.Request{Costs: true})
	return reply.Costs, err
}

func (s *Subject) sendSingleRequest(ctx context.Context, config subject.ProcessConfig, request agent.Request) (agent.Reply, error) {
	session, err := s.startProcess(ctx, config)
	if err != nil {
		return agent.Reply{}, err
	}
	defer session.Close()
	return session.sendRequest(request)
}
