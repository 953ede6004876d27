package workload

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fjbench/fjbench/harness/internal/agent"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/subject"
)

// closeTimeout bounds an instance's Close.
const closeTimeout = 30 * time.Second

// A Session is one process of a harness binary.
type Session struct {
	*subject.Process
	path      string
	replies   *bufio.Reader
	hasCloser bool
}

func (s *Subject) startProcess(ctx context.Context, config subject.ProcessConfig) (*Session, error) {
	if err := s.CheckUnchanged(); err != nil {
		return nil, err
	}
	command := subject.Command{Arguments: append(slices.Clone(s.Launcher), s.Path), Environment: []string{agent.ChildVariable + "=1"}}
	process, err := subject.StartProcess(ctx, command, config)
	if err != nil {
		return nil, err
	}
	return &Session{Process: process, path: s.Path, replies: bufio.NewReader(process.Stdout)}, nil
}

// Measure takes the next measurement.
func (s *Session) Measure() (subject.Measurement, error) {
	reply, err := s.sendRequest(agent.Request{Measure: true})
	return reply.Measurement, err
}

// RecordProfile records the work and span of the cell, whose tasks see a pool of
// workerCount. It repeats serial runs for about duration. With a duration of 0 it
// makes one run, whose counts are right and whose times are not.
func (s *Session) RecordProfile(workerCount int, duration time.Duration) (model.Profile, error) {
	reply, err := s.sendRequest(agent.Request{Profile: &agent.ProfileRequest{WorkerCount: workerCount, Duration: duration}})
	return reply.Profile, err
}

// Close lets an instance that is an io.Closer close itself, and ends the process.
func (s *Session) Close() error {
	if s.hasCloser {
		s.Stdin.Close()
		s.Resume()
		select {
		case <-s.Exited():
		case <-time.After(closeTimeout):
		}
	}
	return s.Process.Close()
}

func (s *Session) sendRequest(request agent.Request) (reply agent.Reply, err error) {
	line, err := s.exchangeLines(request)
	if err != nil {
		return reply, s.DescribeExit()
	}
	err = json.Unmarshal(line, &reply)
	switch {
	case reply.Version != agent.ProtocolVersion:
		err = fmt.Errorf("%s was built with another version of fjbench, which times its workloads differently (protocol %d, not %d); "+
			"upgrade fjbench in that revision's go.mod, in a commit of its own, and compare against that commit", s.path, reply.Version, agent.ProtocolVersion)
	case reply.IsSetupError:
		err = subject.SetupError(reply.Error)
	case reply.Error != "":
		err = errors.New(reply.Error)
	}
	return reply, err
}

// exchangeLines sends request and returns the reply's JSON.
func (s *Session) exchangeLines(request agent.Request) ([]byte, error) {
	if err := json.NewEncoder(s.Stdin).Encode(request); err != nil {
		return nil, err
	}
	for {
		line, err := s.replies.ReadBytes('\n')
		if err != nil {
			return nil, err
		}
		if body, isReply := bytes.CutPrefix(line, []byte(agent.ReplyPrefix)); isReply {
			return body, nil
		}
	}
}
