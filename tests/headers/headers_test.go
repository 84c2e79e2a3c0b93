// Package headers checks that the public headers compile cleanly, and that
// they declare what Boehm's do.
package headers

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tansu/tests/internal/ctest"
)

var ourHeaders = ctest.Path("include")

// run returns what a command prints when given the input, and fails if it fails.
func run(t *testing.T, input string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	command := exec.CommandContext(t.Context(), args[0], args[1:]...)
	command.Stdin = strings.NewReader(input)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, &stderr)
	}
	return string(output)
}

func readSource(t *testing.T, name string) string {
	t.Helper()
	source, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(source)
}

// headerNames lists the headers that a client may include. It opens every file,
// so that go test's cache depends on them.
func headerNames(t *testing.T) []string {
	t.Helper()
	var names []string
	for _, pattern := range []string{"*.h", "gc/*.h", "gc/parts/*.h"} {
		paths, _ := filepath.Glob(filepath.Join(ourHeaders, pattern))
		for _, path := range paths {
			if _, err := os.ReadFile(path); err != nil {
				t.Fatal(err)
			}
			if name := strings.TrimPrefix(path, ourHeaders+"/"); !strings.Contains(name, "parts/") {
				names = append(names, name)
			}
		}
	}
	return names
}

// compile runs a compiler on source text, against a folder of headers.
func compile(t *testing.T, source, headers, commandLine string, more ...string) string {
	t.Helper()
	headerNames(t)
	return run(t, source, slices.Concat(strings.Fields(commandLine), []string{"-I", headers, "-"}, more)...)
}

const strict = " -Wall -Wextra -Wpedantic -Wundef -Wshadow -Werror -fsyntax-only "

func TestEachHeaderStandsAloneUnderBothNames(t *testing.T) {
	t.Parallel()
	names := headerNames(t)
	for _, name := range names {
		if base := filepath.Base(name); !slices.Contains(names, base) {
			t.Errorf("<%s> has no forwarder <%s>", name, base)
		}
		compiler := "cc -xc -std=c99"
		if strings.HasSuffix(name, "gc_cpp.h") || strings.HasSuffix(name, "gc_allocator.h") {
			compiler = "c++ -xc++ -std=c++11"
		}
		twice := strings.Repeat("#include <"+name+">\n", 2)
		compile(t, twice+"extern int not_empty;\n", ourHeaders, compiler+strict)
	}
}

func TestCleanUnderEveryCompiler(t *testing.T) {
	t.Parallel()
	languages := []struct {
		source, language    string
		compilers           []string
		standards, switches []string
	}{
		{
			"uses.c", "c", []string{"gcc", "clang"}, []string{"c99", "c11", "gnu17", "c2x"},
			[]string{"", "-DGC_THREADS", "-DGC_THREADS -DGC_DEBUG -DNDEBUG", "-DGC_BUILD"},
		},
		{
			"uses.cpp", "c++", []string{"g++", "clang++"}, []string{"c++11", "c++17", "c++20"},
			[]string{"", "-DGC_THREADS -DGC_DEBUG -DGC_NAMESPACE -DGC_ATOMIC_UNCOLLECTABLE -fno-exceptions"},
		},
	}
	for _, l := range languages {
		for _, compiler := range l.compilers {
			for _, standard := range l.standards {
				t.Run(compiler+"/"+standard, func(t *testing.T) {
					t.Parallel()
					if _, err := exec.LookPath(compiler); err != nil {
						t.Skip(err)
					}
					for _, switches := range l.switches {
						commandLine := compiler + " -x" + l.language + " -std=" + standard + strict + switches
						compile(t, readSource(t, l.source), ourHeaders, commandLine)
					}
				})
			}
		}
	}
}

func TestLibrarySourceSeesNoRedirectionOrDeprecation(t *testing.T) {
	t.Parallel()
	const source = "#include <gc.h>\nvoid *f(void) { pthread_detach(0); return GC_stackbottom; }\n"
	client := compile(t, source, ourHeaders, "cc -xc -E -DGC_THREADS")
	library := compile(t, source, ourHeaders, "cc -xc -E -DGC_BUILD")
	for _, text := range []string{"GC_pthread_detach(0)", "__deprecated__)) char *GC_stackbottom"} {
		if !strings.Contains(client, text) {
			t.Errorf("a client does not see %q", text)
		}
		if strings.Contains(library, text) {
			t.Errorf("GC_BUILD still sees %q", text)
		}
	}
}
