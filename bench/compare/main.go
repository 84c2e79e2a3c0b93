// Compare runs the workloads on Tansu and on Boehm in turn, and prints the figures
// as Markdown. Run it from the top of the repository; ../README.md gives the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
)

type options struct {
	tansu, before string
	runs          int
	static, quick bool
	names         []string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := compare(ctx, parseOptions(os.Args[1:]))
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "compare:", err)
		os.Exit(1)
	}
}

func parseOptions(arguments []string) options {
	var o options
	flags := flag.NewFlagSet("compare", flag.ExitOnError)
	flags.StringVar(&o.tansu, "tansu", "build", "the Tansu build in `DIR` is the one measured")
	flags.StringVar(&o.before, "before", "", "also run the Tansu build in `DIR`")
	flags.IntVar(&o.runs, "runs", 3, "take the median of `N` runs")
	flags.BoolVar(&o.static, "static", false, "also run the C workloads linked with libgc.a")
	flags.BoolVar(&o.quick, "quick", false, "reuse Boehm's figures from the last run (for tuning only)")
	flags.Usage = func() {
		fmt.Fprintln(flags.Output(), "usage: compare [OPTION...] [NAME...]\n"+
			"A name is a workload, a pattern such as 'crystal*', or a group: c, clients, startup, pauses.")
		flags.PrintDefaults()
	}
	// Options may follow names.
	for {
		_ = flags.Parse(arguments) // exits on an error
		if flags.NArg() == 0 {
			return o
		}
		o.names = append(o.names, strings.FieldsFunc(flags.Arg(0), func(r rune) bool { return r == ',' })...)
		arguments = flags.Args()[1:]
	}
}

func compare(ctx context.Context, o options) error {
	if o.runs < 1 {
		return fmt.Errorf("-runs is %d, and must be at least 1", o.runs)
	}
	all, err := listWorkloads(ctx)
	if err != nil {
		return err
	}
	chosen, err := choose(all, o.names)
	if err != nil {
		return err
	}
	b, err := newBench(o)
	if err != nil {
		return err
	}
	version, err := b.boehmVersion(ctx)
	if err != nil {
		return err
	}
	report := report{out: os.Stdout, options: o}
	report.heading(version)

	var failures []error
	for _, g := range groups {
		failures = append(failures, b.compareGroup(ctx, report, g, chosen[g]))
	}
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	return errors.Join(failures...)
}

// compareGroup prints one group's table. A workload that fails does not stop the others.
func (b *bench) compareGroup(ctx context.Context, report report, g group, workloads []workload) error {
	if len(workloads) == 0 || ctx.Err() != nil {
		return nil
	}
	if g == startupGroup {
		times, err := b.measureStartup(ctx)
		if err == nil {
			report.startup(times)
		}
		return err
	}
	report.group = g
	report.tableHeader()
	var results []result
	var failures []error
	for _, w := range workloads {
		r, err := b.measure(ctx, w)
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			report.failedRow(w.name, err)
			failures = append(failures, fmt.Errorf("%s: %w", w.name, err))
			continue
		}
		report.row(r)
		results = append(results, r)
	}
	if g != pauseGroup {
		report.summary(results, len(failures))
	}
	return errors.Join(failures...)
}
