package cli

import "github.com/spf13/cobra"

func liveCommands() []*cobra.Command { return nil }
