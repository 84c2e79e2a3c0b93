// Package analysis says why a snapshot's objects are alive, and makes the reports of the commands.
//
// Roots have ranks, and an object is credited to the best rank that reaches it: globals come before
// stacks, and those before other mappings. The dominators and the shortest paths both ignore
// pointers from what a worse rank holds into what a better one holds.
//
// Nothing recurses, and all that is kept for an object is in flat arrays of 32-bit indices.
package analysis

import (
	"errors"
	"fmt"
	"iter"

	"tansu/cmd/internal/snapshot"
	"tansu/cmd/internal/symbols"
	"tansu/cmd/internal/terminal"
)

// A Heap is a snapshot with its roots named. It works out the rest when first asked,
// and is for one goroutine. Its names are the program's, not escaped in any way.
type Heap struct {
	*snapshot.Snapshot
	Symbols *symbols.Table
	// Roots are in order of rank.
	Roots []Root
	// Progress may be nil.
	Progress *terminal.Progress

	reachable bitset
	tree      *Tree
	paths     *Paths
	nearest   []RootID // by Node
	groups    *Groups
	given     map[label]Group
	usual     map[snapshot.Size]bool
}

// New names a snapshot's roots. It fails if the snapshot has no object graph.
func New(s *snapshot.Snapshot, progress *terminal.Progress) (*Heap, error) {
	if !s.Process.HasGraph {
		return nil, errors.New("it has no object graph")
	}
	h := &Heap{Snapshot: s, Symbols: symbols.NewTable(s, progress), Progress: progress, given: map[label]Group{}}
	h.Roots = nameRoots(s, h.Symbols)
	return h, nil
}

// Open is New for a file. Its errors name the path and the cause.
func Open(path string, progress *terminal.Progress) (*Heap, error) {
	s, err := snapshot.Open(path, progress)
	if err != nil {
		return nil, err
	}
	h, err := New(s, progress)
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", path, err)
	}
	return h, nil
}

// Reachable says whether any root leads to an object.
func (h *Heap) Reachable(o snapshot.Object) bool {
	if h.reachable == nil {
		h.Paths()
	}
	return h.reachable.has(o)
}

// Live yields the reachable objects and their blocks, in order of address.
func (h *Heap) Live() iter.Seq2[snapshot.Object, *snapshot.Block] {
	return func(yield func(snapshot.Object, *snapshot.Block) bool) {
		for i := range h.Blocks {
			block := &h.Blocks[i]
			for o := block.First; o < block.End; o++ {
				if h.Reachable(o) && !yield(o, block) {
					return
				}
			}
		}
	}
}

// LiveBytes is the size of a block's reachable objects.
func (h *Heap) LiveBytes(block *snapshot.Block) (bytes snapshot.Size) {
	for o := block.First; o < block.End; o++ {
		if h.Reachable(o) {
			bytes += block.SlotSize
		}
	}
	return bytes
}

type bitset []uint64

func newBitset(objects snapshot.Object) bitset { return snapshot.NewArray[uint64](objects/64 + 1) }

func (b bitset) has(o snapshot.Object) bool { return b[o/64]&(1<<(o%64)) != 0 }

func (b bitset) add(o snapshot.Object) { b[o/64] |= 1 << (o % 64) }
