// Command manpages writes tansu's manual pages. It is a program of its own so
// that tansu does not carry a Markdown converter.
package main

import (
	"log"
	"os"

	"github.com/spf13/cobra/doc"

	"tansu/cmd/internal/cli"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: manpages VERSION FOLDER")
	}
	version, folder := os.Args[1], os.Args[2]

	root := cli.NewRoot(version)
	root.DisableAutoGenTag = true
	root.InitDefaultVersionFlag()
	header := &doc.GenManHeader{Section: "1", Source: "Tansu " + version, Manual: "Tansu Manual"}
	if err := doc.GenManTree(root, header, folder); err != nil {
		log.Fatal(err)
	}
}
