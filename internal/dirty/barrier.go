package dirty

import (
	"sync/atomic"

	"tansu/internal/sys"
)

// A Barrier tracks the writes that the program itself reports, by GC_end_stubborn_change.
type Barrier struct {
	// Table is where the shim finds the table.
	Table  *BarrierTable
	region sys.Region
}

// A BarrierTable has a byte for each page, which the shim zeroes after a write. It mirrors struct tansu_barrier.
type BarrierTable struct {
	Base  sys.Addr
	Size  sys.Size // of the heap that the table covers; set last
	Clean sys.Addr
}

// Start implements Tracker.
func (b *Barrier) Start(heap sys.Range) bool { return b.Check(heap) }

// Check implements Tracker.
func (b *Barrier) Check(heap sys.Range) bool {
	if !b.region.GrowTo(heap.Size()/sys.PageSize, sys.BarrierZone) {
		return false
	}
	b.Table.Base, b.Table.Clean = heap.Start, b.region.Start
	atomic.StoreUintptr((*uintptr)(&b.Table.Size), uintptr(heap.Size()))
	return true
}

func (b *Barrier) entries(r sys.Range) sys.Range {
	return b.Table.Clean.Plus(sys.Size(r.Start-b.Table.Base) / sys.PageSize).Span(r.Size() / sys.PageSize)
}

// Written implements Tracker.
func (b *Barrier) Written(r sys.Range, into *sys.Vec[sys.Range]) bool { return b.scan(r, into, false) }

// Protect implements Tracker.
func (b *Barrier) Protect(r sys.Range, into *sys.Vec[sys.Range]) bool { return b.scan(r, into, true) }

func (b *Barrier) scan(r sys.Range, into *sys.Vec[sys.Range], protect bool) bool {
	entries := b.entries(r).Bytes()
	for i, clean := range entries {
		if clean != 0 {
			continue
		}
		if !appendRange(into, r.Start.Plus(sys.Size(i)*sys.PageSize).Span(sys.PageSize)) {
			return false
		}
		if protect {
			entries[i] = 1
		}
	}
	// The entries must be seen to change before the pages are read, or a write between could be lost.
	atomic.AddUintptr((*uintptr)(&b.Table.Size), 0)
	return true
}

// Confirm implements Tracker.
func (*Barrier) Confirm() bool { return true }

// Release implements Tracker. Like the shim's barrier, it needs no lock.
func (b *Barrier) Release(r sys.Range) {
	if r.End = min(r.End, b.Table.Base.Plus(b.Table.Size)); !r.Empty() {
		b.entries(r).Clear()
	}
}

// ByObject implements Tracker.
func (*Barrier) ByObject() bool { return true }
