package mark

import (
	"tansu/internal/compact"
	"tansu/internal/heap"
	"tansu/internal/sys"
)

// ScanRoot is ScanRange for memory outside the heap, which may be a stack.
func (m *Marker) ScanRoot(r sys.Range, source Source) {
	if round := &m.tracer.Round; round.Active {
		round.PinInterrupted(r.Words())
	}
	m.ScanRange(r, source)
}

// scanPart scans what scanAllButLength left to its caller, or some of that.
func (m *Marker) scanPart(r sys.Range) {
	if r.Empty() || m.heap.KindAt(r.Start) != heap.Movable {
		m.ScanRange(r, Data)
		return
	}
	for object := m.heap.SlotAt(r.Start); !r.Empty(); r.Start = r.Start.Plus(sliceSize) {
		m.scanExactly(object, sys.Range{Start: r.Start, End: min(r.End, r.Start.Plus(sliceSize))})
	}
}

// scanExactly scans at most a slice of a movable object. Its pointers pin nothing, and may point anywhere into an object.
func (m *Marker) scanExactly(object heap.Object, part sys.Range) {
	round, first := &m.tracer.Round, sys.AddrOf(&m.scratch.candidates)
	next, noting := first, round.Active && (m.audit == nil || !m.audit.checking)
	compact.EachPointer(object, part, func(slot sys.Addr) {
		target := slot.Load()
		if next = keep(next, target, m.heap.Base, m.heap.Size); noting {
			round.NoteSlot(slot, target)
		}
	})
	m.markGathered(int(next-first)/8, Stack)
}
