package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
)

var commandGroup = &group{
	name: "commands", title: "The tansu command", qualified: true, onRequest: true,
	legend: "On heaps of 20 thousand and 20 million objects. The stall is the longest that the program itself saw.",
	list:   (*bench).listCommands,
	columns: []column{
		nameColumn(24),
		{"Wall s", 8, func(r result) string { return fmt.Sprintf("%.3f", r.tansu.Seconds) }},
		{"Peak MB", 7, func(r result) string { return fmt.Sprintf("%.0f", r.tansu.PeakMB) }},
		{"Stall ms", 8, func(r result) string {
			if r.tansu.StallMs == 0 {
				return ""
			}
			return fmt.Sprintf("%.1f", r.tansu.StallMs)
		}},
	},
}

func (b *bench) tansuCommand(arguments ...string) program {
	command := append([]string{b.tansuFile("bin/tansu")}, arguments...)
	return program{contenders: []*contender{b.tansuContender("tansu", command)}, timing: byClockAnyOutput}
}

func (b *bench) listCommands(context.Context) ([]workload, error) {
	all := []workload{
		{"run", func(context.Context) (program, error) { return b.tansuCommand("run", "true"), nil }},
		{"doctor", func(context.Context) (program, error) { return b.tansuCommand("doctor"), nil }},
	}
	all = append(all, b.commandsOnHeap("20k", 20_000)...)
	return append(all, b.commandsOnHeap("20m", 20_000_000)...), nil
}

func (b *bench) commandsOnHeap(size string, objects int) []workload {
	file := func(name string) string { return filepath.Join(scratchDir, "heap-"+size+"-"+name) }
	earlier, later := file("earlier"), file("later")

	var address string // in both snapshots, and empty until they are taken
	takeSnapshots := func(ctx context.Context) error {
		h, err := b.startHolder(ctx, objects)
		if err != nil {
			return err
		}
		defer h.requests.Close()
		for _, name := range []string{earlier, later} {
			if _, err := b.snapshotOf(h, name).contenders[0].run(ctx); err != nil {
				return fmt.Errorf("taking a snapshot: %w", err)
			}
		}
		address = h.address
		return nil
	}
	analysis := func(name string, arguments func() []string) workload {
		return workload{name + "-" + size, func(ctx context.Context) (_ program, err error) {
			if address == "" {
				err = takeSnapshots(ctx)
			}
			return b.tansuCommand(arguments()...), err
		}}
	}
	return []workload{
		{"snapshot-" + size, func(ctx context.Context) (program, error) {
			h, err := b.startHolder(ctx, objects)
			if err != nil {
				return program{}, err
			}
			return b.snapshotOf(h, file("timed")), nil
		}},
		analysis("top", func() []string { return []string{"top", earlier} }),
		analysis("why", func() []string { return []string{"why", earlier, address} }),
		analysis("diff", func() []string { return []string{"diff", earlier, later} }),
		analysis("report", func() []string { return []string{"report", earlier, "-o", file("report.html")} }),
		analysis("export-pprof", func() []string { return []string{"export", earlier, "-o", file("export.pb.gz")} }),
		analysis("export-chrome", func() []string { return []string{"export", earlier, "-o", file("export.heapsnapshot")} }),
	}
}

// A holder is a running ../commands/holder.c.
type holder struct {
	process  *os.Process
	address  string
	requests io.WriteCloser
	answers  *bufio.Reader
}

func (b *bench) startHolder(ctx context.Context, objects int) (*holder, error) {
	built, err := b.buildForBoth(ctx, "bench/commands/holder.c")
	if err != nil {
		return nil, err
	}
	process := b.tansuContender("holder", built.with(strconv.Itoa(objects)).shared).process(ctx)
	process.Stderr = os.Stderr
	requests, err := process.StdinPipe()
	if err != nil {
		return nil, err
	}
	answers, err := process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := process.Start(); err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = process.Wait() }) // it is killed, so its status says nothing
	h := &holder{process: process.Process, requests: requests, answers: bufio.NewReader(answers)}
	return h, h.read(&h.address)
}

func (h *holder) read(answer any) error {
	if _, err := fmt.Fscanln(h.answers, answer); err != nil {
		return fmt.Errorf("the program that holds the heap gave no answer: %w", err)
	}
	return nil
}

func (h *holder) stallMs() (stall float64, err error) {
	if _, err = h.requests.Write([]byte{'\n'}); err == nil {
		err = h.read(&stall)
	}
	return stall, err
}

func (b *bench) snapshotOf(h *holder, file string) program {
	p := b.tansuCommand("snapshot", strconv.Itoa(h.process.Pid), "-o", file)
	p.contenders[0].stallMs = h.stallMs
	return p
}
