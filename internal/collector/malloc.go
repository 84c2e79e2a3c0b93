package collector

import (
	"cmp"

	"tansu/internal/heap"
	"tansu/internal/profile"
	"tansu/internal/snapshot/format"
	"tansu/internal/sys"
	"tansu/internal/threads"
)

// A collector that serves malloc expects the program to free nearly everything. It puts freed slots
// to new uses without a collection, and looks for leaks only as the heap grows, less and less often while it finds none.
type mallocing struct {
	Serves format.Heap
	// Halted says why there are no more collections, or is empty.
	Halted string
	// pointersLeft is the shim's note that it saw a block's address given to the kernel.
	pointersLeft *bool
	tellHalted   func(reason string)

	// No collection is due while the heap is within quietSize. Growth is what the latest one was to make room for.
	quietSize, growth sys.Size
}

const leastQuietSize, firstQuietSize = 32 * sys.MiB, 40 * sys.MiB

// ServeMalloc comes before Init. A program that expects no threads gets none.
func (c *Collector) ServeMalloc(reportOnly bool, pointersLeft *bool, tellHalted func(string)) {
	c.mallocing = mallocing{Serves: format.Malloc, pointersLeft: pointersLeft, tellHalted: tellHalted, quietSize: firstQuietSize}
	if reportOnly {
		c.Serves = format.MallocReport
	}
	c.Heap.FreedMark = sys.Addr(sys.Mix(uint64(sys.Now()))) | 1
	c.Options.Markers, c.Hooks.Warn = 1, 0
	c.Roots.Everything, c.Roots.InKernel, c.Tracer.Lax = 1, true, true
}

// Hazard names something that can hide pointers from the latest search for roots, or is empty.
func (c *Collector) Hazard() string {
	switch {
	case c.Serves == format.Collected:
		return ""
	case *c.pointersLeft:
		return "the program has sent the address of a block through a pipe, a socket or a signal"
	case !c.MayOpenFiles():
		return "the program has installed a seccomp filter, which may forbid a search of its memory"
	}
	return cmp.Or(c.Halted, c.Roots.Hazard)
}

// haltOnHazard reports whether there was one.
func (c *Collector) haltOnHazard() bool {
	if hazard := c.Hazard(); hazard != "" && c.Halted == "" {
		c.Halted = hazard
		c.tellHalted(hazard)
	}
	return c.Halted != ""
}

// reviewLeaks runs after a collection.
func (c *Collector) reviewLeaks(reclaimed, allocated sys.Size) {
	if c.Serves == format.Collected {
		return
	}
	if c.quietSize = leastQuietSize; reclaimed < allocated/8 {
		c.quietSize = max(4*(c.pacer.Live()+c.growth)+c.Roots.Scanned, leastQuietSize)
	}
}

// looksOften says that a thread must come back for its freed slots, which gives isStressed its chance.
func (c *Collector) looksOften() bool {
	return c.Serves == format.MallocReport || c.Serves == format.Malloc && c.Options.Stress
}

// hasManySpares reports whether sweeping the freed slots would be worth a pass over the heap's tables.
func (c *Collector) hasManySpares(least, share sys.Size) bool {
	return c.Serves != format.Collected && c.phase == idle && c.Heap.Spare >= max(least, c.Heap.InBlocks()/share)
}

// sweepSpares returns the freed slots to their blocks, and frees the blocks that are then empty. It stops no thread.
func (c *Collector) sweepSpares(self *threads.Thread) {
	if c.NoticeFork(self); c.Threads.AwaitRefills(self) {
		c.Heap.SweepSpares()
		c.settledBlocks = min(c.settledBlocks, c.Heap.InBlocks())
	}
}

// IsFreed is for a block that has the FreedMark, which a program may copy from a stale register
// along with an uninitialised field. It takes the lock itself. Self may be nil.
func (c *Collector) IsFreed(self *threads.Thread, start sys.Addr) bool {
	c.Lock()
	if c.NoticeFork(self); c.Heap.Spare > 0 && c.phase == idle {
		c.sweepSpares(self)
	}
	block := c.Heap.ObjectAt(start)
	freed := block.Start != start
	for t := range c.Threads.All {
		freed = freed || c.isListed(block, &t.Cache)
	}
	c.Unlock()
	return freed
}

// isListed trusts no link, since the cache's thread may be taking its slots. That can only hide the block.
func (c *Collector) isListed(block heap.Object, cache *heap.Cache) bool {
	if c.Heap.IsLarge(block.Start) {
		return false
	}
	bin := cache.Bin(block.Kind, c.Heap.ClassFor(block.Size))
	if bin == nil {
		return false
	}
	slot := bin.List
	for left := c.Heap.InBlocks() / block.Size; left > 0 && c.Heap.Has(slot); left-- {
		if slot == block.Start {
			return true
		}
		slot = slot.RoundDown(heap.Granule).Load()
	}
	return false
}

// giveBack follows a free that took the lock. It keeps enough that a program that works in rounds seldom pays for new pages.
func (c *Collector) giveBack(self *threads.Thread) {
	const kept = 12 * sys.MiB
	if c.hasManySpares(kept, 2) {
		c.sweepSpares(self)
	}
	if room := kept + c.Heap.InBlocks()/2; c.Serves != format.Collected && c.Heap.Kept() > 2*room {
		c.planRelease(room)
		c.finishRelease()
	}
}

// Trim gives back all free memory, and reports whether there was any. Self may be nil.
func (c *Collector) Trim(self *threads.Thread) bool {
	before := c.Heap.Resident()
	if self != nil {
		c.SpillCache(self)
	}
	// Some programs call this all the time.
	if c.hasManySpares(256*sys.KiB, 256) {
		c.sweepSpares(self)
	}
	c.ReleaseAll()
	return c.Heap.Resident() < before
}

// keepSuspects ends a marking that must free nothing.
func (c *Collector) keepSuspects() {
	c.Heap.EachWhite(heap.Normal, false, func(block heap.Object) {
		profile.NoteOf(block).Accuse()
		c.Heap.Mark(block.Start)
	})
}
