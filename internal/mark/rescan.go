package mark

import (
	"tansu/internal/heap"
	"tansu/internal/sys"
)

// Rescan lists for scanning again the marked objects in a part of a block. If whole, a large object is scanned in full.
func (m *Marker) Rescan(block *heap.Block, part sys.Range, whole bool) {
	switch {
	case !block.IsLarge():
		m.push(m.pieceOf(part) | cardFlag)
	case !m.heap.IsMarked(block.Start):
	case whole || !m.heap.IsDivisible(block.Kind):
		m.push((block.Start-m.heap.Base)<<offsetShift | codeMask)
	default:
		m.push(m.pieceOf(m.pushAllButLastPiece(part)))
	}
}

// scanCard lists the marked objects that overlap part of a block.
func (m *Marker) scanCard(part sys.Range) {
	first := m.heap.SlotAt(part.Start)
	if first.Start == 0 {
		return
	}
	if !m.stack.Reserve(int(part.Size()/first.Size) + 2) {
		m.tracer.overflowed.Store(true)
		return
	}
	states, black, top := m.heap.States, heap.Colours^m.heap.White, m.stackTop()
	for at, end := first.Start-m.heap.Base, part.End-m.heap.Base; at < end; at = at.Plus(first.Size) {
		state := *(*heap.State)((states + at>>heap.GranuleShift).Pointer())
		top.Store(at<<offsetShift | work(state.ScanCode()))
		step := sys.Addr(0)
		if state&heap.Colours == black {
			step = 1
		}
		top += step * 8
	}
	m.setStackTop(top)
}
