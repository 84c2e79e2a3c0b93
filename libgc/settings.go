package main

// #include "shim/shim.h"
// #include "shim/variables.h"
import "C"

import (
	"cmp"
	"syscall"

	"tansu/internal/sys"
)

// kept has the settings that matter only at the start, or that have no meaning in this design.
var kept = struct {
	executable, manualFork       bool
	suspendSignal, restartSignal sys.Signal

	rate, maxPriorAttempts, forceUnmap C.int
	bytesPerFinalizer                  word
	timeLimitNanos                     C.ulong
}{rate: 10, maxPriorAttempts: 1, bytesPerFinalizer: 10000}

//export GC_get_dont_expand
func GC_get_dont_expand() C.int { return C.GC_dont_expand }

//export GC_set_dont_expand
func GC_set_dont_expand(value C.int) { C.GC_dont_expand = value }

//export GC_get_dont_precollect
func GC_get_dont_precollect() C.int { return C.GC_dont_precollect }

//export GC_set_dont_precollect
func GC_set_dont_precollect(value C.int) { C.GC_dont_precollect = value }

//export GC_get_finalize_on_demand
func GC_get_finalize_on_demand() C.int { return C.GC_finalize_on_demand }

//export GC_set_finalize_on_demand
func GC_set_finalize_on_demand(value C.int) { C.GC_finalize_on_demand = value }

//export GC_get_find_leak
func GC_get_find_leak() C.int { return C.GC_find_leak }

//export GC_set_find_leak
func GC_set_find_leak(value C.int) { C.GC_find_leak = value }

//export GC_get_full_freq
func GC_get_full_freq() C.int { return C.GC_full_freq }

//export GC_set_full_freq
func GC_set_full_freq(value C.int) { C.GC_full_freq = value }

//export GC_get_java_finalization
func GC_get_java_finalization() C.int { return C.GC_java_finalization }

//export GC_set_java_finalization
func GC_set_java_finalization(value C.int) { C.GC_java_finalization = value }

//export GC_get_no_dls
func GC_get_no_dls() C.int { return C.GC_no_dls }

//export GC_set_no_dls
func GC_set_no_dls(value C.int) { C.GC_no_dls = value }

//export GC_get_free_space_divisor
func GC_get_free_space_divisor() C.uintptr_t { return C.GC_free_space_divisor }

//export GC_set_free_space_divisor
func GC_set_free_space_divisor(value C.uintptr_t) { C.GC_free_space_divisor = value }

//export GC_get_max_retries
func GC_get_max_retries() C.uintptr_t { return C.GC_max_retries }

//export GC_set_max_retries
func GC_set_max_retries(value C.uintptr_t) { C.GC_max_retries = value }

//export GC_get_non_gc_bytes
func GC_get_non_gc_bytes() C.uintptr_t { return C.GC_non_gc_bytes }

//export GC_set_non_gc_bytes
func GC_set_non_gc_bytes(value C.uintptr_t) { C.GC_non_gc_bytes = value }

//export GC_get_time_limit
func GC_get_time_limit() C.uintptr_t { return C.GC_time_limit }

//export GC_set_time_limit
func GC_set_time_limit(value C.uintptr_t) {
	C.GC_time_limit = value
	applyTimeLimit()
}

//export GC_get_rate
func GC_get_rate() C.int { return kept.rate }

//export GC_set_rate
func GC_set_rate(value C.int) { kept.rate = value }

//export GC_get_max_prior_attempts
func GC_get_max_prior_attempts() C.int { return kept.maxPriorAttempts }

//export GC_set_max_prior_attempts
func GC_set_max_prior_attempts(value C.int) { kept.maxPriorAttempts = value }

//export GC_get_force_unmap_on_gcollect
func GC_get_force_unmap_on_gcollect() C.int { return kept.forceUnmap }

//export GC_set_force_unmap_on_gcollect
func GC_set_force_unmap_on_gcollect(value C.int) { kept.forceUnmap = value }

//export GC_get_allocd_bytes_per_finalizer
func GC_get_allocd_bytes_per_finalizer() word { return kept.bytesPerFinalizer }

//export GC_set_allocd_bytes_per_finalizer
func GC_set_allocd_bytes_per_finalizer(value word) { kept.bytesPerFinalizer = value }

//export GC_get_min_bytes_allocd
func GC_get_min_bytes_allocd() size { return size(max(gc.Options.LeastAllowance, 1)) }

//export GC_set_min_bytes_allocd
func GC_set_min_bytes_allocd(value size) { gc.Options.LeastAllowance = value.bytes() }

//export GC_get_disable_automatic_collection
func GC_get_disable_automatic_collection() C.int { return cBool(gc.Options.OnlyOnRequest) }

//export GC_set_disable_automatic_collection
func GC_set_disable_automatic_collection(value C.int) { gc.Options.OnlyOnRequest = value != 0 }

//export GC_get_all_interior_pointers
func GC_get_all_interior_pointers() C.int { return C.GC_all_interior_pointers }

//export GC_set_all_interior_pointers
func GC_set_all_interior_pointers(value C.int) {
	gc.Lock()
	if C.GC_all_interior_pointers = cBool(value != 0); started.Load() {
		gc.SyncAllInterior()
	}
	gc.Unlock()
}

//export GC_set_max_heap_size
func GC_set_max_heap_size(value size) { gc.Options.MaxHeap = value.bytes() }

//export GC_get_time_limit_tv
func GC_get_time_limit_tv() C.struct_tansu_timeval {
	return C.struct_tansu_timeval{ms: C.GC_time_limit, nanos: kept.timeLimitNanos}
}

//export GC_set_time_limit_tv
func GC_set_time_limit_tv(value C.struct_tansu_timeval) {
	C.GC_time_limit, kept.timeLimitNanos = value.ms, value.nanos
	applyTimeLimit()
}

//export GC_get_parallel
func GC_get_parallel() C.int { return C.GC_parallel }

// These have no effect once the collector has started.

func setEarly[T any](setting *T, value T) {
	if !started.Load() {
		*setting = value
	}
}

//export GC_set_markers_count
func GC_set_markers_count(value C.uint) { setEarly(&gc.Options.Markers, int(min(value, mostMarkers))) }

//export GC_set_handle_fork
func GC_set_handle_fork(value C.int) { setEarly(&kept.manualFork, value <= 0) }

//export GC_get_pages_executable
func GC_get_pages_executable() C.int { return cBool(kept.executable) }

//export GC_set_pages_executable
func GC_set_pages_executable(value C.int) { setEarly(&kept.executable, value != 0) }

//export GC_get_suspend_signal
func GC_get_suspend_signal() C.int {
	return C.int(cmp.Or(kept.suspendSignal, sys.Signal(syscall.SIGPWR)))
}

//export GC_set_suspend_signal
func GC_set_suspend_signal(value C.int) { setEarly(&kept.suspendSignal, sys.Signal(value)) }

//export GC_get_thr_restart_signal
func GC_get_thr_restart_signal() C.int {
	return C.int(cmp.Or(kept.restartSignal, sys.Signal(syscall.SIGXCPU)))
}

//export GC_set_thr_restart_signal
func GC_set_thr_restart_signal(value C.int) { setEarly(&kept.restartSignal, sys.Signal(value)) }
