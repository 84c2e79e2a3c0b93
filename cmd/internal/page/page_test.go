package page_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"tansu/cmd/internal/snapshot"
	"tansu/cmd/internal/snapshot/snapshottest"
	"tansu/internal/snapshot/format"
)

const (
	outerBoxes = "#picture .boxes > .box > .caption"
	trail      = "#picture .trail button"
	firstCells = "#table td:first-child"
	headings   = "#table th button"
)

// shop has 32-byte objects in three chunks:
//
//	0                 a TCache, in the global cache, with a list of
//	1 to 32768        TEntry, each with two of
//	32769 to 98304    TOrder;
//	98305 to 114688   a list of TSession, in the global sessions;
//	114689 to 118784  a list of TToken, on the stack; and then garbage.
func shop() snapshottest.Heap {
	starts := []int{0, 1, 32769, 98305, 114689, 118785}
	class := func(o int) int {
		after, _ := slices.BinarySearch(starts, o+1)
		return after
	}
	return snapshottest.Heap{
		Objects: 5 << 15,
		Classes: []string{"TCache", "TEntry", "TOrder", "TSession", "TToken", "TScrap"},
		Class:   class,
		Edges: func(o int) (targets []int) {
			if class(o) == 2 {
				targets = []int{32767 + 2*o, 32768 + 2*o}
			}
			if o == 0 || class(o) != 3 && class(o+1) == class(o) && o+1 < 5<<15 {
				targets = append(targets, o+1)
			}
			return targets
		},
		Globals: []snapshottest.Global{{Name: "cache", Targets: []int{0}}, {Name: "sessions", Targets: []int{98305}}},
		Stack:   []int{114689, 1},
	}
}

func TestResidentMemory(t *testing.T) {
	page := visit(t, pageOf(t, save(t, shop())))
	page.shows("h1", "Memory of example")
	page.shows("#resident h2", "Resident memory 11 MB")
	page.shows("#resident dd:not(.hint)", "3.6 MB 33.0%", "1.4 MB 12.5%", "0 B 0.0%", "1.0 MB 9.1%", "2.0 MB 18.2%", "3.0 MB 27.3%")
}

func TestZoomingByMouse(t *testing.T) {
	page := visit(t, pageOf(t, save(t, shop())))
	page.shows(outerBoxes, "global cache 3.0 MB", "global sessions 512 KB", "stack of thread 7 (example) 128 KB")
	shares := evaluate[[]int](page, `{
		const [all, ...boxes] = [...document.querySelectorAll(".boxes, .boxes > .box")].map((e) => e.offsetWidth * e.offsetHeight);
		boxes.map((area) => Math.round(29 * area / all));
	}`)
	if !slices.Equal(shares, []int{24, 4, 1}) {
		t.Errorf("the boxes' areas are as %v", shares)
	}

	page.click("#picture .caption", "TEntry")
	page.shows(trail, "All live memory", "global cache", "TCache", "TEntry")
	page.shows(outerBoxes, "TOrder 2.0 MB", "TEntry (own size) 1.0 MB")
	page.shows("#picture .figures dd", "3.0 MB, 82.8% of live", "98,304", "1.0 MB, in 32,768 objects")

	page.click(outerBoxes, "TOrder")
	page.shows("#picture .path li",
		"global cache", "TCache 0x610000000000 from offset 0", "TEntry 0x610000000020 from offset 0", "TOrder 0x610000100020 from offset 0")

	page.click(trail, "All")
	page.click("#picture .held button", "global sessions")
	page.shows(outerBoxes, "TSession 512 KB")
}

func TestSortingAndFiltering(t *testing.T) {
	page := visit(t, pageOf(t, save(t, shop())))
	page.shows("#table tbody tr", "global cache 98,305 0 B 3.0 MB", "global sessions 16,384 0 B 512 KB", "stack of thread 7 (example) 4,096 0 B 128 KB")
	page.click("#table .tabs button", "Groups")
	page.shows(firstCells, "TCache", "TEntry", "TOrder", "TSession", "TToken")
	page.click(headings, "Objects")
	page.shows(firstCells, "TOrder", "TEntry", "TSession", "TToken", "TCache")
	page.click(headings, "Objects")
	page.shows(firstCells, "TCache", "TToken", "TSession", "TEntry", "TOrder")
	page.shows("#table [aria-sort=ascending]", "Objects")
	page.click(headings, "Class")
	page.click(headings, "Class")
	page.shows(firstCells, "TToken", "TSession", "TOrder", "TEntry", "TCache")

	page.click(firstCells, "TSession")
	page.shows("#table .path .name", "global sessions", "TSession")

	page.click("#table input", "")
	page.press("to")
	page.shows(firstCells, "TToken", "TOrder")
	page.mentions("#table .note", "2 of 5 rows")
	page.press("x")
	page.shows(firstCells)
}

func TestMap(t *testing.T) {
	page := visit(t, pageOf(t, save(t, shop())))
	page.shows("#map .panel", "Chunk at 0x610000000000 Size 2.0 MB Blocks 64 Live 2.0 MB, 100.0%")
	page.click("#map .tiles div:nth-child(3):last-child", "")
	page.shows("#map .panel", "Chunk at 0x610000400000 Size 1.0 MB Blocks 32 Live 0 B, 0.0% Garbage 1.0 MB, 100.0%")
	page.click("#map .tiles div:nth-child(2)", "")
	page.click("#map .blocks div:nth-child(53) i", "")
	page.mentions("#map .panel", "Block at 0x6100003a0000 Size 32 KB Slots of 32 bytes", "Live objects 1 Live 32 B, <0.1% Garbage 32 KB")
}

func TestKeyboardAlone(t *testing.T) {
	page := visit(t, pageOf(t, save(t, shop())))
	page.press(kb.Tab, kb.Tab, kb.ArrowRight)
	page.shows("#picture h3", "global sessions")
	page.press(kb.Home, kb.Enter, kb.Enter, kb.Enter)
	page.shows(trail, "All live memory", "global cache", "TCache", "TEntry")
	page.shows(":focus", "TOrder 2.0 MB")
	page.press(kb.Escape, kb.Escape)
	page.shows(trail, "All live memory", "global cache")

	tabTo := func(selector string) {
		t.Helper()
		for presses := 0; len(page.texts(selector+":focus")) == 0; presses++ {
			if page.press(kb.Tab); presses == 8 {
				t.Fatal("Tab does not soon reach", selector)
			}
		}
	}
	tabTo("#table .tabs :nth-child(2)")
	page.press(kb.Enter)
	tabTo("th:nth-child(2) button")
	page.press(kb.Enter)
	tabTo("tbody tr")
	page.press(kb.ArrowDown)
	page.shows("#table .path .name", "global cache", "TCache", "TEntry")

	tabTo("#map .tiles div")
	page.press(kb.ArrowRight, kb.Tab, kb.End)
	page.shows("#map .panel h3", "Block at 0x6100003f8000")
}

func TestDarkAndNarrow(t *testing.T) {
	page := visit(t, pageOf(t, save(t, shop())))
	// Each gives the brightness of some text, and then of what is behind it.
	const colours = `[document.body, document.querySelector(".box"), document.querySelector(".panel")].map((e) => {
		const { color, backgroundColor } = getComputedStyle(e);
		return [color, backgroundColor].map((rgb) => Number(rgb.match(/\d+/g)[1]));
	})`
	for scheme, text := range map[string]int{"light": 0, "dark": 1} {
		page.prefer(scheme)
		for _, pair := range evaluate[[][2]int](page, colours) {
			if pair[text] > 80 || pair[1-text] < 170 {
				t.Errorf("in the %s scheme, text and background have brightness %v", scheme, pair)
			}
		}
		page.photograph("shop-" + scheme)
	}
	page.resize(340)
	page.fitsTheWindow()
	page.photograph("shop-narrow")
	page.click(outerBoxes, "global sessions")
	page.shows(outerBoxes, "TSession 512 KB")
}

func TestNamesStayText(t *testing.T) {
	names := [][2]string{
		{`</script><h1>x</h1>`, `</script><h1>x</h1>`},
		{`<!--<script>`, `<!--<script>`},
		{`Map<K, V>&amp;"'{{.}}` + "`${x}`", `Map<K, V>&amp;"'{{.}}` + "`${x}`"},
		{"a\x00b\x1b[2J\r\n\u2028", `a\x00b\x1b[2J\r\n\u2028`},
		{"left\u202eright\u2066", `left\u202eright\u2066`},
		{"bad\xff\xc3", `bad\xff\xc3`},
		{"שלום箪笥", "שלום箪笥"},
		{strings.Repeat("W", 4000), strings.Repeat("W", 150) + "…" + strings.Repeat("W", 150)},
	}
	heap := snapshottest.Heap{Objects: len(names), Edges: func(int) []int { return nil }, Class: func(o int) int { return o + 1 }}
	var want []string
	for i, name := range names {
		heap.Classes, want = append(heap.Classes, name[0]), append(want, name[1])
		heap.Globals = append(heap.Globals, snapshottest.Global{Name: name[0], Targets: []int{i}})
	}
	heap.Records = func(w *snapshot.Writer) { w.Record(format.Notice).Text(names[0][0] + names[4][0]) }
	page := visit(t, pageOf(t, save(t, heap)))
	page.shows(".notice", want[0]+want[4])
	page.shows("#picture .box .box .name", want...)
	page.mentions(firstCells, "global "+want[0], "global "+want[3], "global "+want[4], "global "+want[5])
	page.click("#table .tabs button", "Groups")
	page.mentions(firstCells, want...)
	page.click(firstCells, "</script>")
	page.shows("#table .path .name", "global "+want[0], want[0])
	page.shows("h1", "Memory of example")
	page.photograph("names")

	page.click(outerBoxes, "global WWW")
	page.resize(340)
	page.fitsTheWindow()
}

func TestSharedMemoryAndFalsePointers(t *testing.T) {
	page := visit(t, pageOf(t, save(t, snapshottest.Heap{
		Objects: 3, Edges: func(int) []int { return nil },
		Globals: []snapshottest.Global{{Name: "first", Targets: []int{0, 1}}, {Name: "second", Targets: []int{1}}},
		Records: func(w *snapshot.Writer) {
			w.Record(format.Area, uint64(format.AddedRange), 0, 0x1000, 0x1008).Record(format.Root, 0x1000, 2*snapshottest.SlotSize, 5)
		},
	})))
	page.shows(outerBoxes, "global first 64 B", "added range 0x1000-0x1008 32 B")
	page.click(outerBoxes, "global first")
	page.shows(outerBoxes, "32-byte objects 32 B", "shared with other roots 32 B")
	page.click(firstCells, "added range")
	page.shows("#table .doubt", "The pointer to this may be false: it points to an odd place, 5 bytes in.")
}

func TestEmptyHeap(t *testing.T) {
	page := visit(t, pageOf(t, save(t, snapshottest.Heap{})))
	page.shows("#picture .boxes", "No object is alive.")
	page.mentions("#table .note", "0 rows")
	if text := page.texts("body")[0]; strings.Contains(text, "NaN") || strings.Contains(text, "undefined") {
		t.Error("the page shows", text)
	}
}
