package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
)

var callGroup = &group{
	name: "calls", title: "Single calls", qualified: true,
	legend: "Nanoseconds for one operation, worst first. The speed-up is the baseline's time over Tansu's.",
	list:   (*bench).listCalls,
	columns: []column{
		nameColumn(32),
		{"Speed-up", 9, func(r result) string { return ifBaseline(r, fmt.Sprintf("%.2fx", callSpeedUp(r))) }},
		{"Tansu ns", 11, func(r result) string { return nanoseconds(r.tansu) }},
		{"Baseline ns", 11, func(r result) string { return ifBaseline(r, nanoseconds(baseline(r))) }},
		{"Baseline", -23, func(r result) string { return ifBaseline(r, cmp.Or(r.boehm.BestSetting, ordinaryHeap)) }},
	},
	order:   func(a, b result) int { return cmp.Compare(callSpeedUp(a), callSpeedUp(b)) },
	summary: summariseCalls,
}

// counterparts are the cases on Boehm that do the job of a call that it lacks.
var counterparts = map[string]string{
	"weak-read":           "link-read",
	"weak-read-threads-8": "link-read-threads-8",
	"weak-make":           "link",
	"instance":            "finalizer-no-order",
	"instance-threads-8":  "finalizer-threads-8",
}

// A suite is a program of cases, built to run on Tansu and for its baseline.
type suite struct {
	tansu           commands
	boehm, ordinary []string // may be nil
}

func (b *bench) listCalls(ctx context.Context) ([]workload, error) {
	onBoehm := map[string][]string{}
	var all []workload
	for _, source := range []string{"allocation.c", "services.c", "tansu.c", "cxx.cpp", "pascal.pas", "objc.m"} {
		workloads, err := b.listSuite(ctx, "bench/calls/"+source, onBoehm)
		if err != nil {
			workloads = []workload{{stem(source), func(context.Context) (program, error) { return program{}, err }}}
		}
		all = append(all, workloads...)
	}
	return all, nil
}

// listSuite adds to onBoehm the command of each case that runs there, for its counterparts in later suites.
func (b *bench) listSuite(ctx context.Context, source string, onBoehm map[string][]string) ([]workload, error) {
	s, err := b.buildSuite(ctx, source)
	if err != nil {
		return nil, err
	}
	cases, err := b.listCases(ctx, s.tansu.shared)
	if err != nil {
		return nil, err
	}
	ordinaryCases, err := b.listCases(ctx, s.ordinary)
	var all []workload
	for _, listed := range cases {
		name := strings.ReplaceAll(listed, " ", "-")
		if filepath.Ext(source) != ".c" {
			name = stem(source) + "-" + name
		}
		if s.boehm != nil {
			onBoehm[name] = slices.Concat(s.boehm, []string{listed})
		}
		p := program{contenders: b.onTansu(s.tansu.with(listed)), boehm: onBoehm[cmp.Or(counterparts[name], name)], timing: byItself}
		if slices.Contains(ordinaryCases, listed) {
			p.contenders = append(p.contenders, &contender{name: ordinaryHeap, command: slices.Concat(s.ordinary, []string{listed})})
		}
		all = append(all, workload{name, func(context.Context) (program, error) { return p, nil }})
	}
	return all, err
}

// listCases gives none for no command.
func (b *bench) listCases(ctx context.Context, command []string) ([]string, error) {
	if command == nil {
		return nil, nil
	}
	list, err := b.tansuContender("", slices.Concat(command, []string{"--list"})).run(ctx)
	return strings.FieldsFunc(list.output, func(r rune) bool { return r == '\n' }), err
}

func (b *bench) buildSuite(ctx context.Context, source string) (s suite, err error) {
	switch stem(source) {
	case "tansu":
		s.tansu, err = b.buildForTansu(ctx, source)
	case "cxx":
		if s.tansu, err = b.buildForTansu(ctx, source); err == nil {
			s.boehm, err = compile(ctx, source, "", "-DBOEHM", "-I", boehmHeaders, filepath.Join(b.boehmDir, libraryName))
		}
	case "objc":
		s.tansu.shared, err = b.buildObjC(ctx, source)
	case "pascal":
		if s.tansu.shared, err = b.buildPascal(ctx, source); err == nil {
			s.ordinary, err = b.buildPascal(ctx, source, "-dORDINARY")
		}
	default:
		s.tansu, err = b.buildForBoth(ctx, source)
		s.boehm = s.tansu.shared
	}
	return s, err
}

func baseline(r result) figures { return cmp.Or(r.boehm.Best, r.rivals[ordinaryHeap]) }

// callSpeedUp is infinite for a case with no baseline, which so comes last.
func callSpeedUp(r result) float64 {
	return cmp.Or(baseline(r).Seconds/r.tansu.Seconds, math.Inf(1))
}

func ifBaseline(r result, cell string) string {
	if baseline(r).Seconds == 0 {
		return ""
	}
	return cell
}

func nanoseconds(f figures) string {
	if f.Seconds < 1e-6 {
		return fmt.Sprintf("%.1f", f.Seconds*1e9)
	}
	return fmt.Sprintf("%.0f", f.Seconds*1e9)
}

func summariseCalls(results []result) string {
	tally := func(base side) (slower, all int) {
		for _, r := range results {
			if base(r).Seconds > 0 {
				all++
				if callSpeedUp(r) < 1 {
					slower++
				}
			}
		}
		return slower, all
	}
	slower, all := tally(baseline)
	slowerThanBoehm, withBoehm := tally(func(r result) figures { return r.boehm.Best })
	return fmt.Sprintf("Slower than the baseline: **%d of %d**. Slower than Boehm: **%d of %d**.", slower, all, slowerThanBoehm, withBoehm)
}
