package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"tansu/cmd/internal/analysis"
	"tansu/cmd/internal/export"
)

var exporters = map[string]converter{
	"chrome": export.Chrome,
	"pprof":  func(to io.Writer, heap *analysis.Heap) error { return export.Retained(heap).Write(to) },
	"allocations": func(to io.Writer, heap *analysis.Heap) error {
		if len(heap.Allocated) == 0 {
			return errors.New(`the snapshot has no allocation profile: start the program with "tansu run --profile"`)
		}
		return export.Allocations(heap.Snapshot).Write(to)
	},
}

func newExport() *cobra.Command {
	var output outputPath
	var format string
	command := &cobra.Command{
		Use:   "export FILE -o OUTPUT",
		Short: "Convert a snapshot for pprof or for Chrome's developer tools",
		Long: `Convert a snapshot to one of these formats:

    pprof        retained memory, by root and then by class, site or size
    allocations  a pprof profile by call stack, if the program ran with --profile
    chrome       every live object, for the Memory panel of Chrome

The default is chrome if OUTPUT ends in .heapsnapshot, and pprof otherwise.`,
		Args: operands(1, "one snapshot file and -o OUTPUT"),
		RunE: func(_ *cobra.Command, args []string) error {
			exporter, err := chooseExporter(format, string(output))
			if err != nil {
				return err
			}
			return convert(args[0], output, exporter)
		},
	}
	command.Flags().VarP(&output, "output", "o", "write to `OUTPUT`")
	command.Flags().StringVar(&format, "format", "", "`FORMAT` is pprof, allocations or chrome")
	cobra.CheckErr(command.MarkFlagRequired("output"))
	cobra.CheckErr(command.RegisterFlagCompletionFunc("format",
		cobra.FixedCompletions(slices.Sorted(maps.Keys(exporters)), cobra.ShellCompDirectiveNoFileComp)))
	return command
}

func chooseExporter(format, output string) (converter, error) {
	switch format = strings.ToLower(format); {
	case format == "heapsnapshot", format == "" && strings.HasSuffix(strings.ToLower(output), ".heapsnapshot"):
		format = "chrome"
	case format == "":
		format = "pprof"
	case exporters[format] == nil:
		return nil, fmt.Errorf("%q is not a format: choose pprof, allocations or chrome", format)
	}
	return exporters[format], nil
}
