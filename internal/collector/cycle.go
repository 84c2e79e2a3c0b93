package collector

import (
	"tansu/internal/heap"
	"tansu/internal/pacer"
	"tansu/internal/snapshot/format"
	"tansu/internal/sys"
)

// A collection, or cycle, is a series of stops, then a sweep. Each stop marks from the roots.
//
//   - A full cycle whitens the heap and marks all of it in one stop.
//   - A minor cycle leaves the old objects marked, and scans those on written pages again.
//     It takes one stop, unless that runs past its deadline.
//   - A concurrent cycle whitens the heap in its first stop. Marking goes on beside the
//     program, and later stops catch up with the writes as a minor cycle does.
//
// inv.written: a marked object that points to an unmarked one is listed for scanning,
// is on a written page, or is volatile. So a stop that empties the lists ends the marking.
type cycle struct {
	kind  pacer.Kind
	stage stage
	// minorsFollow says that the heap is to be left protected.
	minorsFollow bool
	// unhurried lets a compaction take all the time it needs, and compacted says that the cycle did some.
	unhurried, compacted bool
	stops                int
	report               Report
	// room, allocated, passing and emptied are for the pacer.
	room, allocated, passing, emptied sys.Size
	// marking is how long the cycle has marked beside the program, leaving out spells in which the program did not call.
	marking, lastCalled sys.Nanos
	began, ordering     sys.Nanos

	cleaning
	assisting
}

type stage uint8

const (
	noCycle stage = iota
	arming        // protecting the old blocks, before a concurrent cycle's first stop
	marking
	sweeping
)

// A phase says what the holder of the lock is in the middle of, for the sake of callbacks that call back in.
type phase uint8

const (
	idle     phase = iota
	starting       // or ending: the heap is in order, but no other collecting may begin
	rooting        // the root hook may push roots, and allocate: Crystal's does, in a collection that comes very early
	tracing        // marks are in flux, so nothing may be allocated
)

// An Event is a GC_EventType.
type Event sys.Addr

const (
	eventStart Event = iota
	eventMarkStart
	eventMarkEnd
	eventReclaimStart
	eventReclaimEnd
	eventEnd
	eventBeforeStop
	eventAfterStop
	eventBeforeResume
	eventAfterResume
	eventThreadSuspended
	eventThreadResumed
)

func (c *Collector) announce(event Event) { c.Hooks.Event.Notify(sys.Addr(event)) }

// An outcome is how a stop left the marking.
type outcome int

const (
	failed outcome = iota
	unfinished
	finished
)

// begin starts a cycle, and does no work. It needs the last one to have ended.
func (c *Collector) begin(kind pacer.Kind, minorsFollow bool) {
	c.SyncAllInterior()
	c.cycle = cycle{kind: kind, stage: marking, minorsFollow: minorsFollow, room: c.room(), began: sys.Now()}
	c.Tracer.Team.HelpersCallClient = kind == pacer.Full && c.Options.ThreadSafeProcs
	if kind != pacer.Minor {
		c.remembering = false
		c.beginCompaction()
	}
	if kind == pacer.Concurrent {
		c.cycle.stage = arming
	}
}

// stop stops the world once, and marks for at most about limit, which may be sys.Forever.
// If abandonIf is not null it is asked now and then whether to give the cycle up.
func (c *Collector) stop(caller Caller, limit sys.Nanos, abandonIf sys.CFunc) outcome {
	cy, began := &c.cycle, sys.Now()
	if c.Threads.KnownUnstoppable(caller.Thread) {
		c.giveUp()
		return failed
	}

	// 1. Do what can be done while the program runs.
	if cy.stops == 0 {
		c.announce(eventStart)
	}
	c.Hooks.Starting.Notify(0)
	c.Toggles.Update()
	helped := abandonIf == 0 && c.hireHelpers()

	// 2. Stop the other threads. This thread's own signal handlers could move pointers too.
	c.announce(eventBeforeStop)
	stopping, signals := sys.Now(), sys.BlockSignals()
	stopped := c.stopWorld(caller.Thread, c.patience())
	c.announce(eventAfterStop)

	// 3. Mark what the roots reach.
	result, deadline := failed, sys.Forever
	if limit != sys.Forever {
		deadline = began + limit
	}
	if stopped {
		c.phase = tracing
		result = c.mark(caller, deadline, abandonIf, helped)
	} else {
		// Crystal locks in the start hook and unlocks in the root hook, so they must always pair.
		c.PushRoots.Notify(0)
	}

	// 4. If that is everything, mark what finalizers will need, clear the links to the rest, and move objects.
	if result == finished {
		c.endMarking(caller, c.timeToMove(began, deadline))
	}

	// 5. Let the other threads go on. They allocate from their caches until they need the lock.
	c.announce(eventBeforeResume)
	c.resumeWorld()
	signals.Restore()
	took := sys.Now() - stopping
	cy.report.Stopped = max(cy.report.Stopped, took)
	c.Record(format.Stopped, stopping, took)
	c.announce(eventAfterResume)

	// 6. Let the client see the dead, and begin to sweep.
	if result == finished {
		c.announce(eventReclaimStart)
		c.lastRites()
		c.beginSweeping()
	}
	c.phase = starting
	if result == failed {
		c.giveUp()
	}
	return result
}

func (c *Collector) mark(caller Caller, deadline sys.Nanos, abandonIf sys.CFunc, helped bool) outcome {
	cy := &c.cycle
	if cy.stops++; cy.stops == 1 {
		c.announce(eventMarkStart)
	}
	c.Heap.DropSpares()
	fromScratch := cy.stops == 1 && cy.kind != pacer.Minor
	if fromScratch {
		c.Heap.Whiten()
	}
	// The written pages come after the roots, since the root hook may write.
	switch {
	case !c.markRoots(caller, fromScratch):
		c.warnOfMissedRoots()
		return failed
	case !fromScratch && !c.rescanWritten() || c.haltOnHazard():
		return failed
	case fromScratch && cy.kind == pacer.Concurrent:
		c.Tracer.Team.Share()
		return unfinished
	case helped || cy.kind != pacer.Full:
		if !c.Tracer.Team.Finish(deadline) || c.WeakTables.MarkDecided() && !c.Tracer.Team.Finish(deadline) {
			return unfinished
		}
	case abandonIf != 0 && abandonIf.Test(0, 0, 0) || !c.Tracer.Finish(abandonIf):
		return failed
	}
	if c.Heap.Verify && fromScratch {
		c.Tracer.Audit(nil)
	} else if c.Heap.Verify {
		c.Tracer.Audit(&c.written)
	}
	return finished
}

func (c *Collector) endMarking(caller Caller, moveUntil sys.Nanos) {
	cy, minor := &c.cycle, c.cycle.kind == pacer.Minor
	c.freePostponed()
	for t := range c.Threads.All {
		cy.passing += c.Heap.MarkReserved(&t.Cache) + t.Destroying
	}
	if c.Serves == format.MallocReport {
		c.keepSuspects()
	}
	c.WeakTables.Resolve()
	c.Weak.ClearDead(&c.Heap, minor)
	c.ShortLinks.ClearDead(&c.Heap, minor)
	cy.passing += c.Finalizers.QueueDead(&c.Heap, &c.Tracer, minor)
	if c.Heap.Kind(heap.Instance).InUse {
		began := sys.Now()
		cy.passing += c.Instances.ListDead(&c.Heap, &c.Tracer, minor)
		cy.ordering = sys.Now() - began
	}
	c.WeakTables.End()
	c.LongLinks.ClearDead(&c.Heap, minor)
	c.ShortLinks.ForgetInsideDead(&c.Heap, minor)
	c.LongLinks.ForgetInsideDead(&c.Heap, minor)
	c.Toggles.ForgetDead(&c.Heap)
	c.moveObjects(caller, moveUntil)
	*c.Number++
	c.announce(eventMarkEnd)

	// Protecting must be done in the stop, lest a write come before it. Which young blocks to protect depends on the sweep.
	switch {
	case cy.kind == pacer.Minor:
		cy.report.Reclaimed = c.Heap.SweepYoung()
		for t := range c.Threads.All {
			c.Heap.RenewReserved(&t.Cache)
		}
		cy.minorsFollow = c.protectSettled()
	case cy.kind == pacer.Full && cy.minorsFollow:
		cy.minorsFollow = c.protectSurvivors()
	}
}

// lastRites makes the calls that may need locks of the C library, which a stopped thread could hold.
func (c *Collector) lastRites() {
	c.Finalizers.Announce(c.Hooks.AwaitingFinalizer)
	if c.cycle.kind == pacer.Minor {
		return
	}
	c.Inspector.Inspect(&c.Heap, *c.FindLeaks != 0)
	if !c.Heap.HasKind(disclaims) {
		return
	}
	c.Heap.EachObject(disclaims, func(object heap.Object) {
		if c.Heap.IsWhite(object.Start) && c.Heap.Kind(object.Kind).Disclaim.Test(object.Start, 0, 0) {
			c.Heap.Mark(object.Start)
		}
	})
}

func disclaims(kind *heap.KindInfo) bool { return kind.InUse && kind.Disclaim != 0 }

// beginSweeping also starts the figures of the next cycle.
func (c *Collector) beginSweeping() {
	cy, stats := &c.cycle, &c.Stats
	cy.stage, cy.allocated, cy.report.Roots = sweeping, c.pressure(), c.Roots.Scanned
	stats.AllocatedBefore += sys.Size(stats.Allocated.Swap(0))
	stats.Freed.Store(0)
	stats.returned.Store(0)
	if c.promoted += cy.allocated; cy.kind == pacer.Minor {
		c.promoted = c.promoted.Less(cy.report.Reclaimed)
	} else {
		cy.allocated, c.promoted = c.promoted, 0
		c.Heap.BeginSweep(cy.minorsFollow)
	}
	if c.Finalizers.Pending.Load() || c.Instances.Due.First != 0 {
		*c.FinalizersDue = 1
	}
	c.ClientLists.Clear()
}

// sweep sweeps about that much of the heap, and reports whether that was the rest.
func (c *Collector) sweep(size sys.Size) (ended bool) {
	cy := &c.cycle
	if cy.kind == pacer.Minor {
		return true
	}
	cy.minorsFollow = cy.minorsFollow && c.checkTracker()
	cy.report.Survivors, ended = c.Heap.SweepSome(size, func(freed sys.Range) {
		cy.emptied += freed.Size()
		// Releasing a page or two costs more than their faults.
		if cy.minorsFollow && freed.Size() > 4*heap.UnitSize {
			c.tracker.Release(freed)
		}
	})
	return ended
}

// end tells the pacer and the client of a cycle that has been swept.
func (c *Collector) end() {
	cy, stats, now := &c.cycle, &c.Stats, sys.Now()
	report := &cy.report
	report.Kind, cy.stage = cy.kind, noCycle
	stats.Collecting += report.Total
	stats.Collections[cy.kind]++
	if cy.kind == pacer.Minor {
		c.minorTime += report.Total
		worthwhile := cy.compacted || c.pacer.RecordMinor(pacer.MinorCycle{
			Allocated: cy.allocated, Reclaimed: report.Reclaimed, Collecting: report.Total, Stopped: report.Stopped, Faults: c.faults,
		}, cy.room, c.pacing())
		cy.minorsFollow = cy.minorsFollow && (worthwhile || c.Options.Forced == ForceMinor)
	} else {
		report.Reclaimed = (c.pacer.Live() + cy.allocated).Less(report.Survivors.Total())
		cost := report.Total + sys.Nanos(c.faults)*pacer.FaultCost
		c.pacer.Record(pacer.Cycle{
			Kind: cy.kind, Room: cy.room, Allocated: cy.allocated, AllocatedMeanwhile: cy.spent, Marking: cy.marking,
			Running: now - c.lastEnded - cost - c.minorTime, Collecting: cost, Ordering: cy.ordering,
			Scanned: report.Survivors.Scanned, PointerFree: report.Survivors.PointerFree, Passing: cy.passing,
			Roots: report.Roots, Emptied: cy.emptied,
		})
		c.lastEnded, c.minorTime, c.settledBlocks = now, 0, c.Heap.InBlocks()
		c.reviewLeaks(report.Reclaimed, cy.allocated)
		c.review()
	}
	if round := &c.Tracer.Round; cy.compacted && round.Moved > 0 {
		c.planRelease(c.pacer.Allowance(c.pacing()))
	}
	stats.ReclaimedBefore += stats.Reclaimed
	stats.Reclaimed, report.Faults, report.Stops = report.Reclaimed, c.faults, cy.stops
	c.remembering, c.retryAt, c.faults = cy.minorsFollow, 0, 0

	c.Record(format.Ended, cy.began, now-cy.began)
	c.announce(eventReclaimEnd)
	if object := c.Finalizers.InCycle; object != 0 {
		c.Warn("GC Warning: Finalization cycle involving %p\n\x00", object)
	}
	if c.Hooks.Collected != nil {
		c.Hooks.Collected(*report)
	}
	c.announce(eventEnd)
}

// review decides what a major collection means for the heap's size.
func (c *Collector) review() {
	if c.Heap.Resident() >= firstMeasuredAt && (c.ceiling != 0 || c.lastEnded-c.limitsReadAt > 10*sys.Second) {
		c.measureLimits(0)
	}
	total := c.Stats.Total()
	c.planRelease(c.keeper.Room(pacer.Need{
		Live: c.pacer.Live(), Target: c.pacer.Target(c.pacing()), Largest: c.largest, Allocated: total.Less(c.reviewedAt),
		Size: c.Heap.Available(), Reused: c.Heap.Reused, At: c.lastEnded,
	}))
	if c.trimming || c.retiring {
		c.keeper.NoteRelease(max(c.Heap.Kept().Less(c.keptRuns), c.Heap.SparseRoom.Less(c.keptSparse)))
	}
	c.largest, c.reviewedAt = 0, total
	c.considerCompaction()
}

// abandon drops a cycle that is not yet sweeping, and so frees nothing.
func (c *Collector) abandon() {
	cy := &c.cycle
	if c.Threads.Forked() {
		c.forgetHelpers()
	}
	c.Tracer.Abandon()
	c.Tracer.Round.End()
	if cy.kind != pacer.Minor && cy.stops > 0 {
		c.Heap.UndoWhiten()
	}
	cy.stage, c.remembering = noCycle, false
	c.freePostponed()
}

// giveUp abandons a cycle that cannot go on, and puts off the next until the heap has grown.
func (c *Collector) giveUp() {
	c.abandon()
	if c.cycle.kind == pacer.Full {
		c.retryAt = c.Heap.Size + c.Heap.Size/4
	} else {
		c.wary = true
	}
}
