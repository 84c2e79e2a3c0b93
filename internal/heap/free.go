package heap

import "tansu/internal/sys"

// Recycle puts a small object that the program has freed on a Bin's list. The Bin's owner needs no lock.
func (h *Heap) Recycle(object Object, bin *Bin) {
	if h.kinds[object.Kind].Clear {
		object.Range().Clear()
	}
	object.Start.Store(bin.List)
	object.Start.Plus(sys.WordSize).Store(h.FreedMark)
	bin.List, bin.SlotSize = object.Start, uint32(object.Size)
	bin.Freed += bin.SlotSize
}

// Free frees an object for a caller that has no Bin for it, or must not use one.
func (h *Heap) Free(object Object) {
	first := h.blockOf(h.unitOf(object.Start))
	block := h.unit(first)
	if block.class != largeClass && !h.Verify && h.recycleAsSpare(object, block.class) {
		return
	}
	*h.StateOf(object.Start) = 0
	h.Poison(object.Range())
	if block.class == largeClass {
		h.freeUnits(first, block.length)
	} else if h.Verify && block.flags&(queued|epoch) == h.epoch {
		// Safe only because no thread refills outside the lock in this mode.
		h.enqueue(first, nearlyFull, false)
	}
}

func (h *Heap) recycleAsSpare(object Object, class Class) bool {
	spares := &h.kinds[object.Kind].pools[class].spares
	isFull := func(bin *Bin) bool { return sys.Size(bin.Freed) >= smallestBlock }
	if (spares.Len() == 0 || isFull(&spares.Items[spares.Len()-1])) && !spares.Push(Bin{}) {
		return false
	}
	h.Recycle(object, &spares.Items[spares.Len()-1])
	h.Spare += object.Size
	return true
}

// Poison spoils freed memory, in verify mode. It spares the far part of a huge object, which may never have been touched.
func (h *Heap) Poison(r sys.Range) {
	if h.Verify {
		r.Start.Span(min(r.Size(), sys.MiB)).Fill(PoisonByte)
	}
}
