// Package mark finds the objects that can be reached from given words.
//
// Marking takes no lock that the program's threads use, and never calls malloc,
// because a stopped thread may be holding any lock in the process.
package mark

import (
	"sync/atomic"

	"tansu/internal/compact"
	"tansu/internal/heap"
	"tansu/internal/sys"
)

// A Tracer has the rules of marking, and the markers. It must not be copied after Init.
type Tracer struct {
	// Marker belongs to the collecting thread.
	Marker
	Team Team
	// Round is told by the markers what points to the objects that it would move.
	Round compact.Round

	// Lax makes more words count as pointers: see eachLaxPointer.
	Lax bool
	// Vectors says that the processor has AVX-512.
	Vectors bool
	// Listener, unless nil, hears of at least the announced objects that are scanned. Only the leader may mark meanwhile.
	Listener Listener

	// displacements has a bit for each offset at which a pointer from the heap or
	// from static data keeps an object, unless allInterior says that any does.
	displacements [MaxDisplacement / 64]uint64
	allInterior   bool

	procs     [MaxProcs]sys.CFunc
	procCount int

	// TypedProcs is set once an explicitly typed object has been seen to have a mark procedure.
	TypedProcs bool

	// overflowed says that some marked objects were never scanned, for want of memory to list them.
	overflowed atomic.Bool
	log        audit
}

// A Listener may mark more words.
type Listener interface{ Reached(object sys.Addr) }

// MaxDisplacement bounds the offsets that can be registered.
const MaxDisplacement = 4096

// Init prepares the tracer, and reports whether there was memory for it.
func (t *Tracer) Init(h *heap.Heap) bool {
	t.Team.tracer, t.audit, t.mayCallClient, t.patience = t, &t.log, true, sys.Forever
	t.AddDisplacement(0)
	return t.init(t, h)
}

// SetAllInterior says whether a pointer anywhere into an object keeps it.
func (t *Tracer) SetAllInterior(on bool) { t.allInterior = on }

// AddDisplacement makes pointers at that offset, below MaxDisplacement, keep objects.
func (t *Tracer) AddDisplacement(offset sys.Size) { t.displacements[offset/64] |= 1 << (offset % 64) }

// IsValidPointer reports whether a, if found in the heap or in static data, keeps the object that it is in.
func (t *Tracer) IsValidPointer(a, object sys.Addr) bool {
	offset := sys.Size(a - object)
	if t.allInterior || t.Lax {
		return offset < heap.UnitSize || t.Lax || !t.heap.IgnoresOffPage(object)
	}
	return offset < MaxDisplacement && t.displacements[offset/64]>>(offset%64)&1 != 0
}

// Finish marks everything that the objects marked so far lead to, on this thread alone.
// If stop is not null it is asked now and then, and Finish returns false once it says yes.
func (t *Tracer) Finish(stop sys.CFunc) bool {
	for !t.drainSome() {
		if stop != 0 && stop.Test(0, 0, 0) {
			t.Abandon()
			return false
		}
	}
	for t.overflowed.Load() {
		t.overflowed.Store(false)
		t.rescan()
	}
	return true
}

// HasWork reports whether the leader has anything listed.
func (t *Tracer) HasWork() bool { return t.stack.Len() > 0 }

// Abandon drops the work in hand.
func (t *Tracer) Abandon() {
	t.Team.cancel()
	t.stack.Clear()
	t.overflowed.Store(false)
}

// Shed gives back the memory of the lists. No marking may be under way.
func (t *Tracer) Shed() {
	t.stack.Shed()
	t.log.roots.Shed()
	t.log.pending.Shed()
	t.Team.mutex.Lock()
	t.Team.shared.Shed()
	t.Team.mutex.Unlock()
}

// rescan scans every marked object again. It overflows only by marking a new one, so repeating it ends.
func (t *Tracer) rescan() {
	t.heap.EachObject((*heap.KindInfo).HasPointers, func(object heap.Object) {
		if t.heap.IsMarked(object.Start) {
			t.ScanObject(object)
			for !t.drainSome() {
			}
		}
	})
}

// MarkUnscanned keeps an object but not, on that account, what it points to.
func (t *Tracer) MarkUnscanned(object sys.Addr) {
	if t.log.surveyor != nil {
		t.MarkWord(object, Stack)
		return
	}
	t.MarkScanned(object)
	t.log.noteUnscanned(object)
}

// MarkScanned marks an object that ScanObject has been given.
func (t *Tracer) MarkScanned(object sys.Addr) {
	if t.Round.Active {
		t.Round.Pin(object)
	}
	t.heap.Mark(object)
}
