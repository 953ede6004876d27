package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/fjbench/fjbench/harness/internal/agent/strategy"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/subject"
	"github.com/fjbench/fjbench/workloads"
)

// heartbeatInterval is how often a busy child checks that its parent is alive.
const heartbeatInterval = time.Second

// ServeIfChild returns at once, unless this process is a harness's child. Then it
// answers the parent's requests, and exits. It comes first in main, and in the
// TestMain of tests that measure.
func ServeIfChild(all []workloads.Workload) {
	if os.Getenv(ChildVariable) == "" {
		return
	}
	os.Unsetenv(ChildVariable)
	replies := os.Stdout
	os.Stdout = os.Stderr
	server := &server{workloads: all}
	if err := server.serve(newRawPipe(os.Stdin), newRawPipe(replies)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	os.Exit(0)
}

type server struct {
	workloads []workloads.Workload
	loop      *timingLoop // nil before SetUp
}

func (s *server) serve(input io.Reader, output io.Writer) error {
	requests := json.NewDecoder(input)
	for {
		var request Request
		if err := requests.Decode(&request); errors.Is(err, io.EOF) {
			return s.closeInstance()
		} else if err != nil {
			return err
		}
		stopHeartbeat := startHeartbeat(output)
		reply, err := s.handleRequest(request)
		stopHeartbeat()
		reply.Version = ProtocolVersion
		if err != nil {
			_, reply.IsSetupError = errors.AsType[subject.SetupError](err)
			reply.Error = err.Error()
		}
		line, err := json.Marshal(reply)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(output, "\n%s%s\n", ReplyPrefix, line); err != nil {
			return err
		}
	}
}

// startHeartbeat ends an orphan that is stuck in a workload, where the system does
// not: a write to the dead parent's pipe fails. It starts no goroutine before
// the first interval is over.
func startHeartbeat(output io.Writer) (stop func()) {
	stopped := make(chan struct{})
	timer := time.AfterFunc(heartbeatInterval, func() {
		for {
			if _, err := io.WriteString(output, "\n"); err != nil {
				os.Exit(2)
			}
			select {
			case <-stopped:
				return
			case <-time.After(heartbeatInterval):
			}
		}
	})
	return func() {
		timer.Stop()
		close(stopped)
	}
}

func (s *server) handleRequest(request Request) (reply Reply, err error) {
	switch {
	case request.Describe:
		reply.Benchmarks, reply.Build = DescribeWorkloads(s.workloads), DescribeBuild()
	case request.Costs:
		reply.Costs, err = strategy.MeasureCosts(readClock)
	case request.SetUp != nil:
		if s.loop, err = newTimingLoop(s.workloads, *request.SetUp); err == nil {
			_, reply.HasCloser = s.loop.instance.(io.Closer)
		}
	case s.loop != nil && request.Measure:
		reply.Measurement, err = s.loop.measure()
	case s.loop != nil && request.ProfileDirectory != "":
		reply.Measurement, err = s.loop.measureWithProfiles(request.ProfileDirectory)
	case s.loop != nil && request.Profile != nil:
		reply.Profile, err = s.loop.recordProfile(*request.Profile)
	default:
		err = errors.New("this build does not know the request; build both programs with the same version of fjbench")
	}
	return reply, err
}

func (s *server) closeInstance() error {
	if s.loop != nil {
		if closer, isCloser := s.loop.instance.(io.Closer); isCloser {
			return closer.Close()
		}
	}
	return nil
}

// DescribeWorkloads returns what planning needs to know of the workloads.
func DescribeWorkloads(all []workloads.Workload) []model.BenchmarkInfo {
	infos := make([]model.BenchmarkInfo, len(all))
	for index, w := range all {
		infos[index] = model.BenchmarkInfo{Name: w.Name, Sizes: w.Sizes, MaxSize: w.MaxSize, Thresholds: w.Thresholds, Inputs: w.Inputs}
	}
	return infos
}

// DescribeBuild describes the running program, but for the hash of its file.
func DescribeBuild() model.Build {
	build := model.Build{GoVersion: runtime.Version(), GOGC: os.Getenv("GOGC"), GOMEMLIMIT: os.Getenv("GOMEMLIMIT")}
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return build
	}
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	build.Race = settings["-race"] == "true"
	build.Commit = settings["vcs.revision"]
	if settings["vcs.modified"] == "true" {
		build.Commit += "+dirty"
	}
	return build
}
