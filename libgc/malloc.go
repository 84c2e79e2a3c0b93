package main

// #include "shim/shim.h"
// #include "shim/variables.h"
import "C"

import (
	"tansu/internal/heap"
	"tansu/internal/profile"
	"tansu/internal/snapshot/format"
	"tansu/internal/sys"
)

// libtansu-malloc.so is this library again, with malloc/ in front and every other name hidden. So it has
// a collector to itself, which a client of libgc can neither see nor change.

func servesMalloc() bool { return bool(C.tansu_serves_malloc) }

// setUpForMalloc takes the place of the client's settings.
func setUpForMalloc() {
	sys.UseSecondZones()
	sys.GuardStderr()
	gc.ServeMalloc(variable(format.MallocVariable+"\x00").choice("it is not report", "report") != 0, as[bool](&C.tansu_pointers_left), sayWhyNotReclaiming)
	C.tansu_log_collections = C.bool(variable("TANSU_MALLOC_STATS\x00").isOn())
	tracking.kernelOff = true
	if gc.Serves != format.MallocReport {
		C.tansu_quick_limit = C.size_t(heap.MaxSmall)
	}
}

func sayWhyNotReclaiming(reason string) {
	new(sys.Line).Message("leaks are no longer looked for: ").Text(reason).Warn()
}

//export tansu_allocate_block
func tansu_allocate_block(n, alignment size) pointer {
	if start(false); gc.Serves == format.MallocReport {
		n = min(n, size(heap.MaxSize)+1) + size(profile.NoteSize-gc.Heap.Padding)
	}
	block := tansu_allocate(n, alignment, C.int(heap.Normal), false, false)
	if block.addr() != 0 && alignment > size(heap.UnitSize) {
		// The gap after the block takes up the heap too, and must bring the next collection nearer.
		gc.Stats.Allocated.Add(uintptr(alignment.bytes().Less(n.bytes())))
	}
	return block
}

//export tansu_free_block
func tansu_free_block(block pointer, looksFreed bool) {
	// glibc frees a little on threads that are past telling of their exit, so only a steady freer gets a cache.
	const steady = 64
	if self := local(); self.thread == nil && !self.exited {
		if self.frees++; self.frees > steady {
			caller()
		}
	}
	// glibc would unmap a block of this size, so programs free one with its guard pages or its code still protected.
	const mappedFrom = 128 * sys.KiB
	if object := gc.Heap.ObjectAt(block.addr()); object.Size >= mappedFrom {
		object.Range().MakeOrdinary()
	}
	if looksFreed && gc.IsFreed(currentThread(), block.addr()) || !gc.Free(currentThread(), block.addr()) {
		wrongObject(new(sys.Line), "free", block).Fatal()
	}
}

//export tansu_renote_site
func tansu_renote_site(block pointer, n size) pointer {
	if gc.Heap.Has(block.addr()) {
		gc.NoteResized(block.addr(), n.bytes())
	}
	return block
}

//export tansu_trim
func tansu_trim() bool {
	lockStarted()
	released := gc.Trim(currentThread())
	gc.Unlock()
	return released
}
