package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"tansu/cmd/internal/doctor"
)

func newDoctor() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Say what this machine gives Tansu, and how to get the rest",
		Long: `Report on write tracking, huge pages, cores and memory limits. For what is
missing, say why, and how to get it.

Run it where the program will run: in the same container or service, and with
the same environment. It changes nothing. Write tracking is really tried, in a
child process, so a seccomp filter that kills the caller is survived and named.

Tansu works without any of these, so the exit status is 0 whatever is found.`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := fmt.Fprint(command.OutOrStdout(), doctor.Report())
			return err
		},
	}
}

// newProbe is the child process of the doctor.
func newProbe() *cobra.Command {
	return &cobra.Command{
		Use:    doctor.ProbeCommand,
		Hidden: true,
		Run:    func(*cobra.Command, []string) { doctor.Probe() },
	}
}
