// Package pascal tests the units gc and gcall. `make all` must have run.
package pascal

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tansu/tests/internal/ctest"
)

var legs = []ctest.Leg{ctest.Default, ctest.Verify, ctest.Stress}

// start makes a test parallel, and makes go test's cache depend on the sources.
func start(t *testing.T) {
	t.Helper()
	t.Parallel()
	if _, err := exec.LookPath("fpc"); err != nil {
		t.Skip(err)
	}
	ctest.Tansu.Library(t)
	for _, folder := range []string{"pascal", "tests/pascal/testdata", "bench/pascal", "bench/calls", "examples/pascal"} {
		err := filepath.WalkDir(ctest.Path(folder), func(_ string, _ fs.DirEntry, err error) error { return err })
		if err != nil {
			t.Fatal(err)
		}
	}
}

func data(name string) string {
	return ctest.Path("tests", "pascal", "testdata", name)
}

// compile builds a program or library, and the units, with warnings and notes as errors.
func compile(t *testing.T, source string, flags ...string) ctest.Program {
	t.Helper()
	folder := t.TempDir()
	program := ctest.Program{Path: filepath.Join(folder, strings.TrimSuffix(filepath.Base(source), ".pas")+".out")}
	result := ctest.Default.Run(t, ctest.Command{Args: slices.Concat([]string{
		"fpc", "-Sewn", "-Mdelphi", "-O2", "-FU" + folder, "-o" + program.Path,
		"-Fu" + ctest.Path("pascal"), "-Fu" + data(""), "-Fl" + ctest.Tansu.LibDir, "-k-rpath=" + ctest.Tansu.LibDir,
	}, flags, []string{"-Sh", source})})
	if result.Err != nil {
		t.Fatalf("compiling %s: %v", source, result)
	}
	return program
}

func compileText(t *testing.T, text string, flags ...string) ctest.Program {
	t.Helper()
	source := filepath.Join(t.TempDir(), "main.pas")
	if err := os.WriteFile(source, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return compile(t, source, flags...)
}

// output runs a command that has to succeed in silence.
func output(t *testing.T, leg ctest.Leg, arguments ...string) string {
	t.Helper()
	result := leg.Run(t, ctest.Command{Args: arguments})
	if result.Err != nil || result.Stderr != "" {
		t.Fatalf("%q: %v", arguments, result)
	}
	return result.Stdout
}

func runCases(t *testing.T, program ctest.Program, legs []ctest.Leg, env ...string) {
	t.Helper()
	for _, leg := range legs {
		t.Run(leg.Name, func(t *testing.T) {
			t.Parallel()
			program.RunCases(t, leg, env...)
		})
	}
}
