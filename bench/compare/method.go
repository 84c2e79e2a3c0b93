package main

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"time"
)

// boehmFigures are what a comparison needs from Boehm's three settings.
type boehmFigures struct {
	Best          figures
	BestSetting   string
	DefaultPeakMB float64
}

// A result is a row of the table. The figures of a build that did not run are zero.
type result struct {
	name                            string
	tansu, staticTansu, tansuBefore figures
	boehm                           boehmFigures
}

func (r result) speedUp() float64 { return r.boehm.Best.Seconds / r.tansu.Seconds }

func (r result) stallRatio() float64 { return r.boehm.Best.StallMs / r.tansu.StallMs }

// memoryLimitMB is the memory rule.
func (r result) memoryLimitMB() float64 { return 1.1*r.boehm.DefaultPeakMB + 16 }

func (r result) keepsMemoryRule() bool { return r.tansu.PeakMB <= r.memoryLimitMB() }

// tansuBuilds are the contenders on Tansu's side. Those not asked for have no command.
type tansuBuilds struct{ shared, static, before contender }

func (b *bench) tansuBuilds(p program) *tansuBuilds {
	builds := &tansuBuilds{
		shared: contender{name: "Tansu", command: p.command, libraryDir: b.tansuDir},
		static: contender{name: "static Tansu", command: p.staticCommand, libraryDir: b.tansuDir},
	}
	if b.beforeDir != "" {
		builds.before = contender{name: "Tansu before", command: p.command, libraryDir: b.beforeDir}
	}
	return builds
}

func (t *tansuBuilds) contenders() []*contender {
	all := []*contender{&t.shared, &t.static, &t.before}
	return slices.DeleteFunc(all, func(c *contender) bool { return c.command == nil })
}

// boehmSettings are the contenders on Boehm's side.
type boehmSettings struct{ defaults, sized, sizedOneMarker contender }

func (b *bench) boehmSettings(p program) *boehmSettings {
	base := contender{name: "Boehm, defaults", command: p.command, libraryDir: b.boehmDir}
	return &boehmSettings{base, base, base}
}

func (s *boehmSettings) contenders() []*contender {
	return []*contender{&s.defaults, &s.sized, &s.sizedOneMarker}
}

// sizeFor starts Boehm with nearly the memory that Tansu took.
func (s *boehmSettings) sizeFor(tansuPeakMB float64) {
	heapMB := 0.9 * tansuPeakMB
	heap := fmt.Sprintf("GC_INITIAL_HEAP_SIZE=%.0f", heapMB*(1<<20))
	s.sized.name = fmt.Sprintf("Boehm, %.0f MB", heapMB)
	s.sized.settings = []string{heap}
	s.sizedOneMarker.name = s.sized.name + ", 1 marker"
	s.sizedOneMarker.settings = []string{heap, "GC_MARKERS=1"}
}

// cost is what the group's table compares, and so what Boehm's best setting has least of.
func (g group) cost(f figures) float64 {
	if g == pauseGroup {
		return f.StallMs
	}
	return f.Seconds
}

func (s *boehmSettings) figures(g group) boehmFigures {
	best := slices.MinFunc(s.contenders(), func(a, b *contender) int {
		return cmp.Compare(g.cost(a.medians()), g.cost(b.medians()))
	})
	return boehmFigures{best.medians(), best.name, s.defaults.medians().PeakMB}
}

// measure runs the contenders in turn, so that a machine whose speed drifts treats them alike.
func (b *bench) measure(ctx context.Context, w workload) (result, error) {
	p, err := b.prepare(ctx, w)
	if err != nil {
		return result{}, err
	}
	cache, err := b.openCache(w, p)
	if err != nil {
		return result{}, err
	}
	reuse := b.quick && cache.load()
	if reuse {
		p.output = cache.Output
	}

	tansu, boehm := b.tansuBuilds(p), b.boehmSettings(p)
	for round := range b.runs {
		if err := takeTurns(ctx, &p, tansu.contenders(), round); err != nil {
			return result{}, err
		}
		if reuse {
			continue
		}
		boehm.sizeFor(tansu.shared.medians().PeakMB)
		if err := takeTurns(ctx, &p, boehm.contenders(), round); err != nil {
			return result{}, err
		}
	}
	if !reuse {
		err = cache.store(boehm.figures(w.group), p.output)
	}
	return result{w.name, tansu.shared.medians(), tansu.static.medians(), tansu.before.medians(), cache.Boehm}, err
}

// takeTurns runs each contender once. Another goes first in each round, so none always follows the same one.
func takeTurns(ctx context.Context, p *program, contenders []*contender, round int) error {
	for i := range contenders {
		if err := contenders[(i+round)%len(contenders)].takeTurn(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

// startsPerRun makes up for how short one start is.
const startsPerRun = 300

// measureStartup times whole processes with no wrapper, which would take as long as they do.
func (b *bench) measureStartup(ctx context.Context) ([]*contender, error) {
	p, err := b.prepare(ctx, startupWorkload)
	if err != nil {
		return nil, err
	}
	contenders := append(b.tansuBuilds(p).contenders(), &b.boehmSettings(p).defaults)
	for round := range b.runs * startsPerRun {
		for i := range contenders {
			c := contenders[(i+round)%len(contenders)]
			process := exec.CommandContext(ctx, c.command[0])
			process.Env = environment(c.libraryDir, nil)
			start := time.Now()
			if err := process.Run(); err != nil {
				return nil, fmt.Errorf("startup: %s: %w", c.name, err)
			}
			c.samples = append(c.samples, figures{Seconds: time.Since(start).Seconds()})
		}
	}
	return contenders, nil
}
