// Package cli defines the commands and flags of tansu.
package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"tansu/cmd/internal/launch"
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
	root.AddCommand(newReport())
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

func report(message string) {
	fmt.Fprintln(os.Stderr, "tansu:", message)
}
