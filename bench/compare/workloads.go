package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A group of workloads has a table of its own.
type group string

const (
	cGroup       group = "c"
	clientGroup  group = "clients"
	startupGroup group = "startup"
	pauseGroup   group = "pauses" // runs only when asked for
)

var groups = []group{cGroup, clientGroup, startupGroup, pauseGroup}

const clientRunner = "bench/clients/run"

type workload struct {
	name      string
	group     group
	source    string // of a C program
	arguments []string
}

var startupWorkload = workload{name: "startup", group: startupGroup, source: "bench/startup.c"}

// Each keeps 1 GB alive, and allocates about three times that while it times its steps.
var pauseWorkloads = []workload{
	{"server-1024", pauseGroup, "bench/workloads/server.c", []string{"1024", "100000"}},
	{"index-1024", pauseGroup, "bench/pauses/index.c", []string{"1024", "200000"}},
}

func listWorkloads(ctx context.Context) ([]workload, error) {
	sources, _ := filepath.Glob("bench/workloads/*.c") // fails only on a bad pattern
	if len(sources) == 0 {
		return nil, fmt.Errorf("no bench/workloads here: run from the top of the repository")
	}
	var all []workload
	for _, source := range sources {
		all = append(all, workload{name: strings.TrimSuffix(filepath.Base(source), ".c"), group: cGroup, source: source})
	}
	clients, err := runTool(ctx, clientRunner, "--list")
	if err != nil {
		return nil, err
	}
	for name := range strings.FieldsSeq(clients) {
		all = append(all, workload{name: name, group: clientGroup})
	}
	return append(append(all, startupWorkload), pauseWorkloads...), nil
}

func (w workload) matches(pattern string) bool {
	pattern = strings.ToLower(pattern)
	matched, _ := path.Match(pattern, w.name) // a bad pattern matches nothing
	return matched || pattern == string(w.group)
}

// choose returns the workloads that match any pattern, or all but the pauses when there is none.
func choose(all []workload, patterns []string) (map[group][]workload, error) {
	var names []string
	chosen := map[group][]workload{}
	for _, w := range all {
		names = append(names, w.name)
		if len(patterns) == 0 && w.group != pauseGroup || slices.ContainsFunc(patterns, w.matches) {
			chosen[w.group] = append(chosen[w.group], w)
		}
	}
	for _, pattern := range patterns {
		if !slices.ContainsFunc(all, func(w workload) bool { return w.matches(pattern) }) {
			return nil, fmt.Errorf("no workload is named %q; choose from c, clients, pauses, %s", pattern, strings.Join(names, ", "))
		}
	}
	return chosen, nil
}

// A program is a workload made ready to run.
type program struct {
	command       []string // runs on whichever libgc.so.1 the loader finds
	staticCommand []string // nil unless it was linked with libgc.a too
	output        string   // what it must print; empty until a run sets it
}

func (b *bench) prepare(ctx context.Context, w workload) (program, error) {
	if w.group == clientGroup {
		if _, err := runTool(ctx, clientRunner, "--prepare", w.name); err != nil {
			return program{}, err
		}
		expected, err := os.ReadFile(filepath.Join("bench/clients/expected", w.name+".txt"))
		return program{command: []string{clientRunner, w.name}, output: string(expected)}, err
	}
	executable := filepath.Join(scratchDir, w.name)
	p := program{command: append([]string{executable}, w.arguments...)}
	err := compile(ctx, w.source, executable, filepath.Join(b.boehmDir, libraryName))
	if err == nil && b.static {
		p.staticCommand = append([]string{executable + "-static"}, w.arguments...)
		err = compile(ctx, w.source, p.staticCommand[0], filepath.Join(b.tansuDir, "libgc.a"))
	}
	return p, err
}

// compile uses Boehm's headers, so that one binary serves both collectors.
func compile(ctx context.Context, source, executable, library string) error {
	_, err := runTool(ctx, "cc", "-O2", "-Wall", "-Wextra", "-Werror", "-pthread",
		"-I", filepath.Join(newestBoehm, "include"), "-o", executable, source, library)
	return err
}

// runTool returns what a helper program prints.
func runTool(ctx context.Context, tool string, arguments ...string) (string, error) {
	var stderr strings.Builder
	command := exec.CommandContext(ctx, tool, arguments...)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", command, err, &stderr)
	}
	return string(output), nil
}
