package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// runTimeout only catches hangs: a workload takes a few seconds.
const runTimeout = 2 * time.Minute

// A timing says where a program's time comes from.
type timing int

const (
	byClock          timing = iota // wall time, and every run must print the same
	byClockAnyOutput               // wall time, whatever it prints
	byManyStarts                   // wall time of a process too short for a wrapper, and so with no peak
	byItself                       // it prints nanoseconds per operation, and then perhaps OwnBytes
)

// Figures are those of one run, or the medians of several.
type figures struct {
	Seconds, CPUSeconds float64
	PeakMB              float64
	StallMs             float64 // zero unless the program times its own steps
	OwnBytes            float64 // the collector's tables for each object, if the program says
}

type sample struct {
	figures
	output string
}

// A contender is one way to run a program, with the runs made so far.
type contender struct {
	name       string
	command    []string
	libraryDir string
	settings   []string
	stallMs    func() (float64, error) // asks another process what the run did to it; may be nil
	samples    []figures
}

var stallLine = regexp.MustCompile(`(?m)^stall_ms .*max=([0-9.]+)$`)

// run goes through GNU time for the peak memory. The kernel starts a child's peak
// at its parent's size, and this process is larger than the smallest workloads.
func (c *contender) run(ctx context.Context) (sample, error) {
	peakFile, err := os.CreateTemp(scratchDir, "peak")
	if err != nil {
		return sample{}, err
	}
	defer os.Remove(peakFile.Name())
	defer peakFile.Close()

	ctx, cancel := context.WithTimeout(ctx, runTimeout)
	defer cancel()
	var stdout, stderr strings.Builder
	process := c.process(ctx, "time", "-f", "%M", "-o", peakFile.Name())
	process.Stdout, process.Stderr = &stdout, &stderr

	start := time.Now()
	err = process.Run()
	s := sample{figures{Seconds: time.Since(start).Seconds()}, stdout.String()}
	if ctx.Err() != nil {
		return s, fmt.Errorf("still running after %v", runTimeout)
	}
	if err != nil {
		return s, fmt.Errorf("%w\n%s", err, &stderr)
	}
	var peakKB float64
	if _, err := fmt.Fscan(peakFile, &peakKB); err != nil {
		return s, fmt.Errorf("reading the peak memory from GNU time: %w", err)
	}
	s.PeakMB = peakKB / 1024
	s.CPUSeconds = (process.ProcessState.UserTime() + process.ProcessState.SystemTime()).Seconds()
	if c.stallMs != nil {
		s.StallMs, err = c.stallMs()
	} else if match := stallLine.FindStringSubmatch(stderr.String()); match != nil {
		s.StallMs, err = strconv.ParseFloat(match[1], 64)
	}
	return s, err
}

func (c *contender) runBare(ctx context.Context) (sample, error) {
	process := c.process(ctx)
	start := time.Now()
	err := process.Run()
	return sample{figures: figures{Seconds: time.Since(start).Seconds()}}, err
}

// process is the command, which ends with the context together with all that it started.
func (c *contender) process(ctx context.Context, wrapper ...string) *exec.Cmd {
	command := slices.Concat(wrapper, c.command)
	process := exec.CommandContext(ctx, command[0], command[1:]...)
	process.Env = environment(c.libraryDir, c.settings)
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	process.Cancel = func() error { return syscall.Kill(-process.Process.Pid, syscall.SIGKILL) }
	return process
}

// takeTurn runs the contender once more, and insists on the program's output.
func (c *contender) takeTurn(ctx context.Context, p *program) error {
	run := c.run
	if p.timing == byManyStarts {
		run = c.runBare
	}
	s, err := run(ctx)
	if err != nil {
		return err
	}
	switch p.timing {
	case byClock:
		if p.output == "" {
			p.output = s.output
		}
		if s.output == "" || s.output != p.output {
			return fmt.Errorf("the output differs\ngot:\n%s\nexpected, or printed by the first run:\n%s", s.output, p.output)
		}
	case byItself:
		var nanoseconds float64
		if read, _ := fmt.Sscan(s.output, &nanoseconds, &s.OwnBytes); read == 0 || nanoseconds <= 0 {
			return fmt.Errorf("it printed %q, which is no time", s.output)
		}
		s.Seconds = nanoseconds / 1e9
	}
	c.samples = append(c.samples, s.figures)
	return nil
}

// medians gives zeros for a contender that never ran.
func (c *contender) medians() figures {
	return figures{
		Seconds:    median(c.samples, func(f figures) float64 { return f.Seconds }),
		CPUSeconds: median(c.samples, func(f figures) float64 { return f.CPUSeconds }),
		PeakMB:     median(c.samples, func(f figures) float64 { return f.PeakMB }),
		StallMs:    median(c.samples, func(f figures) float64 { return f.StallMs }),
		OwnBytes:   median(c.samples, func(f figures) float64 { return f.OwnBytes }),
	}
}

func median(samples []figures, field func(figures) float64) float64 {
	if len(samples) == 0 {
		return 0
	}
	var values []float64
	for _, s := range samples {
		values = append(values, field(s))
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
