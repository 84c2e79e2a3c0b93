package interface_test

import (
	"debug/elf"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"tansu/tests/internal/ctest"
)

// An export is a line of libgc-symbols.txt.
type export struct {
	kind elf.SymType
	size uint64 // of a variable; zero when any size will do
}

func boehmExports(t *testing.T) map[string]export {
	t.Helper()
	list, err := os.ReadFile("testdata/libgc-symbols.txt")
	if err != nil {
		t.Fatal(err)
	}
	exports := map[string]export{}
	for line := range strings.Lines(string(list)) {
		var name string
		var size uint64
		if _, err := fmt.Sscanf(line, "%s function", &name); err == nil {
			exports[name] = export{kind: elf.STT_FUNC}
		} else if _, err := fmt.Sscanf(line, "%s data %d", &name, &size); err == nil {
			exports[name] = export{elf.STT_OBJECT, size}
		} else if !strings.HasPrefix(line, "#") {
			t.Fatalf("libgc-symbols.txt: cannot read %q", line)
		}
	}
	if len(exports) != 293 {
		t.Fatalf("libgc-symbols.txt has %d names, and Boehm 8.2.12 exports 293", len(exports))
	}
	return exports
}

func openELF(t *testing.T, path string) *elf.File {
	t.Helper()
	file, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return file
}

func readSymbols(t *testing.T, read func() ([]elf.Symbol, error)) []elf.Symbol {
	t.Helper()
	symbols, err := read()
	if err != nil {
		t.Fatal(err)
	}
	return symbols
}

func definedSymbols(t *testing.T, library string) map[string]elf.Symbol {
	t.Helper()
	defined := map[string]elf.Symbol{}
	for _, symbol := range readSymbols(t, openELF(t, library).DynamicSymbols) {
		if symbol.Section != elf.SHN_UNDEF && elf.ST_BIND(symbol.Info) != elf.STB_LOCAL {
			defined[symbol.Name] = symbol
		}
	}
	return defined
}

// Boehm is checked as well, which proves the list.
func TestEveryNameIsExported(t *testing.T) {
	for _, collector := range []ctest.Collector{ctest.Tansu, ctest.Boehm} {
		t.Run(collector.Name, func(t *testing.T) {
			defined := definedSymbols(t, collector.Library(t))
			for name, want := range boehmExports(t) {
				symbol, ok := defined[name]
				switch kind := elf.ST_TYPE(symbol.Info); {
				case !ok:
					t.Errorf("%s is missing", name)
				case kind != want.kind:
					t.Errorf("%s is %v, want %v", name, kind, want.kind)
				case want.size != 0 && symbol.Size != want.size:
					t.Errorf("%s has %d bytes, want %d", name, symbol.Size, want.size)
				case elf.ST_VISIBILITY(symbol.Other) != elf.STV_DEFAULT:
					t.Errorf("%s is %v, so it cannot be copied or interposed", name, elf.ST_VISIBILITY(symbol.Other))
				}
			}
		})
	}
}

// The C library's functions that Tansu wraps.
var interposed = []string{"makecontext"}

func TestNothingElseIsExported(t *testing.T) {
	header, err := os.ReadFile(ctest.Path("include", "tansu.h"))
	if err != nil {
		t.Fatal(err)
	}
	own := regexp.MustCompile(`\btansu_\w+`).FindAllString(string(header), -1)
	exports := boehmExports(t)
	for name := range definedSymbols(t, ctest.Tansu.Library(t)) {
		if _, ok := exports[name]; !ok && !slices.Contains(own, name) && !slices.Contains(interposed, name) {
			t.Errorf("%s is exported, but is neither Boehm's, nor in tansu.h, nor listed as interposed", name)
		}
	}
}

func TestLibraryHasBoehmsName(t *testing.T) {
	names, err := openELF(t, ctest.Tansu.Library(t)).DynString(elf.DT_SONAME)
	if err != nil || !slices.Equal(names, []string{"libgc.so.1"}) {
		t.Errorf("the soname is %v, want libgc.so.1: %v", names, err)
	}
}

func TestEveryNameIsUsedByAProgram(t *testing.T) {
	unused := boehmExports(t)
	for _, source := range programSources(t) {
		// The least optimization that drops the support functions that a program does not call.
		object := ctest.Compile(t, source, "-Og", "-g0")
		for _, symbol := range readSymbols(t, openELF(t, object.Path).Symbols) {
			delete(unused, symbol.Name)
		}
	}
	for name := range unused {
		t.Errorf("no program in testdata uses %s", name)
	}
}
