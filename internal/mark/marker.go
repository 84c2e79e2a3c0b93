package mark

import (
	"unsafe"

	"tansu/internal/heap"
	"tansu/internal/sys"
)

// A Marker is one thread's part in a marking.
//
// It works in batches, in two passes. The first copies out the words that point
// into the heap, and has no branch that depends on them. The second looks up their
// states. A batch's objects are prefetched during the first pass of the one before.
type Marker struct {
	tracer *Tracer
	heap   *heap.Heap
	stack  sys.Vec[work]
	// Scratch space lives here and not in locals, since the stack may be a small fiber's.
	scratch *scratch
	// audit is set in the leader alone.
	audit *audit
	// mayCallClient is false where mark procedures must not run: objects that need them are postponed.
	mayCallClient bool
	// These say when a wait for work ends.
	patience, helpUntil sys.Nanos
	summons             uint32
	// inTree says that the latest candidates were all white, so that the next may need no sifting.
	inTree bool
	// These are chase's, and would crowd its registers.
	valid     uint32
	stepsLeft int
	trail     trail
}

type scratch struct {
	batches    [2][batchSize]work
	candidates [maxCandidates + vectorWords]offset
	// inner has the candidates at which no object starts.
	inner [maxCandidates + 1]offset
}

// An offset is an address in the heap, less the heap's base.
type offset = sys.Addr

// A work item is a marked object, or a piece of one, that is still to be scanned.
// From the top: its offset in granules, 18 bits of length in granules, and its
// scan code. The length is set only in a piece, whose code is Described. With cardFlag
// it stands instead for the marked objects in part of a block.
type work = sys.Addr

const (
	codeMask    = work(heap.Described)
	lengthShift = 6
	offsetShift = 24 - heap.GranuleShift

	cardFlag = 1 << 23

	batchSize     = 64
	granuleWords  = int(heap.Granule / sys.WordSize)
	maxCandidates = batchSize * int(heap.Described+1) * granuleWords

	// A long object is shared out in pieces, each of which is scanned a slice at a time.
	pieceSize = 128 * sys.KiB
	sliceSize = 2 * sys.KiB
)

// A Source says how strictly a word must point at an object.
type Source bool

// The sources.
const (
	// Data obeys the client's choice about interior pointers.
	Data Source = false
	// Stack words are the compiler's, and may point anywhere in an object.
	Stack Source = true
)

func (m *Marker) init(tracer *Tracer, h *heap.Heap) bool {
	m.tracer, m.heap, m.scratch = tracer, h, sys.New[scratch]()
	return m.scratch != nil && m.stack.Reserve(2*maxCandidates)
}

// ScanRange marks what the words of a range point to.
func (m *Marker) ScanRange(r sys.Range, source Source) {
	m.Candidates(r, func(offsets []offset) { m.markGathered(len(offsets), source) })
}

// Candidates visits the offsets of the words in a range that point into the heap, some at a time, and pins what they point into.
func (m *Marker) Candidates(r sys.Range, visit func([]offset)) {
	const step = sys.Size(maxCandidates) * sys.WordSize
	whole, sieve := r.Words(), m.sieve()
	for r = whole; !r.Empty(); r.Start = r.Start.Plus(step) {
		part := sys.Range{Start: r.Start, End: min(r.End, r.Start.Plus(step))}
		count, more := sieve.words(part, &m.scratch.candidates[0])
		if more {
			count = 0
			eachLaxPointer(m.heap, part, m.boundsOf(whole), func(_, target sys.Addr) {
				if m.scratch.candidates[count] = target - m.heap.Base; count+1 < maxCandidates {
					count++
					return
				}
				visit(m.pinned(maxCandidates))
				count = 0
			})
		}
		visit(m.pinned(count))
	}
}

// pinned returns the first candidates. They are ambiguous, so what they point into must not move.
func (m *Marker) pinned(count int) []offset {
	for i := 0; m.tracer.Round.Active && i < count; i++ {
		m.tracer.Round.Pin(m.heap.Base + m.scratch.candidates[i])
	}
	return m.scratch.candidates[:count]
}

// MarkWord marks what one word points to.
func (m *Marker) MarkWord(word sys.Addr, source Source) {
	if m.heap.Has(word) {
		m.scratch.candidates[0] = word - m.heap.Base
		m.markCandidates(1, source)
	}
}

// markCandidates marks the objects that the first count candidates point to, and lists those that need scanning.
func (m *Marker) markCandidates(count int, source Source) {
	m.markGathered(len(m.pinned(count)), source)
}

func (m *Marker) markGathered(count int, source Source) {
	if count == 0 {
		return
	}
	candidates := m.scratch.candidates[:count]
	if m.audit != nil && m.audit.intercept(m, candidates, source) {
		return
	}
	if !m.stack.Reserve(count) {
		m.markWithoutRoom(candidates, source)
		return
	}
	valid := m.validInFirstGranule(source)
	if m.inTree && m.markStarts(candidates, valid) {
		return
	}
	white, inner := m.sift(candidates)
	m.inTree = len(white) == count
	if m.markStarts(white, valid); len(inner) > 0 {
		white, _ = m.sift(candidates[:copy(candidates, m.resolve(inner, source))])
		m.markStarts(white, 1)
	}
}

// validInFirstGranule has a bit for each offset in an object's first granule at which a pointer counts.
func (m *Marker) validInFirstGranule(source Source) uint32 {
	if source == Stack || m.tracer.allInterior || m.tracer.Lax {
		return 0xffff
	}
	return uint32(m.tracer.displacements[0])
}

// touch notes a marked object in the touched table. Testing first keeps the table's cache lines shared between markers.
func touch(table sys.Addr, at offset) {
	if touched := (*bool)((table + at>>heap.UnitShift).Pointer()); !*touched {
		*touched = true
	}
}

// itemFor returns the work item of the object with that state, given an offset in its first granule.
func itemFor(at offset, state heap.State) work {
	return at>>heap.GranuleShift<<(offsetShift+heap.GranuleShift) | work(state)>>heap.ScanCodeShift
}

// sift keeps the candidates that point into a white object's first granule, and sets aside those in no first granule.
// Which they are is unpredictable. With no branch on it, the loads of the states overlap.
func (m *Marker) sift(candidates []offset) (white, inner []offset) {
	states, whiteShift := m.heap.States, uint(m.heap.White>>1)&1
	first, firstInner := sys.AddrOf(unsafe.SliceData(candidates)), sys.AddrOf(&m.scratch.inner)
	nextWhite, nextInner := first, firstInner
	for next, end := first, first+sys.Addr(len(candidates))*8; next < end; next += 8 {
		at := next.Load()
		state := sys.Addr(*(*heap.State)((states + at>>heap.GranuleShift).Pointer()))
		nextWhite.Store(at)
		nextInner.Store(at)
		nextWhite += state >> whiteShift & 1 * 8
		nextInner += (state - 1) >> 63 * 8
	}
	return candidates[:(nextWhite-first)/8], m.scratch.inner[:(nextInner-firstInner)/8]
}

// markStarts marks the white objects that candidates point into the first granule of, and reports
// whether each of them did. The stack must have room.
func (m *Marker) markStarts(candidates []offset, valid uint32) (all bool) {
	all = true
	states, touched, white := m.heap.States, m.heap.Touched, m.heap.White
	top := m.stackTop()
	for _, at := range candidates {
		place := (*heap.State)((states + at>>heap.GranuleShift).Pointer())
		if state := *place; state&white != 0 && valid>>(at&15)&1 != 0 {
			*place = state.Marked(white)
			touch(touched, at)
			top.Store(itemFor(at, state))
			top += (sys.Addr(state) + 0xfc) >> 8 * 8 // unless the code is 0
		} else {
			all = false
		}
	}
	m.setStackTop(top)
	return all
}

func (m *Marker) stackBottom() sys.Addr { return sys.AddrOf(unsafe.SliceData(m.stack.Items)) }
func (m *Marker) stackTop() sys.Addr    { return m.stackBottom() + sys.Addr(m.stack.Len())*8 }
func (m *Marker) setStackTop(top sys.Addr) {
	m.stack.Items = m.stack.Items[:(top-m.stackBottom())/8]
}

// resolve replaces each candidate by the start of the slot it validly points into, or drops it.
func (m *Marker) resolve(candidates []offset, source Source) []offset {
	h, kept := m.heap, 0
	anywhere := source == Stack || m.tracer.Lax
	for _, at := range candidates {
		start, inSlot := h.SlotOffset(at)
		if inSlot && (anywhere || m.tracer.allInterior && sys.Size(at-start) < heap.UnitSize || m.tracer.IsValidPointer(h.Base+at, h.Base+start)) {
			candidates[kept] = start
			kept++
		}
	}
	return candidates[:kept]
}

// markWithoutRoom is markCandidates for a stack that cannot grow.
func (m *Marker) markWithoutRoom(candidates []offset, source Source) {
	candidates = m.resolve(candidates, source)
	room := min(len(candidates), cap(m.stack.Items)-m.stack.Len())
	m.markStarts(candidates[:room], 1)
	for _, at := range candidates[room:] {
		if object := m.heap.Base + at; m.heap.IsWhite(object) {
			m.heap.Mark(object)
			m.tracer.overflowed.Store(true)
		}
	}
}

// push lists more work, or leaves it to a rescan.
func (m *Marker) push(item work) {
	if !m.stack.Push(item) {
		m.tracer.overflowed.Store(true)
	}
}

// drainSome does some microseconds of work, and reports whether the stack is then empty.
func (m *Marker) drainSome() bool {
	const rounds = 32
	var batch []work
	for round := 0; len(batch) > 0 || m.stack.Len() > 0 && round < rounds; round++ {
		if len(batch) == 0 && m.stack.Len() <= narrow && !m.tracer.Round.Active && !m.tracer.Lax && m.chase() {
			continue
		}
		next := m.scratch.batches[round&1][:0]
		if round < rounds {
			next = m.popBatch(next)
		}
		m.scanBatch(batch, next)
		batch = next
	}
	return m.stack.Len() == 0
}

func (m *Marker) popBatch(batch []work) []work {
	rest := max(m.stack.Len()-batchSize, 0)
	batch = batch[:m.stack.Len()-rest]
	copy(batch, m.stack.Items[rest:])
	m.stack.Items = m.stack.Items[:rest]
	for i := 0; i < len(batch) && len(batch) <= slim; i++ {
		m.warm(batch[i])
	}
	return batch
}

func (m *Marker) scanBatch(batch, next []work) {
	sieve := m.sieve()
	candidates, left := sieve.batch(batch, next, &m.scratch.candidates[0])
	sys.Prefetch(&m.scratch.candidates[0], candidates, m.heap.States, heap.GranuleShift)
	m.markCandidates(candidates, Data)
	for _, item := range batch[:left] {
		if item&codeMask == codeMask {
			m.scanDescribed(item)
		} else {
			m.ScanRange(m.spanOf(item), Data)
		}
	}
}

// spanOf and itemOf convert between a work item that is not Described and the granules that it stands for.
func (m *Marker) spanOf(item work) sys.Range {
	return (m.heap.Base + item>>offsetShift).Span(sys.Size(item&codeMask) * heap.Granule)
}

func (m *Marker) itemOf(r sys.Range) work {
	return (r.Start-m.heap.Base)<<offsetShift | work(r.Size()/heap.Granule)
}
