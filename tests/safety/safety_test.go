// Package safety_test runs the programs in testdata, which keep objects alive in the ways
// that a conservative collector is most likely to miss.
package safety_test

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tansu/tests/internal/ctest"
)

// A suite is a program and the way in which its cases run.
type suite struct {
	name      string
	source    string      // empty means name + ".c"
	flags     []string    // for the compiler and the linker
	tool      []string    // goes before the program on the command line
	env       []string    // added to the leg's
	legs      []ctest.Leg // nil means default and verify
	forbidden string      // must not occur in the output
}

var limits = suite{name: "limits"}

var suites = []suite{
	{name: "thread_locals"},
	{name: "unknown_threads"},
	{name: "signal_stacks"},
	{name: "undeclared_fibers"},
	{name: "declared_fibers"},
	{name: "stopping", flags: []string{"-rdynamic"}},
	{name: "waits"},
	{name: "process"},
	{
		name:   "gdb",
		source: "tools.c",
		// In batch mode a signal that stops the program also ends it.
		tool:      []string{"gdb", "-nx", "-batch", "-x", ctest.Path("build", "share", "tansu", "tansu.gdb"), "-ex", "run", "--args"},
		forbidden: "received signal",
	},
	{
		name:      "valgrind",
		source:    "tools.c",
		tool:      []string{"valgrind", "--quiet", "--error-exitcode=99"},
		forbidden: "WARNING",
	},
	{
		name:      "address_sanitizer",
		source:    "tools.c",
		flags:     []string{"-fsanitize=address"},
		env:       []string{"ASAN_OPTIONS=detect_stack_use_after_return=1:detect_leaks=0"},
		forbidden: "Sanitizer",
	},
	limits,
	{name: "out_of_memory"},
	{name: "wrong_free", legs: []ctest.Leg{ctest.Verify}},
}

// buildPlugins builds plugin.c twice, and returns the variables that tell the programs where.
func buildPlugins(t *testing.T, collector ctest.Collector) []string {
	t.Helper()
	build := func(tlsModel string) string {
		source := filepath.Join("testdata", "plugin.c")
		return ctest.Compile(t, source, "-fPIC", "-ftls-model="+tlsModel).Link(t, collector, "-shared").Path
	}
	return []string{"PLUGIN=" + build("global-dynamic"), "STATIC_TLS_PLUGIN=" + build("initial-exec")}
}

// A builtSuite is a suite whose program is linked with a collector.
type builtSuite struct {
	suite
	ctest.Program
}

func (s suite) build(t *testing.T, collector ctest.Collector, env ...string) builtSuite {
	t.Helper()
	if s.tool != nil {
		if _, err := exec.LookPath(s.tool[0]); err != nil {
			t.Skip(err)
		}
	}
	source := filepath.Join("testdata", cmp.Or(s.source, s.name+".c"))
	object := ctest.Compile(t, source, slices.Concat([]string{"-I", ctest.Path("include")}, s.flags)...)
	s.env = slices.Concat(s.env, env)
	// Lazy binding would spill registers on the stack, and needs more of it than a small fiber has.
	return builtSuite{s, object.Link(t, collector, "-Wl,-z,now")}
}

// run runs one case. It skips the test if the case cannot run on this machine.
func (s builtSuite) run(t *testing.T, leg ctest.Leg, name string, timeout time.Duration) (result ctest.Result, passed bool) {
	t.Helper()
	result = leg.Run(t, ctest.Command{Args: slices.Concat(s.tool, []string{s.Path, name}), Env: s.env, Timeout: timeout})
	if reason, skipped := strings.CutPrefix(result.Stdout, "skipped: "); skipped {
		t.Skip(reason)
	}
	noisy := s.forbidden != "" && strings.Contains(result.Stdout+result.Stderr, s.forbidden)
	return result, result.Passed() && !noisy
}

func (s builtSuite) runCases(t *testing.T, leg ctest.Leg) {
	for _, c := range s.Cases(t) {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			if result, passed := s.run(t, leg, c.Name, ctest.DefaultTimeout); !passed {
				t.Error(result)
			}
		})
	}
}

func TestSafety(t *testing.T) {
	plugins := buildPlugins(t, ctest.Tansu)
	for _, s := range suites {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			built := s.build(t, ctest.Tansu, plugins...)
			legs := s.legs
			if legs == nil {
				legs = []ctest.Leg{ctest.Default, ctest.Verify}
			}
			for _, leg := range legs {
				t.Run(leg.Name, func(t *testing.T) { built.runCases(t, leg) })
			}
		})
	}
}
