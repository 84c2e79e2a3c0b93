// Package pacer decides when to collect and, in plan.go, in which way.
//
// After each collection it sets an allowance: how much the program may allocate
// before the next. That is as much as keeps collecting to a small share of the
// time, going by what the last cycle measured, up to a ceiling that follows
// what survived. So a program whose collections are cheap stays small, and no
// program's heap is much over one and two thirds times its live data.
package pacer

import (
	"math/bits"

	"tansu/internal/sys"
)

const (
	// DefaultDivisor is the initial GC_free_space_divisor.
	DefaultDivisor = 3

	// runToCollect is the wanted ratio of the program's time to the collector's.
	runToCollect = 24

	leastAllowance = 2 * sys.MiB
	firstAllowance = 4 * sys.MiB
	// baseAllowance is the ceiling for a heap with no survivors.
	baseAllowance = 8 * sys.MiB
)

// A Cycle is what one major collection measured.
type Cycle struct {
	Kind Kind
	// Room is what Pacer.Room gave when it began.
	Room sys.Size
	// Allocated and Running are since the one before. Allocated leaves out what minor collections reclaimed.
	Allocated sys.Size
	// AllocatedMeanwhile is the part of Allocated that came while it marked, and Marking how long that was.
	AllocatedMeanwhile sys.Size
	Marking            sys.Nanos
	// Collecting is what it cost the program's threads.
	Running, Collecting sys.Nanos
	// Ordering is the part of Collecting that went on dead instances, which no choice of the pacer's can save.
	Ordering sys.Nanos
	// Scanned and PointerFree divide the survivors.
	Scanned, PointerFree sys.Size
	// Passing is the part of them that the program cannot reach, and the next collection will free.
	Passing sys.Size
	Roots   sys.Size
	// Emptied is the size of the blocks that had no survivor.
	Emptied sys.Size
}

func (c *Cycle) live() sys.Size { return (c.Scanned + c.PointerFree).Less(c.Passing) }

// reachable is the part of Scanned that the program can reach.
func (c *Cycle) reachable() sys.Size { return c.Scanned.Less(c.Passing) }

// work weighs the survivors by the allowance that each byte earns.
func (c *Cycle) work() sys.Size { return (c.reachable()+c.Roots)/3*2 + c.PointerFree/4 }

// Settings are the client's wishes.
type Settings struct {
	// Ceiling is the size that the heap should stay below, or 0.
	Ceiling sys.Size
	// Divisor shrinks the ceiling, as GC_free_space_divisor.
	Divisor uint64
	// LeastAllowance is GC_set_min_bytes_allocd's.
	LeastAllowance sys.Size
	// PauseLimit is the length from which a stop is avoided.
	PauseLimit sys.Nanos
	// SpareCore says that a helper would take no time from the program's threads.
	SpareCore bool
}

// A Pacer remembers the last cycles.
type Pacer struct {
	choices
	last Cycle
	// work has the marking work of the latest cycles, and live their live data.
	work, live history
	// growing counts the latest cycles in a row that freed hardly anything.
	growing int
	// affordable is the allowance that the measured costs ask for. It is 0 before the first cycle.
	affordable sys.Size
}

// Record takes in a finished cycle.
func (p *Pacer) Record(cycle Cycle) {
	cycle.Collecting -= cycle.Ordering
	p.learn(&cycle)
	// A concurrent collection also keeps some of what died while it ran.
	cycle.Passing += cycle.AllocatedMeanwhile / 3
	wanted := scale(cycle.Allocated, uint64(max(cycle.Collecting, p.pause))*runToCollect, uint64(max(cycle.Running, 1)))
	if p.growing++; (cycle.Scanned + cycle.PointerFree).Less(p.Live()) < cycle.Allocated/4*3 {
		p.growing = 0
	}
	p.last = cycle
	p.work.add(cycle.work(), p.growing >= 2)
	p.live.add(cycle.live(), p.growing >= 2)
	// One quiet cycle, such as one that the program asked for, does not undo the others.
	p.affordable = max(wanted, p.affordable/4*3, leastAllowance)
}

// scale returns size * numerator / denominator, or a huge size if that overflows.
func scale(size sys.Size, numerator, denominator uint64) sys.Size {
	const huge = 1 << 60
	high, low := bits.Mul64(uint64(size), numerator)
	if high >= denominator {
		return huge
	}
	quotient, _ := bits.Div64(high, low, denominator)
	return sys.Size(min(quotient, huge))
}

// Live returns the size of the last cycle's survivors.
func (p *Pacer) Live() sys.Size { return p.last.Scanned + p.last.PointerFree }

// ExpectedWork guesses how much the next marking will scan, in a heap with that much in use.
func (p *Pacer) ExpectedWork(inUse sys.Size) sys.Size {
	// A heap that was expanded by hand, or grew while collection was off, says more than the last cycle does.
	return max(p.last.reachable(), inUse.Less(2*p.Live()+2*baseAllowance)/8)
}

// Allowance returns how much may be allocated between collections.
func (p *Pacer) Allowance(settings Settings) sys.Size {
	divisor := max(settings.Divisor, 1)
	wanted := p.affordable
	if wanted == 0 {
		wanted = firstAllowance
	}
	allowance := max(scale(min(wanted, baseAllowance+p.work.lasting), DefaultDivisor, divisor), leastAllowance/8, settings.LeastAllowance)
	if live := p.last.live(); settings.Ceiling != 0 {
		// Collecting any harder than this would cost far more than it saves.
		return min(allowance, max(settings.Ceiling.Less(live), live/16+leastAllowance/2))
	}
	return allowance
}

// Target returns the size that the heap may reach before the next collection.
func (p *Pacer) Target(settings Settings) sys.Size {
	allowance := p.Allowance(settings)
	return max(p.live.lasting+allowance, p.last.live()+allowance/2)
}

// ShouldCollect decides for a heap that needs to grow to size, having allocated that much since the last collection.
func (p *Pacer) ShouldCollect(size, allocated sys.Size, settings Settings) bool {
	allowance := p.Allowance(settings)
	// Fragmentation may use up half the allowance, but no more, or collections would crowd together.
	return size > p.Target(settings) && allocated >= max(allowance/2, min(allowance, settings.LeastAllowance))
}
