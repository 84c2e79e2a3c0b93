package sys_test

import (
	"bytes"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"tansu/internal/sys"
)

func isAll(r sys.Range, value byte) bool {
	return bytes.Count(r.Bytes(), []byte{value}) == int(r.Size())
}

func TestArenaPiecesAreClearAndApart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var pieces []sys.Range
		for i, size := range rapid.SliceOfN(rapid.IntRange(1, 600_000), 1, 20).Draw(t, "sizes") {
			piece := sys.Allocate(sys.Size(size)).Span(sys.Size(size))
			if !sys.ArenaRange().Covers(piece) || !isAll(piece, 0) {
				t.Fatalf("%#x is outside the arena, or not clear", piece)
			}
			piece.Fill(byte(i + 1))
			pieces = append(pieces, piece)
		}
		for i, piece := range pieces {
			if !isAll(piece, byte(i+1)) {
				t.Fatalf("%#x was overwritten", piece)
			}
			sys.Release(piece.Start, piece.Size())
		}
	})
}

func TestArenaRefusesImpossibleSizes(t *testing.T) {
	for _, size := range []sys.Size{1 << 50, 1 << 63, ^sys.Size(0)} {
		if piece := sys.Allocate(size); piece != 0 {
			t.Errorf("Allocate(%#x) = %#x", size, piece)
		}
	}
}

func TestPeekStopsAtTheFirstHole(t *testing.T) {
	const pages, page = 6, int(sys.PageSize)
	// Not on the goroutine's stack, which may move.
	buffer := sys.Allocate(sys.Size(pages * page)).Span(sys.Size(pages * page)).Bytes()
	rapid.Check(t, func(t *rapid.T) {
		memory, err := syscall.Mmap(-1, 0, pages*page, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = syscall.Munmap(memory) }()
		for i := range memory {
			memory[i] = byte(i%251 + 1)
		}
		holes := rapid.SliceOfN(rapid.Bool(), pages, pages).Draw(t, "holes")
		for i, hole := range holes {
			if hole {
				if err := syscall.Mprotect(memory[i*page:(i+1)*page], syscall.PROT_NONE); err != nil {
					t.Fatal(err)
				}
			}
		}
		from := rapid.IntRange(0, pages-1).Draw(t, "page")*page + rapid.IntRange(0, page-1).Draw(t, "offset")
		to := len(memory) - rapid.IntRange(0, len(memory)-from).Draw(t, "short")
		end := from
		for end < to && !holes[end/page] {
			end++
		}
		for _, peeker := range []sys.Peeker{{}, {Thread: sys.ProcessID()}} {
			clear(buffer)
			got := peeker.Peek(buffer[:to-from], sys.AddrOf(&memory[0]).Plus(sys.Size(from)))
			if int(got) != end-from || !bytes.Equal(buffer[:got], memory[from:end]) {
				t.Fatalf("%+v copied %d bytes, want the first %d", peeker, got, end-from)
			}
		}
	})
}

func TestPeekRefusesWildAddresses(t *testing.T) {
	for _, peeker := range []sys.Peeker{{}, {Thread: sys.ProcessID()}} {
		for _, wild := range []sys.Addr{0, 8, 1 << 62, ^sys.Addr(0) - 3} {
			if _, ok := sys.PeekValue[uint64](peeker, wild); ok {
				t.Errorf("%+v read a word at %#x", peeker, wild)
			}
		}
	}
}
