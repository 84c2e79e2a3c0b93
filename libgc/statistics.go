package main

// #include "shim/variables.h"
import "C"

import (
	"tansu/internal/collector"
	"tansu/internal/heap"
	"tansu/internal/sys"
)

// Only the getters whose names say so take the lock, since clients call the others from callbacks.

//export GC_get_gc_no
func GC_get_gc_no() word { return word(C.GC_gc_no) }

//export GC_get_heap_size
func GC_get_heap_size() size { return size(gc.Heap.Available()) }

//export GC_get_free_bytes
func GC_get_free_bytes() size { return size(gc.Heap.Available().Less(gc.Heap.Occupied())) }

//export GC_get_unmapped_bytes
func GC_get_unmapped_bytes() size { return size(gc.Heap.Released()) }

//export GC_get_memory_use
func GC_get_memory_use() size { return size(gc.Heap.Occupied()) }

//export GC_get_bytes_since_gc
func GC_get_bytes_since_gc() size { return size(gc.Stats.Allocated.Load()) }

//export GC_get_total_bytes
func GC_get_total_bytes() size { return size(gc.Stats.Total()) }

// Other threads' latest frees are counted later, in batches.
//
//export GC_get_expl_freed_bytes_since_gc
func GC_get_expl_freed_bytes_since_gc() size {
	freed := size(gc.Stats.Freed.Load())
	if self := currentThread(); self != nil {
		self.Cache.EachBin(func(_ heap.Kind, _ heap.Class, bin *heap.Bin) { freed += size(bin.Freed) })
	}
	return freed
}

//export GC_get_obtained_from_os_bytes
func GC_get_obtained_from_os_bytes() size {
	total := sys.ArenaRange().Size()
	for _, region := range gc.Heap.Regions() {
		total += region.Size
	}
	return size(total)
}

//export GC_incr_bytes_allocd
func GC_incr_bytes_allocd(n size) { gc.Stats.Allocated.Add(uintptr(n)) }

//export GC_incr_bytes_freed
func GC_incr_bytes_freed(n size) { gc.Stats.Freed.Add(uintptr(n)) }

//export GC_get_heap_usage_safe
func GC_get_heap_usage_safe(heapSize, free, unmapped, sinceCollection, total pointer) {
	gc.Lock()
	recent := GC_get_bytes_since_gc()
	heapSize.store(uintptr(GC_get_heap_size()))
	free.store(uintptr(GC_get_free_bytes()))
	unmapped.store(uintptr(GC_get_unmapped_bytes()))
	sinceCollection.store(uintptr(recent))
	total.store(uintptr(gc.Stats.AllocatedBefore) + uintptr(recent))
	gc.Unlock()
}

//export GC_get_prof_stats
func GC_get_prof_stats(stats pointer, room size) size {
	gc.Lock()
	filled := GC_get_prof_stats_unsafe(stats, room)
	gc.Unlock()
	return filled
}

//export GC_get_prof_stats_unsafe
func GC_get_prof_stats_unsafe(stats pointer, room size) size {
	// In the order of struct GC_prof_stats_s.
	fields := [...]size{
		GC_get_heap_size() + GC_get_unmapped_bytes(),
		GC_get_free_bytes() + GC_get_unmapped_bytes(),
		GC_get_unmapped_bytes(),
		GC_get_bytes_since_gc(),
		size(gc.Stats.AllocatedBefore),
		size(C.GC_non_gc_bytes),
		size(C.GC_gc_no),
		size(C.GC_parallel),
		size(gc.Stats.Reclaimed),
		size(gc.Stats.ReclaimedBefore),
		GC_get_expl_freed_bytes_since_gc(),
		GC_get_obtained_from_os_bytes(),
	}
	filled := min(room.bytes(), sys.Size(len(fields))*sys.WordSize)
	stats.addr().Span(room.bytes()).Fill(0xff)
	copy(stats.addr().Span(filled).Bytes(), sys.AddrOf(&fields).Span(filled).Bytes())
	return size(filled)
}

//export tansu_get_memory
func tansu_get_memory(result pointer) {
	lockStarted()
	*sys.At[collector.Memory](result.addr()) = gc.Memory()
	gc.Unlock()
}

var measuring struct {
	on     bool
	before sys.Nanos
}

//export GC_start_performance_measurement
func GC_start_performance_measurement() {
	if !measuring.on {
		measuring.on, measuring.before = true, gc.Stats.Collecting
	}
}

//export GC_get_full_gc_total_time
func GC_get_full_gc_total_time() word {
	if !measuring.on {
		return 0
	}
	return word((gc.Stats.Collecting - measuring.before) / sys.Millisecond)
}
