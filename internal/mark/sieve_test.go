package mark

import (
	"encoding/binary"
	"slices"
	"testing"

	"golang.org/x/sys/cpu"
	"pgregory.net/rapid"

	"tansu/internal/heap"
	"tansu/internal/sys"
)

// A sieveBench has a heap whose first words are random: numbers, text, and pointers of every sort.
type sieveBench struct {
	heap   heap.Heap
	tracer Tracer
}

const benchWords = 400

func newSieveBench(t *testing.T) *sieveBench {
	b := sys.New[sieveBench]()
	if !b.heap.Init(false) || !b.tracer.Init(&b.heap) {
		t.Fatal("no memory")
	}
	t.Cleanup(b.heap.Destroy)
	return b
}

func (b *sieveBench) fill(t *rapid.T) {
	bytes := b.heap.Base.Span(benchWords * sys.WordSize).Bytes()
	copy(bytes, rapid.SliceOfN(rapid.SampledFrom([]byte{0, 0, 0, 1, 'a', byte(b.heap.Base >> 40), 0xff}), len(bytes), len(bytes)).Draw(t, "noise"))
	clear(bytes[:rapid.SampledFrom([]int{0, len(bytes) / 2, len(bytes)}).Draw(t, "zeros")])
	for range rapid.IntRange(0, 100).Draw(t, "pointers") {
		target := b.heap.Base + sys.Addr(rapid.OneOf(rapid.IntRange(-2, 2), rapid.IntRange(int(b.heap.Size)-2, int(b.heap.Size)+2), rapid.IntRange(0, 9999)).Draw(t, "offset"))
		tag := rapid.SampledFrom([]uint64{0, 0, 1, 0xfff8}).Draw(t, "tag")
		place := rapid.IntRange(0, len(bytes)-8).Draw(t, "place") &^ rapid.SampledFrom([]int{0, 7, 7, 7}).Draw(t, "alignment")
		binary.LittleEndian.PutUint64(bytes[place:], uint64(target)|tag<<48)
	}
}

// expected looks at every byte in turn.
func (b *sieveBench) expected(r sys.Range) (offsets []offset) {
	for a := r.Start; a+8 <= r.End; a++ {
		word := a.Load()
		if b.tracer.Lax && a%8 == 0 {
			word &= addressMask
		}
		if b.heap.Has(word) && (b.tracer.Lax || a%8 == 0) {
			offsets = append(offsets, word-b.heap.Base)
		}
	}
	return offsets
}

func eachSieve(t *testing.T, check func(*rapid.T, *sieveBench)) {
	hasVectors := cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL && cpu.X86.HasBMI2
	b := newSieveBench(t)
	for name, vectors := range map[string]bool{"plain": false, "vectors": true} {
		t.Run(name, func(t *testing.T) {
			if vectors && !hasVectors {
				t.Skip("the processor has no AVX-512")
			}
			rapid.Check(t, func(t *rapid.T) {
				b.tracer.Vectors, b.tracer.Lax = vectors, rapid.Bool().Draw(t, "lax")
				b.fill(t)
				check(t, b)
			})
		})
	}
}

// Six bytes at a range's end count as a pointer too, which expected leaves out.
func (b *sieveBench) compare(t *rapid.T, got, want []offset, ends int) {
	slices.Sort(got)
	slices.Sort(want)
	got, want = slices.Compact(got), slices.Compact(want)
	missing := slices.ContainsFunc(want, func(at offset) bool { return !slices.Contains(got, at) })
	if missing || len(got) > len(want)+ends || !b.tracer.Lax && len(got) > len(want) {
		t.Fatalf("got %x, want %x", got, want)
	}
}

func TestSieveOfRanges(t *testing.T) {
	eachSieve(t, func(t *rapid.T, b *sieveBench) {
		first := rapid.IntRange(0, benchWords-1).Draw(t, "first")
		r := b.heap.Base.Plus(sys.Size(first) * sys.WordSize).Span(sys.Size(rapid.IntRange(1, benchWords-first).Draw(t, "words")) * sys.WordSize)
		var got []offset
		b.tracer.Candidates(r, func(offsets []offset) { got = append(got, offsets...) })
		b.compare(t, got, b.expected(r), 1)
	})
}

func TestSieveOfBatches(t *testing.T) {
	eachSieve(t, func(t *rapid.T, b *sieveBench) {
		m := &b.tracer.Marker
		var batch, described []work
		var want []offset
		for range rapid.IntRange(0, batchSize).Draw(t, "length") {
			r := b.heap.Base.Plus(sys.Size(rapid.IntRange(0, 100).Draw(t, "start")) * heap.Granule).Span(sys.Size(rapid.IntRange(0, int(heap.Described)).Draw(t, "code")) * heap.Granule)
			if batch = append(batch, m.itemOf(r)); m.itemOf(r)&codeMask == codeMask {
				described = append(described, m.itemOf(r))
			} else {
				want = append(want, b.expected(r)...)
			}
		}
		s := m.sieve()
		count, left := s.batch(batch, slices.Clone(batch), &m.scratch.candidates[0])
		got, gotDescribed := slices.Clone(m.scratch.candidates[:count]), []work(nil)
		for _, item := range batch[:left] {
			if item&codeMask == codeMask {
				gotDescribed = append(gotDescribed, item)
			} else {
				m.Candidates(m.spanOf(item), func(offsets []offset) { got = append(got, offsets...) })
			}
		}
		if !slices.Equal(gotDescribed, described) {
			t.Fatalf("left %x, want %x", gotDescribed, described)
		}
		b.compare(t, got, want, len(batch))
	})
}
