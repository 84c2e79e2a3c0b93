package launch

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	libraryName = "libgc.so.1"
	// aliasName is a link to the library, under a name that no other libgc has.
	aliasName = "libtansu.so"
)

// loaderSyntax matches what the dynamic loader takes for a separator or a
// variable in LD_LIBRARY_PATH. It has no way to quote them.
var loaderSyntax = regexp.MustCompile(`[:;]|\$\{?(ORIGIN|LIB|PLATFORM)\b`)

// findLibrary returns the library that was built or installed with this executable.
func findLibrary() (string, error) {
	executable, err := os.Executable()
	if err != nil {
		return "", failure(statusOwnFailure, "cannot tell where Tansu is installed: %v", err)
	}
	prefix := filepath.Dir(filepath.Dir(executable))
	library := filepath.Join(prefix, "lib", "tansu", libraryName)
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

func (e *environment) set(name, value string) {
	*e = slices.DeleteFunc(*e, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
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
func environmentFor(program program, library string, options Options) []string {
	variables := environment(os.Environ())
	if strings.Contains(library, " ") {
		// A space separates the entries of LD_PRELOAD, but not those of the search path.
		variables.prepend("LD_LIBRARY_PATH", filepath.Dir(library))
		library = aliasName
	}
	variables.set("LD_PRELOAD", addPreload(os.Getenv("LD_PRELOAD"), library))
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

// addPreload adds the library as late as it can go, since some libraries must
// be first, but before any other libgc.
func addPreload(list, library string) string {
	entries := strings.FieldsFunc(list, func(r rune) bool { return r == ':' || r == ' ' })
	entries = slices.DeleteFunc(entries, func(entry string) bool { return entry == library })
	place := slices.IndexFunc(entries, func(entry string) bool {
		return entry == aliasName || strings.HasPrefix(filepath.Base(entry), "libgc.so")
	})
	if place < 0 {
		place = len(entries)
	}
	return strings.Join(slices.Insert(entries, place, library), ":")
}
