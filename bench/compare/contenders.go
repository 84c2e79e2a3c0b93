package main

import (
	"path/filepath"
	"slices"
)

// Names of rivals. Those that an option adds are also the titles of their columns.
const (
	staticTansu   = "Static / shared"
	earlierTansu  = "Before / now"
	profiledTansu = "Profiled / not"
	boehmDefaults = "Boehm, defaults"
	ordinaryHeap  = "ordinary heap"
)

// optionalRivals are other ways to run Tansu, whose times are given as multiples of the plain one's.
func (o options) optionalRivals() []string {
	var names []string
	if o.static {
		names = append(names, staticTansu)
	}
	if o.before != "" {
		names = append(names, earlierTansu)
	}
	if o.profile {
		names = append(names, profiledTansu)
	}
	return names
}

func (b *bench) tansuContender(name string, command []string) *contender {
	c := &contender{name: name, command: command, libraryDir: b.tansuDir}
	if b.noTracking {
		c.settings = []string{"TANSU_TRACKING=off"}
	}
	return c
}

// onTansu returns Tansu, and the rivals that the options add.
func (b *bench) onTansu(c commands) []*contender {
	contenders := []*contender{b.tansuContender("Tansu", c.shared)}
	if c.static != nil {
		contenders = append(contenders, b.tansuContender(staticTansu, c.static))
	}
	if b.beforeDir != "" {
		earlier := b.tansuContender(earlierTansu, c.shared)
		earlier.libraryDir = b.beforeDir
		contenders = append(contenders, earlier)
	}
	if b.profile {
		profiler := []string{b.tansuFile("bin/tansu"), "run", "--profile", filepath.Join(scratchDir, "profile")}
		contenders = append(contenders, b.tansuContender(profiledTansu, slices.Concat(profiler, c.shared)))
	}
	return contenders
}

func (b *bench) onBoehm(command []string) *contender {
	c := &contender{name: boehmDefaults, command: command, libraryDir: b.boehmDir}
	if b.oneCore {
		c.settings = []string{"GC_NPROCS=1"} // as on a machine that has only one, where it neither spins nor starts markers
	}
	return c
}

func (b *bench) onBoth(c commands) program {
	return program{contenders: b.onTansu(c), boehm: c.shared}
}
