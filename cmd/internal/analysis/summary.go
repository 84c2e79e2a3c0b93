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
	s := &Summary{h.Subject(), h.Split(), h.samples(), map[string]string{}, map[cohort]*headcount{}, nil}
	h.Progress.Step("Adding up", uint64(h.Count()))
	holds := make([]bool, len(h.Roots))
	var old offsetSet
	if earlier != nil {
		old = earlier.live
	}
	var latest traits // neighbours are mostly alike
	var count *headcount
	for o, block := range h.Live() {
		h.Progress.Tick(uint32(o))
		if t := (traits{h.labelOf(o), h.nicheOf(block, o)}); t != latest {
			latest, count = t, entry(s.cohorts, cohort{t.niche, h.givenGroup(t.label)})
		}
		holds[h.paths.Root(o)] = true
		count.objects++
		offset := snapshot.Size(h.Address(o) - h.Process.Base)
		s.live.add(offset)
		isNew := !old.advanceTo(offset)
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

// An offsetSet has a bit for each granule of the heap. It keeps only the words that are in use, in order.
type offsetSet []offsetWord

type offsetWord struct {
	start snapshot.Size
	bits  uint64
}

func wordOf(offset snapshot.Size) offsetWord {
	return offsetWord{offset &^ (64*format.Granule - 1), 1 << (offset / format.Granule % 64)}
}

// add is called with rising offsets.
func (s *offsetSet) add(offset snapshot.Size) {
	if word, last := wordOf(offset), len(*s)-1; last >= 0 && (*s)[last].start == word.start {
		(*s)[last].bits |= word.bits
	} else {
		*s = append(*s, word)
	}
}

// advanceTo drops the words below an offset, and says whether the set has it.
func (s *offsetSet) advanceTo(offset snapshot.Size) bool {
	word := wordOf(offset)
	for len(*s) > 0 && (*s)[0].start < word.start {
		*s = (*s)[1:]
	}
	return len(*s) > 0 && (*s)[0].start == word.start && (*s)[0].bits&word.bits != 0
}
