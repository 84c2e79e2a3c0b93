// Package torture_test runs the program in testdata, a round to a process, each from its own seed.
//
//	go test ./tests/torture -v -timeout 0 -duration 30m   # a long run
//	go test ./tests/torture -v -run Torture -cycles minor
//	go test ./tests/torture -v -run Torture -seed 1234 -replay
//	go test ./tests/torture -v -timeout 0 -run Planted -plant
package torture_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"tansu/tests/internal/ctest"
)

var (
	duration  = flag.Duration("duration", time.Minute, "how long to go on starting rounds")
	firstSeed = flag.Uint64("seed", 0, "the first round's seed; 0 picks one at random")
	replay    = flag.Bool("replay", false, "use the same seed for every round")
	features  = flag.String("features", "", "features to force on or off, such as `+ballast,-forks`")
	cycles    = flag.String("cycles", "", "the `kind` of collections to force: full, minor, concurrent or none; by default the seed picks")
	mode      = flag.String("mode", ctest.Verify.Name, "default, verify, stress or boehm")
	libDir    = flag.String("lib", os.Getenv("TANSU_TORTURE_LIB"), "a `folder` with the libgc.so.1 to use instead of the built one")
)

// Boehm has no such roots or calls, or crashes when it meets them.
var featuresBoehmLacks = []string{
	"unknown-threads", "thread-locals", "keys", "signal-stacks",
	"undeclared-fibers", "registered-fibers", "root-range-fibers", "unloading", "steps", "movable-objects",
	"weak-references", "instances",
}

// The torture program, compiled but not yet linked with a collector.
type objects struct {
	main, plugin ctest.Object
	others       []string
}

func compile(t *testing.T) objects {
	t.Helper()
	sources, err := filepath.Glob(filepath.Join("testdata", "*.[cS]"))
	if err != nil {
		t.Fatal(err)
	}
	var compiled objects
	for _, source := range sources {
		switch filepath.Base(source) {
		case "main.c":
			compiled.main = ctest.Compile(t, source)
		case "plugin.c":
			compiled.plugin = ctest.Compile(t, source, "-fPIC")
		default:
			compiled.others = append(compiled.others, ctest.Compile(t, source, "-I", ctest.Path("include")).Path)
		}
	}
	return compiled
}

// A campaign is a series of rounds on one collector.
type campaign struct {
	leg             ctest.Leg
	program, plugin string
	overrides       []string
}

func (o objects) link(t *testing.T, leg ctest.Leg, forcedCycles string) campaign {
	t.Helper()
	program := o.main.Link(t, leg.Collector, o.others...)
	c := campaign{leg: leg, program: program.Path, plugin: o.plugin.Link(t, leg.Collector, "-shared").Path}
	if leg.Collector == ctest.Boehm {
		forcedCycles = "none"
		for _, feature := range featuresBoehmLacks {
			c.overrides = append(c.overrides, "-"+feature)
		}
	}
	if forcedCycles != "" {
		c.overrides = append(c.overrides, "cycles="+forcedCycles)
	}
	c.overrides = append(c.overrides, strings.FieldsFunc(*features, func(r rune) bool { return r == ',' || r == ' ' })...)
	return c
}

// A failure is a round that did not pass.
type failure struct {
	seed   uint64
	round  int
	result ctest.Result
}

func (f *failure) String() string {
	return fmt.Sprintf("round %d, with seed %d: %v", f.round, f.seed, f.result)
}

// run runs rounds until one fails or the time is up. It runs at least one.
func (c campaign) run(t *testing.T, limit time.Duration) *failure {
	t.Helper()
	first := *firstSeed
	if first == 0 {
		first = 1 + rand.Uint64N(1e9)
	}
	start := time.Now()
	for round, seed := 1, first; ; round++ {
		arguments := slices.Concat([]string{c.program, strconv.FormatUint(seed, 10), c.plugin}, c.overrides)
		if result := c.leg.Run(t, ctest.Command{Args: arguments}); !result.Passed() {
			return &failure{seed, round, result}
		}
		if elapsed := time.Since(start); elapsed >= limit {
			t.Logf("%d rounds passed in %v, seeds %d to %d", round, elapsed.Round(time.Second), first, seed)
			return nil
		}
		if !*replay {
			seed++
		}
	}
}

// chosenLeg is the leg that -mode names, with the library in folder if that is not empty.
func chosenLeg(t *testing.T, folder string) ctest.Leg {
	t.Helper()
	index := slices.IndexFunc(ctest.Legs, func(leg ctest.Leg) bool { return leg.Name == *mode })
	if index < 0 {
		t.Fatalf("-mode is %q: want default, verify, stress or boehm", *mode)
	}
	leg := ctest.Legs[index]
	if folder != "" {
		if !filepath.IsAbs(folder) {
			folder = ctest.Path(folder) // go test runs in this package's folder, not the caller's
		}
		leg.Collector.LibDir = folder
	}
	return leg
}

func TestTorture(t *testing.T) {
	if failed := compile(t).link(t, chosenLeg(t, *libDir), *cycles).run(t, *duration); failed != nil {
		t.Fatalf("%v\nto replay: go test ./tests/torture -run TestTorture -replay -seed %d -mode %s -cycles %q -features %q",
			failed, failed.seed, *mode, *cycles, *features)
	}
}

// Boehm checks the program: it must pass with what Boehm has, and notice what Boehm loses.
func TestProgramOnBoehm(t *testing.T) {
	onBoehm := compile(t).link(t, ctest.Reference, "")
	run := func(t *testing.T, overrides ...string) ctest.Result {
		arguments := slices.Concat([]string{onBoehm.program, "1", onBoehm.plugin}, onBoehm.overrides, overrides)
		return onBoehm.leg.Run(t, ctest.Command{Args: arguments})
	}
	t.Run("passes", func(t *testing.T) {
		if result := run(t); !result.Passed() {
			t.Error(result)
		}
	})
	t.Run("notices a skipped root", func(t *testing.T) {
		result := run(t, "-threads", "-registers", "-signals", "-libraries", "+links", "+thread-locals")
		if !strings.Contains(result.Stderr, "held by a thread-local variable, was taken for dead") {
			t.Error(result)
		}
	})
}
