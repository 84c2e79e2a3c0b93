package main

// #include "shim/shim.h"
// #include "shim/variables.h"
import "C"

import (
	"cmp"

	"tansu/internal/sys"
)

// setHook takes the lock, so that a hook never changes in the middle of a collection.
func setHook(hook *sys.CFunc, value function) {
	gc.Lock()
	*hook = value.cFunc()
	gc.Unlock()
}

//export GC_get_oom_fn
func GC_get_oom_fn() function { return function(C.GC_oom_fn) }

//export GC_set_oom_fn
func GC_set_oom_fn(value function) { setHook(as[sys.CFunc](&C.GC_oom_fn), value) }

//export GC_get_abort_func
func GC_get_abort_func() function { return function(C.GC_on_abort) }

//export GC_set_abort_func
func GC_set_abort_func(value function) { setHook(as[sys.CFunc](&C.GC_on_abort), value) }

//export GC_get_finalizer_notifier
func GC_get_finalizer_notifier() function { return function(C.GC_finalizer_notifier) }

//export GC_set_finalizer_notifier
func GC_set_finalizer_notifier(value function) {
	setHook(as[sys.CFunc](&C.GC_finalizer_notifier), value)
}

//export GC_get_on_heap_resize
func GC_get_on_heap_resize() function { return function(C.GC_on_heap_resize) }

//export GC_set_on_heap_resize
func GC_set_on_heap_resize(value function) { setHook(as[sys.CFunc](&C.GC_on_heap_resize), value) }

//export GC_get_push_other_roots
func GC_get_push_other_roots() function { return function(C.GC_push_other_roots) }

//export GC_set_push_other_roots
func GC_set_push_other_roots(value function) { setHook(as[sys.CFunc](&C.GC_push_other_roots), value) }

//export GC_get_start_callback
func GC_get_start_callback() function { return function(gc.Hooks.Starting) }

//export GC_set_start_callback
func GC_set_start_callback(value function) { setHook(&gc.Hooks.Starting, value) }

//export GC_get_on_collection_event
func GC_get_on_collection_event() function { return function(gc.Hooks.Event) }

//export GC_set_on_collection_event
func GC_set_on_collection_event(value function) { setHook(&gc.Hooks.Event, value) }

//export GC_get_on_thread_event
func GC_get_on_thread_event() function { return function(gc.Hooks.ThreadEvent) }

//export GC_set_on_thread_event
func GC_set_on_thread_event(value function) { setHook(&gc.Hooks.ThreadEvent, value) }

//export GC_get_await_finalize_proc
func GC_get_await_finalize_proc() function { return function(gc.Hooks.AwaitingFinalizer) }

//export GC_set_await_finalize_proc
func GC_set_await_finalize_proc(value function) { setHook(&gc.Hooks.AwaitingFinalizer, value) }

//export GC_get_toggleref_func
func GC_get_toggleref_func() function { return function(gc.Toggles.Decide) }

//export GC_set_toggleref_func
func GC_set_toggleref_func(value function) { setHook(&gc.Toggles.Decide, value) }

//export GC_get_sp_corrector
func GC_get_sp_corrector() function { return function(gc.Roots.Corrector) }

//export GC_set_sp_corrector
func GC_set_sp_corrector(value function) { setHook(&gc.Roots.Corrector, value) }

//export GC_get_warn_proc
func GC_get_warn_proc() function { return function(cmp.Or(gc.Hooks.Warn, shim(C.tansu_default_warn))) }

//export GC_set_warn_proc
func GC_set_warn_proc(value function) { setHook(&gc.Hooks.Warn, value) }

//export GC_get_stop_func
func GC_get_stop_func() function {
	return function(cmp.Or(gc.Hooks.ShouldStop, shim(C.tansu_never_stop)))
}

//export GC_set_stop_func
func GC_set_stop_func(value function) { setHook(&gc.Hooks.ShouldStop, function(stopFunction(value))) }
