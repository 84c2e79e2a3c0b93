package main

// #include "shim/shim.h"
// #include "shim/variables.h"
import "C"

import (
	"sync/atomic"
	"syscall"
	"unsafe"

	"tansu/internal/collector"
	"tansu/internal/finalize"
	"tansu/internal/sys"
	"tansu/internal/threads"
)

var (
	// started is set under the lock, once the collector can be used.
	started atomic.Bool
	// shutDown is all that GC_deinit changes: there is nothing to dispose of.
	shutDown bool
)

// start initialises the collector if that has not been done. The caller becomes its first
// registered thread if it is the main thread, or if it asked by GC_init.
func start(byRequest bool) {
	if !started.Load() {
		startOnce(byRequest)
	}
}

func startOnce(byRequest bool) {
	gc.Lock()
	if gc.Number == nil {
		bindShim()
		initialSize := readSettings()
		if !gc.Init(kept.executable) {
			sys.Fatal("cannot start: the system gives no memory for the first chunk")
		}
		if gc.Options.Markers == 0 {
			const mostByDefault = 16
			gc.Options.DefaultMarkers = min(sys.Cores(), mostByDefault)
			gc.Options.Markers = gc.Options.DefaultMarkers
		} else {
			gc.Options.NoThreads = gc.Options.Markers == 1
		}
		gc.Options.BornFiltered = sys.UnderSeccomp()
		gc.Threads.Init(&gc.Heap, stopSignals(), as[sys.Futex](&C.tansu_resumes))
		started.Store(true)
		if self := caller().Thread; self != nil && (byRequest || self.Grows) {
			makePrimordial(self)
		}
		// Boehm collects once here. With no objects yet, counting it is all there is to do.
		if C.GC_dont_precollect == 0 && C.GC_dont_gc == 0 {
			C.GC_gc_no++
		}
		chooseTracker()
		gc.Expand(initialSize.Less(gc.Heap.Size))
		admitObservers()
		if C.GC_find_leak != 0 {
			shim(C.tansu_collect_at_exit).Notify(0)
		}
	}
	gc.Unlock()
}

func makePrimordial(self *threads.Thread) {
	self.Registered, self.Adopted, self.Primordial = true, false, true
	if C.GC_stackbottom == 0 {
		gc.SetStackBottom(self, self.Own.End)
	}
}

func bindShim() {
	sys.Abort = shim(C.tansu_abort)
	gc.Variables = collector.Variables{
		Number:         as[uintptr](&C.GC_gc_no),
		Divisor:        as[uintptr](&C.GC_free_space_divisor),
		NonCollectable: as[uintptr](&C.GC_non_gc_bytes),
		Disabled:       as[int32](&C.GC_dont_gc),
		DontExpand:     as[int32](&C.GC_dont_expand),
		NoData:         as[int32](&C.GC_no_dls),
		FindLeaks:      as[int32](&C.GC_find_leak),
		AllInterior:    as[int32](&C.GC_all_interior_pointers),
		FinalizersDue:  as[int32](&C.tansu_finalizers_due),
		StackBottom:    as[sys.Addr](&C.GC_stackbottom),
		LowestAddress:  as[sys.Addr](&C.GC_least_plausible_heap_addr),
		EndAddress:     as[sys.Addr](&C.GC_greatest_plausible_heap_addr),
		ClientLists:    sys.AddrOf(&C.tansu_free_lists).Span(sys.Size(unsafe.Sizeof(C.tansu_free_lists))),
		PushRoots:      as[sys.CFunc](&C.GC_push_other_roots),
		HeapResized:    as[sys.CFunc](&C.GC_on_heap_resize),
	}
	gc.Weak.Start, gc.Instances.Due = as[sys.Addr](&C.tansu_weak_entries), as[finalize.Due](&C.tansu_dying)
	gc.Hooks.Warn = GC_get_warn_proc().cFunc()
	gc.Hooks.StartHelper = shim(C.tansu_start_helper)
	gc.Errand = as[threads.Errand](&C.tansu_errand)
	gc.Errand.CanResume = shim(C.tansu_can_resume)
	gc.Hooks.Collected = afterCollection
	gc.Tracer.Vectors = shim(C.tansu_has_vectors).Test(0, 0, 0)
	gc.Inspector.Output = sys.Stderr
	shim(C.tansu_set_up_process).Notify(sys.AddrOf(&gc.Roots.Process))
	sys.SingleThreaded = gc.Roots.Process.SingleThreaded
}

func stopSignals() threads.Signals {
	number := kept.suspendSignal
	if number == 0 || number == sys.Signal(syscall.SIGPWR) {
		number = sys.SetIDSignal
	} else {
		C.tansu_signalling = &C.tansu_own_signalling
	}
	return threads.Signals{
		Number:   number,
		Instance: int(cBool(servesMalloc())),
		Handler:  shim(C.tansu_handle_stop_signal),
		Restorer: shim(C.tansu_return_from_signal),
		Shared:   *as[*threads.Signalling](&C.tansu_signalling),
	}
}

// lockStarted takes the lock of a collector that is ready for use.
func lockStarted() {
	start(false)
	gc.Lock()
}

//export GC_init
func GC_init() { start(true) }

//export GC_is_init_called
func GC_is_init_called() C.int { return cBool(gc.Number != nil && !shutDown) }

//export GC_deinit
func GC_deinit() { shutDown = started.Load() }

//export GC_get_version
func GC_get_version() C.uint {
	const major, minor, micro = 8, 2, 12
	return major<<16 | minor<<8 | micro
}

//export tansu_version
func tansu_version() pointer { return pointer(sys.AddrOf(&C.tansu_version_text)) }

//export GC_alloc_lock
func GC_alloc_lock() { gc.Lock() }

//export GC_alloc_unlock
func GC_alloc_unlock() { gc.Unlock() }
