package collector

import (
	"cmp"

	"tansu/internal/heap"
	"tansu/internal/pacer"
	"tansu/internal/snapshot/format"
	"tansu/internal/sys"
)

// This file decides when collecting is done, and by whom. All of it but the marking
// itself is done by the program's threads, a slice at a time, as they refill their caches.

// A Force fixes the kind of the automatic collections, for tests.
type Force uint8

// The choices.
const (
	Unforced Force = iota
	ForceFull
	ForceMinor
	ForceConcurrent
)

const (
	// longestSlice bounds the work that an allocation does at once, and a stop that can be cut short.
	longestSlice = 2 * sys.Millisecond
	forcedStep   = 256 * sys.KiB
	sweepSlice   = 2 * sys.MiB
	choreSpacing = 128 * sys.KiB
	// A program that asks for steps is left alone between them, unless it allocates this much or the heap is full.
	betweenSteps = 4 * sys.MiB
)

// assisting is the account of how much the allocating threads owe to a marking that is under way.
type assisting struct {
	// counted is the pressure when the debt was last added to, and spent what has been allocated in this marking.
	counted, spent sys.Size
	debt           sys.Nanos
}

// pressure returns how much more is in use than after the latest collection.
func (c *Collector) pressure() sys.Size {
	return sys.Size(c.Stats.Allocated.Load()).Less(sys.Size(c.Stats.returned.Load()))
}

// grown returns how much more is in use than after the latest major collection.
func (c *Collector) grown() sys.Size {
	return max(c.promoted+c.pressure(), c.Heap.InBlocks().Less(c.settledBlocks))
}

func (c *Collector) pacing() pacer.Settings {
	return pacer.Settings{
		Ceiling:        min(cmp.Or(c.ceiling, c.Options.MaxHeap), cmp.Or(c.Options.MaxHeap, c.ceiling)),
		Divisor:        uint64(*c.Divisor),
		LeastAllowance: c.Options.LeastAllowance,
		PauseLimit:     cmp.Or(c.Options.PauseLimit, pacer.DefaultPauseLimit),
		SpareCore:      c.Options.Markers > c.activeThreads,
	}
}

func (c *Collector) room() sys.Size { return c.pacer.Room(c.Heap.Available(), c.pacing()) }

func (c *Collector) mayCollect() bool {
	return c.phase == idle && *c.Disabled == 0 && c.Unrecorded == 0 && c.Halted == ""
}

func (c *Collector) mayVolunteer() bool {
	return c.mayCollect() && !c.Options.OnlyOnRequest && c.Heap.Size >= c.retryAt
}

// mayTrack rules out the features that must see all the dead at once, or stop a marking at will.
func (c *Collector) mayTrack() bool {
	return c.tracker != nil && c.Options.Forced != ForceFull && c.Hooks.ShouldStop == 0 &&
		*c.FindLeaks == 0 && !c.Inspector.AnyAnnotated && !c.Heap.HasKind(disclaims)
}

func (c *Collector) wantsMinors() bool {
	if c.compactionWanted {
		return true
	}
	switch c.Options.Forced {
	case Unforced:
		return c.pacer.WantsMinors(c.room(), c.pacing())
	case ForceMinor:
		return true
	}
	return false
}

// concurrentAt returns the growth at which a concurrent cycle should begin, if the next major one should be.
func (c *Collector) concurrentAt() (growth sys.Size, wanted bool) {
	if c.Options.Forced == ForceConcurrent {
		return forcedStep + c.pacer.Live()/4, !c.wary
	}
	room := c.room()
	if c.wary || c.Options.Forced != Unforced || !c.pacer.WantsConcurrent(room, c.pacing()) {
		return 0, false
	}
	return room - c.pacer.Runway(room), true
}

func (c *Collector) nursery() sys.Size {
	if c.Options.Forced == ForceMinor {
		return forcedStep
	}
	return max(c.pacer.Nursery(), c.Options.LeastAllowance)
}

// An occasion is why a full collection is made.
type occasion uint8

const (
	routine   occasion = iota
	urgent             // no minor collections are to follow
	requested          // by the client, who will wait for all of a compaction
)

// Collect collects in full because the client asked, and reports whether it did.
// If abandonIf is not null it may abandon the collection.
func (c *Collector) Collect(caller Caller, abandonIf sys.CFunc) bool {
	collected := c.collectOnRequest(caller, abandonIf, requested)
	c.finishRelease()
	return collected
}

func (c *Collector) collectOnRequest(caller Caller, abandonIf sys.CFunc, why occasion) bool {
	if c.mayCollect() && !c.onErrand {
		// So that a block with no survivor counts as free, even if the caller was allocating from it.
		c.SpillCache(caller.Thread)
	}
	return c.collectFully(caller, abandonIf, why)
}

func (c *Collector) collectFully(caller Caller, abandonIf sys.CFunc, why occasion) bool {
	if !c.mayCollect() || c.haltOnHazard() || abandonIf != 0 && abandonIf.Test(0, 0, 0) {
		return false
	}
	// A program that asks again and again would only pay for protection.
	considerMinors := why == routine || why == requested && (c.remembering && c.promoted > 0 || c.Options.Forced == ForceMinor)
	c.NoticeFork(caller.Thread)
	c.Settle()
	c.wary = false
	c.begin(pacer.Full, considerMinors && c.mayTrack() && c.wantsMinors() && c.StartTracker())
	c.cycle.unhurried = why == requested
	ended := false
	c.timed(func() bool {
		ended = c.stop(caller, sys.Forever, abandonIf) == finished && c.sweep(heap.MaxSize)
		return ended
	})
	return ended
}

// timed runs some of a cycle's work, and ends the cycle if that returns true.
func (c *Collector) timed(work func() bool) {
	began := sys.Now()
	c.phase = starting
	sys.MuteValgrind()
	ended := work()
	sys.UnmuteValgrind()
	took := sys.Now() - began
	c.Record(format.Paused, began, took)
	if c.cycle.report.Total += took; ended {
		c.end()
	}
	c.phase = idle
}

// Settle finishes or abandons the cycle that is under way, if any.
func (c *Collector) Settle() {
	switch c.cycle.stage {
	case noCycle:
	case sweeping:
		c.timed(func() bool { return c.sweep(heap.MaxSize) })
	default:
		c.abandon()
	}
}

// BeginConcurrent begins a concurrent cycle if none is under way, and reports whether it could.
func (c *Collector) BeginConcurrent(caller Caller) bool {
	if !c.mayCollect() || c.cycle.stage != noCycle {
		return false
	}
	c.NoticeFork(caller.Thread)
	if !c.mayTrack() || !c.StartTracker() {
		c.wary = true
		return false
	}
	c.begin(pacer.Concurrent, c.wantsMinors())
	return true
}

// beginIfDue begins a cycle that uses tracking, once that many quarters of its trigger have been reached.
func (c *Collector) beginIfDue(caller Caller, quarters sys.Size) bool {
	round := &c.Tracer.Round
	if round.Active && !c.remembering {
		round.End()
	}
	if c.tracker == nil || !c.mayVolunteer() {
		return false
	}
	if growth, wanted := c.concurrentAt(); (wanted && c.grown() >= growth/4*quarters || c.compactionWanted && !c.wary) && c.BeginConcurrent(caller) {
		return true
	}
	// Each minor collection takes a compaction further, and a program that asks for a step has time for one.
	if !c.remembering || c.pressure() < c.nursery()/4*quarters && (!round.Active || quarters == 4 && c.pressure() < forcedStep) {
		return false
	}
	// Minor collections alone would never find what has died old.
	if !round.Active && sys.Now()-c.lastEnded > max(10*sys.Second, 200*c.pacer.FullPause()) && c.BeginConcurrent(caller) {
		return true
	}
	if c.NoticeFork(caller.Thread); !c.mayTrack() || !c.Heap.KnowsYoung() || !c.checkTracker() {
		c.remembering = false
		return false
	}
	c.begin(pacer.Minor, true)
	return true
}

// keepPace does an allocating thread's share of the collecting.
func (c *Collector) keepPace(caller Caller, size sys.Size) {
	cy := &c.cycle
	if c.phase != idle {
		return
	}
	if cy.stage != noCycle {
		c.NoticeFork(caller.Thread)
	}
	underWay := cy.stage != noCycle || c.beginIfDue(caller, 4)
	if total := c.Stats.Total(); total < c.stepExpectedBy && (!underWay || cy.stage == sweeping || c.grown() < cy.room) {
		return
	} else if !underWay {
		// Slices in a row would add up to a pause.
		if total >= c.nextChoreAt {
			c.nextChoreAt = total + choreSpacing
			c.doChore()
		}
		return
	}
	if cy.stage == sweeping {
		c.timed(func() bool { return c.sweep(max(sweepSlice, min(16*size, 32*sweepSlice))) })
		return
	}
	// The program pays in time for what it allocates, and more the less runway is left.
	pressure, runway := c.pressure(), c.pacer.Runway(cy.room)
	if cy.stops > 0 {
		now := sys.Now()
		cy.marking, cy.lastCalled = cy.marking+min(now-cy.lastCalled, longestSlice), now
		cy.spent += pressure.Less(cy.counted)
		cy.debt += pacer.Debt(c.pacer.ConcurrentWork(), pressure.Less(cy.counted), cy.spent, runway, c.Options.Markers > 1)
	}
	cy.counted = pressure
	const leastPayment = 100 * sys.Microsecond
	limit := min(longestSlice, c.pacing().PauseLimit)
	if cy.debt < leastPayment && !c.Tracer.Team.Idle() {
		return
	}
	payment := min(cy.debt, limit/2)
	if cy.spent > 2*runway {
		payment = cy.debt
	}
	cy.debt -= payment
	if cy.kind == pacer.Minor && !c.pacer.NearsLimit(c.pacing()) {
		// It cannot take longer than a full collection may, and cutting it short would grow the heap.
		limit = c.pacing().PauseLimit / 2
	}
	c.advance(caller, sys.Now()+payment, limit)
}

// doChore does a slice of the work that is left between cycles, and reports whether there was any.
func (c *Collector) doChore() bool { return c.unprotectSome() || c.releaseSlice() }

// sliceSize is how much of the heap to protect, unprotect or sweep at once.
func (c *Collector) sliceSize() sys.Size {
	if c.pacing().PauseLimit < longestSlice {
		return sweepSlice
	}
	return 4 * sweepSlice
}

// advance takes the cycle one step on, marking until the deadline if there is marking to do, or stopping for about stopLimit.
func (c *Collector) advance(caller Caller, deadline, stopLimit sys.Nanos) {
	cy, team := &c.cycle, &c.Tracer.Team
	c.timed(func() bool {
		switch first := cy.stops == 0 && cy.kind == pacer.Minor; {
		case cy.stage == sweeping:
			return c.sweep(c.sliceSize())
		case !team.Idle():
			team.Assist(deadline)
		case !cy.caughtUp && !first:
			if !c.cleanSlice() {
				c.giveUp()
			} else if c.Tracer.HasWork() {
				c.hireHelpers()
				team.Share()
			}
		case *c.Disabled == 0 && c.Unrecorded == 0:
			// Each stop is given longer than the last, so that one of them is enough.
			cy.stage, cy.cleaning = marking, cleaning{}
			return c.stop(caller, stopLimit+stopLimit*sys.Nanos(cy.stops/2*(cy.stops/4))/2, 0) == finished && cy.kind == pacer.Minor
		}
		return false
	})
}

// Step works for at most about that long, if there is anything worth doing, and reports whether some is left.
func (c *Collector) Step(caller Caller, budget sys.Nanos) bool {
	cy, deadline := &c.cycle, sys.Now()+budget
	if c.phase != idle || *c.Disabled != 0 {
		return false
	}
	c.stepExpectedBy = c.Stats.Total() + betweenSteps
	if c.NoticeFork(caller.Thread); cy.stage == noCycle && !c.beginIfDue(caller, 3) {
		if c.pacer.FullPause() <= budget {
			c.CollectIfDue(caller)
		}
	}
	// A stop has fixed costs, so it is begun only with most of the budget left.
	for left := budget; cy.stage != noCycle && left > budget/8 && (left > budget/4*3 || !c.isStopNext()); left = deadline - sys.Now() {
		c.advance(caller, deadline-budget/16, left/4*3)
	}
	cy.debt = 0
	for cy.stage == noCycle && deadline-sys.Now() > budget/4 && c.doChore() {
	}
	compacting := (c.Tracer.Round.Active || c.compactionWanted && !c.wary) && c.tracker != nil && c.mayVolunteer()
	return cy.stage != noCycle || c.retiring || c.trimming || compacting
}

func (c *Collector) isStopNext() bool {
	return c.cycle.stage != sweeping && c.cycle.caughtUp && c.Tracer.Team.Idle()
}

// CollectIfDue collects in full if the program has used up most of its room.
func (c *Collector) CollectIfDue(caller Caller) {
	if c.mayVolunteer() && c.cycle.stage == noCycle && c.grown() >= max(c.pacer.Allowance(c.pacing()), c.room()/4*3) {
		c.collectFully(caller, c.Hooks.ShouldStop, routine)
	}
}
