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

What --stats, --trace, --profile and the snapshot flags ask for is whole by the
time that PROGRAM has exited. It covers the programs that PROGRAM starts too;
their snapshots have the process ID added to FILE.

The exit status is 127 if PROGRAM is not found, 126 if it cannot be started,
and 125 if Tansu's library or a FILE cannot be used.`,
		Example: `  tansu run guile script.scm
  tansu run --verify ./server --port 8080
  tansu run --stats --snapshot-at-exit heap.tansu ./server
  tansu run --malloc=report ./leaky`,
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
	flags.BoolVar(&options.Observe.Stats, "stats", false, "print collections, pauses and memory at exit")
	flags.Var((*outputPath)(&options.Observe.Trace), "trace", "write a timeline of collections, for Perfetto")
	flags.Var((*outputPath)(&options.Observe.Profile), "profile", `write a profile of allocation sites, for "go tool pprof"`)
	flags.Var((*outputPath)(&options.Observe.SnapshotAtExit), "snapshot-at-exit", "write a snapshot when the program exits")
	flags.Var((*outputPath)(&options.Observe.SnapshotOnOOM), "snapshot-on-oom", "write a snapshot when the program first runs out of memory")
	return run
}

// An outputPath is the value of a flag that names a file to write.
type outputPath string

func (p *outputPath) String() string { return string(*p) }
func (*outputPath) Type() string     { return "FILE" }

// Set catches a name that was left out, which would make a file of the next flag.
func (p *outputPath) Set(path string) error {
	if path == "" || path[0] == '-' {
		return errors.New(`it needs the name of a file (write "./" before one that starts with "-")`)
	}
	*p = outputPath(path)
	return nil
}
