package collector

import (
	"sync/atomic"

	"tansu/internal/pacer"
	"tansu/internal/sys"
	"tansu/internal/threads"
)

// When a program with a large heap stops allocating, its heap is tidied: collected, compacted and
// released. A helper thread, the watcher, notices, but does not collect. It sends errands to one of the program's
// waiting threads, so that hooks run on the sort of thread that they expect. Then it leaves.
//
// The watcher keeps off the lock while a lone thread runs, since a raw fork would leave it held in the child.
type idling struct {
	// watchWanted asks a helper to become the watcher, and watched says that one has. They change without the lock.
	watchWanted, watched atomic.Bool
	// dozing says that the watcher sleeps until tidyAfter.
	dozing atomic.Bool
	// allocator is the latest thread to refill.
	allocator atomic.Int32
	// watchFrom is raised if a watcher cannot be started.
	watchFrom sys.Size

	// tidiedAt is the total allocation at the latest tidying. The next waits for tidyAfter, unless much has been allocated.
	tidiedAt, burst      sys.Size
	tidyEnded, tidyAfter sys.Nanos
	tidyCost             sys.Nanos
	tidying
}

// tidying is the progress of one tidying.
type tidying struct {
	tidyStage tidyStage
	// majors and resident are from its start, and cost is what it has taken so far.
	majors   int
	resident sys.Size
	cost     sys.Nanos
	// onErrand rules out making threads, and changing the cache of a thread that could be in the middle of using it.
	onErrand bool
}

type tidyStage uint8

const (
	notTidying tidyStage = iota
	settling
	collecting
	givingBack
)

const (
	leastWatched = 32 * sys.MiB
	// A program is idle once it has allocated less than trickle in idleAfter.
	idleAfter, trickle = 5 * sys.Second, sys.MiB
	// Ticks bound the error in a timeout that the kernel does not keep.
	slowTick, quickTick = 100 * sys.Millisecond, 2 * sys.Millisecond
)

// noteActivity is told of each refill.
func (c *Collector) noteActivity(self *threads.Thread) {
	if c.allocator.Load() != int32(self.ID) {
		c.allocator.Store(int32(self.ID))
	}
	switch {
	case c.dozing.Load() && c.hasBurst():
		c.WakeWatcher()
	case c.watched.Load() || c.Heap.Resident() < max(leastWatched, c.watchFrom) || c.phase != idle:
	case c.Options.NoThreads || c.Options.KeepMemory || c.Hooks.StartHelper == 0:
	default:
		c.NoticeFork(self)
		c.watched.Store(true)
		c.watchWanted.Store(true)
		if c.WakeWatcher(); !c.hire(1) && c.watchWanted.Swap(false) {
			c.watched.Store(false)
			c.watchFrom = 2 * c.Heap.Resident()
		}
	}
}

// WakeWatcher makes the watcher look again. It needs no lock.
func (c *Collector) WakeWatcher() {
	c.dozing.Store(false)
	c.Tracer.Team.Summons.Add(1)
	c.Tracer.Team.Summons.WakeAll()
	c.Tracer.Team.Wake()
}

func (c *Collector) hasBurst() bool { return c.Stats.Total().Less(c.tidiedAt) >= c.burst }

func (c *Collector) majorsEnded() int {
	return c.Stats.Collections[pacer.Full] + c.Stats.Collections[pacer.Concurrent]
}

// Idle tidies the heap now, if that may be worth its cost. An event loop can call it whenever it is about to wait.
func (c *Collector) Idle(caller Caller) {
	now := sys.Now()
	if c.Stats.Total() == c.tidiedAt || now < c.tidyAfter && (!c.hasBurst() || now < c.tidyEnded+20*c.tidyCost) || !c.mayCollect() {
		return
	}
	c.tidying = tidying{resident: c.Heap.Resident()}
	c.tidyAtOnce(caller)
	c.finishRelease()
	c.cost = sys.Now() - now
	c.endTidying()
}

func (c *Collector) tidyAtOnce(caller Caller) {
	if c.collectOnRequest(caller, c.Hooks.ShouldStop, urgent) && c.compactionWanted {
		c.collectOnRequest(caller, c.Hooks.ShouldStop, requested)
	}
	c.planFullRelease()
}

// endTidying puts the next one off, and for longer each time that one gains little.
func (c *Collector) endTidying() {
	const longestGap = 600 * sys.Second
	gap := 100 * c.cost
	if c.Heap.Resident() > c.resident/8*7 {
		gap = max(gap, min(2*(c.tidyAfter-c.tidyEnded), longestGap))
	}
	c.tidiedAt, c.burst, c.tidyCost, c.tidyEnded = c.Stats.Total(), max(c.Heap.Resident()/4, 4*sys.MiB), c.cost, sys.Now()
	c.tidyAfter, c.tidyStage = c.tidyEnded+gap, notTidying
}

// RunErrand is called in a signal handler, by a thread that was waiting in the kernel. It takes the lock itself, if that is free.
func (c *Collector) RunErrand(self *threads.Thread) {
	if !c.TryLock() {
		return
	}
	began := sys.Now()
	c.onErrand = true
	c.tidySome(Caller{Thread: self})
	c.onErrand = false
	c.cost += sys.Now() - began
	c.Unlock()
}

// tidySome keeps the thread for a few milliseconds, since its wait may end at any time. Without tracking it cannot.
func (c *Collector) tidySome(caller Caller) {
	const budget, shortPause = longestSlice, 10 * sys.Millisecond
	underWay := c.cycle.stage != noCycle
	switch {
	case c.tidyStage == notTidying || c.phase != idle:
	case !c.mayCollect() || c.Options.OnlyOnRequest:
		c.releaseWithoutCollecting()
	case c.tidyStage == settling && !underWay:
		c.tidyStage, c.majors = collecting, c.majorsEnded()
		if c.pacer.FullPause() > shortPause && c.BeginConcurrent(caller) {
			return
		}
		fallthrough
	case c.tidyStage == collecting && !underWay && c.majors == c.majorsEnded():
		c.tidyAtOnce(caller)
		c.tidyStage = givingBack
	case c.Step(caller, budget):
	case c.tidyStage == collecting && c.majors != c.majorsEnded():
		c.planFullRelease()
		c.tidyStage = givingBack
	case c.tidyStage == givingBack:
		c.endTidying()
	}
}

// releaseWithoutCollecting is the whole of a tidying that cannot collect, a slice at a time.
func (c *Collector) releaseWithoutCollecting() {
	switch {
	case c.cycle.stage == sweeping:
		// Ending the cycle would call the client.
		c.endTidying()
	case c.tidyStage != givingBack || c.cycle.stage != noCycle:
		c.Settle()
		c.planFullRelease()
		c.tidyStage = givingBack
	case !c.releaseSlice():
		c.endTidying()
	}
}
