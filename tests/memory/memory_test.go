// Package memory_test runs the programs in testdata, which check that memory goes back:
// by release, in idle programs, under limits and by compaction.
package memory_test

import (
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"tansu/tests/internal/ctest"
)

func leg(name string, env ...string) ctest.Leg {
	return ctest.Leg{Name: name, Collector: ctest.Tansu, Env: env}
}

var untracked = leg("untracked", "TANSU_TRACKING=off")

func build(t *testing.T, name string) ctest.Program {
	t.Helper()
	object := ctest.Compile(t, filepath.Join("testdata", name+".c"), "-I", ctest.Path("tests", "interface", "testdata"))
	// Lazy binding would leave copies of pointers on the stack.
	return object.Link(t, ctest.Tansu, "-Wl,-z,now")
}

func run(t *testing.T, program ctest.Program, on ctest.Leg, name string) {
	t.Helper()
	result := on.Run(t, ctest.Command{Args: []string{program.Path, name}})
	if reason, skipped := strings.CutPrefix(result.Stdout, "skipped: "); skipped {
		t.Skip(reason)
	}
	if !result.Passed() {
		t.Error(result)
	}
}

func TestPrograms(t *testing.T) {
	for name, legs := range map[string][]ctest.Leg{
		"release": {ctest.Default, untracked},
		"limits":  {ctest.Default, ctest.Verify, untracked},
		"movable": {
			ctest.Default, ctest.Verify, ctest.Stress,
			leg("minor", "TANSU_CYCLES=minor", "TANSU_VERIFY=1"), leg("concurrent", "TANSU_CYCLES=concurrent", "TANSU_VERIFY=1"),
		},
		"compaction": {ctest.Default, ctest.Verify, untracked, leg("alone", "GC_MARKERS=1")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			program := build(t, name)
			for _, on := range legs {
				for _, c := range program.Cases(t) {
					t.Run(on.Name+"/"+c.Name, func(t *testing.T) {
						if reason := c.ReasonToSkip(on); reason != "" {
							t.Skip(reason)
						}
						t.Parallel()
						run(t, program, on, c.Name)
					})
				}
			}
		})
	}
}

// These cases mostly sleep, so they all run at once.
func TestIdlePrograms(t *testing.T) {
	program := build(t, "idle")
	var cases sync.WaitGroup
	for _, c := range program.Cases(t) {
		cases.Go(func() { t.Run(c.Name, func(t *testing.T) { run(t, program, ctest.Default, c.Name) }) })
	}
	cases.Wait()
}
