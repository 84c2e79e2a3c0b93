// Package diagnose finds a program's own mistakes: writes past the ends of debugging
// objects, writes to freed ones, and leaks.
package diagnose

import (
	"tansu/internal/heap"
	"tansu/internal/sys"
)

// A header starts a debugging object. The body follows, then a guard word.
type header struct {
	file  sys.Addr
	line  int
	size  sys.Size // of the body
	guard sys.Addr
}

const (
	// HeaderSize is the offset of a debugging object's body.
	HeaderSize = 4 * sys.WordSize

	// Guards are mixed with the body's address, so that a copy of one is not one.
	startGuard sys.Addr = 0x7a4e_5375_c0de_d00d
	freedGuard sys.Addr = 0x7a4e_5375_dead_f4ee
	endGuard   sys.Addr = 0x7a4e_5375_e0d0_600d
	freedWord  sys.Addr = 0xefbe_adde_dead_beef
)

// An Annotated is a slot, seen as a debugging object.
type Annotated heap.Object

func (a Annotated) header() *header { return sys.At[header](a.Start) }

// Body returns the address that the program knows the object by.
func (a Annotated) Body() sys.Addr { return a.Start.Plus(HeaderSize) }

// BodySize returns the size that the program asked for, if the header is intact.
func (a Annotated) BodySize() sys.Size { return min(a.header().size, a.largestBody()) }

// Source returns the address of the file's name, and the line.
func (a Annotated) Source() (file sys.Addr, line int) { return a.header().file, a.header().line }

func (a Annotated) largestBody() sys.Size { return a.Size - HeaderSize - sys.WordSize }
func (a Annotated) end() sys.Addr         { return a.Body().Plus(a.BodySize().RoundUp(sys.WordSize)) }
func (a Annotated) lastWord() sys.Addr    { return a.Start.Plus(a.Size - sys.WordSize) }

// Annotate writes the header and the guards.
func (a Annotated) Annotate(size sys.Size, file sys.Addr, line int) {
	*a.header() = header{file, line, size, startGuard ^ a.Body()}
	a.lastWord().Store(endGuard ^ a.Body())
	a.end().Store(endGuard ^ a.Body())
}

// Valid reports whether the slot is a debugging object. One guard is enough to tell.
func (a Annotated) Valid() bool {
	return a.Size > HeaderSize && (a.header().guard == startGuard^a.Body() || a.lastWord().Load() == endGuard^a.Body() || a.Freed())
}

// Freed reports whether the slot is a debugging object that was given to Retire.
func (a Annotated) Freed() bool { return a.header().guard == freedGuard^a.Body() }

// Retire fills the body with a pattern, and leaves the object for a collection to reclaim.
func (a Annotated) Retire() {
	a.header().guard = freedGuard ^ a.Body()
	for word := a.Body(); word < a.end(); word = word.Plus(sys.WordSize) {
		word.Store(freedWord)
	}
	a.end().Store(endGuard ^ a.Body())
}

// Erase removes the guards, which a slot that is not cleared would pass on to its next object.
func (a Annotated) Erase() {
	a.header().guard = 0
	a.lastWord().Store(0)
}

// Damage returns the address of a word that the program should not have written, or 0.
func (a Annotated) Damage() sys.Addr {
	h := a.header()
	switch {
	case h.size > a.largestBody():
		return sys.AddrOf(&h.size)
	case h.guard != startGuard^a.Body() && !a.Freed():
		return sys.AddrOf(&h.guard)
	case a.end().Load() != endGuard^a.Body():
		return a.end()
	}
	for word := a.Body(); a.Freed() && word < a.end(); word = word.Plus(sys.WordSize) {
		if word.Load() != freedWord {
			return word
		}
	}
	return 0
}
