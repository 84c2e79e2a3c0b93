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
		i -= unitIndex(u.length)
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

// IgnoresOffPage reports whether the client promised to keep a pointer to the object's first unit.
func (h *Heap) IgnoresOffPage(object sys.Addr) bool {
	return h.unit(h.unitOf(object)).flags&ignoreOffPage != 0
}

// A Block describes a block in use.
type Block struct {
	sys.Range
	Kind     Kind
	SlotSize sys.Size
}

func (h *Heap) block(first unitIndex) Block {
	u := h.unit(first)
	block := Block{h.rangeOf(first, u.length), u.kind, u.length.size()}
	if u.class != largeClass {
		block.SlotSize = h.classes[u.class].size
	}
	return block
}

// Blocks visits the blocks in use, in order of address.
func (h *Heap) Blocks(yield func(Block) bool) {
	for i := unitIndex(0); i < h.frontier; i = i.plus(h.unit(i).length) {
		if h.unit(i).class != noClass && !yield(h.block(i)) {
			return
		}
	}
}

// EachObject visits the objects and reserved slots of the kinds that wanted accepts.
func (h *Heap) EachObject(wanted func(*KindInfo) bool, visit func(Object)) {
	for block := range h.Blocks {
		if !wanted(h.kinds[block.Kind]) {
			continue
		}
		for start := block.Start; start.Plus(block.SlotSize) <= block.End; start = start.Plus(block.SlotSize) {
			if *h.StateOf(start) != 0 {
				visit(Object{start, block.SlotSize, block.Kind})
			}
		}
	}
}

// AnyKind accepts every kind, for EachObject.
func AnyKind(*KindInfo) bool { return true }

// EachFreeSlot visits the slots of a kind and class that no thread has reserved.
func (h *Heap) EachFreeSlot(kind Kind, class Class, visit func(sys.Addr) bool) {
	pool, info := &h.kinds[kind].pools[class], &h.classes[class]
	for i := range pool.spares.Items {
		pool.spares.Items[i].Slots(visit)
	}
	for link := pool.partial.head; link != 0; link = h.unit(link.index()).next {
		for i := range info.slots {
			if slot := h.Base.Plus(link.index().offset() + sys.Size(i)*info.size); *h.StateOf(slot) == 0 && !visit(slot) {
				return
			}
		}
	}
}
