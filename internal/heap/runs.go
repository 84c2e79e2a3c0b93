package heap

import (
	"math/bits"

	"tansu/internal/sys"
)

// A free run is of one of two sorts: kept, if its units are paged, or else released.

// freeRuns lists the free runs of one sort by length: exactly up to 15 units, then eight lists to each doubling.
type freeRuns struct {
	heads    [256]unitLink
	nonempty [4]uint64
	size     sys.Size
}

func listFor(length unitCount) int {
	shift := max(bits.Len32(uint32(length))-4, 0)
	return shift*8 + int(length>>shift)
}

// firstNonempty returns the first list from the given one that has a run.
func (f *freeRuns) firstNonempty(list int) (int, bool) {
	for ; list < len(f.heads); list = list&^63 + 64 {
		if word := f.nonempty[list/64] >> (list % 64); word != 0 {
			return list + bits.TrailingZeros64(word), true
		}
	}
	return 0, false
}

func (h *Heap) runsLike(u *unit) *freeRuns {
	if u.flags&paged != 0 {
		return &h.kept
	}
	return &h.released
}

func (h *Heap) isFree(i unitIndex, sort *freeRuns) bool {
	return h.unit(i).class == noClass && h.runsLike(h.unit(i)) == sort
}

func (h *Heap) addRun(first unitIndex, length unitCount) {
	if length == 0 {
		return
	}
	head, list := h.unit(first), listFor(length)
	runs := h.runsLike(head)
	h.unit(first.plus(length - 1)).length = length
	head.length, head.next, head.previous = length, runs.heads[list], 0
	if head.next != 0 {
		h.unit(head.next.index()).previous = first.link()
	}
	runs.heads[list] = first.link()
	runs.nonempty[list/64] |= 1 << (list % 64)
	runs.size += length.size()
}

// removeRun takes a run off its list and returns its length.
func (h *Heap) removeRun(first unitIndex) unitCount {
	head := h.unit(first)
	runs := h.runsLike(head)
	runs.size -= head.length.size()
	if head.next != 0 {
		h.unit(head.next.index()).previous = head.previous
	}
	if head.previous != 0 {
		h.unit(head.previous.index()).next = head.next
		return head.length
	}
	list := listFor(head.length)
	if runs.heads[list] = head.next; head.next == 0 {
		runs.nonempty[list/64] &^= 1 << (list % 64)
	}
	return head.length
}

// findRun returns a free run of at least that length, among the shortest.
func (h *Heap) findRun(runs *freeRuns, length unitCount) (unitIndex, bool) {
	// The runs of length's own list may be too short. Trying one for each unit wanted keeps the cost in step with the job.
	tries := max(int(length), 8)
	list := listFor(length)
	for link, tried := runs.heads[list], 0; link != 0 && tried < tries; tried++ {
		run := h.unit(link.index())
		if run.length >= length {
			return link.index(), true
		}
		link = run.next
	}
	list, ok := runs.firstNonempty(list + 1)
	return runs.heads[list].index(), ok
}

// runStartBefore returns the start of the run of that sort that ends at end, or end if none does.
func (h *Heap) runStartBefore(end unitIndex, sort *freeRuns) unitIndex {
	if end > 0 && h.isFree(end-1, sort) {
		return end - unitIndex(h.unit(end-1).length)
	}
	return end
}

// openEnd returns the unit from which all the heap is kept or unused.
func (h *Heap) openEnd() unitIndex { return h.runStartBefore(h.frontier, &h.kept) }

// A Reach says which memory an allocation may use.
type Reach bool

// The reaches.
const (
	// Nearby is what the heap has at hand. Using any more counts as growing.
	Nearby Reach = false
	// Anywhere adds retired blocks, released memory, and what lies past the Ceiling.
	Anywhere Reach = true
)

// takeUnits removes units from the free ones, and returns how many at their start may not be zero.
// It prefers memory that has been used before. Alignment is a power of two, and no less than a unit.
func (h *Heap) takeUnits(length unitCount, alignment sys.Size, reach Reach) (first unitIndex, dirty unitCount, ok bool) {
	needed := length + unitsFor(alignment) - 1
	start, found := h.findRun(&h.kept, needed)
	if !found && reach == Anywhere {
		if start, found = h.findRun(&h.released, needed); found {
			h.pager.Reuse(h.rangeOf(start, h.unit(start).length), needed.size())
		}
	}
	if !found {
		start = h.openEnd()
		if reach == Nearby && h.Resident()+start.plus(needed).offset().Less(h.frontier.offset()) > h.Ceiling {
			return 0, 0, false
		}
	}
	first = h.unitOf(h.Base.Plus(start.offset()).RoundUp(alignment))
	dirty, ok = h.takeUnitsAt(start, first, length)
	return first, dirty, ok
}

// takeUnitsAt takes units from first on, out of the free space that begins at start, if it reaches that far.
func (h *Heap) takeUnitsAt(start, first unitIndex, length unitCount) (dirty unitCount, ok bool) {
	end, runEnd := first.plus(length), start
	if start < h.frontier {
		runEnd = start.plus(h.unit(start).length)
	}
	if end > runEnd && (runEnd != h.frontier || end.offset() > h.Size) {
		return 0, false
	}
	if start < h.frontier {
		h.removeRun(start)
	}
	if start == h.frontier || h.unit(start).flags&paged != 0 {
		dirty = unitCount(min(max(runEnd, first), end) - first)
		h.resetUnits(start, unitCount(first-start), paged)
	} else {
		h.Reused += length.size()
	}
	h.addRun(start, unitCount(first-start))
	h.addRun(end, unitCount(max(runEnd, end)-end))
	if end > h.frontier {
		h.frontier = end
		h.pager.Prepare(&h.memory, end.offset(), length.size() <= 4*MaxSmall)
	}
	h.inBlocks += length.size()
	return dirty, true
}

func (h *Heap) resetUnits(first unitIndex, length unitCount, flags unitFlags) {
	for i := range length {
		*h.unit(first.plus(i)) = unit{flags: flags}
	}
}

// vacate marks units as in no block, without listing them.
func (h *Heap) vacate(first unitIndex, length unitCount) {
	h.unhollow(first, length)
	h.resetUnits(first, length, paged)
	clear(h.touchedIn(first, length))
	h.inBlocks -= length.size()
}

// freeUnits frees units whose states are zero.
func (h *Heap) freeUnits(first unitIndex, length unitCount) {
	h.vacate(first, length)
	h.joinRun(first, length)
}

// joinRun lists vacated units as one run with their free neighbours of the same sort, and returns its ends.
func (h *Heap) joinRun(first unitIndex, length unitCount) (start, end unitIndex) {
	sort := h.runsLike(h.unit(first))
	start, end = h.runStartBefore(first, sort), first.plus(length)
	if start != first {
		h.removeRun(start)
	}
	if end < h.frontier && h.isFree(end, sort) {
		end = end.plus(h.removeRun(end))
	}
	h.addRun(start, unitCount(end-start))
	return start, end
}
