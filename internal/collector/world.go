package collector

import (
	"tansu/internal/heap"
	"tansu/internal/pacer"
	"tansu/internal/snapshot/format"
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
// It waits that long for the end of a stop by the process's other collector.
func (c *Collector) stopWorld(self *threads.Thread, patience sys.Nanos) bool {
	everyone := c.Roots.Everything > 0
	stopped := !c.Threads.IsGuest() && c.Threads.ClaimWorld(patience) && c.Threads.StopAll(self, everyone) && (!everyone || sys.IsAlone() || c.Threads.StopStrangers(c.Roots.Text()))
	c.activeThreads = 0
	for t := range c.Threads.All {
		if t.Blocked.SP == 0 {
			c.activeThreads++
		}
	}
	c.announceParked(eventThreadSuspended)
	return stopped
}

// patience is for a collection's stop. The other collector may be waiting for this very thread: to leave a signal handler, or malloc.
func (c *Collector) patience() sys.Nanos {
	switch {
	case c.onErrand:
		return 0
	case c.Serves != format.Collected:
		return 50 * sys.Millisecond
	}
	return sys.Forever
}

func (c *Collector) resumeWorld() {
	c.announceParked(eventThreadResumed)
	c.Threads.ResumeAll()
}

// HoldWorld stops the other threads for the client, until ReleaseWorld.
func (c *Collector) HoldWorld(self *threads.Thread) {
	c.NoticeFork(self)
	c.phase = starting
	c.stopWorld(self, sys.Forever)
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

// hire tries to have that many helpers, and returns false if a thread could not be made.
func (c *Collector) hire(helpers int) bool {
	if c.onErrand || helpers > 0 && c.Threads.IsGuest() {
		return false
	}
	team := &c.Tracer.Team
	for marker := team.Hire(helpers); marker != nil; marker = team.Hire(helpers) {
		if !c.Hooks.StartHelper.Test(sys.AddrOf(marker), 0, 0) {
			team.Dismiss(marker)
			return false
		}
	}
	return true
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
	if c.Threads.Remove(self); c.Threads.Count() == 0 {
		c.WakeWatcher() // which would keep the process alive
	}
}
