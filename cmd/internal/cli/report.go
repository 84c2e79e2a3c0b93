package cli

import (
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"tansu/cmd/internal/analysis"
	"tansu/cmd/internal/page"
	"tansu/cmd/internal/terminal"
	"tansu/cmd/internal/wholefile"
)

func newReport() *cobra.Command {
	var output string
	command := &cobra.Command{
		Use:   "report FILE",
		Short: "Make a web page that shows why a snapshot's memory is alive",
		Long: `Write one HTML page with the split of resident memory, a zoomable picture of
retained memory, sortable tables, paths from the roots, and a map of the heap.
The page needs no network and no other file.

By default it is named after FILE, with .html added, in the current folder.`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if output == "" {
				output = filepath.Base(args[0]) + ".html"
			}
			if sameFile(args[0], output) {
				return fmt.Errorf("%s is the snapshot itself", output)
			}
			err := analyse(func(progress *terminal.Progress) error {
				return wholefile.Write(output, func(to io.Writer) error {
					heap, err := analysis.Open(args[0], progress)
					if err != nil {
						return err
					}
					return page.Write(to, heap)
				})
			})
			if err == nil {
				command.PrintErrln("Wrote", terminal.Text(output))
			}
			return err
		},
	}
	command.Flags().StringVarP(&output, "output", "o", "", "write to `OUTPUT`")
	return command
}
