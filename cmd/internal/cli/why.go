package cli

import (
	"github.com/spf13/cobra"

	"tansu/cmd/internal/analysis"
	"tansu/cmd/internal/snapshot"
	"tansu/cmd/internal/terminal"
)

func newWhy() *cobra.Command {
	var flags tableFlags
	command := &cobra.Command{
		Use:   "why FILE ADDRESS",
		Short: "Show the shortest path from a root to an object",
		Long: `Show the shortest path from a root to the object that holds ADDRESS, which is
hexadecimal, with or without 0x.

A link that looks like a false pointer is flagged. Then the shortest path with
no such link is shown too, if there is one.`,
		Args: operands(2, "a snapshot file and an address"),
		RunE: func(command *cobra.Command, args []string) error {
			var address snapshot.Address
			if err := address.UnmarshalText([]byte(args[1])); err != nil {
				return err
			}
			return flags.print(command, func(progress *terminal.Progress) (terminal.Report, error) {
				heap, err := analysis.Open(args[0], progress)
				if err != nil {
					return nil, err
				}
				return heap.Why(address, int(flags.limit))
			})
		},
	}
	flags.addTo(command, "objects at each end of a path")
	return command
}
