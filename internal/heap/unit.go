package heap

import (
	"math/bits"
	"unsafe"

	"tansu/internal/sys"
)

// A unitIndex numbers a unit from the heap's base.
type unitIndex uint32

// A unitCount is a length in units.
type unitCount uint32

// A unitLink is a unitIndex plus one. Zero ends a list.
type unitLink uint32

func (i unitIndex) offset() sys.Size           { return sys.Size(i) << UnitShift }
func (i unitIndex) plus(n unitCount) unitIndex { return i + unitIndex(n) }
func (i unitIndex) link() unitLink             { return unitLink(i + 1) }
func (l unitLink) index() unitIndex            { return unitIndex(l - 1) }
func (n unitCount) size() sys.Size             { return sys.Size(n) << UnitShift }
func unitsFor(size sys.Size) unitCount         { return unitCount((size + UnitSize - 1) >> UnitShift) }

// A unit is a record of the unit table. It mirrors struct tansu_unit.
//
// Below the frontier, blocks and free runs tile the heap, and no two free runs touch.
type unit struct {
	class Class // noClass in a free run
	kind  Kind
	flags unitFlags
	// rescans is how much minor collections have had to scan the block again, in 64ths of it.
	rescans uint8
	// length is valid in the first unit of a block, and the first and last of a free run.
	// In a block's other units it is the distance back to the first.
	length unitCount
	// The first unit links a block into its pool's queue, or a free run into its list.
	next, previous unitLink
}

// UnitRecordSize is for checking the mirror.
const UnitRecordSize = unsafe.Sizeof(unit{})

type unitFlags uint8

const (
	continuation  unitFlags = 1 << iota // not the first unit of its block
	epoch                               // equals Heap.epoch once the block has been swept
	young                               // the block is in Heap.young
	guarded                             // the block's pages have been protected from writes
	queued                              // the block is in its pool's queue
	ignoreOffPage                       // only stacks may keep this large object by a pointer past its first unit
)

func (h *Heap) unit(i unitIndex) *unit {
	return (*unit)(h.Units.Plus(sys.Size(i) * sys.SizeOf[unit]()).Pointer())
}

func (h *Heap) unitOf(a sys.Addr) unitIndex { return unitIndex((a - h.Base) >> UnitShift) }

func (h *Heap) rangeOf(first unitIndex, length unitCount) sys.Range {
	return h.Base.Plus(first.offset()).Span(length.size())
}

// freeRuns lists the free runs by length: exactly up to 15 units, then eight lists to each doubling.
type freeRuns struct {
	heads    [256]unitLink
	nonempty [4]uint64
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

func (h *Heap) addRun(first unitIndex, length unitCount) {
	if length == 0 {
		return
	}
	list := listFor(length)
	head := h.unit(first)
	h.unit(first.plus(length - 1)).length = length
	head.length, head.next, head.previous = length, h.free.heads[list], 0
	if head.next != 0 {
		h.unit(head.next.index()).previous = first.link()
	}
	h.free.heads[list] = first.link()
	h.free.nonempty[list/64] |= 1 << (list % 64)
}

// removeRun takes a run off its list and returns its length.
func (h *Heap) removeRun(first unitIndex) unitCount {
	head := h.unit(first)
	if head.next != 0 {
		h.unit(head.next.index()).previous = head.previous
	}
	if head.previous != 0 {
		h.unit(head.previous.index()).next = head.next
		return head.length
	}
	list := listFor(head.length)
	if h.free.heads[list] = head.next; head.next == 0 {
		h.free.nonempty[list/64] &^= 1 << (list % 64)
	}
	return head.length
}

// findRun returns a free run of at least that length, among the shortest.
func (h *Heap) findRun(length unitCount) (unitIndex, bool) {
	// The runs of length's own list may be too short. Trying one for each unit wanted keeps the cost in step with the job.
	tries := max(int(length), 8)
	list := listFor(length)
	for link, tried := h.free.heads[list], 0; link != 0 && tried < tries; tried++ {
		run := h.unit(link.index())
		if run.length >= length {
			return link.index(), true
		}
		link = run.next
	}
	list, ok := h.free.firstNonempty(list + 1)
	return h.free.heads[list].index(), ok
}

// runStartBefore returns the start of the free run that ends at end, or end if none does.
func (h *Heap) runStartBefore(end unitIndex) unitIndex {
	if end > 0 && h.unit(end-1).class == noClass {
		return end - unitIndex(h.unit(end-1).length)
	}
	return end
}

// openEnd returns the unit from which all the heap is free.
func (h *Heap) openEnd() unitIndex { return h.runStartBefore(h.frontier) }

// takeUnits removes units from the free ones. It prefers memory that has been used
// before. Alignment is a power of two, and no less than a unit.
func (h *Heap) takeUnits(length unitCount, alignment sys.Size) (unitIndex, bool) {
	start, ok := h.findRun(length + unitsFor(alignment) - 1)
	if !ok {
		start = h.openEnd()
	}
	first := h.unitOf(h.Base.Plus(start.offset()).RoundUp(alignment))
	return first, h.takeUnitsAt(start, first, length)
}

// takeUnitsAt takes units from first on, out of the free space that begins at start, if it reaches that far.
func (h *Heap) takeUnitsAt(start, first unitIndex, length unitCount) bool {
	end, runEnd := first.plus(length), start
	if start < h.frontier {
		runEnd = start.plus(h.unit(start).length)
	}
	if end > runEnd && (runEnd != h.frontier || end.offset() > h.Size) {
		return false
	}
	if start < h.frontier {
		h.removeRun(start)
	}
	h.addRun(start, unitCount(first-start))
	h.addRun(end, unitCount(max(runEnd, end)-end))
	if end > h.frontier {
		h.frontier = end
		h.pager.Prepare(&h.memory, end.offset(), length.size() <= 4*MaxSmall)
	}
	h.inBlocks += length.size()
	return true
}

// vacate marks units as in no block, without listing them.
func (h *Heap) vacate(first unitIndex, length unitCount) {
	for i := range length {
		*h.unit(first.plus(i)) = unit{}
	}
	clear(h.touchedIn(first, length))
	h.inBlocks -= length.size()
}

// releaseUnits frees units whose states are zero.
func (h *Heap) releaseUnits(first unitIndex, length unitCount) {
	h.vacate(first, length)
	h.joinRun(first, length)
}

// joinRun lists vacated units as one run with their free neighbours.
func (h *Heap) joinRun(first unitIndex, length unitCount) {
	if length == 0 {
		return
	}
	start, end := h.runStartBefore(first), first.plus(length)
	if start != first {
		h.removeRun(start)
	}
	if end < h.frontier && h.unit(end).class == noClass {
		end = end.plus(h.removeRun(end))
	}
	h.addRun(start, unitCount(end-start))
}

// assign records that the units from the given one on belong to the block at first.
func (h *Heap) assign(first unitIndex, from, length unitCount, class Class, kind Kind) {
	for i := from; i < length; i++ {
		*h.unit(first.plus(i)) = unit{class: class, kind: kind, flags: continuation, length: i}
	}
	h.kinds[kind].InUse = true
	head := h.unit(first)
	if from == 0 {
		head.flags = h.epoch
	}
	head.length = length
}

// A blockQueue lists blocks that have free slots.
type blockQueue struct{ head, tail unitLink }

func (h *Heap) enqueue(first unitIndex) {
	block := h.unit(first)
	queue := &h.kinds[block.kind].pools[block.class].partial
	block.next = 0
	block.flags |= queued
	if queue.head == 0 {
		queue.head = first.link()
	} else {
		h.unit(queue.tail.index()).next = first.link()
	}
	queue.tail = first.link()
}

// enqueueFirst makes a block the next to be used.
func (h *Heap) enqueueFirst(first unitIndex) {
	block := h.unit(first)
	queue := &h.kinds[block.kind].pools[block.class].partial
	if queue.head == 0 {
		queue.tail = first.link()
	}
	block.flags |= queued
	block.next, queue.head = queue.head, first.link()
}

func (h *Heap) dequeue(queue *blockQueue) unitIndex {
	first := queue.head.index()
	block := h.unit(first)
	block.flags &^= queued
	queue.head = block.next
	return first
}
