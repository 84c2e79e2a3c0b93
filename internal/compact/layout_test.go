package compact

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"tansu/internal/heap"
	"tansu/internal/sys"
)

func TestEachPointerRepeatsTheLayoutOverAnyPart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.IntRange(1, 200).Draw(t, "words")
		offsets := rapid.SliceOfN(rapid.Map(rapid.IntRange(0, words-1), func(i int) sys.Size { return sys.Size(i) * sys.WordSize }), 1, 40).Draw(t, "offsets")
		layout, refusal, _ := Define(sys.Size(words)*sys.WordSize, offsets)
		if refusal != "" {
			t.Fatal(refusal)
		}
		length := rapid.IntRange(words, 4*words).Draw(t, "length")
		size := sys.Size(length+1) * sys.WordSize
		object := heap.Object{Start: sys.Allocate(size), Size: size, Kind: heap.Movable}
		defer sys.Release(object.Start, size)
		*tagOf(object) = layout.Tag | Tag(rapid.Uint32().Draw(t, "hash"))<<32

		from := rapid.IntRange(0, length).Draw(t, "from")
		to := rapid.IntRange(from, length+1).Draw(t, "to")
		address := func(word int) sys.Addr { return object.Start.Plus(sys.Size(word) * sys.WordSize) }
		var got, want []sys.Addr
		for word := from; word < min(to, length); word++ {
			if slices.Contains(offsets, sys.Size(word%words)*sys.WordSize) {
				want = append(want, address(word))
			}
		}
		EachPointer(object, sys.Range{Start: address(from), End: address(to)}, func(slot sys.Addr) { got = append(got, slot) })
		if !slices.Equal(got, want) {
			t.Fatalf("got %#x, want %#x", got, want)
		}
	})
}
