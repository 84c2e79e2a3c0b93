package roots

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"tansu/internal/heap"
	"tansu/internal/mark"
	"tansu/internal/sys"
)

// Each word of some memory points to an object of its own, so the marks show which words were scanned.
func TestAddedRangesLessExclusionsAreScanned(t *testing.T) {
	const words = 64
	const size = words * sys.WordSize
	memory := sys.Allocate(size)
	word := func(i int) sys.Range { return memory.Plus(sys.Size(i) * sys.WordSize).Span(sys.WordSize) }
	ranges := rapid.Custom(func(t *rapid.T) sys.Range {
		start := sys.Size(rapid.IntRange(0, words-1).Draw(t, "word")*8 + rapid.SampledFrom([]int{0, 0, 3}).Draw(t, "skew"))
		length := sys.Size(rapid.IntRange(0, 30).Draw(t, "words")*8 + rapid.SampledFrom([]int{0, 0, 5}).Draw(t, "odd"))
		return memory.Plus(start).Span(min(length, size-start))
	})
	rapid.Check(t, func(t *rapid.T) {
		h, tracer, s := new(heap.Heap), new(mark.Tracer), new(Set)
		var supply heap.Supply
		var bin heap.Bin
		if !h.Init(false) || !h.Grow(h.BlockSize(1)) || !tracer.Init(h) || !s.Init(&tracer.Marker, h) || !h.FindSupply(heap.PointerFree, 1, &supply, heap.Nearby) {
			t.Fatal("no memory")
		}
		defer h.Destroy()
		h.Refill(&bin, &supply)
		for i := range words {
			word(i).Start.Store(bin.Take())
		}

		added, excluded := rapid.SliceOf(ranges).Draw(t, "added"), rapid.SliceOfN(ranges, 0, 6).Draw(t, "excluded")
		for _, r := range added {
			s.Add(r)
		}
		for _, r := range excluded {
			s.Exclude(r)
		}
		if rapid.Bool().Draw(t, "ownData") {
			s.Process.OwnData = [2]sys.Range{word(5), word(20)}
			excluded = append(excluded, s.Process.OwnData[:]...)
		}
		h.Whiten()
		s.Begin(sys.ThreadID())
		s.ScanAdded()
		s.End()
		tracer.Finish(0)

		var scanned sys.Size
		for i := range words {
			covers := func(r sys.Range) bool { return r.Covers(word(i)) }
			overlaps := func(r sys.Range) bool { return max(r.Start, word(i).Start) < min(r.End, word(i).End) }
			want := slices.ContainsFunc(added, covers) && !slices.ContainsFunc(excluded, overlaps)
			if got := h.IsMarked(word(i).Start.Load()); got != want {
				t.Fatalf("word %d has scanned = %v", i, got)
			}
			if want {
				scanned += sys.WordSize
			}
		}
		if s.Scanned != scanned {
			t.Fatalf("%d bytes were read, want each of %d once", s.Scanned, scanned)
		}
	})
}

func TestParseMapping(t *testing.T) {
	for rest, want := range map[string][2]string{
		"rw-p 00000000 00:00 0 ":                             {"rw-p", ""},
		"rwxp 00000000 00:00 0          [stack]":             {"rwxp", "[stack]"},
		"rw-p 001d3000 08:01 1234       /lib/a b.so":         {"rw-p", "/lib/a b.so"},
		"rw-s 00000000 00:01 7          /dev/zero (deleted)": {"rw-s", "/dev/zero (deleted)"},
		"---p 00000000 00:00 0":                              {"---p", ""},
		"rw":                                                 {"----", ""},
		"":                                                   {"----", ""},
	} {
		for _, r := range []sys.Range{{Start: 0x400000, End: 0x7f89abcde000}, {Start: 0xffffffffff600000, End: 0xffffffffff601000}} {
			line := fmt.Sprintf("%08x-%08x %s", r.Start, r.End, rest)
			if got, permissions, name := ParseMapping(line); got != r || [2]string{permissions, name} != want {
				t.Errorf("%q gave %#x, %q, %q", line, got, permissions, name)
			}
		}
	}
}

// mapFileWithLongPath maps a file whose line in the list of mappings is longer than the buffer.
func mapFileWithLongPath(t *testing.T) sys.Addr {
	t.Chdir(t.TempDir())
	for range len(buffers{}.text)/200 + 1 {
		name := strings.Repeat("d", 200)
		if err := os.Mkdir(name, 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.Chdir(name); err != nil {
			t.Fatal(err)
		}
	}
	file, err := os.Create("file")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	return sys.AddrOf(&mapPages(t, int(file.Fd()), 1, 0)[0])
}

func mapPages(t *testing.T, file, pages, flags int) []byte {
	memory, err := syscall.Mmap(file, 0, pages*int(sys.PageSize), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|flags)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Munmap(memory) })
	return memory
}

func TestEachMappingVisitsEveryLineOnce(t *testing.T) {
	// Read-only pages split this into far more lines than one buffer holds.
	const pages, page = 601, int(sys.PageSize)
	memory := mapPages(t, -1, pages, syscall.MAP_ANON)
	want := []sys.Addr{mapFileWithLongPath(t)}
	for i := 0; i < pages; i += 2 {
		if err := syscall.Mprotect(memory[i*page:(i+1)*page], syscall.PROT_READ); err != nil {
			t.Fatal(err)
		}
		if i > 0 {
			want = append(want, sys.AddrOf(&memory[(i-1)*page]))
		}
	}
	var s Set
	seen := map[sys.Range]int{}
	complete := s.Init(nil, nil) && s.EachMapping(func(line []byte) {
		r, permissions, _ := ParseMapping(string(line))
		if r.Empty() {
			t.Errorf("%q is not the start of a line", line)
		}
		if permissions == "rw-p" {
			seen[r]++
		}
	})
	if !complete {
		t.Fatal("the mappings could not be read")
	}
	for _, start := range want {
		if count := seen[start.Span(sys.PageSize)]; count != 1 {
			t.Errorf("the mapping at %#x was visited %d times", start, count)
		}
	}
}
