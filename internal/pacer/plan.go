package pacer

import "tansu/internal/sys"

// A Kind is a way to collect. The numbers are those of tansu.h.
type Kind uint8

// The kinds. Full and Concurrent collections are the major ones.
const (
	Full Kind = iota
	Minor
	Concurrent
	Kinds
)

// Full collections are the measure of the others. Minor and concurrent ones cost a fault for
// each old page that the program writes, so either can lose. Each is tried when it could gain,
// is dropped when it measures worse, and is tried again less and less often.

const (
	// DefaultPauseLimit is the length from which a stop is avoided, whatever that costs.
	DefaultPauseLimit = 50 * sys.Millisecond
	// FaultCost is what a write to a protected page costs, with protecting it again.
	FaultCost = sys.Nanos(800)

	// Below these a full collection leaves too little to gain.
	leastWorthAvoiding   = sys.Millisecond
	leastWorthConcurrent = 10 * sys.Millisecond
	leastWorthTracking   = 4 * sys.MiB
	leastShareOfTime     = 12 // as a divisor

	// usualMarkingCost, for a MiB, stands in until a full collection has measured one.
	usualMarkingCost = 150 * sys.Microsecond
	// cacheGain, for a MiB, is from allocating in memory that was used a moment ago.
	cacheGain = 40 * sys.Microsecond

	leastNursery, firstNursery, mostNursery = 1 * sys.MiB, 2 * sys.MiB, 32 * sys.MiB
	wantedMinorPause                        = 2 * sys.Millisecond
)

// A trial counts the major collections to go before something that lost is tried again.
type trial struct{ wait, lastWait int }

// lose puts the next try off until what this one lost is a hundredth of the time, and longer after each loss in a row.
func (t *trial) lose(loss, cycle sys.Nanos) {
	const longestWait = 200
	t.lastWait = min(max(3*t.lastWait, 2, int(100*loss/max(cycle, 1))), longestWait)
	t.wait = t.lastWait
}

// choices is what the pacer has learnt about the kinds.
type choices struct {
	// pause is the length of the latest full collection, and pauseWork what it scanned.
	pause     sys.Nanos
	pauseWork sys.Size
	// concurrentWork is how long the latest major collection marked, if it was concurrent.
	concurrentWork sys.Nanos
	// pace is the program's own time for each MiB that it allocates.
	pace               sys.Nanos
	minors, concurrent trial
	// gain is what the minor collections since the latest major one have saved, with some credit.
	gain      sys.Nanos
	nursery   sys.Size
	minorsPay bool
	// faultShare is the time that the latest minor collection's faults took, as a percentage of the program's.
	faultShare sys.Nanos
	// minorReclaimed and promoted divide what the minor collections since the latest major one have seen allocated.
	minorReclaimed, promoted sys.Size
}

func perMiB(time sys.Nanos, size sys.Size) sys.Nanos {
	return sys.Nanos(scale(sys.MiB, uint64(max(time, 0)), uint64(max(size, 1))))
}

func forSize(perMiB sys.Nanos, size sys.Size) sys.Nanos {
	return sys.Nanos(scale(size, uint64(perMiB), uint64(sys.MiB)))
}

// FullPause predicts the length of a full collection.
func (p *Pacer) FullPause() sys.Nanos {
	work := p.last.Scanned + p.last.Roots
	if p.growing > 0 {
		work += max(work/2, p.promoted)
	}
	if p.pauseWork < sys.MiB {
		return max(p.pause, forSize(usualMarkingCost, work))
	}
	return sys.Nanos(scale(work, uint64(p.pause), uint64(p.pauseWork)))
}

func (p *Pacer) learn(cycle *Cycle) {
	p.minors.wait, p.concurrent.wait = max(p.minors.wait-1, 0), max(p.concurrent.wait-1, 0)
	if allocated := p.minorReclaimed + cycle.Allocated; allocated >= sys.MiB {
		p.pace = perMiB(cycle.Running, allocated)
	}
	p.minorReclaimed, p.promoted, p.concurrentWork = 0, 0, cycle.Marking
	switch {
	case cycle.Kind == Full:
		p.pause, p.pauseWork = cycle.Collecting, cycle.Scanned+cycle.Roots
	case p.growing > 0:
		// A program that is building its data outruns the helpers, which says nothing of what follows.
	case perMiB(cycle.Collecting, cycle.Allocated) > p.fullCost(cycle.Room)/4*3:
		p.concurrent.lose(cycle.Collecting-p.FullPause(), cycle.Running)
	default:
		p.concurrent = trial{}
	}
}

// fullCost is the time that full collections take for each MiB allocated, with that much room.
func (p *Pacer) fullCost(room sys.Size) sys.Nanos { return perMiB(p.FullPause(), room) }

// couldMinorsPay is strict, since even a trial splits the heap's huge pages for good. Minor collections
// use whole blocks, so they gain little where survivors are sprinkled over all of them.
func (p *Pacer) couldMinorsPay(room sys.Size) bool {
	return p.last.Emptied >= p.last.Allocated/2 && p.FullPause() >= leastWorthAvoiding && p.fullCost(room) >= p.pace/leastShareOfTime
}

// NearsLimit reports whether a full collection would take much of the longest pause allowed.
func (p *Pacer) NearsLimit(settings Settings) bool { return p.FullPause() > settings.PauseLimit/3 }

// Room returns how much a heap of that size lets the program allocate between major collections.
func (p *Pacer) Room(size sys.Size, settings Settings) sys.Size {
	if settings.Ceiling != 0 {
		size = min(size, settings.Ceiling)
	}
	return max(p.Target(settings), size).Less(p.last.live())
}

// WantsConcurrent chooses the kind of the next major collection.
func (p *Pacer) WantsConcurrent(room sys.Size, settings Settings) bool {
	pause := p.FullPause()
	// With hardly anything to mark, a long pause was the scheduler's doing, or the roots'.
	if pause > settings.PauseLimit && p.last.reachable() >= leastWorthTracking/4 {
		return true
	}
	// Minor collections show what faults would cost. While they pay, their short pauses are worth keeping to.
	fewFaults := p.faultShare < 100/8
	return pause > leastWorthConcurrent && p.last.reachable() >= leastWorthTracking && fewFaults && (p.minorsPay || p.NearsLimit(settings) && settings.SpareCore && p.concurrent.wait == 0)
}

// ConcurrentWork predicts how long one marker takes over the whole heap.
func (p *Pacer) ConcurrentWork() sys.Nanos { return max(2*p.FullPause(), p.concurrentWork) }

// Runway returns how much of the room to leave for what is allocated during a concurrent collection.
func (p *Pacer) Runway(room sys.Size) sys.Size {
	return min(max(scale(sys.MiB, uint64(p.ConcurrentWork()), uint64(max(p.pace, 1)))/4*5, room/16), room/2)
}

// WantsMinors says whether minor collections should follow the major one that is beginning.
func (p *Pacer) WantsMinors(room sys.Size, settings Settings) bool {
	p.gain = max(p.gain, p.FullPause()/4)
	return p.minors.wait <= 1 && (p.minorsPay || p.last.reachable() >= leastWorthTracking && (p.NearsLimit(settings) || p.couldMinorsPay(room)))
}

// Nursery returns how much may be allocated between minor collections.
func (p *Pacer) Nursery() sys.Size {
	if p.nursery == 0 {
		return firstNursery
	}
	return p.nursery
}

// A MinorCycle is what one minor collection measured.
type MinorCycle struct {
	Allocated, Reclaimed sys.Size
	Collecting, Stopped  sys.Nanos
	Faults               int
}

// RecordMinor takes in a minor collection, and says whether another should follow.
func (p *Pacer) RecordMinor(cycle MinorCycle, room sys.Size, settings Settings) bool {
	p.minorReclaimed += cycle.Reclaimed
	p.promoted += cycle.Allocated.Less(cycle.Reclaimed)
	faults := sys.Nanos(cycle.Faults) * FaultCost
	cost, saved := cycle.Collecting+faults, forSize(p.fullCost(room)+cacheGain, cycle.Reclaimed)

	p.faultShare = 100 * faults / max(forSize(p.pace, cycle.Allocated), 1)

	// Finding the written pages of a large heap can take longer than a client allows. Concurrent collections stop far less often.
	if cycle.Stopped > settings.PauseLimit+settings.PauseLimit/4 {
		p.minors.lose(cost, 10*cost)
		p.minorsPay, p.nursery = false, 0
		return false
	}

	// While a program builds its data nothing can be saved, and the time to judge is when it has done. Until then few are enough.
	if p.growing > 0 && cycle.Reclaimed < cycle.Allocated/8 && faults < cycle.Collecting/8 {
		p.minorsPay, p.nursery = true, min(4*p.Nursery(), room/3)
		return true
	}

	// A larger nursery spreads the fixed cost, and gives objects longer to die.
	wanted := min(wantedMinorPause, settings.PauseLimit/2)
	if cycle.Collecting > wanted*3/2 {
		p.nursery = max(p.Nursery()/2, leastNursery)
	} else if cycle.Collecting < wanted*2/3 && cost > saved/4 {
		p.nursery = 2 * p.Nursery()
	}
	p.nursery = max(min(p.Nursery(), mostNursery, room/2), leastNursery)

	p.gain = min(p.gain+saved-cost, 2*p.FullPause())
	if p.gain >= p.FullPause() {
		p.minors = trial{}
	} else if p.gain < 0 {
		p.minors.lose(p.FullPause()/4-p.gain+faults, forSize(p.pace, room))
	}
	if p.minorsPay = p.gain >= 0; !p.minorsPay {
		p.nursery = 0
	}
	return p.minorsPay
}

// Debt returns how long a thread should mark for having allocated that much during a marking that
// is expected to take work, and in which spent has been allocated so far, out of runway.
func Debt(work sys.Nanos, allocated, spent, runway sys.Size, helped bool) sys.Nanos {
	share := sys.Nanos(scale(allocated, uint64(max(work, sys.Millisecond)), uint64(max(runway, 1))))
	switch {
	case spent > runway:
		return 6 * share
	case !helped:
		return share * 3 / 2
	case spent > runway/2:
		return share
	}
	return 0
}
