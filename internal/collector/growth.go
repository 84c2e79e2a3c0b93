package collector

import (
	"tansu/internal/heap"
	"tansu/internal/snapshot/format"
	"tansu/internal/sys"
	"tansu/internal/threads"
)

// This file finds room for an allocation, by collecting or by growing.

// isStressed says whether to collect although there is room. The share of the live data keeps a large program's run from taking for ever.
func (c *Collector) isStressed() bool {
	if !c.Options.Stress && c.Serves != format.MallocReport {
		return false
	}
	allocated, work := c.pressure(), c.pacer.Live()+c.Roots.Scanned/4
	if c.Serves != format.Collected {
		allocated = sys.Size(c.Stats.Allocated.Load()) // since nearly all of it is freed again
	}
	if c.Options.Stress {
		return c.mayVolunteer() && allocated >= 32*sys.KiB+work/8
	}
	return c.mayVolunteer() && allocated >= 256*sys.KiB+work
}

// isDue reports whether a full heap should be collected rather than grow by that much.
func (c *Collector) isDue(growth sys.Size) bool {
	size, settings := c.Heap.Available()+growth, c.pacing()
	switch tables := c.Finalizers.Growth(); {
	case !c.mayVolunteer() || size <= max(c.expanded, c.quietSize) && (settings.Ceiling == 0 || c.Heap.Resident() < settings.Ceiling/8*7):
		return false
	case *c.DontExpand != 0:
		return c.grown() >= c.Heap.Available()/8
	default:
		return c.pacer.ShouldCollect(size+tables, c.grown()+tables, settings)
	}
}

// makeRoom collects and grows the heap until take succeeds, which it must once there is a free block of that size.
func (c *Collector) makeRoom(caller Caller, size sys.Size, take func(heap.Reach) bool) bool {
	if c.phase > rooting {
		sys.Fatal("a callback allocated in the middle of a collection")
	}
	// A thread that allocates has left GC_do_blocking, by a longjmp or an exception.
	if !c.onErrand {
		caller.Thread.Blocked.SP = 0
		c.SyncStackBottom(caller.Thread)
		c.Roots.NoticeStack(caller.Thread, caller.SP)
	}

	collected := c.isStressed() && c.collectFully(caller, c.Hooks.ShouldStop, urgent)
	c.keepPace(caller, size)
	if !take(heap.Nearby) && !c.findRoom(caller, size, take, collected) {
		if c.warnOutOfMemory(size); c.Hooks.OutOfMemory != nil {
			c.Hooks.OutOfMemory(caller)
		}
		return false
	}
	c.largest = max(c.largest, size)
	c.noteActivity(caller.Thread)
	// A larger object may never be touched.
	if size <= heap.ChunkSize {
		c.pageAhead(caller.Thread)
	}
	return true
}

// findRoom tries one remedy after another, the cheapest first.
func (c *Collector) findRoom(caller Caller, size sys.Size, take func(heap.Reach) bool, collected bool) bool {
	const mostSweeps = 32
	for sweeps, sweptSpares, atLimit, released := 0, false, false, false; ; {
		growth := c.Heap.GrowthFor(size)
		switch fits := c.fitsMemoryLimit(size); {
		case c.cycle.stage == sweeping && c.phase == idle && (sweeps < mostSweeps || growth > heap.ChunkSize):
			sweeps++
			c.timed(func() bool { return c.sweep(sweepSlice) })
		case !sweptSpares && (c.hasManySpares(2*sys.MiB, 8) || atLimit && c.hasManySpares(1, heap.MaxSize)):
			sweptSpares = true
			c.sweepSpares(caller.Thread)
		case c.Heap.Resident()+size > c.measureAt:
			c.measureLimits(size)
		case !collected && (c.cycle.stage == noCycle || *c.DontExpand != 0) && c.isDue(growth):
			collected, c.growth = true, growth
			// The heap grows while a concurrent cycle runs.
			if _, wanted := c.concurrentAt(); !wanted || *c.DontExpand != 0 || !c.BeginConcurrent(caller) {
				c.collectFully(caller, c.Hooks.ShouldStop, routine)
			}
		case fits && take(heap.Anywhere):
			return true
		case fits && c.Grow(max(growth, heap.UnitSize)):
		case !atLimit:
			if collected, atLimit = true, true; !c.collectAtLimit(caller) {
				return false
			}
		case !fits && !released:
			released = true
			c.ReleaseAll()
			c.measureLimits(size)
		case !fits || c.cycle.stage != noCycle || !c.Heap.JoinRuns():
			return false
		}
		if take(heap.Nearby) {
			return true
		}
	}
}

// Grow adds at least that much to the heap, and reports whether the limit and the system allowed it.
func (c *Collector) Grow(least sys.Size) bool {
	if least == 0 {
		return true
	}
	if !c.growQuietly(least) {
		return false
	}
	c.HeapResized.Notify(sys.Addr(c.Heap.Size))
	return true
}

// growQuietly does not tell the client, whose hook may not be safe to call in a stop.
func (c *Collector) growQuietly(least sys.Size) bool {
	room := heap.MaxSize - c.Heap.Size
	if c.Options.MaxHeap != 0 {
		room = min(room, c.Options.MaxHeap.Less(c.Heap.Size)&^(heap.UnitSize-1))
	}
	if least > room || !c.Heap.Grow(min(c.Heap.WholeChunks(least), room)) {
		return false
	}
	c.noteBounds()
	return true
}

func (c *Collector) noteBounds() {
	// Just below the heap, lest the variable keep the first object alive.
	*c.LowestAddress, *c.EndAddress = c.Heap.Base.Minus(sys.WordSize), c.Heap.Range().End
}

// paging says when the heap last began a new chunk, and where that ends.
type paging struct {
	chunkBegan sys.Nanos
	chunkEnd   sys.Size
}

// pageAhead moves the cost of new memory to a spare core, while the heap grows quickly.
func (c *Collector) pageAhead(self *threads.Thread) {
	const smallestHeap, quickly = 8 * sys.MiB, 50 * sys.Millisecond
	used := c.Heap.Used().Size()
	if used <= c.chunkEnd || c.phase != idle {
		return
	}
	before, settings := c.paging, c.pacing()
	c.paging = paging{sys.Now(), used.RoundUp(heap.ChunkSize)}
	// Protection would split huge pages anyway.
	c.Heap.PageSteadily(c.protecting && c.pacer.NearsLimit(settings))
	if used < smallestHeap || c.chunkBegan-before.chunkBegan > quickly || !settings.SpareCore || c.Options.Markers == 1 {
		return
	}
	expected := c.pacer.Target(settings)
	if !c.mayVolunteer() || c.cycle.stage != noCycle {
		expected = 2 * used
	}
	if expected = max(expected, c.Heap.Size); settings.Ceiling != 0 {
		expected = min(expected, settings.Ceiling)
	}
	if c.Heap.PlanPaging(expected) {
		c.NoticeFork(self)
		c.hire(1)
		c.Tracer.Team.Wake()
	}
}
