package collector

import (
	"tansu/internal/heap"
	"tansu/internal/pacer"
	"tansu/internal/sys"
	"tansu/internal/threads"
)

func (c *Collector) announceParked(event Event) {
	if c.Hooks.ThreadEvent == 0 {
		return
	}
	for t := range c.Threads.All {
		if t.IsParked() && !t.Suspended {
			c.Hooks.ThreadEvent.Call(sys.Addr(event), sys.Addr(t.Handle), 0, 0)
		}
	}
}

// stopWorld reports whether every other thread stopped. Either way resumeWorld must follow.
func (c *Collector) stopWorld(self *threads.Thread) bool {
	stopped := c.Threads.StopAll(self)
	c.activeThreads = 0
	for t := range c.Threads.All {
		if t.Blocked.SP == 0 {
			c.activeThreads++
		}
	}
	c.announceParked(eventThreadSuspended)
	return stopped
}

func (c *Collector) resumeWorld() {
	c.announceParked(eventThreadResumed)
	c.Threads.ResumeAll()
}

// HoldWorld stops the other threads for the client, until ReleaseWorld.
func (c *Collector) HoldWorld(self *threads.Thread) {
	c.NoticeFork(self)
	c.phase = starting
	c.stopWorld(self)
}

// ReleaseWorld undoes HoldWorld.
func (c *Collector) ReleaseWorld() {
	c.resumeWorld()
	c.phase = idle
}

// hireHelpers starts the helpers that the coming marking is worth, and reports whether it should use any.
func (c *Collector) hireHelpers() bool {
	// Below this, waking a helper costs more than it saves.
	const workPerHelper = 2 * sys.MiB
	work := c.pacer.ExpectedWork(c.Heap.InBlocks())
	helpers := min(c.Options.Markers-1, int(work/workPerHelper))
	if c.cycle.kind == pacer.Concurrent {
		helpers = min(c.Options.Markers-1, max(helpers, 1))
	}
	c.hire(helpers)
	return helpers > 0
}

// hire tries to have that many helpers.
func (c *Collector) hire(helpers int) {
	team := &c.Tracer.Team
	for marker := team.Hire(helpers); marker != nil; marker = team.Hire(helpers) {
		if !c.Hooks.StartHelper.Test(sys.AddrOf(marker), 0, 0) {
			team.Dismiss(marker)
			break
		}
	}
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
	if c.Options.MaxHeap != 0 {
		expected = min(expected, c.Options.MaxHeap)
	}
	if c.Heap.PlanPaging(max(expected, c.Heap.Size)) {
		c.NoticeFork(self)
		c.hire(1)
		c.Tracer.Team.Wake()
	}
}

// SyncStackBottom brings the primordial thread's record up to date with its variable.
func (c *Collector) SyncStackBottom(t *threads.Thread) {
	if t.Primordial {
		t.Bottom = *c.StackBottom
	}
}

// SetStackBottom declares the cold end of a thread's current stack.
func (c *Collector) SetStackBottom(t *threads.Thread, bottom sys.Addr) {
	if c.phase == rooting {
		c.Roots.HookMovesBottoms = true
	}
	if t.Bottom = bottom; t.Primordial {
		*c.StackBottom = bottom
	}
}

// SpillCache gives the calling thread's reserved slots to the other threads.
func (c *Collector) SpillCache(self *threads.Thread) {
	self.Cache.EachBin(func(kind heap.Kind, class heap.Class, bin *heap.Bin) {
		freed := sys.Size(bin.Freed)
		c.countFreed(freed, c.Heap.Spill(kind, class, bin))
	})
}

// RemoveThread forgets the calling thread.
func (c *Collector) RemoveThread(self *threads.Thread) {
	c.SpillCache(self)
	c.Threads.Remove(self)
}

func (c *Collector) forgetHelpers() {
	sys.ArenaAfterFork()
	c.Tracer.Team.AfterFork()
}

// NoticeFork puts a child process in order, if it has not been already. A raw fork runs no
// handler, so this comes before anything that involves other threads. Self may be nil.
func (c *Collector) NoticeFork(self *threads.Thread) {
	if !c.Threads.Forked() {
		return
	}
	survivor := self
	if survivor == nil && sys.ThreadID() != sys.ProcessID() {
		// The caller was made after a raw fork.
		for t := range c.Threads.All {
			if t.Primordial {
				survivor = t
			}
		}
	}
	c.forgetHelpers()
	c.Threads.AfterFork(survivor)
	// The helpers took their part of any marking with them, and the kernel's record stayed with the parent.
	if c.cycle.stage == arming || c.cycle.stage == marking {
		c.abandon()
	}
}
