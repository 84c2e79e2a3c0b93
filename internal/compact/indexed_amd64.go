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
