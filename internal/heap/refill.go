package heap

import (
	"math/bits"
	"unsafe"

	"tansu/internal/sys"
)

// A Supply is a source of slots that one thread has taken for itself. Finding it
// needs the lock. Preparing it, which is the sweep, does not; but no collection
// may begin in between.
type Supply struct {
	spare Bin
	block sys.Range
	// following is where the next supply of this class will probably be, or 0.
	following sys.Addr
	kind      Kind
	class     Class
	state     supplyState
}

type supplyState uint8

const (
	reservedSlots supplyState = iota
	partialBlock
	emptyBlock
	untouchedBlock
)

// FindSupply looks for slots in the heap as it is, and fills blocks before it starts new ones.
func (h *Heap) FindSupply(kind Kind, class Class, supply *Supply, reach Reach) bool {
	pool, length := &h.kinds[kind].pools[class], h.classes[class].units
	supply.kind, supply.class = kind, class
	if pool.spares.Len() > 0 {
		supply.spare, supply.state = pool.spares.Pop(), reservedSlots
		h.Spare -= sys.Size(supply.spare.Freed)
		return true
	}
	emptiest := nearlyEmpty
	if reach == Anywhere {
		emptiest = retired
	}
	if first, ok := h.takePartial(pool, emptiest); ok {
		h.noteYoung(first)
		supply.block, supply.state = h.rangeOf(first, length), partialBlock
		if next := h.unit(first).next; next != 0 {
			supply.following = h.Base.Plus(next.index().offset())
		}
		return true
	}
	// With retired blocks to spare, a new one would only spread the survivors thinner.
	if pool.partial[retired].head != 0 {
		return false
	}
	first, dirty, ok := h.takeUnits(length, UnitSize, reach)
	if !ok {
		return false
	}
	h.assign(first, 0, length, class, kind)
	h.noteYoung(first)
	supply.block, supply.state = h.rangeOf(first, length), emptyBlock
	if dirty == 0 {
		supply.state = untouchedBlock
	}
	return true
}

// Block returns the block that the supply is in, or an empty range for spare slots.
func (s *Supply) Block() sys.Range { return s.block }

// MostSize bounds what Refill will return.
func (s *Supply) MostSize() sys.Size { return s.block.Size() + sys.Size(s.spare.Freed) }

// Refill prepares a supply's slots and puts them in an empty Bin. It returns their size.
func (h *Heap) Refill(bin *Bin, supply *Supply) sys.Size {
	class := &h.classes[supply.class]
	bin.SlotSize = uint32(class.size)
	if supply.state == reservedSlots {
		bin.List, bin.Cursor, bin.Limit = supply.spare.List, supply.spare.Cursor, supply.spare.Limit
		return sys.Size(supply.spare.Freed)
	}
	slots := supply.block.Start.Span(sys.Size(class.slots) * class.size)
	state, cleared := h.newState(supply.kind, class.size), h.kinds[supply.kind].Clear
	if supply.state == partialBlock {
		if supply.following != 0 {
			sys.PrefetchRange(h.statesOf(supply.following.Span(smallestBlock)))
			sys.PrefetchRange(sys.AddrOf(h.unit(h.unitOf(supply.following))).Span(sys.Size(UnitRecordSize)))
		}
		return h.reserveFreeSlots(bin, slots, class, state, cleared)
	}
	if cleared && supply.state == emptyBlock {
		slots.Clear()
	}
	fillStates(h.statesOf(supply.block), class, state)
	bin.Cursor, bin.Limit = slots.Start, slots.End
	return slots.Size()
}

// fillStates gives every slot of an empty block the same state.
func fillStates(states sys.Range, class *classInfo, state State) {
	stride := class.size / Granule
	if stride <= sys.WordSize && sys.WordSize%stride == 0 {
		pattern := uint64(state)
		for width := stride * 8; width < 64; width *= 2 {
			pattern |= pattern << width
		}
		for a := states.Start; a < states.End; a += 32 {
			words := (*[4]uint64)(a.Pointer())
			words[0], words[1], words[2], words[3] = pattern, pattern, pattern, pattern
		}
		return
	}
	for a, end := states.Start, states.Start.Plus(stride*sys.Size(class.slots)); a < end; a = a.Plus(stride) {
		*(*State)(a.Pointer()) = state
	}
}

// A window is 64 granules of a block, so that a word has a bit for each.
const windowSize = 64 * Granule

// reserveFreeSlots links the free ones among a block's slots, lowest first. They
// are seldom in the cache, so a unit's are all prefetched before the last unit's are linked.
func (h *Heap) reserveFreeSlots(bin *Bin, slots sys.Range, class *classInfo, state State, cleared bool) sys.Size {
	const ahead = 4
	var found [ahead]uint64
	count, tail, slot := 0, sys.AddrOf(&bin.List), slots.Start
	clearedSize := Granule
	if cleared {
		clearedSize = class.size
	}
	for i, window := 0, slots.Start; window < slots.End.Plus(ahead*windowSize); i, window = i+1, window.Plus(windowSize) {
		earlier, free := found[i%ahead], uint64(0)
		if end := min(window.Plus(windowSize), slots.End); slot < end {
			starts := class.starts << ((slot - window) >> GranuleShift & 63)
			starts &= ^uint64(0) >> (-(end - window) >> GranuleShift & 63)
			slot = slot.Plus(sys.Size(bits.OnesCount64(starts)) * class.size)
			free = starts &^ h.objectsIn(window)
			sys.PrefetchGranules(window, (free|free>>1|free>>2|free>>3)&0x1111111111111111)
		}
		if found[i%ahead] = free; earlier != 0 {
			count += bits.OnesCount64(earlier)
			tail = h.link(tail, window.Minus(ahead*windowSize), earlier, clearedSize, state)
		}
	}
	return sys.Size(count) * class.size
}

// objectsIn has a bit for each granule of a window at which an object starts.
func (h *Heap) objectsIn(window sys.Addr) uint64 {
	w := (*[8]uint64)(unsafe.Pointer(h.StateOf(window)))
	gather := func(states uint64) uint64 { return (states | states>>1) & lowBits * 0x0102040810204080 >> 56 }
	return gather(w[0]) | gather(w[1])<<8 | gather(w[2])<<16 | gather(w[3])<<24 |
		gather(w[4])<<32 | gather(w[5])<<40 | gather(w[6])<<48 | gather(w[7])<<56
}

// link reserves a window's free slots, clears that much of each, and appends them to a list. It returns the new tail.
func (h *Heap) link(tail, window sys.Addr, free uint64, size sys.Size, state State) sys.Addr {
	states := (*[64]State)(unsafe.Pointer(h.StateOf(window)))
	for ; free != 0; free &= free - 1 {
		granule := bits.TrailingZeros64(free)
		slot := window.Plus(sys.Size(granule) * Granule)
		*sys.At[[Granule]byte](slot) = [Granule]byte{}
		*sys.At[[Granule]byte](slot.Plus(size - Granule)) = [Granule]byte{}
		for offset := Granule; offset < size-Granule; offset += Granule {
			*sys.At[[Granule]byte](slot.Plus(offset)) = [Granule]byte{}
		}
		states[granule&63] = state
		tail.Store(slot)
		tail = slot
	}
	return tail
}
