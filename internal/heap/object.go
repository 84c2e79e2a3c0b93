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
	i := h.unitOf(a)
	u := *h.unit(i)
	if u.class == noClass {
		return Object{}
	}
	if u.flags&continuation != 0 {
		// A marker may see a record half written, for a word that points at no object.
		i -= min(unitIndex(u.length), i)
	}
	start := h.Base.Plus(i.offset())
	if u.class == largeClass {
		return Object{start, h.unit(i).length.size(), u.kind}
	}
	class := &h.classes[u.class]
	slot := uint64(a-start) * class.inverse >> inverseShift
	if slot >= uint64(class.slots) {
		return Object{}
	}
	return Object{start.Plus(sys.Size(slot) * class.size), class.size, u.kind}
}

// ObjectAt is SlotAt for slots that are in use or reserved.
func (h *Heap) ObjectAt(a sys.Addr) Object {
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

// Watch makes IsWatched true of an object, and sends GC_free to Go for it. The same may happen to its neighbours.
func (h *Heap) Watch(object sys.Addr) { h.unit(h.unitOf(object)).previous = 1 }

// IsWatched reports whether a table may have to hear that the object is freed. It needs no lock.
func (h *Heap) IsWatched(object sys.Addr) bool { return h.unit(h.unitOf(object)).previous != 0 }
