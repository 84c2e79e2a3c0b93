// Package interface_test tests the built library through Boehm's C interface.
//
// Each file of testdata is a program of named cases on one topic. Every case
// runs on Tansu in each of its modes, and on Boehm unless it says why not.
package interface_test

import (
	"debug/elf"
	"encoding/binary"
	"path/filepath"
	"slices"
	"testing"

	"tansu/tests/internal/ctest"
)

func programSources(t *testing.T) []string {
	t.Helper()
	sources, err := filepath.Glob("testdata/*.c*")
	if err != nil || len(sources) == 0 {
		t.Fatalf("no programs in testdata: %v", err)
	}
	return sources
}

func TestPrograms(t *testing.T) {
	plugin := ctest.Compile(t, "testdata/support/plugin.c", "-fPIC").LinkAlone(t, "-shared")
	for _, source := range programSources(t) {
		t.Run(filepath.Base(source), func(t *testing.T) {
			t.Parallel()
			ctest.Compile(t, source).RunOnEveryLeg(t, "PLUGIN="+plugin.Path)
		})
	}
}

// A program has its own copy of each variable that it names, unless it is
// compiled as a library would be. The collector must use whichever is in force.
func TestVariables(t *testing.T) {
	for name, flags := range map[string][]string{
		"copied":      {"-fno-pie", "-no-pie"},
		"through-got": {"-fPIC"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			object := ctest.Compile(t, "testdata/settings.c", flags...)
			copies := copiedSymbols(t, object.Link(t, ctest.Tansu).Path)
			if got, want := slices.Contains(copies, "GC_stackbottom"), name == "copied"; got != want {
				t.Errorf("the program has copy relocations for %v", copies)
			}
			object.RunOnEveryLeg(t)
		})
	}
}

func copiedSymbols(t *testing.T, program string) []string {
	t.Helper()
	file := openELF(t, program)
	symbols := readSymbols(t, file.DynamicSymbols)
	section := file.Section(".rela.dyn")
	relocations := make([]elf.Rela64, section.Size/section.Entsize)
	if err := binary.Read(section.Open(), file.ByteOrder, relocations); err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, relocation := range relocations {
		if elf.R_X86_64(elf.R_TYPE64(relocation.Info)) == elf.R_X86_64_COPY {
			// The list leaves out symbol 0.
			names = append(names, symbols[elf.R_SYM64(relocation.Info)-1].Name)
		}
	}
	return names
}
