package heap

import "tansu/internal/sys"

// An Object is a slot of a block, whether or not it is in use.
type Object struct {
	Start sys.Addr
	Size  sys.Size
	Kind  Kind
}

// Range returns the slot's addresses.
func (o Object) Range() sys.Range { return o.Start.Span(o.Size) }

// blockOf returns the first unit of the block that holds unit i.
func (h *Heap) blockOf(i unitIndex) unitIndex {
	if u := h.unit(i); u.flags&continuation != 0 {
		return i - unitIndex(u.length)
	}
	return i
}

// SlotAt returns the slot that holds a, which may be any word. Its Start is 0 if there is none.
// Without the lock, the answer is reliable for an object that the caller keeps alive.
func (h *Heap) SlotAt(a sys.Addr) Object {
	if !h.Has(a) {
		return Object{}
	}
	offset, inSlot := h.SlotOffset(a - h.Base)
	if !inSlot {
		return Object{}
	}
	return h.SlotFrom(h.Base + offset)
}

// SlotFrom is SlotAt for the start of a slot.
func (h *Heap) SlotFrom(start sys.Addr) Object {
	u := (*unit)((h.Units + (start-h.Base)>>UnitShift*sys.Addr(UnitRecordSize)).Pointer())
	size := h.classes[u.class].size
	if u.class == largeClass {
		size = sys.Size(u.length) << UnitShift
	}
	return Object{start, size, u.kind}
}

// SlotOffset is SlotAt for offsets from the heap's base, with no branch.
// A marker may see a record half written, for a word that points at no object.
func (h *Heap) SlotOffset(at sys.Addr) (start sys.Addr, inSlot bool) {
	u := (*unit)((h.Units + at>>UnitShift*sys.Addr(UnitRecordSize)).Pointer())
	class, block := &h.classes[u.class], (at>>UnitShift-sys.Addr(u.length)*sys.Addr(u.flags&continuation))<<UnitShift
	start = (at - block) * class.inverse >> InverseShift * sys.Addr(class.size)
	return block + start, start < class.end && block <= at
}

// ObjectAt is SlotAt for slots that are in use or reserved.
func (h *Heap) ObjectAt(a sys.Addr) Object {
	if h.Has(a) && *h.StateOf(a) != 0 {
		return h.SlotFrom(a.RoundDown(Granule))
	}
	if slot := h.SlotAt(a); slot.Start != 0 && *h.StateOf(slot.Start) != 0 {
		return slot
	}
	return Object{}
}

// IsLarge reports whether an object has a block to itself.
func (h *Heap) IsLarge(object sys.Addr) bool { return h.unit(h.unitOf(object)).class == largeClass }

// KindAt returns the kind of the block that holds a.
func (h *Heap) KindAt(a sys.Addr) Kind { return h.unit(h.unitOf(a)).kind }

// IgnoresOffPage reports whether the client promised to keep a pointer to the object's first unit.
func (h *Heap) IgnoresOffPage(object sys.Addr) bool {
	return h.unit(h.unitOf(object)).flags&ignoreOffPage != 0
}

// Watch makes IsWatched true of an object and its neighbours until Unwatch, and sends GC_free to Go for them.
func (h *Heap) Watch(object sys.Addr) { h.unit(h.unitOf(object)).previous++ }

// WatchForGood is Watch for as long as the block lasts.
func (h *Heap) WatchForGood(object sys.Addr) { h.unit(h.unitOf(object)).previous |= 1 << 31 }

// Unwatch undoes one Watch, of an object that has not yet been swept.
func (h *Heap) Unwatch(object sys.Addr) {
	if u := h.unit(h.unitOf(object)); u.class != noClass && u.previous > 0 {
		u.previous--
	}
}

// IsWatched reports whether a table may have to hear that the object is freed. It needs no lock.
func (h *Heap) IsWatched(object sys.Addr) bool { return h.unit(h.unitOf(object)).previous != 0 }
