package collector

import (
	"tansu/internal/compact"
	"tansu/internal/heap"
	"tansu/internal/sys"
)

// compacting says what the next major collection should move.
type compacting struct {
	compactionWanted bool
	// thorough takes all but the nearly full blocks.
	thorough bool
}

// considerCompaction runs after a major collection. The room that the program will soon fill is no waste.
func (c *Collector) considerCompaction() {
	round := &c.Tracer.Round
	round.Stuck = min(round.Stuck, c.Heap.MovableRoom)
	c.compactionWanted = !round.Active && c.Heap.MovableRoom > max(c.pacer.Allowance(c.pacing())/2*3+8*sys.MiB, 2*round.Stuck)
}

// beginCompaction comes before a major marking.
func (c *Collector) beginCompaction() {
	round, fullest := &c.Tracer.Round, heap.Sparse
	if c.thorough {
		fullest = heap.Roomy
	}
	round.End()
	if c.compactionWanted {
		c.measureLimits(0)
	}
	// Leak finding reports addresses, and a forced kind of cycle is for tests, which want objects moved often.
	if (c.compactionWanted || c.Options.Stress || c.Options.Forced > ForceFull) && *c.FindLeaks == 0 {
		round.Begin(&c.Heap, fullest)
	}
	c.compacting = compacting{}
}

// timeToMove returns until when a stop may move objects. A costly marking earns time past the deadline, or the round would cost far more than its moves.
func (c *Collector) timeToMove(began, deadline sys.Nanos) sys.Nanos {
	if c.cycle.unhurried || !c.Tracer.Round.Active {
		return sys.Forever
	}
	now := sys.Now()
	if deadline == sys.Forever {
		return now + max(c.pacing().PauseLimit/2, now-began)
	}
	return max(min(deadline, now+longestSlice), now+min(c.cycle.report.Total+now-began, c.pacing().PauseLimit/4))
}

// moveObjects ends a marking.
func (c *Collector) moveObjects(caller Caller, deadline sys.Nanos) {
	round := &c.Tracer.Round
	if !round.Active {
		return
	}
	round.PinIndexed(savedAbove(caller.SP))
	for t := range c.Threads.All {
		round.PinIndexed(savedAbove(t.Blocked.SP))
	}
	c.ShortLinks.Pin(round)
	c.LongLinks.Pin(round)
	c.Toggles.Pin(round)
	round.Evacuate(deadline, compact.Host{
		Grow: func(size sys.Size) bool { return c.Heap.Resident()+size < c.Heap.Ceiling && c.growQuietly(size) },
		Moved: func(from, to sys.Addr) {
			c.Finalizers.Follow(from, to)
			c.Weak.Follow(&c.Heap, from, to)
		},
	})
	c.cycle.compacted = true
}

// savedAbove returns the words among which a call into the collector has saved the program's registers.
func savedAbove(sp sys.Addr) []sys.Addr {
	words := sp.Span(48 * sys.WordSize)
	if sp == 0 {
		return nil
	}
	if !(words.End - 1).Readable() {
		words.End = sp.RoundUp(sys.PageSize)
	}
	return sys.SliceAt[sys.Addr](sp, int(words.Size()/sys.WordSize))
}

// Compact collects, moves all that is worth moving, and releases all free memory.
func (c *Collector) Compact(caller Caller) {
	// The first collection finds the sparse blocks. Near a limit, each of the others makes room for the next.
	const mostRounds = 16
	round, anyMovable := &c.Tracer.Round, c.Heap.Kind(heap.Movable).InUse || c.Heap.Kind(heap.MovableData).InUse
	more := c.collectOnRequest(caller, 0, urgent) && anyMovable
	for rounds := 0; more && rounds < mostRounds; rounds++ {
		c.compacting = compacting{true, true}
		more = c.collectOnRequest(caller, 0, requested) && round.Cramped && round.Moved > 0
	}
	c.ReleaseAll()
}
