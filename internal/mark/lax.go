package mark

import (
	"math/bits"

	"tansu/internal/heap"
	"tansu/internal/sys"
)

const ones, sixth, addressMask = 0x0101010101010101, 5, 1<<48 - 1

// eachLaxPointer visits the pointers whose sixth byte is in a range of words, for a program that owes the collector
// nothing. One may have a tag in its top 16 bits, or be unaligned. If both, it must point at the start of an object, or random
// data would keep too much alive. The bytes around the range are read as far as bounds allows.
func eachLaxPointer(h *heap.Heap, r, bounds sys.Range, visit func(place, target sys.Addr)) {
	// All addresses in a terabyte have the same sixth byte.
	for wanted := h.Base >> (8 * sixth); wanted <= h.Range().End>>(8*sixth); wanted++ {
		for a := r.Start; a < r.End; a += 8 {
			differences := a.Load() ^ wanted*ones
			for matches := (differences - ones) &^ differences & (ones << 7); matches != 0; matches &= matches - 1 {
				place := a + sys.Addr(bits.TrailingZeros64(uint64(matches))/8) - sixth
				if place < bounds.Start {
					continue
				}
				beyond := max(place+8, bounds.End) - bounds.End
				word := (place - beyond).Load() >> (8 * beyond)
				target := word & addressMask
				if h.Has(target) && (word == target || place%8 == 0 || *h.StateOf(target) != 0) {
					visit(place, target)
				}
			}
		}
	}
}

// boundsOf widens a range that may be a piece of an object to the whole.
func (m *Marker) boundsOf(r sys.Range) sys.Range {
	if object := m.heap.SlotAt(r.Start).Range(); object.Covers(r) {
		return object
	}
	return r
}

// EachPointer visits the words of a range that point into the heap, by the tracer's rules.
func (t *Tracer) EachPointer(r sys.Range, visit func(place, target sys.Addr)) {
	if t.Lax {
		eachLaxPointer(t.heap, r, r, visit)
		return
	}
	for a := r.Start; a < r.End; a += 8 {
		if target := a.Load(); t.heap.Has(target) {
			visit(a, target)
		}
	}
}
