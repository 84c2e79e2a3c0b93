package snapshot

import (
	"encoding/binary"
	"iter"
	"sort"

	"tansu/internal/snapshot/format"
	"tansu/internal/sys"
)

// An Object is numbered from 0, in order of address.
type Object uint32

// None is no object.
const None = ^Object(0)

// A Block's objects are those from First up to End.
type Block struct {
	Start                    Address
	Size, SlotSize, Resident Size
	Contents                 format.Contents
	First, End               Object
}

// An Edge is a pointer in an object.
type Edge struct {
	Target Object
	// Place is the pointer's offset in its object, if Placed.
	Place  Size
	Placed bool
	// Interior is how far into the target it points.
	Interior Size
}

// A Graph holds the objects, reachable or not, in flat arrays: about 4 bytes for each, and 5 for each edge.
type Graph struct {
	Blocks []Block

	base    Address
	starts  startIndex
	firsts  []uint32 // where each object's edges start in targets, and then the end
	targets []Object
	// coarse has every objectsPerGuess-th of firsts, and is small enough to stay in the processor's cache.
	coarse []uint32
	// details has each edge's head and interior offset as the file gave them, and
	// marks has the place in it of every edgesPerMark-th edge.
	details []byte
	marks   []uint64
	// These end with the last object that has a value.
	classes []ClassID
	sites   []SiteID
	unasked []uint32 // the slot's size less the size asked for
}

const edgesPerMark, objectsPerGuess = 32, 64

// Count is the number of objects.
func (g *Graph) Count() Object { return Object(len(g.firsts) - 1) }

// EdgeCount is the total length of all Targets.
func (g *Graph) EdgeCount() int { return len(g.targets) }

// Targets lists what an object points to, with None for any target that the file does not list.
func (g *Graph) Targets(o Object) []Object { return g.targets[g.firsts[o]:g.firsts[o+1]] }

// Prefetch starts to load Targets(o), from a guess at where they are. That saves waiting for two cache misses in turn.
func (g *Graph) Prefetch(o Object) {
	prefetch(&g.firsts[o])
	low, high := uint64(g.coarse[o/objectsPerGuess]), uint64(g.coarse[o/objectsPerGuess+1])
	if guess := low + (high-low)*uint64(o%objectsPerGuess)/objectsPerGuess; guess < high {
		prefetch((*uint32)(&g.targets[guess]))
	}
}

// prefetch starts to load a value. Unlike a load, it does not hold up the instructions that follow.
func prefetch(value *uint32) { sys.PrefetchRange(sys.AddrOf(value).Span(1)) }

// Edge describes the pointer that gives Targets(o)[i].
func (g *Graph) Edge(o Object, i int) Edge {
	index := g.firsts[o] + uint32(i)
	edge, _ := nextDetail(g.detailsFrom(index))
	edge.Target = g.targets[index]
	return edge
}

// Edges yields an object's pointers, but for those whose target is None.
func (g *Graph) Edges(o Object) iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		targets := g.Targets(o)
		if len(targets) == 0 {
			return
		}
		details := g.detailsFrom(g.firsts[o])
		for _, target := range targets {
			var edge Edge
			edge, details = nextDetail(details)
			if edge.Target = target; target != None && !yield(edge) {
				return
			}
		}
	}
}

func (g *Graph) detailsFrom(index uint32) []byte {
	details := g.details[g.marks[index/edgesPerMark]:]
	for range index % edgesPerMark {
		if head := details[0]; head < 0x80 && head%2 == 0 { // most are this one byte
			details = details[1:]
		} else {
			_, details = nextDetail(details)
		}
	}
	return details
}

func nextDetail(details []byte) (edge Edge, rest []byte) {
	head, length := binary.Uvarint(details)
	if head%2 == 1 {
		interior, more := binary.Uvarint(details[length:])
		edge.Interior, length = Size(interior), length+more
	}
	if head/2 >= 2 {
		edge.Place, edge.Placed = Size(head/2-2), true
	}
	return edge, details[length:]
}

// Address is where an object starts. It searches.
func (g *Graph) Address(o Object) Address {
	return g.base + Address(g.starts.granuleOf(o))*format.Granule
}

// BlockOf searches for an object's block. To visit all objects, range over Blocks instead.
func (g *Graph) BlockOf(o Object) *Block {
	return &g.Blocks[sort.Search(len(g.Blocks), func(i int) bool { return g.Blocks[i].End > o })]
}

// Size is the size of an object's slot, which is what it costs. It searches.
func (g *Graph) Size(o Object) Size { return g.BlockOf(o).SlotSize }

// Asked is the size that the program asked for, if that is known, or else Size.
func (g *Graph) Asked(o Object) Size { return g.Size(o) - Size(valueAt(g.unasked, o)) }

// Class is 0 if the object has none.
func (g *Graph) Class(o Object) ClassID { return valueAt(g.classes, o) }

// Site is 0 if the object has none.
func (g *Graph) Site(o Object) SiteID { return valueAt(g.sites, o) }

func valueAt[T any](values []T, o Object) (value T) {
	if int(o) < len(values) {
		return values[o]
	}
	return value
}

// Containing returns the object that an address is in, or None.
func (g *Graph) Containing(address Address) Object {
	i := sort.Search(len(g.Blocks), func(i int) bool { return g.Blocks[i].Start > address })
	if i == 0 {
		return None
	}
	block := &g.Blocks[i-1]
	if Size(address-block.Start) >= block.Size {
		return None
	}
	start := address - (address-block.Start)%Address(block.SlotSize)
	return g.starts.find(granule(start-g.base) / format.Granule)
}

// HasAskedSizes says whether Asked ever differs from Size.
func (g *Graph) HasAskedSizes() bool { return len(g.unasked) > 0 }
