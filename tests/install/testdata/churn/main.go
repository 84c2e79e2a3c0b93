// This program holds two Go worlds: its own runtime, which keeps collecting and
// preempting, and the runtime-free code in libgc.a.
package main

// #cgo CFLAGS: -I${SRCDIR}/../../../../build/include/tansu
// #cgo LDFLAGS: ${SRCDIR}/../../../../build/lib/tansu/libgc.a
// #include "churn.h"
import "C"

import (
	"runtime"
	"sync"
)

var goGarbage []byte

func main() {
	go func() {
		for {
			goGarbage = make([]byte, 1<<16)
			runtime.GC()
		}
	}()

	C.churn()

	// These run on threads of Go's, which the collector has to adopt, and which
	// go back to running Go code while the others still collect.
	var callers sync.WaitGroup
	for range 3 {
		callers.Go(func() { C.churn() })
	}
	callers.Wait()
	C.report_success()
}
