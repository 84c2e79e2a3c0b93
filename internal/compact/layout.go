package compact

import (
	"math/bits"
	"sync/atomic"

	"tansu/internal/heap"
	"tansu/internal/sys"
)

// A Layout says which words of a movable object are pointers. It repeats up to the
// object's Tag, so an array is just a larger object. It begins as struct tansu_layout_record does.
type Layout struct {
	// Size is that of one element.
	Size sys.Size
	Tag  Tag
	Kind heap.Kind
	// words is 0 if there is no pointer. A bitmap of that many bits follows the record.
	words uint
}

// MaxLayoutSize bounds one element.
const MaxLayoutSize = 256 * sys.MiB

// A Tag is the last word of a movable object's slot. Its low half names the Layout, and its
// high half is the identity hash, once there is one. It is zero until the object has been made.
type Tag uint64

// movedTag is in a slot that has just been left, whose first word leads to the object.
const movedTag = ^Tag(0)

func tagOf(object heap.Object) *Tag { return sys.At[Tag](object.Range().End.Minus(sys.WordSize)) }

// A Refusal is why a layout was not made, or empty.
type Refusal string

// Define makes a layout that lasts for ever. After a refusal that concerns an offset, wrong is its index, and otherwise -1.
func Define(size sys.Size, offsets []sys.Size) (layout *Layout, refusal Refusal, wrong int) {
	switch {
	case size == 0:
		return nil, "the size is 0", -1
	case size > MaxLayoutSize:
		return nil, "the size is over 256 MB; use an array", -1
	}
	for i, offset := range offsets {
		if offset%sys.WordSize != 0 {
			return nil, "is not a multiple of 8", i
		}
		if offset >= size || size-offset < sys.WordSize {
			return nil, "is outside the object", i
		}
	}
	words, kind := uint(0), heap.MovableData
	if len(offsets) > 0 {
		size, kind = size.RoundUp(sys.WordSize), heap.Movable
		words = uint(size / sys.WordSize)
	}
	record := sys.Allocate(sys.SizeOf[Layout]() + sys.Size(words+63)/64*sys.WordSize)
	if record == 0 {
		return nil, "there is no memory", -1
	}
	layout = sys.At[Layout](record)
	*layout = Layout{size, Tag(sys.NameOf(record)), kind, words}
	for _, offset := range offsets {
		word := uint(offset / sys.WordSize)
		*layout.bitsFor(word) |= 1 << (word % 64)
	}
	return layout, "", -1
}

func (l *Layout) bitsFor(word uint) *uint64 {
	return sys.At[uint64](sys.AddrOf(l).Plus(sys.SizeOf[Layout]() + sys.Size(word/64)*sys.WordSize))
}

// EachPointer visits the addresses of the exact pointers in part of an object of kind Movable. It needs no lock.
func EachPointer(object heap.Object, part sys.Range, visit func(slot sys.Addr)) {
	name := sys.PieceName(*tagOf(object))
	if name == 0 {
		return
	}
	l, word := sys.At[Layout](name.Addr()), uint(part.Start-object.Start)/uint(sys.WordSize)
	if word >= l.words {
		word %= l.words
	}
	for a, end := part.Start, min(part.End, sys.AddrOf(tagOf(object))); a < end; {
		for set := *l.bitsFor(word) >> (word % 64); set != 0; set &= set - 1 {
			if slot := a.Plus(sys.Size(bits.TrailingZeros64(set)) * sys.WordSize); slot < end {
				visit(slot)
			}
		}
		done := min(64-word%64, l.words-word)
		if a, word = a.Plus(sys.Size(done)*sys.WordSize), word+done; word == l.words {
			word = 0
		}
	}
}

// hashes counts those given out, since objects that have had the same address can be alive together.
var hashes atomic.Uint64

// IdentityHash returns a number that stays the same for as long as the object at a lives. It needs no lock.
func IdentityHash(h *heap.Heap, a sys.Addr) uint64 {
	object := h.ObjectAt(a)
	if object.Start == 0 {
		return sys.Mix(uint64(a))
	}
	if !object.Kind.IsMovable() {
		return sys.Mix(uint64(object.Start))
	}
	hash := sys.At[atomic.Uint32](sys.AddrOf(tagOf(object)) + 4)
	for hash.Load() == 0 {
		hash.CompareAndSwap(0, uint32(sys.Mix(hashes.Add(1))))
	}
	return sys.Mix(uint64(hash.Load()))
}
