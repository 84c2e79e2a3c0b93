package analysis

import (
	"cmp"
	"slices"

	"tansu/cmd/internal/snapshot"
	"tansu/internal/snapshot/format"
)

// A niche is an object's shape, and where its shortest path puts it. Objects that agree in these are
// mostly of one type. Nothing in it differs from run to run.
type niche struct {
	shape
	root string // its lasting name
	// holder is the size of the object before, and field the pointer's offset in that. Both are 0 for a root or an array.
	holder, field snapshot.Size
}

// nicheOf is for a reachable object.
func (h *Heap) nicheOf(block *snapshot.Block, o snapshot.Object) niche {
	by := h.Paths().ways[o]
	n := niche{shape: shapeOf(block), root: h.Roots[by.root].lasting}
	if by.from != snapshot.None {
		if size := h.Size(by.from); size <= deepestField {
			n.holder, n.field = size, h.Edge(by.from, int(by.index)).Place
		}
	}
	return n
}

// widenings goes from a niche to all of its shape.
func (n niche) widenings() []niche {
	return slices.Compact([]niche{n, {shape: n.shape, root: n.root}, {shape: n.shape}})
}

// samples has the sites of a profile's living samples, by each widening of their niches.
type samples map[niche]vote

type vote struct {
	group Group
	count int
	split bool
}

func (h *Heap) samples() samples {
	// In a heap that is kept for a report of leaks, every block has its own site.
	if len(h.Sites) == 1 || h.Process.Heap == format.MallocReport {
		return nil
	}
	votes := samples{}
	for o, block := range h.Live() {
		from := h.labelOf(o)
		if from.site == 0 || from.class != 0 {
			continue
		}
		group := h.givenGroup(from)
		for _, n := range h.nicheOf(block, o).widenings() {
			before := votes[n]
			votes[n] = vote{group, before.count + 1, before.split || before.count > 0 && before.group != group}
		}
	}
	return votes
}

// guess is for an object that was not sampled. It takes a site on which enough samples like it agree.
func (s samples) guess(n niche) Group {
	const fewest = 3
	for _, wider := range n.widenings() {
		if vote := s[wider]; !vote.split && vote.count >= fewest {
			return cmp.Or(vote.group, n.group())
		}
	}
	return n.group()
}
