// Package cli defines the commands and flags of tansu.
package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"tansu/cmd/internal/launch"
	"tansu/cmd/internal/terminal"
)

const statusUsage = 2

// NewRoot returns the tansu command, with its subcommands.
func NewRoot(version string) *cobra.Command {
	root := &cobra.Command{
		Use:   "tansu",
		Short: "Run programs on the Tansu garbage collector",
		Long: `Tansu is a garbage collector that stands in for Boehm's libgc.so.1.
A program that uses Boehm runs on it unchanged, with "tansu run".

To build a program against Tansu:

    cc prog.c $(pkg-config --cflags --libs tansu)

"tansu completion --help" tells how to set up shell completion.`,
		Version:       version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("tansu {{.Version}}\n")
	root.AddCommand(newRun(), newDoctor(), newProbe())
	root.AddCommand(liveCommands()...)
	root.AddCommand(analysisCommands()...)
	return root
}

// Execute runs the process's command line and returns its exit status.
func Execute(version string) int {
	command, err := NewRoot(version).ExecuteC()
	if err == nil {
		return 0
	}
	report(strings.TrimSpace(err.Error()))
	if failure, ok := errors.AsType[*launch.Error](err); ok {
		return failure.Status
	}
	fmt.Fprintf(os.Stderr, "Try '%s --help'.\n", command.CommandPath())
	return statusUsage
}

// report keeps the line breaks of cobra's suggestions. A path's other controls are spelt out.
func report(message string) {
	lines := strings.Split(strings.ReplaceAll(message, "\n\t", "\n  "), "\n")
	for i, line := range lines {
		lines[i] = terminal.Text(line)
	}
	fmt.Fprintln(os.Stderr, "tansu:", strings.Join(lines, "\n"))
}

// operands is cobra.ExactArgs, with an error that says what they are.
func operands(count int, what string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) != count {
			return fmt.Errorf("%s needs %s, and was given %s", command.Name(), what, terminal.Counted(len(args), "argument"))
		}
		return nil
	}
}
