package collector

import (
	"tansu/internal/heap"
	"tansu/internal/pacer"
	"tansu/internal/sys"
)

// releasing is the plan for giving memory back. It is carried out in slices, between cycles.
type releasing struct {
	keeper pacer.Keeper
	// largest is the largest request since the latest major collection, and reviewedAt the total allocation then.
	largest, reviewedAt sys.Size
	// expanded is the size that the client has asked the heap to have.
	expanded sys.Size

	// While retiring, blocks up to fullest are retired until their room is down to keptSparse.
	retiring bool
	fullest  heap.Fullness
	// While trimming, free runs are released down to keptRuns.
	trimming             bool
	keptSparse, keptRuns sys.Size
}

// Expand grows the heap for the client, which puts off collection until that much is in use.
func (c *Collector) Expand(size sys.Size) bool {
	if !c.Grow(size) {
		return false
	}
	if size > 0 {
		c.expanded = c.Heap.Available()
	}
	return true
}

// planRelease gives up the free memory that is well beyond that much room.
func (c *Collector) planRelease(room sys.Size) {
	if c.Options.KeepMemory {
		return
	}
	c.keptSparse, c.keptRuns, c.fullest = room, max(room, c.expanded.Less(c.Heap.Occupied())), heap.Sparse
	c.retiring, c.trimming = pacer.IsSurplus(c.Heap.SparseRoom, c.keptSparse), pacer.IsSurplus(c.Heap.Kept(), c.keptRuns)
}

func (c *Collector) planFullRelease() {
	c.keptSparse, c.keptRuns, c.fullest, c.retiring, c.trimming = 0, 0, heap.Roomy, true, true
}

// releaseSlice does some hundreds of microseconds of the plan, and reports whether there was any left. No cycle may be under way.
func (c *Collector) releaseSlice() bool {
	const blocks, runs, size = 512, 32, 2 * sys.MiB
	switch h := &c.Heap; {
	case c.retiring:
		c.retiring = h.Retire(blocks, c.fullest) && (h.SparseRoom > c.keptSparse || c.keptSparse == 0)
	case c.trimming:
		for i, goal := 0, max(c.keptRuns, h.Kept().Less(size)); i < runs && h.Kept() > goal; i++ {
			h.ReleaseRun(h.Kept() - goal)
		}
		if c.trimming = h.Kept() > c.keptRuns; !c.trimming {
			c.shed()
		}
	default:
		return false
	}
	return true
}

// shed releases what the collector itself no longer uses.
func (c *Collector) shed() {
	c.Heap.Shed()
	c.Tracer.Shed()
	c.Finalizers.Shed()
	c.ShortLinks.Shed()
	c.LongLinks.Shed()
	c.Weak.Shed()
	c.WeakTables.Shed()
	c.Instances.Shed()
}

func (c *Collector) finishRelease() {
	for c.phase == idle && c.cycle.stage == noCycle && c.releaseSlice() {
	}
}

// ReleaseAll gives back all the memory that is free now.
func (c *Collector) ReleaseAll() {
	if c.phase == idle {
		c.Settle()
		c.planFullRelease()
		c.finishRelease()
	}
}

// Memory explains the resident memory. It mirrors struct tansu_memory.
type Memory struct{ Live, Pinned, Kept, Released, Tables sys.Size }

// Memory counts as live all that has been allocated since the latest collection.
func (c *Collector) Memory() Memory {
	h := &c.Heap
	live := min(c.pacer.Live()+c.promoted+c.pressure(), h.Occupied())
	return Memory{live, h.Occupied() - live, h.Kept() + h.UnusedResident(), h.Released(), h.TablesResident() + sys.ArenaRange().Resident()}
}
