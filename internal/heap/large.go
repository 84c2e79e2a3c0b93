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
// then call FinishLarge, which needs no lock, before the world can next be stopped.
func (h *Heap) AllocateLarge(request *Request, reach Reach) (object Object, dirty sys.Range) {
	length := unitsFor(max(request.Size, 1))
	first, used, ok := h.takeUnits(length, max(request.Alignment, UnitSize), reach)
	if !ok {
		return Object{}, sys.Range{}
	}
	dirty = h.needsClearing(first, used, request.Kind)
	h.assign(first, 0, length, largeClass, request.Kind)
	if request.IgnoreOffPage {
		h.unit(first).flags |= ignoreOffPage
	}
	object = Object{h.Base.Plus(first.offset()), length.size(), request.Kind}
	h.noteYoung(first)
	return object, dirty
}

// FinishLarge clears a new large object, and only then lets the markers see it.
func (h *Heap) FinishLarge(object Object, dirty sys.Range) {
	clearLarge(dirty)
	*h.StateOf(object.Start) = h.newState(object.Kind, object.Size)
}

// needsClearing returns what must be cleared in units just taken.
func (h *Heap) needsClearing(first unitIndex, dirty unitCount, kind Kind) sys.Range {
	if !h.kinds[kind].Clear {
		return sys.Range{}
	}
	return h.rangeOf(first, dirty)
}

// clearLarge zeroes part of a large object. A very large part that was hardly used costs no memory until it is.
func clearLarge(dirty sys.Range) {
	const discardFrom = 64 * sys.MiB
	if dirty.Size() >= discardFrom && dirty.Resident() < dirty.Size()/2 {
		dirty.Discard()
	} else if !dirty.Empty() {
		dirty.Clear()
	}
}

// ResizeLarge changes a large object's size where it is, if the units after it are free.
func (h *Heap) ResizeLarge(object Object, size sys.Size) bool {
	first := h.unitOf(object.Start)
	old, length := h.unit(first).length, unitsFor(size)
	end := first.plus(old)
	if length < old {
		h.unit(first).length = length
		h.freeUnits(first.plus(length), old-length)
	} else if length > old {
		if end < h.frontier && h.unit(end).class != noClass || h.Resident()+(length-old).size() > h.Ceiling {
			return false
		}
		dirty, ok := h.takeUnitsAt(end, end, length-old)
		if !ok {
			return false
		}
		clearLarge(h.needsClearing(end, dirty, object.Kind))
		h.assign(first, old, length, largeClass, object.Kind)
	}
	return true
}
