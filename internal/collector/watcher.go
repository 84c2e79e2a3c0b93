package collector

import (
	"tansu/internal/mark"
	"tansu/internal/sys"
	"tansu/internal/threads"
)

// A watch is what the watcher has seen of the program.
type watch struct {
	// total had been allocated at quietSince, and less than trickle more since.
	total      sys.Size
	quietSince sys.Nanos
	// The thread had run for cpuTime at stillSince, and has not since. It stopped at most doubt before.
	thread                               sys.TaskID
	cpuTime, stillSince, doubt, lookedAt sys.Nanos
	// unheard says that an errand was not taken, so that no more are sent.
	unheard bool
}

func (w *watch) look(c *Collector) {
	thread := sys.TaskID(c.allocator.Load())
	total, cpuTime, now := c.Stats.Total(), thread.CPUTime(), sys.Now()
	if w.quietSince == 0 || total.Less(w.total) >= trickle {
		w.total, w.quietSince = total, now
	}
	if thread != w.thread {
		w.thread, w.stillSince, w.doubt = thread, now, now
	} else if cpuTime != w.cpuTime {
		w.stillSince, w.doubt = now, now-w.lookedAt
	}
	w.cpuTime, w.lookedAt = cpuTime, now
}

// Help is the life of a helper thread. It takes the lock itself.
func (c *Collector) Help(marker *mark.Marker) {
	const patience = 2 * sys.Second
	for team := &c.Tracer.Team; marker != nil; {
		summons := team.Summons.Load()
		if c.watchWanted.Swap(false) {
			c.keepWatch(marker)
		}
		if c.Options.Markers > 1 {
			marker.Help(patience, sys.Forever, summons)
		}
		if team.Summons.Load() != summons {
			continue
		}
		// A request for a watcher may have counted on this thread.
		if team.Dismiss(marker); !c.watchWanted.Load() {
			return
		}
		marker = team.Hire(1)
	}
}

// keepWatch goes on helping between its looks, if there is a core for that.
func (c *Collector) keepWatch(marker *mark.Marker) {
	// A program that computes is looked at less often after this many quick ticks.
	const quickLooks = 1000
	var w watch
	for begun, misses := false, 0; c.Threads.Count() > 0 && c.Stats.Total() != c.tidiedAt && (!begun || c.tidyStage != notTidying); {
		summons, pause := c.Tracer.Team.Summons.Load(), slowTick
		switch w.look(c); {
		case w.lookedAt < c.tidyAfter && !c.hasBurst():
			c.dozing.Store(true)
			pause = c.tidyAfter - w.lookedAt
		case w.lookedAt < w.quietSince+idleAfter:
			begun, misses = false, 0
		default:
			if host, sleep := c.findHost(&w); sleep == threads.Awake {
				misses++
			} else {
				w.unheard = !c.tidyThrough(host, sleep, !begun) || w.unheard
				begun, misses = true, 0
			}
			if misses < quickLooks {
				pause = quickTick
			}
		}
		if c.Options.Markers > 1 {
			marker.Help(pause, sys.Now()+pause, summons)
		} else {
			c.Tracer.Team.Summons.Wait(summons, pause)
		}
	}
	c.dozing.Store(false)
	c.watched.Store(false)
}

// findHost looks for a thread in a Sound sleep. If it finds none it says Awake, unless none is running.
func (c *Collector) findHost(w *watch) (host sys.TaskID, sleep threads.Sleep) {
	host, sleep = w.thread, threads.Light
	if w.unheard || !c.Threads.CanSendErrands() || !c.MayOpenFiles() {
		return host, sleep
	}
	if sleep = c.Errand.Observe(host, w.stillSince, w.doubt); sleep == threads.Sound || c.Threads.Count() == 1 && w.cpuTime != 0 {
		return host, sleep
	}
	c.Lock()
	for t := range c.Threads.All {
		// Only the allocator has been watched, so nothing says when another's wait began.
		if t.ID != w.thread && !t.Suspended && c.Errand.Observe(t.ID, 0, w.lookedAt) == threads.Sound {
			host, sleep = t.ID, threads.Sound
			break
		}
	}
	c.Unlock()
	return host, sleep
}

// tidyThrough takes a tidying one step on, or begins one. It returns false if the host did not answer.
func (c *Collector) tidyThrough(host sys.TaskID, sleep threads.Sleep, first bool) bool {
	if first {
		c.Lock()
		c.tidying = tidying{tidyStage: settling, resident: c.Heap.Resident()}
		prepared := c.Errand.Prepare()
		if c.Unlock(); !prepared {
			return false
		}
	}
	if sleep == threads.Sound {
		return c.Threads.Send(c.Errand, host)
	}
	c.Lock()
	if c.phase == idle {
		c.releaseWithoutCollecting()
	}
	c.Unlock()
	return true
}
