package heap

import (
	"math/bits"

	"tansu/internal/sys"
)

// Memory goes back a unit at a time: from free runs, and from inside retired blocks.
// Nothing is released while a marking or a sweep is under way.

// Released returns how much of the heap has been given back to the system.
func (h *Heap) Released() sys.Size { return h.released.size + h.hollow }

// Resident returns how much of the heap may be in memory.
func (h *Heap) Resident() sys.Size { return h.frontier.offset() - h.Released() }

// Available returns the heap's size, less what has been released.
func (h *Heap) Available() sys.Size { return h.Size.Less(h.Released()) }

// Occupied returns the size of the blocks, less what has been released inside them.
func (h *Heap) Occupied() sys.Size { return h.inBlocks.Less(h.hollow) }

// Kept returns the size of the free runs that have not been released.
func (h *Heap) Kept() sys.Size { return h.kept.size }

// UnusedResident asks the kernel how much has been paged ahead of the frontier.
func (h *Heap) UnusedResident() sys.Size {
	return sys.Range{Start: h.Used().End, End: h.memory.Range().End}.Resident()
}

// ResidentInBlocks asks the kernel how much of the blocks is in memory.
func (h *Heap) ResidentInBlocks() (size sys.Size) {
	var run sys.Range
	for block := range h.Blocks {
		if block.Start != run.End {
			size, run.Start = size+run.Resident(), block.Start
		}
		run.End = block.End
	}
	return size + run.Resident()
}

// TablesResident asks the kernel how much of the side tables is in memory.
func (h *Heap) TablesResident() sys.Size {
	return h.states.Range().Resident() + h.units.Range().Resident() + h.touched.Range().Resident()
}

// ReleaseRun releases up to that much from the end of one of the longest kept runs. There must be one.
func (h *Heap) ReleaseRun(most sys.Size) {
	word := len(h.kept.nonempty) - 1
	for h.kept.nonempty[word] == 0 {
		word--
	}
	run := h.kept.heads[word*64+bits.Len64(h.kept.nonempty[word])-1].index()
	whole := h.removeRun(run)
	length := min(whole, unitsFor(most))
	first := run.plus(whole - length)
	h.resetUnits(first, length, 0)
	h.addRun(run, whole-length)
	start, end := h.joinRun(first, length)
	h.discard(first, length)

	// The records inside a released run are as good as zero. Its ends are where they are needed.
	const perPage = unitIndex(sys.PageSize) / unitIndex(UnitRecordSize)
	from, to := max(start+1, first-min(first, perPage)), min(end-1, first.plus(length)+perPage)
	if from < to {
		sys.Range{Start: sys.AddrOf(h.unit(from)), End: sys.AddrOf(h.unit(to))}.Pages().Discard()
	}
}

// discard gives back units that are no longer flagged as paged, and the pages of states that only such units have.
func (h *Heap) discard(first unitIndex, length unitCount) {
	if !h.states.HasSmallPages() || h.pager.HasHugePages() {
		// Or else the kernel would fill each chunk up again, to make it a huge page.
		h.pager.UseSmallPages(&h.memory)
		h.states.UseSmallPages()
		h.units.UseSmallPages()
	}
	h.rangeOf(first, length).Discard()

	const perPage = unitIndex(sys.PageSize / (UnitSize / Granule))
	end := first.plus(length)
	for first%perPage != 0 && h.unit(first-1).flags&paged == 0 {
		first--
	}
	for end%perPage != 0 && h.unit(end).flags&paged == 0 {
		end++
	}
	h.statesOf(h.rangeOf(first, unitCount(end-first))).Pages().Discard()
}

// Shed gives back what was paged ahead of the frontier, and the unused parts of the heap's lists.
func (h *Heap) Shed() {
	h.pager.ForgetAhead()
	h.discard(h.frontier, unitsFor(h.Size)-unitCount(h.frontier))
	sys.Range{Start: h.Range().End, End: h.memory.Range().End}.Discard()
	h.young.Shed()
}

// JoinRuns counts the released runs as kept again, so that they join their neighbours. It reports whether there was any.
func (h *Heap) JoinRuns() bool {
	anyReleased := h.released.size > 0
	for list, ok := h.released.firstNonempty(0); ok; list, ok = h.released.firstNonempty(list) {
		first := h.released.heads[list].index()
		length := h.removeRun(first)
		h.resetUnits(first, length, paged)
		h.joinRun(first, length)
	}
	return anyReleased
}

// Retire retires up to that many blocks, the emptiest first and none fuller than fullest. One that has
// pages to release counts as several. It reports whether any may be left.
func (h *Heap) Retire(count int, fullest Fullness) bool {
	const costOfRelease = 15
	for rank := nearlyEmpty; rank >= fullest; rank-- {
		for _, kind := range h.kinds[:h.kindCount] {
			for class := 0; kind.InUse && class < len(kind.pools); class++ {
				for queue := &kind.pools[class].partial[rank]; queue.head != 0; count-- {
					if count <= 0 {
						return true
					}
					first, hollow := h.dequeue(queue), h.hollow
					if room := h.hollowOut(first); rank >= Sparse {
						h.SparseRoom = h.SparseRoom.Less(room)
					}
					if h.enqueue(first, retired, false); h.hollow > hollow {
						count -= costOfRelease
					}
				}
			}
		}
	}
	return false
}

// hollowOut releases a block's units that no object overlaps, and returns the size of its free slots.
func (h *Heap) hollowOut(first unitIndex) (room sys.Size) {
	block := h.unit(first)
	room, empty := h.capacity(block), unitCount(0)
	for i, end := first, first.plus(block.length); i <= end; i++ {
		if i < end {
			starting, inUse := h.objectsOn(i)
			room -= sys.Size(starting) * h.classes[block.class].size
			if u := h.unit(i); !inUse && u.flags&paged != 0 {
				u.flags &^= paged
				empty++
				continue
			}
		}
		if empty > 0 {
			h.discard(i-unitIndex(empty), empty)
			h.hollow += empty.size()
			block.flags, empty = block.flags&^guarded, 0
		}
	}
	return room
}

// objectsOn counts the objects that start in a unit, and reports whether any overlaps it.
func (h *Heap) objectsOn(i unitIndex) (starting int, inUse bool) {
	r := h.rangeOf(i, 1)
	for window := r.Start; window < r.End; window = window.Plus(windowSize) {
		starting += bits.OnesCount64(h.objectsIn(window))
	}
	return starting, starting > 0 || h.ObjectAt(r.Start).Start != 0
}

// hollowIn counts the released units in part of a block.
func (h *Heap) hollowIn(first unitIndex, length unitCount) (count unitCount) {
	for i := unitCount(0); h.hollow > 0 && i < length; i++ {
		if h.unit(first.plus(i)).flags&paged == 0 {
			count++
		}
	}
	return count
}

// unhollow counts part of a block as paged again, and returns how many units were not.
func (h *Heap) unhollow(first unitIndex, length unitCount) unitCount {
	count := h.hollowIn(first, length)
	if count > 0 {
		h.hollow -= count.size()
		h.setFlag(first, length, paged, true)
	}
	return count
}
