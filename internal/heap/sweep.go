package heap

import "tansu/internal/sys"

// Survivors measures what a collection kept.
type Survivors struct {
	Scanned, PointerFree sys.Size
}

// Total returns the size of all survivors.
func (s Survivors) Total() sys.Size { return s.Scanned + s.PointerFree }

// PrepareToMark establishes inv.free-unmarked. The world may still be running.
func (h *Heap) PrepareToMark() {
	for _, link := range &h.free.heads {
		for ; link != 0; link = h.unit(link.index()).next {
			h.clearStaleStates(link.index(), h.unit(link.index()).length)
		}
	}
}

// BeginMarking frees the spare slots and makes every object white. The world must be stopped.
func (h *Heap) BeginMarking() {
	for _, kind := range h.kinds[:h.kindCount] {
		for class := range kind.pools {
			pool := &kind.pools[class]
			for i := range pool.spares.Items {
				h.unreserve(&pool.spares.Items[i])
			}
			pool.spares.Clear()
			pool.partial = blockQueue{}
		}
	}
	h.White ^= Colours
	h.Touched.Span(sys.Size(h.frontier)).Clear()
}

// MarkEverything ends a marking that was abandoned.
func (h *Heap) MarkEverything() {
	h.EachObject(AnyKind, func(object Object) { h.Mark(object.Start) })
}

// Reclaim ends a marking. It frees the blocks that have no survivor, and queues
// those that have room. It reads only the tables: the dead objects themselves are
// swept when a thread refills from their block. The world may be running.
func (h *Heap) Reclaim() (survivors Survivors) {
	if h.Verify {
		h.EachObject(AnyKind, func(object Object) {
			if h.IsWhite(object.Start) {
				h.poison(object.Range())
			}
		})
	}
	h.free = freeRuns{}
	runStart := unitIndex(0)
	for i := unitIndex(0); i < h.frontier; {
		block := *h.unit(i)
		if block.class != noClass {
			if kept := h.reclaimBlock(i); kept > 0 {
				if h.kinds[block.kind].HasPointers() {
					survivors.Scanned += kept
				} else {
					survivors.PointerFree += kept
				}
				h.addRun(runStart, unitCount(i-runStart))
				runStart = i.plus(block.length)
			}
		}
		i = i.plus(block.length)
	}
	h.addRun(runStart, unitCount(h.frontier-runStart))
	return survivors
}

// reclaimBlock returns the size of a block's survivors. If there are none it vacates the block.
func (h *Heap) reclaimBlock(first unitIndex) sys.Size {
	block := h.unit(first)
	memory := h.rangeOf(first, block.length)
	if block.class == largeClass {
		if h.IsMarked(memory.Start) {
			return memory.Size()
		}
		*h.StateOf(memory.Start) = 0
		h.vacate(first, block.length, 0)
		return 0
	}
	count := 0
	if h.anyTouched(first, block.length) {
		count = dropWhite(h.statesOf(memory), h.White)
	}
	class := &h.classes[block.class]
	block.flags &^= queued
	if count == 0 {
		// The next block here overwrites the states anyway.
		h.vacate(first, block.length, staleStates)
	} else if count < class.slots {
		h.enqueue(first)
	}
	return sys.Size(count) * class.size
}

func (h *Heap) anyTouched(first unitIndex, length unitCount) bool {
	for _, touched := range sys.SliceAt[bool](h.Touched+sys.Addr(first), int(length)) {
		if touched {
			return true
		}
	}
	return false
}

// dropWhite zeroes the white states in part of the table, and counts the others.
func dropWhite(states sys.Range, white State) (survivors int) {
	const lowBits = 0x0101010101010101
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
