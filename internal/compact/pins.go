package compact

import "tansu/internal/sys"

// Pins counts how often the client has pinned each object. Pinned objects are ambiguous roots.
type Pins struct{ counts sys.Table[int] }

// Add reports whether there was memory.
func (p *Pins) Add(object sys.Addr) bool {
	if count := p.counts.Find(object); count != nil {
		*count++
		return true
	}
	return p.counts.Add(object, 1)
}

// Remove undoes one Add, and reports whether there was one.
func (p *Pins) Remove(object sys.Addr) bool {
	count := p.counts.Find(object)
	if count == nil {
		return false
	}
	if *count--; *count == 0 {
		p.counts.Remove(object)
	}
	return true
}

// Objects views the pinned objects, as keys.
func (p *Pins) Objects() []sys.Entry[int] { return p.counts.Entries() }
