package collector

import (
	"tansu/internal/sys"
	"tansu/internal/threads"
)

func (c *Collector) forgetHelpers() {
	sys.ArenaAfterFork()
	c.Tracer.Team.AfterFork()
	c.watchWanted.Store(false)
	c.watched.Store(false)
	c.dozing.Store(false)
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
	c.Profile.ForgetMistakes()
	c.clearLinksOfVanished(survivor)
	c.Threads.AfterFork(survivor)
	// The helpers took their part of any marking with them, and the kernel's record stayed with the parent.
	if c.cycle.stage == arming || c.cycle.stage == marking {
		c.abandon()
	}
}

// clearLinksOfVanished ends the links in the frames and thread-local variables of the threads that a fork left behind.
// The child cannot unregister them, and glibc will give their stacks to new threads.
func (c *Collector) clearLinksOfVanished(survivor *threads.Thread) {
	var stacks sys.RangeSet[struct{}]
	for t := range c.Threads.All {
		// A thread that exited without telling may have left its stack to the caller.
		if t != survivor && !t.Grows && !t.Own.Has(sys.ThreadPointer()) {
			stacks.Add(t.Own)
		}
	}
	if !stacks.Empty() {
		c.ShortLinks.ClearWithin(&stacks)
		c.LongLinks.ClearWithin(&stacks)
		stacks.Clear()
	}
}
