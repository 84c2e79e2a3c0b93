package heap

import "tansu/internal/sys"

// A Supply is a source of slots that one thread has taken for itself. Finding it
// needs the lock. Preparing it, which is the sweep, does not; but no collection
// may begin in between.
type Supply struct {
	spare Bin
	block sys.Range
	kind  Kind
	class Class
	state supplyState
}

type supplyState uint8

const (
	reservedSlots supplyState = iota
	partialBlock
	emptyBlock
	untouchedBlock
)

// FindSupply looks for slots in the heap as it is, and fills blocks before it starts new ones.
func (h *Heap) FindSupply(kind Kind, class Class, supply *Supply) bool {
	pool, length := &h.kinds[kind].pools[class], h.classes[class].units
	supply.kind, supply.class = kind, class
	if pool.spares.Len() > 0 {
		supply.spare, supply.state = pool.spares.Pop(), reservedSlots
		return true
	}
	if pool.partial.head != 0 {
		first := h.dequeue(&pool.partial)
		h.noteYoung(first)
		supply.block, supply.state = h.rangeOf(first, length), partialBlock
		return true
	}
	frontier := h.frontier
	first, ok := h.takeUnits(length, UnitSize)
	if !ok {
		return false
	}
	h.assign(first, 0, length, class, kind)
	h.noteYoung(first)
	supply.block, supply.state = h.rangeOf(first, length), emptyBlock
	if first >= frontier {
		supply.state = untouchedBlock
	}
	return true
}

// Block returns the block that the supply is in, or an empty range for spare slots.
func (s *Supply) Block() sys.Range { return s.block }

// Refill prepares a supply's slots and puts them in an empty Bin. It returns their size.
func (h *Heap) Refill(bin *Bin, supply *Supply) sys.Size {
	class := &h.classes[supply.class]
	bin.SlotSize = uint32(class.size)
	if supply.state == reservedSlots {
		bin.List, bin.Cursor, bin.Limit = supply.spare.List, supply.spare.Cursor, supply.spare.Limit
		return bin.Bytes()
	}
	slots := supply.block.Start.Span(sys.Size(class.slots) * class.size)
	state, cleared := h.newState(supply.kind, class.size), h.kinds[supply.kind].Clear
	if supply.state == partialBlock {
		return h.reserveFreeSlots(bin, slots, state, cleared)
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

// reserveFreeSlots links the free ones among a block's slots, lowest first.
func (h *Heap) reserveFreeSlots(bin *Bin, slots sys.Range, state State, cleared bool) (reserved sys.Size) {
	size := sys.Size(bin.SlotSize)
	stride := size / Granule
	states := h.statesOf(slots)
	var list sys.Addr
	for states.End > states.Start {
		// Whether a slot is free cannot be predicted, so it is noted without a branch.
		var free [64]uint16
		count := uint(0)
		stop := max(states.Start, states.End.Minus(sys.Size(len(free))*stride))
		for a := states.End; a > stop; {
			a = a.Minus(stride)
			free[count%uint(len(free))] = uint16(a - states.Start)
			count += (uint(*(*State)(a.Pointer())) - 1) >> 63
		}
		states.End = stop
		for _, granule := range free[:count] {
			slot := slots.Start.Plus(sys.Size(granule) * Granule)
			if cleared {
				clearSlot(slot, size)
			}
			slot.Store(list)
			list = slot
			*(*State)((states.Start + sys.Addr(granule)).Pointer()) = state
		}
		reserved += sys.Size(count) * size
	}
	bin.List = list
	return reserved
}

func clearSlot(slot sys.Addr, size sys.Size) {
	for end := slot.Plus(size); slot < end; slot = slot.Plus(Granule) {
		*(*[Granule]byte)(slot.Pointer()) = [Granule]byte{}
	}
}
