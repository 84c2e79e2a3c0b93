package mark

import (
	"math/bits"

	"tansu/internal/heap"
	"tansu/internal/sys"
)

// The encoding of a descriptor, from gc_mark.h.
const (
	lengthTag heap.Descriptor = iota
	bitmapTag
	procTag
	perObjectTag

	tagBits      = 2
	tagMask      = 1<<tagBits - 1
	procBits     = 6
	indirectBias = 0x10

	// MaxProcs bounds the indices of mark procedures.
	MaxProcs = 1<<procBits - 1
	// reservedProcs are the indices that clients choose for themselves.
	reservedProcs = 8
	// longBitmapProc is no procedure: its argument is the address of a longBitmap.
	longBitmapProc = MaxProcs
)

// A longBitmap is followed by its words, whose lowest bit stands for the first pointer.
type longBitmap struct{ words int }

// ProcDescriptor returns the descriptor that calls a mark procedure with an argument.
func ProcDescriptor(index int, argument sys.Addr) heap.Descriptor {
	return (heap.Descriptor(argument)<<procBits|heap.Descriptor(index))<<tagBits | procTag
}

// IndirectDescriptor returns the descriptor that says: the real one is at this offset from where the first word points.
func IndirectDescriptor(offset sys.Size) heap.Descriptor {
	return -heap.Descriptor(offset+indirectBias) | perObjectTag
}

// MakeDescriptor describes an object from a bitmap of its first length words.
func MakeDescriptor(bitmap sys.Addr, length int) heap.Descriptor {
	isPointer := func(i int) bool { return bitmap.Plus(sys.Size(i/64)*sys.WordSize).Load()>>(i%64)&1 != 0 }
	for length > 0 && !isPointer(length-1) {
		length--
	}
	dense := 0
	for dense < length && isPointer(dense) {
		dense++
	}
	conservative := heap.Descriptor(sys.Size(length)*sys.WordSize) | lengthTag
	if dense == length {
		return conservative
	}
	if length <= 64-tagBits {
		return heap.Descriptor(bits.Reverse64(uint64(bitmap.Load())&(1<<length-1))) | bitmapTag
	}
	words := (length + 63) / 64
	record := sys.Allocate(sys.Size(words+1) * sys.WordSize)
	if record == 0 {
		return conservative
	}
	sys.At[longBitmap](record).words = words
	copied := sys.SliceAt[uint64](record.Plus(sys.WordSize), words)
	copy(copied, sys.SliceAt[uint64](bitmap, words))
	copied[words-1] &= ^uint64(0) >> (words*64 - length)
	return ProcDescriptor(longBitmapProc, record)
}

// NewProc registers a mark procedure under the next free index.
func (t *Tracer) NewProc(proc sys.CFunc) (index int, ok bool) {
	index = reservedProcs + t.procCount
	if index == MaxProcs {
		return 0, false
	}
	t.procCount++
	t.SetProc(index, proc)
	return index, true
}

// SetProc registers a mark procedure under an index below MaxProcs.
func (t *Tracer) SetProc(index int, proc sys.CFunc) { t.procs[index] = proc }

// HasProcs reports whether marking may call the client's code.
func (t *Tracer) HasProcs() bool {
	for _, proc := range &t.procs {
		if proc != 0 {
			return true
		}
	}
	return false
}

// scanDescribed scans a work item that its state does not describe.
func (m *Marker) scanDescribed(item work) {
	start := m.heap.Base + item>>offsetShift&^15
	if length := sys.Size(item&(1<<(offsetShift+heap.GranuleShift)-1)>>lengthShift) * heap.Granule; length != 0 {
		m.scanPiece(start.Span(length))
		return
	}
	r := m.scanAllButLength(m.heap.SlotAt(start))
	for r.Size() > pieceSize {
		m.pushPiece(r.Start.Span(pieceSize))
		r.Start = r.Start.Plus(pieceSize)
	}
	m.scanPiece(r)
}

func (m *Marker) pushPiece(r sys.Range) {
	m.push((r.Start-m.heap.Base)<<offsetShift | work(r.Size()/heap.Granule)<<lengthShift | codeMask)
}

// scanPiece scans one slice of a piece, so that a wide array does not flood the stack.
func (m *Marker) scanPiece(r sys.Range) {
	if r.Size() > sliceSize+heap.Granule {
		cut := r.End.Minus(sliceSize).RoundDown(heap.Granule)
		m.pushPiece(sys.Range{Start: r.Start, End: cut})
		r.Start = cut
	}
	m.ScanRange(r, Data)
}

// ScanObject marks what an object points to, now, whether or not the object is marked itself.
func (m *Marker) ScanObject(object heap.Object) { m.ScanRange(m.scanAllButLength(object), Data) }

// scanAllButLength scans an object, except that it returns a plain run of possible pointers for the caller to scan.
func (m *Marker) scanAllButLength(object heap.Object) sys.Range {
	r := object.Range()
	switch object.Kind {
	case heap.Typed:
		r.End = r.End.Minus(sys.WordSize)
		return m.scanBy(heap.Descriptor(r.End.Load()), r)
	case heap.TypedArray:
		layout := sys.At[heap.ArrayLayout](r.End.Minus(sys.SizeOf[heap.ArrayLayout]()))
		for i := range layout.Count {
			m.ScanRange(m.scanBy(layout.Element, r.Start.Plus(sys.Size(i)*layout.Stride).Span(layout.Stride)), Data)
		}
		return sys.Range{}
	}
	kind := m.heap.Kind(object.Kind)
	if kind.AddSize {
		return m.scanBy(kind.Descriptor+heap.Descriptor(object.Size), r)
	}
	return m.scanBy(kind.Descriptor, r)
}

// scanBy is scanAllButLength for a given descriptor. It reads nothing outside r but a descriptor in a type.
func (m *Marker) scanBy(descriptor heap.Descriptor, r sys.Range) sys.Range {
	if descriptor&tagMask == perObjectTag {
		place := sys.Addr(descriptor &^ tagMask)
		switch {
		case int(place) >= 0:
			place += r.Start
		case r.Start.Load() == 0:
			return sys.Range{} // the type is not stored yet
		default:
			place = r.Start.Load() - place - indirectBias
		}
		descriptor = heap.Descriptor(place.Load())
	}
	switch descriptor & tagMask {
	case lengthTag:
		return r.Start.Span(min(sys.Size(descriptor), r.Size()))
	case bitmapTag:
		m.scanBitmap(bits.Reverse64(uint64(descriptor&^tagMask)), r)
	case procTag:
		m.scanByProc(int(descriptor>>tagBits)&MaxProcs, sys.Addr(descriptor>>(tagBits+procBits)), r)
	default:
		return r
	}
	return sys.Range{}
}

func (m *Marker) scanBitmap(bitmap uint64, r sys.Range) {
	first := sys.AddrOf(&m.scratch.candidates)
	next := first
	for ; bitmap != 0; bitmap &= bitmap - 1 {
		if field := r.Start.Plus(sys.Size(bits.TrailingZeros64(bitmap)) * sys.WordSize); field < r.End {
			next = keep(next, field.Load(), m.heap.Base, m.heap.Size)
		}
	}
	m.markCandidates(int(next-first)/8, Data)
}

func (m *Marker) scanByProc(index int, argument sys.Addr, r sys.Range) {
	if index == longBitmapProc {
		for _, bitmap := range sys.SliceAt[uint64](argument.Plus(sys.WordSize), sys.At[longBitmap](argument).words) {
			m.scanBitmap(bitmap, r)
			r.Start = r.Start.Plus(64 * sys.WordSize)
		}
		return
	}
	proc := m.tracer.procs[index]
	if proc == 0 {
		sys.FatalAt("a descriptor names a mark procedure that was never registered, for the object at ", r.Start)
	}
	// The procedure's "mark stack pointer" is opaque to it, so it is given the marker, and a limit far above.
	proc.Call(r.Start, sys.AddrOf(m), sys.AddrOf(m).Plus(sys.GiB), argument)
}
