package main

// #include "shim/variables.h"
import "C"

import (
	"tansu/internal/diagnose"
	"tansu/internal/heap"
	"tansu/internal/mark"
	"tansu/internal/roots"
	"tansu/internal/sys"
)

//export GC_add_roots
func GC_add_roots(low, high pointer) {
	lockStarted()
	gc.Roots.Add(between(low, high))
	gc.Unlock()
}

//export GC_remove_roots
func GC_remove_roots(low, high pointer) {
	gc.Lock()
	gc.Roots.Remove(between(low, high))
	gc.Unlock()
}

//export GC_clear_roots
func GC_clear_roots() {
	lockStarted()
	gc.Roots.Clear()
	gc.Unlock()
}

//export GC_exclude_static_roots
func GC_exclude_static_roots(low, high pointer) {
	gc.Lock()
	gc.Roots.Exclude(between(low, high))
	gc.Unlock()
}

//export GC_clear_exclusion_table
func GC_clear_exclusion_table() {
	gc.Lock()
	gc.Roots.ClearExclusions()
	gc.Unlock()
}

//export GC_register_has_static_roots_callback
func GC_register_has_static_roots_callback(filter function) { gc.Roots.Filter = filter.cFunc() }

// Boehm's temporary roots are the data segments, which it finds anew for each collection.
//
//export GC_is_tmp_root
func GC_is_tmp_root(p pointer) C.int {
	lockStarted()
	found := false
	gc.Roots.Begin(sys.ThreadID())
	gc.Roots.Segments(func(segment roots.Segment) { found = found || segment.Has(p.addr()) })
	gc.Unlock()
	return cBool(found && C.GC_no_dls == 0)
}

//export GC_register_displacement
func GC_register_displacement(offset size) {
	if offset >= mark.MaxDisplacement {
		new(sys.Line).Message("GC_register_displacement: the offset must be below ").Int(mark.MaxDisplacement).Text(", not ").Size(offset.bytes()).Fatal()
	}
	gc.Lock()
	gc.Tracer.AddDisplacement(offset.bytes())
	gc.Unlock()
}

//export GC_debug_register_displacement
func GC_debug_register_displacement(offset size) {
	GC_register_displacement(offset)
	GC_register_displacement(offset + size(diagnose.HeaderSize))
}

//export GC_push_all
func GC_push_all(low, high pointer) { gc.PushRange(between(low, high), mark.Data) }

//export GC_push_all_eager
func GC_push_all_eager(low, high pointer) { gc.PushRange(between(low, high), mark.Stack) }

// Writes to roots are not tracked, so all of them count as written.
//
//export GC_push_conditional
func GC_push_conditional(low, high pointer, _ C.int) { GC_push_all(low, high) }

//export GC_push_finalizer_structures
func GC_push_finalizer_structures() { gc.PushFinalizers() }

// A mark procedure's stack pointer is its marker.
//
//export GC_mark_and_push
func GC_mark_and_push(p, marker, limit, source pointer) pointer {
	sys.At[mark.Marker](marker.addr()).MarkWord(p.addr(), mark.Data)
	return marker
}

//export GC_is_marked
func GC_is_marked(p pointer) C.int {
	object := gc.Heap.ObjectAt(p.addr())
	return cBool(object.Start != 0 && isMarked(object))
}

func isMarked(object heap.Object) bool {
	return gc.Heap.IsMarked(object.Start) || gc.Heap.Kind(object.Kind).Immortal
}

//export GC_set_mark_bit
func GC_set_mark_bit(p pointer) { gc.SetMark(p.addr(), true) }

//export GC_clear_mark_bit
func GC_clear_mark_bit(p pointer) { gc.SetMark(p.addr(), false) }

//export GC_enumerate_reachable_objects_inner
func GC_enumerate_reachable_objects_inner(visit function, data pointer) {
	gc.Heap.EachObject(heap.AnyKind, func(object heap.Object) {
		if isMarked(object) {
			visit.cFunc().Call(object.Start, sys.Addr(object.Size), data.addr(), 0)
		}
	})
}

//export tansu_register_fiber
func tansu_register_fiber(stack pointer, stackSize size, context pointer, contextSize size) pointer {
	r := stack.addr().Span(stackSize.bytes())
	if stack == 0 || r.Empty() {
		return 0
	}
	if context == 0 {
		contextSize = 0
	}
	gc.Lock()
	fiber := gc.Roots.AddFiber(r, context.addr().Span(contextSize.bytes()))
	gc.Unlock()
	return pointer(sys.AddrOf(fiber))
}

//export tansu_unregister_fiber
func tansu_unregister_fiber(fiber pointer) {
	if fiber != 0 {
		gc.Lock()
		gc.Roots.RemoveFiber(sys.At[roots.Fiber](fiber.addr()))
		gc.Unlock()
	}
}

//export tansu_parking_place
func tansu_parking_place(fiber pointer) pointer {
	if fiber != 0 {
		return pointer(sys.AddrOf(roots.ParkedAt(sys.At[roots.Fiber](fiber.addr()))))
	}
	if self := caller().Thread; self != nil {
		return pointer(sys.AddrOf(&self.ParkedAt))
	}
	return 0
}

//export tansu_notice_context
func tansu_notice_context(stack pointer, stackSize size) {
	gc.Lock()
	gc.Roots.NoticeContext(stack.addr().Span(stackSize.bytes()))
	gc.Unlock()
}

//export tansu_scan_all_memory
func tansu_scan_all_memory(on C.int) {
	gc.Lock()
	gc.Roots.Everything += int(2*cBool(on != 0) - 1)
	gc.Unlock()
}

//export tansu_scan_unaligned
func tansu_scan_unaligned() {
	gc.Lock()
	gc.ScanLaxly()
	gc.Unlock()
}
