package collector

import (
	"tansu/internal/heap"
	"tansu/internal/limits"
	"tansu/internal/sys"
)

// limiting is what the system's limits leave for the heap. Nothing is read until the heap is of some size.
type limiting struct {
	reader       *limits.Reader
	limitsReadAt sys.Nanos
	hardIsFatal  bool
	// The pacer aims below ceiling. Past fatalSize the kernel would kill the process. Both are 0 for none.
	ceiling, fatalSize sys.Size
	// measureAt is the resident size of the heap at which all this is next brought up to date.
	measureAt sys.Size
	// thrashing is the time spent on the latest collections in a row that a limit forced, and that freed hardly anything.
	thrashing sys.Nanos
}

const firstMeasuredAt = 4 * sys.MiB

// MayOpenFiles is false under a filter that the program installed itself, which may kill it for opening a file.
func (c *Collector) MayOpenFiles() bool { return c.Options.BornFiltered || !sys.UnderSeccomp() }

// measureLimits is for a heap that is about to need that much more memory.
func (c *Collector) measureLimits(wanted sys.Size) {
	resident := c.Heap.Resident()
	c.ceiling, c.fatalSize, c.measureAt = 0, 0, 2*(resident+wanted)+firstMeasuredAt
	if c.reader == nil {
		c.reader = sys.New[limits.Reader]()
	}
	if c.reader != nil && c.MayOpenFiles() {
		c.readLimits()
		c.applyLimits(resident, wanted)
	}
	c.Heap.Ceiling = c.measureAt
	if c.ceiling != 0 {
		c.Heap.Ceiling = min(c.ceiling, c.measureAt)
	}
}

func (c *Collector) readLimits() {
	if now := sys.Now(); c.limitsReadAt == 0 || now-c.limitsReadAt > sys.Second {
		c.reader.Read()
		c.limitsReadAt, c.hardIsFatal = now, c.reader.Hard.Amount != 0 && !c.reader.HasSwap()
		if c.Options.DefaultMarkers != 0 {
			c.Options.Markers = c.reader.Cores(c.Options.DefaultMarkers)
		}
	}
}

func (c *Collector) applyLimits(resident, wanted sys.Size) {
	soft, hard, addressSpace := sys.Size(c.reader.Soft.Amount), sys.Size(c.reader.Hard.Amount), sys.AddressSpaceLimit()
	if soft == 0 && addressSpace > heap.MaxSize {
		return
	}
	usage := c.reader.Usage()
	if usage.Own == 0 {
		return
	}
	// reach returns what a size of the heap could become, with its tables, before what is used comes within margin of a limit.
	reach := func(size, used, limit, margin sys.Size) sys.Size {
		return max((size + limit.Less(margin)/14*13).Less(used/14*13), 1)
	}
	c.ceiling = heap.MaxSize
	if addressSpace <= heap.MaxSize {
		c.ceiling = reach(c.Heap.Available(), usage.AddressSpace, addressSpace, addressSpace/8)
	}
	if soft != 0 {
		c.ceiling = min(c.ceiling, reach(resident, usage.Shared, soft, soft/10+6*sys.MiB))
	}
	if c.hardIsFatal {
		c.fatalSize = reach(resident, usage.Own, hard, hard/32+6*sys.MiB)
	}
	// The rest of the process grows too.
	c.measureAt = min(c.measureAt, resident+wanted+max(c.ceiling.Less(resident)/4, c.ceiling/64, sys.MiB))
}

func (c *Collector) fitsMemoryLimit(size sys.Size) bool {
	return c.fatalSize == 0 || c.Heap.Resident()+size <= c.fatalSize
}

// collectAtLimit reports whether the program should go on, rather than collect for ever.
func (c *Collector) collectAtLimit(caller Caller) bool {
	const patience = 2 * sys.Second
	began, running, allocated := sys.Now(), sys.Now()-c.lastEnded, c.grown()
	c.SpillCache(caller.Thread)
	if !c.collectFully(caller, 0, urgent) {
		return true
	}
	took := sys.Now() - began
	if c.thrashing += took; max(allocated, c.Stats.Reclaimed) > c.Heap.Resident()/50 || running > took/10 {
		c.thrashing = 0
	}
	if c.thrashing < max(patience, 4*took) {
		return true
	}
	c.thrashing = 0
	c.Warn("GC Warning: Collections at the memory limit free less than 2%% of the heap of %lu MiB\n\x00", sys.Addr(c.Heap.Resident()/sys.MiB))
	return false
}

func (c *Collector) warnOutOfMemory(size sys.Size) {
	if size <= heap.MaxSize && !c.fitsMemoryLimit(size) {
		c.Warn("GC Warning: The heap cannot grow within the cgroup's memory limit of %lu MiB\n\x00", sys.Addr(sys.Size(c.reader.Hard.Amount)/sys.MiB))
	}
	c.Warn("GC Warning: Out of Memory! Heap size: %lu MiB. Returning NULL!\n\x00", sys.Addr(c.Heap.Available()/sys.MiB))
}
