// Command tansu runs programs on the Tansu garbage collector.
package main

import (
	"os"

	"tansu/cmd/internal/cli"
)

// version is set by the Makefile.
var version = "devel"

func main() {
	os.Exit(cli.Execute(version))
}
