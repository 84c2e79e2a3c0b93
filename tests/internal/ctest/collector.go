// Package ctest compiles C and C++ programs written with check.h, and runs
// their cases on Tansu, in each of its checking modes, and on Boehm.
//
// Subtests are named PROGRAM/LEG/CASE, so `go test -run 'Test/./boehm'` picks one leg.
package ctest

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Path returns the absolute path of a file named from the top of the repository.
func Path(elements ...string) string {
	_, thisFile, _, _ := runtime.Caller(0)
	top := filepath.Join(filepath.Dir(thisFile), "..", "..", "..")
	return filepath.Join(top, filepath.Join(elements...))
}

// A Collector is an implementation of libgc.so.1.
type Collector struct {
	Name       string
	LibDir     string
	makeTarget string
}

// The collectors that programs can be linked with.
var (
	Tansu = Collector{"tansu", Path("build", "lib", "tansu"), "lib"}
	Boehm = Collector{"boehm", Path("build", "boehm", "lib"), "boehm"}
)

// Library returns the path of the shared library. When it is missing the test
// fails for Tansu, and is skipped for Boehm, which is only a comparison.
func (c Collector) Library(t testing.TB) string {
	t.Helper()
	library := filepath.Join(c.LibDir, "libgc.so.1")
	if _, err := os.Stat(library); err != nil {
		stop := t.Fatalf
		if c == Boehm {
			stop = t.Skipf
		}
		stop("%v: run `make %s`", err, c.makeTarget)
	}
	return library
}

// A Leg is a collector in one of its modes.
type Leg struct {
	Name      string
	Collector Collector
	Env       []string
}

// The legs, and the list of all of them.
var (
	Default   = Leg{"default", Tansu, nil}
	Verify    = Leg{"verify", Tansu, []string{"TANSU_VERIFY=1"}}
	Stress    = Leg{"stress", Tansu, []string{"TANSU_STRESS=1"}}
	Reference = Leg{"boehm", Boehm, nil}

	Legs = []Leg{Default, Verify, Stress, Reference}
)
