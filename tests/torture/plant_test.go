package torture_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"tansu/tests/internal/ctest"
)

var plant = flag.Bool("plant", false, "build the library with each planted bug, and require that a round fails within -duration")

// A bug is an edit of one source file, which a Go overlay applies without touching the checkout.
type bug struct {
	name     string
	file     string // from the top of the repository
	old, new string // old must occur exactly once
	cycles   string // the kind of collections that meets the bug, as for -cycles; empty if any does
}

var bugs = []bug{
	{
		name: "skipped vector registers",
		file: "internal/roots/stacks.go",
		old:  "s.scanAs(at.Registers, direct, mark.Stack)",
		new:  "s.scanAs(at.Registers.Start.Span(min(at.Registers.Size(), 224)), direct, mark.Stack)",
	},
	{
		name: "dropped mark",
		file: "internal/mark/marker.go",
		old:  "m.scratch.inner[:(nextInner-firstInner)/8]",
		new:  "m.scratch.inner[:max(int(nextInner-firstInner)/8-1, 0)]",
	},
	{
		name: "early sweep of reserved slots",
		file: "internal/heap/cache.go",
		old:  "h.Mark(slot)",
		new:  "_ = slot",
	},
	{
		name:   "missed write before a minor collection",
		file:   "internal/collector/tracking.go",
		old:    "c.Tracer.Rescan(&block, part, whole)",
		new:    "if !block.IsGuarded() || part.Start>>12%8 != 0 { c.Tracer.Rescan(&block, part, whole) }",
		cycles: "minor",
	},
	{
		name:   "missed write during a concurrent collection",
		file:   "internal/collector/tracking.go",
		old:    "cy.found += c.rescan(c.taken.Items)",
		new:    "cy.found += c.rescan(c.taken.Items[:c.taken.Len()/2])",
		cycles: "concurrent",
	},
	{
		name: "moved object that a word pins",
		file: "internal/compact/round.go",
		old:  "word.Or(bit)",
		new:  "word.Or(bit &^ 0xffff)",
	},
	{
		name: "slot left pointing to where an object was",
		file: "internal/compact/evacuate.go",
		old:  "r.NoteSlot(slot, r.redirect(slot))",
		new:  "r.redirect(slot)",
	},
}

func (b bug) editedSource(t *testing.T) []byte {
	t.Helper()
	source, err := os.ReadFile(ctest.Path(b.file))
	if err != nil {
		t.Fatal(err)
	}
	if count := strings.Count(string(source), b.old); count != 1 {
		t.Fatalf("%s has %q %d times: want once", b.file, b.old, count)
	}
	return []byte(strings.Replace(string(source), b.old, b.new, 1))
}

func writeFile(t *testing.T, path string, contents []byte) string {
	t.Helper()
	if err := os.WriteFile(path, contents, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// buildLibrary builds the library with one file replaced, and returns its folder.
func buildLibrary(t *testing.T, file string, source []byte) string {
	t.Helper()
	folder := t.TempDir()
	replacement := writeFile(t, filepath.Join(folder, filepath.Base(file)), source)
	overlay, err := json.Marshal(map[string]any{"Replace": map[string]string{ctest.Path(file): replacement}})
	if err != nil {
		t.Fatal(err)
	}
	overlayPath := writeFile(t, filepath.Join(folder, "overlay.json"), overlay)
	build := exec.CommandContext(t.Context(), "make", "-C", ctest.Path(), "lib", "BUILD="+folder, "GOFLAGS=-overlay="+overlayPath)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", build, err, output)
	}
	return filepath.Join(folder, "lib", "tansu")
}

// Without -plant this only checks that each bug still fits the source.
func TestPlantedBugsAreCaught(t *testing.T) {
	if len(bugs) == 0 {
		t.Fatal("the table of bugs is empty")
	}
	var compiled objects
	if *plant {
		compiled = compile(t)
	}
	for _, b := range bugs {
		t.Run(b.name, func(t *testing.T) {
			source := b.editedSource(t)
			if !*plant {
				t.Skip("needs -plant")
			}
			leg := chosenLeg(t, buildLibrary(t, b.file, source))
			failed := compiled.link(t, leg, cmp.Or(b.cycles, *cycles)).run(t, *duration)
			if failed == nil {
				t.Fatalf("not caught in %v", *duration)
			}
			// The program prints its plan before it first calls the collector.
			if !strings.HasPrefix(failed.result.Stdout, "seed ") {
				t.Fatalf("the program did not start: %v", failed)
			}
			t.Logf("caught in %v", failed)
		})
	}
}
