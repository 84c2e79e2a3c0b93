// Package dialect checks that the built library keeps to the part of Go that
// works without Go's runtime. Anything else compiles, and then fails silently.
package dialect

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tansu/tests/internal/ctest"
)

func walkLibrary(t *testing.T, library string) *walk {
	t.Helper()
	m, err := loadImage(library)
	if err != nil {
		t.Fatal(err)
	}
	return walkImage(m)
}

func TestLibraryKeepsToTheDialect(t *testing.T) {
	w := walkLibrary(t, ctest.Tansu.Library(t))
	for _, v := range w.violations {
		t.Error(v)
	}
	reachedCollector := false
	for s, from := range w.reachedFrom {
		reachedCollector = reachedCollector || from != nil && strings.HasPrefix(s.name, "tansu/internal/")
	}
	if !reachedCollector {
		t.Error("the walk never got from an entry point to the collector")
	}
}

func TestPlantedViolationsAreFound(t *testing.T) {
	w := walkLibrary(t, buildWith(t, map[string]string{
		ctest.Path("libgc", "planted.go"):           ctest.Path("tests", "dialect", "testdata", "planted.go"),
		ctest.Path("internal", "hooks", "hooks.go"): ctest.Path("tests", "dialect", "testdata", "hooks", "hooks.go"),
	}))
	for _, planted := range []struct{ name, problem, culprit string }{
		{"heap allocation", "runtime.makeslice", "main.plantedAllocation"},
		{"map", "runtime.mapassign", "main.plantedMap"},
		{"init", "package initialiser", "main..inittask"},
		{"computed variable", "package initialiser", "tansu/internal/hooks..inittask"},
		{"stored closure", "runtime.concatstring", "tansu/internal/hooks.init.func1"},
		{"floating point", "floating point", "main.plantedFloat"},
		{"runtime variable", "runtime.physPageSize", "main.plantedPageSize"},
		{"through a call", "runtime.", "strings.Repeat"},
		{"through an itab", "runtime.concatstring", "syscall.Errno.Error"},
		{"through a function value", "runtime.", "syscall.ByteSliceFromString"},
	} {
		t.Run(planted.name, func(t *testing.T) {
			i := slices.IndexFunc(w.violations, func(v violation) bool {
				return strings.Contains(v.problem, planted.problem) && slices.Contains(v.path, planted.culprit)
			})
			if i < 0 {
				t.Fatalf("no %q by way of %s among:\n%v", planted.problem, planted.culprit, w.violations)
			}
			t.Log(w.violations[i])
		})
	}
}

// buildWith builds the library as if each key of files held the file that it maps to.
func buildWith(t *testing.T, files map[string]string) string {
	t.Helper()
	build := t.TempDir()
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": files})
	if err != nil {
		t.Fatal(err)
	}
	overlayFile := filepath.Join(build, "overlay.json")
	if err := os.WriteFile(overlayFile, overlay, 0o666); err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), "make", "-C", ctest.Path(), "lib", "BUILD="+build, "GOFLAGS=-overlay="+overlayFile)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return filepath.Join(build, "lib", "tansu", "libgc.so.1")
}
