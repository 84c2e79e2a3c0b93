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
	conservative := heap.Descriptor(sys.Size(length)*sys.WordSize) + lengthTag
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

// IsVolatile reports whether what a kind's objects keep alive can change with no write to them.
// Those must be scanned in every stop, and only there.
func (t *Tracer) IsVolatile(kind heap.Kind) bool {
	if kind == heap.Typed || kind == heap.TypedArray {
		return t.TypedProcs
	}
	return needsClient(t.heap.Kind(kind).Descriptor)
}

// needsClient reports whether a descriptor leads to the client's code, or to its data outside the object.
func needsClient(descriptor heap.Descriptor) bool {
	return descriptor&tagMask == perObjectTag || descriptor&tagMask == procTag && descriptor>>tagBits&MaxProcs != longBitmapProc
}

// scanDescribed scans a work item that its state does not describe.
func (m *Marker) scanDescribed(item work) {
	start := m.heap.Base + item>>offsetShift&^15
	piece := start.Span(sys.Size(item&(cardFlag-1)>>lengthShift) * heap.Granule)
	switch {
	case item&cardFlag != 0:
		m.scanCard(piece)
	case !piece.Empty():
		m.scanPiece(piece)
	case *m.heap.StateOf(start) != 0: // or else it was a spare slot, and has been dropped since
		if m.tracer.Listener != nil {
			m.tracer.Listener.Reached(start)
		}
		m.scanPiece(m.pushAllButLastPiece(m.scanAllButLength(m.heap.SlotFrom(start))))
	}
}

func (m *Marker) pushAllButLastPiece(r sys.Range) sys.Range {
	for ; r.Size() > pieceSize; r.Start = r.Start.Plus(pieceSize) {
		m.push(m.pieceOf(r.Start.Span(pieceSize)))
	}
	return r
}

func (m *Marker) pieceOf(r sys.Range) work {
	return (r.Start-m.heap.Base)<<offsetShift | work(r.Size()/heap.Granule)<<lengthShift | codeMask
}

// scanPiece scans a piece up to the first slice that lists more work, so that a wide array does not flood the stack.
func (m *Marker) scanPiece(r sys.Range) {
	// A piece is whole granules, and a descriptor may end in the middle of one.
	if end := r.End.RoundDown(heap.Granule); end < r.End && r.Size() > sliceSize {
		m.scanPart(sys.Range{Start: end, End: r.End})
		r.End = end
	}
	for r.Size() > sliceSize+heap.Granule {
		slice, listed := r.Start.Span(sliceSize), m.stack.Len()
		r.Start = slice.End
		m.push(m.pieceOf(r))
		pushed := m.stack.Len() > listed
		if m.scanPart(slice); !pushed || m.stack.Len() > listed+1 {
			return
		}
		m.stack.Pop()
	}
	m.scanPart(r)
}

// ScanObject marks what an object points to, now, whether or not the object is marked itself.
func (m *Marker) ScanObject(object heap.Object) { m.scanPart(m.scanAllButLength(object)) }

// scanAllButLength scans an object, except that it returns a part that can be divided for the caller to scan.
func (m *Marker) scanAllButLength(object heap.Object) sys.Range {
	r, kind := object.Range(), m.heap.Kind(object.Kind)
	descriptor, array := kind.Descriptor, heap.ArrayLayout{}
	switch {
	case object.Kind == heap.Movable && object.Size <= sliceSize:
		m.scanExactly(object, r)
		return sys.Range{}
	case object.Kind == heap.Movable:
		return r
	case object.Kind == heap.Typed:
		r.End = r.End.Minus(sys.WordSize)
		descriptor = heap.Descriptor(r.End.Load())
	case object.Kind == heap.TypedArray:
		r.End = r.End.Minus(sys.SizeOf[heap.ArrayLayout]())
		array = *sys.At[heap.ArrayLayout](r.End)
		descriptor = array.Element
	case kind.AddSize:
		descriptor += heap.Descriptor(object.Size)
	}
	if needsClient(descriptor) {
		if object.Kind == heap.Typed || object.Kind == heap.TypedArray {
			m.tracer.TypedProcs = true
		}
		if !m.mayCallClient {
			m.tracer.Team.postpone((object.Start-m.heap.Base)<<offsetShift | codeMask)
			return sys.Range{}
		}
	}
	if object.Kind != heap.TypedArray {
		return m.scanBy(descriptor, r)
	}
	// The layout may be torn, if the program has just freed the object.
	if bitmap := bitmapOf(descriptor); bitmap != 0 && array.Stride > 0 {
		m.scanBitmap(bitmap, r.Start.Span(min(sys.Size(array.Count), r.Size()/array.Stride)*array.Stride), array.Stride)
		return sys.Range{}
	}
	for ; array.Count > 0 && array.Stride > 0 && array.Stride <= r.Size(); array.Count-- {
		m.ScanRange(m.scanBy(descriptor, r.Start.Span(array.Stride)), Data)
		r.Start = r.Start.Plus(array.Stride)
	}
	return sys.Range{}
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
		m.scanBitmap(bitmapOf(descriptor), r, r.Size())
	case procTag:
		m.scanByProc(int(descriptor>>tagBits)&MaxProcs, sys.Addr(descriptor>>(tagBits+procBits)), r)
	default:
		return r
	}
	return sys.Range{}
}

// bitmapOf has a bit for each word that a descriptor covers, from the lowest. It is 0 if no bitmap can say that.
func bitmapOf(descriptor heap.Descriptor) uint64 {
	switch words := sys.Size(descriptor) / sys.WordSize; {
	case descriptor&tagMask == bitmapTag:
		return bits.Reverse64(uint64(descriptor &^ tagMask))
	case descriptor&tagMask == lengthTag && words < 64:
		return 1<<words - 1
	}
	return 0
}

// scanBitmap scans the elements of an array.
func (m *Marker) scanBitmap(bitmap uint64, r sys.Range, stride sys.Size) {
	if stride < 64*sys.WordSize {
		bitmap &= 1<<(stride/sys.WordSize) - 1
	}
	first, base, size := sys.AddrOf(&m.scratch.candidates), m.heap.Base, m.heap.Size
	for a := r.Start; a < r.End; {
		next := first
		for full := first.Plus(sys.Size(maxCandidates-64) * sys.WordSize); a < r.End && next <= full; a = a.Plus(stride) {
			for fields := bitmap; fields != 0; fields &= fields - 1 {
				next = keep(next, a.Plus(sys.Size(bits.TrailingZeros64(fields))*sys.WordSize).Load(), base, size)
			}
		}
		m.markCandidates(int(next-first)/8, Data)
	}
}

func (m *Marker) scanByProc(index int, argument sys.Addr, r sys.Range) {
	if index == longBitmapProc {
		for _, bitmap := range sys.SliceAt[uint64](argument.Plus(sys.WordSize), sys.At[longBitmap](argument).words) {
			m.scanBitmap(bitmap, r, r.Size())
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
