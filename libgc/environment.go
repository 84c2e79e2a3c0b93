package main

// #include "shim/shim.h"
// #include "shim/variables.h"
import "C"

import (
	"math"
	"slices"

	"tansu/internal/collector"
	"tansu/internal/settings"
	"tansu/internal/sys"
)

// A variable is the name of an environment variable, with a zero byte after it.
type variable string

func (v variable) lookup() (value string, isSet bool) {
	text := shim(C.tansu_getenv).Call(sys.StringAddr(string(v)), 0, 0, 0)
	return text.CString(), text != 0
}

// isSet is how Boehm reads most of its switches: any value turns them on.
func (v variable) isSet() bool {
	_, isSet := v.lookup()
	return isSet
}

// isOn is for the switches that 0 turns off.
func (v variable) isOn() bool {
	value, isSet := v.lookup()
	return isSet && value != "0" && value != ""
}

func (v variable) complain(value, reason string) {
	new(sys.Line).Message(string(v[:len(v)-1])).Text("=").Text(value[:min(len(value), 200)]).Text(" is ignored: ").Text(reason).Print(sys.Stderr)
}

func (v variable) size(fallback sys.Size) sys.Size {
	if value, isSet := v.lookup(); isSet {
		if n, ok := settings.ParseSize(value); ok {
			return n
		}
		v.complain(value, "it is not a size such as 512m, 2G or 1.5GiB")
	}
	return fallback
}

func (v variable) count(least, fallback int) int {
	if value, isSet := v.lookup(); isSet {
		if n, ok := settings.ParseCount(value); ok && n >= least && n <= math.MaxInt32 {
			return n
		}
		if least == 0 {
			v.complain(value, "it is not a whole number")
		} else {
			v.complain(value, "it is not a whole number above 0")
		}
	}
	return fallback
}

func (v variable) turnsOn(flag *C.int) {
	if v.isSet() {
		*flag = 1
	}
}

// readSettings returns the heap size to start with.
func readSettings() sys.Size {
	gc.Heap.Verify = variable("TANSU_VERIFY\x00").isOn()
	gc.Options.Stress = variable("TANSU_STRESS\x00").isOn()
	if servesMalloc() {
		setUpForMalloc()
		return 0
	}
	return readBoehmsVariables()
}

// readBoehmsVariables applies them over what the client has set.
func readBoehmsVariables() sys.Size {
	variable("GC_ALL_INTERIOR_POINTERS\x00").turnsOn(&C.GC_all_interior_pointers)
	variable("GC_DONT_GC\x00").turnsOn(&C.GC_dont_gc)
	variable("GC_FIND_LEAK\x00").turnsOn(&C.GC_find_leak)
	variable("GC_USE_ENTIRE_HEAP\x00").turnsOn(&C.GC_use_entire_heap)
	gc.Inspector.AbortOnReport = variable("GC_ABORT_ON_LEAK\x00").isSet()
	ignoreGCJTypes = variable("GC_IGNORE_GCJ_INFO\x00").isSet()
	delayFrees = variable("GC_FINDLEAK_DELAY_FREE\x00").isSet()
	C.tansu_loop_on_abort = C.bool(variable("GC_LOOP_ON_ABORT\x00").isSet())
	if unmap := variable("GC_FORCE_UNMAP_ON_GCOLLECT\x00"); unmap.isSet() {
		kept.forceUnmap = cBool(unmap.isOn())
	}

	gc.Options.KeepMemory = variable("GC_UNMAP_THRESHOLD\x00").count(0, 1) == 0

	C.GC_free_space_divisor = C.uintptr_t(variable("GC_FREE_SPACE_DIVISOR\x00").count(1, int(C.GC_free_space_divisor)))
	C.GC_full_freq = C.int(variable("GC_FULL_FREQUENCY\x00").count(0, int(C.GC_full_freq)))
	C.GC_time_limit = C.uintptr_t(variable("GC_PAUSE_TIME_TARGET\x00").count(0, int(C.GC_time_limit)))
	if gc.Options.Markers == 0 {
		gc.Options.Markers = variable("GC_NPROCS\x00").count(1, 0)
	}
	gc.Options.Markers = min(variable("GC_MARKERS\x00").count(1, gc.Options.Markers), mostMarkers)
	readLogSettings()
	readCycleSettings()

	gc.Options.MaxHeap = variable("GC_MAXIMUM_HEAP_SIZE\x00").size(gc.Options.MaxHeap)
	initial := variable("GC_INITIAL_HEAP_SIZE\x00").size(0)
	if gc.Options.MaxHeap != 0 {
		return min(initial, gc.Options.MaxHeap&^(sys.PageSize-1))
	}
	return initial
}

// choice returns which of the words the variable is, counting from 1, or 0.
func (v variable) choice(complaint string, words ...string) int {
	value, isSet := v.lookup()
	found := slices.Index(words, value)
	if isSet && found < 0 {
		v.complain(value, complaint)
	}
	return found + 1
}

func readCycleSettings() {
	gc.Options.Forced = collector.Force(variable("TANSU_CYCLES\x00").choice("it is not full, minor or concurrent", "full", "minor", "concurrent"))
	const off, kernel = 1, 2
	choice := variable("TANSU_TRACKING\x00").choice("it is not off or kernel", "off", "kernel")
	tracking.kernelOff, tracking.kernel.TrustFilter = choice == off, choice == kernel
	tracking.forbidden = variable("GC_DISABLE_INCREMENTAL\x00").isSet()
	tracking.wanted = variable("GC_ENABLE_INCREMENTAL\x00").isSet()
}

func readLogSettings() {
	logging.verbose = variable("GC_PRINT_VERBOSE_STATS\x00").isSet()
	logging.dumps = variable("GC_DUMP_REGULARLY\x00").isSet()
	logging.mappings = variable("GC_PRINT_ADDRESS_MAP\x00").isSet()
	C.tansu_log_collections = C.bool(logging.verbose || variable("GC_PRINT_STATS\x00").isSet())

	const logFile variable = "GC_LOG_FILE\x00"
	path, isSet := logFile.lookup()
	if !isSet {
		return
	}
	file := sys.OpenLog(path)
	if file < 0 {
		logFile.complain(path, "the file cannot be opened for writing")
		return
	}
	C.tansu_log_fd = C.int(file)
	if !variable("GC_ONLY_LOG_TO_FILE\x00").isOn() {
		C.tansu_output_fd, C.tansu_error_fd, gc.Inspector.Output = C.int(file), C.int(file), file
	}
}
