package workload

import (
	"context"

	"github.com/fjbench/fjbench/harness/internal/agent"
	"github.com/fjbench/fjbench/harness/internal/subject"
)

// RecordProfiles implements [subject.Profiler].
func (s *Subject) RecordProfiles(ctx context.Context, config subject.ProcessConfig, directory string) (subject.Measurement, error) {
	session, err := s.SetUpCell(ctx, config)
	if err != nil {
		return subject.Measurement{}, err
	}
	defer session.Close()
	reply, err := session.sendRequest(agent.Request{ProfileDirectory: directory})
	return reply.Measurement, err
}
