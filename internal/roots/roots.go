// Package roots finds the memory outside the heap that may hold pointers.
//
// Methods need the collector's lock, and those named Scan need the world stopped.
// Threads that are unknown or in GC_do_blocking run on even then, and a stopped one
// may be halfway through munmap or dlclose. So memory that the client has not
// vouched for is read through a sys.Peeker.
package roots

import (
	"tansu/internal/heap"
	"tansu/internal/mark"
	"tansu/internal/snapshot/format"
	"tansu/internal/sys"
	"tansu/internal/threads"
)

// A Set has the declared roots and knows how to find the others. All but Scan methods work before Init.
type Set struct {
	Process Process
	// Filter is the client's say in which libraries' data is scanned.
	Filter sys.CFunc
	// Corrector may change the stack pointer from which a thread is scanned.
	Corrector sys.CFunc

	// Everything, while above 0, makes all memory a root. Every thread must then be stopped.
	Everything int
	// InKernel adds what the program has given the kernel to keep. Hazard names what was last seen that could hide more.
	InKernel bool
	Hazard   string
	// Surveyor, unless nil, is given the roots in place of the marker.
	Surveyor Surveyor
	// WeakEntries is no root, like the heap and its tables.
	WeakEntries *sys.Region

	added    sys.RangeSet[struct{}]
	excluded sys.RangeSet[struct{}] // never overlapping or touching
	fibers   sys.RangeSet[fiber]
	// undeclared has the stacks given to makecontext that no root was yet seen to cover.
	undeclared sys.RangeSet[struct{}]
	// unrecorded spans the added ranges that there was no memory to record. The wide scan covers them.
	unrecorded sys.Range
	// wide is set for good once a stack of unknown extent has been in use.
	wide bool
	// strayed says that a thread has allocated on such a stack. That is no surprise if
	// HookMovesBottoms, which says that the client declares its stacks only when asked for roots.
	strayed, HookMovesBottoms bool

	scan
}

// A Surveyor wants to know where each root is.
type Surveyor interface {
	// Thread comes before a thread's areas.
	Thread(t *threads.Thread, at threads.Position)
	// Area comes before the roots of that sort, which may be a thread's.
	Area(sort format.RootSort, thread sys.TaskID, r sys.Range)
	// Words gets roots that were at origin, or had no address if that is 0.
	Words(words sys.Range, origin sys.Addr, source mark.Source)
}

// Enter says what sort of roots come next.
func (s *Set) Enter(sort format.RootSort, thread sys.TaskID, r sys.Range) {
	if s.Surveyor != nil {
		s.Surveyor.Area(sort, thread, r)
	}
}

// scan is the state of one collection's search.
type scan struct {
	marker *mark.Marker
	heap   *heap.Heap
	peeker sys.Peeker
	buffer *buffers
	// Scanned is the size of what the search has read.
	Scanned sys.Size
	// largestTLS bounds the size of a library's thread-local block.
	largestTLS sys.Size
	// pagemap is opened on first use, and is 0 until then.
	pagemap   sys.File
	fakeStack sys.Addr
	keyTable  sys.Size
}

type buffers struct {
	copied  [32 * sys.KiB]byte
	pages   [512]uint64
	text    [4 * sys.KiB]byte
	headers [64]programHeader
}

// Process has the facts about the process that only C can name. It mirrors struct tansu_process.
type Process struct {
	ProgramHeaders sys.Addr
	HeaderCount    int
	// Libraries is where the loader keeps the head of its list.
	Libraries sys.Addr
	// OwnData is the collector's static data, in order of address, which is no root.
	OwnData [2]sys.Range
	// SingleThreaded is for sys.SingleThreaded.
	SingleThreaded *bool
	// FindFakeFrame is AddressSanitizer's __asan_addr_is_in_fake_stack, or null.
	FindFakeFrame sys.CFunc
}

// Init prepares the set for scanning, and reports whether there was memory for it.
func (s *Set) Init(marker *mark.Marker, h *heap.Heap) bool {
	s.marker, s.heap, s.buffer = marker, h, sys.New[buffers]()
	return s.buffer != nil
}

// Text lends a buffer for reading from procfs.
func (s *Set) Text() []byte { return s.buffer.text[:] }

// Begin starts a search on the given thread.
func (s *Set) Begin(self sys.TaskID) {
	s.Scanned, s.largestTLS, s.peeker.Thread = 0, 0, self
	if s.Process.SingleThreaded == nil || *s.Process.SingleThreaded {
		s.peeker.Thread = 0
	}
}

// End ends a search.
func (s *Set) End() {
	if s.pagemap != 0 {
		s.pagemap.Close()
		s.pagemap = 0
	}
}

// Add makes a range a root.
func (s *Set) Add(r sys.Range) {
	if r = r.Words(); r.Empty() {
		return
	}
	s.undeclared.RemoveWithin(r)
	if s.added.Add(r) != nil {
		return
	}
	if !s.unrecorded.Empty() {
		r = sys.Range{Start: min(r.Start, s.unrecorded.Start), End: max(r.End, s.unrecorded.End)}
	}
	s.unrecorded, s.wide = r, true
}

// Remove removes the added ranges that lie wholly in r.
func (s *Set) Remove(r sys.Range) { s.added.RemoveWithin(r) }

// Clear removes all added ranges.
func (s *Set) Clear() { s.added.Clear() }

// Added visits the added ranges.
func (s *Set) Added(yield func(sys.Range) bool) {
	for node := range s.added.All {
		if !yield(node.Range) {
			return
		}
	}
}

// Exclude takes a range out of the static roots. Without memory to record that, it stays a root, which is safe.
func (s *Set) Exclude(r sys.Range) {
	const highestWord = ^sys.Addr(sys.WordSize - 1)
	if r.End = min(r.End, highestWord); r.Empty() {
		return
	}
	r = sys.Range{Start: r.Start.RoundDown(sys.WordSize), End: r.End.RoundUp(sys.WordSize)}
	if below := s.excluded.AtOrBelow(r.Start); below != nil && below.End >= r.Start {
		r.Start = below.Start
	}
	r.End = max(r.End, s.endOfExclusionAt(r.End))
	s.excluded.RemoveWithin(r)
	s.excluded.Add(r)
}

func (s *Set) endOfExclusionAt(a sys.Addr) sys.Addr {
	if node := s.excluded.AtOrBelow(a); node != nil {
		return node.End
	}
	return 0
}

// ClearExclusions undoes every Exclude.
func (s *Set) ClearExclusions() { s.excluded.Clear() }

// access says how a range can be read.
type access int

const (
	direct   access = iota // it is known to be mapped
	guarded                // it may not be
	sparse                 // it may not be, and much of it may never have been touched
	anyStack               // likewise, and it may be in a file or shared
	shared                 // it is shared memory, which is like that too
)

// scanStatic scans a range, less the exclusions and the collector's own data.
func (s *Set) scanStatic(r sys.Range, how access, source mark.Source) {
	for {
		r.Start = max(r.Start, s.endOfExclusionAt(r.Start))
		if r.Empty() {
			return
		}
		part := r
		if next := s.excluded.AtOrAbove(r.Start); next != nil {
			part.End = min(part.End, next.Start)
		}
		for _, own := range &s.Process.OwnData {
			s.scanAs(sys.Range{Start: part.Start, End: min(part.End, own.Start)}, how, source)
			part.Start = max(part.Start, own.End)
		}
		s.scanAs(part, how, source)
		r.Start = part.End
	}
}

// scanAs scans a range, and reports whether all of it could be read.
func (s *Set) scanAs(r sys.Range, how access, source mark.Source) bool {
	switch r = r.Words(); {
	case r.Empty():
		return true
	case how == direct:
		s.scanCopy(r, r.Start, source)
		return true
	case how != guarded:
		s.scanTouched(r, how, source)
		return true
	}
	// The copies overlap, so that one has the whole of a signal frame's registers, or of an unaligned pointer.
	const overlap = 20 * sys.WordSize
	whole := true
	for !r.Empty() {
		wanted := min(r.Size(), sys.Size(len(s.buffer.copied)))
		got := s.peeker.Peek(s.buffer.copied[:wanted], r.Start)
		s.scanCopy(sys.AddrOf(&s.buffer.copied).Span(got), r.Start, source)
		if r.Start = r.Start.Plus(got); got < wanted {
			whole = false
			r.Start = (r.Start + 1).RoundUp(sys.PageSize)
		} else if !r.Empty() {
			r.Start = r.Start.Minus(overlap)
		}
	}
	return whole
}

// ScanPushed scans a range that the client names in its root hook.
func (s *Set) ScanPushed(r sys.Range, source mark.Source) {
	s.Enter(format.Pushed, 0, r)
	s.scanAs(r, direct, source)
	s.Enter(format.Pushed, 0, sys.Range{})
}

func (s *Set) scanCopy(r sys.Range, origin sys.Addr, source mark.Source) {
	if s.Scanned += r.Size(); s.Surveyor != nil {
		s.Surveyor.Words(r, origin, source)
	} else {
		s.marker.ScanRoot(r, source)
	}
	if s.fakeStack != 0 {
		s.scanFakeFrames(r)
	}
}

// ScanAdded scans the ranges that the client added.
func (s *Set) ScanAdded() {
	var covered sys.Addr
	for r := range s.Added {
		s.Enter(format.AddedRange, 0, r)
		s.scanStatic(sys.Range{Start: max(r.Start, covered), End: r.End}, direct, mark.Data)
		covered = max(covered, r.End)
	}
}

// isAdded reports whether added ranges, alone or end to end, cover r.
func (s *Set) isAdded(r sys.Range) bool {
	for !r.Empty() {
		node := s.added.AtOrBelow(r.Start)
		if node == nil || node.End <= r.Start {
			return false
		}
		r.Start = node.End
	}
	return true
}
