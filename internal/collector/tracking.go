package collector

import (
	"tansu/internal/dirty"
	"tansu/internal/heap"
	"tansu/internal/sys"
)

// tracking is what the collector knows about writes to the heap.
//
// Protecting is only ever a saving: a page that is left alone counts as written. So the
// blocks that are being allocated from, and the volatile ones, are never protected.
type tracking struct {
	// tracker is nil if there is no way to track writes.
	tracker dirty.Tracker
	// remembering says that inv.written holds between cycles, so that a minor one can begin.
	remembering bool
	// protecting says that some pages may be protected, from releasedTo up.
	protecting bool
	releasedTo sys.Size
	// wary makes the next major cycle a full one, after another kind failed.
	wary bool
	// typedReleased is set once explicitly typed objects are treated as volatile.
	typedReleased bool
	// faults counts the writes to protected pages that have come to light since the latest cycle.
	faults int
	// written is the tracker's latest list, and taken that of the latest Protect.
	written, taken sys.Vec[sys.Range]
}

// cleaning is the progress of a pass over the heap that protects and rescans written pages while the program runs.
type cleaning struct {
	cleanedTo sys.Size
	// found is what this pass has found written, and foundBefore what the last did.
	found, foundBefore sys.Size
	// caughtUp says that another pass would gain little, so it is time for a stop.
	caughtUp bool
}

// UseTracker changes the way in which writes are tracked. It may be nil.
func (c *Collector) UseTracker(tracker dirty.Tracker) {
	c.Settle()
	c.tracker, c.remembering, c.protecting = tracker, false, false
}

// StartTracker reports whether writes can be tracked now.
func (c *Collector) StartTracker() bool {
	return c.checkTracker() && c.tracker.Confirm() || c.tracker != nil && c.cycle.stage == noCycle && c.tracker.Start(c.Heap.Range())
}

// checkTracker reports whether the tracker's records still hold.
func (c *Collector) checkTracker() bool {
	if c.tracker != nil && c.tracker.Check(c.Heap.Range()) {
		return true
	}
	c.remembering, c.protecting = false, false
	return false
}

// unprotectSome spares the program the faults, while nobody needs to know of its writes. It reports whether it did any.
func (c *Collector) unprotectSome() bool {
	if !c.protecting || c.remembering || !c.checkTracker() {
		return false
	}
	used := c.Heap.Used()
	slice := used.Start.Plus(c.releasedTo).Span(min(c.sliceSize(), used.Size()-c.releasedTo))
	c.tracker.Release(slice)
	c.releasedTo += slice.Size()
	c.protecting = slice.End < used.End
	return true
}

// noteNewBlock is told of each block that is given out. One request costs less than its pages'
// faults would; and a volatile block must not stay on pages that were protected for another.
func (c *Collector) noteNewBlock(r sys.Range, kind heap.Kind) {
	if !c.protecting || r.Empty() {
		return
	}
	if block := c.Heap.BlockAt(r.Start); (block.IsGuarded() || c.Tracer.IsVolatile(kind)) && c.checkTracker() {
		c.tracker.Release(r)
		block.SetGuarded(false)
		c.faults++
	}
}

// NoteOwnWrite does the program's part for a store that the collector made on its behalf. It needs no lock.
func (c *Collector) NoteOwnWrite(a sys.Addr) {
	if c.tracker != nil && c.tracker.ByObject() && c.Heap.Has(a) {
		c.tracker.Release(a.RoundDown(sys.PageSize).Span(sys.PageSize))
	}
}

func (c *Collector) findWritten(r sys.Range) bool {
	c.written.Clear()
	if !c.checkTracker() {
		return false
	}
	if c.Tracer.TypedProcs && !c.typedReleased {
		c.typedReleased = true
		c.tracker.Release(c.Heap.Used())
	}
	return c.tracker.Written(r, &c.written)
}

// rescan lists the marked objects in written ranges, and returns the size of the parts that have any.
func (c *Collector) rescan(written []sys.Range) (size sys.Size) {
	byObject, lastWhole := c.tracker.ByObject(), sys.Addr(0)
	for _, r := range written {
		c.Heap.EachPart(r, func(block heap.Block, part sys.Range) {
			if block.Empty() {
				return
			}
			if block.IsGuarded() && !byObject {
				c.faults += int(part.Size() / heap.UnitSize)
			}
			if !c.Heap.Kind(block.Kind).HasPointers() || !c.Heap.HasMarks(&block) || block.Start == lastWhole {
				return
			}
			whole := block.IsLarge() && (byObject || !c.Heap.IsDivisible(block.Kind))
			if whole {
				lastWhole = block.Start
			}
			c.Tracer.Rescan(&block, part, whole)
			size += part.Size()
		})
	}
	return size
}

// rescanWritten is for a stop. It returns false if the tracker has failed.
func (c *Collector) rescanWritten() bool {
	if !c.findWritten(c.Heap.Used()) {
		return false
	}
	c.rescan(c.written.Items)
	return true
}

// mayProtect rules out the blocks whose protection could save nothing.
func (c *Collector) mayProtect(block *heap.Block) bool {
	if block.Empty() || c.Tracer.IsVolatile(block.Kind) {
		return false
	}
	// A full block without pointers is seldom written, and joins its neighbours into one request.
	return c.Heap.Kind(block.Kind).HasPointers() || !block.IsLarge() && !block.IsQueued()
}

// protect protects the blocks in c.written that wanted accepts, and lists their written pages in c.taken.
// One request covers the unwritten pages between them too. It returns false if the tracker has failed.
func (c *Collector) protect(wanted func(heap.Block) bool) bool {
	c.taken.Clear()
	ok, run := true, sys.Range{}
	endRun := func() {
		ok = ok && (run.Empty() || c.tracker.Protect(run, &c.taken))
		run = sys.Range{}
	}
	for _, r := range c.written.Items {
		c.Heap.EachPart(r, func(block heap.Block, part sys.Range) {
			if c.mayProtect(&block) && wanted(block) {
				if run.End = part.End; run.Start == 0 {
					run.Start = part.Start
				}
				return
			}
			if endRun(); !block.Empty() {
				block.SetGuarded(false)
			}
		})
	}
	endRun()
	c.protecting, c.releasedTo = true, 0
	return ok && (c.taken.Len() == 0 || c.tracker.Confirm())
}

// noteGuarded comes after protect, and after any counting of the faults that its pages stand for.
func (c *Collector) noteGuarded() bool {
	for _, r := range c.taken.Items {
		c.Heap.EachPart(r, func(block heap.Block, _ sys.Range) {
			if !block.Empty() {
				block.SetGuarded(true)
			}
		})
	}
	return true
}

func isSettled(block heap.Block) bool { return !block.IsYoung() && !block.IsQueued() }

// protectSettled ends a minor cycle's stop.
func (c *Collector) protectSettled() bool { return c.protect(isSettled) && c.noteGuarded() }

// protectSurvivors ends a full cycle's stop.
func (c *Collector) protectSurvivors() bool {
	return c.findWritten(c.Heap.Used()) && c.protect(c.hasMarks) && c.noteGuarded()
}

func (c *Collector) hasMarks(block heap.Block) bool { return c.Heap.HasMarks(&block) }

// cleanSlice does the next part of a pass, and reports whether the tracker still works.
// While arming, nothing has been marked, so there is nothing to rescan.
func (c *Collector) cleanSlice() bool {
	const littleLeft = 2 * sys.MiB
	cy, used := &c.cycle, c.Heap.Used()
	slice := used.Start.Plus(cy.cleanedTo).Span(min(c.sliceSize(), used.Size()-cy.cleanedTo))
	wanted := c.hasMarks
	if cy.stage == arming {
		wanted = isSettled
	}
	if !c.findWritten(slice) || !c.protect(wanted) {
		return false
	}
	if cy.stage != arming {
		cy.found += c.rescan(c.taken.Items)
	}
	if cy.cleanedTo += slice.Size(); cy.cleanedTo == used.Size() {
		gaining := cy.found > littleLeft && (cy.foundBefore == 0 || cy.found < cy.foundBefore/8*7)
		cy.cleaning = cleaning{foundBefore: cy.found, caughtUp: !gaining}
	}
	return c.noteGuarded()
}
