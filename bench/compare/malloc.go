package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

const glibc, mimalloc, jemalloc = "glibc", "mimalloc", "jemalloc"

var mallocGroup = &group{
	name: "malloc", title: "In place of malloc", qualified: true,
	legend: "Times are multiples of glibc's. Peak memory is in brackets.",
	list:   (*bench).listMalloc,
	columns: []column{
		nameColumn(16),
		timeColumn("glibc s", rival(glibc)),
		ratioColumn("Tansu", tansuSide, rival(glibc)),
		ratioColumn(mimalloc, rival(mimalloc), rival(glibc)),
		ratioColumn(jemalloc, rival(jemalloc), rival(glibc)),
	},
	summary: summariseMalloc,
}

const loopPrefix = "loop-"

func (b *bench) listMalloc(ctx context.Context) ([]workload, error) {
	const runner = "bench/malloc/run"
	all, err := listJobs(ctx, runner, func(name string) (program, error) { return b.onEachMalloc(ctx, runner, name) })
	loop := func(name string, arguments ...string) workload {
		return workload{loopPrefix + name, func(ctx context.Context) (program, error) {
			command, err := compile(ctx, "bench/malloc/loop.c", "")
			if err != nil {
				return program{}, err
			}
			return b.onEachMalloc(ctx, append(command, arguments...)...)
		}}
	}
	return append(all, loop("1", "1"), loop("4", "4"), loop("4-crossed", "4", "1")), err
}

// onEachMalloc preloads through env, which leaves GNU time on glibc's malloc.
func (b *bench) onEachMalloc(ctx context.Context, command ...string) (program, error) {
	preload := func(libraries ...string) []string {
		return slices.Concat([]string{"env", "LD_PRELOAD=" + strings.Join(libraries, ":")}, command)
	}
	// The loader only warns of a library that it cannot find, so each is looked for first.
	libraries := []string{filepath.Join(b.tansuDir, "libtansu-malloc.so"), "libmimalloc.so.2", "libjemalloc.so.2"}
	for i, name := range libraries {
		var err error
		if libraries[i], err = findLibrary(ctx, name); err != nil {
			return program{}, err
		}
	}
	return program{contenders: []*contender{
		b.tansuContender("Tansu", preload(libraries[0], filepath.Join(b.tansuDir, libraryName))),
		{name: glibc, command: preload()},
		{name: mimalloc, command: preload(libraries[1])},
		{name: jemalloc, command: preload(libraries[2])},
	}}, nil
}

func summariseMalloc(results []result) string {
	jobs := slices.DeleteFunc(slices.Clone(results), func(r result) bool { return strings.HasPrefix(r.name, loopPrefix) })
	if len(jobs) == 0 {
		return "The loops count in no mean."
	}
	mean := func(s side) float64 { return geometricMean(jobs, s.over(rival(glibc))) }
	return fmt.Sprintf("Geometric mean of %d jobs: Tansu **%.3f**, mimalloc %.3f, jemalloc %.3f.",
		len(jobs), mean(tansuSide), mean(rival(mimalloc)), mean(rival(jemalloc)))
}
