package headers

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"tansu/tests/internal/ctest"
)

// The ways in which clients configure the headers.
var configurations = map[string]string{
	"plain":   "",
	"threads": "-DGC_THREADS -DI_HIDE_POINTERS",
	"debug":   "-DGC_LINUX_THREADS -DGC_DEBUG -DGC_NO_DLOPEN -DGC_DONT_GC",
	"tuned": `-DGC_THREADS -DGC_NO_THREAD_REDIRECTS -DGC_DEBUG_REPLACEMENT -DGC_DONT_EXPAND
		-DGC_FORCE_UNMAP_ON_GCOLLECT -DGC_MAX_RETRIES=2 -DGC_ALLOCD_BYTES_PER_FINALIZER=3
		-DGC_FREE_SPACE_DIVISOR=4 -DGC_FULL_FREQ=5 -DGC_TIME_LIMIT=6 -DGC_MARKERS=7 -DGC_SIG_SUSPEND=10
		-DGC_SIG_THR_RESTART=12 -DGC_MAXIMUM_HEAP_SIZE=900 -DGC_IGNORE_WARN -DGC_INITIAL_HEAP_SIZE=800`,
}

// Boehm declares these, but its library does not define them.
var neverDefined = regexp.MustCompile(`^GC_(win32_free_heap|print_trace(_inner)?|get_back_ptr_info|generate_random_\w+|print_backtrace)$`)

// Macros that serve only the workings of Boehm's own headers.
var privateMacros = regexp.MustCompile(`^GC_(INIT_CONF_\w+|FAST_M_AO_STORE|ATTR_EXPLICIT|PTHREAD_EXIT_DECLARED)$`)

// Macros that are parts of declarations or of other macros, and have no value to print.
var valuelessMacros = regexp.MustCompile(`^GC_(API|CALLBACK|ATTR_\w+|\w+_ATTRIBUTE|EXTRA_PARAMS|\w+3|ASSERT|PREFETCH_FOR_WRITE|reachable_here)$`)

// forEachConfiguration runs a comparison with Boehm's headers, and gives it their folder.
func forEachConfiguration(t *testing.T, compare func(t *testing.T, boehmHeaders, switches string)) {
	t.Parallel()
	ctest.Boehm.Library(t)
	for name, switches := range configurations {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			compare(t, ctest.Path("build", "boehm", "include"), switches)
		})
	}
}

// checkSameOutput builds a program with each set of headers and compares what it prints.
func checkSameOutput(t *testing.T, source, boehmHeaders, commandLine string) {
	t.Helper()
	linesWith := func(headers string) []string {
		program := filepath.Join(t.TempDir(), "program")
		compile(t, source, headers, commandLine+" -w -iquote testdata", "-o", program,
			"-xnone", ctest.Boehm.Library(t), "-Wl,-rpath,"+ctest.Boehm.LibDir)
		return strings.Split(run(t, "", program), "\n")
	}
	ours, boehms := linesWith(ourHeaders), linesWith(boehmHeaders)
	if len(ours) != len(boehms) || len(ours) < 100 {
		t.Fatalf("%d lines with our headers and %d with Boehm's", len(ours), len(boehms))
	}
	for i := range ours {
		if ours[i] != boehms[i] {
			t.Errorf("ours:    %s\nBoehm's: %s", ours[i], boehms[i])
		}
	}
}

func TestLayoutsConstantsAndMacrosMatchBoehm(t *testing.T) {
	forEachConfiguration(t, func(t *testing.T, boehmHeaders, switches string) {
		checkSameOutput(t, readSource(t, "values.c"), boehmHeaders, "cc -xc "+switches)
	})
}

// C++ can print the type of any function, variable, enumerator or typedef.
func TestDeclarationsMatchBoehm(t *testing.T) {
	forEachConfiguration(t, func(t *testing.T, boehmHeaders, switches string) {
		includes := readSource(t, "family.h")
		declarations := compile(t, includes, boehmHeaders, "cc -xc -E -P "+switches)
		names := regexp.MustCompile(`\bGC_\w+`).FindAllString(declarations, -1)
		slices.Sort(names)

		var source strings.Builder
		source.WriteString(includes + "#include <stdio.h>\n#include <typeinfo>\nint main() {\n")
		for _, name := range slices.DeleteFunc(slices.Compact(names), neverDefined.MatchString) {
			fmt.Fprintf(&source, "  printf(\"%s: %%s\\n\", typeid(%[1]s).name());\n", name)
		}
		source.WriteString("}\n")
		checkSameOutput(t, source.String(), boehmHeaders, "c++ -xc++ "+switches)
	})
}

// macros returns the bodies of the collector's macros, by name.
func macros(t *testing.T, source, headers, commandLine string) map[string]string {
	t.Helper()
	bodies := map[string]string{}
	definition := regexp.MustCompile(`(?m)^#define (GC_\w+|__GC|\w+_POINTER|CHECK_LEAKS)(?:\(.*?\))? (.*)$`)
	for _, match := range definition.FindAllStringSubmatch(compile(t, source, headers, commandLine+" -E -dM"), -1) {
		if !privateMacros.MatchString(match[1]) {
			bodies[match[1]] = match[2]
		}
	}
	return bodies
}

func TestEveryMacroOfBoehmIsDefined(t *testing.T) {
	forEachConfiguration(t, func(t *testing.T, boehmHeaders, switches string) {
		const source = "#include \"family.h\"\n#include <gc/gc_cpp.h>\n#include <gc/gc_allocator.h>\n#include <gc/leak_detector.h>\n"
		commandLine := "c++ -xc++ -iquote testdata " + switches
		ours := macros(t, source, ourHeaders, commandLine)
		for name := range macros(t, source, boehmHeaders, commandLine) {
			if _, ok := ours[name]; !ok {
				t.Errorf("%s is not defined", name)
			}
		}
	})
}

func TestEveryMacroValueIsCompared(t *testing.T) {
	forEachConfiguration(t, func(t *testing.T, boehmHeaders, switches string) {
		printed := regexp.MustCompile(`\w+`).FindAllString(readSource(t, "values.c"), -1)
		for name, body := range macros(t, readSource(t, "family.h"), boehmHeaders, "cc -xc "+switches) {
			isSwitch := body == "" || strings.Contains(switches, "-D"+name)
			if !isSwitch && !valuelessMacros.MatchString(name) && !slices.Contains(printed, name) {
				t.Errorf("values.c does not print %s", name)
			}
		}
	})
}
