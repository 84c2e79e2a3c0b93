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

func (b *bench) onEachMalloc(ctx context.Context, command ...string) (program, error) {
	tansuIn := func(dir string) []string {
		return []string{filepath.Join(dir, "libtansu-malloc.so"), filepath.Join(dir, libraryName)}
	}
	names := []string{"Tansu", glibc, mimalloc, jemalloc}
	libraries := map[string][]string{"Tansu": tansuIn(b.tansuDir), mimalloc: {"libmimalloc.so.2"}, jemalloc: {"libjemalloc.so.2"}}
	if b.beforeDir != "" {
		names, libraries[earlierTansu] = append(names, earlierTansu), tansuIn(b.beforeDir)
	}
	var p program
	for _, name := range names {
		// The loader only warns of a library that it cannot find, so each is looked for first.
		var paths []string
		for _, library := range libraries[name] {
			path, err := findLibrary(ctx, library)
			if err != nil {
				return program{}, err
			}
			paths = append(paths, path)
		}
		// Preloading through env leaves GNU time on glibc's malloc.
		preload := []string{"env", "LD_PRELOAD=" + strings.Join(paths, ":")}
		p.contenders = append(p.contenders, b.tansuContender(name, slices.Concat(preload, command)))
	}
	return p, nil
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
