// Package cycles_test runs the programs in testdata with each way of tracking writes, and each
// kind of collection. Subtests are named PROGRAM/TRACKING-KIND-MARKERS-LEG/CASE, so
//
//	go test ./tests/cycles -run 'TestCycles/writes/kernel-minor'
//
// picks a few.
package cycles_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tansu/tests/internal/ctest"
)

// A choice is one value of one setting.
type choice struct {
	name     string
	variable string // empty if the choice is the default
}

var (
	kernel     = choice{"kernel", ""}
	manual     = choice{"manual", "USE_MANUAL_BARRIER=1"} // read by cycles.h
	untracked  = choice{"untracked", "TANSU_TRACKING=off"}
	unforced   = choice{"unforced", ""}
	full       = choice{"full", "TANSU_CYCLES=full"}
	minor      = choice{"minor", "TANSU_CYCLES=minor"}
	concurrent = choice{"concurrent", "TANSU_CYCLES=concurrent"}
	helped     = choice{"helped", "GC_MARKERS=2"}
	alone      = choice{"alone", "GC_MARKERS=1"}
)

// A setup is a choice of every setting.
type setup struct {
	tracking, kind, markers choice
	leg                     ctest.Leg
}

func (s setup) name() string {
	return strings.Join([]string{s.tracking.name, s.kind.name, s.markers.name, s.leg.Name}, "-")
}

func (s setup) env() []string {
	variables := []string{s.tracking.variable, s.kind.variable, s.markers.variable}
	return slices.DeleteFunc(variables, func(variable string) bool { return variable == "" })
}

// twoWays has each choice of markers and each leg once.
func twoWays(tracking, kind choice) []setup {
	return []setup{{tracking, kind, helped, ctest.Default}, {tracking, kind, alone, ctest.Verify}}
}

func fourWays(tracking, kind choice) []setup {
	return append(twoWays(tracking, kind), setup{tracking, kind, alone, ctest.Default}, setup{tracking, kind, helped, ctest.Verify})
}

var (
	kernelSetups = slices.Concat(fourWays(kernel, minor), fourWays(kernel, concurrent))
	// All of these come down to full collections.
	fullSetups = []setup{
		{kernel, full, helped, ctest.Verify},
		{manual, full, alone, ctest.Default},
		{untracked, full, helped, ctest.Default},
		{untracked, minor, alone, ctest.Verify},
		{untracked, concurrent, helped, ctest.Default},
	}
	largeSetups = append(twoWays(kernel, concurrent), setup{manual, concurrent, helped, ctest.Verify}, setup{kernel, minor, alone, ctest.Default})
	allSetups   = slices.Concat(kernelSetups, fourWays(manual, minor), fourWays(manual, concurrent), fullSetups)
	// For hazards to kernel tracking, which must leave the other ways unharmed.
	hazardSetups = slices.Concat(kernelSetups, twoWays(manual, minor), twoWays(manual, concurrent), []setup{{untracked, minor, helped, ctest.Verify}})
)

var programs = map[string][]setup{
	"writes":      allSetups,
	"hooks":       allSetups,
	"deaths":      allSetups,
	"steps":       allSetups,
	"sandboxes":   hazardSetups,
	"forks":       hazardSetups,
	"descriptors": hazardSetups,
	"pinning":     hazardSetups,
	"large_heap":  largeSetups,
	"unforced":    slices.Concat(twoWays(kernel, unforced), twoWays(manual, unforced), twoWays(untracked, unforced)),
}

func (s setup) runCase(t *testing.T, program ctest.Program, name string) {
	t.Helper()
	result := s.leg.Run(t, ctest.Command{Args: []string{program.Path, name}, Env: s.env()})
	if reason, skipped := strings.CutPrefix(result.Stdout, "skipped: "); skipped {
		t.Skip(reason)
	}
	if !result.Passed() || result.Stderr != "" {
		t.Error(result)
	}
}

func TestCycles(t *testing.T) {
	for name, setups := range programs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			object := ctest.Compile(t, filepath.Join("testdata", name+".c"), "-I", ctest.Path("tests", "safety", "testdata"))
			// Lazy binding would leave copies of pointers on the stack.
			program := object.Link(t, ctest.Tansu, "-Wl,-z,now")
			cases := program.Cases(t)
			for _, s := range setups {
				t.Run(s.name(), func(t *testing.T) {
					t.Parallel()
					for _, c := range cases {
						t.Run(c.Name, func(t *testing.T) { s.runCase(t, program, c.Name) })
					}
				})
			}
		})
	}
}
