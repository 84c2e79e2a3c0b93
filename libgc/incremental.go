package main

// #include "shim/shim.h"
// #include "shim/variables.h"
import "C"

import (
	"tansu/internal/dirty"
	"tansu/internal/pacer"
	"tansu/internal/sys"
)

var tracking struct {
	kernel  dirty.Kernel
	barrier dirty.Barrier
	// kernelOff, forbidden and wanted come from the environment.
	kernelOff, forbidden, wanted bool
	barrierAllowed               bool
	// incremental says that the client asked for short pauses, and can have them.
	incremental bool
}

// chooseTracker runs at the start. It opens nothing: the kernel's tracker starts when a collection first wants it.
func chooseTracker() {
	if !tracking.kernelOff {
		tracking.kernel.Privileged = sys.MayLockMemory()
		gc.UseTracker(&tracking.kernel)
	}
	if tracking.wanted {
		enableIncremental()
	}
}

func enableIncremental() {
	if tracking.incremental || tracking.forbidden || C.GC_find_leak != 0 {
		return
	}
	if tracking.barrierAllowed {
		tracking.barrier.Table = as[dirty.BarrierTable](&C.tansu_barrier)
		gc.UseTracker(&tracking.barrier)
	}
	tracking.incremental = gc.StartTracker()
	applyTimeLimit()
}

func applyTimeLimit() {
	const unlimited, byDefault, shortest = 999999, 5 * sys.Millisecond, 100 * sys.Microsecond
	if !tracking.incremental {
		return
	}
	gc.Options.PauseLimit = byDefault
	if C.GC_time_limit < unlimited {
		gc.Options.PauseLimit = max(sys.Nanos(C.GC_time_limit)*sys.Millisecond+sys.Nanos(kept.timeLimitNanos), shortest)
	}
}

//export GC_enable_incremental
func GC_enable_incremental() {
	start(true)
	gc.Lock()
	enableIncremental()
	gc.Unlock()
}

//export GC_is_incremental_mode
func GC_is_incremental_mode() C.int { return cBool(tracking.incremental) }

// No page is protected in a way that the program or a system call could notice.
//
//export GC_incremental_protection_needs
func GC_incremental_protection_needs() C.int { return 0 }

//export GC_get_manual_vdb_allowed
func GC_get_manual_vdb_allowed() C.int { return cBool(tracking.barrierAllowed) }

//export GC_set_manual_vdb_allowed
func GC_set_manual_vdb_allowed(value C.int) { tracking.barrierAllowed = value != 0 }

//export GC_start_incremental_collection
func GC_start_incremental_collection() {
	if !tracking.incremental {
		return
	}
	if self := caller(); self.Thread != nil {
		gc.Lock()
		gc.BeginConcurrent(self)
		gc.Unlock()
	}
}

//export tansu_collect_a_little
func tansu_collect_a_little() C.int {
	const little = 500 * sys.Microsecond
	self := caller()
	if self.Thread == nil {
		return 0
	}
	gc.Lock()
	applyTimeLimit()
	underWay := gc.Step(self, little)
	if !underWay && !tracking.incremental {
		gc.CollectIfDue(self)
	}
	gc.Unlock()
	return cBool(underWay)
}

// Finalizers could take any time, so they are left for the next allocation.
//
//export tansu_step
func tansu_step(microseconds C.uint) C.int {
	const shortestLimit = 200 * sys.Microsecond
	self, budget := caller(), sys.Nanos(microseconds)*sys.Microsecond
	if self.Thread == nil {
		return 0
	}
	gc.Lock()
	gc.Options.PauseLimit = min(max(budget, shortestLimit), pacer.DefaultPauseLimit)
	underWay := gc.Step(self, budget)
	gc.Unlock()
	return cBool(underWay)
}

//export tansu_collections
func tansu_collections(kind C.uint) size {
	if kind >= C.uint(pacer.Kinds) {
		return 0
	}
	return size(gc.Stats.Collections[kind])
}
