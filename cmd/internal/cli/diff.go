package cli

import (
	"runtime"

	"github.com/spf13/cobra"

	"tansu/cmd/internal/analysis"
	"tansu/cmd/internal/terminal"
)

func newDiff() *cobra.Command {
	var flags tableFlags
	command := &cobra.Command{
		Use:   "diff EARLIER LATER",
		Short: "Show what grew between two snapshots, and under which root",
		Long: `Show what grew between two snapshots: by root, by class, allocation site or
size, and by where the resident memory is.

Roots and classes are matched by name, so the snapshots may be of two runs.
The addresses that are shown are in LATER, and of new objects if there are any.`,
		Args: operands(2, "two snapshot files"),
		RunE: func(command *cobra.Command, args []string) error {
			return flags.print(command, func(progress *terminal.Progress) (terminal.Report, error) {
				var summaries [2]*analysis.Summary
				for i, path := range args {
					heap, err := analysis.Open(path, progress)
					if err != nil {
						return nil, err
					}
					summaries[i] = heap.Summary(summaries[0])
					runtime.GC() // so that the second heap takes the place of the first
				}
				return analysis.Diff(summaries[0], summaries[1], int(flags.limit)), nil
			})
		},
	}
	flags.addTo(command, "rows in each table")
	return command
}
