// Package malloc_test runs programs that know no collector under `tansu run --malloc`.
package malloc_test

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"tansu/tests/internal/ctest"
)

var full = flag.Bool("full", false, "run the jobs at their full size, and leak 10 GiB")

// A mode is a way to run a program.
type mode struct {
	name  string
	flags []string // of `tansu run`; nil means glibc's own malloc
}

var (
	glibc        = mode{"glibc", nil}
	reclaim      = mode{"reclaim", []string{"--malloc"}}
	stress       = mode{"stress", []string{"--malloc", "--stress"}}
	report       = mode{"report", []string{"--malloc=report"}}
	stressReport = mode{"stress_report", []string{"--malloc=report", "--stress"}}
)

var tansu = ctest.Path("build", "bin", "tansu")

func (m mode) command(args ...string) []string {
	if m.flags == nil {
		return args
	}
	return slices.Concat([]string{tansu, "run"}, m.flags, args)
}

func (m mode) run(t *testing.T, env []string, args ...string) ctest.Result {
	t.Helper()
	// Looking at the files makes go test's cache depend on them.
	for _, file := range []string{tansu, filepath.Join(ctest.Tansu.LibDir, "libtansu-malloc.so")} {
		if _, err := os.Stat(file); err != nil && m.flags != nil {
			t.Fatalf("%v: run `make all`", err)
		}
	}
	timeout := ctest.DefaultTimeout
	if *full {
		timeout = 20 * time.Minute
	}
	return ctest.Default.Run(t, ctest.Command{Args: m.command(args...), Env: env, Timeout: timeout})
}

func (m mode) mustRun(t *testing.T, env []string, args ...string) ctest.Result {
	t.Helper()
	result := m.run(t, env, args...)
	if result.Err != nil {
		t.Fatal(result)
	}
	return result
}

func (m mode) reasonToSkip(c ctest.Case) string {
	switch m.name {
	case glibc.name, report.name:
		return c.TansuOnly
	case stress.name:
		return c.NotUnderStress
	}
	return ""
}

// Without -fno-builtin the compiler would drop allocations whose results go unused.
// Lazy binding would spill registers on the stack.
func build(t *testing.T, source string, libraries ...string) ctest.Program {
	t.Helper()
	object := ctest.Compile(t, filepath.Join("testdata", source), "-fno-builtin", "-I", ctest.Path("tests", "interface", "testdata"))
	return object.LinkAlone(t, append(libraries, "-Wl,-z,now")...)
}

// A suite is a program and the way in which its cases run.
type suite struct {
	name, source string
	modes        []mode
	env          []string
	libraries    []string
	tolerated    string // a notice that Tansu gives only if a collection falls due
}

var expectedNotice = regexp.MustCompile(`(?m)^notice: (.+)$`)

// saidEnough reports whether Tansu was silent, or gave in one line the notice that the case expects.
func (s suite) saidEnough(result ctest.Result) bool {
	says := func(notice string) bool {
		return notice != "" && strings.Count(result.Stderr, "\n") == 1 && strings.Contains(result.Stderr, notice)
	}
	if match := expectedNotice.FindStringSubmatch(result.Stdout); match != nil {
		return says(match[1])
	}
	return result.Stderr == "" || says(s.tolerated)
}

func (s suite) runCases(t *testing.T, program ctest.Program, m mode) {
	for _, c := range program.Cases(t) {
		t.Run(c.Name, func(t *testing.T) {
			if reason := m.reasonToSkip(c); reason != "" {
				t.Skip(reason)
			}
			t.Parallel()
			result := m.run(t, s.env, program.Path, c.Name)
			if reason, skipped := strings.CutPrefix(result.Stdout, "skipped: "); skipped {
				t.Skip(reason)
			}
			if !result.Passed() || m.name != report.name && !s.saidEnough(result) {
				t.Fatal(result)
			}
			t.Log(result.Stdout)
		})
	}
}

func TestCases(t *testing.T) {
	t.Parallel()
	plugin := ctest.Compile(t, ctest.Path("tests", "safety", "testdata", "plugin.c"), "-fPIC").LinkAlone(t, "-shared")
	leak := "LEAK_GIB=1"
	if *full {
		leak = "LEAK_GIB=10"
	}
	collecting := []mode{reclaim, stress}
	for _, s := range []suite{
		{name: "family", source: "family.c", modes: []mode{glibc, reclaim, stress, report}},
		{name: "operators", source: "operators.cpp", modes: []mode{glibc, reclaim, stress}},
		{name: "places", source: "places.c", modes: collecting, env: []string{leak}},
		{name: "threads", source: "threads.c", modes: collecting},
		{name: "process", source: "process.c", modes: collecting, env: []string{"PLUGIN=" + plugin.Path}},
		{name: "signals", source: "signals.c", modes: collecting},
		{name: "hidden", source: "hidden.c", modes: collecting},
		{name: "reuse", source: "reuse.c", modes: []mode{glibc, reclaim}},
		{name: "reuse_without_reclaiming", source: "reuse.c", modes: []mode{reclaim}, env: []string{"STOP_RECLAIMING=1"}, tolerated: "pipe"},
		{name: "with_libgc", source: "with_libgc.c", modes: collecting, libraries: []string{ctest.Tansu.Library(t), "-Wl,-rpath," + ctest.Tansu.LibDir}},
	} {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			program := build(t, s.source, s.libraries...)
			for _, m := range s.modes {
				t.Run(m.name, func(t *testing.T) { s.runCases(t, program, m) })
			}
		})
	}
}
