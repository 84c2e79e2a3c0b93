package cli

import (
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"tansu/cmd/internal/analysis"
	"tansu/cmd/internal/launch"
	"tansu/cmd/internal/terminal"
	"tansu/cmd/internal/wholefile"
)

// analysisCommands read snapshot files.
func analysisCommands() []*cobra.Command {
	return []*cobra.Command{newTop(), newWhy(), newDiff(), newExport(), newReport()}
}

// analyse runs work on snapshots, with progress on a terminal. Its errors are not the command line's.
func analyse(work func(*terminal.Progress) error) error {
	// The large arrays hold no pointers, so collecting often costs little and keeps the peak low.
	debug.SetGCPercent(10)
	progress := terminal.NewProgress(os.Stderr)
	defer progress.Clear()
	if err := work(progress); err != nil {
		return fmt.Errorf("%w%w", err, &launch.Error{Status: 1})
	}
	return nil
}

// A converter writes a heap in another form.
type converter func(io.Writer, *analysis.Heap) error

// convert opens the output first, so that a wrong path costs no wait.
func convert(input string, output outputPath, write converter) error {
	from, _ := os.Stat(input)
	if to, _ := os.Stat(string(output)); os.SameFile(from, to) {
		return fmt.Errorf("%s is the snapshot itself", output)
	}
	return analyse(func(progress *terminal.Progress) error {
		return wholefile.Write(string(output), func(to io.Writer) error {
			heap, err := analysis.Open(input, progress)
			if err != nil {
				return err
			}
			return write(to, heap)
		})
	})
}

// tableFlags are those of a command that prints a report.
type tableFlags struct {
	limit  uint32
	asJSON bool
}

func (f *tableFlags) addTo(command *cobra.Command, limited string) {
	command.Flags().Uint32VarP(&f.limit, "limit", "n", 10, "show at most `N` "+limited+", or all if N is 0")
	command.Flags().BoolVar(&f.asJSON, "json", false, "print JSON")
}

// print makes a report and prints it.
func (f *tableFlags) print(command *cobra.Command, build func(*terminal.Progress) (terminal.Report, error)) error {
	return analyse(func(progress *terminal.Progress) error {
		report, err := build(progress)
		if err != nil {
			return err
		}
		progress.Clear()
		return terminal.Print(command.OutOrStdout(), report, f.asJSON)
	})
}
