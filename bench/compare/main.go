// Compare runs the workloads on Tansu and on its rivals in turn, and prints the figures
// as Markdown. Run it from the top of the repository; ../README.md gives the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
)

type options struct {
	tansu, before, chart   string
	runs                   int
	static, profile, quick bool
	oneCore, noTracking    bool
	names                  []string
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
	flags.StringVar(&o.chart, "chart", "", "draw the speed-ups in `FILE`, if all of c and clients run by the plain method")
	flags.IntVar(&o.runs, "runs", 3, "take the median of `N` runs")
	flags.BoolVar(&o.static, "static", false, "also run the C programs linked with libgc.a")
	flags.BoolVar(&o.profile, "profile", false, "also run under tansu run --profile")
	flags.BoolVar(&o.quick, "quick", false, "reuse Boehm's figures from the last run (for tuning only)")
	flags.BoolVar(&o.oneCore, "one-core", false, "run everything on one core")
	flags.BoolVar(&o.noTracking, "no-tracking", false, "run Tansu without the kernel's write tracking")
	flags.Usage = func() {
		fmt.Fprintf(flags.Output(), "usage: compare [OPTION...] [NAME...]\n"+
			"A name is a workload, a pattern such as 'crystal*' or 'calls/free*', or a group: %s.\n", groupNames())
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
	b, err := newBench(o)
	if err != nil {
		return err
	}
	chosen, err := b.choose(ctx, o.names)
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
	complete := map[*group][]result{}
	for _, s := range chosen {
		report.group = s.group
		results, err := b.compareGroup(ctx, report, s.workloads)
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
		failures = append(failures, err)
		if s.whole && err == nil {
			complete[s.group] = results
		}
		if s.group == clientGroup && o.drawsChart() && complete[cGroup] != nil && complete[clientGroup] != nil {
			failures = append(failures, drawChart(o.chart, version, complete))
		}
	}
	return errors.Join(failures...)
}

// compareGroup prints one group's table. A workload that fails does not stop the others.
func (b *bench) compareGroup(ctx context.Context, report report, workloads []workload) ([]result, error) {
	g := report.group
	report.tableHeader()
	var results []result
	var failures []error
	for _, w := range workloads {
		r, err := b.measure(ctx, g, w)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			report.failedRow(w.name, err)
			failures = append(failures, fmt.Errorf("%s: %w", g.fullName(w), err))
			continue
		}
		if g.order == nil {
			report.row(r)
		}
		results = append(results, r)
	}
	if g.order != nil {
		for _, r := range slices.SortedStableFunc(slices.Values(results), g.order) {
			report.row(r)
		}
	}
	report.summary(results, len(failures))
	return results, errors.Join(failures...)
}
