package profile

import (
	"tansu/internal/heap"
	"tansu/internal/sys"
)

// A Note ends each block of a heap that is kept for a report of leaks.
type Note struct {
	Site Site
	// slack is how much less than the slot was asked for, or'ed with suspect.
	slack uint32
}

// NoteSize is what that adds to each request.
const NoteSize = sys.WordSize

const suspect = 1 << 31

// NoteOf returns a block's note.
func NoteOf(block heap.Object) *Note { return sys.At[Note](block.Range().End.Minus(NoteSize)) }

// Accuse notes that a collection could not reach the block.
func (n *Note) Accuse() { n.slack |= suspect }

// IsSuspect reports whether Accuse has been called.
func (n *Note) IsSuspect() bool { return n.slack&suspect != 0 }

// Asked returns the size that the program asked for.
func (n *Note) Asked(block heap.Object) sys.Size {
	return block.Size.Less(sys.Size(n.slack &^ suspect))
}

// SetAsked changes it.
func (n *Note) SetAsked(block heap.Object, size sys.Size) {
	n.slack = n.slack&suspect | uint32(min(block.Size-size, suspect-1))
}
