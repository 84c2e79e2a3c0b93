package heap

import (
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
// Below the frontier, blocks and free runs tile the heap, and no two free runs of the same sort touch.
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
	// In a block, previous counts the watches on the objects that start in the unit.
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
	paged                               // the unit's page may be in memory; otherwise it is zero
	leaving                             // the block's objects are to be moved out, so it is in no queue
)

func (h *Heap) unit(i unitIndex) *unit {
	return (*unit)(h.Units.Plus(sys.Size(i) * sys.SizeOf[unit]()).Pointer())
}

func (h *Heap) setFlag(first unitIndex, length unitCount, flag unitFlags, on bool) {
	for i := range length {
		u := h.unit(first.plus(i))
		if u.flags &^= flag; on {
			u.flags |= flag
		}
	}
}

func (h *Heap) unitOf(a sys.Addr) unitIndex { return unitIndex((a - h.Base) >> UnitShift) }

func (h *Heap) rangeOf(first unitIndex, length unitCount) sys.Range {
	return h.Base.Plus(first.offset()).Span(length.size())
}

// assign records that the units from the given one on belong to the block at first.
func (h *Heap) assign(first unitIndex, from, length unitCount, class Class, kind Kind) {
	for i := from; i < length; i++ {
		*h.unit(first.plus(i)) = unit{class: class, kind: kind, flags: continuation | paged, length: i}
	}
	h.kinds[kind].InUse = true
	head := h.unit(first)
	if from == 0 {
		head.flags = h.epoch | paged
	}
	head.length = length
}
