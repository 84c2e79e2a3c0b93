package cli

import (
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"tansu/cmd/internal/attach"
	"tansu/cmd/internal/observe"
)

// liveCommands touch a running process. The hidden ones are processes that tansu starts itself.
func liveCommands() []*cobra.Command {
	return []*cobra.Command{
		newSnapshot(),
		newLeaks(),
		{Use: observe.ServeCommand, Hidden: true, RunE: func(*cobra.Command, []string) error { return observe.Serve() }},
		{Use: attach.TracerCommand, Hidden: true, Args: cobra.ExactArgs(2), Run: func(_ *cobra.Command, args []string) {
			os.Exit(attach.Trace(args[0], args[1]))
		}},
	}
}

func parseProcessID(text string) (int, error) {
	pid, err := strconv.ParseInt(text, 10, 32)
	if err != nil || pid <= 0 {
		return 0, fmt.Errorf("%q is not a process ID", text)
	}
	return int(pid), nil
}
