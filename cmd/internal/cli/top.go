package cli

import (
	"github.com/spf13/cobra"

	"tansu/cmd/internal/analysis"
	"tansu/cmd/internal/terminal"
)

func newTop() *cobra.Command {
	var flags tableFlags
	command := &cobra.Command{
		Use:   "top FILE",
		Short: "Show what retains the most memory in a snapshot",
		Long: `List the roots that retain the most, the objects at which memory gathers, and
the objects by class, allocation site or size. Then split the resident memory
into live, fragmented, free and outside the collector.

What both a global and a stack or register reach is credited to the global.
Every address that is shown can be given to "tansu why".`,
		Args: operands(1, "one snapshot file"),
		RunE: func(command *cobra.Command, args []string) error {
			return flags.print(command, func(progress *terminal.Progress) (terminal.Report, error) {
				heap, err := analysis.Open(args[0], progress)
				if err != nil {
					return nil, err
				}
				return heap.Top(int(flags.limit)), nil
			})
		},
	}
	flags.addTo(command, "rows in each table")
	return command
}
