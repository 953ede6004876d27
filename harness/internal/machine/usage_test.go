package machine

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestReadUsageAttributesWaits(t *testing.T) {
	const ms = time.Millisecond
	files := threadFiles{directory: t.TempDir(), threads: map[string]*threadFile{}}
	defer files.close()
	for _, step := range []struct {
		name       string
		schedstats map[string]string // running totals, by thread ID
		expected   Usage
	}{
		{"one preempted thread", map[string]string{"1": "4000000 3000000 2"},
			Usage{CPUTime: 4 * ms, RunnableTime: 7 * ms, LongestWait: 3 * ms, IsWaitExternal: true}},
		{"a new thread that may have caused the wait", map[string]string{"1": "8000000 6000000 4", "2": "4000000 0 1"},
			Usage{CPUTime: 8 * ms, RunnableTime: 11 * ms, LongestWait: 3 * ms}},
		{"wake-up latency of sleeping code", map[string]string{"1": "9000000 9000000 104"},
			Usage{CPUTime: ms, RunnableTime: 4 * ms, LongestWait: 3 * ms}},
		{"an ended thread, and one that hardly runs", map[string]string{"1": "", "2": "4001000 9000000 2"},
			Usage{CPUTime: 1000, RunnableTime: 9000, LongestWait: 8000}},
	} {
		for id, text := range step.schedstats {
			directory := filepath.Join(files.directory, id)
			if err := os.MkdirAll(directory, 0o777); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(filepath.Join(directory, "schedstat"), []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		if actual := files.readUsage(); actual != step.expected {
			t.Errorf("%s: usage is %+v, expected %+v", step.name, actual, step.expected)
		}
	}
}
