package collector

import (
	"tansu/internal/heap"
	"tansu/internal/mark"
	"tansu/internal/pacer"
	"tansu/internal/sys"
	"tansu/internal/threads"
)

// A phase says what the holder of the lock is in the middle of, for the sake of callbacks that call back in.
type phase uint8

const (
	idle     phase = iota
	starting       // or ending: the heap is in order, but no other collection may begin
	rooting        // the root hook may push roots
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

// Collect collects in full because the client asked, and reports whether it did.
// If stop is not null it may abandon the collection.
func (c *Collector) Collect(caller Caller, stop sys.CFunc) bool {
	if c.mayCollect() {
		// So that a block with no survivor counts as free, even if the caller was allocating from it.
		c.SpillCache(caller.Thread)
	}
	return c.collect(caller, stop)
}

func (c *Collector) mayCollect() bool {
	return c.phase == idle && *c.Disabled == 0 && c.Unrecorded == 0
}

func (c *Collector) collect(caller Caller, stop sys.CFunc) bool {
	if !c.mayCollect() || stop != 0 && stop.Test(0, 0, 0) {
		return false
	}
	c.NoticeFork(caller.Thread)
	c.SyncAllInterior()
	c.phase = starting
	sys.MuteValgrind()
	done := !c.Threads.KnownUnstoppable(caller.Thread) && c.cycle(caller, stop)
	sys.UnmuteValgrind()
	c.phase, c.retryAt = idle, 0
	if !done {
		c.retryAt = c.Heap.Size + c.Heap.Size/4
	}
	return done
}

// cycle is one collection.
func (c *Collector) cycle(caller Caller, stop sys.CFunc) bool {
	var report Report
	began := sys.Now()

	// 1. Do what can be done while the program runs.
	c.announce(eventStart)
	c.Hooks.Starting.Notify(0)
	c.Toggles.Update()
	c.Heap.PrepareToMark()
	report.Helped = stop == 0 && c.hireHelpers()

	// 2. Stop the other threads. This thread's own signal handlers could move pointers too.
	c.announce(eventBeforeStop)
	stopping, signals := sys.Now(), sys.BlockSignals()
	stopped := c.stopWorld(caller.Thread)
	c.announce(eventAfterStop)

	// 3. Mark what the roots reach, then what finalizers will need, and clear the links to the rest.
	var reserved, finalizable sys.Size
	marked := false
	if stopped {
		c.phase = tracing
		c.announce(eventMarkStart)
		reserved = c.beginMarking()
		if marked = c.markRoots(caller) && c.markRest(stop, report.Helped); marked {
			finalizable = c.settleWeakReferences()
			*c.Number++
			c.announce(eventMarkEnd)
		}
	} else {
		// Crystal locks in the start hook and unlocks in the root hook, so they must always pair.
		c.PushRoots.Notify(0)
	}

	// 4. Let the other threads go on. They allocate from their caches until they need the lock.
	c.announce(eventBeforeResume)
	c.resumeWorld()
	signals.Restore()
	report.Stopped = sys.Now() - stopping
	c.announce(eventAfterResume)
	if !marked {
		c.abandon(stopped)
		return false
	}

	// 5. Let the client see the dead, then reclaim them.
	c.announce(eventReclaimStart)
	c.lastRites()
	report.Survivors, report.Roots = c.Heap.Reclaim(), c.Roots.Scanned
	c.phase = starting
	c.announce(eventReclaimEnd)

	// 6. Decide when the next one is due.
	report.Total = sys.Now() - began
	c.account(report, began, reserved+finalizable)
	c.announce(eventEnd)
	return true
}

func (c *Collector) beginMarking() (reserved sys.Size) {
	c.Heap.BeginMarking()
	for t := range c.Threads.All {
		reserved += c.Heap.MarkReserved(&t.Cache)
	}
	return reserved
}

// markRoots returns false if some roots could not be found.
func (c *Collector) markRoots(caller Caller) bool {
	marker := &c.Tracer.Marker
	c.Tracer.LogRoots(c.Heap.Verify)
	c.Roots.Begin(caller.Thread.ID)

	// The hook comes before the threads, since it may change their stack bottoms.
	c.phase = rooting
	c.PushRoots.Notify(0)
	c.phase = tracing

	c.Roots.ScanSegments(*c.NoData == 0)
	c.Roots.ScanAdded()
	c.Roots.ScanFibers()
	for t := range c.Threads.All {
		c.SyncStackBottom(t)
		if t == caller.Thread {
			c.Roots.ScanThread(t, threads.Position{SP: caller.SP, SignalStack: sys.CurrentSignalStack()})
		} else {
			c.Roots.ScanThread(t, t.Position())
		}
	}
	for value := range c.Threads.LaunchValues {
		marker.MarkWord(value, mark.Stack)
	}
	c.Finalizers.ScanRoots(marker)
	c.Toggles.ScanRoots(marker)
	c.markImmortals()
	complete := c.Roots.ScanWide()

	c.Roots.End()
	c.Tracer.LogRoots(false)
	if !complete && !c.warnedWide {
		c.warnedWide = true
		new(sys.Line).Message("the program has undeclared fibers, and its mappings cannot be read from procfs; nothing is freed until they can").Print(sys.Stderr)
	}
	return complete
}

// markImmortals treats as roots the uncollectable objects, and the contents of those whose disclaim procedures need them.
func (c *Collector) markImmortals() {
	isRoot := func(kind *heap.KindInfo) bool { return kind.InUse && (kind.Immortal || kind.ScanDead) }
	if !c.Heap.HasKind(isRoot) {
		return
	}
	c.Heap.EachObject(isRoot, func(object heap.Object) {
		if c.Heap.Kind(object.Kind).Immortal {
			c.Tracer.MarkWord(object.Start, mark.Stack)
		} else if c.Heap.IsWhite(object.Start) {
			c.Tracer.ScanObject(object)
		}
	})
}

// markRest returns false if the client stopped it.
func (c *Collector) markRest(stop sys.CFunc, helped bool) bool {
	if helped {
		c.Tracer.Team.Finish()
	} else if stop != 0 && stop.Test(0, 0, 0) || !c.Tracer.Finish(stop) {
		return false
	}
	if c.Heap.Verify {
		c.Tracer.Audit()
	}
	return true
}

// settleWeakReferences returns the size of the objects that live on only to be finalized.
func (c *Collector) settleWeakReferences() sys.Size {
	c.ShortLinks.ClearDead(&c.Heap)
	finalizable := c.Finalizers.QueueDead(&c.Heap, &c.Tracer)
	c.LongLinks.ClearDead(&c.Heap)
	c.ShortLinks.ForgetInsideDead(&c.Heap)
	c.LongLinks.ForgetInsideDead(&c.Heap)
	c.Toggles.ForgetDead(&c.Heap)
	return finalizable
}

// abandon ends a collection that must free nothing.
func (c *Collector) abandon(markingBegan bool) {
	if markingBegan {
		c.Tracer.Abandon()
		c.Tracer.ForgetRoots()
		c.Heap.MarkEverything()
		c.Heap.Reclaim()
	}
}

// lastRites makes the calls that may need locks of the C library, which a stopped thread could hold.
func (c *Collector) lastRites() {
	c.Finalizers.Announce(c.Hooks.AwaitingFinalizer)
	c.Inspector.Inspect(&c.Heap, *c.FindLeaks != 0)
	disclaims := func(kind *heap.KindInfo) bool { return kind.InUse && kind.Disclaim != 0 }
	if !c.Heap.HasKind(disclaims) {
		return
	}
	c.Heap.EachObject(disclaims, func(object heap.Object) {
		if c.Heap.IsWhite(object.Start) && c.Heap.Kind(object.Kind).Disclaim.Test(object.Start, 0, 0) {
			c.Heap.Mark(object.Start)
		}
	})
}

// account starts the figures of the next cycle. Passing is the part of the survivors that the program cannot reach.
func (c *Collector) account(report Report, began sys.Nanos, passing sys.Size) {
	pressure, stats := c.pressure(), &c.Stats
	stats.ReclaimedBefore += stats.Reclaimed
	stats.Reclaimed = (c.pacer.Live() + pressure).Less(report.Survivors.Total())
	stats.AllocatedBefore += sys.Size(stats.Allocated.Swap(0))
	stats.Freed.Store(0)
	stats.returned.Store(0)
	stats.Collecting += report.Total
	c.pacer.Record(pacer.Cycle{
		Allocated: pressure, Running: began - c.lastEnded, Collecting: report.Total,
		Scanned: report.Survivors.Scanned, PointerFree: report.Survivors.PointerFree, Passing: passing, Roots: report.Roots,
	})
	c.lastEnded = began + report.Total

	if c.Finalizers.Pending.Load() {
		*c.FinalizersDue = 1
	}
	if object := c.Finalizers.InCycle; object != 0 {
		c.Warn("GC Warning: Finalization cycle involving %p\n\x00", object)
	}
	if c.Hooks.Collected != nil {
		c.Hooks.Collected(report)
	}
}

// PushRange is for the root hook. It does nothing at any other time.
func (c *Collector) PushRange(r sys.Range, source mark.Source) {
	if c.phase == rooting {
		c.Roots.Scanned += r.Words().Size()
		c.Tracer.ScanRange(r, source)
	}
}

// PushFinalizers is for the root hook too.
func (c *Collector) PushFinalizers() {
	if c.phase == rooting {
		c.Finalizers.ScanRoots(&c.Tracer.Marker)
	}
}
