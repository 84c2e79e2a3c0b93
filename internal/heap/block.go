package heap

import (
	"math/bits"

	"tansu/internal/sys"
)

// A Block describes a block in use.
type Block struct {
	sys.Range
	Kind     Kind
	SlotSize sys.Size
	first    unitIndex
	record   *unit
}

// BlockAt returns the block that starts at a.
func (h *Heap) BlockAt(a sys.Addr) Block { return h.block(h.unitOf(a)) }

// IsLarge reports whether the block is one object.
func (b *Block) IsLarge() bool { return b.record.class == largeClass }

// IsYoung reports whether the block has been allocated from since the latest collection.
func (b *Block) IsYoung() bool { return b.record.flags&young != 0 }

// IsQueued reports whether the block is waiting to be allocated from.
func (b *Block) IsQueued() bool { return b.record.flags&queued != 0 }

// IsGuarded returns what was last given to SetGuarded.
func (b *Block) IsGuarded() bool { return b.record.flags&guarded != 0 }

// SetGuarded notes whether writes to the block cost a fault.
func (b *Block) SetGuarded(on bool) {
	if b.record.flags &^= guarded; on {
		b.record.flags |= guarded
	}
}

// HasMarks is false only of a block with no marked object.
func (h *Heap) HasMarks(b *Block) bool {
	return h.anyTouched(b.first, 1) || !b.IsLarge() && h.anyTouched(b.first, b.record.length)
}

// EachPart divides a range of whole units among blocks. It gives a zero Block for the parts that are free.
func (h *Heap) EachPart(r sys.Range, visit func(Block, sys.Range)) {
	for i, end := h.unitOf(r.Start), min(h.unitOf(r.End), h.frontier); i < end; {
		var block Block
		next := h.endOfFree(i)
		if next == i {
			block = h.block(h.blockOf(i))
			next = h.unitOf(block.End)
		}
		visit(block, h.rangeOf(i, unitCount(min(next, end)-i)))
		i = next
	}
}

// endOfFree returns the end of the free run that holds unit i, or i if none does.
func (h *Heap) endOfFree(i unitIndex) unitIndex {
	if h.unit(i).class == noClass && (i == 0 || !h.isFree(i-1, h.runsLike(h.unit(i)))) {
		return i.plus(h.unit(i).length)
	}
	for sort := h.runsLike(h.unit(i)); i < h.frontier && h.isFree(i, sort); {
		i++
	}
	return i
}

// Used returns the part of the heap that has ever been allocated from.
func (h *Heap) Used() sys.Range { return h.Base.Span(h.frontier.offset()) }

func (h *Heap) block(first unitIndex) Block {
	u := h.unit(first)
	block := Block{h.rangeOf(first, u.length), u.kind, u.length.size(), first, u}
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
		if wanted(h.kinds[block.Kind]) {
			h.EachObjectIn(block, visit)
		}
	}
}

// EachYoungObject is EachObject for the young blocks.
func (h *Heap) EachYoungObject(wanted func(*KindInfo) bool, visit func(Object)) {
	h.eachBlock(true, func(first unitIndex) {
		if wanted(h.kinds[h.unit(first).kind]) {
			h.EachObjectIn(h.block(first), visit)
		}
	})
}

func (h *Heap) eachBlock(onlyYoung bool, visit func(first unitIndex)) {
	if onlyYoung && !h.youngLost {
		for _, first := range h.young.Items {
			if h.unit(first).flags&young != 0 {
				visit(first)
			}
		}
		return
	}
	for block := range h.Blocks {
		visit(block.first)
	}
}

// EachWhite visits the objects of a kind that are white when their turn comes.
func (h *Heap) EachWhite(kind Kind, onlyYoung bool, visit func(Object)) {
	h.eachBlock(onlyYoung, func(first unitIndex) {
		if h.unit(first).kind != kind {
			return
		}
		block, whites := h.block(first), lowBits*sys.Addr(h.White)
		for at, end := block.Start, block.End.Minus(block.SlotSize); at <= end; at = at.Plus(sys.WordSize * Granule) {
			for found := sys.AddrOf(h.StateOf(at)).Load() & whites; found != 0; found &= found - 1 {
				if start := at.Plus(sys.Size(bits.TrailingZeros(uint(found))/8) * Granule); h.IsWhite(start) {
					visit(Object{start, block.SlotSize, kind})
				}
			}
		}
	})
}

// EachObjectIn visits a block's objects and reserved slots.
func (h *Heap) EachObjectIn(block Block, visit func(Object)) {
	for start := block.Start; start.Plus(block.SlotSize) <= block.End; start = start.Plus(block.SlotSize) {
		if *h.StateOf(start) != 0 {
			visit(Object{start, block.SlotSize, block.Kind})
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
	for _, queue := range pool.partial {
		for link := queue.head; link != 0; link = h.unit(link.index()).next {
			for i := range info.slots {
				if slot := h.Base.Plus(link.index().offset() + sys.Size(i)*info.size); *h.StateOf(slot) == 0 && !visit(slot) {
					return
				}
			}
		}
	}
}
