package analysis

import (
	"math/bits"

	"tansu/cmd/internal/snapshot"
	"tansu/internal/snapshot/format"
)

// A Summary is all that Diff needs of a heap, so that only one is in memory at a time.
// Roots and groups go by name, so snapshots of two runs can be compared.
type Summary struct {
	subject Subject
	memory  Split
	samples samples
	// rootNames is by lasting name.
	rootNames map[string]string
	cohorts   map[cohort]*headcount
	live      offsetSet
}

// A cohort is the objects of one niche and group. The group is zero for those that the samples must name.
type cohort struct {
	niche
	group Group
}

type headcount struct {
	objects int64
	// arrivals counts those at whose place nothing was alive in the earlier heap. The example is one of them, if there is any.
	arrivals int64
	example  snapshot.Address
}

// Summary takes a census of the heap. The earlier one, which may be nil, tells which objects are new.
func (h *Heap) Summary(earlier *Summary) *Summary {
	s := &Summary{h.Subject(), h.Split(), h.samples(), map[string]string{}, map[cohort]*headcount{}, offsetSet{}}
	h.Progress.Step("Adding up", uint64(h.Count()))
	holds := make([]bool, len(h.Roots))
	for o, block := range h.Live() {
		h.Progress.Tick(uint32(o))
		count, offset := entry(s.cohorts, cohort{h.nicheOf(block, o), h.givenGroup(h.labelOf(o))}), snapshot.Size(h.Address(o)-h.Process.Base)
		holds[h.paths.Root(o)] = true
		s.live.add(offset)
		count.objects++
		isNew := earlier != nil && !earlier.live.has(offset)
		if isNew {
			count.arrivals++
		}
		// The first arrivals are often passing ones, in the gaps between old objects. This ends with one of the later half.
		if count.objects == 1 || isNew && bits.OnesCount64(uint64(count.arrivals)) == 1 {
			count.example = h.Process.Base + snapshot.Address(offset)
		}
	}
	for id, root := range h.Roots {
		if !holds[id] {
			continue
		}
		if _, several := s.rootNames[root.lasting]; several {
			root.Name = root.lasting
		}
		s.rootNames[root.lasting] = root.Name
	}
	return s
}

// An offsetSet has a bit for each granule, in words of which only those in use are kept.
type offsetSet map[snapshot.Size]uint64

const bytesPerWord = 64 * format.Granule

func (s offsetSet) add(offset snapshot.Size) {
	s[offset/bytesPerWord] |= 1 << (offset / format.Granule % 64)
}

func (s offsetSet) has(offset snapshot.Size) bool {
	return s[offset/bytesPerWord]&(1<<(offset/format.Granule%64)) != 0
}
