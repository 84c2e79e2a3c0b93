package main

// #include "shim/shim.h"
// #include "shim/variables.h"
import "C"

import (
	"tansu/internal/diagnose"
	"tansu/internal/heap"
	"tansu/internal/mark"
	"tansu/internal/sys"
)

func newKind(descriptor heap.Descriptor, addSize, cleared bool) heap.Kind {
	gc.Lock()
	kind, ok := gc.Heap.NewKind(descriptor, addSize, cleared)
	gc.Unlock()
	if !ok {
		new(sys.Line).Message("too many object kinds: the limit is ").Int(heap.MaxKinds).Fatal()
	}
	return kind
}

//export GC_new_kind
func GC_new_kind(_ pointer, descriptor uintptr, addSize, cleared C.int) C.uint {
	return C.uint(newKind(heap.Descriptor(descriptor), addSize != 0, cleared != 0))
}

//export GC_new_kind_inner
func GC_new_kind_inner(lists pointer, descriptor uintptr, addSize, cleared C.int) C.uint {
	return GC_new_kind(lists, descriptor, addSize, cleared)
}

// The lists stay empty: free slots are kept by the heap.
//
//export GC_new_free_list
func GC_new_free_list() pointer {
	gc.Lock()
	lists := sys.Allocate(C.TANSU_FREE_LISTS * sys.WordSize)
	gc.Unlock()
	if lists == 0 {
		sys.Fatal("GC_new_free_list: out of memory")
	}
	return pointer(lists)
}

//export GC_new_free_list_inner
func GC_new_free_list_inner() pointer { return GC_new_free_list() }

//export GC_new_proc
func GC_new_proc(proc function) C.uint {
	gc.Lock()
	index, ok := gc.Tracer.NewProc(proc.cFunc())
	gc.Unlock()
	if !ok {
		new(sys.Line).Message("too many mark procedures: the limit is ").Int(mark.MaxProcs).Fatal()
	}
	return C.uint(index)
}

//export GC_new_proc_inner
func GC_new_proc_inner(proc function) C.uint { return GC_new_proc(proc) }

//export GC_make_descriptor
func GC_make_descriptor(bitmap pointer, length size) word {
	gc.Lock()
	descriptor := mark.MakeDescriptor(bitmap.addr(), int(length))
	gc.Unlock()
	return word(descriptor)
}

//export GC_register_describe_type_fn
func GC_register_describe_type_fn(kind C.int, describe function) {
	lockStarted()
	gc.Heap.Kind(checkedKind(kind)).Describe = describe.cFunc()
	gc.Unlock()
}

// ignoreGCJTypes scans gcj objects conservatively.
var ignoreGCJTypes bool

//export GC_init_gcj_malloc
func GC_init_gcj_malloc(index C.int, proc function) {
	if index < 0 || index >= mark.MaxProcs {
		new(sys.Line).Message("GC_init_gcj_malloc: there is no mark procedure ").Int(int(index)).Fatal()
	}
	lockStarted()
	if C.GC_gcj_kind == 0 {
		const descriptorInType, withDebugHeader = sys.WordSize, 1
		gc.Tracer.SetProc(int(index), proc.cFunc())
		if ignoreGCJTypes {
			C.GC_gcj_kind = C.int(newKind(0, true, true))
			C.GC_gcj_debug_kind = C.GC_gcj_kind
		} else {
			C.GC_gcj_kind = C.int(newKind(mark.IndirectDescriptor(descriptorInType), false, true))
			C.GC_gcj_debug_kind = C.int(newKind(mark.ProcDescriptor(int(index), withDebugHeader), false, true))
		}
	}
	gc.Unlock()
}

//export GC_register_disclaim_proc
func GC_register_disclaim_proc(kind C.int, disclaim function, scanDead C.int) {
	lockStarted()
	if info := gc.Heap.Kind(checkedKind(kind)); C.GC_find_leak == 0 {
		info.Disclaim, info.ScanDead = disclaim.cFunc(), scanDead != 0
	}
	gc.Unlock()
}

//export GC_init_finalized_malloc
func GC_init_finalized_malloc() {
	lockStarted()
	if C.tansu_finalized_kind == 0 {
		const closureTag = 1
		gc.Tracer.AddDisplacement(sys.WordSize)
		gc.Tracer.AddDisplacement(closureTag)
		gc.Tracer.AddDisplacement(diagnose.HeaderSize + closureTag)
		kind := C.int(newKind(0, true, true))
		GC_register_disclaim_proc(kind, function(shim(C.tansu_finalize_by_closure)), 1)
		C.tansu_finalized_kind = kind
	}
	gc.Unlock()
}
