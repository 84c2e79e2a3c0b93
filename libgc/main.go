// Command libgc is built as a library: it is Boehm's C interface over the collector, a file to each
// topic. The functions that are not here are in shim/. docs/architecture.md says why, and how Go
// code runs here without Go's runtime.
package main

// The shim is linked in by libgc.mk, and go build must not miss it.

// #cgo LDFLAGS: -Wl,--unresolved-symbols=ignore-all
// #include "shim/shim.h"
//
// /* The stub of each export calls these two of Go's runtime. */
// static inline size_t _cgo_wait_runtime_init_done(void) { return 0; }
// static inline void _cgo_release_context(size_t context) { (void)context; }
import "C"

import (
	"unsafe"

	"tansu/internal/collector"
	"tansu/internal/sys"
)

// gc is the process's collector. The shim knows it as tansu_view.
var gc collector.Collector

// Exported functions take and return these, since cgo would have the runtime check a pointer, or even a uintptr.
type (
	pointer  uint64
	function uint64
	size     uint64
	word     uint64
)

func (p pointer) addr() sys.Addr    { return sys.Addr(p) }
func (f function) cFunc() sys.CFunc { return sys.CFunc(f) }
func (n size) bytes() sys.Size      { return sys.Size(n) }

func between(start, end pointer) sys.Range { return sys.Range{Start: start.addr(), End: end.addr()} }

// store writes a result, unless the client passed NULL for it.
func (p pointer) store(value uintptr) {
	if p != 0 {
		p.addr().Store(sys.Addr(value))
	}
}

// shim names one of the shim's functions.
func shim(f unsafe.Pointer) sys.CFunc { return sys.CFunc(f) }

// as views a C variable as the Go type that has its layout.
func as[T, V any](variable *V) *T { return (*T)(unsafe.Pointer(variable)) }

func cBool(b bool) C.int {
	if b {
		return 1
	}
	return 0
}

func local() *C.struct_tansu_local { return sys.At[C.struct_tansu_local](sys.StandIn()) }

// The build redirects the runtime's panics and allocations here.
//
//export tansu_broken_invariant
//go:noinline
func tansu_broken_invariant() {
	sys.Fatal("an internal check failed: an index or a divisor is out of range. Has the program written over the collector's memory?")
}

func main() {}
