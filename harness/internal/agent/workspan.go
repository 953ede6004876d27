package agent

import (
	"fmt"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/harness/internal/agent/strategy"
	"github.com/fjbench/fjbench/harness/internal/model"
)

// It takes minRecordedRuns to tell interrupts from work.
const minRecordedRuns, maxRecordedRuns = 3, 100

func (l *timingLoop) recordProfile(request ProfileRequest) (model.Profile, error) {
	minRunCount := minRecordedRuns
	if request.Duration == 0 {
		minRunCount = 1
	}
	recorder, err := strategy.NewRecorder(readClock, request.WorkerCount)
	if err != nil {
		return model.Profile{}, err
	}
	defer recorder.Close()
	threshold, start := l.config.Cell.GetThreshold(), readClock()
	for runCount := 0; runCount < minRunCount || runCount < maxRecordedRuns && readClock()-start < request.Duration; runCount++ {
		l.instance.Reset()
		if err := recorder.Run(func(w *forkjoin.Worker) { l.instance.Parallel(w, threshold) }); err != nil {
			return model.Profile{}, err
		}
		if err := l.instance.Check(); err != nil {
			return model.Profile{}, fmt.Errorf("%s%w", wrongAnswerPrefix, err)
		}
	}
	return recorder.Profile(), nil
}
