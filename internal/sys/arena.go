package sys

import "math/bits"

// arena holds all the collector's own records and tables. One region keeps the
// count of mappings small, and is easy to leave out of the roots.
//
// Only the holder of the collector's lock and the markers use it, so no stopped
// thread can hold its mutex.
var arena struct {
	mutex  Mutex
	region Region
	used   Size
	free   [64]Addr // by log2 of the size, linked through the first word
}

const (
	smallestPiece Size = 64 // a cache line, so that threads' records share none
	discardedFrom      = 256 * KiB
	arenaStep          = 256 * KiB
	arenaLimit         = 256 * GiB
)

func pieceOrder(size Size) int { return bits.Len(uint(max(size, smallestPiece) - 1)) }

// ArenaRange returns the memory that Allocate draws on. It leaves the first 64 bytes for a debugger to find.
func ArenaRange() Range { return arena.region.Range() }

// Allocate returns zeroed memory outside the collected heap, or 0 if there is none.
func Allocate(size Size) Addr {
	if size > arenaLimit {
		return 0
	}
	order := pieceOrder(size)
	arena.mutex.Lock()
	piece := arena.free[order]
	if piece != 0 {
		arena.free[order] = piece.Load()
		piece.Store(0)
	} else if end := max(arena.used, smallestPiece) + 1<<order; arena.region.GrowTo(end.RoundUp(arenaStep), arenaZone) {
		if arena.used < HugePageSize && end >= HugePageSize {
			arena.region.UseSmallPages() // tables are sparse, and are given back in part
		}
		piece = arena.region.Start.Plus(end - 1<<order)
		arena.used = end
	}
	arena.mutex.Unlock()
	return piece
}

// Release takes back what Allocate returned for the same size. A null piece is ignored.
func Release(piece Addr, size Size) {
	if piece == 0 {
		return
	}
	if size >= discardedFrom {
		piece.Span(size).Discard()
	} else {
		piece.Span(size).Clear()
	}
	order := pieceOrder(size)
	arena.mutex.Lock()
	piece.Store(arena.free[order])
	arena.free[order] = piece
	arena.mutex.Unlock()
}

// A PieceName stands for a result of Allocate, in half a word. It is never 0.
type PieceName uint32

// NameOf returns a piece's name.
func NameOf(piece Addr) PieceName { return PieceName(Size(piece-arena.region.Start)/smallestPiece + 1) }

// Addr undoes NameOf.
func (n PieceName) Addr() Addr { return arena.region.Start.Plus(Size(n-1) * smallestPiece) }

// New allocates a zero T, or returns nil.
func New[T any]() *T { return At[T](Allocate(SizeOf[T]())) }

// Delete releases the result of New.
func Delete[T any](p *T) { Release(AddrOf(p), SizeOf[T]()) }

// ArenaAfterFork repairs the arena in a child process, if a marker was using it at the fork.
func ArenaAfterFork() {
	if arena.mutex.state.Swap(unlocked) != unlocked {
		clear(arena.free[:])
	}
}
