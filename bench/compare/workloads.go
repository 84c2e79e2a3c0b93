package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var cGroup = &group{
	name: "c", title: "C workloads", legend: boehmLegend,
	list: (*bench).listC, columns: boehmColumns, summary: summariseBesideBoehm,
}

var clientGroup = &group{
	name: "clients", title: "Real clients", legend: boehmLegend,
	list: (*bench).listClients, columns: boehmColumns, summary: summariseBesideBoehm,
}

var pauseGroup = &group{
	name: "pauses", title: "Pauses", legend: boehmLegend, onRequest: true,
	list: (*bench).listPauses,
	cost: func(f figures) float64 { return f.StallMs },
	columns: slices.Insert(slices.Clone(boehmColumns), 1,
		column{"Stall ratio", 11, func(r result) string { return fmt.Sprintf("1/%.1f", r.stallRatio()) }}),
}

var startupGroup = &group{
	name: "startup", title: "Start-up", legend: "A program that allocates once, from start to exit. Pairs are Tansu / Boehm.",
	list: (*bench).listStartup,
	columns: []column{nameColumn(16), {"ms", 13, func(r result) string {
		return pair(3, 1000*r.tansu.Seconds, 1000*r.rivals[boehmDefaults].Seconds)
	}}},
}

func (b *bench) cWorkload(name, source string, arguments ...string) workload {
	return workload{name, func(ctx context.Context) (program, error) {
		built, err := b.buildForBoth(ctx, source)
		return b.onBoth(built.with(arguments...)), err
	}}
}

func (b *bench) listC(context.Context) ([]workload, error) {
	sources, _ := filepath.Glob("bench/workloads/*.c") // fails only on a bad pattern
	if len(sources) == 0 {
		return nil, errors.New("no bench/workloads here: run from the top of the repository")
	}
	var all []workload
	for _, source := range sources {
		all = append(all, b.cWorkload(stem(source), source))
	}
	return all, nil
}

// Each keeps 1 GB alive, and allocates about three times that while it times its steps.
func (b *bench) listPauses(context.Context) ([]workload, error) {
	return []workload{
		b.cWorkload("server-1024", "bench/workloads/server.c", "1024", "100000"),
		b.cWorkload("index-1024", "bench/pauses/index.c", "1024", "200000"),
	}, nil
}

// listJobs takes a script that knows --list and --prepare, and a way to run one of its jobs.
func listJobs(ctx context.Context, runner string, ready func(name string) (program, error)) ([]workload, error) {
	names, err := runTool(ctx, runner, "--list")
	var all []workload
	for name := range strings.FieldsSeq(names) {
		all = append(all, workload{name, func(ctx context.Context) (program, error) {
			if _, err := runTool(ctx, runner, "--prepare", name); err != nil {
				return program{}, err
			}
			return ready(name)
		}})
	}
	return all, err
}

func (b *bench) listClients(ctx context.Context) ([]workload, error) {
	const runner = "bench/clients/run"
	return listJobs(ctx, runner, func(name string) (program, error) {
		p := b.onBoth(commands{shared: []string{runner, name}})
		expected, err := os.ReadFile(filepath.Join("bench/clients/expected", name+".txt"))
		p.output = string(expected)
		return p, err
	})
}

const startupSource = "bench/startup.c"

func (b *bench) listStartup(context.Context) ([]workload, error) {
	return []workload{{"startup", func(ctx context.Context) (program, error) {
		built, err := b.buildForBoth(ctx, startupSource)
		return program{contenders: append(b.onTansu(built), b.onBoehm(built.shared)), timing: byManyStarts}, err
	}}}, nil
}

const boehmLegend = "Pairs are Tansu / Boehm. Boehm's times are from its best setting, and its memory from its defaults."

var boehmColumns = []column{
	nameColumn(16),
	{"Speed-up", 8, func(r result) string { return fmt.Sprintf("%.2fx", r.speedUp()) }},
	{"Wall s", 11, func(r result) string { return pair(2, r.tansu.Seconds, r.boehm.Best.Seconds) }},
	{"CPU s", 11, func(r result) string { return pair(2, r.tansu.CPUSeconds, r.boehm.Best.CPUSeconds) }},
	{"Peak MB", 9, func(r result) string { return pair(0, r.tansu.PeakMB, r.boehm.DefaultPeakMB) }},
	{"Limit MB", 8, memoryRuleCell},
	{"Stall ms", 13, func(r result) string { return pair(1, r.tansu.StallMs, r.boehm.Best.StallMs) }},
	{"Boehm's best", -16, func(r result) string { return strings.TrimPrefix(r.boehm.BestSetting, "Boehm, ") }},
}

func memoryRuleCell(r result) string {
	if r.keepsMemoryRule() {
		return fmt.Sprintf("%.0f ok", r.memoryLimitMB())
	}
	return fmt.Sprintf("%.0f OVER", r.memoryLimitMB())
}

func summariseBesideBoehm(results []result) string {
	slowest := slices.MinFunc(results, func(a, b result) int { return cmp.Compare(a.speedUp(), b.speedUp()) })
	var over []string
	var tansuCPU, boehmCPU float64
	for _, r := range results {
		if !r.keepsMemoryRule() {
			over = append(over, r.name)
		}
		tansuCPU += r.tansu.CPUSeconds
		boehmCPU += r.boehm.Best.CPUSeconds
	}
	return fmt.Sprintf("Geometric mean of %d: **%.2fx**. Lowest: %s, %.2fx. Total CPU time: %s s. Over the memory limit: %s.",
		len(results), geometricMean(results, result.speedUp), slowest.name, slowest.speedUp(),
		pair(1, tansuCPU, boehmCPU), cmp.Or(strings.Join(over, ", "), "none"))
}
