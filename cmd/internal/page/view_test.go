package page

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"tansu/cmd/internal/analysis"
	"tansu/cmd/internal/snapshot"
	"tansu/cmd/internal/snapshot/snapshottest"
)

func TestBoxesAddUpAndAgreeWithTop(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(r, "seed"), 0))
		objects, classes := 1+random.IntN(600), 1+random.IntN(1+random.IntN(3*mostChildren))
		some := func(most int) (targets []int) {
			for range random.IntN(most + 1) {
				targets = append(targets, random.IntN(objects))
			}
			return targets
		}
		heap := snapshottest.Heap{
			Objects: objects, Stack: some(200),
			Edges: func(int) []int { return some(2) },
			Class: func(int) int { return 1 + random.IntN(classes) },
		}
		for i := range classes {
			heap.Classes = append(heap.Classes, fmt.Sprint("T", i))
		}
		for i := range random.IntN(2 * mostChildren) {
			heap.Globals = append(heap.Globals, snapshottest.Global{Name: fmt.Sprint("g", i), Targets: some(2)})
		}
		h, err := analysis.New(heap.Read(t), nil)
		if err != nil {
			r.Fatal(err)
		}
		all, totals := newView(h).Tree, map[string]snapshot.Size{}
		checkSums(r, all)
		for _, root := range h.Top(0).Roots {
			totals[root.Name] = root.Retained + root.Shared
		}
		for _, root := range all.Children {
			if !root.Rest && root.Retained != totals[root.Name] {
				r.Fatalf("%s has %d bytes in the picture, and %d in the table", root.Name, root.Retained, totals[root.Name])
			}
		}
	})
}

func checkSums(r *rapid.T, b *box) {
	sum := b.Own
	for _, child := range b.Children {
		sum += child.Retained
		checkSums(r, child)
	}
	if sum != b.Retained && b.depth < deepestBox || b.Retained != snapshot.Size(b.Objects)*snapshottest.SlotSize {
		r.Fatalf("%s retains %d bytes in %d objects, and its parts %d", b.Name, b.Retained, b.Objects, sum)
	}
}

func TestMapOfManyUnlikeBlocks(t *testing.T) {
	s := snapshottest.Heap{}.Read(t)
	random, used := rand.New(rand.NewPCG(1, 2)), uint64(0)
	const blocks = 400_000
	for range blocks {
		size := snapshot.Size(1+random.IntN(16)) << 12
		s.Blocks = append(s.Blocks, snapshot.Block{Start: s.Process.Base + snapshot.Address(s.Process.Size), Size: size, SlotSize: size})
		s.Process.Size += size + snapshot.Size(random.IntN(2))<<12
		used += uint64(size)
	}
	m := newHeapMap(&analysis.Heap{Snapshot: s})
	if len(m.Runs) > mostRuns || len(m.Runs) < mostRuns/4 || m.HeapSize/m.TileSize > mostTiles {
		t.Errorf("the map has %d runs and %d tiles", len(m.Runs), m.HeapSize/m.TileSize)
	}
	var end, gotUsed, gotBlocks uint64
	for _, r := range m.Runs {
		end, gotUsed, gotBlocks = end+r[0]*(r[1]+r[2]), gotUsed+r[0]*r[3], gotBlocks+r[0]*r[4]
	}
	if last := s.Blocks[blocks-1]; gotUsed != used || gotBlocks != blocks || end != uint64(last.Start-m.Base)+uint64(last.Size) {
		t.Errorf("the map has %d bytes in %d blocks, and ends at %d", gotUsed, gotBlocks, end)
	}
}
