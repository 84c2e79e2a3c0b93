package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
)

const (
	smallerCount = 1_000_000 // objects, which already overflow the processor's caches
	tenTimes     = "ten times the size"
)

var growthGroup = &group{
	name: "growth", title: "Growth", qualified: true, onRequest: true,
	legend: "Pairs are for each object, with one million alive / with ten million. Own bytes are the collector's tables.",
	list:   (*bench).listGrowth,
	columns: []column{
		nameColumn(16),
		{"ns", 15, func(r result) string { return pair(1, 1e9*r.tansu.Seconds, 1e9*r.rivals[tenTimes].Seconds) }},
		{"Time ratio", 10, func(r result) string { return fmt.Sprintf("%.2f", timeGrowth(r)) }},
		{"Own bytes", 15, func(r result) string { return pair(1, r.tansu.OwnBytes, r.rivals[tenTimes].OwnBytes) }},
		{"Bytes ratio", 11, func(r result) string { return fmt.Sprintf("%.2f", memoryGrowth(r)) }},
		{"Peak MB", 11, func(r result) string { return pair(0, r.tansu.PeakMB, r.rivals[tenTimes].PeakMB) }},
	},
	summary: func(results []result) string {
		worst := func(growth func(result) float64) string {
			r := slices.MaxFunc(results, func(a, b result) int { return cmp.Compare(growth(a), growth(b)) })
			return fmt.Sprintf("%s, **%.2f**", r.name, growth(r))
		}
		return fmt.Sprintf("Highest ratio of time: %s. Of the collector's own memory: %s.", worst(timeGrowth), worst(memoryGrowth))
	},
}

func timeGrowth(r result) float64 { return r.rivals[tenTimes].Seconds / r.tansu.Seconds }

func memoryGrowth(r result) float64 { return r.rivals[tenTimes].OwnBytes / r.tansu.OwnBytes }

func (b *bench) listGrowth(ctx context.Context) ([]workload, error) {
	built, err := b.buildForTansu(ctx, "bench/growth/shapes.c")
	if err != nil {
		return nil, err
	}
	shapes, err := b.listCases(ctx, built.shared)
	var all []workload
	for _, name := range shapes {
		all = append(all, workload{name, func(context.Context) (program, error) {
			larger := b.tansuContender(tenTimes, built.with(name, strconv.Itoa(10*smallerCount)).shared)
			return program{contenders: append(b.onTansu(built.with(name, strconv.Itoa(smallerCount))), larger), timing: byItself}, nil
		}})
	}
	return all, err
}
