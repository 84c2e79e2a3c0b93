package analysis

import (
	"fmt"

	"tansu/cmd/internal/snapshot"
	"tansu/internal/snapshot/format"
)

const (
	wordSize = 8
	// redZone is how far below its stack pointer a function may keep values.
	redZone = 128
	// Up to deepestField, a pointer into an object is likely to be to one of its fields.
	deepestField = 256
)

// doubt says why a pointer looks like a number or a leftover, or returns "".
func (h *Heap) doubt(by way) string {
	if by.from == snapshot.None {
		root := &h.Roots[by.root]
		return h.doubtOfRoot(root, root.Words[by.index])
	}
	edge := h.Edge(by.from, int(by.index))
	if edge.Interior == 0 && edge.Place%wordSize == 0 && !h.HasAskedSizes() {
		return "" // the commonest case, which needs no search
	}
	switch {
	case h.BlockOf(by.from).Contents != format.Conservative:
		return ""
	case edge.Place%wordSize != 0:
		return "it is not aligned"
	case edge.Placed && edge.Place >= h.Asked(by.from):
		return "it lies past the end of the object that holds it"
	}
	return h.doubtOfInterior(edge.Target, edge.Interior)
}

func (h *Heap) doubtOfRoot(root *Root, word snapshot.Root) string {
	switch root.Sort {
	case format.Uncollectable, format.Finalizing, format.Pinned:
		return ""
	case format.StaticData:
		if typeName, isNumber := h.Symbols.NumberAt(word.Word); isNumber {
			return fmt.Sprintf("it is declared as %s, not as a pointer", typeName)
		}
	case format.Stack:
		// Much further below, the word is on another of the thread's stacks.
		if below := root.thread.Stack - word.Word; below > redZone && below < 1<<20 {
			return "it is below the stack pointer, in a frame that has returned"
		}
		if root.calls.AmongLeftovers(word.Word) {
			return "it lies among the leftovers of calls that have returned"
		}
	}
	if word.Word%wordSize != 0 {
		return "it is not aligned"
	}
	return h.doubtOfInterior(word.Target, word.Interior)
}

func (h *Heap) doubtOfInterior(target snapshot.Object, interior snapshot.Size) string {
	switch {
	case interior == 0 || h.isUsual(interior):
		return ""
	case interior > h.Asked(target):
		return "it points past the object's end"
	case interior%wordSize != 0:
		return fmt.Sprintf("it points to an odd place, %d bytes in", interior)
	case interior > deepestField:
		return fmt.Sprintf("it points deep into the object, %d bytes in", interior)
	}
	return ""
}

// isUsual says whether so many pointers have this offset that it must be a tag or a header's size.
// It goes by a sample of the objects.
func (h *Heap) isUsual(interior snapshot.Size) bool {
	const sampled, edgesEach, fewest, rarest = 100_000, 256, 16, 1000
	if h.usual == nil {
		counts, total := map[snapshot.Size]int{}, 0
		for o := snapshot.Object(0); o < h.Count(); o += h.Count()/sampled | 1 {
			taken := 0
			for edge := range h.Edges(o) {
				counts[edge.Interior]++
				if taken++; taken == edgesEach {
					break
				}
			}
			total += taken
		}
		h.usual = map[snapshot.Size]bool{}
		for offset, count := range counts {
			h.usual[offset] = count >= max(fewest, total/rarest)
		}
	}
	return h.usual[interior]
}
