package driver

import (
	"bufio"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/subject"
)

const (
	fakeWarmUpTime = 100 * time.Millisecond
	fakeAnswer     = 55
)

// TestMain lets the test binary act as a driver, whose task names its behaviour.
func TestMain(m *testing.M) {
	if len(os.Args) == 5 && os.Args[1] == "fake-driver" {
		serveFakeDriver(os.Args[2])
		return
	}
	m.Run()
}

// serveFakeDriver reports 2 ms for a run until it has run for half the warm-up time, and then 1 ms.
func serveFakeDriver(task string) {
	requests, answer := bufio.NewScanner(os.Stdin), fakeAnswer
	var start time.Time
	for requests.Scan() {
		runCount, _ := strconv.Atoi(requests.Text())
		if start.IsZero() {
			time.Sleep(fakeWarmUpTime) // loading the input
			start = time.Now()
		}
		runTime := time.Millisecond
		if time.Since(start) < fakeWarmUpTime/2 {
			runTime *= 2
		}
		time.Sleep(time.Duration(runCount) * runTime)
		switch task {
		case "crash":
			panic("out of memory")
		case "text":
			fmt.Println("hello")
		}
		fmt.Println(runCount*int(runTime), answer, 3*runCount)
		if task == "wrong-later" {
			answer = 54
		}
	}
}

func measureFakeDriver(t *testing.T, task string, config subject.ProcessConfig) (subject.Measurement, error) {
	executable, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	fake := &Subject{Command: []string{executable, "fake-driver"}, Task: task, Input: "10", WarmUpTime: fakeWarmUpTime,
		CheckAnswer: func(answer uint64) error {
			if answer != fakeAnswer {
				return fmt.Errorf("the answer is %d", answer)
			}
			return nil
		}}
	if task == "periodic" {
		fake.MinLoopTime = 400 * time.Millisecond
	}
	config.Cell.WorkerCount = 1
	session, err := fake.StartSession(t.Context(), config)
	if err != nil {
		return subject.Measurement{}, err
	}
	defer session.Close()
	return session.Measure()
}

func TestMeasurementFollowsWarmUpThatExcludesLoading(t *testing.T) {
	measurement, err := measureFakeDriver(t, "correct", subject.ProcessConfig{IterationCount: 5})
	if err != nil || measurement.IterationCount != 5 || measurement.Elapsed != 5*time.Millisecond || measurement.Metrics[model.QueuedForksUnit] != 3 {
		t.Errorf("got %+v and error %v, expected 5 runs of 1 ms with 3 queued forks each", measurement, err)
	}
}

func TestPlainLoopRunCountFollowsLoopTime(t *testing.T) {
	// The upper bound is exact. Only a stall of the warm-up can lower the count.
	for task, loopTime := range map[string]time.Duration{"correct": 400 * time.Millisecond, "periodic": time.Microsecond} {
		measurement, err := measureFakeDriver(t, task, subject.ProcessConfig{LoopTime: loopTime})
		if err != nil || measurement.IterationCount < 2 || measurement.IterationCount > 400 {
			t.Errorf("%s: got %d runs and error %v, expected from 2 to 400", task, measurement.IterationCount, err)
		}
	}
}

func TestFaultyDriverEndsSession(t *testing.T) {
	for task, expected := range map[string]string{"wrong-later": "the answer is 54", "crash": "panic: out of memory", "text": `"hello\n" is not a time`} {
		if _, err := measureFakeDriver(t, task, subject.ProcessConfig{IterationCount: 1}); !strings.Contains(fmt.Sprint(err), expected) {
			t.Errorf("%s: the error is %v, expected %s", task, err, expected)
		}
	}
}
