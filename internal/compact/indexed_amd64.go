package compact

import "tansu/internal/sys"

// PinIndexed pins what any two of a thread's registers can address together. In a loop, an optimiser
// may keep only a base that lies outside the object, and an index that makes up for it.
func (r *Round) PinIndexed(registers []sys.Addr) {
	for _, base := range registers {
		for _, index := range registers {
			for scale := sys.Addr(1); scale <= 8; scale *= 2 {
				r.Pin(base + index*scale)
			}
		}
	}
}

// PinInterrupted is PinIndexed for each signal frame in a range of words: the collector's, or one of the program's.
func (r *Round) PinInterrupted(words sys.Range) {
	// The kernel saves the integer registers, then three more words, then the code segment's number.
	const registers, beforeSegment, codeSegment = 15, 18 * sys.WordSize, 0x33
	for a := words.Start.Plus(beforeSegment); a < words.End; a = a.Plus(sys.WordSize) {
		if uint32(a.Load()) == codeSegment {
			r.PinIndexed(sys.SliceAt[sys.Addr](a.Minus(beforeSegment), registers))
		}
	}
}
