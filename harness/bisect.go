package harness

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/fjbench/fjbench/harness/internal/bisect"
	"github.com/fjbench/fjbench/harness/internal/table"
)

func (a *app) bisectCommand() *cobra.Command {
	var flags gateFlags
	cmd := &cobra.Command{
		Use:   "bisect --good REF [--bad REF] [PACKAGE...]",
		Short: "Find the commit that made a benchmark slower",
		Long: "Find the commit that made a benchmark of the packages (default ./...) slower. The checkout is not changed.\n" +
			"Exit status: 0 --bad is not slower, 1 it is and commits are named, 2 error, 3 inconclusive.",
		RunE: func(cmd *cobra.Command, arguments []string) error {
			if flags.request.Base == "" {
				return errors.New("bisect needs --good REF, a revision that was fast; try: bisect --good HEAD~20")
			}
			request, options, err := a.buildGateInputs(&flags, arguments)
			if err != nil {
				return err
			}
			bisection, err := bisect.FindCommits(cmd.Context(), request, options)
			if err == nil {
				err = table.WriteBisection(a.stdout, a.stderr, bisection, flags.format)
			}
			if err != nil {
				return err
			}
			return getExitCode(bisection.Ends.GetVerdict())
		},
	}
	flags.register(cmd, "rounds")
	flags.request.Head = "HEAD"
	cmd.Flags().Var(flagValue{"ref", setName(&flags.request.Base)}, "good", "a git revision that was fast")
	cmd.Flags().Var(flagValue{"ref", setName(&flags.request.Head)}, "bad", "a later revision that is slow (default HEAD)")
	return cmd
}
