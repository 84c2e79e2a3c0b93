package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// A program is a workload made ready to run.
type program struct {
	contenders []*contender // Tansu, and then its rivals
	boehm      []string     // the command to run at Boehm's three settings, if any
	timing     timing
	output     string // what it must print; empty until a run sets it
}

// boehmFigures are what a comparison needs from Boehm's three settings.
type boehmFigures struct {
	Best          figures
	BestSetting   string
	DefaultPeakMB float64
}

// A result is a row of the table. The figures of a contender that did not run are zero.
type result struct {
	name   string
	tansu  figures
	rivals map[string]figures // by name
	boehm  boehmFigures
}

func (r result) speedUp() float64 { return r.boehm.Best.Seconds / r.tansu.Seconds }

func (r result) stallRatio() float64 { return r.boehm.Best.StallMs / r.tansu.StallMs }

// memoryLimitMB is the memory rule.
func (r result) memoryLimitMB() float64 { return 1.1*r.boehm.DefaultPeakMB + 16 }

func (r result) keepsMemoryRule() bool { return r.tansu.PeakMB <= r.memoryLimitMB() }

// boehmSettings are the contenders on Boehm's side.
type boehmSettings struct{ defaults, sized, sizedOneMarker contender }

func (b *bench) boehmSettings(p program) *boehmSettings {
	base := *b.onBoehm(p.boehm)
	return &boehmSettings{base, base, base}
}

func (s *boehmSettings) contenders() []*contender {
	return []*contender{&s.defaults, &s.sized, &s.sizedOneMarker}
}

// sizeFor starts Boehm with nearly the memory that Tansu took.
func (s *boehmSettings) sizeFor(tansuPeakMB float64) {
	heapMB := 0.9 * tansuPeakMB
	s.sized.name = fmt.Sprintf("Boehm, %.0f MB", heapMB)
	s.sized.settings = slices.Concat(s.defaults.settings, []string{fmt.Sprintf("GC_INITIAL_HEAP_SIZE=%.0f", heapMB*(1<<20))})
	s.sizedOneMarker.name = s.sized.name + ", 1 marker"
	s.sizedOneMarker.settings = slices.Concat(s.sized.settings, []string{"GC_MARKERS=1"})
}

func (s *boehmSettings) figures(g *group) boehmFigures {
	cost := g.cost
	if cost == nil {
		cost = func(f figures) float64 { return f.Seconds }
	}
	best := slices.MinFunc(s.contenders(), func(a, b *contender) int {
		return cmp.Compare(cost(a.medians()), cost(b.medians()))
	})
	return boehmFigures{best.medians(), best.name, s.defaults.medians().PeakMB}
}

// startsPerRun makes up for how short one start is.
const startsPerRun = 300

// measure runs the contenders in turn, so that a machine whose speed drifts treats them alike.
func (b *bench) measure(ctx context.Context, g *group, w workload) (result, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	p, err := w.prepare(ctx)
	if err != nil {
		return result{}, err
	}
	cache, runBoehm := new(cacheEntry), p.boehm != nil
	if runBoehm {
		if cache, err = b.openCache(w, p); err != nil {
			return result{}, err
		}
		if b.quick && cache.load() {
			p.output, runBoehm = cache.Output, false
		}
	}

	rounds := b.runs
	if p.timing == byManyStarts {
		rounds *= startsPerRun
	}
	tansu, boehm := p.contenders[0], b.boehmSettings(p)
	for round := range rounds {
		if err := takeTurns(ctx, &p, p.contenders, round); err != nil {
			return result{}, err
		}
		if !runBoehm {
			continue
		}
		boehm.sizeFor(tansu.medians().PeakMB)
		if err := takeTurns(ctx, &p, boehm.contenders(), round); err != nil {
			return result{}, err
		}
	}
	if runBoehm {
		err = cache.store(boehm.figures(g), p.output)
	}
	r := result{w.name, tansu.medians(), map[string]figures{}, cache.Boehm}
	for _, rival := range p.contenders[1:] {
		r.rivals[rival.name] = rival.medians()
	}
	return r, err
}

// takeTurns runs each contender once. Another goes first in each round, so none always follows the same one.
func takeTurns(ctx context.Context, p *program, contenders []*contender, round int) error {
	for i := range contenders {
		c := contenders[(i+round)%len(contenders)]
		if err := c.takeTurn(ctx, p); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return nil
}
