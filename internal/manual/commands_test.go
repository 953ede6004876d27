package manual

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	codeBlock       = regexp.MustCompile("(?s)```(?:sh)?\n(.*?)```")
	comment         = regexp.MustCompile(`\s+#.*`)
	missingTopology = regexp.MustCompile(`this machine has no|is absent, offline`)
	inputFile       = regexp.MustCompile(`(--out |> )?\b[\w/]+\.txt`)
)

const shortFlags = " --rounds 1 --cell-time 1ms --loop-time 1ms"

const userBenchmark = `package user

import "testing"

func BenchmarkSum(b *testing.B) {
	b.Run("impl=serial", func(b *testing.B) {
		for b.Loop() {
		}
	})
}
`

// shortenCommand makes a command that measures take a moment, and leaves its form alone.
func shortenCommand(line string) string {
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(line, word) })
	}
	line = strings.NewReplacer("2M", "20k", "--study full", "--study quick").Replace(line)
	switch {
	case has("--resume"):
	case has("fjbench run") && !has("--study", "--workloads", "--like", "./..."):
		line += " --study quick" + shortFlags
	case has("fjbench run"):
		line += shortFlags
	case has("fjbench tune"):
		line += " --rounds 1 --loop-time 1ms --sizes 5"
	case has("fjbench predict"):
		line += " --rounds 1 --loop-time 1ms --workers 2"
	}
	return line
}

// TestCommands runs the manual's fjbench commands, and has make expand its make
// commands. The guide to one's own code has a test in package harness.
func TestCommands(t *testing.T) {
	finished := mustShell(t, t.TempDir(), "fjbench run --study table1 --strategies forkjoin,eager --out -"+shortFlags)
	unfinished := finished[:strings.LastIndex(strings.TrimSpace(finished), "\n")+1]
	for name, text := range manualPages(t) {
		for i, block := range codeBlock.FindAllStringSubmatch(regexp.MustCompile("(?s)```(go|yaml|text)\n.*?```").ReplaceAllString(text, ""), -1) {
			t.Run(fmt.Sprintf("%s/%d", filepath.Base(name), i+1), func(t *testing.T) {
				t.Parallel()
				dir := t.TempDir()
				provide := func(path, content string) {
					path = filepath.Join(dir, path)
					if _, err := os.Stat(path); err == nil {
						return
					}
					if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
						t.Fatal(err)
					}
					if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
						t.Fatal(err)
					}
				}
				for line := range strings.Lines(block[1]) {
					line = strings.TrimSpace(comment.ReplaceAllString(line, ""))
					if arguments, ok := strings.CutPrefix(line, "make "); ok {
						mustShell(t, root, "make --dry-run "+arguments)
					}
					if !strings.HasPrefix(line, "fjbench ") || strings.Contains(line, "*") {
						continue
					}
					for _, file := range inputFile.FindAllStringSubmatch(line, -1) {
						if file[1] == "" {
							provide(file[0], finished)
						}
					}
					if strings.Contains(line, "./...") {
						provide("go.mod", "module example.com/user\n\ngo 1.24\n")
						provide("sum_test.go", userBenchmark)
					}
					if strings.Contains(line, "--resume") {
						provide("a.txt", unfinished)
						provide("results/run/samples.txt", unfinished)
					}
					_, _, err := shell(t, dir, shortenCommand(line))
					// A topology that a page names may be missing here.
					if err != nil && !(strings.Contains(line, "--topologies") && missingTopology.MatchString(err.Error())) {
						t.Error(err)
					}
				}
			})
		}
	}
}
