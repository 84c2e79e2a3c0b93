// Package weak_test checks what tansu.h and tansu.hpp promise of weak references, weak tables,
// instances and wider scanning. Subtests are named PROGRAM/LEG/CASE.
package weak_test

import (
	"path/filepath"
	"testing"

	"tansu/tests/internal/ctest"
)

var legs = []ctest.Leg{
	ctest.Default,
	ctest.Verify,
	ctest.Stress,
	{Name: "minor", Collector: ctest.Tansu, Env: []string{"TANSU_CYCLES=minor", "TANSU_VERIFY=1"}},
	{Name: "concurrent", Collector: ctest.Tansu, Env: []string{"TANSU_CYCLES=concurrent", "TANSU_VERIFY=1", "GC_MARKERS=2"}},
}

func TestWeak(t *testing.T) {
	sources, err := filepath.Glob("testdata/*.c*")
	if err != nil || len(sources) == 0 {
		t.Fatalf("no programs: %v", err)
	}
	for _, source := range sources {
		t.Run(filepath.Base(source), func(t *testing.T) {
			t.Parallel()
			object := ctest.Compile(t, source, "-I", ctest.Path("tests", "safety", "testdata"))
			// Lazy binding would leave copies of pointers on the stack.
			program := object.Link(t, ctest.Tansu, "-Wl,-z,now")
			for _, leg := range legs {
				t.Run(leg.Name, func(t *testing.T) { program.RunCases(t, leg) })
			}
		})
	}
}

func TestWrapperInEachDialect(t *testing.T) {
	for _, flags := range [][]string{{"-std=c++11", "-fno-exceptions"}, {"-std=c++20"}} {
		ctest.Compile(t, "testdata/wrapper.cpp", append(flags, "-O0", "-Wshadow")...)
	}
}
