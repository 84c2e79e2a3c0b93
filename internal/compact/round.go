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
	"math"
	"sync/atomic"

	"tansu/internal/heap"
	"tansu/internal/sys"
)

// A region is the least that is emptied at once: the blocks that start in this much of the heap.
const regionSize = 128 * sys.KiB

// A region's slots pointed into it when they were scanned. They may have changed, or be slots no longer.
type region struct {
	latest noteNumber
	count  uint32
}

// A notebook has the notes of many regions, so that it is large enough to go back to the system.
// There are several, to keep the markers apart.
type notebook struct {
	mutex sys.Mutex // also protects those regions
	notes sys.Vec[note]
	_     [64]byte
}

func (r *Round) notebookFor(region int) *notebook { return &r.notebooks[region%len(r.notebooks)] }

type note struct {
	slot    sys.Addr
	earlier noteNumber
}

// A noteNumber is a note's index plus one.
type noteNumber uint32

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
	pins      sys.Vec[atomic.Uint64]
	regions   sys.Vec[region]
	notebooks [8]notebook
	// mostNotes bounds each notebook, since every minor marking notes some slots again.
	mostNotes int
	next      int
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
	r.mostNotes = math.MaxUint32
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
		r.heap.EachLeaving(r.nextRange(), r.heap.Stay)
	}
	for i := range r.notebooks {
		// A marker that a fork left behind may have been halfway through a change.
		if r.notebooks[i].mutex.TryLock() {
			r.notebooks[i].notes.Release()
		}
		r.notebooks[i] = notebook{}
	}
	r.Active = false
	r.pins.Release()
	r.regions.Release()
	r.left.Release()
}

func (r *Round) nextRange() sys.Range {
	return r.heap.Base.Plus(sys.Size(r.next) * regionSize).Span(regionSize)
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
	index := int(sys.Size(r.heap.StartOfBlock(target)-r.heap.Base) / regionSize)
	region, book := &r.regions.Items[index], r.notebookFor(index)
	book.mutex.Lock()
	if book.notes.Len() < r.mostNotes && book.notes.Push(note{slot, region.latest}) {
		region.latest = noteNumber(book.notes.Len())
		region.count++
	} else {
		r.lost.Store(true)
	}
	book.mutex.Unlock()
}
