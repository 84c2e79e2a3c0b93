// Package heap lays out objects, and finds room for new ones.
//
// The heap is one range of addresses that grows a chunk at a time. It is cut
// into units of 4 KB. A block is a run of units that holds either objects of
// one size class and kind, or one large object. Three flat tables lie beside it:
//
//	states   a byte for each 16-byte granule: see State
//	units    a record for each unit: the block it belongs to
//	touched  a byte for each unit: whether marking found anything there
//
// Invariants:
//
//	inv.free-unmarked  Once a sweep has ended, only the first granule of an object or
//	                   of a reserved slot has a nonzero state, so a stray word never
//	                   brings a free slot's stale contents to a marker.
//	inv.block-stable   While markers run beside the program, no block is freed or resized.
//	inv.reserved-clear A slot in a Bin is cleared, but for its link, if its kind asks.
//	inv.frontier-zero  Memory and states from the frontier up are zero.
//	inv.unpaged-idle   No object or reserved slot overlaps a unit that is not paged, and no
//	                   thread is refilling from its block.
//
// Methods need the collector's lock unless they say otherwise.
package heap

import "tansu/internal/sys"

// The heap's measures.
const (
	GranuleShift          = 4
	Granule      sys.Size = 1 << GranuleShift
	UnitShift             = 12
	UnitSize     sys.Size = 1 << UnitShift

	// ChunkSize is the step by which a heap grows, once it is worth huge pages.
	ChunkSize = sys.HugePageSize
	// smallChunkSize is the step until then, so that a small program stays small.
	smallChunkSize = 256 * sys.KiB

	// MaxSize bounds the heap, and so any object.
	MaxSize = 4096 * sys.GiB
)

// View is the part of a Heap that the shim's fast paths read without the lock.
// It mirrors struct tansu_view.
type View struct {
	Base   sys.Addr
	Size   sys.Size // only grows, and only after the tables have
	States sys.Addr
	Units  sys.Addr
	// Padding is 1 when a pointer one past an object's end must keep it alive, else 0.
	Padding sys.Size
	// FreedMark is the second word of an object that the program has freed, while it is on a list. It is 0 except for malloc.
	FreedMark sys.Addr
	// Verify poisons freed memory. It also makes every free take the lock and really free
	// its slot, so that a second one is noticed.
	Verify  bool
	classOf [MaxSmall/Granule + 2]Class // by size in granules
	classes [int(largeClass) + 1]classInfo
}

// A Heap must not be copied after Init.
type Heap struct {
	View
	// White is the colour bit of objects that the latest marking has not reached.
	White State
	// Touched is the address of the table of that name.
	Touched sys.Addr
	// Ceiling is how large Resident may become by Nearby allocation.
	Ceiling sys.Size
	// Spare is the size of the slots that threads have given up, and that are still reserved.
	Spare sys.Size
	// Reused counts the released memory that has been allocated from again.
	Reused sys.Size
	// The latest sweep found SparseRoom in the sparse blocks that are not retired. It found
	// MovableRoom in the paged units of the sparse blocks that compaction could empty.
	SparseRoom, MovableRoom sys.Size

	memory, states, units, touched sys.Region
	pager                          sys.Pager

	kinds          [MaxKinds]*KindInfo
	kindCount      Kind
	kept, released freeRuns
	frontier       unitIndex
	inBlocks       sys.Size
	// hollow is the part of inBlocks that is not paged.
	hollow sys.Size

	// epoch is the flag of that name, or zero. It changes when a sweep begins.
	epoch unitFlags
	sweep sweep
	// young lists the blocks that may hold objects made since the latest collection, and some that are gone.
	young sys.Vec[unitIndex]
	// youngLost says that there was no memory to list one.
	youngLost bool
}

// PoisonByte makes a word that is neither a valid address nor a small number.
const PoisonByte = 0xdb

// Init maps the first chunk, and reports whether there was memory for it.
func (h *Heap) Init(executable bool) bool {
	h.memory.Executable = executable
	h.White, h.Ceiling = colourA, MaxSize
	h.initClasses()
	return h.initKinds() && h.Grow(UnitSize)
}

// Destroy unmaps the heap.
func (h *Heap) Destroy() {
	for _, region := range h.Regions() {
		region.ShrinkTo(0)
	}
}

// Regions lists the heap and its tables.
func (h *Heap) Regions() [4]*sys.Region {
	return [...]*sys.Region{&h.memory, &h.states, &h.units, &h.touched}
}

// Range returns the heap's addresses.
func (h *Heap) Range() sys.Range { return h.Base.Span(h.Size) }

// Has reports whether a is in the heap. It needs no lock.
func (h *Heap) Has(a sys.Addr) bool { return sys.Size(a-h.Base) < h.Size }

// InBlocks returns the size of all blocks in use.
func (h *Heap) InBlocks() sys.Size { return h.inBlocks }

// GrowthFor returns the least growth after which a block of that size fits.
func (h *Heap) GrowthFor(size sys.Size) sys.Size {
	return size.RoundUp(UnitSize).Less(h.Size - h.openEnd().offset())
}

// WholeChunks rounds a growth up so that the heap ends with a whole chunk.
func (h *Heap) WholeChunks(growth sys.Size) sys.Size {
	size := (h.Size + growth).RoundUp(smallChunkSize)
	if size > ChunkSize {
		size = size.RoundUp(ChunkSize)
	}
	return size - h.Size
}

// PlanPaging reports whether it has found work for HelpPaging, in a heap that is expected to reach that size.
func (h *Heap) PlanPaging(expected sys.Size) bool {
	return h.pager.PlanAhead(&h.memory, h.frontier.offset(), expected)
}

// PageSteadily says whether new memory must come in small steps, even if that costs more in all.
func (h *Heap) PageSteadily(on bool) { h.pager.SetSteady(on) }

// HelpPaging makes some memory ready before it is first used, and reports whether there was any to. It needs no lock.
func (h *Heap) HelpPaging() bool { return h.pager.Help() }

// Grow adds a whole number of units, and reports whether the system had the memory.
func (h *Heap) Grow(growth sys.Size) bool {
	if growth > MaxSize-h.Size {
		return false
	}
	size, mappedBefore := h.Size+growth, h.memory.Size
	mapped := h.Size + h.WholeChunks(growth)
	unitCount := mapped >> UnitShift
	if !h.memory.GrowTo(mapped, sys.HeapZone) {
		return false
	}
	if !h.pager.GrowTable(&h.states, mapped>>GranuleShift, sys.StateZone) ||
		!h.units.GrowTo(unitCount*sys.SizeOf[unit](), sys.UnitZone) ||
		!h.touched.GrowTo(unitCount, sys.TouchedZone) {
		h.memory.ShrinkTo(mappedBefore)
		return false
	}
	h.Base, h.States, h.Units, h.Touched = h.memory.Start, h.states.Start, h.units.Start, h.touched.Start
	h.Size = size
	return true
}
