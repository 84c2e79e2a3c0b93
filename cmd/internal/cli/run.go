package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"tansu/cmd/internal/launch"
)

func newRun() *cobra.Command {
	var options launch.Options
	run := &cobra.Command{
		Use:   "run [flags] PROGRAM [ARGUMENT...]",
		Short: "Run a program on Tansu instead of Boehm",
		Long: `Run PROGRAM, and the programs that it starts, with Tansu as their libgc.so.1.

PROGRAM takes the place of this process, so arguments, streams, signals and
the exit status are its own. Flags that follow PROGRAM belong to it.

Tansu is loaded through LD_PRELOAD. If that cannot reach PROGRAM, because it
is statically linked, setuid or for another architecture, a notice goes to
standard error and PROGRAM runs as it is.

With --malloc, Tansu also replaces malloc, and reclaims the blocks that PROGRAM
leaks. With --malloc=report it reclaims nothing, and lists them at exit. A
program whose malloc cannot be replaced is refused.

The exit status is 127 if PROGRAM is not found, 126 if it cannot be started,
and 125 if Tansu's library cannot be used.`,
		Example: `  tansu run guile script.scm
  tansu run --verify ./server --port 8080`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("run needs the name of a program")
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error {
			return launch.Exec(args, options, report)
		},
	}
	flags := run.Flags()
	flags.SetInterspersed(false)
	flags.BoolVar(&options.Verify, "verify", false, "check every collection and poison freed memory (TANSU_VERIFY=1)")
	flags.BoolVar(&options.Stress, "stress", false, "collect very often (TANSU_STRESS=1)")
	flags.Var(&options.Malloc, "malloc", "collect the garbage of malloc too (reclaim), or only list it (report)")
	flags.Lookup("malloc").NoOptDefVal = string(launch.ReclaimMalloc)
	return run
}
