package compact

import (
	"tansu/internal/heap"
	"tansu/internal/sys"
)

// A Host is what moving needs of the rest of the collector.
type Host struct {
	// Grow adds to the heap, and reports whether it could.
	Grow func(sys.Size) bool
	// Moved hears of each object.
	Moved func(from, to sys.Addr)
}

// Evacuate empties regions until the deadline, which may be sys.Forever, and at least one. After
// the last it ends the round. A marking must have just ended, and the world still be stopped.
func (r *Round) Evacuate(deadline sys.Nanos, host Host) {
	// One object can be the target of any number of slots.
	const mostSlotsInTime = 1 << 15
	if r.next == 0 {
		longest := 0
		for i := range r.notebooks {
			longest = max(longest, r.notebooks[i].notes.Len())
		}
		r.mostNotes = min(r.mostNotes, 4*longest+mostSlotsInTime)
	}
	for late := false; r.next < r.regions.Len() && !r.lost.Load() && !late; r.next++ {
		mayMove, found := deadline == sys.Forever || r.regions.Items[r.next].count <= mostSlotsInTime, false
		r.heap.EachLeaving(r.nextRange(), func(block heap.Block) {
			if found = true; !mayMove || !r.moveOutOf(block, host) {
				r.Stuck += block.Size()
			}
		})
		r.redirectSlots()
		r.heap.EachLeaving(r.nextRange(), r.heap.Stay)
		late = found && deadline != sys.Forever && sys.Now() >= deadline
	}
	for kind := range r.bins {
		for class := range r.bins[kind] {
			r.heap.Drop(&r.bins[kind][class])
		}
	}
	if r.next == r.regions.Len() || r.lost.Load() {
		r.End()
	}
}

// moveOutOf reports whether it moved all the block's survivors.
func (r *Round) moveOutOf(block heap.Block, host Host) (emptied bool) {
	h := r.heap
	bin := &r.bins[block.Kind-heap.Movable][h.ClassFor(block.SlotSize)]
	emptied = true
	h.EachObjectIn(block, func(object heap.Object) {
		if !h.IsMarked(object.Start) {
			return
		}
		// A slot with no tag is reserved by a thread.
		if word, bit := r.pinOf(object.Start); word.Load()&bit != 0 || *tagOf(object) == 0 {
			emptied = false
			return
		}
		to := h.Move(object, bin)
		if to == 0 && host.Grow(block.Size()) {
			to = h.Move(object, bin)
		}
		if to == 0 {
			emptied, r.Cramped = false, true
			return
		}
		object.Start.Store(to)
		*tagOf(object) = movedTag
		r.left.Push(object.Start)
		r.Moved += object.Size
		host.Moved(object.Start, to)
	})
	return emptied
}

// redirectSlots updates the slots that point to the objects just moved, which includes some of their own.
func (r *Round) redirectSlots() {
	h := r.heap
	if r.left.Len() == 0 {
		return
	}
	notes := r.notebookFor(r.next).notes.Items
	for number := r.regions.Items[r.next].latest; number != 0; number = notes[number-1].earlier {
		slot := notes[number-1].slot
		if holder := h.ObjectAt(slot); holder.Kind == heap.Movable {
			EachPointer(holder, slot.Span(sys.WordSize), func(slot sys.Addr) { r.redirect(slot) })
		}
	}
	for _, from := range r.left.Items {
		if object := h.SlotAt(from.Load()); object.Kind == heap.Movable {
			EachPointer(object, object.Range(), func(slot sys.Addr) { r.NoteSlot(slot, r.redirect(slot)) })
		}
	}
	for _, from := range r.left.Items {
		old := h.SlotAt(from)
		*tagOf(old) = 0
		h.Poison(old.Range())
	}
	r.left.Clear()
}

// redirect returns what the slot now holds. A pointer into an object keeps its offset.
func (r *Round) redirect(slot sys.Addr) sys.Addr {
	h, target := r.heap, slot.Load()
	if h.Has(target) && h.IsLeaving(target) {
		if old := h.SlotAt(target); old.Start != 0 && *h.StateOf(old.Start) == 0 && *tagOf(old) == movedTag {
			target += old.Start.Load() - old.Start
			slot.Store(target)
		}
	}
	return target
}
