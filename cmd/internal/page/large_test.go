package page_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"tansu/cmd/internal/snapshot/snapshottest"
	"tansu/cmd/internal/terminal"
)

var objects = flag.Int("objects", 200_000, "the size of the large heaps, which have up to a twentieth as many roots")

// visitLarge checks that a heap's page is small, in the file and in the browser.
func visitLarge(t *testing.T, heap snapshottest.Heap) tab {
	t.Helper()
	heap.Objects = *objects
	path := pageOf(t, save(t, heap))
	page := visit(t, path)
	bytes, elements := len(read(t, path)), evaluate[int](page, `document.querySelectorAll("*").length`)
	t.Logf("%d bytes, %d elements, loaded in %d ms", bytes, elements,
		evaluate[int](page, `Math.round(performance.getEntriesByType("navigation")[0].domComplete)`))
	if bytes > 4<<20 || elements > 15_000 {
		t.Error("the page is too large")
	}
	page.photograph(t.Name())
	return page
}

func numbered(prefix string, count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprint(prefix, i))
	}
	return names
}

// The list's nodes are of two classes in turn. Its last one holds an object of each of many others.
func TestLongList(t *testing.T) {
	const leaves = 400
	length := *objects - leaves
	page := visitLarge(t, snapshottest.Heap{
		Classes: append([]string{"TEven", "TOdd"}, numbered("TLeaf", leaves)...),
		Class: func(o int) int {
			if o < length {
				return 1 + o%2
			}
			return 3 + o - length
		},
		Edges: func(o int) (targets []int) {
			if o < length-1 {
				return []int{o + 1}
			}
			for leaf := length; o < length && leaf < *objects; leaf++ {
				targets = append(targets, leaf)
			}
			return targets
		},
		Globals: []snapshottest.Global{{Name: "list", Targets: []int{0}}},
	})
	page.shows("#picture .box .name", "global list", "TEven", "TOdd", "TEven + TOdd")
	page.click("#picture .caption", "TEven + TOdd")
	page.click("#picture .held button", "350 other groups")
	page.mentions("#picture .held", "300 other groups")
	page.click("#table .tabs button", "Groups")
	page.click(firstCells, "TLeaf399")
	page.shows("#table .path .name", "global list", "TEven", "TOdd", "TEven", "TOdd", "TEven", "TEven", "TOdd", "TEven", "TOdd", "TLeaf399")
	page.shows("#table .skipped", terminal.Count(length-9)+" more objects")
}

func TestManyRoots(t *testing.T) {
	heap := snapshottest.Heap{Edges: func(o int) []int {
		if o%20 == 19 {
			return nil
		}
		return []int{o + 1}
	}}
	roots := *objects / 20
	for i, name := range numbered("g", roots) {
		heap.Globals = append(heap.Globals, snapshottest.Global{Name: name, Targets: []int{20 * i}})
	}
	page := visitLarge(t, heap)
	page.mentions("#table .note", "the largest 500 of "+terminal.Count(roots))
	page.click(outerBoxes, terminal.Count(roots-50)+" other roots")
	page.shows("#picture .held .name", "32-byte objects")
}

// A tree of random classes has more shapes than the picture can hold.
func TestManyClasses(t *testing.T) {
	const classes = 2000
	random := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.3, 2, classes-1)
	page := visitLarge(t, snapshottest.Heap{
		Classes: numbered("std::vector<shop::Order, std::allocator<shop::Order>>::Part", classes),
		Class:   func(int) int { return 1 + int(random.Uint64()) },
		Edges: func(o int) (targets []int) {
			for child := 6*o + 1; child <= 6*o+6 && child < *objects; child++ {
				targets = append(targets, child)
			}
			return targets
		},
		Globals: []snapshottest.Global{{Name: "tree", Targets: []int{0}}},
	})
	page.mentions("#picture .figures", terminal.Count(*objects))
	page.click("#table .tabs button", "Groups")
	if rows := len(page.texts(firstCells)); rows != 500 {
		t.Errorf("the table has %d rows", rows)
	}
}
