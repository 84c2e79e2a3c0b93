package heap

import "tansu/internal/sys"

// A State is a granule's byte in the state table. It is zero unless an object
// starts there. Otherwise its low two bits are a colour and the rest a ScanCode,
// so one load tells a marker all it needs about most pointers.
//
// A new object has both colour bits. Each marking calls one of the bits white,
// the other one than last time, and marks an object by leaving it only the other
// bit. So marks are never cleared, and markers need no atomic operation: two that
// race store the same byte, and at worst both scan the object.
type State uint8

// A ScanCode is the number of granules to scan conservatively, or Described.
type ScanCode uint8

// The fields of a State.
const (
	colourA       State = 1
	Colours       State = 3
	ScanCodeShift       = 2

	// Described sends the marker to the object's block and kind.
	Described ScanCode = 63

	// lowBits has the lowest bit of each of the eight states in a word.
	lowBits = 0x0101010101010101
)

// ScanCode returns the state's scan code.
func (s State) ScanCode() ScanCode { return ScanCode(s >> ScanCodeShift) }

// Marked returns the state of the same object once marked.
func (s State) Marked(white State) State { return (s | Colours) ^ white }

// StateOf returns the state of the granule that holds a, an address in the heap.
func (h *Heap) StateOf(a sys.Addr) *State {
	return (*State)((h.States + (a-h.Base)>>GranuleShift).Pointer())
}

// statesOf returns the part of the state table that describes a range of the heap.
func (h *Heap) statesOf(r sys.Range) sys.Range {
	return sys.AddrOf(h.StateOf(r.Start)).Span(r.Size() >> GranuleShift)
}

// IsMarked reports whether the latest marking reached an object.
func (h *Heap) IsMarked(object sys.Addr) bool { return *h.StateOf(object)&Colours == Colours^h.White }

// IsNew reports whether no marking has ever reached an object.
func (h *Heap) IsNew(object sys.Addr) bool { return *h.StateOf(object)&Colours == Colours }

// IsWhite reports whether an object starts here that the latest marking has not reached.
func (h *Heap) IsWhite(object sys.Addr) bool { return *h.StateOf(object)&h.White != 0 }

// Mark marks an object without scanning it. A free slot stays free.
func (h *Heap) Mark(object sys.Addr) {
	if state := h.StateOf(object); *state != 0 {
		*state = state.Marked(h.White)
		*sys.At[bool](h.Touched + (object-h.Base)>>UnitShift) = true
	}
}

// Unmark makes an object look new. A free slot stays free.
func (h *Heap) Unmark(object sys.Addr) {
	if state := h.StateOf(object); *state != 0 {
		*state |= Colours
	}
}

// Announce makes the marker that scans an object tell its mark.Listener.
func (h *Heap) Announce(object sys.Addr) {
	if state := h.StateOf(object); *state != 0 {
		*state |= State(Described) << ScanCodeShift
	}
}

// MakeGrey takes both colours from an object that has pointers, until Mark or Unmark. Markers pass it over meanwhile.
func (h *Heap) MakeGrey(object sys.Addr) { *h.StateOf(object) &^= Colours }

// IsGrey reports whether an object starts here that has neither colour.
func (h *Heap) IsGrey(object sys.Addr) bool {
	return *h.StateOf(object) != 0 && *h.StateOf(object)&Colours == 0
}
