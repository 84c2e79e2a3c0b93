package heap

import (
	"math/bits"
	"slices"

	"tansu/internal/sys"
)

// Survivors measures what a collection kept.
type Survivors struct {
	Scanned, PointerFree sys.Size
}

// Total returns the size of all survivors.
func (s Survivors) Total() sys.Size { return s.Scanned + s.PointerFree }

// DropSpares frees the slots that threads have given up. The world must be stopped.
func (h *Heap) DropSpares() {
	h.Spare = 0
	for _, kind := range h.kinds[:h.kindCount] {
		for class := 0; kind.InUse && class < len(kind.pools); class++ {
			spares := &kind.pools[class].spares
			for i := range spares.Items {
				h.unreserve(&spares.Items[i])
			}
			spares.Clear()
		}
	}
}

// Whiten makes every object white, for a marking of the whole heap. The world must be stopped, and the last sweep ended.
func (h *Heap) Whiten() {
	h.White ^= Colours
	clear(h.touchedIn(0, unitCount(h.frontier)))
}

// UndoWhiten ends a marking that was abandoned, by making the white objects look new.
func (h *Heap) UndoWhiten() {
	states := h.statesOf(h.Used())
	for a := states.Start; a < states.End; a = a.Plus(sys.WordSize) {
		// Single bytes, since other threads may be giving states to the slots between.
		for i := sys.Addr(0); a.Load()>>(i*8) != 0 && i < 8; i++ {
			if state := sys.At[State](a + i); *state&Colours == h.White {
				*state |= Colours
			}
		}
	}
}

// A sweep frees the blocks that have no survivor, and queues those that have room. It reads
// only the tables: the dead objects themselves are cleared when a thread refills from their block.
type sweep struct {
	next, end unitIndex
	// choosy leaves out of the queues the blocks with little room, which are dear to write to once protected.
	choosy bool
	// keepsAll says that there was no marking.
	keepsAll  bool
	survivors Survivors
}

// BeginSweep ends a marking of the whole heap. No thread may have taken the lock since the world was stopped.
func (h *Heap) BeginSweep(choosy bool) {
	for _, kind := range h.kinds[:h.kindCount] {
		for class := range kind.pools {
			clear(kind.pools[class].partial[:])
		}
	}
	h.epoch ^= epoch
	h.SparseRoom, h.MovableRoom = 0, 0
	h.young.Clear()
	h.youngLost, h.sweep = false, sweep{end: h.frontier, choosy: choosy}
}

// SweepSpares frees the slots that threads have given up, and the blocks that are then empty. No
// cycle may be under way, and no thread refilling. Minor collections cannot follow.
func (h *Heap) SweepSpares() {
	h.DropSpares()
	h.BeginSweep(false)
	h.sweep.keepsAll = true
	h.SweepSome(MaxSize, func(sys.Range) {})
}

// SweepSome sweeps about that much more of the heap, and tells of each range that it frees.
// It returns what has survived so far, and whether the sweep has ended.
func (h *Heap) SweepSome(size sys.Size, freed func(sys.Range)) (survivors Survivors, ended bool) {
	s := &h.sweep
	i, stop := s.next, s.next.plus(min(unitsFor(min(size, MaxSize)), unitCount(max(s.end, s.next)-s.next)))
	deadFrom := i
	endDeadRun := func() {
		if i > deadFrom {
			h.joinRun(deadFrom, unitCount(i-deadFrom))
			freed(h.rangeOf(deadFrom, unitCount(i-deadFrom)))
		}
	}
	for i < stop {
		block := *h.unit(i)
		next := i.plus(block.length)
		switch {
		case block.class == noClass:
			// The dead run before it has not been joined, so this must be the start of a free run, or where the sweep left off.
			if i == deadFrom {
				next = h.endOfFree(i)
			}
		case block.flags&continuation != 0:
			next = h.unitOf(h.block(h.blockOf(i)).End)
		case block.flags&epoch != h.epoch && !h.sweepBlock(i):
			i = next
			continue
		}
		endDeadRun()
		i, deadFrom = next, next
	}
	endDeadRun()
	s.next = i
	return s.survivors, i >= s.end
}

// sweepBlock reports whether the block has survivors. If not, it vacates it.
func (h *Heap) sweepBlock(first unitIndex) bool {
	block := h.unit(first)
	block.flags, block.rescans = block.flags&^(epoch|queued|young)|h.epoch, 0
	kept := h.dropDead(first)
	switch {
	case kept == 0:
		h.vacate(first, block.length)
		return false
	case h.kinds[block.kind].HasPointers():
		h.sweep.survivors.Scanned += kept
	default:
		h.sweep.survivors.PointerFree += kept
	}
	if !h.isWorthQueueing(block, kept, h.sweep.choosy) {
		return true
	}
	capacity := h.capacity(block)
	rank := fullnessOf(kept, capacity)
	if rank >= Sparse && block.kind.IsMovable() {
		h.MovableRoom += capacity - kept - h.hollowIn(first, block.length).size()
	}
	if rank = h.enqueue(first, rank, false); rank >= Sparse && rank != retired {
		h.SparseRoom += capacity - kept
	}
	return true
}

// capacity returns the size of a block's slots.
func (h *Heap) capacity(block *unit) sys.Size {
	if block.class == largeClass {
		return block.length.size()
	}
	return sys.Size(h.classes[block.class].slots) * h.classes[block.class].size
}

func (h *Heap) isWorthQueueing(block *unit, kept sys.Size, choosy bool) bool {
	capacity := h.capacity(block)
	return kept < capacity && (!choosy || kept <= capacity/4*3)
}

// paysItsWay charges a block for its old objects, which each minor collection scans while the block
// is allocated from. Once that has cost as much as its room is worth, it is left until a major one.
func (h *Heap) paysItsWay(block *unit, kept sys.Size) bool {
	if !h.kinds[block.kind].HasPointers() {
		return true
	}
	old := uint8(kept * 64 / h.capacity(block))
	block.rescans += old
	return block.rescans < 64-old
}

// dropDead zeroes the states of a block's white objects, and returns the size of the others.
func (h *Heap) dropDead(first unitIndex) sys.Size {
	block := h.unit(first)
	memory := h.rangeOf(first, block.length)
	if h.sweep.keepsAll {
		return h.sizeInUse(h.block(first))
	}
	if h.Verify {
		h.EachObjectIn(h.block(first), func(object Object) {
			if h.IsWhite(object.Start) {
				h.Poison(object.Range())
			}
		})
	}
	switch {
	case block.class == largeClass && h.IsMarked(memory.Start):
		return memory.Size()
	case block.class == largeClass:
		*h.StateOf(memory.Start) = 0
	case h.classes[block.class].size >= windowSize:
		return h.dropWhiteSlots(memory, &h.classes[block.class])
	case h.anyTouched(first, block.length):
		return sys.Size(dropWhite(h.statesOf(memory), h.White)) * h.classes[block.class].size
	default:
		clear(h.statesOf(memory).Bytes())
	}
	return 0
}

// dropWhiteSlots is for slots so large that most of their block's states mean nothing.
func (h *Heap) dropWhiteSlots(block sys.Range, class *classInfo) (kept sys.Size) {
	for slot := block.Start; slot < block.Start+class.end; slot = slot.Plus(class.size) {
		if state := h.StateOf(slot); *state&h.White != 0 {
			*state = 0
		} else if *state != 0 {
			kept += class.size
		}
	}
	return kept
}

func (h *Heap) sizeInUse(block Block) (size sys.Size) {
	if block.IsLarge() {
		return block.Size()
	}
	for window := block.Start; window < block.End; window = window.Plus(windowSize) {
		size += sys.Size(bits.OnesCount64(h.objectsIn(window))) * block.SlotSize
	}
	return size
}

func (h *Heap) noteYoung(first unitIndex) {
	block := h.unit(first)
	if block.flags&young != 0 {
		return
	}
	// A program that frees by hand could otherwise list the same few units for ever.
	if h.young.Len() < int(h.frontier) && h.young.Push(first) {
		block.flags |= young
	} else {
		h.youngLost = true
	}
}

// KnowsYoung reports whether SweepYoung would find all young objects.
func (h *Heap) KnowsYoung() bool { return !h.youngLost }

// SweepYoung ends a minor marking, and returns the room that it made. The world must be stopped.
func (h *Heap) SweepYoung() (reclaimed sys.Size) {
	// Backwards, so that the blocks are used again in the same order.
	for h.young.Len() > 0 {
		first := h.young.Pop()
		block := h.unit(first)
		if block.flags&young == 0 {
			continue
		}
		block.flags &^= young
		kept := h.dropDead(first)
		switch {
		case block.flags&queued != 0:
		case kept == 0:
			reclaimed += h.capacity(block)
			h.freeUnits(first, block.length)
		case h.isWorthQueueing(block, kept, true) && h.paysItsWay(block, kept):
			reclaimed += h.capacity(block) - kept
			h.enqueue(first, nearlyFull, true)
		}
	}
	return reclaimed
}

func (h *Heap) touchedIn(first unitIndex, length unitCount) []bool {
	return sys.SliceAt[bool](h.Touched+sys.Addr(first), int(length))
}

func (h *Heap) anyTouched(first unitIndex, length unitCount) bool {
	return slices.Contains(h.touchedIn(first, length), true)
}

// dropWhite zeroes the white states in part of the table, and counts the others.
func dropWhite(states sys.Range, white State) (survivors int) {
	whiteShift := uint(white>>1) & 1
	// A unit's 32 words at a time, so that no byte of the sum overflows.
	for a := states.Start; a < states.End; a = a.Plus(UnitSize / Granule) {
		words := (*[UnitSize / Granule / 8]uint64)(a.Pointer())
		var all, sum uint64
		for i := 0; i < len(words); i += 4 {
			w0, w1, w2, w3 := words[i], words[i+1], words[i+2], words[i+3]
			all |= w0 | w1 | w2 | w3
			black := uint64(lowBits) << (whiteShift ^ 1)
			sum += w0&black + w1&black + w2&black + w3&black
		}
		sum >>= whiteShift ^ 1
		if all>>whiteShift&lowBits != 0 {
			sum = 0
			for i, word := range words {
				word &^= (word >> whiteShift & lowBits) * 0xff
				words[i] = word
				sum += word >> (whiteShift ^ 1) & lowBits
			}
		}
		survivors += int((sum&0x00ff00ff00ff00ff + sum>>8&0x00ff00ff00ff00ff) * 0x0001000100010001 >> 48)
	}
	return survivors
}
