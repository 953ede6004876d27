package peers

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// requestAnswer returns what a Go implementation replies to a request for two runs.
func requestAnswer(t *testing.T, implementation, task, input string) (answer, queued uint64) {
	t.Helper()
	var reply bytes.Buffer
	if err := ServeGo(implementation, task, 2, input, strings.NewReader("2\n"), &reply); err != nil {
		t.Fatal(err)
	}
	if _, err := fmt.Fscan(&reply, new(uint64), &answer, &queued); err != nil {
		t.Fatal(err)
	}
	return answer, queued
}

func writeInputFile(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "input")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestSequentialCodeGivesKnownAnswers(t *testing.T) {
	ints, _ := binary.Append(nil, binary.LittleEndian, []int32{5, 1, 3, 2})
	path, words := writeInputFile(t, ints), writeInputFile(t, []byte("a\nb\na\n"))
	for _, c := range []struct {
		task, input string
		expected    uint64
	}{
		{"fibonacci", "20", 6765},
		{"treesum", "1000", 499_500},
		{"queens", "8", 92},
		{"max", path, 5},
		{"sort-int32", path, 1*1 + 2*3 + 3*5 + 5*7},
		{"count", words, 97*2*2 + 98},
		{"sort-strings", words, 97*1 + 97*3 + 98*5},
		{"bykey-string", words, 0*1 + 2*3 + 1*5},
		{"sort-pairs", path, (2<<32|3)*1 + (1<<32|5)*3},
	} {
		if got, _ := requestAnswer(t, Sequential, c.task, c.input); got != c.expected {
			t.Errorf("%s: the answer is %d, expected %d", c.task, got, c.expected)
		}
	}
}

func TestGoImplementationsAgreeOnEveryCase(t *testing.T) {
	for _, c := range ListCases() {
		small, input := c, strconv.Itoa(7)
		if small.Size = 300; c.appendElement != nil {
			input = writeInputFile(t, small.GenerateInput(1))
		}
		expected, _ := requestAnswer(t, Sequential, c.Task, input)
		for _, implementation := range ListImplementations() {
			if implementation.Driver != "" || !implementation.Supports(c) {
				continue
			}
			if answer, _ := requestAnswer(t, implementation.Name, c.Task+implementation.TaskSuffix, input); answer != expected {
				t.Errorf("%s by %s: the answer is %d, expected %d", c.Name, implementation.Name, answer, expected)
			}
		}
	}
}

// The share of queued forks is taken against eager's count.
func TestEagerCountsEveryFork(t *testing.T) {
	const forksOfFib20 = 10_945
	if _, queued := requestAnswer(t, "eager", "fibonacci", "20"); queued != 2*forksOfFib20 {
		t.Errorf("two runs queued %d forks, expected %d", queued, 2*forksOfFib20)
	}
}

func TestInputsDependOnTheSeedAlone(t *testing.T) {
	c := Case{Size: 100, appendElement: newBinaryGenerator(4, generateBits)}
	if input := c.GenerateInput(1); len(input) != 400 || !slices.Equal(input, c.GenerateInput(1)) || slices.Equal(input, c.GenerateInput(2)) {
		t.Error("an input must have its size, repeat under one seed and differ under another")
	}
}

func TestBuildNamesTheMissingTool(t *testing.T) {
	t.Setenv("PATH", "")
	b := Builder{Directory: t.TempDir(), Toolchains: t.TempDir()}
	for driver, tool := range map[string]string{"rayon": "cargo", "jdk": "javac", "tbb": "c++", "vqsort": "c++"} {
		if _, err := b.Build(context.Background(), driver); err == nil || !strings.HasPrefix(err.Error(), tool+":") {
			t.Errorf("%s: the error is %v, expected one about %s", driver, err, tool)
		}
	}
}
