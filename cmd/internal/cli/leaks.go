package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"tansu/cmd/internal/analysis"
	"tansu/cmd/internal/attach"
	"tansu/cmd/internal/snapshot"
	"tansu/cmd/internal/symbols"
	"tansu/cmd/internal/terminal"
	"tansu/internal/snapshot/format"
)

func newLeaks() *cobra.Command {
	var flags tableFlags
	command := &cobra.Command{
		Use:   "leaks PID|FILE",
		Short: "List the blocks of malloc that nothing points to",
		Long: `List what a program has leaked so far, by allocation site, largest first. Start
the program with "tansu run --malloc=report", which prints the same at exit.

The argument is a running process, which is treated as by "tansu snapshot", or
a snapshot of its malloc heap. Write ./ before a file whose name is a number.`,
		Example: `  tansu run --malloc=report ./server &
  tansu leaks $!`,
		Args: operands(1, "one process ID or snapshot file"),
		RunE: func(command *cobra.Command, args []string) error {
			return flags.print(command, func(progress *terminal.Progress) (terminal.Report, error) {
				return findLeaks(args[0], int(flags.limit), progress)
			})
		},
	}
	flags.addTo(command, "sites")
	return command
}

func findLeaks(source string, limit int, progress *terminal.Progress) (*analysis.LeakReport, error) {
	var taken *snapshot.Snapshot
	pid, err := parseProcessID(source)
	if err != nil {
		taken, err = snapshot.Open(source, progress)
	} else {
		err = attach.Take(pid, attach.OnlyMalloc, func(stream io.Reader) (err error) {
			progress.Step("Copying", 0)
			if taken, err = snapshot.Read(stream, progress); err == nil {
				symbols.Resolve(taken, attach.Root(pid), progress)
			}
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	if taken.Process.Heap == format.Collected {
		return nil, fmt.Errorf(`%s is of libgc's heap, where what is unreachable is no leak: "tansu top" says what keeps the rest`, source)
	}
	heap, err := analysis.New(taken, progress)
	if err != nil {
		return nil, err
	}
	return heap.Leaks(limit), nil
}
