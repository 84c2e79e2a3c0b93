package main

// #include "shim/shim.h"
// #include "shim/variables.h"
import "C"

import (
	"tansu/internal/finalize"
	"tansu/internal/sys"
	"tansu/internal/weak"
)

// register sets the finalizer of the object that the client knows by p.
func register(p pointer, f function, data, formerFunction, formerData pointer, order finalize.Order) {
	var former finalize.Finalizer
	ok := true
	gc.Lock()
	if object := gc.Heap.ObjectAt(p.addr()).Start; object != 0 && C.GC_find_leak == 0 {
		former, ok = gc.Finalizers.Register(object, finalize.Finalizer{Func: f.cFunc(), Data: data.addr(), Order: order, Offset: uint32(p.addr() - object)})
	}
	if ok {
		formerFunction.store(uintptr(former.Func))
		formerData.store(uintptr(former.Data))
	} else {
		gc.Warn("GC Warning: Out of memory: the finalizer of %p is not registered\n\x00", p.addr())
	}
	gc.Unlock()
}

//export GC_register_finalizer
func GC_register_finalizer(p pointer, f function, data, formerFunction, formerData pointer) {
	register(p, f, data, formerFunction, formerData, finalize.Topological)
}

//export GC_register_finalizer_ignore_self
func GC_register_finalizer_ignore_self(p pointer, f function, data, formerFunction, formerData pointer) {
	register(p, f, data, formerFunction, formerData, finalize.IgnoreSelf)
}

//export GC_register_finalizer_no_order
func GC_register_finalizer_no_order(p pointer, f function, data, formerFunction, formerData pointer) {
	register(p, f, data, formerFunction, formerData, finalize.Unordered)
}

//export GC_register_finalizer_unreachable
func GC_register_finalizer_unreachable(p pointer, f function, data, formerFunction, formerData pointer) {
	register(p, f, data, formerFunction, formerData, finalize.LastResort)
}

// A finalizer is called with the address that it was registered for, so a debugging header needs no other care.

//export GC_debug_register_finalizer
func GC_debug_register_finalizer(p pointer, f function, data, formerFunction, formerData pointer) {
	GC_register_finalizer(p, f, data, formerFunction, formerData)
}

//export GC_debug_register_finalizer_ignore_self
func GC_debug_register_finalizer_ignore_self(p pointer, f function, data, formerFunction, formerData pointer) {
	GC_register_finalizer_ignore_self(p, f, data, formerFunction, formerData)
}

//export GC_debug_register_finalizer_no_order
func GC_debug_register_finalizer_no_order(p pointer, f function, data, formerFunction, formerData pointer) {
	GC_register_finalizer_no_order(p, f, data, formerFunction, formerData)
}

//export GC_debug_register_finalizer_unreachable
func GC_debug_register_finalizer_unreachable(p pointer, f function, data, formerFunction, formerData pointer) {
	GC_register_finalizer_unreachable(p, f, data, formerFunction, formerData)
}

//export tansu_next_finalizer
func tansu_next_finalizer(object, f, data pointer) bool {
	// Once the job is taken, only this thread's stack keeps the object.
	if !gc.Finalizers.Pending.Load() && C.tansu_finalizers_due == 0 || caller().Thread == nil {
		return false
	}
	gc.Lock()
	job, ok := gc.Finalizers.Next()
	object.store(uintptr(job.Object) + uintptr(job.Offset))
	f.store(uintptr(job.Func))
	data.store(uintptr(job.Data))
	if !gc.Finalizers.Pending.Load() {
		C.tansu_finalizers_due = 0
	}
	gc.Unlock()
	return ok
}

//export tansu_queue_all_finalizers
func tansu_queue_all_finalizers() bool {
	gc.Lock()
	queued := gc.Finalizers.QueueAll()
	gc.Unlock()
	return queued
}

//export GC_should_invoke_finalizers
func GC_should_invoke_finalizers() C.int {
	return cBool(gc.Finalizers.Pending.Load() || C.tansu_dying.first != nil)
}

func checkLink(call string, link pointer) {
	if link == 0 || sys.Size(link)%sys.WordSize != 0 {
		new(sys.Line).Message(call).Text(": the link ").Addr(link.addr()).Text(" is null or misaligned").Fatal()
	}
}

func registerLink(links *weak.Links, call string, link, target pointer) C.int {
	checkLink(call, link)
	if C.GC_find_leak != 0 {
		return C.int(weak.Unimplemented)
	}
	gc.Lock()
	status := links.Register(link.addr(), target.addr())
	gc.Unlock()
	return C.int(status)
}

func unregisterLink(links *weak.Links, link pointer) C.int {
	gc.Lock()
	found := links.Unregister(link.addr())
	gc.Unlock()
	return cBool(found)
}

func moveLink(links *weak.Links, call string, from, to pointer) C.int {
	checkLink(call, to)
	gc.Lock()
	status := links.Move(from.addr(), to.addr())
	gc.Unlock()
	return C.int(status)
}

//export GC_general_register_disappearing_link
func GC_general_register_disappearing_link(link, target pointer) C.int {
	return registerLink(&gc.ShortLinks, "GC_general_register_disappearing_link", link, target)
}

//export GC_register_disappearing_link
func GC_register_disappearing_link(link pointer) C.int {
	holder := tansu_base(link)
	if holder == 0 {
		sys.FatalAt("GC_register_disappearing_link: the link is not in a collected object: ", link.addr())
	}
	return registerLink(&gc.ShortLinks, "GC_register_disappearing_link", link, holder)
}

//export GC_register_long_link
func GC_register_long_link(link, target pointer) C.int {
	return registerLink(&gc.LongLinks, "GC_register_long_link", link, target)
}

//export GC_unregister_disappearing_link
func GC_unregister_disappearing_link(link pointer) C.int { return unregisterLink(&gc.ShortLinks, link) }

//export GC_unregister_long_link
func GC_unregister_long_link(link pointer) C.int { return unregisterLink(&gc.LongLinks, link) }

//export GC_move_disappearing_link
func GC_move_disappearing_link(from, to pointer) C.int {
	return moveLink(&gc.ShortLinks, "GC_move_disappearing_link", from, to)
}

//export GC_move_long_link
func GC_move_long_link(from, to pointer) C.int {
	return moveLink(&gc.LongLinks, "GC_move_long_link", from, to)
}

//export GC_toggleref_add
func GC_toggleref_add(object pointer, strong C.int) C.int {
	gc.Lock()
	status := gc.Toggles.Add(object.addr(), strong != 0)
	gc.Unlock()
	return C.int(status)
}
