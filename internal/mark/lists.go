package mark

import (
	"tansu/internal/heap"
	"tansu/internal/sys"
)

// Along a list there is no batch of objects to prefetch, and each cell would wait for memory. But a list's cells
// are mostly neighbours, in some order, and a whole unit comes in the time of one miss. So units are prefetched instead.

const (
	// narrow is the most work in hand for which batches are not worth their cost.
	narrow = 3
	// slim is the longest batch that leaves the memory mostly idle.
	slim = 12
)

// A trail remembers the units that lists have lately passed through. An entry is a unit's offset, plus
// one if the unit was only seen and not prefetched. A stale entry costs nothing but time.
type trail [256]offset

func unitOf(at offset) offset { return at.RoundDown(heap.UnitSize) }

func (t *trail) entry(at offset) *offset { return &t[at>>heap.UnitShift%offset(len(t))] }
func (t *trail) isWarm(at offset) bool   { return *t.entry(at) == unitOf(at) }
func (t *trail) has(at offset) bool      { return unitOf(*t.entry(at)) == unitOf(at) }

// warm is told of each item on a list.
func (m *Marker) warm(item work) {
	if at := item >> offsetShift; !m.trail.isWarm(at) && item&codeMask != codeMask {
		m.warmUnit(unitOf(at))
	}
}

// warmUnit prefetches a unit, and the one that the list would come to next, unless the list seems to jump at random.
func (m *Marker) warmUnit(at offset) {
	t, before, after := &m.trail, at.Minus(heap.UnitSize), at.Plus(heap.UnitSize)
	if !t.has(at) && !t.has(before) && !t.has(after) {
		*t.entry(at) = at + 1
		return
	}
	*t.entry(at) = at
	m.prefetchUnit(at)
	if t.has(before) && !t.isWarm(after) {
		m.prefetchUnit(after)
	} else if t.has(after) && !t.isWarm(before) {
		m.prefetchUnit(before)
	}
}

func (m *Marker) prefetchUnit(at offset) {
	sys.PrefetchRange((m.heap.States + at>>heap.GranuleShift).Span(heap.UnitSize / heap.Granule))
	sys.PrefetchRange((m.heap.Base + at).Span(heap.UnitSize))
}

// chase scans one object at a time while the stack stays narrow. It pins
// nothing, stops at anything unusual, and reports whether it got far.
func (m *Marker) chase() bool {
	const steps = 256
	m.valid, m.stepsLeft = m.validInFirstGranule(Data), steps
	for m.stack.Len() > 0 && m.stepsLeft > 0 {
		item := m.stack.Items[m.stack.Len()-1]
		if m.stack.Len() > narrow || item&codeMask == codeMask {
			return false
		}
		m.warm(item)
		top, usual := m.follow(m.stackTop() - 8)
		if m.setStackTop(top); !usual {
			return false
		}
	}
	return true
}

// follow scans the item at top, and goes on to its first white child, and so on, for as long as those are in warm units.
// That child stays off the stack, so that its loads wait only for the pointer to it. It returns the new top.
func (m *Marker) follow(top sys.Addr) (_ sys.Addr, usual bool) {
	h := m.heap
	for next := m.spanOf(top.Load()); next.Start != 0; {
		if m.stepsLeft--; m.stepsLeft < 0 || top > m.stackBottom()+narrow*8 {
			return m.putBack(next, top), true
		}
		a, end := next.Start, next.End
		for next.Start = 0; a < end; a += 8 {
			at := a.Load() - h.Base
			if sys.Size(at) >= h.Size {
				continue
			}
			place := (*heap.State)((h.States + at>>heap.GranuleShift).Pointer())
			state := *place
			if state&h.White == 0 || m.valid>>(at&15)&1 == 0 {
				if state == 0 {
					top.Store(m.itemOf(sys.Range{Start: a &^ 15, End: end}))
					return m.putBack(next, top+8), false
				}
				continue
			}
			*place = state.Marked(h.White)
			touch(h.Touched, at)
			switch code := state.ScanCode(); {
			case code == 0:
			case next.Start == 0 && code != heap.Described && m.trail.isWarm(at):
				next = ((h.Base + at) &^ 15).Span(sys.Size(code) * heap.Granule)
			default:
				top.Store(itemFor(at, state))
				top += 8
			}
		}
	}
	return top, true
}

// putBack lists an object that follow will not get to, if there is one, and returns the new top.
func (m *Marker) putBack(object sys.Range, top sys.Addr) sys.Addr {
	if object.Start == 0 {
		return top
	}
	top.Store(m.itemOf(object))
	return top + 8
}
