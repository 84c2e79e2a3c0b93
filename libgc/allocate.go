package main

// #include "shim/shim.h"
// #include "shim/variables.h"
import "C"

import (
	"strings"

	"tansu/internal/heap"
	"tansu/internal/sys"
)

func checkedKind(kind C.int) heap.Kind {
	if kind < 0 || kind >= C.int(gc.Heap.KindCount()) {
		new(sys.Line).Message("there is no object kind ").Int(int(kind)).Fatal()
	}
	return heap.Kind(kind)
}

// padded adds the byte that a pointer just past the end needs, unless the object needs no pointer to live.
func padded(n size, kind heap.Kind) sys.Size {
	if n.bytes() > heap.MaxSize || gc.Heap.Kind(kind).Immortal {
		return n.bytes()
	}
	return n.bytes() + gc.Heap.Padding
}

//export tansu_allocate
func tansu_allocate(n, alignment size, kind C.int, unpadded, ignoreOffPage bool) pointer {
	self := caller()
	if self.Thread == nil {
		return 0
	}
	request := heap.Request{Size: n.bytes(), Alignment: alignment.bytes(), Kind: checkedKind(kind), IgnoreOffPage: ignoreOffPage}
	if !unpadded {
		request.Size = padded(n, request.Kind)
	}
	object := gc.Allocate(self, &request)
	local().sampled = self.Thread.SampleWeight != 0
	return pointer(object)
}

//export tansu_allocate_list
func tansu_allocate_list(n size, kind C.int, list pointer) {
	if self := caller(); self.Thread != nil {
		gc.AllocateList(self, n.bytes(), checkedKind(kind), list.addr())
		local().sampled = self.Thread.SampleWeight != 0
	} else {
		list.store(0)
	}
}

//export tansu_free
func tansu_free(object pointer) {
	if gc.Free(currentThread(), object.addr()) {
		return
	}
	line := wrongObject(new(sys.Line), "GC_free", object)
	if gc.Heap.Verify {
		line.Fatal()
	}
	line.Text("; the call is ignored").Print(sys.Stderr)
}

// wrongObject says why a pointer is not one that the call takes.
func wrongObject(line *sys.Line, call string, p pointer) *sys.Line {
	if servesMalloc() {
		call = strings.TrimPrefix(call, "GC_")
	}
	line.Message(call).Text("(").Addr(p.addr()).Text("): ")
	switch slot := gc.Heap.SlotAt(p.addr()); {
	case !gc.Heap.Has(p.addr()):
		return line.Text("the address is not in the collected heap")
	case slot.Start != 0 && slot.Start != p.addr():
		return line.Text("the address is inside the object at ").Addr(slot.Start)
	}
	return line.Text("the object is already free")
}

//export tansu_size_to_resize
func tansu_size_to_resize(p, kind pointer) size {
	object := gc.Heap.ObjectAt(p.addr())
	if object.Start != p.addr() {
		wrongObject(new(sys.Line), "GC_realloc", p).Fatal()
	}
	if object.Kind.HasTrailer() {
		new(sys.Line).Message("GC_realloc(").Addr(p.addr()).Text("): an explicitly typed object cannot be resized, nor can a movable one or an instance").Fatal()
	}
	*sys.At[C.int](kind.addr()) = C.int(object.Kind)
	return size(object.Size)
}

//export tansu_resize
func tansu_resize(p pointer, n size) bool {
	return gc.Resize(p.addr(), padded(n, gc.Heap.SlotAt(p.addr()).Kind))
}

//export tansu_base
func tansu_base(p pointer) pointer { return pointer(gc.Heap.SlotAt(p.addr()).Start) }

//export GC_get_kind_and_size
func GC_get_kind_and_size(p, result pointer) C.int {
	object := gc.Heap.SlotAt(p.addr())
	result.store(uintptr(object.Size))
	if object.Start == 0 {
		return -1
	}
	return C.int(object.Kind)
}

//export GC_get_size_map_at
func GC_get_size_map_at(n C.int) size {
	const lastEntry = 2048
	if n < 0 || n > lastEntry {
		return ^size(0)
	}
	return size(gc.Heap.SlotSize(gc.Heap.ClassFor(sys.Size(n) + gc.Heap.Padding)))
}

//export GC_expand_hp
func GC_expand_hp(n size) C.int {
	lockStarted()
	grown := gc.Expand(n.bytes())
	gc.Unlock()
	return cBool(grown)
}

//export tansu_collect
func tansu_collect(stop function, release bool) C.int {
	self := caller()
	if self.Thread == nil {
		return 0
	}
	gc.Lock()
	collected := gc.Collect(self, stopFunction(stop))
	if release {
		gc.ReleaseAll()
	}
	gc.Unlock()
	return cBool(collected)
}

// stopFunction returns null for the default, which would never stop a collection.
func stopFunction(stop function) sys.CFunc {
	if stop.cFunc() == shim(C.tansu_never_stop) {
		return 0
	}
	return stop.cFunc()
}

//export GC_is_disabled
func GC_is_disabled() C.int { return cBool(C.GC_dont_gc != 0) }
