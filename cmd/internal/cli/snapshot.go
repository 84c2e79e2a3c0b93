package cli

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"tansu/cmd/internal/attach"
	"tansu/cmd/internal/symbols"
	"tansu/cmd/internal/terminal"
	"tansu/cmd/internal/wholefile"
)

func newSnapshot() *cobra.Command {
	var output outputPath
	var malloc bool
	command := &cobra.Command{
		Use:   "snapshot PID -o FILE",
		Short: "Save the object graph of a running process",
		Long: `Save the objects, pointers and roots of a process that uses Tansu, however it
was started, for "tansu top" and the other commands that read a snapshot.

The process stops only while it forks, and its copy writes the snapshot. Its
system calls go on, and it loses no signal. You need the right to debug it.

FILE is private to you, holds no object's contents, and is replaced only by a
whole snapshot.`,
		Example: `  tansu snapshot $(pidof guile) -o heap.tansu
  tansu top heap.tansu`,
		Args:              operands(1, "one process ID and -o FILE"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(_ *cobra.Command, args []string) error {
			pid, err := parseProcessID(args[0])
			if err != nil {
				return err
			}
			if output == "" {
				return errors.New("snapshot needs a file to write: add -o FILE")
			}
			choice := attach.PreferCollected
			if malloc {
				choice = attach.OnlyMalloc
			}
			return analyse(func(progress *terminal.Progress) error { return saveSnapshot(pid, choice, string(output), progress) })
		},
	}
	command.Flags().VarP(&output, "output", "o", "the file to write")
	command.Flags().BoolVar(&malloc, "malloc", false, "take the heap of malloc, in a process that uses libgc as well")
	return command
}

func saveSnapshot(pid int, choice attach.Choice, path string, progress *terminal.Progress) error {
	return attach.Take(pid, choice, func(stream io.Reader) error {
		progress.Step("Copying", 0)
		return wholefile.Write(path, func(file io.Writer) error {
			_, err := symbols.Copy(file, stream, attach.Root(pid), progress)
			return err
		})
	})
}
