// Package compact moves objects out of sparse blocks, if only exact pointers reach them.
//
// A round chooses its blocks before a major marking. From then on the markers pin each object in
// them that an ambiguous word points into, and list the exact slots that do. Minor markings keep
// both up to date. So at the end of any marking, some of the blocks can be emptied in a short time.
//
//	inv.surveyed  When a marking ends, every live object has been scanned, since it was last
//	              written, while the round was active.
//
// Methods need the collector's lock unless they say otherwise.
package compact

import (
	"sync/atomic"

	"tansu/internal/heap"
	"tansu/internal/sys"
)

// A region is the least that is emptied at once: the blocks that start in this much of the heap.
const regionSize = 128 * sys.KiB

type region struct {
	mutex sys.Mutex
	// slots pointed into the region when they were scanned. They may have changed, or be slots no longer.
	slots sys.Vec[sys.Addr]
}

// A Round is one compaction.
type Round struct {
	// Active changes only between markings.
	Active bool
	// Stuck is the size of the blocks that the latest round could not empty.
	Stuck sys.Size
	// Moved is the size of the objects that it has moved, and Cramped says that there was no room for some.
	Moved   sys.Size
	Cramped bool

	heap *heap.Heap
	// pins has a bit for each granule, which is set at the start of a pinned object.
	pins    sys.Vec[atomic.Uint64]
	regions sys.Vec[region]
	next    int
	// lost says that there was no memory to list a slot, so nothing more may move.
	lost atomic.Bool

	// left lists the slots that the objects of one region have left.
	left sys.Vec[sys.Addr]
	bins *[2]heap.Bins
}

// Begin starts a round with the blocks from that fullness down, if there are any and there is memory.
func (r *Round) Begin(h *heap.Heap, fullest heap.Fullness) {
	r.heap, r.next, r.Stuck, r.Moved, r.Cramped = h, 0, 0, 0, false
	r.lost.Store(false)
	regions, pins := int(h.Used().Size()/regionSize)+1, int(h.Used().Size()/heap.Granule/64)
	if r.bins == nil {
		r.bins = sys.New[[2]heap.Bins]()
	}
	if r.bins != nil && r.pins.Reserve(pins) && r.regions.Reserve(regions) && r.left.Reserve(int(2*regionSize/heap.Granule)) && h.ChooseLeaving(fullest) {
		r.Active, r.pins.Items, r.regions.Items = true, r.pins.Items[:pins], r.regions.Items[:regions]
		return
	}
	r.End()
}

// End leaves the remaining blocks as they are. No marker may be running.
func (r *Round) End() {
	for ; r.next < r.regions.Len(); r.next++ {
		r.closeRegion()
	}
	r.Active = false
	r.pins.Release()
	r.regions.Release()
	r.left.Release()
}

func (r *Round) nextRange() sys.Range {
	return r.heap.Base.Plus(sys.Size(r.next) * regionSize).Span(regionSize)
}

func (r *Round) closeRegion() {
	r.heap.EachLeaving(r.nextRange(), r.heap.Stay)
	// A marker that a fork left behind may have been halfway through a change.
	if region := &r.regions.Items[r.next]; region.mutex.TryLock() {
		region.slots.Release()
	}
}

func (r *Round) pinOf(object sys.Addr) (word *atomic.Uint64, bit uint64) {
	granule := (object - r.heap.Base) >> heap.GranuleShift
	return &r.pins.Items[granule/64], 1 << (granule % 64)
}

// Pin keeps the object that holds a, which may be any word, where it is. It is for an active round, and needs no lock.
func (r *Round) Pin(a sys.Addr) {
	if !r.heap.Has(a) || !r.heap.IsLeaving(a) {
		return
	}
	if object := r.heap.SlotAt(a).Start; object != 0 {
		word, bit := r.pinOf(object)
		word.Or(bit)
	}
}

// NoteSlot lists an exact slot that held target, if that may move. It is for an active round, and needs no lock.
func (r *Round) NoteSlot(slot, target sys.Addr) {
	if !r.heap.Has(target) || !r.heap.IsLeaving(target) {
		return
	}
	region := &r.regions.Items[sys.Size(r.heap.StartOfBlock(target)-r.heap.Base)/regionSize]
	region.mutex.Lock()
	if !region.slots.Push(slot) {
		r.lost.Store(true)
	}
	region.mutex.Unlock()
}

// A Host is what moving needs of the rest of the collector.
type Host struct {
	// Grow adds to the heap, and reports whether it could.
	Grow func(sys.Size) bool
	// Moved hears of each object.
	Moved func(from, to sys.Addr)
}

// Evacuate empties regions until the deadline, which may be sys.Forever, and at least one. After
// the last it ends the round. A marking must have just ended, and the world still be stopped.
func (r *Round) Evacuate(deadline sys.Nanos, host Host) {
	// One object can be the target of any number of slots.
	const mostSlotsInTime = 1 << 15
	for late := false; r.next < r.regions.Len() && !r.lost.Load() && !late; r.next++ {
		mayMove, found := deadline == sys.Forever || r.regions.Items[r.next].slots.Len() <= mostSlotsInTime, false
		r.heap.EachLeaving(r.nextRange(), func(block heap.Block) {
			if found = true; !mayMove || !r.moveOutOf(block, host) {
				r.Stuck += block.Size()
			}
		})
		r.redirectSlots()
		r.closeRegion()
		late = found && deadline != sys.Forever && sys.Now() >= deadline
	}
	for kind := range r.bins {
		for class := range r.bins[kind] {
			r.heap.Drop(&r.bins[kind][class])
		}
	}
	if r.next == r.regions.Len() || r.lost.Load() {
		r.End()
	}
}

// moveOutOf reports whether it moved all the block's survivors.
func (r *Round) moveOutOf(block heap.Block, host Host) (emptied bool) {
	h := r.heap
	bin := &r.bins[block.Kind-heap.Movable][h.ClassFor(block.SlotSize)]
	emptied = true
	h.EachObjectIn(block, func(object heap.Object) {
		if !h.IsMarked(object.Start) {
			return
		}
		// A slot with no tag is reserved by a thread.
		if word, bit := r.pinOf(object.Start); word.Load()&bit != 0 || *tagOf(object) == 0 {
			emptied = false
			return
		}
		to := h.Move(object, bin)
		if to == 0 && host.Grow(block.Size()) {
			to = h.Move(object, bin)
		}
		if to == 0 {
			emptied, r.Cramped = false, true
			return
		}
		object.Start.Store(to)
		*tagOf(object) = movedTag
		r.left.Push(object.Start)
		r.Moved += object.Size
		host.Moved(object.Start, to)
	})
	return emptied
}

// redirectSlots updates the slots that point to the objects just moved, which includes some of their own.
func (r *Round) redirectSlots() {
	h := r.heap
	if r.left.Len() == 0 {
		return
	}
	for _, slot := range r.regions.Items[r.next].slots.Items {
		if holder := h.ObjectAt(slot); holder.Kind == heap.Movable {
			EachPointer(holder, slot.Span(sys.WordSize), func(slot sys.Addr) { r.redirect(slot) })
		}
	}
	for _, from := range r.left.Items {
		if object := h.SlotAt(from.Load()); object.Kind == heap.Movable {
			EachPointer(object, object.Range(), func(slot sys.Addr) { r.NoteSlot(slot, r.redirect(slot)) })
		}
	}
	for _, from := range r.left.Items {
		old := h.SlotAt(from)
		*tagOf(old) = 0
		h.Poison(old.Range())
	}
	r.left.Clear()
}

// redirect returns what the slot now holds. A pointer into an object keeps its offset.
func (r *Round) redirect(slot sys.Addr) sys.Addr {
	h, target := r.heap, slot.Load()
	if h.Has(target) && h.IsLeaving(target) {
		if old := h.SlotAt(target); old.Start != 0 && *h.StateOf(old.Start) == 0 && *tagOf(old) == movedTag {
			target += old.Start.Load() - old.Start
			slot.Store(target)
		}
	}
	return target
}
