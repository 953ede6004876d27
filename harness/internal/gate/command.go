package gate

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/fjbench/fjbench/harness/internal/plan"
)

// formatProfileCommand returns the command that shows which functions grew in target.
func (s *Sources) formatProfileCommand(target *Target) string {
	if s.WorkingTree == nil {
		return s.formatExplainCommand(target, s.request.Arguments...)
	}
	return s.FormatProfileCommand(target, s.BaseTree.Commit, s.HeadTree.Commit)
}

// FormatProfileCommand returns the command that shows which functions of target
// grew between two commits. An empty headCommit is the working tree.
func (s *Sources) FormatProfileCommand(target *Target, baseCommit, headCommit string) string {
	arguments := []string{"--base", fmt.Sprintf("%.12s", baseCommit)}
	if headCommit != "" {
		arguments = append(arguments, "--head", fmt.Sprintf("%.12s", headCommit))
	}
	return s.formatExplainCommand(target, append(arguments, target.GetImportPath())...)
}

var plainShellWord = regexp.MustCompile(`^[\w./:=,+@%-]+$`)

func (s *Sources) formatExplainCommand(target *Target, sides ...string) string {
	words := append([]string{"fjbench", "explain"}, sides...)
	words = append(words, "--cell", target.Cell.GetName(), "--workers", fmt.Sprint(target.Cell.WorkerCount))
	if target.Cell.Topology != plan.All {
		words = append(words, "--topologies", target.Cell.Topology)
	}
	if s.request.Tags != "" {
		words = append(words, "--tags", s.request.Tags)
	}
	for index, word := range words {
		if !plainShellWord.MatchString(word) {
			words[index] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
