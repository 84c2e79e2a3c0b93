package launch

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tansu/internal/snapshot/format"
)

const (
	libraryName = "libgc.so.1"
	// aliasName is a link to the library, under a name that no other libgc has.
	aliasName  = "libtansu.so"
	mallocName = "libtansu-malloc.so"
)

// loaderSyntax matches what the dynamic loader takes for a separator or a
// variable in LD_LIBRARY_PATH. It has no way to quote them.
var loaderSyntax = regexp.MustCompile(`[:;]|\$\{?(ORIGIN|LIB|PLATFORM)\b`)

// findLibrary returns a library that was built or installed with this executable.
func findLibrary(name string) (string, error) {
	executable, err := os.Executable()
	if err != nil {
		return "", failure(statusOwnFailure, "cannot tell where Tansu is installed: %v", err)
	}
	prefix := filepath.Dir(filepath.Dir(executable))
	library := filepath.Join(prefix, "lib", "tansu", name)
	file, err := os.Open(library)
	if err != nil {
		return "", failure(statusOwnFailure, "cannot use Tansu's library: %v (install with \"make install\", which keeps bin/ and lib/ together)", err)
	}
	file.Close()
	if syntax := loaderSyntax.FindString(library); syntax != "" {
		return "", failure(statusOwnFailure, "the dynamic loader cannot take a path with %q in it: move Tansu out of %s", syntax, prefix)
	}
	return library, nil
}

// environment is a list of NAME=VALUE entries.
type environment []string

func (e *environment) unset(name string) {
	*e = slices.DeleteFunc(*e, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
}

func (e *environment) set(name, value string) {
	e.unset(name)
	*e = append(*e, name+"="+value)
}

// prepend puts an item before those that a colon-separated variable was inherited with.
func (e *environment) prepend(name, item string) {
	if inherited := os.Getenv(name); inherited != "" {
		item += ":" + inherited
	}
	e.set(name, item)
}

// environmentFor preloads the library. The loader then takes it for libgc.so.1
// by its soname, and never searches the program's RPATH for another.
func environmentFor(program program, library string, options Options) environment {
	variables := environment(os.Environ())
	malloc := filepath.Join(filepath.Dir(library), mallocName)
	if strings.Contains(library, " ") {
		// A space separates the entries of LD_PRELOAD, but not those of the search path.
		variables.prepend("LD_LIBRARY_PATH", filepath.Dir(library))
		library, malloc = aliasName, mallocName
	}
	preloads := os.Getenv("LD_PRELOAD")
	if options.Malloc != KeepMalloc {
		preloads = addMalloc(preloads, malloc)
		variables.unset(format.MallocVariable)
	}
	if options.Malloc == ReportMalloc {
		variables.set(format.MallocVariable, string(ReportMalloc))
	}
	variables.set("LD_PRELOAD", addPreload(preloads, library))
	if program.usesAddressSanitizer {
		// Its runtime otherwise refuses to start behind a preloaded library.
		variables.prepend("ASAN_OPTIONS", "verify_asan_link_order=0")
	}
	if options.Verify {
		variables.set("TANSU_VERIFY", "1")
	}
	if options.Stress {
		variables.set("TANSU_STRESS", "1")
	}
	return variables
}

func splitPreloads(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ':' || r == ' ' })
}

// addMalloc puts the library first, and drops that of any other installation.
func addMalloc(list, library string) string {
	others := slices.DeleteFunc(splitPreloads(list), func(entry string) bool { return filepath.Base(entry) == mallocName })
	return strings.Join(slices.Insert(others, 0, library), ":")
}

// addPreload adds the library as late as it can go, since some libraries must
// be first, but before any other libgc.
func addPreload(list, library string) string {
	entries := slices.DeleteFunc(splitPreloads(list), func(entry string) bool { return entry == library })
	place := slices.IndexFunc(entries, func(entry string) bool {
		return entry == aliasName || strings.HasPrefix(filepath.Base(entry), "libgc.so")
	})
	if place < 0 {
		place = len(entries)
	}
	return strings.Join(slices.Insert(entries, place, library), ":")
}
