package mark

import (
	"sort"

	"tansu/internal/heap"
	"tansu/internal/sys"
)

// An audit traces again, simply: one word at a time, through the blocks' geometry,
// with its own record of what it has seen. Whatever it reaches must be marked.
//
// Root hooks may run only once in a collection, so it starts from a log of the roots.
type audit struct {
	logging, checking bool
	// surveyor, unless nil, takes the place of the check.
	surveyor   Surveyor
	incomplete bool // there was no memory for it
	roots      sys.Vec[root]
	unscanned  sys.Vec[sys.Addr]
	seen       []uint64 // a bit for each granule
	pending    sys.Vec[sys.Addr]
	// written, unless nil, lists all the pages that have changed since they were last scanned.
	written *sys.Vec[sys.Range]
	holder  sys.Addr // the object being scanned, or 0
}

type root struct {
	at     offset
	source Source
}

// LogRoots says whether the words given to the leader are roots that Audit should start from.
func (t *Tracer) LogRoots(on bool) { t.log.logging = on }

// A Surveyor hears of the words that the leader would mark.
type Surveyor interface {
	Pointer(target sys.Addr, source Source)
}

// Survey diverts them, until it is called with nil. No marking may be under way.
func (t *Tracer) Survey(s Surveyor) { t.log.surveyor, t.log.checking = s, s != nil }

func (a *audit) noteUnscanned(object sys.Addr) {
	if a.logging && !a.unscanned.Push(object) {
		a.incomplete = true
	}
}

// intercept sees every candidate, and reports whether the marker should leave them alone.
func (a *audit) intercept(m *Marker, candidates []offset, source Source) bool {
	return (a.logging || a.checking) && a.observe(m, candidates, source)
}

func (a *audit) observe(m *Marker, candidates []offset, source Source) bool {
	for _, at := range candidates {
		if a.surveyor != nil {
			a.surveyor.Pointer(m.heap.Base+at, source)
		} else if a.checking {
			a.reach(m.tracer, root{at, source})
		} else if !a.roots.Push(root{at, source}) {
			a.incomplete = true
		}
	}
	return a.checking
}

func (a *audit) firstSight(h *heap.Heap, object sys.Addr) bool {
	granule := (object - h.Base) >> heap.GranuleShift
	word, bit := &a.seen[granule/64], uint64(1)<<(granule%64)
	first := *word&bit == 0
	*word |= bit
	return first
}

func (a *audit) reach(t *Tracer, word root) {
	pointer := t.heap.Base + word.at
	object := t.heap.ObjectAt(pointer).Start
	if object == 0 || word.source == Data && !t.IsValidPointer(pointer, object) || a.isStale(t.heap, object) || !a.firstSight(t.heap, object) {
		return
	}
	if !t.heap.IsMarked(object) {
		new(sys.Line).Message("verify: marking missed the object at ").Addr(object).
			Text(", reached from ").Addr(a.holder).Text(" (0x0 is a root)").Fatal()
	}
	a.pending.Push(object)
}

// isStale allows for a word that is older than the unmarked object it points to: a dangling pointer, or a number.
func (a *audit) isStale(h *heap.Heap, object sys.Addr) bool {
	if a.written == nil || a.holder == 0 || !h.IsNew(object) {
		return false
	}
	holder, written := h.SlotAt(a.holder).Range(), a.written.Items
	i := sort.Search(len(written), func(i int) bool { return written[i].End > holder.Start })
	return i == len(written) || !written[i].Covers(holder)
}

// Audit aborts unless everything that the logged roots lead to is marked. Written is nil
// if this stop did all the marking, and otherwise lists the pages that it scanned again.
func (t *Tracer) Audit(written *sys.Vec[sys.Range]) {
	a := &t.log
	a.written = written
	words := int(t.heap.Size/heap.Granule/64) + 1
	size := sys.Size(words) * sys.WordSize
	if storage := sys.Allocate(size); storage != 0 {
		if !a.incomplete {
			a.seen = sys.SliceAt[uint64](storage, words)
			t.retrace()
		}
		sys.Release(storage, size)
	}
	t.ForgetRoots()
}

// ForgetRoots empties the log of roots.
func (t *Tracer) ForgetRoots() {
	t.log.roots.Clear()
	t.log.unscanned.Clear()
	t.log.incomplete = false
}

func (t *Tracer) retrace() {
	a := &t.log
	a.checking, a.holder = true, 0
	for _, object := range a.unscanned.Items {
		a.firstSight(t.heap, object)
	}
	for _, word := range a.roots.Items {
		a.reach(t, word)
	}
	for a.pending.Len() > 0 {
		a.holder = a.pending.Pop()
		t.ScanObject(t.heap.SlotAt(a.holder))
	}
	a.checking = false
}
