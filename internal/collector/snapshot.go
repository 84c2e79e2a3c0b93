package collector

import (
	"syscall"

	"tansu/internal/heap"
	"tansu/internal/snapshot"
	"tansu/internal/snapshot/format"
	"tansu/internal/sys"
)

// observing is for those who want to know what the collector does.
type observing struct {
	Journal snapshot.Journal
	writer  *snapshot.Writer
}

// Record adds an event that began then to the journal, if one is kept.
func (c *Collector) Record(sort format.EventSort, began, took sys.Nanos) {
	if c.Journal.Path != "" && c.MayOpenFiles() {
		c.Journal.Add(format.Event{
			Sort: sort, Heap: c.Serves, Kind: uint8(c.cycle.kind), Began: int64(began), Took: int64(took),
			Live: uint64(c.pacer.Live() + c.promoted), Resident: uint64(c.Heap.Resident()), Allocated: uint64(c.Stats.Total()),
		})
	}
}

// PrepareSnapshot sets memory aside for one, and reports whether there was any.
func (c *Collector) PrepareSnapshot() bool {
	if c.writer == nil {
		c.writer = sys.New[snapshot.Writer]()
	}
	return c.writer != nil
}

// Snapshot writes one, and returns 0 or why it could not. It marks nothing and frees nothing.
func (c *Collector) Snapshot(caller Caller, job *snapshot.Job) syscall.Errno {
	c.NoticeFork(caller.Thread)
	job.Process, job.Resident = sys.ProcessID(), sys.ResidentSize()
	return c.writeSnapshot(caller, job, false)
}

// SnapshotOfCopy is Snapshot in a fork of a process whose threads a debugger had stopped. It takes the lock itself.
func (c *Collector) SnapshotOfCopy(job *snapshot.Job, stopped []format.StoppedThread) syscall.Errno {
	if !c.TryLock() {
		return syscall.EBUSY
	}
	c.Journal.Path = ""
	c.forgetHelpers()
	self, failure := c.Threads.Freeze(stopped, c.Roots.Everything > 0)
	if failure != 0 {
		return failure
	}
	return c.writeSnapshot(Caller{Thread: self}, job, true)
}

func (c *Collector) writeSnapshot(caller Caller, job *snapshot.Job, frozen bool) syscall.Errno {
	if c.phase != idle {
		return syscall.EBUSY
	}
	if !c.PrepareSnapshot() {
		return syscall.ENOMEM
	}
	c.Settle()
	c.SyncAllInterior()
	c.phase = starting
	c.writer.Begin(job, &snapshot.Subject{
		Serves: c.Serves, Heap: &c.Heap, Tracer: &c.Tracer, Roots: &c.Roots, Profile: &c.Profile,
		Weak: &c.Weak, WeakTables: &c.WeakTables, Annotated: c.Inspector.AnyAnnotated,
	})
	stopped := true
	if job.Graph {
		c.Hooks.Starting.Notify(0)
		signals := sys.BlockSignals()
		if stopped = frozen || c.stopWorld(caller.Thread, sys.Forever); stopped {
			c.writeGraph(caller)
		} else {
			c.PushRoots.Notify(0) // to pair with the start hook
		}
		if !frozen {
			c.resumeWorld()
		}
		signals.Restore()
	}
	c.phase = idle
	c.writer.Notice(c.Hazard())
	if c.Serves == format.MallocReport && c.majorsEnded() == 0 {
		c.writer.Notice("the program has allocated too little for Tansu to look for hidden pointers; --stress makes it look sooner")
	}
	if !stopped {
		c.writer.Abandon(syscall.EDEADLK)
	}
	return c.writer.End()
}

func (c *Collector) writeGraph(caller Caller) {
	w := c.writer
	eachReserved := func(visit func(*heap.Bin)) {
		c.Heap.EachSpare(visit)
		for t := range c.Threads.All {
			t.Cache.EachBin(func(_ heap.Kind, _ heap.Class, bin *heap.Bin) { visit(bin) })
		}
	}
	c.Roots.Surveyor = w
	c.Tracer.Survey(w)
	if !c.markRoots(caller, true) {
		w.Notice("some of the process's memory could not be searched for roots")
	}
	eachReserved(c.Heap.Hide)
	w.WriteObjects()
	c.Tracer.Survey(nil)
	c.Roots.Surveyor = nil
	eachReserved(c.Heap.Reveal)
}
