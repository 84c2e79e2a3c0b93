package dialect

import (
	"regexp"
	"strings"
)

// worksWithoutRuntime is the whole list of what the library may use from package runtime.
var worksWithoutRuntime = regexp.MustCompile(`^runtime\.(` + strings.Join([]string{
	// Plain operations on memory.
	`memmove`, `memclrNoHeapPointers`, `memequal`, `cmpstring`, `zerobase`, `zeroVal`,

	// Read-only tables, which the dictionaries of generic code point into.
	`gcdata`,

	// The stand-in g has no stack limit, so this is never called.
	`morestack(_noctxt)?`,

	// The write barrier is off for ever, so these are never called, or only copy and clear.
	`writeBarrier`, `gcWriteBarrier[1-8]`, `atomicwb`, `wbMove`, `wbZero`,
	`memclrHasPointers`, `typedmemmove`, `typedslicecopy`,

	// Reached only when an invariant is broken, and the process must end anyway.
	`gopanic`, `panicBounds`, `panic(divide|overflow|shift|rangestate|wrap)`, `panicunsafe(slice|string)(len|nilptr)`,
}, "|") + `)(\.abi0)?$`).MatchString

// neverRuns matches what only the runtime's start-up or cgo would call.
var neverRuns = regexp.MustCompile(`^main\.(main$|_cgo|_Cfunc_|_Cgo)|\.init(\.\d+)?$`).MatchString

func isRuntime(name string) bool { return strings.HasPrefix(name, "runtime.") }

func isOurs(name string) bool {
	return strings.HasPrefix(name, "main.") || strings.HasPrefix(name, "tansu/") || strings.HasPrefix(name, "_cgoexp_")
}

// isEntryPoint reports whether C may call the function.
func isEntryPoint(name string) bool {
	return strings.HasPrefix(name, "_cgoexp_") || strings.HasPrefix(name, "main.") && !neverRuns(name)
}

// isOurInitTask relies on the linker, which keeps a package's task only if it has code to run.
func isOurInitTask(name string) bool { return isOurs(name) && strings.HasSuffix(name, "..inittask") }
