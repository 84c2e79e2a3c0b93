package analysis

import (
	"slices"
	"strings"
	"testing"

	"tansu/cmd/internal/snapshot"
	"tansu/cmd/internal/snapshot/snapshottest"
	"tansu/cmd/internal/terminal"
	"tansu/internal/snapshot/format"
)

func checkPrints(t *testing.T, report terminal.Report, want ...string) {
	t.Helper()
	var printed strings.Builder
	if err := terminal.Print(&printed, report, false); err != nil {
		t.Fatal(err)
	}
	rest := strings.Join(strings.Fields(printed.String()), " ")
	for _, words := range want {
		var found bool
		if _, rest, found = strings.Cut(rest, words); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", words, &printed)
		}
	}
}

// chain makes each object point to the next, but for those that end a list.
func chain(ends ...int) func(int) []int {
	return func(o int) []int {
		if slices.Contains(ends, o) {
			return nil
		}
		return []int{o + 1}
	}
}

func address(o int) snapshot.Address {
	return snapshot.Address(snapshottest.Base + o*snapshottest.SlotSize)
}

func twoSites(w *snapshot.Writer) {
	w.Record(format.Site, 0, 0x30).Record(format.Site, 0, 0x20).Record(format.Site, 1, 0x10)
	w.Names(snapshot.Names{Lines: []snapshot.Line{
		{Code: 0x10, Function: "main", File: "a.c", Number: 1}, {Code: 0x20, Function: "load", File: "a.c", Number: 2},
		{Code: 0x30, Function: "save", File: "a.c", Number: 3},
	}})
}

func diffOf(earlier, later *Heap) *DiffReport {
	before := earlier.Summary(nil)
	return Diff(before, later.Summary(before), 10)
}

func TestTopAndDiff(t *testing.T) {
	withCache := func(entries int) *Heap {
		return heapOf(t, snapshottest.Heap{
			Objects: 20 + entries, Edges: chain(9, 18, 19+entries),
			Classes: []string{"Table", "Entry"}, Class: func(o int) int { return min(max(o-18, 0), 2) },
			Globals: []snapshottest.Global{{Name: "settings", Targets: []int{0}}, {Name: "cache", Targets: []int{19}}},
			Stack:   []int{25},
		})
	}
	checkPrints(t, withCache(99).Top(10),
		"3.4 KB is alive, in 110 objects, under 2 roots.",
		"3.1 KB 0 B 91% 100 global cache 99 Entry: 3.1 KB, such as 0x610000000280 1 Table", "10 global settings",
		"99 0x610000000280 Entry, under global cache",
		"3.1 KB 32 B 1 0x610000000260 Table 3.1 KB 3.1 KB 99",
		"3.4 KB 0% live objects 288 B 0% garbage", "28 KB 0% fragmented", "1.0 MB 17% free", "2.0 MB 33% the collector's", "3.0 MB 50% outside", "6.0 MB 100% in all")
	checkPrints(t, diffOf(withCache(10), withCache(42)),
		"Root +1.0 KB +32 1.3 KB global cache +32 Entry: +1.0 KB, such as 0x6100000007a0 +1.0 KB +32 1.7 KB in all", "+1.0 KB 1.7 KB live", "-1.0 KB 30 KB fragmented")
}

func TestUnsampledObjectsBorrowASiteOnlyIfAllSamplesAgree(t *testing.T) {
	for want, sites := range map[string][]int{"from load (a.c:2)": {0, 2, 2, 2, 2}, "32-byte objects": {0, 2, 3, 2, 2}} {
		h := heapOf(t, snapshottest.Heap{Objects: 5, Edges: chain(4), Stack: []int{0}, Records: twoSites, Site: func(o int) int { return sites[o] }})
		if got := h.GroupName(0); got != want {
			t.Errorf("with sites %v the group is %q, want %q", sites, got, want)
		}
	}
}

// twoLists is a global whose first list is the objects up to 49, and whose second is the rest, by their second fields.
func twoLists(t *testing.T, objects int, site func(int) int) *Heap {
	return heapOf(t, snapshottest.Heap{
		Objects: objects, Globals: []snapshottest.Global{{Name: "app", Targets: []int{0, 50}}}, Records: twoSites, Site: site,
		Edges: func(o int) []int {
			if o < 50 {
				return chain(49)(o)
			}
			return append([]int{o}, chain(objects-1)(o)...)
		},
	})
}

func TestSamplesNameEachStructureOfOneSize(t *testing.T) {
	everyFifth := func(o int) int {
		if o%5 != 1 {
			return 0
		}
		return 2 + min(o/50, 1)
	}
	earlier, later := twoLists(t, 55, everyFifth), twoLists(t, 75, everyFifth)
	if first, second := later.GroupName(49), later.GroupName(74); first != "from load (a.c:2)" || second != "from save (a.c:3)" {
		t.Errorf("the lists are %q and %q", first, second)
	}
	// The earlier heap has too few samples to name the second list.
	if groups := diffOf(earlier, later).Groups; len(groups) != 1 || groups[0].Name != "from save (a.c:3)" || groups[0].Objects != 20 {
		t.Errorf("the growth is %+v", groups)
	}
}

func TestDiffsExampleIsOfWhatGrew(t *testing.T) {
	alike := func(objects int) *Heap {
		return heapOf(t, snapshottest.Heap{Objects: objects, Edges: chain(49, objects-1), Globals: []snapshottest.Global{{Name: "app", Targets: []int{0, 50}}}})
	}
	for _, diff := range []*DiffReport{diffOf(alike(55), alike(60)), diffOf(twoLists(t, 55, nil), twoLists(t, 60, nil))} {
		if example := diff.Roots[0].Groups[0].Example; example < address(55) {
			t.Errorf("the example %v was there before", example)
		}
	}
}

func TestWhyShortensALongPath(t *testing.T) {
	h := heapOf(t, snapshottest.Heap{Objects: 1001, Edges: chain(999, 1000), Globals: []snapshottest.Global{{Name: "list", Targets: []int{0}}}})
	for o, want := range map[int][]string{
		998:  {"is alive, and retains 64 B", "global list", "+0 0x610000000020 32 B 32-byte objects ... 995 more objects +0 0x610000007ca0"},
		1000: {"is garbage"},
	} {
		report, err := h.Why(address(o)+5, 2)
		if err != nil {
			t.Fatal(err)
		}
		checkPrints(t, report, want...)
	}
	for o, want := range map[int]string{1001: "that memory was free", -1: "outside the heap"} {
		if _, err := h.Why(address(o), 2); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWhyLooksPastAFalsePointer(t *testing.T) {
	h := heapOf(t, snapshottest.Heap{
		Objects: 4, Edges: chain(2, 3), Globals: []snapshottest.Global{{Name: "list", Targets: []int{0}}},
		Records: func(w *snapshot.Writer) {
			w.Record(format.Area, uint64(format.StaticData), 0, 0x100, 0x200).Record(format.Root, 0x108, 2*snapshottest.SlotSize, 13)
			w.Record(format.Thread, 9).Text("worker").Numbers(0, 0x9000, 0)
			w.Record(format.Area, uint64(format.Stack), 9, 0x8000, 0xa000).Record(format.Root, 0x8100, 3*snapshottest.SlotSize, 0)
		},
	})
	for o, want := range map[int][]string{
		2: {"global 0x108", "0x610000000040+13", "false pointer: it points to an odd place", "also kept by pointers that all look real: global list"},
		3: {"stack of thread 9 (worker)", "below the stack pointer", "Every path to it has a pointer that looks false"},
	} {
		report, err := h.Why(address(o), 0)
		if err != nil {
			t.Fatal(err)
		}
		checkPrints(t, report, want...)
	}
}

func TestLeaks(t *testing.T) {
	h := heapOf(t, snapshottest.Heap{
		Objects: 6, Edges: chain(0, 1, 4, 5), Stack: []int{0}, Records: twoSites, Site: func(o int) int { return []int{2, 2, 3, 3, 3, 0}[o] },
	})
	h.Process.Heap = format.MallocReport
	checkPrints(t, h.Leaks(2), "Leaked: 160 B in 5 blocks, from 3 sites.",
		"96 B in 3 blocks: save (a.c:3) 2 of them held by other leaked blocks called from main (a.c:1)", "and 1 smaller site",
		"freed later: 0 blocks.", "no sign that reclaiming is unsafe")
	h.Mistaken = []snapshot.Mistaken{{Site: 2, Blocks: 3, Bytes: 30}, {Blocks: 1, Bytes: 5}}
	checkPrints(t, h.Leaks(0), "freed later: 4 blocks.", "30 B in 3 blocks: load (a.c:2)", "an unknown site", "NOT safe")
}
