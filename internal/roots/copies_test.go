package roots

import (
	"slices"
	"syscall"
	"testing"

	"tansu/internal/mark"
	"tansu/internal/sys"
)

// copies is a Surveyor that lists where the words came from.
type copies struct {
	Surveyor
	seen []sys.Range
}

func (c *copies) Words(words sys.Range, origin sys.Addr, _ mark.Source) {
	c.seen = append(c.seen, origin.Span(words.Size()))
}

func TestSomeCopyHasTheWholeOfASignalFramesRegisters(t *testing.T) {
	const pages, registers = 600, 19 * sys.WordSize
	memory := sys.AddrOf(&mapPages(t, -1, pages, syscall.MAP_ANON)[0]).Span(pages * sys.PageSize)
	memory.Fill(1)
	for _, how := range []access{guarded, sparse} {
		c := new(copies)
		s := Set{Surveyor: c}
		s.Init(nil, nil)
		s.scanAs(memory, how, mark.Stack)
		s.End()
		for a := memory.Start; a.Plus(registers) <= memory.End; a = a.Plus(sys.WordSize) {
			if !slices.ContainsFunc(c.seen, func(r sys.Range) bool { return r.Covers(a.Span(registers)) }) {
				t.Fatalf("no copy has the words at offset %d", a-memory.Start)
			}
		}
	}
}
