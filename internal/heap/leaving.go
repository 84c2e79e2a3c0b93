package heap

import "tansu/internal/sys"

// ChooseLeaving takes the movable blocks from the given fullness down out of use, so that their
// objects can be moved out. It reports whether there was any. No marking may be under way.
func (h *Heap) ChooseLeaving(fullest Fullness) (found bool) {
	for kind := Movable; kind <= MovableData; kind++ {
		for class := range h.kinds[kind].pools {
			for rank := fullest; rank <= retired; rank++ {
				for queue := &h.kinds[kind].pools[class].partial[rank]; queue.head != 0; found = true {
					first := h.dequeue(queue)
					h.setFlag(first, h.unit(first).length, leaving, true)
				}
			}
		}
	}
	return found
}

// IsLeaving reports whether a, an address in the heap, is in such a block. It needs no lock.
func (h *Heap) IsLeaving(a sys.Addr) bool { return h.unit(h.unitOf(a)).flags&leaving != 0 }

// EachLeaving visits the leaving blocks that start in a range.
func (h *Heap) EachLeaving(r sys.Range, visit func(Block)) {
	for i, end := h.unitOf(r.Start), min(h.unitOf(r.End), h.frontier); i < end; i++ {
		if h.unit(i).flags&(leaving|continuation) == leaving {
			visit(h.block(i))
		}
	}
}

// StartOfBlock returns the start of the block that holds a. Markers may call it for a leaving block.
func (h *Heap) StartOfBlock(a sys.Addr) sys.Addr { return h.Base.Plus(h.blockOf(h.unitOf(a)).offset()) }

// Stay makes a leaving block an ordinary one, for the next sweep to free or queue.
func (h *Heap) Stay(block Block) {
	h.setFlag(block.first, block.record.length, leaving, false)
	h.noteYoung(block.first)
}

// Move copies a marked object to a slot from the Bin, and leaves its own slot free but not cleared.
// It returns 0 if the heap has no room as it is. The world must be stopped.
func (h *Heap) Move(object Object, bin *Bin) sys.Addr {
	for bin.Empty() {
		var supply Supply
		class := h.ClassFor(object.Size)
		if !h.FindSupply(object.Kind, class, &supply, Nearby) && (h.Resident() >= h.Ceiling || !h.FindSupply(object.Kind, class, &supply, Anywhere)) {
			return 0
		}
		h.Refill(bin, &supply)
	}
	moved := bin.Take()
	copy(moved.Span(object.Size).Bytes(), object.Range().Bytes())
	h.Mark(moved)
	*h.StateOf(object.Start) = 0
	return moved
}
