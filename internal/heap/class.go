package heap

import (
	"math/bits"

	"tansu/internal/sys"
)

// A Class is a size class: every granule up to EvenClassesEnd, then eight to each doubling.
type Class uint8

const (
	// Up to EvenClassesEnd, a class is the number of granules in its slots.
	EvenClassesEnd = 16 * Granule
	// MaxSmall is the largest slot that shares a block.
	MaxSmall = 32 * sys.KiB
	// NumClasses counts the size classes and noClass.
	NumClasses = 73

	noClass    Class = 0 // of a unit in no block
	largeClass Class = 255

	smallestBlock = 16 * sys.KiB
)

// A classInfo mirrors struct tansu_class.
type classInfo struct {
	size    sys.Size
	inverse sys.Addr // offset*inverse >> InverseShift is offset/size, for any offset in a block
	end     sys.Addr // of a block's slots. The large class has one slot, and no inverse
	starts  uint64   // has a bit for each of 64 granules at which a slot starts, if the first does
	units   unitCount
	slots   uint32
}

// InverseShift is for checking the mirror.
const InverseShift = 40

func (h *Heap) initClasses() {
	size := sys.Size(0)
	for class := Class(1); class < NumClasses; class++ {
		smaller := size
		size += max(Granule, sys.Size(1)<<bits.Len(uint(size))/16)
		block := max(smallestBlock, size.RoundUp(UnitSize))
		for block%size > block/16 {
			block += UnitSize
		}
		starts := uint64(1)
		for width := size / Granule; width < 64; width *= 2 {
			starts |= starts << width
		}
		h.classes[class] = classInfo{size, 1<<InverseShift/sys.Addr(size) + 1, sys.Addr(block / size * size), starts, unitsFor(block), uint32(block / size)}
		for granules := smaller/Granule + 1; granules <= size/Granule; granules++ {
			h.classOf[granules] = class
		}
	}
	h.classOf[0], h.classes[largeClass].end = 1, 1
}

// ClassFor returns the smallest class whose slots hold size bytes, at most MaxSmall. It needs no lock.
func (h *Heap) ClassFor(size sys.Size) Class { return h.classOf[(size+Granule-1)/Granule] }

// AlignedClassFor is ClassFor for slots that start at a multiple of alignment, at most UnitSize.
func (h *Heap) AlignedClassFor(size, alignment sys.Size) Class {
	return h.ClassFor(max(size, 1).RoundUp(alignment))
}

// SlotSize returns the size of a class's slots.
func (h *Heap) SlotSize(class Class) sys.Size { return h.classes[class].size }

// BlockSize returns the size of a class's blocks.
func (h *Heap) BlockSize(class Class) sys.Size { return h.classes[class].units.size() }
