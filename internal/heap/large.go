package heap

import "tansu/internal/sys"

// A Request describes an object to allocate.
type Request struct {
	Size          sys.Size // with any padding; at most MaxSize
	Alignment     sys.Size // a power of two up to MaxSize, or 0 for a granule
	Kind          Kind
	IgnoreOffPage bool
}

// IsLarge reports whether the object needs a block to itself.
func (r *Request) IsLarge() bool {
	return r.Size > MaxSmall || r.Alignment > UnitSize
}

// Room returns how much free space is sure to hold a large object.
func (r *Request) Room() sys.Size { return r.Size.RoundUp(UnitSize) + r.Alignment.Less(UnitSize) }

// AllocateLarge makes a large object if the heap has room as it is. The caller must
// pass dirty to ClearLarge, which needs no lock, before a collection can begin.
func (h *Heap) AllocateLarge(request *Request) (object Object, dirty sys.Range) {
	length, frontier := unitsFor(max(request.Size, 1)), h.frontier
	first, ok := h.takeUnits(length, max(request.Alignment, UnitSize))
	if !ok {
		return Object{}, sys.Range{}
	}
	dirty = h.prepareLarge(first, length, frontier, request.Kind)
	h.assign(first, 0, length, largeClass, request.Kind)
	if request.IgnoreOffPage {
		h.unit(first).flags |= ignoreOffPage
	}
	object = Object{h.Base.Plus(first.offset()), length.size(), request.Kind}
	*h.StateOf(object.Start) = h.newState(request.Kind, object.Size)
	return object, dirty
}

// prepareLarge readies the states of units just taken, and returns what must be cleared in them.
func (h *Heap) prepareLarge(first unitIndex, length unitCount, formerFrontier unitIndex, kind Kind) sys.Range {
	usedBefore := min(length, unitCount(max(formerFrontier, first)-first))
	h.clearStaleStates(first, usedBefore)
	if !h.kinds[kind].Clear {
		return sys.Range{}
	}
	return h.rangeOf(first, usedBefore)
}

// ClearLarge zeroes part of a large object. A very large part costs no memory until it is used.
func ClearLarge(dirty sys.Range) {
	const discardFrom = 64 * sys.MiB
	if dirty.Size() >= discardFrom {
		dirty.Discard()
	} else if !dirty.Empty() {
		dirty.Clear()
	}
}

// ResizeLarge changes a large object's size where it is, if the units after it are free.
func (h *Heap) ResizeLarge(object Object, size sys.Size) bool {
	first := h.unitOf(object.Start)
	old, length, frontier := h.unit(first).length, unitsFor(size), h.frontier
	end := first.plus(old)
	if length < old {
		h.unit(first).length = length
		h.releaseUnits(first.plus(length), old-length)
	} else if length > old {
		if end < frontier && h.unit(end).class != noClass || !h.takeUnitsAt(end, end, length-old) {
			return false
		}
		ClearLarge(h.prepareLarge(end, length-old, frontier, object.Kind))
		h.assign(first, old, length, largeClass, object.Kind)
	}
	return true
}
