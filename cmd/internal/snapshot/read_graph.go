package snapshot

import (
	"encoding/binary"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	"tansu/cmd/internal/terminal"
	"tansu/internal/snapshot/format"
)

// The limits come from 32-bit indices.
const (
	maxHeap    Size = 1 << 41
	maxObjects      = 1_000_000_000
	maxEdges        = 3_000_000_000
	// Up to narrowHeap, a granule fits in an Object, with room for one that is outside the heap.
	narrowHeap Size = math.MaxUint32 * format.Granule
)

// A pendingGraph is a Graph whose edges and roots still name granules, since objects may be yet to come.
type pendingGraph struct {
	objects  Object
	nextSlot Size // in the latest block
	roots    []granule
	firsts   column[uint32]
	low      column[Object] // the low 32 bits of each edge's granule
	high     column[uint8]  // the rest, above narrowHeap
	details  column[byte]
	classes  column[ClassID]
	sites    column[SiteID]
	unasked  column[uint32]
}

func (r *reader) block() {
	offset := r.size()
	block := Block{
		Start: r.base + Address(offset), Size: r.size(), SlotSize: r.size(),
		Contents: format.Contents(r.upTo(uint64(format.Described), "a block's contents")), Resident: r.size(),
		First: r.pending.objects, End: r.pending.objects,
	}
	switch n := len(r.Blocks); {
	case offset+block.Size > r.Process.Size:
		r.corrupt("a block is outside the heap")
	case block.SlotSize == 0 || block.SlotSize > block.Size || block.Resident > block.Size:
		r.corrupt("a block's sizes disagree")
	case offset%format.Granule != 0 || block.SlotSize%format.Granule != 0 && 2*block.SlotSize <= block.Size:
		r.corrupt("a block is not aligned")
	case n > 0 && block.Start < r.Blocks[n-1].Start+Address(r.Blocks[n-1].Size):
		r.corrupt("blocks overlap or are out of order")
	}
	r.Blocks, r.pending.nextSlot = append(r.Blocks, block), 0
}

func (r *reader) object() {
	if len(r.Blocks) == 0 {
		r.corrupt("an object comes before any block")
		return
	}
	p, block := &r.pending, &r.Blocks[len(r.Blocks)-1]
	slot := p.nextSlot + r.size()
	if slot >= block.Size/block.SlotSize {
		r.corrupt("an object is outside its block")
		return
	}
	p.nextSlot = slot + 1
	at := granule(Size(block.Start-r.base)+slot*block.SlotSize) / format.Granule
	if has := format.Has(r.upTo(uint64(format.HasClass|format.HasSite|format.HasSize), "an object's set of fields")); has != 0 {
		r.fields(has, block.SlotSize)
	}
	if r.keepGraph {
		r.starts.add(at, p.objects)
		p.firsts.add(uint32(p.low.length))
		p.objects++
		block.End = p.objects
	}
	for head := r.number(); head != 0; head = r.number() {
		r.edge(at, head)
	}
	if p.objects > maxObjects {
		r.fail(fmt.Errorf("%w: the limit is %s objects", ErrTooLarge, terminal.Count(maxObjects)))
	}
}

func (r *reader) fields(has format.Has, slotSize Size) {
	var class ClassID
	var site SiteID
	asked := slotSize
	if has&format.HasClass != 0 {
		class = ClassID(r.upTo(uint64(len(r.Classes)-1), "a class's number"))
	}
	if has&format.HasSite != 0 {
		site = r.site()
	}
	if has&format.HasSize != 0 {
		asked = Size(r.upTo(uint64(slotSize), "an object's size"))
	}
	if p := &r.pending; r.keepGraph {
		p.classes.set(p.objects, class)
		p.sites.set(p.objects, site)
		p.unasked.set(p.objects, uint32(min(slotSize-asked, math.MaxUint32)))
	}
}

func (r *reader) edge(from granule, head uint64) {
	var buffer [2 * binary.MaxVarintLen64]byte
	target, detail := from+granule(r.signed()), binary.AppendUvarint(buffer[:0], head)
	if head%2 == 1 {
		detail = binary.AppendUvarint(detail, uint64(r.size()))
	}
	if !r.keepGraph {
		return
	}
	p := &r.pending
	if p.low.length%edgesPerMark == 0 {
		r.marks = append(r.marks, uint64(p.details.length))
		if p.low.length >= maxEdges {
			r.fail(fmt.Errorf("%w: the limit is %s pointers", ErrTooLarge, terminal.Count(maxEdges)))
		}
	}
	for _, b := range detail {
		p.details.add(b)
	}
	target = min(target, granule(r.Process.Size+format.Granule-1)/format.Granule)
	p.low.add(Object(target))
	if r.Process.Size > narrowHeap {
		p.high.add(uint8(target >> 32))
	}
}

// findTargets turns the edges' granules into objects, a part on each core.
func (r *reader) findTargets(high []uint8) {
	var workers sync.WaitGroup
	part := max(len(r.targets)/runtime.GOMAXPROCS(0)+1, 1<<16)
	for start := 0; start < len(r.targets); start += part {
		workers.Go(func() {
			at := Object(start)
			for batch := range slices.Chunk(r.targets[start:min(start+part, len(r.targets))], 64) {
				for _, low := range batch {
					r.starts.prefetch(granule(low))
				}
				for i, low := range batch {
					batch[i] = r.starts.find(granule(valueAt(high, at))<<32 | granule(low))
					at++
				}
			}
		})
	}
	workers.Wait()
}

func (r *reader) finishGraph() {
	p := &r.pending
	p.firsts.add(uint32(p.low.length))
	r.firsts, r.targets, r.details = p.firsts.take(), p.low.take(), p.details.take()
	r.classes, r.sites, r.unasked = p.classes.take(), p.sites.take(), p.unasked.take()
	for o := Object(0); o < r.Count()+objectsPerGuess; o += objectsPerGuess {
		r.coarse = append(r.coarse, r.firsts[min(o, r.Count())])
	}
	r.starts.finish()
	r.findTargets(p.high.take())
	if !r.keepGraph {
		return
	}
	for i := range r.Areas {
		area := &r.Areas[i]
		for j := range area.Roots {
			area.Roots[j].Target, p.roots = r.starts.find(p.roots[0]), p.roots[1:]
		}
		area.Roots = slices.DeleteFunc(area.Roots, func(root Root) bool { return root.Target == None })
	}
}
