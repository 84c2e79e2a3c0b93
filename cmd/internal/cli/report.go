package cli

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"tansu/cmd/internal/page"
	"tansu/cmd/internal/terminal"
)

func newReport() *cobra.Command {
	var output outputPath
	command := &cobra.Command{
		Use:   "report FILE",
		Short: "Make a web page that shows why a snapshot's memory is alive",
		Long: `Write one HTML page with the split of resident memory, a zoomable picture of
retained memory, sortable tables, paths from the roots, and a map of the heap.
The page needs no network and no other file.

By default it is named after FILE, with .html added, in the current folder.`,
		Args: operands(1, "one snapshot file"),
		RunE: func(command *cobra.Command, args []string) error {
			if output == "" {
				output = outputPath(filepath.Base(args[0]) + ".html")
			}
			err := convert(args[0], output, page.Write)
			if err == nil {
				command.PrintErrln("Wrote", terminal.Text(string(output)))
			}
			return err
		},
	}
	command.Flags().VarP(&output, "output", "o", "write to `OUTPUT`")
	return command
}
