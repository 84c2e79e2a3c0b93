package main

// #include "shim/shim.h"
// #include "shim/variables.h"
import "C"

import (
	"tansu/internal/collector"
	"tansu/internal/diagnose"
	"tansu/internal/heap"
	"tansu/internal/pacer"
	"tansu/internal/roots"
	"tansu/internal/sys"
	"tansu/internal/weak"
)

// logging is what the environment asks for at each collection.
var logging struct{ verbose, dumps, mappings bool }

func output() sys.File  { return sys.File(C.tansu_output_fd) }
func logFile() sys.File { return sys.File(C.tansu_log_fd) }

//export tansu_write
func tansu_write(file C.int, text pointer) { sys.File(file).Write(text.addr().CString()) }

//export GC_set_log_fd
func GC_set_log_fd(file C.int) { C.tansu_log_fd = file }

func afterCollection(report collector.Report) {
	if C.tansu_log_collections {
		logCollection(report)
	}
	if logging.dumps {
		GC_dump_named(0)
	}
	if logging.mappings {
		gc.Roots.EachMapping(func(line []byte) {
			new(sys.Line).Text(sys.Text(line)).Print(sys.File(C.tansu_error_fd))
		})
	}
}

func logCollection(report collector.Report) {
	var line sys.Line
	line.Message("collection ").Int(int(C.GC_gc_no))
	switch report.Kind {
	case pacer.Minor:
		line.Text(" (minor): ").Size(report.Reclaimed / sys.KiB).Text(" KiB freed")
	case pacer.Concurrent:
		line.Text(" (concurrent): ").Size(report.Survivors.Total() / sys.KiB).Text(" KiB alive")
	default:
		line.Text(" (full): ").Size(report.Survivors.Total() / sys.KiB).Text(" KiB alive")
	}
	line.Text(" in a heap of ").Size(gc.Heap.Available() / sys.KiB).Text(" KiB; longest stop ").Int(int(report.Stopped / sys.Microsecond)).
		Text(" us of ").Int(int(report.Total / sys.Microsecond)).Text(" us in all; stops: ").Int(report.Stops).
		Text(", write faults: ").Int(report.Faults).Print(logFile())
	if logging.verbose {
		line.Message("  ").Size(report.Survivors.PointerFree / sys.KiB).Text(" KiB pointer-free, ").
			Size(report.Roots / sys.KiB).Text(" KiB of roots, ").Size(gc.Heap.InBlocks() / sys.KiB).Text(" KiB in blocks, ").
			Int(gc.Threads.Count()).Text(" threads, ").Int(len(gc.Finalizers.Registered())).Text(" finalizers, ").
			Int(len(gc.ShortLinks.Registered()) + len(gc.LongLinks.Registered())).Text(" links").Print(logFile())
	}
}

func printRange(label string, r sys.Range) {
	new(sys.Line).Text(label).Addr(r.Start).Text(" to ").Addr(r.End).Text(", ").Size(r.Size()).Text(" bytes").Print(output())
}

//export GC_dump
func GC_dump() { GC_dump_named(0) }

//export GC_dump_named
func GC_dump_named(name pointer) {
	lockStarted()
	var line sys.Line
	line.Text("*** GC dump ")
	if name != 0 {
		line.Text(name.addr().CString()).Text(" ")
	}
	line.Text("after collection ").Int(int(C.GC_gc_no)).Print(output())
	printRange("heap: ", gc.Heap.Range())
	line.Text("in blocks: ").Size(gc.Heap.InBlocks()).Text(" bytes; threads: ").Int(gc.Threads.Count()).Print(output())
	for r := range gc.Roots.Added {
		printRange("added root: ", r)
	}
	if C.GC_no_dls == 0 {
		gc.Roots.Begin(sys.ThreadID())
		gc.Roots.Segments(func(segment roots.Segment) { printRange("data segment: ", segment.Range) })
	}
	gc.Unlock()
}

//export GC_dump_regions
func GC_dump_regions() {
	lockStarted()
	printRange("heap: ", gc.Heap.Range())
	for block := range gc.Heap.Blocks {
		var line sys.Line
		line.Text("block at ").Addr(block.Start).Text(": ").Size(block.Size()).Text(" bytes, in slots of ").Size(block.SlotSize).Text(", ")
		diagnose.KindName(&line, block.Kind).Print(output())
	}
	gc.Unlock()
}

//export GC_dump_finalization
func GC_dump_finalization() {
	gc.Lock()
	printLinks("short", &gc.ShortLinks)
	printLinks("long", &gc.LongLinks)
	new(sys.Line).Int(len(gc.Finalizers.Registered())).Text(" finalizers").Print(output())
	for _, entry := range gc.Finalizers.Registered() {
		new(sys.Line).Text("finalizable object: ").Addr(entry.Key).Print(output())
	}
	gc.Unlock()
}

func printLinks(sort string, links *weak.Links) {
	new(sys.Line).Int(len(links.Registered())).Text(" ").Text(sort).Text(" links").Print(output())
	for _, entry := range links.Registered() {
		new(sys.Line).Text("link at ").Addr(entry.Key).Text(" to the object ").Addr(entry.Value).Print(output())
	}
}

// The nearest thing to Boehm's list is the calling thread's Bin, and the free slots of the class's blocks.
//
//export GC_print_free_list
func GC_print_free_list(number C.int, granules size) {
	lockStarted()
	if kind := checkedKind(number); granules.bytes() <= heap.MaxSmall/heap.Granule {
		class := gc.Heap.ClassFor(granules.bytes() * heap.Granule)
		printSlot := func(slot sys.Addr) bool {
			new(sys.Line).Text("free object: ").Addr(slot).Print(output())
			return true
		}
		if self := currentThread(); self != nil && self.Cache.Bin(kind, class) != nil {
			self.Cache.Bin(kind, class).Slots(printSlot)
		}
		gc.Heap.EachFreeSlot(kind, class, printSlot)
	}
	gc.Unlock()
}
