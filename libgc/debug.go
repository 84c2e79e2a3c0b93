package main

// #include "shim/shim.h"
// #include "shim/variables.h"
import "C"

import (
	"tansu/internal/diagnose"
	"tansu/internal/heap"
	"tansu/internal/sys"
)

// delayFrees keeps freed debugging objects until a collection, which checks that they were left alone, even when finding leaks.
var delayFrees bool

//export tansu_annotate
func tansu_annotate(base pointer, n size, file pointer, line C.int) pointer {
	object := diagnose.Annotated(gc.Heap.SlotAt(base.addr()))
	if object.Start == 0 || object.Size < n.bytes()+diagnose.HeaderSize+sys.WordSize {
		return base // null, or the out-of-memory hook's
	}
	// A collection must not see half an annotation.
	gc.Lock()
	gc.Inspector.AnyAnnotated = true
	gc.Tracer.AddDisplacement(diagnose.HeaderSize)
	object.Annotate(n.bytes(), file.addr(), int(line))
	gc.Unlock()
	return pointer(object.Body())
}

// annotatedAt returns the debugging object whose body starts at p.
func annotatedAt(p pointer) (object diagnose.Annotated, ok bool) {
	object = diagnose.Annotated(gc.Heap.ObjectAt(p.addr()))
	return object, object.Start != 0 && object.Body() == p.addr() && object.Valid()
}

//export tansu_annotation
func tansu_annotation(p, bodySize, kind pointer) bool {
	object, ok := annotatedAt(p)
	if ok {
		bodySize.store(uintptr(object.BodySize()))
		*sys.At[C.int](kind.addr()) = C.int(object.Kind)
	} else {
		new(sys.Line).Message("GC_debug_realloc(").Addr(p.addr()).Text("): the object has no debugging header").Print(gc.Inspector.Output)
	}
	return ok
}

//export GC_debug_free
func GC_debug_free(p pointer) {
	if p == 0 {
		return
	}
	lockStarted()
	var line sys.Line
	switch object, ok := annotatedAt(p); {
	case !gc.Heap.Has(p.addr()):
		wrongObject(&line, "GC_debug_free", p).Fatal()
	case object.Start == p.addr():
		line.Message("GC_debug_free(").Addr(p.addr()).Text("): the object has no debugging header").Print(gc.Inspector.Output)
		tansu_free(p)
	case !ok || object.Freed():
		line.Message("GC_debug_free(").Addr(p.addr()).Text("): the object was freed before, or does not start there").Print(gc.Inspector.Output)
	default:
		freeAnnotated(object)
	}
	gc.Unlock()
}

func freeAnnotated(object diagnose.Annotated) {
	gc.Inspector.CheckGuards(&gc.Heap, object, "GC_debug_free")
	if gc.Heap.Kind(object.Kind).Immortal || C.GC_find_leak != 0 && !delayFrees {
		object.Erase()
		tansu_free(pointer(object.Start))
		return
	}
	object.Retire()
	gc.NoteFreed(heap.Object(object))
	gc.Stats.Freed.Add(uintptr(object.Size))
}

//export GC_get_debug_header_size
func GC_get_debug_header_size() size { return size(diagnose.HeaderSize) }

//export GC_debug_change_stubborn
func GC_debug_change_stubborn(p pointer) {
	if tansu_base(p) == 0 {
		wrongObject(new(sys.Line), "GC_debug_change_stubborn or GC_debug_end_stubborn_change", p).Fatal()
	}
}

//export tansu_is_same_object
func tansu_is_same_object(p, other pointer) bool { return tansu_base(p) == tansu_base(other) }

//export tansu_is_valid_displacement
func tansu_is_valid_displacement(p pointer) bool {
	if !gc.Heap.Has(p.addr()) {
		return true
	}
	object := tansu_base(p).addr()
	return object != 0 && (C.GC_all_interior_pointers != 0 || gc.Tracer.IsValidPointer(p.addr(), object))
}

// Any thread's stack or thread-local variable could be anywhere outside the heap, so only the heap is checked.
//
//export tansu_is_visible
func tansu_is_visible(place pointer) bool {
	if sys.Size(place)%sys.WordSize != 0 {
		return false
	}
	return !gc.Heap.Has(place.addr()) || gc.Heap.SlotAt(place.addr()) != heap.Object{}
}

//export tansu_fail_same_object
func tansu_fail_same_object(p, other pointer) {
	new(sys.Line).Message("GC_same_obj: ").Addr(p.addr()).Text(" and ").Addr(other.addr()).Text(" are not in the same object").Fatal()
}

//export tansu_fail_displacement
func tansu_fail_displacement(p pointer) {
	sys.FatalAt("GC_is_valid_displacement: this pointer would keep no object alive: ", p.addr())
}

//export tansu_fail_visible
func tansu_fail_visible(place pointer) {
	sys.FatalAt("GC_is_visible: the collector would not see a pointer stored at ", place.addr())
}
