package page

import (
	"slices"

	"tansu/cmd/internal/analysis"
	"tansu/cmd/internal/snapshot"
	"tansu/internal/snapshot/format"
)

// A heap that would pass these limits gets tiles of several chunks, or spans of several blocks.
const (
	chunkSize = 2 << 20
	mostTiles = 2048
	mostRuns  = 25_000
	// finestTile is the most spans in a tile: a chunk's units.
	finestTile = 512
)

// mixed is the contents of a span whose blocks differ.
const mixed = format.Described + 1

// A heapMap shows the heap as tiles, and the blocks of each.
type heapMap struct {
	Base      snapshot.Address `json:"base"`
	HeapSize  snapshot.Size    `json:"heapSize"`
	TileSize  snapshot.Size    `json:"tileSize"`
	ChunkSize snapshot.Size    `json:"chunkSize"`
	Runs      []run            `json:"runs"`
}

// A run is a count of equal spans in a row, and then the fields of one, as map.js reads them.
type run [11]uint64

// A span is a block, or neighbouring ones taken together. Its slot is 0 if theirs differ.
type span struct {
	start, end                              snapshot.Size // in the heap
	used, slot, live, unreachable, resident snapshot.Size
	blocks, objects                         uint64
	contents                                format.Contents
}

func newHeapMap(h *analysis.Heap) heapMap {
	m := heapMap{Base: h.Process.Base, HeapSize: h.Process.Size, TileSize: chunkSize, ChunkSize: chunkSize}
	for m.HeapSize/m.TileSize >= mostTiles {
		m.TileSize *= 2
	}
	spans := make([]span, len(h.Blocks))
	for i := range h.Blocks {
		block := &h.Blocks[i]
		start, live := snapshot.Size(block.Start-m.Base), h.LiveBytes(block)
		spans[i] = span{
			start: start, end: start + block.Size, used: block.Size, slot: block.SlotSize, resident: block.Resident,
			live: live, unreachable: snapshot.Size(block.End-block.First)*block.SlotSize - live,
			blocks: 1, objects: uint64(live / block.SlotSize), contents: block.Contents,
		}
	}
	for cell := m.TileSize / finestTile; m.Runs == nil || len(m.Runs) > mostRuns; cell *= 2 {
		spans = joinWithin(spans, cell)
		m.Runs = runsOf(spans)
	}
	return m
}

// joinWithin joins, in place, the spans that start in the same cell. One that is longer than a cell stays apart.
func joinWithin(spans []span, cell snapshot.Size) []span {
	joined := spans[:0]
	for _, s := range spans {
		if n := len(joined); n > 0 && joined[n-1].start/cell == s.start/cell && s.end-s.start <= cell {
			joined[n-1].absorb(s)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

func (s *span) absorb(next span) {
	s.end = next.end
	s.used += next.used
	s.live += next.live
	s.unreachable += next.unreachable
	s.resident += next.resident
	s.blocks += next.blocks
	s.objects += next.objects
	if s.slot != next.slot {
		s.slot = 0
	}
	if s.contents != next.contents {
		s.contents = mixed
	}
}

func runsOf(spans []span) []run {
	runs, end := []run{}, snapshot.Size(0)
	for _, s := range spans {
		next := run{
			1, uint64(s.start - end), uint64(s.end - s.start), uint64(s.used), s.blocks, uint64(s.slot), uint64(s.contents),
			s.objects, uint64(s.live), uint64(s.unreachable), uint64(s.resident),
		}
		if n := len(runs); n > 0 && slices.Equal(runs[n-1][1:], next[1:]) {
			runs[n-1][0]++
		} else {
			runs = append(runs, next)
		}
		end = s.end
	}
	return runs
}
