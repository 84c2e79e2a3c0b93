package collector

import (
	"tansu/internal/heap"
	"tansu/internal/mark"
	"tansu/internal/pacer"
	"tansu/internal/snapshot/format"
	"tansu/internal/sys"
	"tansu/internal/threads"
)

// markRoots returns false if some roots could not be found. Unless fromScratch, the old immortal objects are marked already.
func (c *Collector) markRoots(caller Caller, fromScratch bool) bool {
	marker := &c.Tracer.Marker
	c.Tracer.ForgetRoots()
	c.Tracer.LogRoots(c.Heap.Verify)
	c.Roots.Begin(caller.Thread.ID)

	// The hook comes before the threads, since it may change their stack bottoms.
	c.phase = rooting
	c.Roots.Enter(format.Pushed, 0, sys.Range{})
	c.PushRoots.Notify(0)
	c.phase = tracing

	c.Roots.ScanSegments(*c.NoData == 0)
	c.Roots.ScanAdded()
	c.Roots.ScanFibers()
	for t := range c.Threads.All {
		c.SyncStackBottom(t)
		if t == caller.Thread && caller.SP == 0 {
			c.Roots.ScanThread(t, t.InterruptedAt())
		} else if t == caller.Thread {
			c.Roots.ScanThread(t, threads.Position{SP: caller.SP, SignalStack: sys.CurrentSignalStack()})
		} else {
			c.Roots.ScanThread(t, t.Position())
		}
	}
	c.Roots.Enter(format.Pinned, 0, sys.Range{})
	for value := range c.Threads.LaunchValues {
		marker.MarkWord(value, mark.Stack)
	}
	for _, pin := range c.Pins.Objects() {
		marker.MarkWord(pin.Key, mark.Stack)
	}
	c.Toggles.ScanRoots(marker)
	c.Roots.Enter(format.Finalizing, 0, sys.Range{})
	c.Finalizers.ScanRoots(marker, !fromScratch && !c.Heap.Verify)
	marker.MarkWord(c.Instances.Due.First, mark.Stack)
	c.Roots.Enter(format.Uncollectable, 0, sys.Range{})
	c.markImmortals(fromScratch)
	complete := c.Roots.ScanWide()

	c.Roots.End()
	c.Tracer.LogRoots(false)
	return complete
}

func (c *Collector) warnOfMissedRoots() {
	if !c.warnedWide {
		c.warnedWide = true
		new(sys.Line).Message("all memory has to be scanned for pointers, and the mappings cannot be read from /proc; nothing is freed until they can").Warn()
	}
}

// markImmortals treats as roots the uncollectable objects, and the contents of those whose disclaim procedures need them.
func (c *Collector) markImmortals(all bool) {
	isRoot := func(kind *heap.KindInfo) bool { return kind.InUse && (kind.Immortal || kind.ScanDead) }
	visit := func(object heap.Object) {
		if c.Heap.Kind(object.Kind).Immortal {
			c.Tracer.MarkWord(object.Start, mark.Stack)
		} else if c.Heap.IsWhite(object.Start) {
			c.Tracer.ScanObject(object)
		}
	}
	switch {
	case !c.Heap.HasKind(isRoot):
	case all || c.Heap.HasKind(disclaims):
		c.Heap.EachObject(isRoot, visit)
	default:
		c.Heap.EachYoungObject(isRoot, visit)
	}
}

// PushRange is for the root hook. It does nothing at any other time.
func (c *Collector) PushRange(r sys.Range, source mark.Source) {
	if c.phase == rooting && !r.Empty() {
		c.Roots.ScanPushed(r, source)
	}
}

// PushFinalizers is for the root hook too.
func (c *Collector) PushFinalizers() {
	if c.phase == rooting {
		c.Finalizers.ScanRoots(&c.Tracer.Marker, false)
	}
}

// SetMark changes an object's mark for the client.
func (c *Collector) SetMark(a sys.Addr, marked bool) {
	if c.phase == idle {
		// Marks made by hand break inv.written.
		c.Settle()
		c.remembering = false
	}
	switch object := c.Heap.ObjectAt(a).Start; {
	case object == 0:
	case marked:
		c.Tracer.MarkUnscanned(object)
	case c.phase == idle || c.cycle.kind == pacer.Full && !c.cycle.minorsFollow:
		c.Heap.Unmark(object)
	}
}

// ScanLaxly makes more words count as pointers, from the next collection on. That one must scan the old objects again.
func (c *Collector) ScanLaxly() {
	if !c.Tracer.Lax && c.phase == idle {
		c.Settle()
	}
	c.remembering, c.Tracer.Lax = c.remembering && c.Tracer.Lax, true
}
